package settle

import (
	"context"
	"sync"
	"time"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/record"
)

const (
	confirmTimeout    = 90 * time.Second
	costTimeout       = 2 * time.Second
	rebroadcastPeriod = 2 * time.Second
)

var (
	confirmPolls = retry.Schedule{Pause: 25 * time.Millisecond, MaxPause: 500 * time.Millisecond}
	costPolls    = retry.Schedule{Pause: 50 * time.Millisecond, MaxPause: time.Second}
)

// Deliver sends signed transactions side by side, and returns their attempts with what it has learnt.
func (s *Settler) Deliver(ctx context.Context, signed journal.Signed, progress func(record.Outcome)) []*rows.Attempt {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	attempts := signed.Attempts()
	var all sync.WaitGroup
	for i, tx := range signed.Transactions() {
		all.Go(func() { s.confirm(ctx, attempts[i], tx, progress) })
	}
	all.Wait()
	return attempts
}

// confirm sends the same bytes again and again until the chain has the last word, or ctx ends.
// An error from the node says nothing about the transaction, so it only goes on.
func (s *Settler) confirm(ctx context.Context, a *rows.Attempt, tx *wire.Tx, progress func(record.Outcome)) {
	var sent time.Time
	var lastProblem error
	note := func(err error) {
		if err != nil && ctx.Err() == nil {
			lastProblem = err
		}
	}
	for try := range confirmPolls.Each(ctx) {
		due := time.Since(sent) >= rebroadcastPeriod
		if due {
			sent = time.Now()
			progress(a.Outcome())
			sending, cancel := context.WithTimeout(ctx, rebroadcastPeriod)
			note(s.nodes[0].Send(sending, tx.Bytes()))
			cancel()
		}
		_, err := s.lookAt(ctx, a, due && try > 1)
		note(err)
		if a.Slot > 0 {
			s.AwaitCost(ctx, a, costTimeout)
		}
		if !a.CanLand() {
			return
		}
	}
	a.Error = "the chain has not confirmed it yet, and it may still land"
	if lastProblem != nil {
		a.Error += "; the last problem was: " + s.journal.Clean(lastProblem.Error(), 256)
	}
}

// AwaitCost gives the node a moment to say what a landed transaction cost. It confirms one before it has
// indexed it. Until then the whole reservation counts as spent, and a broken intent goes unnoticed.
func (s *Settler) AwaitCost(ctx context.Context, a *rows.Attempt, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var err error
	for try := range costPolls.Each(ctx) {
		if try > 1 { // the caller has only just asked
			_, err = s.lookAt(ctx, a, false)
		}
		if a.Settled || node.Unsupported(err) {
			break
		}
	}
	s.journal.Warn(ctx, "learn what a transaction cost yet", err)
}
