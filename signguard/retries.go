package signguard

import (
	"context"
	"errors"
	"time"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/settle"
	"github.com/signsafe/signsafe/signguard/internal/stage"
)

const (
	// blockTime is how long to wait for a new blockhash, or for the slower of two nodes.
	blockTime = 400 * time.Millisecond
	maxTries  = 8
	// maxRepeats is how many blocks a transaction that can't be salted waits for, behind equal ones.
	maxRepeats = 64
)

// errTurnTaken stops a try whose simulation is older than the turn that it has just been given.
var errTurnTaken = errors.New("the wallet changed while this waited for its turn; try again")

// errCrowded is no refusal, since a later try may find a blockhash that no equal transaction has.
var errCrowded = errors.New("equal transactions kept taking each new blockhash; try again")

// A signing is the tries at one step of an order.
type signing struct {
	guard *Guard
	order stage.Order
	place *settle.Place

	tries, repeats, setbacks int
	hasSettled               bool
}

// sign is signOnce, tried again from the start where the obstacle may have passed. Every try makes every check.
func (g *Guard) sign(ctx context.Context, c *call, order stage.Order) (journal.Signed, error) {
	s := &signing{guard: g, order: order, place: g.settler.NewPlace(order.Terms().Identity)}
	defer s.place.Leave(ctx)
	for {
		if g.settler.IsClosed() {
			return journal.Signed{}, settle.ErrClosed
		}
		var err error
		s.order, err = g.refresher.Refresh(ctx, s.order.NotBefore(s.place.Slot()))
		if err != nil {
			return journal.Signed{}, err
		}
		signed, err := g.signOnce(ctx, c, s.order, s.place)
		if err == nil {
			s.place.HandOver(signed.Attempts()[0])
			return signed, nil
		}
		if err := s.overcome(ctx, err); err != nil {
			return journal.Signed{}, err
		}
	}
}

// overcome waits out an obstacle, or changes the order to get round it. It returns nil if another try is worth making.
// If ctx ends meanwhile it returns that error, since the obstacle is then no reason to void a proposal.
func (s *signing) overcome(ctx context.Context, obstacle error) error {
	refusal := refuse.In(obstacle)
	if refusal.Has(CodeDuplicate) && s.order.Refreshes() {
		return s.setApart(ctx, obstacle)
	}
	s.tries++
	busy, isBusy := errors.AsType[*journal.Busy](obstacle)
	short, isShort := errors.AsType[*journal.Short](obstacle)
	conflict, isConflict := errors.AsType[*journal.FillSweepConflict](obstacle)
	overbid, isOverbid := errors.AsType[*stage.Overbid](obstacle)
	nodesDisagree := errors.Is(obstacle, stage.ErrNodesDisagree)
	switch {
	case s.tries == maxTries:
		return obstacle
	case errors.Is(obstacle, errTurnTaken):
	case isBusy && busy.Alone:
		return s.place.TakeAlone(ctx)
	case isBusy:
		return s.place.Share(ctx, s.order.Terms().SignOnly)
	case (isShort || nodesDisagree) && s.isCrowdedOut():
		return s.place.TakeAlone(ctx)
	case isShort:
		s.place.Leave(ctx)
		s.order = s.order.NotBefore(s.guard.settler.AwaitFunds(ctx, short))
	case nodesDisagree:
		return retry.Sleep(ctx, blockTime)
	case isConflict:
		slot, isOver := s.guard.settler.Outlast(ctx, conflict)
		if !isOver {
			return obstacle
		}
		s.order = s.order.NotBefore(slot)
	case errors.Is(obstacle, stage.ErrBlockhashLost):
		s.guard.refresher.Discard(s.order)
	case isOverbid:
		s.order = s.order.PricedAt(overbid.Price)
	case refusal.Has(CodeBudgetExceeded) && s.settles(ctx):
	case s.order.Bids() && mayBeTheFee(refusal):
		s.order = s.order.PricedAt(0)
	default:
		return obstacle
	}
	return ctx.Err()
}

// mayBeTheFee reports a refusal that a priority fee can cause.
func mayBeTheFee(r *Refusal) bool {
	return r.Has(CodeBudgetExceeded) || r.Has(CodeSpendExceeded) || r.Has(CodeFloorsUnavailable)
}

// settles asks the chain about open reservations, once, and reports whether any changed.
func (s *signing) settles(ctx context.Context) bool {
	isFirst := !s.hasSettled
	s.hasSettled = true
	return isFirst && s.guard.settler.Some(ctx)
}

// setApart makes a transaction differ from an equal one: by a salt, and if that is of no use by a later blockhash.
func (s *signing) setApart(ctx context.Context, duplicate error) error {
	s.repeats++
	s.order = s.order.Salted()
	switch {
	case s.repeats == 1:
		return ctx.Err()
	case s.order.RepeatsItself():
		return duplicate
	case s.repeats == maxRepeats:
		return errCrowded
	}
	s.guard.refresher.Discard(s.order)
	return retry.Sleep(ctx, blockTime)
}

// isCrowdedOut counts an obstacle that the wallet's other payments may have caused. It reports whether there have been
// so many that the wallet is best taken alone, when its balances stand still.
func (s *signing) isCrowdedOut() bool {
	s.setbacks++
	return s.setbacks > 2 && s.place.Holder() == ""
}
