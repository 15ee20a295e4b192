package signguard_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// The tests of examples/wallet-server land each kind of transfer. These hold what only a caller in Go can see.

func TestAnOrdinaryTransferIsBuiltWithOneRequest(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	assets := []string{""}
	for _, options := range []guardtest.MintOptions{{}, {Token2022: true}} {
		mint := d.chain.NewMint(options)
		d.chain.MintTo(mint, d.Wallet(), 1)
		assets = append(assets, mint.Address.String())
	}
	for _, asset := range assets {
		before := d.node.Calls("")
		transfer := signguard.Transfer{To: guardtest.NewAddress(), Asset: asset, Amount: "1", Memo: "note"}
		r := must(d.BuildTransfer(t.Context(), transfer))
		equal(t, "requests", d.node.Calls("")-before, 1)
		equal(t, "the reason to ask", r.AskBecause, "")
		equal(t, "the only recipient", slices.Equal(r.Intent.To, []solana.PublicKey{transfer.To}), true)
	}
}

func TestABadTransferIsToldFromABrokenNode(t *testing.T) {
	t.Parallel()
	d, to := newDesk(t, guardtest.New(t)), guardtest.NewAddress()
	for says, transfer := range map[string]signguard.Transfer{
		"to: it is a program":   {Amount: "1"},
		"amount: amount is not": {To: to},
		"asset: the asset is":   {To: to, Amount: "1", Asset: "BONK"},
		"asset: USDT is":        {To: to, Amount: "1", Asset: "USDT"},
		"asset: " + to.String(): {To: to, Amount: "1", Asset: to.String()},
		"memo: it is not UTF-8": {To: to, Amount: "1", Memo: "\xff"},
		"memo: it has 257":      {To: to, Amount: "1", Memo: strings.Repeat("m", 257)},
	} {
		_, err := d.BuildTransfer(t.Context(), transfer)
		if !errors.Is(err, signguard.ErrBadInput) || !strings.HasPrefix(err.Error(), says) {
			t.Errorf("got %v, want bad input that starts with %q", err, says)
		}
	}
	good := signguard.Transfer{To: to, Amount: "1"}
	d.node.Intercept(on("getMultipleAccounts", func(r *guardtest.Reply) { r.Status = http.StatusForbidden }))
	keyOnly := must(signguard.New(t.Context(), signguard.Config{Signer: d.key}))
	for _, guard := range []*signguard.Guard{d.Guard, keyOnly} {
		_, err := guard.BuildTransfer(t.Context(), good)
		if err == nil || errors.Is(err, signguard.ErrBadInput) {
			t.Errorf("got %v, want an error that is not the input's", err)
		}
	}
}

func TestEveryListOfThePolicyVouchesForAnAddressWithNoKey(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	vault := []solana.PublicKey{guardtest.NewVault().Address}
	for name, list := range map[string]func(*signguard.Config){
		"none":       func(*signguard.Config) {},
		"recipients": func(c *signguard.Config) { c.Policy.Recipients = vault },
		"vaults":     func(c *signguard.Config) { c.Policy.Vaults = vault },
		"tips":       func(c *signguard.Config) { c.Policy.TipAccounts, c.Policy.MaxTip = vault, 1 },
		"trusted":    func(c *signguard.Config) { c.Policy.Approval.To, c.Policy.Approval.Anyone = vault, false },
	} {
		r := must(newDesk(t, chain, list).BuildTransfer(t.Context(), signguard.Transfer{To: vault[0], Amount: "1"}))
		equal(t, "asking, with the list "+name, r.AskBecause != "", name == "none")
	}
}
