package doctor

import (
	"context"
	"errors"

	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/notify"
	"github.com/signsafe/signsafe/signguard/ledger"
)

// key opens the wallet's key as a server would. One that only a server can reach is taken at its stated address.
func (e *exam) key(ctx context.Context) {
	place := keys.PlaceOf(e.Config)
	if place == keys.InFile && e.Config.Key == nil || place != keys.InFile && keys.Check(e.Config) != nil {
		return // loading the settings has reported it
	}
	stated, _ := keys.StatedWallet(e.Config)
	signer, err := keys.Open(ctx, e.Config, e.options.Settings.Environ)
	switch {
	case place == keys.WithHost:
		e.Incomplete = true
		e.warn("no setting says where the key is, so only a program that brings its own signer can start; " +
			"wallet-server and signguard serve can't")
	case errors.Is(err, keys.ErrOutOfReach):
		e.Incomplete = true
		e.warn("the key was not opened, so a server may fail to (%s)", e.Config.Redactor().Error(err))
	case !e.problem(err):
		return
	}
	switch {
	case signer != nil:
		e.signer = signer
	case stated.IsZero():
		e.warn("what depends on the wallet was not checked; set %s to its address", keys.WalletSetting)
		return
	default:
		e.signer = keys.Absent(stated)
	}
	e.wallet = keys.AddressOf(e.signer)
	e.fact("Wallet", "%s", e.wallet)
	if !stated.IsZero() {
		e.problem(keys.CheckWallet(e.Config, e.wallet))
	}
	switch place {
	case keys.InEncrypted:
		e.fact("Key", "encrypted with age, and unlocked from %s", e.Config.Get(keys.UnlockSetting))
	case keys.InVault:
		e.fact("Key", "%s in Vault's transit engine", e.Config.Get(keys.VaultKeySetting))
	}
}

// notices says where they go. It sends none.
func (e *exam) notices() {
	if e.Hook != nil {
		e.fact("Notices", "to %s, in the %s format", e.Hook.Host, e.Hook.Format)
	}
}

// undelivered warns of a receiver that servers can't reach.
func (e *exam) undelivered(ctx context.Context, store ledger.Store) {
	queue, err := notify.State(ctx, store)
	if e.Hook != nil && e.problem(err) && queue.Tries > 0 {
		e.warn("notices are not reaching %s (failed tries: %d); the server's log says why", e.Hook.Host, queue.Tries)
	}
}
