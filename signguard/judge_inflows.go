package signguard

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// A signature lands later, in a state that others chose. Unless a floor holds an asset, an inflow of it whose
// amount the bytes don't fix may be zero by then:
//
//   - What another party can take back through stock programs offsets nothing, and meets no Receive.
//   - A listed program's payout meets the intent, as a forecast. Caps, budgets and thresholds count what would
//     leave without it.

// A cover reports whether floors hold an asset to the intent.
type cover func(asset solana.PublicKey) bool

func noFloors(solana.PublicKey) bool  { return false }
func allFloors(solana.PublicKey) bool { return true }

func coverOf(bounds []Bound) cover {
	return func(asset solana.PublicKey) bool { return isEnforced(bounds, BoundSpend, asset) }
}

// unfloored returns an asset's inflow, if it has one that no floor makes sure of.
func (v *verdict) unfloored(asset solana.PublicKey) (simulate.Inflow, bool) {
	i := slices.IndexFunc(v.e.Inflows, func(in simulate.Inflow) bool { return in.Asset == asset })
	if i < 0 || v.floored(asset) {
		return simulate.Inflow{}, false
	}
	return v.e.Inflows[i], true
}

// without returns an asset's change as it is if the given amount of its inflow never arrives.
func without(e *simulate.Effects, in simulate.Inflow, missing uint64) simulate.Change {
	c := e.Change(in.Asset)
	var surplus uint64
	if c.Out == 0 {
		surplus = amount.Sub(c.In, c.Shared)
	}
	uncovered := amount.Of(c.Out).Add(amount.Sub(missing, surplus)).Gain()
	c.Out = max(c.Out, min(uncovered, in.Outflow))
	c.In = amount.Sub(c.In, missing)
	if in.Swept {
		c.Withdrawn = 0
	}
	return c
}

// withoutPayout is the change if neither other parties nor programs pay. What programs take is still set against
// what they pay, unless inner is set: then it counts too, as far as the wallet has it to lose.
func withoutPayout(e *simulate.Effects, in simulate.Inflow, inner bool) simulate.Change {
	c := without(e, in, amount.Add(in.Revocable, amount.Sub(in.Payout, in.Inner)))
	if inner {
		all := without(e, in, amount.Add(in.Revocable, in.Payout))
		c.Out = max(c.Out, min(all.Out, in.Held))
	}
	return c
}

// countRisk works out the most that can leave of each asset, and the rent that may come on top of it.
func (v *verdict) countRisk() {
	v.risk = Amounts{}
	sol := v.e.Change(SOL)
	for _, in := range v.e.Inflows {
		if v.floored(in.Asset) {
			continue
		}
		c := withoutPayout(v.e, in, v.policy.Floors != FloorsOff)
		v.risk[in.Asset] = c.Out
		if in.Asset == SOL {
			sol = c
		}
	}
	// Paying someone means opening their account if need be, so that rent only has to fit the budgets.
	var unearned uint64
	for _, rent := range v.e.RentAtRisk {
		switch {
		case v.floored(SOL):
		case !rent.Reclaimer.IsZero() && v.isPaid(rent.Reclaimer):
			v.rentAtRisk = amount.Add(v.rentAtRisk, rent.Lamports)
		default:
			unearned = amount.Add(unearned, rent.Lamports)
		}
	}
	allowed := min(unearned, v.had.overhead-v.overhead)
	v.rentAtRisk = amount.Add(v.rentAtRisk, allowed)
	v.risk[SOL] = v.spentSOL(sol, amount.Add(v.gift, unearned-allowed))
}

// beyondIntent returns how much more than the intent can leave, in this transaction and those before it.
func (v *verdict) beyondIntent() Amounts { return sum(v.had.beyond, v.beyondShare(v.last)) }

// beyondShare returns how much more than its share of the intent can leave in this transaction.
// The share of the last one is all that remains.
func (v *verdict) beyondShare(last bool) Amounts {
	beyond := Amounts{}
	for asset, most := range v.risk {
		share := v.spent[asset]
		if last {
			share = max(share, v.had.spend[asset])
		}
		if most > share {
			beyond[asset] = most - share
		}
	}
	return beyond
}

// checkRisk holds to the caps what can leave beyond the intent.
func (v *verdict) checkRisk() {
	beyond := v.beyondIntent()
	for _, asset := range beyond.assets() {
		if v.policy.bought(asset) {
			continue
		}
		most := amount.Add(v.intent.Spend[asset], beyond[asset])
		if limit := v.policy.MaxSpend[asset]; most > limit {
			v.add(Violation{Code: CodeCapExceeded, Asset: asset, Limit: limit, Actual: most},
				"%s can leave if what the transaction counts on changes before it lands, and no floor prevents that; "+
					"policy allows %s at a time", v.spell(asset, most), v.spell(asset, limit))
		}
		v.checkIdentityHas(asset, most)
	}
}

// hiddenStray returns what top-level instructions pay to owners outside list, behind an inflow that may not come.
// With payouts set it doubts programs' payouts too.
func (v *verdict) hiddenStray(asset solana.PublicKey, list []solana.PublicKey, payouts bool) (uint64, simulate.Recipient) {
	var suspect simulate.Recipient
	in, unsure := v.unfloored(asset)
	if !unsure {
		return 0, suspect
	}
	worst := without(v.e, in, in.Revocable)
	if payouts {
		worst = withoutPayout(v.e, in, false)
	}
	if worst.Out == v.e.Change(asset).Out {
		return 0, suspect
	}
	var unlisted uint64
	for _, p := range in.Payments {
		if isListed(list, p) {
			continue
		}
		unlisted = amount.Add(unlisted, p.Amount)
		if p.Amount > suspect.Amount {
			suspect = p
		}
	}
	tips := min(v.tipped(in.Payments, list), v.had.tips)
	return min(worst.Out, unlisted-tips), suspect
}
