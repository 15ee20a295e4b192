package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/pyth"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// Dollar is one dollar, in the base units of [USD].
const Dollar = 1_000_000

var (
	// USD stands for dollars in a cap, a threshold, a budget or an identity's assets. It counts every asset that has
	// a feed, at the top of its price's confidence interval. No intent can name it.
	USD = assets.USD
	// USDLost is what a budget of losses counts: the dollars that leave, less those that a floor makes sure arrive.
	USDLost = assets.USDLost
)

// UsesDollars reports whether any limit of the policy needs prices.
func (p *Policy) UsesDollars() bool {
	all := append(p.narrowings(), Narrowing{
		MaxSpend: p.MaxSpend, Unattended: p.Approval.Unattended, OperatorsAbove: p.Approval.OperatorsAbove,
		Budgets: p.Budgets,
	})
	for _, identity := range p.Identities {
		all = append(all, Narrowing{Budgets: identity.Budgets})
	}
	for _, q := range p.Approval.Quorums {
		all = append(all, Narrowing{OperatorsAbove: q.Above})
	}
	return p.MaxSlippage != nil || slices.ContainsFunc(all, func(n Narrowing) bool {
		return namesDollars(n.MaxSpend) || namesDollars(n.Unattended) || namesDollars(n.OperatorsAbove) ||
			slices.ContainsFunc(n.Budgets, func(b Budget) bool { return assets.IsDollars(b.Asset) })
	})
}

func namesDollars(limits Amounts) bool {
	_, isNamed := limits[USD]
	return isNamed
}

// allFeeds returns the id of the feed of each asset that has one.
func (l Limits) allFeeds() map[solana.PublicKey]string {
	feeds := pyth.BuiltIn(string(l.Cluster))
	maps.Copy(feeds, l.Policy.Feeds)
	return feeds
}

// Feeds returns the feeds to read beside a simulation. Where no limit needs them, they serve only forms and
// records, and those of the assets that the intent names will do.
func (l Limits) Feeds() map[solana.PublicKey]string {
	feeds := l.allFeeds()
	if !l.Policy.UsesDollars() && !l.Intent.FromSimulation {
		maps.DeleteFunc(feeds, func(asset solana.PublicKey, _ string) bool {
			return asset != sol && l.Intent.Spend[asset] == 0 && l.Intent.Receive[asset] == 0
		})
	}
	return feeds
}

func (l Limits) hasFeed(asset solana.PublicKey) bool { return l.allFeeds()[asset] != "" }

// isUnderDollars reports whether a table of limits leaves an asset to its limit in dollars.
func (l Limits) isUnderDollars(limits Amounts, asset solana.PublicKey) bool {
	_, isNamed := limits[asset]
	return !isNamed && namesDollars(limits) && l.hasFeed(asset)
}

// Worth returns the most that amounts are worth at e's prices. An asset with no feed counts as nothing, since it has
// limits of its own. One whose feed has no sound price is a violation, for whatever depends on the result.
func (l Limits) Worth(amounts Amounts, e *simulate.Effects) (dollars uint64, missing []Violation) {
	for _, asset := range assets.Sorted(amount.NonZero(amounts)) {
		price, isPriced := e.Prices[asset]
		if isPriced {
			dollars = amount.Add(dollars, price.Most(amounts[asset]))
		} else if l.hasFeed(asset) {
			missing = append(missing, noPrice(e, asset))
		}
	}
	return dollars, missing
}

func noPrice(e *simulate.Effects, asset solana.PublicKey) Violation {
	return Violation{Code: CodePriceUnavailable, Asset: asset, Message: fmt.Sprintf(
		"The wallet's limits need the price of %s, and %s. Nothing was signed; try again later, or tell the user.",
		spell.Asset(e.Cluster, asset), cmp.Or(e.Unpriced[asset], "it was not read"))}
}

// addOnce adds the violations that no other rule has found.
func (v *Verdict) addOnce(violations []Violation) {
	for _, violation := range violations {
		if !slices.Contains(v.Violations, violation) {
			v.Violations = append(v.Violations, violation)
		}
	}
}

// CheckWorth returns the caps in dollars that the intent is known to exceed at the given prices, with no simulation.
func (l Limits) CheckWorth(prices map[solana.PublicKey]simulate.Price) []Violation {
	v := Verdict{Limits: l, Case: Case{Effects: &simulate.Effects{Cluster: l.Cluster, Prices: prices}}}
	v.checkDollars()
	return slices.DeleteFunc(v.Violations, func(found Violation) bool { return found.Code != CodeCapExceeded })
}

// checkDollars holds all that is declared, and all that can leave beyond it, to each cap in dollars. A part's cap
// also bounds what is put in others' reach, as its caps in an asset do.
func (v *Verdict) checkDollars() {
	v.checkDollarCap(part{Narrowing{MaxSpend: v.Policy.MaxSpend}, "the wallet's owner"})
	for _, p := range v.parts {
		v.checkDollarCap(p, v.Remaining.Granted, v.Granted)
	}
}

func (v *Verdict) checkDollarCap(p part, granted ...Amounts) {
	if !namesDollars(p.MaxSpend) {
		return
	}
	limit := p.MaxSpend[USD]
	most := amount.Total(v.Intent.Spend, v.beyondIntent(), amount.Total(granted...))
	dollars, missing := v.Worth(most, v.Effects)
	v.addOnce(missing)
	if dollars > limit {
		v.add(Violation{Code: CodeCapExceeded, Asset: USD, Limit: limit, Actual: dollars},
			"This can spend %s, and %s allows %s at a time. Don't split it up; tell the user.",
			v.spell(USD, dollars), p.whose, v.spell(USD, limit))
	}
}
