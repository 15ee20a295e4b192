package signguard_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

var skipPreflight = rpc.TransactionOpts{SkipPreflight: true}

// Each sign-only payment is sent a while after it is signed, when floors from meanwhile would be in flight.
func TestNoTransactionFailsBecauseOfAnother(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		replicas := []*signguard.Guard{d.Guard, d.replica()}
		client := d.network.RPC()
		together(24, func(i int) {
			g := replicas[i/3%2]
			n := cent + uint64(i)
			time.Sleep(time.Duration(i) * 150 * time.Millisecond)
			switch i % 3 {
			case 0:
				if !d.land(g, d.relayed(d.payee, n)).Floors {
					t.Error("a call of a third party's program got no floors")
				}
			case 1:
				d.land(g, d.payment(d.payee, n))
			case 2:
				signed := must(g.Sign(t.Context(), d.pay(d.payee, n), spend(n)))
				time.Sleep(time.Duration(i) * 100 * time.Millisecond)
				must(client.SendTransactionWithOpts(t.Context(), signed, skipPreflight))
			}
		})
		time.Sleep(2 * time.Second)
		noError(t, d.Settle(t.Context()))
		d.wantLanded(24)
	})
}

func TestAPaymentWaitsForStockFloorsThatAreInFlight(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		withFloors := must(d.Sign(t.Context(), d.pay(d.payee, cent), floored(cent)))
		var all sync.WaitGroup
		all.Go(func() { d.land(d.replica(), d.payment(d.payee, 2*cent)) })
		time.Sleep(10 * time.Second)
		must(d.network.RPC().SendTransactionWithOpts(t.Context(), withFloors, skipPreflight))
		all.Wait()
		noError(t, d.Settle(t.Context()))
		d.wantLanded(2)
	})
}

func TestFloorsWaitForWhatIsNeverSentAndPaymentsGoOn(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		must(d.Sign(t.Context(), d.pay(d.payee, cent), spend(cent)))
		signedAt := d.chain.Slot()
		var all sync.WaitGroup
		all.Go(func() {
			if slot := d.land(d.Guard, d.relayed(d.payee, cent)).Slot; slot < signedAt+guardtest.BlockhashLifetime {
				t.Errorf("floors landed %d blocks after a payment that could still break them", slot-signedAt)
			}
		})
		time.Sleep(5 * time.Second)
		if slot := d.land(d.Guard, d.payment(d.payee, 2*cent)).Slot; slot > signedAt+25 {
			t.Errorf("a payment waited %d blocks", slot-signedAt)
		}
		all.Wait()
	})
}

// The payment is in the queue already, behind a signature that is never sent and the floors that then wait for it.
func TestAQueuedPaymentGoesOnWhileFloorsWaitForWhatIsNeverSent(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		_, dropping := d.abandon(d.relayed(d.payee, cent))
		other := d.replica()
		first := d.chain.Slot()
		together(4, func(i int) {
			time.Sleep(time.Duration(i) * time.Second)
			switch i {
			case 0:
				must(other.Sign(t.Context(), d.pay(d.payee, cent), spend(cent)))
			case 1:
				d.land(d.Guard, d.relayed(d.payee, 2*cent))
			case 2:
				if blocks := d.land(d.Guard, d.payment(d.payee, 3*cent)).Slot - first; blocks > 25 {
					t.Errorf("a payment waited %d blocks", blocks)
				}
			case 3:
				dropping.Store(false)
			}
		})
		for _, l := range d.network.Landed() {
			noError(t, l.Err)
		}
	})
}

func withIdentities(c *signguard.Config) {
	anything := signguard.Identity{Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true}
	c.Policy.Identities = map[string]signguard.Identity{"greedy": anything, "modest": anything}
}

func TestTheQueueIsFairBetweenIdentitiesAndReplicas(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		const crowd = 20
		as := func(identity string, r signguard.Request) signguard.Request {
			r.Identity = identity
			return r
		}
		other := d.replica()
		slots := make([]uint64, crowd+3)
		together(len(slots), func(i int) {
			if i >= crowd {
				time.Sleep(time.Second)
			}
			switch n := cent + uint64(i); i {
			case crowd:
				slots[i] = d.land(d.Guard, as("modest", d.relayed(d.payee, n))).Slot
			case crowd + 1:
				slots[i] = d.land(other, as("modest", d.relayed(d.payee, n))).Slot
			case crowd + 2:
				slots[i] = d.land(d.Guard, as("modest", d.payment(d.payee, n))).Slot
			default:
				slots[i] = d.land(d.Guard, as("greedy", d.relayed(d.payee, n))).Slot
			}
		})
		d.wantLanded(len(slots))
		last := slices.Max(slots[crowd:])
		if ahead := len(slices.DeleteFunc(slots[:crowd], func(slot uint64) bool { return slot > last })); ahead > 5 {
			t.Errorf("%d of one identity's transactions went before another's", ahead)
		}
	}, withIdentities)
}

func TestWaitingForTheTurnCostsTheNodeNothing(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		must(d.Sign(t.Context(), d.pay(d.payee, cent), floored(cent)))
		ctx, giveUp := context.WithCancel(t.Context())
		var all sync.WaitGroup
		for i := range uint64(40) {
			all.Go(func() {
				if _, err := try(ctx, d.Guard, d.relayed(d.payee, cent+i)); !errors.Is(err, context.Canceled) {
					t.Errorf("it did not wait: %v", err)
				}
			})
		}
		time.Sleep(10 * time.Second)
		before := d.node.Calls("")
		time.Sleep(20 * time.Second)
		if requests := d.node.Calls("") - before; requests > 2*20 {
			t.Errorf("40 waiters made %d requests in 20 seconds", requests)
		}
		giveUp()
		all.Wait()
		d.land(d.Guard, d.relayed(d.payee, cent))
	})
}

func TestAClockSetBackDoesNotHoldTheTurn(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		lease := time.Now().Add(20 * time.Second)
		d.setRow("turn/devnet:"+d.Wallet().String(), must(json.Marshal(map[string]any{
			"holder": "crashed", "lease": lease, "waiting": []any{map[string]any{"holder": "too", "lease": lease}},
			"slot": 1 << 40, "slot_until": lease,
		})))
		d.clock.skip(-time.Hour)
		first := d.chain.Slot()
		if slot := d.land(d.Guard, d.relayed(d.payee, cent)).Slot; slot > first+5 {
			t.Errorf("it waited %d blocks", slot-first)
		}
	})
}
