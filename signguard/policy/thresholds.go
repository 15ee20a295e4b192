package policy

import (
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/simulate"
)

// A weight is all that a request can spend or put in others' reach. Thresholds compare it with their limits, in each
// asset and in dollars. With no sound price, it is above every limit in dollars.

// thresholds returns the policy's own, and then each part's. The policy's Unattended is never nil.
func (l Limits) thresholds() []Narrowing {
	own := l.Policy.Approval
	all := []Narrowing{{Unattended: amount.Total(own.Unattended), OperatorsAbove: own.OperatorsAbove}}
	for _, p := range l.parts {
		all = append(all, p.Narrowing)
	}
	return all
}

// AllowsUnattended reports whether any request could go without an approval.
func (l Limits) AllowsUnattended() bool {
	allowsNone := func(n Narrowing) bool { return n.Unattended != nil && len(n.Unattended) == 0 }
	return !slices.ContainsFunc(l.thresholds(), allowsNone)
}

// NeedsApproval returns an asset, or [USD], in which a weight is too large to go unattended.
// e has the prices, and is nil before a simulation.
func (l Limits) NeedsApproval(weight Amounts, e *simulate.Effects) (asset solana.PublicKey, isOver bool) {
	for _, n := range l.thresholds() {
		for _, asset := range assets.Sorted(weight) {
			isExempt := n.Unattended == nil || l.OnlyIfBought(asset) || l.isUnderDollars(n.Unattended, asset)
			if weight[asset] > n.Unattended[asset] && !isExempt {
				return asset, true
			}
		}
		if namesDollars(n.Unattended) && l.exceeds(weight, e, USD, n.Unattended[USD]) {
			return USD, true
		}
	}
	return l.NeedsOperators(weight, e, false)
}

// NeedsOperators returns an asset, or [USD], in which a weight is reserved to operators.
// isUnbounded says that no amount bounds what is at stake.
func (l Limits) NeedsOperators(weight Amounts, e *simulate.Effects, isUnbounded bool) (solana.PublicKey, bool) {
	for _, n := range l.thresholds() {
		if asset, isOver := l.IsAbove(n.OperatorsAbove, weight, e, isUnbounded); isOver {
			return asset, true
		}
	}
	return solana.PublicKey{}, false
}

// IsAbove returns an asset, or [USD], in which a weight passes one of the limits. Assets without one pass none.
func (l Limits) IsAbove(limits, weight Amounts, e *simulate.Effects, isUnbounded bool) (solana.PublicKey, bool) {
	for _, asset := range assets.Sorted(limits) {
		if l.exceeds(weight, e, asset, limits[asset]) || isUnbounded && limits[asset] < math.MaxUint64 {
			return asset, true
		}
	}
	return solana.PublicKey{}, false
}

func (l Limits) exceeds(weight Amounts, e *simulate.Effects, asset solana.PublicKey, limit uint64) bool {
	if asset != USD || e == nil {
		return weight[asset] > limit
	}
	dollars, missing := l.Worth(weight, e)
	return dollars > limit || len(missing) > 0
}

// PaysTrusted reports whether all that can leave reaches owners who may be paid unattended.
func (v *Verdict) PaysTrusted() bool {
	own := v.Policy.Approval
	if !own.Anyone && !v.PaysOnly(slices.Concat(own.To, v.Policy.Recipients)) {
		return false
	}
	return !slices.ContainsFunc(v.parts, func(p part) bool { return p.To != nil && !v.PaysOnly(p.To) })
}
