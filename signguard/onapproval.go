package signguard

import (
	"context"
	"sync"
	"time"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
)

const (
	// approvalPause is how often the ledger is read while a proposal waits to be executed on its approval.
	approvalPause = 300 * time.Millisecond
	// failurePause follows an execution that could not be checked, as when the node is down.
	failurePause = 5 * time.Second
)

// A lookout executes the proposals that ask for that once they are approved; see [Request.ExecuteOnApproval].
// It runs only while there are any. Replicas may each have one, since the ledger lets a proposal execute once.
type lookout struct {
	mu       sync.Mutex
	stop     context.CancelFunc // nil until it first runs
	ctx      context.Context
	isClosed bool
	// isWatching means that a goroutine reads the ledger, and isWoken that it must do so at least once more.
	isWatching, isWoken bool
	executing           sync.Map // by proposal
	running             sync.WaitGroup
}

// watchForApprovals starts the lookout, unless that is running.
func (g *Guard) watchForApprovals() {
	l := &g.lookout
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isWoken = true
	if l.isWatching || l.isClosed {
		return
	}
	if l.stop == nil {
		l.ctx, l.stop = context.WithCancel(context.Background())
	}
	l.isWatching = true
	l.running.Go(func() {
		for range (retry.Schedule{Pause: approvalPause}).Each(l.ctx) {
			if !g.lookForApprovals(l.ctx) && l.mayRest() {
				return
			}
		}
	})
}

func (l *lookout) mayRest() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isWatching = l.isWoken
	l.isWoken = false
	return !l.isWatching
}

// lookForApprovals reports whether any proposal still waits. It leaves alone one that only another process could
// execute, since trying would void that. If the ledger can't be read it gives up, until [Guard.Settle] is next called.
func (g *Guard) lookForApprovals(ctx context.Context) (isAnyWaiting bool) {
	awaited, err := g.journal.Awaited(ctx, g.scope, g.policy(), g.digest())
	if err != nil {
		return false
	}
	for _, a := range awaited {
		if _, isHeld := g.held.get(a.ID); a.NeedsHeldSecrets && !isHeld {
			continue
		}
		isAnyWaiting = true
		if !a.IsApproved {
			continue
		}
		if _, isTaken := g.lookout.executing.LoadOrStore(a.ID, true); !isTaken {
			g.lookout.running.Go(func() { g.executeApproved(ctx, a.ID, a.Identity) })
		}
	}
	return isAnyWaiting
}

// executeApproved asks nobody. Execute records whatever goes wrong, and checks the approval again.
func (g *Guard) executeApproved(ctx context.Context, id, identity string) {
	defer g.lookout.executing.Delete(id)
	_, err := g.Execute(ctx, id, As(identity), ApprovedBy(nil))
	refusal := refuse.In(err)
	if err != nil && (refusal == nil || refusal.Has(CodeApprovalRequired)) {
		_ = retry.Sleep(ctx, failurePause)
	}
}

func (l *lookout) close() {
	l.mu.Lock()
	l.isClosed = true
	if l.stop != nil {
		l.stop()
	}
	l.mu.Unlock()
	l.running.Wait()
}
