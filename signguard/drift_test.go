package signguard_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

func TestAnApprovalBindsHowMuchEachIsPaid(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	mint, vault := chain.NewMint(guardtest.MintOptions{}), guardtest.NewVault()
	chain.MintTo(mint, vault.Address, 1_000_000)
	// An outcome is what A and B are paid and how many tokens arrive.
	type outcome struct{ a, b, tokens uint64 }
	shown := outcome{2 * sol, 1, 100}
	for name, c := range map[string]struct {
		receive signguard.Amounts
		later   outcome
		want    signguard.Code
	}{
		"B gets it all":                     {nil, outcome{0, 2*sol + 1, 100}, signguard.CodeRecipientNotAllowed},
		"B gets it all in a trade":          {tokens(mint, 90), outcome{0, 2*sol + 1, 100}, signguard.CodeRecipientNotAllowed},
		"B gets the slack of a trade":       {tokens(mint, 90), outcome{2 * sol, sol / 2, 100}, signguard.CodeRecipientNotAllowed},
		"A gets more than a payment showed": {nil, outcome{2*sol + 1, 1, 100}, signguard.CodeRecipientNotAllowed},
		"no SOL is demanded":                {lamports(0), outcome{2 * sol, 1, 0}, signguard.CodeReceiveShort},
		"none of the token is demanded":     {tokens(mint, 0), outcome{2 * sol, 1, 0}, signguard.CodeReceiveShort},
		"a price rises within a trade":      {tokens(mint, 90), outcome{2*sol + sol/10, 1, 95}, ""},
		"less is paid":                      {nil, outcome{sol, 1, 100}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d, trigger := newDesk(t, chain), guardtest.NewAddress()
			a, b := chain.NewWallet(sol).PublicKey(), chain.NewWallet(sol).PublicKey()
			chain.MintTo(mint, d.Wallet(), 0)
			var instructions []solana.Instruction
			add := func(o outcome, when func(solana.PublicKey, solana.Instruction) solana.Instruction) {
				instructions = append(instructions, when(trigger, guardtest.Transfer(d.Wallet(), a, o.a)),
					when(trigger, guardtest.Transfer(d.Wallet(), b, o.b)),
					when(trigger, vault.Relay(mint.Transfer(vault.Address, d.Wallet(), o.tokens))))
			}
			add(shown, guardtest.RelayUnless)
			add(c.later, guardtest.RelayIf)
			tx := d.tx(instructions...)
			p := d.propose(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: signguard.Intent{Spend: lamports(3 * sol), Receive: c.receive}})
			chain.Fund(trigger, sol)
			if _, err := d.Execute(t.Context(), p.ID, yes); c.want == "" {
				noError(t, err)
			} else {
				refused(t, err, c.want)
				noError(t, second(chain.Send(tx, d.key)))
			}
			equal(t, "the outcome", outcome{chain.Balance(a) - sol, chain.Balance(b) - sol, chain.TokenBalance(mint.Address, d.Wallet())}, c.later)
		})
	}
}

func TestAnApprovedPaymentIsNotBurntInstead(t *testing.T) {
	t.Parallel()
	x, trigger := newDeal(t, guardtest.New(t)), guardtest.NewAddress()
	tx := x.tx(guardtest.RelayUnless(trigger, x.token.Transfer(x.me, x.other, 10)),
		guardtest.RelayIf(trigger, burnTokens(x.token, x.token.Account(x.me), x.me, 10)))
	p := x.propose(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: signguard.Intent{Spend: tokens(x.token, 10)}, AskBecause: "look"})
	x.chain.Fund(trigger, sol)
	refused(t, second(x.Execute(t.Context(), p.ID, yes)), signguard.CodeRecipientNotAllowed)
}

func TestTheFeeOfFloorsIsNoDrift(t *testing.T) {
	t.Parallel()
	x := newDeal(t, guardtest.New(t), withFloors)
	for range 8 { // their rent uses up the allowance
		owner := guardtest.NewAddress()
		x.do(x.token.CreateAccount(x.me, owner), x.token.Transfer(x.me, owner, 1))
	}
	x.do(guardtest.Relay(x.payOther(0)), computebudget.NewSetComputeUnitPriceInstruction(1000).Build())
	intent := signguard.Intent{Spend: signguard.Amounts{signguard.SOL: sol / 10, x.token.Address: 8}}
	receipt := x.run(signguard.Request{Transactions: []*solana.Transaction{x.tight()}, Intent: intent}, yes)
	equal(t, "status", receipt.Status, signguard.StatusLanded)
	equal(t, "floors", receipt.Outcomes[0].Floors, true)
}

