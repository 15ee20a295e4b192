package signguard_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const (
	cent = sol / 100
	// expiry is long enough for all that was signed to land, or to be proved unable to.
	expiry = (guardtest.BlockhashLifetime + guardtest.FinalityDepth + 20) * guardtest.BlockTime
)

// A busyDesk is a desk with the default floors, on a network with timed blocks.
type busyDesk struct {
	*desk
	network *guardtest.Network
	payee   solana.PublicKey
}

func newBusyDesk(t testing.TB, chain *guardtest.Chain, seed uint64, adjust ...func(*signguard.Config)) *busyDesk {
	network := chain.NewNetwork(t, seed)
	network.SetFaults(guardtest.Faults{Latency: 20 * time.Millisecond})
	d := &busyDesk{desk: newDeskOn(t, chain, network.Node, append([]func(*signguard.Config){withFloors}, adjust...)...)}
	d.network = network
	d.payee = chain.NewWallet(sol).PublicKey()
	return d
}

// onNetwork runs a test on a fake clock.
func onNetwork(t *testing.T, test func(t *testing.T, d *busyDesk), adjust ...func(*signguard.Config)) {
	t.Parallel()
	chain := guardtest.New(t)
	synctest.Test(t, func(t *testing.T) { test(t, newBusyDesk(t, chain, 1, adjust...)) })
}

// replica returns another guard on the same ledger.
func (d *busyDesk) replica() *signguard.Guard {
	g := must(signguard.New(d.t.Context(), d.config))
	d.t.Cleanup(g.Close)
	return g
}

// try proposes and executes. It may be called from any goroutine.
func try(ctx context.Context, g *signguard.Guard, r signguard.Request) (*signguard.Receipt, error) {
	p, err := g.Propose(ctx, r)
	if err != nil {
		return nil, err
	}
	return g.Execute(ctx, p.ID, signguard.As(r.Identity))
}

// land requires a request to land. It may be called from any goroutine.
func (d *busyDesk) land(g *signguard.Guard, r signguard.Request) (outcome signguard.Outcome) {
	d.t.Helper()
	receipt, err := try(d.t.Context(), g, r)
	if err != nil || receipt.Status != signguard.StatusLanded {
		d.t.Errorf("got %+v and %v, want it to land", receipt, err)
		return outcome
	}
	return receipt.Outcomes[0]
}

// wantLanded requires the chain to hold that many transactions, none of them failed, and the budget to be exact.
func (d *busyDesk) wantLanded(count int) {
	d.t.Helper()
	landed := d.network.Landed()
	for _, l := range landed {
		noError(d.t, l.Err)
	}
	equal(d.t, "transactions on the chain", len(landed), count)
	equal(d.t, "used", d.used(), 10*sol-d.chain.Balance(d.Wallet()))
}

// dropSends returns a hook that loses every transaction while the flag is set.
func dropSends(dropping *atomic.Bool) guardtest.Hook {
	return func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "sendTransaction" && dropping.Load() {
			return guardtest.Reply{Result: solana.Signature{1}.String()}
		}
		return next(call)
	}
}
