package signguard_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func withBudget(most uint64) func(*signguard.Config) {
	return func(c *signguard.Config) { c.Policy.Budgets[0].Max = most }
}

func TestBudgetsRoll(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), withBudget(2*(sol+fee)))
	sign := func(n uint64) error { return second(d.Sign(t.Context(), d.pay(guardtest.NewAddress(), n), spend(n))) }
	noError(t, sign(sol))
	d.clock.skip(40 * time.Minute)
	noError(t, sign(sol))
	v := refused(t, sign(0), signguard.CodeBudgetExceeded)
	if v.Limit != 0 || v.Actual != fee {
		t.Errorf("%+v", v)
	}
	d.clock.skip(21 * time.Minute)
	d.restart()
	equal(t, "used", d.used(), sol+fee)
	noError(t, sign(sol))
	refused(t, sign(0), signguard.CodeBudgetExceeded)

	d.clock.skip(-30 * time.Minute) // a clock that is set back frees nothing
	equal(t, "used", d.used(), 3*(sol+fee))
}

func TestRacingCallersStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), withBudget(5*(sol/10+fee)))
	var signed atomic.Int32
	together(32, func(int) {
		_, err := d.Sign(t.Context(), d.pay(guardtest.NewAddress(), sol/10), spend(sol/10))
		if refusal, _ := errors.AsType[*signguard.Refusal](err); err == nil {
			signed.Add(1)
		} else if !refusal.Has(signguard.CodeBudgetExceeded) {
			t.Error(err)
		}
	})
	equal(t, "signatures", signed.Load(), 5)
}

func TestTheCapOnSignatures(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Budgets = []signguard.Budget{{Signatures: true, Max: 2, Window: time.Minute}}
	})
	d.run(d.payment(guardtest.NewAddress(), sol))
	d.run(d.payment(guardtest.NewAddress(), sol))
	refused(t, second(d.Propose(t.Context(), d.payment(guardtest.NewAddress(), sol))), signguard.CodeBudgetExceeded)
}

func TestAReservationSettlesToWhatLeft(t *testing.T) {
	t.Parallel()
	d, to, ctx := newDesk(t, guardtest.New(t)), guardtest.NewAddress(), t.Context()
	signed := must(d.Sign(ctx, d.pay(to, sol/4), spend(sol)))
	equal(t, "reserved", d.used(), sol+fee)
	noError(t, second(d.chain.Send(signed)))
	noError(t, d.Settle(ctx))
	equal(t, "settled", d.used(), sol/4+fee)

	for _, late := range []struct{ takes, costs uint64 }{{20 * sol, fee}, {3 * sol, 3*sol + fee}} {
		trigger, before := guardtest.NewAddress(), d.used()
		signed = must(d.Sign(ctx, d.tx(guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), to, late.takes))), spend(sol)))
		d.chain.Fund(trigger, sol)
		_, _ = d.chain.Send(signed) // the first fails on the chain
		noError(t, d.Settle(ctx))
		noError(t, d.Settle(ctx))
		equal(t, "cost", d.used()-before, late.costs)
	}
}

func TestWhatTheWalletDrawsStaysCounted(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	mint, customer, shop := chain.NewMint(guardtest.MintOptions{}), guardtest.NewAddress(), guardtest.NewAddress()
	tokens := signguard.Amounts{mint.Address: 60}
	d := newDesk(t, chain, func(c *signguard.Config) {
		c.Policy.MaxSpend, c.Policy.Budgets[0] = tokens, signguard.Budget{Asset: mint.Address, Max: 100, Window: time.Hour}
	})
	chain.MintTo(mint, customer, 500)
	chain.MintTo(mint, shop, 0)
	chain.Setup(mint.Approve(customer, d.Wallet(), 500))
	transfer := mint.Transfer(customer, shop, 50)
	transfer.Accounts()[3].PublicKey = d.Wallet()
	d.run(signguard.Request{Transactions: []*solana.Transaction{d.tx(transfer)}, Intent: signguard.Intent{Spend: tokens}}, yes)
	equal(t, "used", d.used(), 50)
}

