package settle

import (
	"context"
	"slices"
	"sync"
)

// A line decides which of this process's waiters asks the ledger for the wallet's turn next. Its lanes take turns,
// so an identity with many transactions can't keep another's waiting. The others in line cost nothing while they wait.
type line struct {
	mu      sync.Mutex
	isTaken bool
	lanes   []*lane // the next one first; none is empty
}

// A lane is one identity's transactions that need the wallet alone, or everybody's that share it.
type lane struct {
	name    laneName
	waiters []chan struct{}
}

type laneName struct {
	identity string
	shares   bool
}

// enter returns once the caller is at the head of the line, which it must then leave.
func (l *line) enter(ctx context.Context, name laneName) error {
	called := l.add(name)
	select {
	case <-called:
		return nil
	case <-ctx.Done():
	}
	if !l.remove(called) {
		l.leave()
	}
	return ctx.Err()
}

// add returns a channel that is closed when its waiter is at the head.
func (l *line) add(name laneName) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	called := make(chan struct{})
	if !l.isTaken {
		l.isTaken = true
		close(called)
		return called
	}
	i := slices.IndexFunc(l.lanes, func(other *lane) bool { return other.name == name })
	if i < 0 {
		i = len(l.lanes)
		l.lanes = append(l.lanes, &lane{name: name})
	}
	l.lanes[i].waiters = append(l.lanes[i].waiters, called)
	return called
}

// remove takes a waiter out of its lane. It reports false if that was called meanwhile.
func (l *line) remove(called chan struct{}) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, own := range l.lanes {
		place := slices.Index(own.waiters, called)
		if place < 0 {
			continue
		}
		own.waiters = slices.Delete(own.waiters, place, place+1)
		if len(own.waiters) == 0 {
			l.lanes = slices.Delete(l.lanes, i, i+1)
		}
		return true
	}
	return false
}

// leave calls the first waiter of the next lane, and sends that lane to the back.
func (l *line) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.lanes) == 0 {
		l.isTaken = false
		return
	}
	next := l.lanes[0]
	l.lanes = l.lanes[1:]
	close(next.waiters[0])
	next.waiters = next.waiters[1:]
	if len(next.waiters) > 0 {
		l.lanes = append(l.lanes, next)
	}
}
