package signguard

import (
	"context"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/simulate"
)

// Enforce returns r's transaction, unsigned, with floors, if its effects are within
// intent and policy as [Judge] sees them. It needs no key. The preview says which
// bounds the floors enforce; it is a refusal if amounts need some, and none can be added. coSigners are
// the other keys that the caller holds: nobody else may be among the signers.
//
// A [Guard] adds floors by itself. Unlike a guard, Enforce can't keep two
// transactions with floors from being in flight at once.
func Enforce(ctx context.Context, simulator *simulate.Simulator, r simulate.Request, intent Intent, policy Policy, coSigners ...solana.PublicKey) (*solana.Transaction, *Preview, error) {
	if policy.Floors == FloorsOff {
		policy.Floors = FloorsWherePossible
	}
	c, err := newCourt(intent, policy)
	if err != nil {
		return nil, nil, err
	}
	tx, err := wire.From(r.Transaction)
	if err != nil {
		return nil, nil, err
	}
	j := &job{court: c, txs: []*wire.Tx{tx}, onlyOurs: !slices.ContainsFunc(tx.Signers(), func(key solana.PublicKey) bool {
		return key != r.Wallet && !slices.Contains(coSigners, key)
	})}
	r.Mints = append(c.intent.mints(), r.Mints...)
	run := simulateWith(simulator, r)
	legs, err := j.examine(ctx, run, j.txs, 0, j.whole(), false)
	if err == nil {
		err = j.planFloors(legs)
	}
	if err == nil && j.whyNoFloors() == "" {
		legs[0], err = j.addFloors(ctx, run, legs[0])
	}
	if err != nil {
		return nil, j.seen, err
	}
	for _, b := range legs[0].bounds {
		if !legs[0].floored && !b.Enforced && !b.Asset.IsZero() {
			return nil, j.seen, refuse(CodeFloorsUnavailable, "no floor can be added: %s", b.Why)
		}
	}
	return legs[0].tx.Copy(), j.seen, nil
}

// whyNoFloors returns why the job's transactions may not be rewritten, or "".
func (j *job) whyNoFloors() string {
	switch {
	case j.policy.Floors == FloorsOff:
		return "policy has floors off"
	case !j.onlyOurs:
		return "another party signs, so the transaction can't be changed"
	case j.SignOnly && !j.intent.Floors:
		return "the caller sends it, and didn't ask for floors"
	case len(j.txs) > 1 && !j.Sequential:
		return "the transactions of a batch would break each other's floors"
	case slices.ContainsFunc(j.txs, (*wire.Tx).UsesNonce):
		return "it never expires, so it would hold the wallet's turn for good"
	}
	return ""
}

// planFloors says for each leg what floors would enforce, and refuses if that is too little.
func (j *job) planFloors(legs []*leg) error {
	j.seen.Bounds = make([][]Bound, len(j.seen.Effects))
	verdicts := make([]*verdict, len(legs))
	for i, l := range legs {
		j.bind(l, newPlan(l, j.whyNoFloors(), false).bounds())
		j.seen.Bounds[slices.Index(j.seen.Effects, l.e)] = l.bounds
		verdicts[i] = l.verdict
	}
	return refusalOf(verdicts...)
}

// bind gives a leg its bounds. Its verdict then counts on floors only where those are enforced,
// and demands the ones that policy requires and that the approver was told of.
func (j *job) bind(l *leg, bounds []Bound) {
	l.bounds = bounds
	if j.whyNoFloors() == "" && len(l.e.Inflows)+len(l.e.RentAtRisk) > 0 {
		l.verdict = j.judgeLeg(l.e, l.index, l.had, l.last, coverOf(bounds))
	}
	for _, b := range bounds {
		promised := j.approver != "" && l.index < len(j.Preview.Bounds) && isEnforced(j.Preview.Bounds[l.index], b.Kind, b.Asset)
		if !b.Enforced && (promised || j.policy.Floors == FloorsRequired && b.enforceable()) {
			l.add(Violation{Code: CodeFloorsUnavailable, Asset: b.Asset}, "the chain must enforce the bound on %s, and can't: %s", b.name(l.e), b.Why)
		}
	}
}

// addFloors returns the leg with floors, simulated and judged as it will be signed. Floors that fail in simulation,
// or change what the transaction does, are a refusal. They are never a reason to go without: a hostile
// program could arrange that.
func (j *job) addFloors(ctx context.Context, run simulation, l *leg) (*leg, error) {
	const maxTries = 3
	moving := false // the transaction's result changes by itself, as on a busy pool
	for try := 1; ; try++ {
		p := newPlan(l, "", try > 1)
		if p.tx == nil {
			return l, j.adopt(l, p.bounds())
		}
		final, obstacle, err := j.tryFloors(ctx, run, p, moving)
		switch {
		case err != nil:
			return nil, err
		case obstacle == "":
			return final, j.adopt(final, p.bounds())
		case try == maxTries:
			return nil, refuse(CodeFloorsUnavailable, "the transaction passes its simulation alone, but not with floors; "+
				"try again, and distrust it if this persists (%s)", obstacle)
		}
		legs, err := j.examine(ctx, run, []*wire.Tx{l.tx}, l.index, l.had, false)
		if err != nil {
			return nil, err
		}
		moving = !sameResult(l.e, legs[0].e)
		l = legs[0]
	}
}

// tryFloors simulates and judges a plan's transaction. An obstacle is a failure that another try may not meet.
func (j *job) tryFloors(ctx context.Context, run simulation, p *plan, moving bool) (final *leg, obstacle string, err error) {
	original := p.leg
	e, err := run(ctx, p.tx)
	if refusal, _ := errors.AsType[*Refusal](err); refusal.Has(CodeSimulationFailed) {
		return nil, refusal.Violations[0].Message, nil
	}
	if err != nil {
		return nil, "", err
	}
	// The floors are the guard's own, so the policy's list of programs doesn't apply to them.
	own := slices.IndexFunc(append(original.e.Calls, simulate.Call{Inner: true}), func(c simulate.Call) bool { return c.Inner })
	e.Calls, e.Programs = slices.Delete(e.Calls, own, own+p.appended), original.e.Programs
	v := j.judgeLeg(e, original.index, original.had, original.last, allFloors)
	if err := refusalOf(v); err != nil {
		return nil, "", err
	}
	switch {
	case !sameSteps(original.e, e), !moving && !sameResult(original.e, e):
		return nil, "it does something else when other instructions follow its own", nil
	case !p.holds(v):
		return nil, "the wallet's balances keep changing", nil
	}
	return &leg{verdict: v, index: original.index, tx: p.tx, floored: true}, "", nil
}

// adopt makes l, under these bounds, what the job shows and records.
func (j *job) adopt(l *leg, bounds []Bound) error {
	j.bind(l, bounds)
	j.seen = &Preview{Intent: j.intent, Effects: []*simulate.Effects{l.e}, Bounds: [][]Bound{bounds}}
	return refusalOf(l.verdict)
}
