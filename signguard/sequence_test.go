package signguard_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A real node confirms a transaction a moment before getTransaction has it.
func TestASequenceWaitsToLearnWhatAStepCost(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	var asked atomic.Int32
	d.node.Intercept(on("getTransaction", func(r *guardtest.Reply) {
		if asked.Add(1) <= 2 {
			r.Result = nil
		}
	}))
	first, next := guardtest.NewAddress(), guardtest.NewAddress()
	receipt := d.run(signguard.Request{
		Transactions: []*solana.Transaction{d.pay(first, sol/2), d.pay(next, sol/2)}, Intent: signguard.Intent{Spend: lamports(sol)}, Sequential: true,
	})
	equal(t, "status", receipt.Status, signguard.StatusLanded)
	equal(t, "the second payment", d.chain.Balance(next), sol/2)
}

func TestAStepCannotSpendTheNextStepsShare(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	m := chain.NewMint(guardtest.MintOptions{})
	d := newDesk(t, chain, func(c *signguard.Config) { c.Policy.Floors = signguard.FloorsWherePossible })
	seller, thief, trigger := guardtest.NewVault(), guardtest.NewAddress(), guardtest.NewAddress()
	chain.MintTo(m, seller.Address, 100)
	chain.MintTo(m, d.Wallet(), 0)
	buy := []solana.Instruction{guardtest.Transfer(d.Wallet(), seller.Address, sol/2), seller.Relay(m.Transfer(seller.Address, d.Wallet(), 50))}
	hostile := append([]solana.Instruction{guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), thief, sol/2))}, buy...)
	receipt := d.run(signguard.Request{
		Transactions: []*solana.Transaction{d.tx(hostile...), d.tx(buy...)}, Sequential: true,
		Intent: signguard.Intent{Spend: lamports(sol), Receive: signguard.Amounts{m.Address: 100}},
	}, signguard.OnProgress(func(signguard.Outcome) { chain.Fund(trigger, sol) }))
	equal(t, "enforced", fullyEnforced(receipt.Outcomes[0].Bounds), true)
	equal(t, "what the thief got", chain.Balance(thief), 0)
}

func TestAWrongSlotHoldsUpTheTurnOnlyBriefly(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Policy.Floors = signguard.FloorsWherePossible })
	var lying atomic.Bool
	lying.Store(true)
	d.node.Intercept(on("getSignatureStatuses", func(r *guardtest.Reply) {
		if status, ok := r.Result.(map[string]any)["value"].([]any)[0].(map[string]any); ok && lying.Load() {
			status["slot"] = 1 << 40
		}
	}))
	equal(t, "status", d.run(d.relayed(guardtest.NewAddress(), sol/2)).Status, signguard.StatusLanded)
	lying.Store(false)
	d.clock.skip(2 * time.Minute)
	for range 2 {
		equal(t, "status", d.run(d.relayed(guardtest.NewAddress(), sol/2)).Status, signguard.StatusLanded)
	}
}
