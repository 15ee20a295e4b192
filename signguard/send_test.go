package signguard_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"slices"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/token"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestADroppedTransactionIsSentAgainAndSignedOnce(t *testing.T) {
	t.Parallel()
	key := new(countingKey)
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { key.key, c.Signer = ed25519.PrivateKey(c.Signer.(solana.PrivateKey)), key })
	var (
		mu   sync.Mutex
		sent []string
	)
	d.node.SetFaults(guardtest.Faults{DropSends: true})
	d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "sendTransaction" {
			mu.Lock()
			defer mu.Unlock()
			sent = append(sent, string(call.Params[0]))
			defer d.node.SetFaults(guardtest.Faults{})
		}
		return next(call)
	})
	equal(t, "status", d.run(d.payment(guardtest.NewAddress(), sol)).Status, signguard.StatusLanded)
	mu.Lock()
	defer mu.Unlock()
	if len(sent) < 2 || len(slices.Compact(sent)) != 1 || key.calls.Load() != 1 {
		t.Errorf("%d signatures, and sent %v", key.calls.Load(), sent)
	}
}

func TestATransactionThatExpiresHasFailedAndCostsNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	d.node.SetFaults(guardtest.Faults{DropSends: true})
	receipt := d.run(d.payment(guardtest.NewAddress(), sol), signguard.OnProgress(func(signguard.Outcome) { d.chain.ExpireBlockhashes() }))
	equal(t, "status", receipt.Status, signguard.StatusFailed)
	equal(t, "used", d.used(), 0)
}

func TestANodeThatAcceptsAndThenHangs(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	d.node.SetFaults(guardtest.Faults{HangSends: true})
	equal(t, "status", d.run(d.payment(guardtest.NewAddress(), sol)).Status, signguard.StatusLanded)
	equal(t, "used", d.used(), sol+fee)
}

func TestUnknownStaysReservedUntilALaggingNodeCatchesUp(t *testing.T) {
	t.Parallel()
	d, to := newDesk(t, guardtest.New(t)), guardtest.NewAddress()
	r := d.payment(to, sol/2)
	r.Intent = spend(sol)
	p := d.propose(r)
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		switch call.Method {
		case "sendTransaction":
			before := d.chain.Slot()
			d.chain.ExpireBlockhashes()
			d.node.SetFaults(guardtest.Faults{Lag: d.chain.Slot() - before + 1})
		case "getSignatureStatuses":
			giveUp()
		}
		return reply
	})
	receipt := must(d.Execute(ctx, p.ID))
	if receipt.Status != signguard.StatusUnknown || receipt.Outcomes[0].Signature.IsZero() {
		t.Fatalf("%+v", receipt)
	}
	d.Close()
	d.restart()
	equal(t, "status", must(d.Status(t.Context(), p.ID)).Status, signguard.StatusUnknown)
	equal(t, "reserved", d.used(), sol+fee)

	d.node.SetFaults(guardtest.Faults{})
	equal(t, "status", must(d.Status(t.Context(), p.ID)).Status, signguard.StatusLanded)
	equal(t, "settled", d.used(), sol/2+fee)
}

func TestALandedFailureIsReportedAndCostsItsFee(t *testing.T) {
	t.Parallel()
	d, trigger := newDesk(t, guardtest.New(t)), guardtest.NewAddress()
	r := signguard.Request{Transactions: []*solana.Transaction{d.tx(guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), trigger, 99*sol)))}, Intent: spend(sol)}
	receipt := d.run(r, signguard.OnProgress(func(signguard.Outcome) { d.chain.Fund(trigger, sol) }))
	if o := receipt.Outcomes[0]; receipt.Status != signguard.StatusFailed || o.Slot == 0 || o.Spent[signguard.SOL] != fee || d.used() != fee {
		t.Fatalf("%+v", o)
	}
}

func TestARetryDoesNotPayTwice(t *testing.T) {
	t.Parallel()
	d, to, ctx := newDesk(t, guardtest.New(t)), guardtest.NewAddress(), t.Context()
	for _, tool := range []string{"", "pay"} {
		request := func(n uint64) signguard.Request {
			r := d.payment(to, n)
			r.IdempotencyKey, r.Tool, r.Arguments = "invoice 7"+tool, tool, must(json.Marshal(n))
			return r
		}
		var ids sync.Map
		together(4, func(int) { ids.Store(must(d.Propose(ctx, request(sol))).ID, true) })
		p := d.propose(request(sol))
		ids.Range(func(id, _ any) bool { equal(t, "proposal", id.(string), p.ID); return true })
		first := must(d.Execute(ctx, p.ID))

		d.restart()
		again := d.propose(request(sol)) // on a newer blockhash
		equal(t, "status", again.Status, signguard.StatusLanded)
		equal(t, "signature", again.Receipt.Outcomes[0].Signature, first.Outcomes[0].Signature)
		equal(t, "recalled", must(d.Recall(ctx, request(sol))).ID, p.ID)
		refused(t, second(d.Propose(ctx, request(sol/2))), signguard.CodeIdempotencyConflict)
	}
	equal(t, "paid", d.chain.Balance(to), 2*sol)
}

