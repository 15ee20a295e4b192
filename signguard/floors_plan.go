package signguard

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/simulate"
)

// A plan is the floors for one transaction. Making it needs no I/O.
type plan struct {
	*leg
	floors   []floor
	generous bool // with compute units

	tx       *wire.Tx // nil if no floor could be added
	appended int      // instructions
	fee      uint64   // what the wallet will pay for tx

	whyNone    string
	whyAsset   map[solana.PublicKey]string // an asset's bounds are not enforced
	whyControl string
	whyLeftOut map[solana.PublicKey]string // an account has no floor of its own
}

// A floor is the least that one of the wallet's accounts may end with.
type floor struct {
	simulate.Holding
	least uint64
	// amountOnly leaves out the proof of control, to save room. Such a floor stops a bad price, but a program
	// that takes the account over gets past it, so it enforces no bound.
	amountOnly bool
}

func newPlan(l *leg, whyNone string, generous bool) *plan {
	p := &plan{leg: l, generous: generous, fee: l.e.Fee, whyNone: whyNone}
	p.whyAsset = map[solana.PublicKey]string{}
	p.whyLeftOut = map[solana.PublicKey]string{}
	if whyNone != "" {
		return p
	}
	var wanted []floor
	for _, h := range l.e.Holdings {
		if atRisk(l.e, h) && whyUnguardable(l.e, h) == "" {
			wanted = append(wanted, floor{Holding: h, least: h.After})
		}
	}
	p.choose(wanted)
	p.shareSlack()
	_ = p.build() // a lower floor never needs more room
	return p
}

// atRisk reports whether an account can end worse than simulated. One that is
// gone has given up all that it held, and only its own program can touch a token account.
func atRisk(e *simulate.Effects, h simulate.Holding) bool {
	return !h.Gone && (h.Mint.IsZero() || slices.Contains(e.Accounts, h.Program))
}

func whyUnguardable(e *simulate.Effects, h simulate.Holding) string {
	switch {
	case h.Locked != "":
		return h.Locked
	case !h.CloseAuthority.IsZero() && h.CloseAuthority != e.Wallet:
		return "another party can close it"
	case h.Mint.IsZero() && h.After == 0:
		return "it ends empty"
	}
	return ""
}

// slack is how much worse than simulated an asset may end, within the verdict.
func (v *verdict) slack(asset solana.PublicKey) amount.Sum {
	c := v.e.Change(asset)
	slack := amount.Of(v.had.spend[asset]).Sub(v.spent[asset])
	if !v.last && len(v.intent.Receive) > 0 {
		slack = amount.Sum{} // what is due of this step pays only for what it was seen to spend
	}
	if c.Out == 0 {
		slack = slack.Add(min(c.In, v.arrived[asset]))
	}
	if surplus := amount.Of(v.arrived[asset]).Sub(v.due[asset]); v.due[asset] > 0 && slack.Plus(surplus.Neg()).Positive() {
		return surplus
	}
	return slack
}

// exposure is what accounts could lose that the floors don't notice, by asset, and
// the first reason for it. Lamports that no token amount counts are apart, as dust.
func (p *plan) exposure(e *simulate.Effects) (exposed Amounts, dust uint64, why map[solana.PublicKey]string) {
	exposed, why = Amounts{}, map[solana.PublicKey]string{}
	for _, h := range e.Holdings {
		if h.Gone && !h.Closed {
			p.whyControl = cmp.Or(p.whyControl, fmt.Sprintf("account %s might be kept, or given to someone else", h.Account))
		}
		// Lamports that are meant for an account with no token program at hand may never get there.
		if !atRisk(e, h) && !h.Filled {
			continue
		}
		if h.Confidential && atRisk(e, h) {
			exposed[h.Asset], why[h.Asset] = math.MaxUint64, fmt.Sprintf("account %s has a confidential balance", h.Account)
		}
		reason, spare := fmt.Sprintf("account %s holds lamports above its rent", h.Account), h.Excess
		if atRisk(e, h) && !slices.ContainsFunc(p.floors, func(f floor) bool { return f.Account == h.Account && !f.amountOnly }) {
			reason, spare = fmt.Sprintf("account %s has no floor, as %s", h.Account, cmp.Or(whyUnguardable(e, h), p.whyLeftOut[h.Account], "it was not there before")), h.Spare
			p.whyControl = cmp.Or(p.whyControl, reason)
			if exposed[h.Asset] = amount.Add(exposed[h.Asset], h.After); h.After > 0 {
				why[h.Asset] = cmp.Or(why[h.Asset], reason)
			}
		} else if atRisk(e, h) && keepsDelegate(e, h) {
			p.whyControl = cmp.Or(p.whyControl, fmt.Sprintf("the delegate of account %s could be replaced", h.Account))
		}
		if dust = amount.Add(dust, spare); spare > 0 {
			why[SOL] = cmp.Or(why[SOL], reason)
		}
	}
	return exposed, dust, why
}

