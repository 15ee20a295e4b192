package signguard_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestPaymentsShareTheWalletAndTheirRequests(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		const callers, each = 64, 3
		first := d.chain.Slot()
		together(callers, func(int) {
			for range each {
				d.land(d.Guard, d.payment(d.payee, cent))
			}
		})
		d.wantLanded(callers * each)
		if blocks := d.chain.Slot() - first; blocks > 5*each {
			t.Errorf("they took %d blocks, so they waited for each other", blocks)
		}
		if requests := d.node.Calls(""); requests > 6*callers*each {
			t.Errorf("%d payments took %d requests", callers*each, requests)
		}
	})
}

func TestHonestPaymentsLandOnceOnABadDay(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for seed := range uint64(2) {
		synctest.Test(t, func(t *testing.T) {
			d := newBusyDesk(t, chain, seed)
			replicas := []*signguard.Guard{d.Guard, d.replica()}
			d.network.SetFaults(guardtest.Faults{
				Latency: 20 * time.Millisecond, RateLimited: 0.1, Failed: 0.05, Spread: 8, Dropped: 0.3,
			})
			const callers, each = 32, 4
			together(callers, func(i int) {
				for n := range each {
					r := d.payment(d.payee, cent)
					if i%8 == 0 && n == 0 { // it gets stock floors
						r = d.relayed(d.payee, cent)
					}
					r.IdempotencyKey = fmt.Sprint(i, n)
					r.PriorityFee = true
					d.land(replicas[i/8%2], r)
				}
			})
			time.Sleep(expiry)
			noError(t, d.Settle(t.Context()))
			d.wantLanded(callers * each)
			equal(t, "paid", chain.Balance(d.payee), sol+callers*each*cent)
		})
	}
}

// abandon executes a payment whose sends are lost, and stops listening after a second.
func (d *busyDesk) abandon(r signguard.Request) (id string, dropping *atomic.Bool) {
	dropping = new(atomic.Bool)
	dropping.Store(true)
	d.node.Intercept(dropSends(dropping))
	ctx, cancel := context.WithTimeout(d.t.Context(), time.Second)
	defer cancel()
	receipt := must(try(ctx, d.Guard, r))
	equal(d.t, "status", receipt.Status, signguard.StatusUnknown)
	return receipt.Proposal, dropping
}

func TestWhatIsSignedIsSentWhoeverListens(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		_, dropping := d.abandon(d.relayed(d.payee, cent))
		time.Sleep(10 * time.Second)
		dropping.Store(false)
		time.Sleep(5 * time.Second)
		d.wantLanded(1)
		d.land(d.Guard, d.payment(d.payee, cent))
	})
}

func TestWhatIsSignedIsSentAfterARestart(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		_, dropping := d.abandon(d.payment(d.payee, cent))
		d.Close()
		dropping.Store(false)
		time.Sleep(10 * time.Second)
		equal(t, "landed while no guard ran", len(d.network.Landed()), 0)
		if _, err := try(t.Context(), d.Guard, d.payment(d.payee, cent)); err == nil {
			t.Fatal("a closed guard signed what it would never send")
		}

		d.restart()
		noError(t, d.Settle(t.Context()))
		time.Sleep(5 * time.Second)
		d.wantLanded(1)
	})
}

func TestAFreezeStopsTheSending(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		id, dropping := d.abandon(d.payment(d.payee, cent))
		noError(t, d.admin.Freeze(t.Context(), "ops", "a test"))
		dropping.Store(false)
		time.Sleep(expiry)
		d.wantLanded(0)
		equal(t, "status", must(d.Status(t.Context(), id)).Status, signguard.StatusFailed)
	})
}

func TestALaggingSimulationKeepsAnApproval(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		p := d.propose(d.payment(d.payee, 2*sol))
		time.Sleep(10 * time.Second)
		d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			reply := next(call)
			if call.Method == "getLatestBlockhash" { // only the leader gives one
				d.node.SetFaults(guardtest.Faults{Lag: 5})
			}
			return reply
		})
		equal(t, "status", must(d.Execute(t.Context(), p.ID, yes)).Status, signguard.StatusLanded)
	})
}

func TestPaymentsThatTheWalletCannotAllAffordDoNotFailOnTheChain(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		replicas := []*signguard.Guard{d.Guard, d.replica()}
		var landed atomic.Int64
		together(14, func(i int) {
			_, err := try(t.Context(), replicas[i%2], d.payment(d.payee, 95*cent))
			if err == nil {
				landed.Add(1)
			} else {
				refused(t, err, signguard.CodeSimulationFailed)
			}
		})
		equal(t, "landed", landed.Load(), 10)
		d.wantLanded(10)

		d.chain.Fund(d.Wallet(), 2*sol)
		together(2, func(i int) { d.land(replicas[i], d.payment(d.payee, sol)) })
	}, withBudget(100*sol))
}

func TestANodeWithoutHistorySettlesByWhatIsThere(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.network.SetFaults(guardtest.Faults{NoHistory: 1})
		plain := d.payment(d.payee, cent)
		plain.Intent = spend(sol)
		equal(t, "charged, where the bytes say", d.land(d.Guard, plain).Spent[signguard.SOL], cent+fee)
		relayed := d.relayed(d.payee, cent)
		relayed.Intent = spend(sol)
		equal(t, "charged, where they don't", d.land(d.Guard, relayed).Spent[signguard.SOL], sol+fee)

		requests := d.node.Calls("")
		noError(t, d.Settle(t.Context()))
		equal(t, "requests about what is settled", d.node.Calls(""), requests)
	})
}

func TestOneMemberWithoutHistoryDoesNotSpeakForThePool(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.network.SetFaults(guardtest.Faults{NoHistory: 0.3})
		for range 16 {
			r := d.relayed(d.payee, cent)
			r.Intent = spend(sol)
			d.land(d.Guard, r)
		}
		d.network.SetFaults(guardtest.Faults{})
		noError(t, d.Settle(t.Context()))
		d.wantLanded(16)
	})
}

func TestOpenSignaturesAreSettledInBatches(t *testing.T) {
	t.Parallel()
	const count = 300
	chain := guardtest.New(t)
	for blocks, most := range map[int]int{justExpired: 16, longExpired: 16 + guardtest.BlockhashLifetime} {
		d := newDesk(t, chain)
		d.signMany(count)
		noError(t, d.Settle(t.Context())) // it learns how long their blockhashes can last
		chain.Advance(blocks)
		before := d.node.Calls("")
		noError(t, d.Settle(t.Context()))
		equal(t, "used", d.used(), 0)
		if requests := d.node.Calls("") - before; requests > most {
			t.Errorf("after %d blocks, %d signatures took %d requests", blocks, count, requests)
		}
	}
}

// signMany signs payments that nobody sends.
func (d *desk) signMany(count int) {
	payee := d.chain.NewWallet(sol).PublicKey()
	together(4, func(caller int) {
		for n := caller; n < count; n += 4 {
			must(d.Sign(d.t.Context(), d.pay(payee, uint64(n+1)), spend(uint64(n+1))))
		}
	})
}
