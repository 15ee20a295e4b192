package settle

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"sync"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// ErrClosed is the error of a guard that can no longer send what it would sign.
var ErrClosed = errors.New("the guard is closed")

// turnPause is about how often the head of the line reads the ledger, where another process may have freed the turn.
const turnPause = 100 * time.Millisecond

// A Place is one request's hold on the wallet's turn. It starts with none, which is all that most requests need.
type Place struct {
	settler  *Settler
	identity string
	alone    rows.Turn // if it holds the wallet alone
	party    *party    // if it was let in with other sharers
}

// NewPlace returns a place for an identity's request, which must leave it.
func (s *Settler) NewPlace(identity string) *Place { return &Place{settler: s, identity: identity} }

// Holder names the place in the ledger while it holds the wallet alone, and is otherwise empty.
func (p *Place) Holder() string { return p.alone.Holder }

// Slot is where the wallet's last transaction landed, before the place took it alone.
func (p *Place) Slot() uint64 { return p.alone.Slot }

// TakeAlone waits until no other transaction of the wallet's can land, and keeps it so.
func (p *Place) TakeAlone(ctx context.Context) (err error) {
	p.Leave(ctx)
	p.alone, err = p.settler.take(ctx, laneName{identity: p.identity})
	return err
}

// Share waits until no transaction holds the wallet alone, and keeps the next such one out until the place is left.
// A transaction that the guard sends waits only until the turn's holder admits such ones.
func (p *Place) Share(ctx context.Context, signOnly bool) error {
	p.Leave(ctx)
	p.party = p.settler.joinParty()
	admitted := p.settler.sentAdmitted
	if signOnly {
		admitted = nil
	}
	select {
	case <-p.party.ready:
		return nil
	case <-admitted:
		return nil
	case <-ctx.Done():
		return errWaited(ctx)
	}
}

// HandOver leaves the turn with an attempt, if that has taken it.
func (p *Place) HandOver(a *rows.Attempt) {
	if a.Turn != "" {
		p.alone = rows.Turn{}
	}
}

// Leave gives up whatever the place holds.
func (p *Place) Leave(ctx context.Context) {
	if p.party != nil {
		p.party.members.Done()
		p.party = nil
	}
	if p.alone.Holder != "" {
		p.settler.drop(ctx, p.alone.Holder)
		p.alone = rows.Turn{}
	}
}

// A party is the sharers that wait at one time. They take one turn together.
type party struct {
	ready   chan struct{}
	members sync.WaitGroup
}

// joinParty lets its caller go even if the party gets no turn. Its reservation then meets the cause.
func (s *Settler) joinParty() *party {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.party != nil {
		s.party.members.Add(1)
		return s.party
	}
	p := &party{ready: make(chan struct{})}
	p.members.Add(1)
	s.party = p
	letIn := sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.party = nil
		close(p.ready)
	})
	s.background(func(ctx context.Context) {
		turn, err := s.take(ctx, laneName{shares: true})
		letIn()
		if err == nil {
			p.members.Wait()
			s.drop(ctx, turn.Holder)
		}
	}, letIn)
	return p
}

// take waits in line and then in the ledger's queue, for as long as ctx allows. It asks the node nothing itself,
// but has what it waits for followed: the sender of that may have crashed, or may never ask.
func (s *Settler) take(ctx context.Context, name laneName) (rows.Turn, error) {
	if s.line.enter(ctx, name) != nil {
		return rows.Turn{}, errWaited(ctx)
	}
	defer s.line.leave()
	holder := rand.Text()
	for {
		turn, blockers, err := s.journal.TryTurn(ctx, s.scope, holder, !name.shares)
		if err == nil && turn.Holder == holder && len(blockers) == 0 {
			return turn, nil
		}
		if err == nil && turn.Admits == rows.AdmitsSent {
			s.admitSent()
		}
		for _, a := range blockers {
			s.follow(a, nil)
		}
		if err == nil {
			err = s.awaitNudge(ctx)
		}
		if err != nil {
			s.drop(ctx, holder)
			return rows.Turn{}, err
		}
	}
}

// admitSent wakes all the sharers that wait with a transaction which the guard sends.
func (s *Settler) admitSent() {
	for {
		select {
		case s.sentAdmitted <- struct{}{}:
		default:
			return
		}
	}
}

func (s *Settler) drop(ctx context.Context, holder string) {
	s.journal.DropTurn(ctx, s.scope, holder)
	s.nudgeLine()
}

func (s *Settler) nudgeLine() {
	select {
	case s.nudge <- struct{}{}:
	default:
	}
}

func (s *Settler) awaitNudge(ctx context.Context) error {
	select {
	case <-s.nudge:
	case <-time.After(turnPause + mathrand.N(turnPause)):
	case <-s.life.Done():
		return ErrClosed
	case <-ctx.Done():
		return errWaited(ctx)
	}
	return nil
}

func errWaited(ctx context.Context) error {
	return fmt.Errorf("wait for the wallet's earlier transactions to land or expire: %w", ctx.Err())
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

// AwaitFunds waits for the payments that may leave too little, and returns a slot that shows what they left.
func (s *Settler) AwaitFunds(ctx context.Context, short *journal.Short) (slot uint64) {
	var flights []*flight
	for _, a := range short.Others {
		flights = append(flights, s.follow(a, nil))
	}
	slot = short.Slot
	for _, f := range flights {
		select {
		case <-f.done:
		case <-ctx.Done():
		}
		a, _ := f.state()
		slot = max(slot, a.Slot)
	}
	return slot
}
