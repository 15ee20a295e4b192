package policy

import (
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/simulate"
)

// whole is 100%, in basis points.
const whole = 10_000

// A trade is what [Policy.MaxSlippage] makes of a transaction. Worth is in millionths of a dollar.
type trade struct {
	// leaves is the most that the priced assets which leave are worth, and arrives the least of those that arrive.
	leaves, arrives uint64
	missing         []Violation
	isShort         bool
}

// isTrade reports whether something leaves in exchange for something else, by anyone's account: the request's,
// a profile's or the balances'. Leaving Receive out of the intent doesn't make a swap a payment.
func (v *Verdict) isTrade() bool {
	isSwap := func(u simulate.Use) bool { return u.Action == simulate.ActionSwap }
	onlySwaps := func(p part) bool { return explain.OnlySwaps(p.Actions) }
	gains := func(c simulate.Change) bool { return c.In > 0 && c.Out == 0 }
	isCalledOne := v.Intent.isTrade() || slices.ContainsFunc(v.actionLists(), onlySwaps)
	looksLikeOne := slices.ContainsFunc(v.Effects.Uses, isSwap) || slices.ContainsFunc(v.Effects.Changes, gains)
	return len(amount.NonZero(v.Spent)) > 0 && (isCalledOne || looksLikeOne)
}

// countTrade raises Due to what a trade must bring, so that floors enforce it. An asset with no feed on either side
// sets UnpricedTrade. It excuses nothing if a priced asset arrives too, or a speck of it could hide any price.
func (v *Verdict) countTrade() {
	if v.Policy.MaxSlippage == nil {
		return
	}
	spendsNothing := len(amount.NonZero(v.Spent)) == 0
	isTrade := v.isTrade()
	if v.Last && (isTrade || spendsNothing && !observe.AllStock(v.Effects.Programs)) {
		v.dropUnspent()
	}
	if !isTrade {
		// What an opaque program takes for nothing that shows, and for nobody who is named, may be the worst of prices.
		v.UnpricedTrade = !spendsNothing && len(v.Effects.Unchecked) > 0 && len(v.Intent.To) == 0
		return
	}
	priced := Amounts{}
	unpricedArrives := false
	for _, asset := range assets.Sorted(amount.NonZero(v.Arrived)) {
		price, isPriced := v.Effects.Prices[asset]
		switch {
		case isPriced:
			priced[asset] = v.Arrived[asset]
			v.trade.arrives = amount.Add(v.trade.arrives, price.Least(v.Arrived[asset]))
		case v.hasFeed(asset):
			v.trade.missing = append(v.trade.missing, noPrice(v.Effects, asset))
		default:
			unpricedArrives = true
		}
	}
	for asset := range amount.NonZero(v.Spent) {
		v.UnpricedTrade = v.UnpricedTrade || !v.hasFeed(asset)
	}
	if unpricedArrives && len(priced)+len(v.trade.missing) == 0 {
		v.UnpricedTrade = true
		return
	}
	leaves, missing := v.Worth(v.Spent, v.Effects)
	v.trade.leaves = leaves
	v.trade.missing = append(v.trade.missing, missing...)
	v.trade.isShort = v.trade.arrives < v.fair(leaves)
	if leaves > 0 && !v.trade.isShort && len(v.trade.missing) == 0 {
		v.demandFairPrice(priced)
	}
}

// dropUnspent has floors keep the declared assets that the simulation doesn't spend, since no price was checked for
// those. A route that ends where it began can cost nothing now, and all that was declared when it lands.
func (v *Verdict) dropUnspent() {
	v.Remaining.Spend = amount.Total(v.Remaining.Spend)
	for asset := range v.Remaining.Spend {
		if v.Spent[asset] == 0 && v.isFloored(asset) {
			v.Remaining.Spend[asset] = 0
		}
	}
}

// fair returns the least that must arrive for what leaves.
func (v *Verdict) fair(leaves uint64) uint64 {
	return amount.ShareUp(leaves, whole-uint64(*v.Policy.MaxSlippage), whole)
}

// demandFairPrice shares what must arrive among the priced assets that do.
//
// Floors let the last transaction take all that the intent allows, so that is what must be paid for. Say that the intent
// allows $200, the trade takes $100, and what arrives would pay for $101. Then the limit falls to $100.50, which leaves
// each side half of the room.
func (v *Verdict) demandFairPrice(arriving Amounts) {
	mayLeave := v.trade.leaves
	if v.Last {
		declared, missing := v.Worth(v.Remaining.Spend, v.Effects)
		paidFor := amount.Share(v.trade.arrives, whole, whole-uint64(*v.Policy.MaxSlippage))
		mayLeave = max(mayLeave, declared)
		if declared > paidFor || len(missing) > 0 {
			mayLeave = v.trade.leaves + amount.Sub(paidFor, v.trade.leaves)/2
			v.lowerSpend(mayLeave)
		}
	}
	for asset, n := range arriving {
		least := amount.ShareUp(n, v.fair(mayLeave), v.trade.arrives)
		v.Due[asset] = max(v.Due[asset], min(least, n))
	}
}

// lowerSpend lets the priced assets leave in their simulated proportions, up to a worth.
func (v *Verdict) lowerSpend(worth uint64) {
	v.Remaining.Spend = amount.Total(v.Remaining.Spend)
	for asset, declared := range v.Remaining.Spend {
		if v.hasFeed(asset) {
			v.Remaining.Spend[asset] = min(declared, amount.Share(v.Spent[asset], worth, v.trade.leaves))
		}
	}
}

// checkSlippage takes the prices from Pyth, so that whoever supplies the quote doesn't choose them.
func (v *Verdict) checkSlippage() {
	v.addOnce(v.trade.missing)
	if len(v.trade.missing) > 0 || !v.trade.isShort {
		return
	}
	least := v.fair(v.trade.leaves)
	v.add(Violation{Code: CodeReceiveShort, Asset: USD, Limit: least, Actual: v.trade.arrives},
		"Blocked: at market prices this gives %s and gets %s, and the wallet's owner lets a trade lose %s%% at most. "+
			"Get a quote from another source, or tell the user.", v.spell(USD, v.trade.leaves),
		v.spell(USD, v.trade.arrives), amount.Format(uint64(*v.Policy.MaxSlippage), 2))
}

// Enforced returns the intent as a request's only transaction is held to it: with the least that must arrive
// under [Policy.MaxSlippage], and the spend that this pays for.
func (v *Verdict) Enforced() Intent {
	intent := v.Intent
	if v.trade.leaves > 0 {
		intent.Spend = amount.Total(v.Remaining.Spend)
		intent.Receive = amount.NonZero(v.Due)
	}
	return intent
}