// room is an asset's slack less what its accounts could lose unnoticed.
// Dust is first set against what is unused of the overhead allowance.
func (p *plan) room(v *verdict, asset solana.PublicKey, exposed Amounts, dust, extraFee uint64) amount.Sum {
	room := v.slack(asset).Sub(exposed[asset])
	if asset == SOL {
		room = room.Sub(amount.Sub(amount.Add(dust, extraFee), v.had.overhead-v.overhead))
	}
	return room
}

// shareSlack lowers the floors from the simulated balances. The accounts of one
// asset share its slack by how far they move, so together they allow it once.
func (p *plan) shareSlack() {
	exposed, dust, why := p.exposure(p.e)
	moved := Amounts{SOL: 0}
	for i := range p.floors {
		f := &p.floors[i]
		if moved[f.Asset] = amount.Add(moved[f.Asset], movement(f.Holding)); f.Mint.IsZero() {
			f.least = amount.Of(f.After).Add(p.e.Fee).Sub(p.fee).Gain()
		}
	}
	for asset := range sum(moved, exposed) {
		extraFee := amount.Sub(p.fee, p.e.Fee)
		room := p.room(p.verdict, asset, exposed, dust, extraFee)
		if room.Loss() > 0 && why[asset] != "" {
			p.whyAsset[asset], room = why[asset], p.room(p.verdict, asset, nil, 0, extraFee)
		}
		for i := range p.floors {
			if f := &p.floors[i]; f.Asset == asset {
				// A floor of at least 1 also proves who controls the account.
				f.least = max(min(f.least, 1), amount.Sub(f.least, amount.Share(room.Gain(), movement(f.Holding), moved[asset])))
			}
		}
	}
	for asset, accounts := range p.e.Reach {
		reason := fmt.Sprintf("the wallet controls account %s without owning it", accounts[0])
		if p.whyAsset[asset] = reason; p.whyControl == "" || reason < p.whyControl {
			p.whyControl = reason
		}
	}
}

func movement(h simulate.Holding) uint64 { return max(h.After, h.Before) - min(h.After, h.Before) }

// holds reports whether the floors enforce all that the plan claims, judged by
// the simulation of the final bytes, whose balances may be newer.
func (p *plan) holds(final *verdict) bool {
	control := p.whyControl
	exposed, dust, _ := p.exposure(final.e)
	for _, f := range p.floors {
		if f.amountOnly {
			continue
		}
		i := slices.IndexFunc(final.e.Holdings, func(h simulate.Holding) bool { return h.Account == f.Account && !h.Gone })
		if i < 0 {
			return false
		}
		exposed[f.Asset] = amount.Add(exposed[f.Asset], amount.Sub(final.e.Holdings[i].After, f.least))
	}
	for asset := range sum(exposed, Amounts{SOL: 0}) {
		if p.whyAsset[asset] == "" && p.room(final, asset, exposed, dust, 0).Loss() > 0 {
			return false
		}
	}
	for asset := range final.e.Reach {
		if p.whyAsset[asset] == "" {
			return false
		}
	}
	return (control == "") == (p.whyControl == "")
}

// bounds lists each limit of the leg, and whether the plan enforces it.
func (p *plan) bounds() []Bound {
	assets := sum(p.had.spend, Amounts{SOL: 0})
	for _, h := range p.e.Holdings {
		assets[h.Asset] = 0
	}
	for asset := range p.e.Reach {
		assets[asset] = 0
	}
	var list []Bound
	add := func(kind BoundKind, asset solana.PublicKey, why string) {
		why = cmp.Or(p.whyNone, why)
		list = append(list, Bound{kind, asset, why == "", why})
	}
	for _, asset := range assets.assets() {
		add(BoundSpend, asset, p.whyAsset[asset])
	}
	for _, asset := range p.due.assets() {
		if p.due[asset] > 0 {
			add(BoundReceive, asset, p.whyAsset[asset])
		}
	}
	add(BoundControl, solana.PublicKey{}, p.whyControl)
	const blind = "floors see only the wallet's present accounts"
	add(BoundRecipients, solana.PublicKey{}, blind)
	if len(p.e.Unchecked) > 0 {
		list = append(list, Bound{Kind: BoundUnseen, Why: "what a program holds for the wallet was not checked, and no floor sees it"})
		return list
	}
	add(BoundUnseen, solana.PublicKey{}, blind)
	return list
}
