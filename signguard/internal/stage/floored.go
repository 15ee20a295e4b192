package stage

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/floor"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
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

// AddFloors adds the planned floors. Floors that fail in simulation, or change what the transaction does,
// are a refusal. They are never a reason to go without: a hostile program could arrange that.
// Relative floors give way to stock ones then, since a program may need its instruction at a certain place,
// but only if those enforce every bound that the relative ones would have.
func (p Passed) AddFloors(ctx context.Context) (Floored, error) {
	if p.order.ahead || len(p.txs) == 0 {
		return Floored{}, errors.New("neither a preview nor an action can be signed")
	}
	floored, obstacle, err := p.addFloors(ctx, firstTry)
	if obstacle != "" && p.plans[0].IsRelative() && !p.order.isBatch() {
		floored, obstacle, err = p.addStockFloors(ctx)
	}
	switch {
	case err != nil:
		return Floored{}, err
	case obstacle != "":
		return Floored{}, refuse.Because(policy.CodeFloorsUnavailable, "Blocked: this passes its simulation alone, "+
			"but not with the checks that protect the wallet on the network. %s "+
			"Build it afresh, and if this happens again, don't trust whoever built it.", obstacle)
	}
	if err := refuse.All(p.boundsLostIn(floored)...); err != nil {
		return Floored{}, err
	}
	return floored, nil
}

// addStockFloors starts again for a transaction whose relative floors have failed.
func (p Passed) addStockFloors(ctx context.Context) (_ Floored, obstacle string, _ error) {
	onlyStock := approach{onlyStock: true}
	fresh, err := p.again(ctx, onlyStock)
	if err != nil {
		return Floored{}, "", err
	}
	floored, obstacle, err := fresh.addFloors(ctx, onlyStock)
	if obstacle == "" && err == nil && !floored.txs[0].HasFloors {
		return Floored{}, "Those through Lighthouse fail, and no others fit.", nil
	}
	return floored, obstacle, err
}

// boundsLostIn returns a violation for each bound that p's relative floors enforce, and a later try's floors don't.
// A program can see the floors around it, and fail on purpose until it is given weaker ones.
func (p Passed) boundsLostIn(later Floored) (lost []policy.Violation) {
	for i, tx := range p.txs {
		if !p.plans[i].IsRelative() {
			continue
		}
		for _, b := range tx.Bounds {
			if b.Enforced && !record.IsEnforced(later.txs[i].Bounds, b.Kind, b.Asset) {
				b.Why = "the transaction fails in simulation once that check is added"
				lost = append(lost, unenforced(b, tx.Effects))
			}
		}
	}
	return lost
}

// addFloors tries floors of one kind a few times. An obstacle is a failure that another try may not meet.
func (p Passed) addFloors(ctx context.Context, how approach) (_ Floored, obstacle string, _ error) {
	moving := make([]bool, len(p.txs)) // a transaction's result changes by itself, as on a busy pool
	for try := range floorTries.Each(ctx) {
		if try > 1 {
			how.caution++
			fresh, err := p.again(ctx, how)
			if err != nil {
				return Floored{}, "", err
			}
			for i, tx := range fresh.txs {
				moving[i] = !floor.SameResult(p.txs[i].Effects, tx.Effects)
				// Going without is no way round an obstacle.
				if p.plans[i].Tx() != nil && fresh.plans[i].Tx() == nil && !tx.Fixed {
					return Floored{}, obstacle, nil
				}
			}
			p = fresh
		}
		floored, why, err := p.tryAll(ctx, moving)
		if why == "" {
			return floored, "", err
		}
		obstacle = why
	}
	if ctx.Err() != nil {
		return Floored{}, "", ctx.Err()
	}
	return Floored{}, obstacle, nil
}

// again takes the order through the earlier stages once more.
func (p Passed) again(ctx context.Context, how approach) (Passed, error) {
	simulated, err := p.order.Simulate(ctx, p.simulated.simulation)
	if err != nil {
		return Passed{}, err
	}
	return simulated.judge(how)
}

// tryAll gives each transaction its floors, if any are planned for it.
func (p Passed) tryAll(ctx context.Context, moving []bool) (_ Floored, obstacle string, _ error) {
	final := p.Txs()
	preview := *p.preview
	preview.Effects = slices.Clone(preview.Effects)
	preview.Bounds = slices.Clone(preview.Bounds)
	for i, plan := range p.plans {
		if plan.Tx() == nil {
			continue
		}
		tx, obstacle, err := p.tryFloors(ctx, i, moving[i])
		if obstacle != "" || err != nil {
			return Floored{}, obstacle, err
		}
		final[i] = tx
		preview.Effects[i] = tx.Effects
		preview.Bounds[i] = tx.Bounds
	}
	p.simulated.simulation.Trail.latest = &preview
	return Floored{checked: checked{p.order, final, &preview}, passed: p}, "", nil
}

// tryFloors simulates and judges the i-th transaction with its floors.
func (p Passed) tryFloors(ctx context.Context, i int, moving bool) (_ CheckedTx, obstacle string, _ error) {
	original := p.txs[i]
	plan, effects, err := p.simulated.runFloors(ctx, p.plans[i])
	if refusal := refuse.In(err); refusal.Has(policy.CodeSimulationFailed) {
		return CheckedTx{}, refusal.Violations[0].Message, nil
	}
	if err != nil {
		return CheckedTx{}, "", err
	}
	c := original.Case
	c.Effects = plan.WithoutFloors(effects)
	c.Effects.NonWallets = original.Effects.NonWallets
	c.Effects.Prices = original.Effects.Prices // the floors were worked out from those
	c.HasFloors = true
	c.Floored = func(solana.PublicKey) bool { return true }
	final := original
	final.tx = plan.Tx()
	final.Frame = plan.Frame()
	final.Verdict = p.order.limits.Judge(c)
	switch {
	case len(final.Violations) > 0:
		return CheckedTx{}, "", refuse.All(final.Violations...)
	case !floor.SameSteps(original.Effects, c.Effects), !moving && !floor.SameResult(original.Effects, c.Effects):
		return CheckedTx{}, "It does something else when other instructions follow its own.", nil
	case !final.Fixed && !plan.Holds(final.Verdict), final.Fixed && !floor.HasRoomForRent(final.Verdict, nil):
		return CheckedTx{}, "The wallet's balances keep changing.", nil
	}
	final, violations := p.order.bind(final, plan)
	return final, "", refuse.All(violations...)
}

// runFloors simulates a plan's transaction. The wallet's floor depends on the fee, which only a simulation can tell.
// If that is not as the plan foresaw, it returns the plan for the actual fee, with the effects of that.
func (s Simulated) runFloors(ctx context.Context, plan *floor.Plan) (*floor.Plan, *simulate.Effects, error) {
	s.simulation.Request.Frame = plan.Frame()
	effects, err := s.run(ctx, plan.Tx())
	priced := effects
	if refuse.In(err).Has(policy.CodeSimulationFailed) && plan.FeeProbe() != nil {
		priced, _ = s.run(ctx, plan.FeeProbe()) // if this fails too, the fee was not the cause
	}
	if priced == nil {
		return plan, nil, err
	}
	corrected := plan.WithFee(priced.Fee)
	if !bytes.Equal(corrected.Tx().Bytes(), plan.Tx().Bytes()) {
		effects, err = s.run(ctx, corrected.Tx())
	}
	return corrected, effects, err
}
