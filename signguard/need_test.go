package signguard_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

func TestAnAllowedControlEffectIsWeighedLikeASpend(t *testing.T) {
	t.Parallel()
	chain, ctx := guardtest.New(t), t.Context()
	mint, holder, operator := chain.NewMint(guardtest.MintOptions{}), guardtest.NewAddress(), solana.NewWallet().PrivateKey
	powers := []signguard.Exception{
		{Kind: simulate.ControlDelegate, AnyAccount: true, Holder: holder, Max: 1000},
		{Kind: simulate.ControlAssign, AnyAccount: true, Holder: guardtest.RelayProgramID},
	}
	d := newDesk(t, chain, func(c *signguard.Config) {
		token := []solana.PublicKey{mint.Address}
		c.Policy.Controls = powers
		c.Policy.Budgets = append([]signguard.Budget{{Asset: mint.Address, Max: 900, Window: time.Hour}}, c.Policy.Budgets...)
		c.Policy.Approval.Operators = map[string]solana.PublicKey{"ops": operator.PublicKey()}
		c.Policy.Approval.OperatorsAbove = tokens(mint, 100)
		c.Policy.Identities = map[string]signguard.Identity{
			"reader": {AnyRecipient: true}, "payer": {Assets: token}, "trader": {Assets: token, AnyRecipient: true},
		}
	})
	chain.MintTo(mint, d.Wallet(), 1000)
	request := func(identity string, ix solana.Instruction) signguard.Request {
		return signguard.Request{Transactions: []*solana.Transaction{d.tx(ix)}, Identity: identity, Intent: signguard.Intent{Controls: powers}}
	}
	grant := func(identity string, n uint64) signguard.Request {
		return request(identity, mint.Approve(d.Wallet(), holder, n))
	}

	refused(t, second(d.Propose(ctx, grant("reader", 50))), signguard.CodeIdentityNotAllowed)
	refused(t, second(d.Propose(ctx, grant("payer", 50))), signguard.CodeRecipientNotAllowed)
	refused(t, second(d.Propose(ctx, grant("trader", 1000))), signguard.CodeBudgetExceeded)
	small := d.propose(grant("trader", 100))
	equal(t, "who approves 100", small.Approval, signguard.ByHost)
	refused(t, second(d.Execute(ctx, small.ID, signguard.As("trader"))), signguard.CodeApprovalRequired)

	large := d.propose(grant("", 101))
	equal(t, "who approves 101", large.Approval, signguard.ByOperators)
	refused(t, second(d.Execute(ctx, large.ID, yes)), signguard.CodeApprovalRequired)
	understated := d.forge(large.ID, func(terms map[string]any) { terms["approval"] = "host" })
	refused(t, second(d.Execute(ctx, understated, yes)), signguard.CodeProposalInvalid)
	noError(t, d.admin.Approve(ctx, large.ID, operator))
	equal(t, "status", must(d.Execute(ctx, large.ID)).Status, signguard.StatusLanded)
	equal(t, "used, though nothing has left yet", d.used(), 101)

	// A power with no amount reaches all that the account holds.
	assign := system.NewAssignInstruction(guardtest.RelayProgramID, d.Wallet()).Build()
	refused(t, second(d.Propose(ctx, request("trader", assign))), signguard.CodeIdentityNotAllowed)
	refused(t, second(d.Propose(ctx, request("", assign))), signguard.CodeBudgetExceeded)
	d.config.Policy.Budgets = nil
	d.restart()
	equal(t, "who approves handing over the wallet", d.propose(request("", assign)).Approval, signguard.ByOperators)
}

func TestASaleIsWeighedByWhatItCost(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	first, next := chain.NewMint(guardtest.MintOptions{}), chain.NewMint(guardtest.MintOptions{})
	d := newDesk(t, chain, func(c *signguard.Config) {
		c.Policy.SellBought = true
		c.Policy.Approval.Unattended = lamports(sol / 2)
		c.Policy.Approval.Operators = map[string]solana.PublicKey{"ops": solana.NewWallet().PublicKey()}
		c.Policy.Approval.OperatorsAbove = lamports(4 * sol)
	})
	swap := func(sell guardtest.Mint, in uint64, buy guardtest.Mint, out uint64) signguard.Request {
		pool := chain.NewPool(sell, 100*sol, buy, 100*sol)
		return signguard.Request{
			Transactions: []*solana.Transaction{d.tx(pool.Swap(d.Wallet(), sell, in, out)...)},
			Intent:       signguard.Intent{Spend: tokens(sell, in), Receive: tokens(buy, out)},
		}
	}
	dump := func(m guardtest.Mint, n uint64) *signguard.Proposal { return d.propose(swap(m, n, wrapped, sol/100*3)) }

	d.run(swap(wrapped, 3*sol, first, 600), yes)
	all := dump(first, 600)
	if all.Approval != signguard.ByHost || !strings.Contains(all.Reason, "cost 3 SOL") {
		t.Errorf("%s: %s", all.Approval, all.Reason)
	}
	refused(t, second(d.Execute(t.Context(), all.ID)), signguard.CodeApprovalRequired)
	equal(t, "who approves what cost 0.5 SOL", dump(first, 100).Approval, signguard.ByNobody)
	equal(t, "who approves a little more", dump(first, 101).Approval, signguard.ByHost)

	d.run(swap(wrapped, 2*sol, first, 400), yes)
	equal(t, "who approves what cost 5 SOL", dump(first, 1000).Approval, signguard.ByOperators)
	d.run(swap(first, 200, next, 10), yes)
	equal(t, "who approves what was had for tokens that cost 1 SOL", dump(next, 10).Approval, signguard.ByHost)
	equal(t, "who approves half of that", dump(next, 5).Approval, signguard.ByNobody)

	// The first release kept no cost.
	d.setRow("cost/devnet:"+d.Wallet().String()+"//"+first.Address.String(), nil)
	d.run(swap(wrapped, sol/100, first, 1_000_000))
	equal(t, "who approves what has no cost on record", dump(first, 1).Approval, signguard.ByOperators)
}

func TestNobodyIsAskedWhileItIsFrozen(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Approver = signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) {
			t.Error("a person was asked")
			return true, nil
		})
	}), t.Context()
	r := d.payment(guardtest.NewAddress(), 2*sol)
	p := d.propose(r)
	noError(t, d.admin.Freeze(ctx, "ops", ""))
	refused(t, second(d.Sign(ctx, r.Transactions[0], r.Intent)), signguard.CodeFrozen)
	refused(t, second(d.Execute(ctx, p.ID)), signguard.CodeFrozen)
}

func TestAnAdminWithNoLedgerDoesNothing(t *testing.T) {
	admin := signguard.NewAdmin(nil)
	for _, err := range []error{admin.Freeze(t.Context(), "ops", ""), second(admin.Frozen(t.Context()))} {
		if err == nil || !strings.Contains(err.Error(), "the ledger that the guard has") {
			t.Error(err)
		}
	}
}

func TestRulesShareNothing(t *testing.T) {
	t.Parallel()
	var seen []byte
	scribble := func(_ context.Context, r signguard.Review) error {
		seen = append(seen, r.Effects.Calls[0].Data[0])
		r.Effects.Calls[0].Data[0] = 9
		return nil
	}
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Rules = []signguard.Rule{scribble, scribble} })
	noError(t, second(d.Sign(t.Context(), d.pay(guardtest.NewAddress(), sol), spend(sol))))
	equal(t, "the tags that the rules saw", string(seen), "\x02\x02")
}
