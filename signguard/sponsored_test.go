package signguard_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// sponsor signs payments of a tenth of a SOL whose fee the payer is to pay.
func (d *desk) sponsor(payer solana.PrivateKey, count int) (signed []*solana.Transaction) {
	for range count {
		tx := d.chain.NewTransaction(payer.PublicKey(), guardtest.Transfer(d.Wallet(), guardtest.NewAddress(), sol/10))
		signed = append(signed, must(d.Sign(d.t.Context(), tx, signguard.Intent{Spend: lamports(sol / 10)})))
	}
	return signed
}

func (d *desk) outcomes(status signguard.Status) []signguard.Record {
	return slices.DeleteFunc(d.records(), func(r signguard.Record) bool {
		return r.Event != signguard.EventOutcome || r.Status != status
	})
}

// hidingMentions is a node whose list of an address's transactions has lost them all.
var hidingMentions = on("getSignaturesForAddress", func(r *guardtest.Reply) { r.Result = []any{} })

func TestASponsoredPaymentIsFoundOrFreed(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	payer := chain.NewWallet(sol)
	onlySignatures := failing(-32602, func(call guardtest.Call) bool {
		isLarge := call.Method == "getBlock" && strings.Contains(string(call.Params[1]), "accounts")
		return isLarge || call.Method == "getSignaturesForAddress"
	})
	for name, c := range map[string]struct {
		count int
		hook  guardtest.Hook
	}{
		"a sound node":                   {2, nil},
		"a list with holes":              {2, hidingMentions},
		"a list with holes, and many":    {6, hidingMentions},
		"a node that gives only the ids": {6, onlySignatures},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, chain)
			d.node.Intercept(c.hook)
			signed := d.sponsor(payer, c.count)
			chain.Advance(100)
			id := must(chain.Send(signed[1], payer))
			if c.hook == nil {
				noError(t, d.Settle(t.Context()))
				equal(t, "found before it expires", len(d.outcomes(signguard.StatusLanded)), 1)
				equal(t, "used while the other can land", d.used(), 2*sol/10)
			}
			chain.ExpireBlockhashes()
			noError(t, d.Settle(t.Context()))
			equal(t, "used", d.used(), sol/10)
			equal(t, "recorded id", d.outcomes(signguard.StatusLanded)[0].Signatures[0], id)
			equal(t, "recorded as unpaid", len(d.outcomes(signguard.StatusFailed)), c.count-1)
		})
	}
}

func TestASponsoredPaymentInAHoleStaysSpent(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	payer := d.chain.NewWallet(sol)
	signed := d.sponsor(payer, 1)
	noError(t, d.Settle(t.Context()))
	d.chain.Advance(20)
	hole := guardtest.Slots{First: d.chain.Slot(), Last: d.chain.Slot() + 2}
	must(d.chain.Send(signed[0], payer))
	d.node.SetFaults(guardtest.Faults{Hole: hole})
	d.chain.ExpireBlockhashes()
	noError(t, d.Settle(t.Context()))
	equal(t, "used", d.used(), sol/10)
	equal(t, "left to an operator", len(must(d.admin.Unproven(t.Context()))), 1)

	d.node.SetFaults(guardtest.Faults{})
	noError(t, d.Settle(t.Context()))
	equal(t, "found once the node has it", len(d.outcomes(signguard.StatusLanded)), 1)
}

func TestASponsoredPaymentThatFailsCostsNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	payer := d.chain.NewWallet(sol)
	signed := d.sponsor(payer, 1)
	must(d.chain.Send(d.pay(guardtest.NewAddress(), 10*sol-cent), d.key))
	id, _ := d.chain.Send(signed[0], payer)
	noError(t, d.Settle(t.Context()))
	equal(t, "used", d.used(), 0)
	equal(t, "recorded id", d.outcomes(signguard.StatusFailed)[0].Signatures[0], id)
}

func TestASponsoredPaymentThatCameSignedIsFreedOnlyByBlocks(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	payer := d.chain.NewWallet(sol)
	tx := d.chain.NewTransaction(payer.PublicKey(), guardtest.Transfer(d.Wallet(), guardtest.NewAddress(), sol))
	tx.Signatures = []solana.Signature{must(payer.Sign(must(tx.Message.MarshalBinary()))), {}}
	must(d.Sign(t.Context(), tx, signguard.Intent{Spend: lamports(sol)}))
	noError(t, d.Settle(t.Context()))
	d.chain.ExpireBlockhashes()
	d.node.Intercept(failing(-32011, func(call guardtest.Call) bool { return call.Method == "getBlock" }))
	noError(t, d.Settle(t.Context()))
	equal(t, "used on a null status", d.used(), sol)
	d.node.Intercept(nil)
	noError(t, d.Settle(t.Context()))
	equal(t, "used", d.used(), 0)
}
