package record

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// protection shows the intent's limits, which are what is approved if the transaction does worse than simulated.
// It says which of them the network enforces, and says more only where it enforces less than usual.
func (p Preview) protection() (lines []string) {
	var enforced, reasons []string
	unenforced := map[string][]string{}
	for _, limit := range p.limits() {
		isEnforced, why := p.enforces(limit.kind, limit.asset)
		switch {
		case isEnforced && limit.isDeclared:
			enforced = append(enforced, limit.breach)
		case isEnforced:
		case !limit.isDeclared && len(enforced) == 0: // then it goes without saying
		default:
			if unenforced[why] == nil {
				reasons = append(reasons, why)
			}
			unenforced[why] = append(unenforced[why], limit.breach)
		}
	}
	subject := "this"
	if len(p.Effects) > 1 {
		subject = "any of these"
	}
	if len(enforced) > 0 {
		lines = append(lines, "The network cancels "+subject+" if "+spell.List(enforced, "or if")+".")
	}
	for _, why := range reasons {
		line := "Only a simulation is checked for whether " + spell.List(unenforced[why], "or")
		if why != "" {
			line += ". The network can't be made to check, because " + safetext.Escape(why, 200)
		}
		lines = append(lines, line+".")
	}
	return lines
}

// A limit is one bound, worded as what would break it.
type limit struct {
	kind   BoundKind
	asset  solana.PublicKey
	breach string
	// isDeclared is set if the intent names it. Any other is mentioned only if it is not enforced.
	isDeclared bool
}

// limits lists the declared ones first.
func (p Preview) limits() (list []limit) {
	e := p.simulated()[0]
	spend := p.Intent.Spend
	if spend[simulate.SOL] > 0 {
		breach := "more than " + spell.SOL(spend[simulate.SOL]) + ", plus fees, would leave"
		list = append(list, limit{BoundSpend, simulate.SOL, breach, true})
	}
	for _, asset := range assets.WithoutSOL(assets.Sorted(spend)) {
		breach := "more than " + spell.Amount(e, asset, spend[asset]) + " would leave"
		list = append(list, limit{BoundSpend, asset, breach, true})
	}
	for _, asset := range assets.Sorted(p.Intent.Receive) {
		breach := "less than " + spell.Amount(e, asset, p.Intent.Receive[asset]) + " would arrive"
		list = append(list, limit{BoundReceive, asset, breach, true})
	}
	if spend[simulate.SOL] == 0 {
		list = append(list, limit{BoundSpend, simulate.SOL, "any SOL besides fees would leave", len(list) == 0})
	}
	for _, b := range slices.Concat(p.Bounds...) {
		isListed := slices.ContainsFunc(list, func(l limit) bool { return l.kind == b.Kind && l.asset == b.Asset })
		if b.Kind == BoundSpend && !isListed {
			list = append(list, limit{BoundSpend, b.Asset, "any " + spell.Asset(e.Cluster, b.Asset) + " would leave", false})
		}
	}
	list = append(list, limit{kind: BoundControl, breach: "anyone would gain power over the wallet's accounts"})
	if len(p.Intent.To) > 0 {
		list = append(list, limit{kind: BoundRecipients, breach: "anyone else would be paid"})
	}
	return list
}

// enforces reports whether the network enforces a limit in every simulated transaction that has it, or else why not.
func (p Preview) enforces(kind BoundKind, asset solana.PublicKey) (isEnforced bool, why string) {
	for _, b := range slices.Concat(p.Bounds...) {
		if b.Kind != kind || b.Asset != asset {
			continue
		}
		if !b.Enforced {
			return false, cmp.Or(b.Why, "no such check was added")
		}
		isEnforced = true
	}
	return isEnforced, ""
}

// amounts spells each amount that is not zero.
func amounts(e *simulate.Effects, all policy.Amounts) (list []string) {
	for _, asset := range assets.Sorted(all) {
		if all[asset] > 0 {
			list = append(list, spell.Amount(e, asset, all[asset]))
		}
	}
	return list
}