func TestEqualPaymentsAreEachPaid(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		replicas := []*signguard.Guard{d.Guard, d.replica()}
		r := d.payment(d.payee, cent)
		together(12, func(i int) { d.land(replicas[i%2], r) })
		d.land(d.Guard, r)
		d.wantLanded(13)
		equal(t, "used", d.used(), 13*(cent+fee))
	})
}

func statuses(r *signguard.Receipt) (list []signguard.Status) {
	for _, o := range r.Outcomes {
		list = append(list, o.Status)
	}
	return list
}

func TestABatchSharesOneIntent(t *testing.T) {
	t.Parallel()
	chain, ctx := guardtest.New(t), t.Context()
	d, mint, vault, to := newDesk(t, chain), chain.NewMint(guardtest.MintOptions{}), guardtest.NewVault(), guardtest.NewAddress()
	chain.MintTo(mint, vault.Address, 1000)
	chain.MintTo(mint, d.Wallet(), 0)
	chain.Fund(vault.Address, 5*sol)
	wrapped := chain.MintTo(guardtest.WrappedSOL, d.Wallet(), 0)
	batch := func(intent signguard.Intent, txs ...*solana.Transaction) signguard.Request {
		return signguard.Request{Transactions: txs, Intent: intent}
	}
	deliver := func(n uint64) solana.Instruction { return vault.Relay(mint.Transfer(vault.Address, d.Wallet(), n)) }
	pay := func(n uint64) solana.Instruction { return guardtest.Transfer(d.Wallet(), to, n) }
	buy := signguard.Intent{Spend: lamports(sol), Receive: signguard.Amounts{mint.Address: 100}}

	refused(t, second(d.Propose(ctx, batch(spend(sol), d.pay(to, sol/2), d.pay(to, sol/2+1)))), signguard.CodeSpendExceeded)
	// In each of these the first transaction could land alone, or before the second.
	refused(t, second(d.Propose(ctx, batch(spend(sol), d.pay(to, 2*sol), d.tx(vault.Relay(guardtest.Transfer(vault.Address, d.Wallet(), sol)))))), signguard.CodeSpendExceeded)
	refused(t, second(d.Propose(ctx, batch(buy, d.tx(pay(sol)), d.tx(deliver(100))))), signguard.CodeReceiveShort)
	sweep := token.NewCloseAccountInstruction(wrapped, to, d.Wallet(), nil).Build()
	refused(t, second(d.Propose(ctx, batch(spend(sol), d.pay(wrapped, 9*sol), d.tx(sweep)))), signguard.CodeUnmeasurable)
	refused(t, second(d.Propose(ctx, batch(buy, d.tx(pay(sol/4), deliver(25)), d.tx(pay(sol/2), deliver(50))))), signguard.CodeReceiveShort)

	trigger := guardtest.NewAddress()
	p := d.propose(batch(spend(sol), d.pay(to, sol/2), d.tx(guardtest.RelayIf(trigger, pay(sol)))))
	chain.Fund(trigger, sol)
	refused(t, second(d.Execute(ctx, p.ID)), signguard.CodeSpendExceeded)
	equal(t, "paid, when one of a batch is refused", chain.Balance(to)+d.used(), 0)

	receipt := d.run(batch(buy, d.tx(pay(sol/4), deliver(25)), d.tx(pay(sol*3/4), deliver(75))))
	equal(t, "status", receipt.Status, signguard.StatusLanded)
	equal(t, "used", d.used(), sol+2*fee)
}

func TestASequenceReportsHowFarItGot(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, floors := range []signguard.FloorMode{signguard.FloorsOff, signguard.FloorsRequired} {
		d := newDesk(t, chain, func(c *signguard.Config) { c.Policy.Floors = floors })
		mint, vault, to := chain.NewMint(guardtest.MintOptions{}), guardtest.NewVault(), guardtest.NewAddress()
		chain.MintTo(mint, vault.Address, 1000)
		claim := vault.Relay(mint.Transfer(vault.Address, d.Wallet(), 100)) // fails until the account is there
		p := d.propose(signguard.Request{Sequential: true, Intent: spend(sol), Transactions: []*solana.Transaction{
			d.tx(mint.CreateAccount(d.Wallet(), d.Wallet()), guardtest.Transfer(d.Wallet(), to, sol/2)),
			d.tx(claim), d.tx(claim, guardtest.Transfer(d.Wallet(), to, sol/2+1)), d.tx(claim, claim),
		}})
		if p.Preview.Effects[0] == nil || p.Preview.Effects[1] != nil {
			t.Fatal(p)
		}
		receipt := must(d.Execute(t.Context(), p.ID))
		want := []signguard.Status{signguard.StatusLanded, signguard.StatusLanded, signguard.StatusNotSent, signguard.StatusNotSent}
		if stored := must(d.Status(t.Context(), p.ID)).Receipt; receipt.Status != signguard.StatusFailed || !slices.Equal(statuses(receipt), want) || !slices.Equal(statuses(stored), want) {
			t.Fatalf("%+v\n%+v", receipt, stored)
		}
		equal(t, "paid", chain.Balance(to), sol/2)
		equal(t, "claimed", chain.TokenBalance(mint.Address, d.Wallet()), 100)
	}
}
