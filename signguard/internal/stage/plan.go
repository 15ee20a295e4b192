package stage

import (
	"context"
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/signguard/internal/floor"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// An approach is how floors are planned. Later tries avoid what may have failed in earlier ones.
type approach struct {
	caution   floor.Caution
	onlyStock bool
}

var firstTry approach

// checkLighthouse finds out whether the transactions may get relative floors. It asks the node only if that matters.
func (s Simulated) checkLighthouse(ctx context.Context) (Simulated, error) {
	o := s.order
	needsFloors := func(e *simulate.Effects) bool {
		return e != nil && (!e.Fixed || len(e.RentAtRisk) > 0 || o.asksForFloors())
	}
	if !o.limits.Policy.RelativeFloors || !o.MayGetFloors() || !slices.ContainsFunc(s.effects, needsFloors) {
		s.whyNotRelative = "the wallet's settings don't use it"
		return s, nil
	}
	deployment, err := s.simulation.Simulator.Deployment(ctx, lighthouse.ID)
	if err != nil {
		return Simulated{}, err
	}
	s.whyNotRelative = lighthouse.WhyDistrusted(deployment, o.limits.Policy.LighthouseSlot)
	return s, nil
}

// plan chooses the floors for one transaction: relative ones where they can be had, and otherwise stock ones.
func (s Simulated) plan(tx CheckedTx, share *floor.Share, try approach) (*floor.Plan, error) {
	o := s.order
	switch {
	case !o.MayGetFloors():
		return floor.None(tx.Verdict, o.whyNoFloors()), nil
	case tx.Fixed && !o.asksForFloors():
		return floor.None(tx.Verdict, "it needs none"), nil
	case o.limits.Policy.RelativeFloors && lighthouse.NotesOf(o.wallet).AreReachedBy(tx.tx, tx.Effects.Accounts):
		return nil, refuse.Because(policy.CodeFloorsUnavailable, "Blocked: this could rewrite the balances that "+
			"the Lighthouse program notes to protect the wallet. Don't trust whoever built it; tell the user.")
	}
	why := s.whyNotRelative
	if why == "" && !try.onlyStock {
		plan, err := floor.Relative(tx.tx, tx.Verdict, share, try.caution)
		if err == nil {
			return plan, nil
		}
		why = err.Error()
	}
	if o.isBatch() {
		return floor.None(tx.Verdict,
			"several transactions at once need the Lighthouse program for that, and "+why), nil
	}
	return floor.Stock(tx.tx, tx.Verdict, try.caution), nil
}

// batchVerdicts judges a whole batch before any of its floors are planned. It returns nil for any other order.
func (s Simulated) batchVerdicts() (verdicts []*policy.Verdict) {
	if !s.order.isBatch() {
		return nil
	}
	remaining := s.order.remaining
	for i := range s.effects {
		v := s.applyRules(i, remaining).Verdict
		verdicts = append(verdicts, v)
		remaining = v.Next()
	}
	return verdicts
}

// shares returns each transaction's part of a batch's slack. They are nil outside a batch with floors.
func (s Simulated) shares(batch []*policy.Verdict) []*floor.Share {
	if batch == nil || s.whyNotRelative != "" {
		return make([]*floor.Share, len(s.effects))
	}
	return floor.Shares(batch)
}

// hasRoomForBatchRent reports whether all the rent at risk fits in what the whole batch leaves to spare.
func (s Simulated) hasRoomForBatchRent(batch []*policy.Verdict) bool {
	last := len(batch) - 1
	return batch == nil || floor.HasRoomForRent(batch[last], s.effects[:last])
}

// besideRelative says whether a transaction must hold the wallet alone for the sake of others' relative floors.
// A stash that can't be alone is a violation: it is no spend, so nothing else limits what a program could take of it.
func (o Order) besideRelative(e *simulate.Effects) (alone bool, _ []policy.Violation) {
	if !o.limits.Policy.RelativeFloors || o.limits.Policy.Floors == policy.FloorsOff {
		return false, nil
	}
	account, stashes := floor.Stash(e)
	canBeAlone := !o.isBatch() && !o.usesNonce()
	if stashes && !canBeAlone {
		return false, []policy.Violation{{
			Code: policy.CodeFloorsUnavailable, Account: account,
			Message: fmt.Sprintf("Blocked: this fills account %s, which the checks on the wallet's other transactions "+
				"may not cover. Send it by itself, on a recent blockhash.", account),
		}}
	}
	return canBeAlone && (stashes || floor.ChangesPowers(e)), nil
}

// isBatch reports transactions that are signed together, and may land in any order.
func (o Order) isBatch() bool { return len(o.txs) > 1 && !o.terms.Sequential }

// asksForFloors reports a caller who sends the transaction itself, and expects to get it back with floors.
func (o Order) asksForFloors() bool { return o.keyless || o.terms.SignOnly && o.limits.Intent.Floors }

// MayGetFloors reports whether floors are added to the order's transactions, as far as they need them and they fit.
func (o Order) MayGetFloors() bool { return o.whyNoFloors() == "" }

// whyNoFloors says why the transactions may not be rewritten, or is empty.
// It depends on no simulation, so no program has a say in it.
func (o Order) whyNoFloors() string {
	switch {
	case o.limits.Policy.Floors == policy.FloorsOff:
		return "the wallet's settings have such checks switched off"
	case !o.onlyOurs:
		return "another party signs, so the transaction can't be changed"
	case o.terms.SignOnly && !o.limits.Intent.Floors:
		return "the requester sends it, and wants it unchanged"
	case o.isBatch() && !o.limits.Policy.RelativeFloors:
		return "the checks of transactions that are sent together would break each other"
	case o.usesNonce():
		return "it never expires, and the wallet's other payments would have to wait for it"
	}
	return ""
}