// tight returns the deal's transaction with no compute unit to spare.
func (x *deal) tight() *solana.Transaction {
	limited := func(units uint64) *solana.Transaction {
		return x.tx(append(x.instructions, computebudget.NewSetComputeUnitLimitInstruction(uint32(units)).Build())...)
	}
	request := simulate.Request{Transaction: limited(1_000_000), Wallet: x.me}
	return limited(must(must(simulate.New(x.node.RPC(), "")).Simulate(x.t.Context(), request)).ComputeUnits)
}

func TestAnApprovalBindsThePowersThatItShowed(t *testing.T) {
	t.Parallel()
	delegate := guardtest.NewAddress()
	allowance := []signguard.Exception{{Kind: simulate.ControlDelegate, AnyAccount: true, Holder: delegate, Max: 1000}}
	x := newDeal(t, guardtest.New(t), func(c *signguard.Config) { c.Policy.Controls = allowance })
	trigger := guardtest.NewAddress()
	tx := x.tx(x.token.Approve(x.me, delegate, 1), guardtest.RelayIf(trigger, x.token.Approve(x.me, delegate, 1000)))
	p := x.propose(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: signguard.Intent{Controls: allowance}})
	equal(t, "who approves an allowance of 1", p.Approval, signguard.ByHost)
	x.chain.Fund(trigger, sol)
	refused(t, second(x.Execute(t.Context(), p.ID, yes)), signguard.CodeControlChange)
}

// forge stores a proposal's terms, edited, under their own digest, as anyone who can write the ledger could.
func (d *desk) forge(id string, edit func(terms map[string]any)) string {
	var (
		row   map[string]json.RawMessage
		terms map[string]any
	)
	noError(d.t, json.Unmarshal(d.row("proposal/"+id), &row))
	decoder := json.NewDecoder(bytes.NewReader(row["terms"]))
	decoder.UseNumber()
	noError(d.t, decoder.Decode(&terms))
	edit(terms)
	row["terms"] = must(json.Marshal(terms))
	forged := signguard.Digest(row["terms"])
	d.setRow("proposal/"+forged, must(json.Marshal(row)))
	d.setRow("pending/devnet:"+d.Wallet().String()+"//"+forged, must(json.Marshal(terms["expires"])))
	return forged
}

func TestAnOperatorCannotBeShownOneThingAndApproveAnother(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	chain, operator, ctx := guardtest.New(t), solana.NewWallet().PrivateKey, t.Context()
	preview := func(terms object) object { return terms["preview"].(object) }
	effects := func(terms object) object { return preview(terms)["effects"].([]any)[0].(object) }
	first := func(terms object, list string) object { return effects(terms)[list].([]any)[0].(object) }
	for name, c := range map[string]struct {
		edit   func(terms object)
		listed bool
	}{
		"nothing":           {func(object) {}, true},
		"an action":         {func(terms object) { terms["action"] = "rotate the log file" }, false},
		"no preview":        {func(terms object) { preview(terms)["effects"] = []any{} }, false},
		"an unknown effect": {func(terms object) { preview(terms)["effects"] = []any{nil} }, false},
		"an unknown step":   {func(terms object) { preview(terms)["effects"], terms["sequential"] = []any{nil}, true }, false},
		"nothing leaves":    {func(terms object) { effects(terms)["changes"] = []any{} }, true},
		"less leaves":       {func(terms object) { first(terms, "changes")["out"] = "1" }, true},
		"another recipient": {func(terms object) { first(terms, "recipients")["owner"] = operator.PublicKey() }, true},
		"a lower fee":       {func(terms object) { effects(terms)["fee"] = "1" }, true},
		"another cluster":   {func(terms object) { effects(terms)["cluster"] = "testnet" }, true},
		"a longer life":     {func(terms object) { terms["expires"] = time.Now().AddDate(1, 0, 0) }, true},
		"an enforced bound": {func(terms object) {
			preview(terms)["bounds"] = [][]object{{{"kind": "recipients", "enforced": true, "why": "x"}}}
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			d, thief := newDesk(t, chain, withOperator(operator)), guardtest.NewAddress()
			id := d.forge(d.propose(d.relayed(thief, 5*sol)).ID, c.edit)
			equal(t, "it is listed", len(must(d.admin.Pending(ctx))) == 2, c.listed)
			equal(t, "it can be approved", d.admin.Approve(ctx, id, operator) == nil, c.listed)
			_, err := d.Execute(ctx, id)
			if name == "nothing" { // so the forging itself is sound
				equal(t, "paid", chain.Balance(thief), 5*sol)
				return
			}
			if _, isRefusal := errors.AsType[*signguard.Refusal](err); !isRefusal || chain.Balance(thief) > 0 {
				t.Fatalf("%d was paid: %v", chain.Balance(thief), err)
			}
		})
	}
}