func TestABudgetIsReleasedOnlyOnProof(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, guardtest.New(t)), t.Context()
	stays := func(why string) {
		t.Helper()
		_ = d.Settle(ctx)
		equal(t, "used, when "+why, d.used(), sol+fee)
	}
	noError(t, second(d.Sign(ctx, d.pay(guardtest.NewAddress(), sol), spend(sol))))
	stays("it can still land")
	d.chain.Advance(guardtest.BlockhashLifetime + 1)
	stays("its expiry is not final")
	d.chain.ExpireBlockhashes()
	d.node.Intercept(on("getSignatureStatuses", func(r *guardtest.Reply) { r.Result.(map[string]any)["context"] = map[string]any{"slot": 1} }))
	stays("the search ran on a node that is behind")
	d.node.Intercept(on("getSignatureStatuses", func(r *guardtest.Reply) { r.Status, r.Body = 403, []byte("no") }))
	stays("the search fails")
	// A node that offers fewer methods will do.
	d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "getEpochInfo" || call.Method == "getFirstAvailableBlock" {
			call.Method = "unknown"
		}
		return next(call)
	})
	d.restart()
	noError(t, d.Settle(ctx))
	equal(t, "used", d.used(), 0)

	noError(t, second(d.Sign(ctx, d.pay(guardtest.NewAddress(), sol), spend(sol))))
	stays("it can still land")
	d.chain.ExpireBlockhashes()
	d.node.Intercept(on("getFirstAvailableBlock", func(r *guardtest.Reply) { r.Result = d.chain.Slot() }))
	stays("the node has lost its history")
}

func TestOnlyWhatWasBoughtMayBeSold(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	d, mint := newDesk(t, chain, func(c *signguard.Config) { c.Policy.SellBought = true }), chain.NewMint(guardtest.MintOptions{})
	pool := chain.NewPool(guardtest.WrappedSOL, 100*sol, mint, 100_000)
	chain.MintTo(mint, d.Wallet(), 5000) // savings, which were not bought
	sell := func(n uint64) signguard.Request {
		return signguard.Request{Transactions: []*solana.Transaction{d.tx(pool.Swap(d.Wallet(), mint, n, sol/10)...)}, Intent: signguard.Intent{Spend: signguard.Amounts{mint.Address: n}}}
	}
	refused(t, second(d.Propose(t.Context(), sell(1))), signguard.CodeBudgetExceeded)
	d.run(signguard.Request{
		Transactions: []*solana.Transaction{d.tx(pool.Swap(d.Wallet(), guardtest.WrappedSOL, sol, 990)...)},
		Intent:       signguard.Intent{Spend: lamports(sol), Receive: signguard.Amounts{mint.Address: 900}},
	})
	d.run(sell(600))
	equal(t, "left to sell", refused(t, second(d.Propose(t.Context(), sell(391))), signguard.CodeBudgetExceeded).Limit, 390)
	d.run(sell(390))
	equal(t, "savings", chain.TokenBalance(mint.Address, d.Wallet()), 5000)
}

func TestAFreezeStopsAllSigning(t *testing.T) {
	t.Parallel()
	d, to, ctx := newDesk(t, guardtest.New(t)), guardtest.NewAddress(), t.Context()
	p, action := d.propose(d.payment(to, sol)), d.propose(signguard.Request{Action: "act"})
	noError(t, d.admin.Freeze(ctx, "ops", "a drill"))
	equal(t, "reason", must(d.admin.Frozen(ctx)).Reason, "a drill")
	login := []byte(loginText + loginNonce)
	for _, err := range []error{
		second(d.Execute(ctx, p.ID)), second(d.Execute(ctx, action.ID, yes)), second(d.Propose(ctx, d.payment(to, sol))),
		second(d.Sign(ctx, d.pay(to, sol), spend(sol))), second(d.SignMessage(ctx, login, loginTemplate)),
	} {
		refused(t, err, signguard.CodeFrozen)
	}
	noError(t, d.admin.Unfreeze(ctx, "ops"))
	d.run(d.payment(to, sol))
	signature := must(d.SignMessage(ctx, login, loginTemplate))
	last := d.records()[len(d.records())-1]
	if last.Event != signguard.EventLogin || strings.Contains(string(d.row("audit-head"))+last.Detail, signature.String()) || last.Signatures != nil {
		t.Errorf("%+v", last)
	}
}
