package settle

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// turnPolls has jitter, since every waiter of every replica polls the same row.
var turnPolls = retry.Schedule{Pause: 10 * time.Millisecond, MaxPause: 300 * time.Millisecond, Jitter: true}

// pollsBeforeHelping is how long a waiter leaves it to a transaction's sender to follow it.
const pollsBeforeHelping = 4

// TakeTurn waits for the wallet's turn to sign with floors, for as long as ctx allows.
func (s *Settler) TakeTurn(ctx context.Context) (rows.Turn, error) {
	holder := rand.Text()
	for try := range turnPolls.Each(ctx) {
		turn, inFlight, err := s.journal.TryTurn(ctx, s.scope, holder)
		// Its sender may have crashed, or may never ask: any waiter can free the turn.
		mayHelp := err == nil && inFlight != nil && (inFlight.SignOnly || try > pollsBeforeHelping)
		if mayHelp && s.frees(ctx, inFlight) {
			turn, _, err = s.journal.TryTurn(ctx, s.scope, holder)
		}
		if err != nil || turn.Holder == holder {
			return turn, err
		}
	}
	return rows.Turn{}, fmt.Errorf("wait for an earlier transaction with floors to land: %w", ctx.Err())
}

// frees asks about the attempt that holds the turn, and reports whether that has let go of it.
func (s *Settler) frees(ctx context.Context, a *rows.Attempt) bool {
	_, err := s.lookAt(ctx, a, true)
	s.journal.Warn(ctx, "follow the transaction that holds the turn", err)
	return err == nil && a.Turn == ""
}

// freeTurnIfExpired doesn't wait for finality: if the guess is wrong, a floor fails, and no more is lost than a fee.
func (s *Settler) freeTurnIfExpired(ctx context.Context, a *rows.Attempt) error {
	if a.Turn == "" {
		return nil
	}
	height, _, err := s.nodes[0].Height(ctx, node.Confirmed)
	if err == nil && height > a.LastValid {
		a.Turn = ""
	}
	return err
}

// Outlast asks about the other half of a conflict. If none of it can still land, over is set,
// and a simulation from slot on sees all that did.
func (s *Settler) Outlast(ctx context.Context, conflict *journal.FillSweepConflict) (slot uint64, over bool) {
	_, err := s.LookAtAll(ctx, conflict.Others)
	s.journal.Warn(ctx, "settle", err)
	for _, a := range conflict.Others {
		if a.CanLand() {
			return 0, false
		}
		slot = max(slot, a.Slot)
	}
	return slot, true
}
