package stage

import (
	"cmp"
	"context"
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/floor"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// Floored is transactions in their final bytes, which were simulated and judged as they will be signed.
// They have the floors that were planned, which may be none.
type Floored struct {
	checked
	passed Passed // before the floors
}

// floorTries outlasts balances that move between two simulations.
var floorTries = retry.Schedule{Tries: 3}

// AddFloors appends the planned floors. Floors that fail in simulation, or change what the transaction does,
// are a refusal. They are never a reason to go without: a hostile program could arrange that.
func (p Passed) AddFloors(ctx context.Context) (Floored, error) {
	if p.order.ahead || len(p.txs) == 0 {
		return Floored{}, errors.New("neither a preview nor an action can be signed")
	}
	var obstacle string
	moving := false // the transaction's result changes by itself, as on a busy pool
	for try := range floorTries.Each(ctx) {
		if try > 1 {
			fresh, err := p.again(ctx)
			if err != nil {
				return Floored{}, err
			}
			moving = !floor.SameResult(p.txs[0].Effects, fresh.txs[0].Effects)
			p = fresh
		}
		if p.plans[0].Tx() == nil { // as for every batch
			return Floored{checked: p.checked, passed: p}, nil
		}
		floored, why, err := p.tryFloors(ctx, moving)
		if why == "" {
			return floored, err
		}
		obstacle = why
	}
	return Floored{}, cmp.Or(ctx.Err(), refuse.Because(policy.CodeFloorsUnavailable, "the transaction passes its "+
		"simulation alone, but not with floors; try again, and distrust it if this persists (%s)", obstacle))
}

// again takes the order through the earlier stages once more, and plans more compute units for its floors.
func (p Passed) again(ctx context.Context) (Passed, error) {
	simulated, err := p.order.Simulate(ctx, p.simulated.simulation)
	if err != nil {
		return Passed{}, err
	}
	return simulated.judge(true)
}

// tryFloors simulates and judges the planned transaction. An obstacle is a failure that another try may not meet.
func (p Passed) tryFloors(ctx context.Context, moving bool) (_ Floored, obstacle string, _ error) {
	original := p.txs[0]
	plan := p.plans[0]
	effects, err := p.simulated.run(ctx, plan.Tx())
	if refusal := refuse.In(err); refusal.Has(policy.CodeSimulationFailed) {
		return Floored{}, refusal.Violations[0].Message, nil
	}
	if err != nil {
		return Floored{}, "", err
	}
	c := original.Case
	c.Effects = plan.WithoutFloors(effects)
	c.HasFloors = true
	c.Floored = func(solana.PublicKey) bool { return true }
	final := original
	final.tx = plan.Tx()
	final.Verdict = p.order.limits.Judge(c)
	switch {
	case len(final.Violations) > 0:
		return Floored{}, "", refuse.All(final.Violations...)
	case !floor.SameSteps(original.Effects, c.Effects), !moving && !floor.SameResult(original.Effects, c.Effects):
		return Floored{}, "it does something else when other instructions follow its own", nil
	case !plan.Holds(final.Verdict), final.Fixed && !floor.HasRoomForRent(final.Verdict, nil):
		return Floored{}, "the wallet's balances keep changing", nil
	}

	final, violations := p.order.bind(final, original.Bounds)
	preview := *p.preview
	preview.Effects = []*simulate.Effects{c.Effects}
	p.simulated.simulation.Trail.latest = &preview
	if len(violations) > 0 {
		return Floored{}, "", refuse.All(violations...)
	}
	return Floored{checked: checked{p.order, []CheckedTx{final}, &preview}, passed: p}, "", nil
}
