// Package desk is an operator's work on a ledger: it needs the server's
// settings, but not the wallet's key.
package desk

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/signguard/ledger/postgres"
	"github.com/signsafe/signsafe/simulate"
)

// A Desk is an open ledger. The policy is read only by what needs it, so a broken one can't stop a freeze.
type Desk struct {
	*signguard.Admin
	// Where names the ledger. Absent reports that no SQLite file was there.
	Where  string
	Absent bool

	config *configsafe.Config
	store  ledger.Store
}

// Open opens the ledger that config names. Unless create is set, a file that is absent stays so, and reads as empty.
// A database gets its tables from a server alone, since one without them is most likely the wrong one.
func Open(ctx context.Context, config *configsafe.Config, create bool) (*Desk, error) {
	path, absent, err := settings.LedgerFile(config)
	if err != nil {
		return nil, err
	}
	d := &Desk{Where: safefile.Name(path), Absent: absent, config: config}
	if absent && !create {
		d.Admin = signguard.NewAdmin(signguard.NewMemoryLedger())
		return d, nil
	}
	if path == "" {
		d.store, err = postgres.OpenExisting(ctx, config.Ledger)
	} else {
		d.store, err = ledger.Open(ctx, config.Ledger)
	}
	if errors.Is(err, postgres.ErrNoLedger) {
		return nil, fmt.Errorf("%w, and nothing was changed; check SIGNGUARD_LEDGER, or start a server first", err)
	}
	if err != nil {
		return nil, err
	}
	d.Admin, d.Where = signguard.NewAdmin(d.store), d.store.String()
	return d, nil
}

// Ledger returns nil if the file is absent, and was not to be created.
func (d *Desk) Ledger() ledger.Store { return d.store }

// Close closes the ledger.
func (d *Desk) Close() error {
	if d.store == nil {
		return nil
	}
	return d.store.Close()
}

// A Refused error is for something that was understood, and not done.
type Refused string

func (r Refused) Error() string { return string(r) }

// ErrNotPending reports an id that the ledger has no pending proposal for.
const ErrNotPending = Refused("no pending proposal has that id; it may have expired, or been paid or denied; " +
	"to list those that wait, run: signguard pending")

// CheckID refuses text that can't start a proposal's id.
func CheckID(prefix string) error {
	if !digest.IsStart(prefix) {
		return fmt.Errorf("that is not a proposal's id, or its first %d or more characters", digest.MinStart)
	}
	return nil
}

// Find returns the one pending proposal whose id starts with prefix.
func (d *Desk) Find(ctx context.Context, prefix string) (*signguard.Proposal, error) {
	pending, err := d.Pending(ctx)
	if err != nil {
		return nil, err
	}
	return pick(pending, prefix)
}

func pick(pending []*signguard.Proposal, prefix string) (found *signguard.Proposal, err error) {
	for _, p := range pending {
		if !strings.HasPrefix(p.ID, strings.ToLower(prefix)) {
			continue
		}
		if found != nil {
			return nil, errors.New("more than one pending proposal's id starts so; give more of it")
		}
		found = p
	}
	if found == nil {
		return nil, ErrNotPending
	}
	return found, nil
}

// Operator returns the name under which the policy lets key approve p, or why it doesn't.
// It returns neither if the settings name no policy file to tell by.
func (d *Desk) Operator(p *signguard.Proposal, key solana.PublicKey) (string, error) {
	for _, e := range p.Preview.Effects {
		if e != nil && e.Wallet == key {
			return "", Refused("that is the wallet's own key; approve with an operator's key")
		}
	}
	const own = "that key is the requester's, and nobody may approve their own proposal; ask another operator"
	if key.String() == p.Identity {
		return "", Refused(own)
	}
	if d.config.PolicyFile == "" {
		return "", nil
	}
	file, _, err := d.policy()
	if err != nil {
		return "", err
	}
	name, isListed := file.Operators()[key.String()]
	if isListed && name == p.Identity {
		return "", Refused(own)
	}
	if isListed {
		return name, nil
	}
	return "", Refused(fmt.Sprintf("the policy doesn't list the key %s, so its approval would not count; "+
		"use a key that is listed under [approval.operators]", key))
}

func (d *Desk) policy() (*policyfile.File, simulate.Cluster, error) {
	cluster, err := settings.Cluster(d.config)
	if err != nil {
		return nil, "", err
	}
	file, err := policyfile.Read(d.config.PolicyFile, cluster)
	return file, cluster, err
}

// Wallet returns the address in text, or else that of the settings' key.
func (d *Desk) Wallet(text string) (solana.PublicKey, error) {
	if text != "" {
		return tokens.ParseAddress(text)
	}
	switch {
	case d.config.Get(keys.WalletSetting) != "":
		return keys.StatedWallet(d.config)
	case keys.PlaceOf(d.config) != keys.InFile:
		return solana.PublicKey{}, errors.New("give the wallet's address, or set SIGNGUARD_WALLET to it")
	case d.config.KeyFile == "":
		return solana.PublicKey{}, errors.New("give the wallet's address, since SIGNGUARD_KEY_FILE is not set")
	}
	key, err := configsafe.LoadKey(d.config.KeyFile)
	if err != nil {
		return solana.PublicKey{}, fmt.Errorf("give the wallet's address, since its key can't be read: %w", err)
	}
	return key.Address(), nil
}
