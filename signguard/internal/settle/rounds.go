package settle

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// rounds gathers the transactions in flight into surveys, so that the node is asked about all of them at once.
type rounds struct {
	// landingTime is how long the latest transaction took to be confirmed.
	landingTime atomic.Int64

	mu   sync.Mutex
	next *round // nil if nobody waits
}

// A round starts as soon as any of its members wants it to.
type round struct {
	*survey
	members int
	started chan struct{}
}

// pause returns how long a transaction that has been followed for some time can wait for the next round.
// It gets about four looks if it lands as fast as the last one did, and one a second if it is late.
func (rs *rounds) pause(age time.Duration) time.Duration {
	usual := time.Duration(rs.landingTime.Load()) / 4
	return min(max(usual, age/3, 5*time.Millisecond), time.Second)
}

// join waits for a survey that covers the attempt. It returns nil if ctx ends first.
func (rs *rounds) join(ctx context.Context, a *rows.Attempt, age time.Duration) *survey {
	r := rs.enter(a)
	select {
	case <-r.started:
	case <-time.After(rs.pause(age)):
		rs.start(r)
	case <-ctx.Done():
		return nil
	}
	return r.survey
}

func (rs *rounds) enter(a *rows.Attempt) *round {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.next == nil || rs.next.members == node.MaxStatuses {
		rs.next = &round{survey: newSurvey(newMemo()), started: make(chan struct{})}
	}
	rs.next.members++
	rs.next.add(a)
	return rs.next
}

func (rs *rounds) start(r *round) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.next == r {
		rs.next = nil
	}
	select {
	case <-r.started:
	default:
		close(r.started)
	}
}
