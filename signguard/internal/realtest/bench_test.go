package realtest

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// BenchmarkBusySwaps has 64 callers buy on DAMM v2, on a network with 400 ms blocks and on the real clock.
// Each iteration is one swap by each caller, first with floors off and then with relative floors.
func BenchmarkBusySwaps(b *testing.B) {
	var paceWithout float64
	b.Run("floors=off", func(b *testing.B) { paceWithout = swapInARush(b, signguard.FloorsOff) })
	b.Run("floors=relative", func(b *testing.B) {
		pace := swapInARush(b, signguard.FloorsRequired)
		if paceWithout > 0 {
			b.ReportMetric(pace/paceWithout, "of-floors-off")
		}
	})
}

// swapInARush returns the swaps that landed in a second. Each caller starts its next when its last has landed.
func swapInARush(b *testing.B, floors signguard.FloorMode) float64 {
	const callers, price = 64, sol / 10_000
	w := newLighthouseWorld(b)
	pool := newPlainDammPool(w)
	quote := fairSwap(w, pool, wrappedSOL, pool.a, price)
	requests := make(chan signguard.Request, callers*b.N)
	for n := range uint64(cap(requests)) {
		tx := w.compile(offer{does: trade(pool, w.wallet, wrappedSOL, pool.a, price+n, noLeast)})
		intent := signguard.Intent{Spend: amounts{signguard.SOL: price + n}, Receive: quote.receive}
		requests <- signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent}
	}
	close(requests)

	network := w.chain.NewNetwork(b, 1)
	network.SetFaults(guardtest.Faults{Latency: 20 * time.Millisecond})
	policy := policyFor(relativeFloors, request{})
	policy.Floors = floors
	config := signguard.Config{Signer: keyOf(walletLabel), RPC: network.RPC(), Policy: policy}
	guard, err := signguard.New(b.Context(), config)
	w.check(err)

	var landed atomic.Int64
	var all sync.WaitGroup
	start := time.Now()
	for range callers {
		all.Go(func() {
			for r := range requests {
				status, err := proposeAndExecute(b.Context(), guard, r)
				if status != signguard.StatusLanded {
					b.Errorf("a swap is %q: %v", status, err)
					continue
				}
				landed.Add(1)
			}
		})
	}
	all.Wait()
	pace := float64(landed.Load()) / time.Since(start).Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(pace, "swaps/s")
	b.ReportMetric(float64(network.Calls(""))/float64(landed.Load()), "requests/swap")
	return pace
}

func proposeAndExecute(ctx context.Context, guard *signguard.Guard, r signguard.Request) (signguard.Status, error) {
	proposal, err := guard.Propose(ctx, r)
	if err != nil {
		return "", err
	}
	receipt, err := guard.Execute(ctx, proposal.ID)
	if err != nil {
		return "", err
	}
	return receipt.Status, nil
}
