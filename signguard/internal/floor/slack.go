package floor

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// slack is how much worse than simulated an asset may end, within the verdict. If 2 may leave and 1.5 do, that is
// 0.5. If 100 must arrive and 103 do, it is 3.
func slack(v *policy.Verdict, asset solana.PublicKey) amount.Sum {
	unspent := amount.Of(v.Remaining.Spend[asset]).Sub(v.Spent[asset])
	if !v.Last && (len(v.Due) > 0 || v.Policy.MaxSlippage != nil) {
		unspent = amount.Sum{} // what is due of this step pays only for what it was seen to spend
	}
	change := v.Effects.Change(asset)
	if change.Out == 0 {
		unspent = unspent.Add(amount.Sub(min(change.In, v.Arrived[asset]), change.Apart))
	}
	unspent = unspent.Add(min(change.Withdrawn, change.Inside)) // a position that pays less spends nothing
	surplus := amount.Of(v.Arrived[asset]).Sub(v.Due[asset])
	if v.Due[asset] > 0 && unspent.Plus(surplus.Neg()).Positive() {
		return surplus
	}
	return unspent
}

// An exposure is what the wallet's accounts could lose without a floor noticing.
type exposure struct {
	amounts policy.Amounts
	dust    uint64 // lamports that may come out of the overhead allowance
	forgone uint64 // lamports that were simulated to arrive, and may not
	// whyAsset and whyControl are the first reason for each.
	whyAsset   map[solana.PublicKey]string
	whyControl string
}

// room is an asset's slack less what its accounts could lose unnoticed. share is nil outside a batch.
// Dust is first set against what is unused of the overhead allowance.
func (x exposure) room(v *policy.Verdict, share *Share, asset solana.PublicKey) amount.Sum {
	room := slack(v, asset)
	if asset == simulate.SOL {
		room = room.Sub(x.forgone)
	}
	spare := v.SpareOverhead
	if share != nil {
		spare = min(spare, share.overhead)
		if room.Exceeds(share.slack[asset]) {
			room = amount.Of(share.slack[asset])
		}
	}
	if asset == simulate.SOL {
		room = room.Sub(amount.Sub(x.dust, spare))
	}
	return room.Sub(x.amounts[asset])
}

// exposure goes through the accounts of a simulation, and notes what the plan's floors leave open in each.
// If the wallet pays a higher fee than the simulation shows, that counts as dust.
func (p *Plan) exposure(e *simulate.Effects, fee uint64) exposure {
	x := exposure{
		amounts: policy.Amounts{}, dust: amount.Sub(fee, e.Fee), forgone: p.kind.forgone(e),
		whyAsset: map[solana.PublicKey]string{},
	}
	for _, h := range e.Holdings {
		if h.Gone && !h.Closed {
			x.loseControl(fmt.Sprintf("account %s might be kept, or given to someone else", h.Account))
		}
		risky := atRisk(e, h)
		if risky && h.Confidential {
			x.amounts[h.Asset] = math.MaxUint64
			x.whyAsset[h.Asset] = fmt.Sprintf("account %s has a confidential balance", h.Account)
		}
		own := slices.IndexFunc(p.floors, func(f floor) bool { return f.Account == h.Account && !f.amountOnly })
		if risky && own < 0 {
			x.addUnguarded(h, cmp.Or(p.kind.whyUnguardable(e, h), p.whyLeftOut[h.Account], "it was not there before"))
			continue
		}
		if risky {
			guarded := floor{Holding: h, withLamports: p.floors[own].withLamports}
			h.Excess = amount.Sub(h.Excess, p.kind.guardedLamports(guarded))
		}
		if risky && keepsDelegate(e, h) {
			x.loseControl(fmt.Sprintf("the delegate of account %s could be replaced", h.Account))
		}
		// Lamports that are meant for an account with no token program at hand may never get there.
		if risky || h.Filled {
			x.addDust(h.Excess, fmt.Sprintf("account %s holds spare SOL", h.Account))
		}
	}
	return x
}

// addUnguarded notes an account that can lose all that it holds.
func (x *exposure) addUnguarded(h simulate.Holding, why string) {
	reason := fmt.Sprintf("account %s can't be covered, as %s", h.Account, why)
	x.loseControl(reason)
	x.amounts[h.Asset] = amount.Add(x.amounts[h.Asset], h.After)
	if h.After > 0 {
		x.whyAsset[h.Asset] = cmp.Or(x.whyAsset[h.Asset], reason)
	}
	x.addDust(h.Spare, reason)
}

// addDust notes lamports in a token account that no floor covers.
func (x *exposure) addDust(lamports uint64, reason string) {
	x.dust = amount.Add(x.dust, lamports)
	if lamports > 0 {
		x.whyAsset[simulate.SOL] = cmp.Or(x.whyAsset[simulate.SOL], reason)
	}
}

func (x *exposure) loseControl(reason string) { x.whyControl = cmp.Or(x.whyControl, reason) }

// shareSlack lowers the floors from the simulated result. The accounts of one
// asset share its slack by how far they move, so together they allow it once.
func (p *Plan) shareSlack() {
	x := p.exposure(p.effects, p.fee)
	p.whyControl = x.whyControl
	moved := policy.Amounts{simulate.SOL: 0}
	for _, f := range p.floors {
		moved[f.Asset] = amount.Add(moved[f.Asset], f.movement())
	}
	for asset := range amount.Total(moved, x.amounts) {
		room := x.room(p.verdict, p.share, asset)
		if room.Loss() > 0 && x.whyAsset[asset] != "" {
			// The bound can't be claimed, but the floors that there are still hold their own accounts to it.
			p.whyAsset[asset] = x.whyAsset[asset]
			unavoidable := exposure{dust: amount.Sub(p.fee, p.effects.Fee), forgone: x.forgone}
			room = unavoidable.room(p.verdict, p.share, asset)
		}
		for i, f := range p.floors {
			if f.Asset == asset {
				p.floors[i].slack = amount.Share(room.Gain(), f.movement(), moved[asset])
			}
		}
	}
}

func (f floor) movement() uint64 { return max(f.After, f.Before) - min(f.After, f.Before) }

// Holds reports whether the floors enforce all that the plan claims. final is the verdict
// on the transaction with its floors, whose simulation may have seen newer balances.
//
// Lamports that have arrived since widen a stock floor. The bound on SOL has the overhead allowance on top,
// so it still holds as long as they fit in what is unused of that.
func (p *Plan) Holds(final *policy.Verdict) bool {
	holdings := final.Effects.Holdings
	x := p.exposure(final.Effects, final.Effects.Fee)
	for _, f := range p.floors {
		if f.amountOnly {
			continue
		}
		i := slices.IndexFunc(holdings, func(h simulate.Holding) bool { return h.Account == f.Account && !h.Gone })
		if i < 0 {
			return false
		}
		margin := p.kind.margin(p, f, final.Effects, holdings[i])
		if f.Asset == simulate.SOL {
			x.dust = amount.Add(x.dust, margin)
		} else {
			x.amounts[f.Asset] = amount.Add(x.amounts[f.Asset], margin)
		}
	}
	for asset := range amount.Total(x.amounts, policy.Amounts{simulate.SOL: 0}) {
		if p.whyAsset[asset] == "" && x.room(final, nil, asset).Loss() > 0 {
			return false
		}
	}
	for asset := range final.Effects.Reach {
		if p.whyAsset[asset] == "" {
			return false
		}
	}
	return p.whyControl != "" || x.whyControl == ""
}
