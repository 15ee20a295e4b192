package signguard

import (
	"context"
	"sync"
	"time"

	"github.com/signsafe/signsafe/internal/node"
)

const (
	confirmTimeout    = 90 * time.Second
	costTimeout       = 2 * time.Second
	stepCostTimeout   = 10 * time.Second // the next step of a sequence depends on it
	rebroadcastPeriod = 2 * time.Second
)

// deliver sends signed transactions side by side, and updates their attempts with what it learns.
func (g *Guard) deliver(ctx context.Context, attempts []*attempt, progress func(Outcome)) {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	var all sync.WaitGroup
	for _, a := range attempts {
		all.Go(func() { g.confirm(ctx, a, progress) })
	}
	all.Wait()
}

// awaitCost gives the node a moment to say what a landed transaction cost. It confirms one before it has
// indexed it. Until then the whole reservation counts as spent, and a broken intent goes unnoticed.
func (g *Guard) awaitCost(ctx context.Context, a *attempt, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var err error
	for wait := 50 * time.Millisecond; !a.Settled && !node.Unsupported(err) && node.Sleep(ctx, wait) == nil; wait = min(2*wait, time.Second) {
		_, err = g.lookAt(ctx, a, false)
	}
	g.warn(ctx, "learn what a transaction cost yet", err)
}

// confirm sends the same bytes again and again until the chain has the last word, or ctx ends.
// An error from the node says nothing about the transaction, so it only goes on.
func (g *Guard) confirm(ctx context.Context, a *attempt, progress func(Outcome)) {
	var (
		sent    time.Time
		problem error
	)
	for wait := 25 * time.Millisecond; ; wait = min(2*wait, 500*time.Millisecond) {
		due := time.Since(sent) >= rebroadcastPeriod
		thorough := due && !sent.IsZero()
		if due {
			sent = time.Now()
			progress(a.outcome())
			sending, cancel := context.WithTimeout(ctx, rebroadcastPeriod)
			if err := g.node.Send(sending, a.tx.Bytes()); err != nil && ctx.Err() == nil {
				problem = err
			}
			cancel()
		}
		if _, err := g.lookAt(ctx, a, thorough); err != nil && ctx.Err() == nil {
			problem = err
		}
		if a.Slot > 0 {
			g.awaitCost(ctx, a, costTimeout)
		}
		if !a.canLand() {
			return
		}
		if node.Sleep(ctx, wait) != nil {
			if a.Error = "the chain has not confirmed it yet, and it may still land"; problem != nil {
				a.Error += "; the last problem was: " + g.clean(problem.Error(), 256)
			}
			return
		}
	}
}
