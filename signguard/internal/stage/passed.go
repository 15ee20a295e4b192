package stage

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/floor"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// A CheckedTx is one transaction with the verdict on exactly its bytes.
type CheckedTx struct {
	*policy.Verdict
	Bounds []record.Bound
	// NewBlockhash says that the guard replaced its blockhash.
	// LastValid is the block height that its blockhash lasts to, if that is known.
	NewBlockhash bool
	LastValid    uint64
	// Alone says that it has stock floors, which any other transaction of the wallet's could break,
	// or that it would break or get round the relative floors of those.
	Alone bool
	// Fixed says that its bytes fix every amount and recipient, so it can do only what its simulation shows.
	Fixed bool
	// Frame says which of its instructions are floors.
	Frame observe.Frame

	tx    *wire.Tx
	index int // in the order
}

// Tx returns a copy of the transaction, so that no holder of a stage can change the bytes that were checked.
func (c CheckedTx) Tx() *wire.Tx {
	tx, _ := wire.Decode(c.tx.Bytes()) // these bytes were decoded before
	return tx
}

// checked is what [Passed] and [Floored] both have.
type checked struct {
	order   Order
	txs     []CheckedTx
	preview *record.Preview // nil for an action
}

// Order returns the order that was checked.
func (c checked) Order() Order { return c.order }

// Txs returns the transactions, in order.
func (c checked) Txs() []CheckedTx { return slices.Clone(c.txs) }

// Record starts an audit record that shows what the transactions would do.
func (c checked) Record(event record.Event) *record.Record {
	r := c.order.Record(event)
	r.Preview = c.preview
	return r
}

// Passed is transactions that break no rule, given the floors that are planned for them.
type Passed struct {
	checked
	simulated Simulated
	plans     []*floor.Plan
}

// Judge applies the table of rules, plans the floors, and refuses if those would enforce too little.
func (s Simulated) Judge() (Passed, error) { return s.judge(firstTry) }

// judge plans the floors once, here. The preview's bounds and the instructions that [Passed.AddFloors] appends come
// from that one plan.
func (s Simulated) judge(try approach) (Passed, error) {
	o := s.order
	p := Passed{checked: checked{order: o}, simulated: s}
	if len(s.txs) == 0 {
		return p, nil
	}
	var broken, lacking []policy.Violation
	p.preview = &record.Preview{Intent: o.limits.Intent, Effects: s.effects}
	p.preview.Bounds = make([][]record.Bound, len(s.effects))
	batch := s.batchVerdicts()
	shares := s.shares(batch)
	remaining := o.remaining
	for i, effects := range s.effects {
		if effects == nil {
			continue
		}
		tx := s.applyRules(i, remaining)
		broken = append(broken, tx.Violations...)
		if len(broken) > 0 {
			remaining = tx.Next()
			continue
		}
		tx.Fixed = effects.Fixed && floor.HasRoomForRent(tx.Verdict, s.effects[:i]) && s.hasRoomForBatchRent(batch)
		plan, err := s.plan(tx, shares[i], try)
		if err != nil {
			return Passed{}, err
		}
		tx, violations := o.bind(tx, plan)
		lacking = append(lacking, violations...)
		remaining = tx.Next()
		p.txs = append(p.txs, tx)
		p.plans = append(p.plans, plan)
		p.preview.Bounds[i] = tx.Bounds
	}
	if len(broken) > 0 {
		return Passed{}, refuse.All(broken...)
	}
	if len(o.txs) == 1 {
		p.preview.Intent = p.txs[0].Enforced()
	}
	s.simulation.Trail.latest = p.preview
	if len(lacking) > 0 {
		return Passed{}, refuse.All(lacking...)
	}
	return p, nil
}

// applyRules judges the i-th transaction on what those before it leave of the intent.
// Until the floors are planned, it takes them to hold every asset that they might.
func (s Simulated) applyRules(i int, remaining policy.Allowance) CheckedTx {
	o := s.order
	index := o.next + i
	c := policy.Case{
		Effects:   s.effects[i],
		Remaining: remaining,
		Last:      index == len(o.txs)-1 && !slices.Contains(s.effects, nil),
		Approved:  o.approvedEffects(index),
		Floored:   func(solana.PublicKey) bool { return o.MayGetFloors() },
	}
	if !o.terms.Sequential {
		c.Beside = slices.Concat(s.effects[:i], s.effects[i+1:])
	}
	return CheckedTx{
		Verdict: o.limits.Judge(c), tx: s.txs[i], index: index,
		NewBlockhash: s.txs[i].Message.RecentBlockhash != o.proposedBlockhash(index),
		LastValid:    o.blockhash.LastValid,
	}
}

// bind gives a transaction the bounds of a plan. Its verdict then counts on floors only where those are enforced,
// and not at all if it is fixed. It must also have the bounds that policy requires, and that the approver was told of.
func (o Order) bind(tx CheckedTx, plan *floor.Plan) (CheckedTx, []policy.Violation) {
	bounds := plan.Bounds()
	if tx.Fixed {
		bounds = floor.FixedBounds(tx.Verdict)
	}
	tx.Bounds = bounds
	alone, violations := o.besideRelative(tx.Effects)
	tx.Alone = alone || plan.Alone()
	if o.MayGetFloors() && len(tx.Effects.Inflows)+len(tx.Effects.RentAtRisk) > 0 {
		c := tx.Case
		c.Floored = func(asset solana.PublicKey) bool {
			return !tx.Fixed && record.IsEnforced(bounds, record.BoundSpend, asset)
		}
		tx.Verdict = o.limits.Judge(c)
	}
	violations = slices.Concat(tx.Violations, violations)
	for _, b := range slices.Concat(bounds, o.lostPins(tx)) {
		enforceable := b.Kind != record.BoundRecipients && b.Kind != record.BoundUnseen
		required := enforceable && o.limits.Policy.Floors == policy.FloorsRequired
		promised := record.IsEnforced(o.approvedBounds(tx.index), b.Kind, b.Asset)
		if !b.Enforced && (required || promised) {
			violations = append(violations, unenforced(b, tx.Effects))
		}
	}
	return tx, violations
}

// unenforced is the violation for a bound that must be enforced, and is not.
func unenforced(b record.Bound, e *simulate.Effects) policy.Violation {
	return policy.Violation{
		Code: policy.CodeFloorsUnavailable, Asset: b.Asset,
		Message: fmt.Sprintf("Blocked: the network itself must check %s, and it can't be made to, because %s.",
			record.NameOf(b, e), b.Why),
	}
}

// lostPins returns the places in programs' accounts that the approver was told are pinned, and that no longer are.
func (o Order) lostPins(tx CheckedTx) (lost []record.Bound) {
	for _, b := range o.approvedBounds(tx.index) {
		if b.Kind == record.BoundControl && !b.Asset.IsZero() && !record.IsEnforced(tx.Bounds, b.Kind, b.Asset) {
			lost = append(lost, record.Bound{Kind: b.Kind, Asset: b.Asset, Why: "that check no longer fits"})
		}
	}
	return lost
}
