package policy

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/simulate"
)

// A signature lands later, in a state that others chose. Unless a floor holds an asset, an inflow of it whose
// amount the bytes don't fix may be zero by then:
//
//   - What another party can take back through stock programs offsets nothing, and meets no Receive.
//   - A listed program's payout meets the intent, as a forecast. Caps, budgets and thresholds count what would
//     leave without it.

func (v *Verdict) isFloored(asset solana.PublicKey) bool { return v.Floored != nil && v.Floored(asset) }

// unsureInflow returns an asset's inflow, if it has one that no floor makes sure of.
func (v *Verdict) unsureInflow(asset solana.PublicKey) (simulate.Inflow, bool) {
	i := slices.IndexFunc(v.Effects.Inflows, func(in simulate.Inflow) bool { return in.Asset == asset })
	if i < 0 || v.isFloored(asset) {
		return simulate.Inflow{}, false
	}
	return v.Effects.Inflows[i], true
}

// sureChange returns an asset's change, without what another party can take back.
func (v *Verdict) sureChange(asset solana.PublicKey) simulate.Change {
	in, unsure := v.unsureInflow(asset)
	if !unsure {
		return v.Effects.Change(asset)
	}
	return without(v.Effects, in, in.Revocable)
}

// without returns an asset's change as it is if the given amount of its inflow never arrives. Say that 5 arrive
// and 3 are paid on, so the wallet gains 2. If 4 are missing, it gains nothing and 2 of its own leave.
func without(e *simulate.Effects, in simulate.Inflow, missing uint64) simulate.Change {
	c := e.Change(in.Asset)
	var surplus uint64
	if c.Out == 0 {
		surplus = amount.Sub(c.In, c.Shared)
	}
	uncovered := amount.Add(c.Out, amount.Sub(missing, surplus))
	c.Out = max(c.Out, min(uncovered, in.Outflow))
	c.In = amount.Sub(c.In, missing)
	if in.Swept {
		c.Withdrawn = 0
	}
	return c
}

// withoutPayout is the change if neither other parties nor programs pay.
// What programs take is still set against what they pay.
func withoutPayout(e *simulate.Effects, in simulate.Inflow) simulate.Change {
	return without(e, in, amount.Add(in.Revocable, amount.Sub(in.Payout, in.Inner)))
}

// MostOut returns the most that can leave of an inflow's asset: nobody pays, and programs still take what they
// took in the simulation, as far as the wallet has it to lose.
func MostOut(e *simulate.Effects, in simulate.Inflow) uint64 {
	nothingArrives := without(e, in, amount.Add(in.Revocable, in.Payout))
	return max(withoutPayout(e, in).Out, min(nothingArrives.Out, in.Held))
}

// countRisk works out the most that can leave of each asset, and the rent that may come on top of it.
func (v *Verdict) countRisk() {
	v.Risk = Amounts{}
	worstSOL := v.Effects.Change(sol)
	for _, in := range v.Effects.Inflows {
		if v.isFloored(in.Asset) {
			continue
		}
		worst := withoutPayout(v.Effects, in)
		if v.Policy.Floors != FloorsOff { // the operator doesn't trust programs to pay, and no floor makes them
			worst.Out = MostOut(v.Effects, in)
		}
		v.Risk[in.Asset] = worst.Out
		if in.Asset == sol {
			worstSOL = worst
		}
	}
	// Paying someone means opening their account if need be, so that rent only has to fit the budgets.
	var unearned uint64
	for _, rent := range v.Effects.RentAtRisk {
		switch {
		case v.isFloored(sol):
		case !rent.Reclaimer.IsZero() && v.isPaid(rent.Reclaimer):
			v.RentAtRisk = amount.Add(v.RentAtRisk, rent.Lamports)
		default:
			unearned = amount.Add(unearned, rent.Lamports)
		}
	}
	allowed := min(unearned, v.SpareOverhead)
	v.RentAtRisk = amount.Add(v.RentAtRisk, allowed)
	v.Risk[sol] = v.spentSOL(worstSOL, amount.Add(v.gift, unearned-allowed))
}

// beyondIntent returns how much more than the intent can leave, in this transaction and those before it.
func (v *Verdict) beyondIntent() Amounts {
	return amount.Total(v.Remaining.Beyond, v.BeyondShare(v.Last))
}

// BeyondShare returns how much more than its share of the intent can leave in this transaction.
// The share is what it spends or, with takesRest set, all that remains.
func (v *Verdict) BeyondShare(takesRest bool) Amounts {
	beyond := Amounts{}
	for asset, most := range v.Risk {
		share := v.Spent[asset]
		if takesRest {
			share = max(share, v.Remaining.Spend[asset])
		}
		if most > share {
			beyond[asset] = most - share
		}
	}
	return beyond
}

// checkRisk holds to the caps the intent and all that can leave beyond it. Say that a transaction pays a stranger 5
// SOL out of what a program pays the wallet first. It declares no spend, but 5 SOL leave if the program stops
// paying, so the cap must allow 5.
func (v *Verdict) checkRisk() {
	beyond := v.beyondIntent()
	for _, asset := range assets.Sorted(beyond) {
		most := amount.Add(v.Intent.Spend[asset], beyond[asset])
		v.checkCap(asset, most, v.riskOverCap)
	}
}

func (v *Verdict) riskOverCap(asset solana.PublicKey, most, limit uint64) string {
	return fmt.Sprintf("Blocked: up to %s can leave if what this transaction counts on changes before it lands, and "+
		"the network would not stop that. The wallet's owner allows %s at a time. %s",
		v.spell(asset, most), v.spell(asset, limit), dontLoosen)
}
