package settle

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/record"
)

const (
	confirmTimeout    = 90 * time.Second
	costTimeout       = 2 * time.Second
	rebroadcastPeriod = 2 * time.Second
)

// A flight follows one attempt in the background, whether or not anyone listens. If the guard is its sender, the flight
// sends the same bytes again and again until the chain has the last word.
type flight struct {
	done chan struct{}

	mu      sync.Mutex
	latest  rows.Attempt
	problem error // the last one
}

// A listener is the caller that signed an attempt, for as long as its ctx lasts. It runs what it is sent on calls,
// so its own code never runs in a flight.
type listener struct {
	ctx      context.Context
	progress func(record.Outcome)
	calls    chan func()
}

// tell reports a broadcast. It waits only a moment for the listener, which may be nil.
func (l *listener) tell(o record.Outcome) {
	if l == nil {
		return
	}
	waiting, heard := context.WithTimeout(l.ctx, rebroadcastPeriod)
	defer heard()
	select {
	case l.calls <- func() { l.progress(o); heard() }:
		<-waiting.Done()
	case <-waiting.Done():
	}
}

// await returns when the flight or the listener's ctx ends.
func (l *listener) await(f *flight) {
	for {
		select {
		case call := <-l.calls:
			call()
		case <-f.done:
			return
		case <-l.ctx.Done():
			return
		}
	}
}

// A flightKey tells an attempt that is still with its signer from the same one signed.
type flightKey struct {
	id       string
	isSigned bool
}

// Deliver sends signed transactions side by side, and returns their attempts with what it has learnt.
// If ctx ends first, they are still sent until they land or expire.
func (s *Settler) Deliver(ctx context.Context, signed journal.Signed, progress func(record.Outcome)) []*rows.Attempt {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	attempts := signed.Attempts()
	l := &listener{ctx: ctx, progress: progress, calls: make(chan func())}
	var flights []*flight
	for _, a := range attempts {
		flights = append(flights, s.follow(a, l))
	}
	for _, f := range flights {
		l.await(f)
	}
	for i, f := range flights {
		a, problem := f.state()
		attempts[i] = a
		if !a.CanLand() {
			continue
		}
		a.Error = "the chain has not confirmed it yet, and it may still land"
		if problem != nil {
			a.Error += "; the last problem was: " + s.journal.Clean(problem.Error(), 256)
		}
	}
	return attempts
}

// resume sends an attempt that may have lost its sender.
func (s *Settler) resume(a *rows.Attempt) {
	if a.CanLand() && a.Sending != nil {
		s.follow(a, nil)
	}
}

// follow returns the attempt's flight, which it starts if there is none. Only its signer gives a listener.
func (s *Settler) follow(a *rows.Attempt, l *listener) *flight {
	key := flightKey{a.ID, a.Signed}
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.flights[key]; f != nil {
		return f
	}
	f := &flight{done: make(chan struct{}), latest: *a}
	s.flights[key] = f
	own := *a
	s.background(func(ctx context.Context) { s.fly(ctx, f, &own, l) }, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.flights, key)
		close(f.done)
	})
	return f
}

// fly is a flight's work. With a listener, the attempt was signed a moment ago, by this process.
func (s *Settler) fly(ctx context.Context, f *flight, a *rows.Attempt, l *listener) {
	isNew := l != nil
	started := time.Now()
	sending, stopSending := context.WithCancel(ctx)
	var sender sync.WaitGroup
	if isNew {
		s.send(sending, f, a, l)
	}
	if a.Sending != nil {
		signed := *a
		sender.Go(func() { s.keepSending(sending, f, &signed, l) })
	}
	s.confirm(ctx, f, a, started, isNew)
	stopSending()
	if a.Slot > 0 {
		if isNew && time.Since(started) < rebroadcastPeriod {
			s.rounds.landingTime.Store(int64(time.Since(started)))
		}
		s.AwaitCost(ctx, a, costTimeout)
		f.note(ctx, a, nil)
	}
	sender.Wait()
}

// keepSending sends an attempt until the ledger says that it has landed or expired. It pauses during a freeze.
// While the ledger can't be read, it goes by what that said last.
func (s *Settler) keepSending(ctx context.Context, f *flight, a *rows.Attempt, l *listener) {
	wasSent := l != nil
	maySend := wasSent // its reservation found no freeze
	for try := range (retry.Schedule{Pause: rebroadcastPeriod}).Each(ctx) {
		if try == 1 && wasSent {
			continue
		}
		stored, frozen, err := s.journal.Reread(ctx, a.ID)
		if err == nil {
			if stored == nil || stored.Sending == nil {
				return
			}
			maySend = !frozen
		}
		if maySend && ctx.Err() == nil {
			s.send(ctx, f, a, l)
		}
	}
}

// send takes no error for an answer, since one from the node says nothing about the transaction.
func (s *Settler) send(ctx context.Context, f *flight, a *rows.Attempt, l *listener) {
	l.tell(a.Outcome())
	sending, cancel := context.WithTimeout(ctx, rebroadcastPeriod)
	defer cancel()
	f.note(ctx, nil, s.nodes[0].Send(sending, a.Sending))
}

// confirm asks about an attempt until it can't land. One that someone else sends is followed while it holds the wallet.
func (s *Settler) confirm(ctx context.Context, f *flight, a *rows.Attempt, started time.Time, isNew bool) {
	var lastThorough time.Time
	if isNew {
		lastThorough = started
	}
	for a.CanLand() && (a.HoldsWallet() || a.Signed && !a.SignOnly) {
		v := s.rounds.join(ctx, a, time.Since(started))
		if v == nil {
			return
		}
		thorough := time.Since(lastThorough) >= rebroadcastPeriod
		if thorough {
			lastThorough = time.Now()
		}
		news, err := s.lookAt(ctx, v, a, thorough)
		f.note(ctx, a, errors.Join(err, s.save(ctx, news)))
		if thorough && !a.Signed && s.isOvertaken(ctx, a) {
			return
		}
	}
}

// isOvertaken reports whether the signer of an unsigned attempt has answered since, for better or worse.
func (s *Settler) isOvertaken(ctx context.Context, a *rows.Attempt) bool {
	stored, _, err := s.journal.Reread(ctx, a.ID)
	return err == nil && (stored == nil || stored.Signed)
}

// note keeps the attempt and the problem for a listener, unless they are nil.
func (f *flight) note(ctx context.Context, a *rows.Attempt, problem error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if a != nil {
		f.latest = *a
	}
	if problem != nil && ctx.Err() == nil {
		f.problem = problem
	}
}

// state returns a copy of the attempt as it stands, and the last problem.
func (f *flight) state() (*rows.Attempt, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return new(f.latest), f.problem
}
