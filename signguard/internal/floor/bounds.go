package floor

import (
	"cmp"
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// limits lists each limit of a transaction, none of them enforced yet.
func limits(v *policy.Verdict) (list []record.Bound) {
	spendable := amount.Total(v.Remaining.Spend, policy.Amounts{simulate.SOL: 0})
	for _, h := range v.Effects.Holdings {
		spendable[h.Asset] = 0
	}
	for asset := range v.Effects.Reach {
		spendable[asset] = 0
	}
	for _, asset := range assets.Sorted(spendable) {
		list = append(list, record.Bound{Kind: record.BoundSpend, Asset: asset})
	}
	for _, asset := range assets.Sorted(amount.NonZero(v.Due)) {
		list = append(list, record.Bound{Kind: record.BoundReceive, Asset: asset})
	}
	for _, kind := range []record.BoundKind{record.BoundControl, record.BoundRecipients, record.BoundUnseen} {
		list = append(list, record.Bound{Kind: kind})
	}
	return list
}

// Bounds lists each limit of the transaction, and whether the plan enforces it.
func (p *Plan) Bounds() []record.Bound {
	bounds := limits(p.verdict)
	for _, place := range p.places {
		pin := record.Bound{Kind: record.BoundControl, Asset: place.Account}
		isLeftOut := func(other simulate.Place) bool {
			return other.Account == place.Account && !slices.Contains(p.places, other)
		}
		if !slices.Contains(bounds, pin) && !slices.ContainsFunc(p.effects.Places, isLeftOut) {
			bounds = append(bounds, pin)
		}
	}
	for i, b := range bounds {
		bounds[i].Why = p.whyNot(b)
		bounds[i].Enforced = bounds[i].Why == ""
	}
	return bounds
}

// whyNot says why the plan doesn't enforce a limit, or is empty.
func (p *Plan) whyNot(b record.Bound) string {
	switch {
	case b.Kind == record.BoundUnseen && len(p.effects.Unchecked) > 0:
		return "it can't see what a program holds for the wallet"
	case b.Kind == record.BoundUnseen, b.Kind == record.BoundRecipients:
		return cmp.Or(p.whyNone, "it sees only the accounts that the wallet has now")
	case b.Kind == record.BoundControl && !b.Asset.IsZero():
		return "" // it is listed only if it is pinned
	case b.Kind == record.BoundControl:
		return cmp.Or(p.whyNone, p.whyControl)
	}
	return cmp.Or(p.whyNone, p.whyAsset[b.Asset])
}
