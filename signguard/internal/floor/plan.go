package floor

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A kind is one way to make floors.
type kind interface {
	// whyUnguardable says why no floor can be put on an account, or is empty.
	whyUnguardable(e *simulate.Effects, h simulate.Holding) string
	// guardedLamports returns how many of the lamports in a token account, beside its amount, its floor covers.
	guardedLamports(f floor) uint64
	// forgone returns the lamports that the simulation shows arriving, and that the floors can't make sure of.
	forgone(e *simulate.Effects) uint64
	// instructions returns what goes around the transaction's own. The wallet pays fee for the result.
	instructions(e *simulate.Effects, floors []floor, fee uint64) addition
	// margin returns how much worse than in the simulation e a floor lets its account h end.
	margin(p *Plan, f floor, e *simulate.Effects, h simulate.Holding) uint64
}

// A Plan is the floors for one transaction, and what they enforce.
type Plan struct {
	kind     kind // nil if the transaction may not be changed
	original *wire.Tx
	verdict  *policy.Verdict
	effects  *simulate.Effects
	share    *Share

	floors []floor
	places []simulate.Place // that are pinned
	built

	whyNone    string                      // the transaction may not be changed at all
	whyControl string                      // control is not enforced
	whyAsset   map[solana.PublicKey]string // an asset's bounds are not enforced
	whyLeftOut map[solana.PublicKey]string // an account has no floor of its own
}

// A floor holds one of the wallet's accounts to its simulated result, less slack.
type floor struct {
	simulate.Holding
	slack uint64
	// amountOnly leaves out the proof of control, to save room. Such a floor stops a bad price, but a program
	// that takes the account over gets past it, so it enforces no bound.
	amountOnly bool
	// withLamports extends the floor of a token account to the lamports above its rent.
	withLamports bool
}

// None is the plan for a transaction that may not be changed, for the given reason. It enforces nothing.
func None(v *policy.Verdict, why string) *Plan {
	return &Plan{verdict: v, effects: v.Effects, whyNone: why}
}

// A Caution says how much a plan allows for, after floors have failed in simulation. Each includes the one before.
type Caution int

// The cautions. A cluster with the older Token program needs the last.
const (
	Usual Caution = iota
	MoreUnits
	NoNewInstructions
)

// Stock plans as many stock floors as tx has room for. v is its verdict.
func Stock(tx *wire.Tx, v *policy.Verdict, caution Caution) *Plan {
	p := newPlan(stock{caution}, tx, v)
	p.choose(p.wanted())
	p.guardLamports()
	p.finish(p.fee)
	return p
}

// Relative plans a relative floor for each account that is at risk. The error says why they don't all fit.
// share is nil outside a batch.
func Relative(tx *wire.Tx, v *policy.Verdict, share *Share, caution Caution) (*Plan, error) {
	k := relative{lighthouse.NotesOf(v.Effects.Wallet), caution}
	if err := k.fits(tx, v.Effects); err != nil {
		return nil, err
	}
	if x := (exposure{forgone: k.forgone(v.Effects)}); x.forgone > 0 {
		if x.room(v, share, simulate.SOL).Loss() > 0 || share != nil && share.needsForgone {
			return nil, errors.New("it counts on SOL that lies at the address of an account that it opens")
		}
	}
	p := newPlan(k, tx, v)
	p.share = share
	if err := p.add(p.wanted()...); err != nil {
		return nil, err
	}
	p.guardLamports()
	p.pinPlaces()
	p.finish(p.fee)
	return p, nil
}

func newPlan(k kind, tx *wire.Tx, v *policy.Verdict) *Plan {
	p := &Plan{kind: k, original: tx, verdict: v, effects: v.Effects, whyLeftOut: map[solana.PublicKey]string{}}
	p.fee = p.effects.Fee
	return p
}

// wanted returns a floor for each account that needs one and can have one.
func (p *Plan) wanted() (floors []floor) {
	for _, h := range p.effects.Holdings {
		if atRisk(p.effects, h) && p.kind.whyUnguardable(p.effects, h) == "" {
			floors = append(floors, floor{Holding: h})
		}
	}
	return floors
}

// finish works out the amounts of the chosen floors, and what they enforce, if the wallet pays fee.
func (p *Plan) finish(fee uint64) {
	p.whyAsset = map[solana.PublicKey]string{}
	p.fee = fee
	p.shareSlack()
	p.noteReach()
	p.built, _ = p.assemble(p.floors, p.places, fee) // their amounts take no more room
}

// Tx returns the transaction with its floors, or nil if none could be added.
func (p *Plan) Tx() *wire.Tx { return p.tx }

// Frame says which instructions of that transaction are the floors'.
func (p *Plan) Frame() observe.Frame { return p.frame }

// Alone reports whether there are stock floors, which any other transaction of the wallet's could break.
func (p *Plan) Alone() bool {
	_, isStock := p.kind.(stock)
	return isStock && p.tx != nil
}

// IsRelative reports whether there are relative floors.
func (p *Plan) IsRelative() bool {
	_, isRelative := p.kind.(relative)
	return isRelative && p.tx != nil
}

// WithFee returns the plan for the fee that a simulation of its transaction showed.
func (p *Plan) WithFee(fee uint64) *Plan {
	if fee == p.fee {
		return p
	}
	next := *p
	next.floors = slices.Clone(p.floors)
	next.whyLeftOut = maps.Clone(p.whyLeftOut)
	next.finish(fee)
	return &next
}

// FeeProbe returns a transaction that costs what the plan's does, and that can't fail for a higher fee than was
// foreseen. It is nil if the plan's own can't either. It enforces nothing, so it is only to be simulated.
func (p *Plan) FeeProbe() *wire.Tx {
	i := slices.IndexFunc(p.floors, floor.isWallet)
	if !p.Alone() || i < 0 || p.effects.Fee == 0 {
		return nil
	}
	floors := slices.Clone(p.floors)
	floors[i].slack = floors[i].After
	probe, _ := p.assemble(floors, p.places, p.fee)
	return probe.tx
}

func (f floor) isWallet() bool { return f.Mint.IsZero() }

// atRisk reports whether an account can end worse than simulated. One that is
// gone has given up all that it held, and only its own program can touch a token account.
func atRisk(e *simulate.Effects, h simulate.Holding) bool {
	return !h.Gone && (h.Mint.IsZero() || slices.Contains(e.Accounts, h.Program))
}

// keepsDelegate reports an allowance that is meant to stay, which a floor must therefore not revoke.
func keepsDelegate(e *simulate.Effects, h simulate.Holding) bool {
	return !h.Delegate.IsZero() && h.Delegate != e.Wallet
}

// noteReach gives up the claim on assets that the wallet can draw from accounts that no floor can be put on.
func (p *Plan) noteReach() {
	for asset, accounts := range p.effects.Reach {
		reason := fmt.Sprintf("the wallet can spend from account %s without owning it", accounts[0])
		isFirst := func(h simulate.Holding) bool { return h.Account == accounts[0] }
		if slices.ContainsFunc(p.effects.VaultHoldings, isFirst) {
			reason = fmt.Sprintf("account %s belongs to a vault, which doesn't sign this", accounts[0])
		}
		p.whyAsset[asset] = reason
		if p.whyControl == "" || reason < p.whyControl { // the same one, in whatever order the map is read
			p.whyControl = reason
		}
	}
	for _, c := range p.effects.Changes {
		if c.Inside > c.Withdrawn || c.Apart > 0 && c.In > 0 {
			p.whyAsset[c.Asset] = "part of it is held inside a program"
		}
	}
}
