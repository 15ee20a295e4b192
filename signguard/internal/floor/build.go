package floor

import (
	"errors"
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/simulate"
)

const (
	maxCalls   = 64   // that the runtime runs in one transaction, inner ones included
	limitUnits = 300  // for the instruction that sets a compute limit
	pinUnits   = 2000 // for one plain assertion
)

// mostRentPerByte is the highest rate that a cluster has had. It is charged for accountOverhead besides the data.
const (
	mostRentPerByte = 6960
	accountOverhead = 128
)

// Why a transaction can't take its floors. Each ends the sentence "The account can't be covered, as".
var (
	errNoRoom  = errors.New("the transaction has no room")
	errTooDear = errors.New("it would raise the fee past what is allowed")
)

// An addition is the instructions of some floors, and what they need.
type addition struct {
	wire.Addition
	units      uint64
	innerCalls int // at most
}

// built is a transaction with floors.
type built struct {
	tx    *wire.Tx // nil if there are no floors
	frame observe.Frame
	fee   uint64 // what the wallet is expected to pay for it
}

// build is assemble at the fee that can be foreseen, which must fit.
func (p *Plan) build(floors []floor, places []simulate.Place) (built, error) {
	result, err := p.assemble(floors, places, p.effects.Fee)
	if err != nil || result.tx == nil {
		return result, err
	}
	result.fee = p.feeFor(result.tx)
	extraFee := amount.Sub(result.fee, p.effects.Fee)
	if extraFee > 0 && (exposure{dust: extraFee}).room(p.verdict, p.share, simulate.SOL).Loss() > 0 {
		return built{}, errTooDear
	}
	return result, nil
}

// assemble adds floors to the original transaction, or says why they don't fit.
func (p *Plan) assemble(floors []floor, places []simulate.Place, fee uint64) (built, error) {
	if len(floors) == 0 {
		return built{fee: fee}, nil
	}
	a := p.kind.instructions(p.effects, floors, fee)
	for _, place := range places {
		a.After = slices.Insert(a.After, 0, lighthouse.AssertKey(place.Account, place.Offset, place.Holder))
		a.units += pinUnits
	}
	tx, err := p.original.Surround(p.effects.Accounts, a.Addition, uint32(p.unitLimit(a.units)))
	if errors.Is(err, wire.ErrTooLarge) {
		return built{}, errNoRoom
	}
	if err != nil {
		return built{}, err
	}
	added := len(tx.Message.Instructions) - len(p.original.Message.Instructions)
	if len(p.effects.Calls)+added+a.innerCalls > maxCalls {
		return built{}, errNoRoom
	}
	return built{tx, observe.Frame{Before: len(a.Before), After: added - len(a.Before), Notes: a.Writable}, fee}, nil
}

// unitLimit returns the compute limit for the transaction with floors that need so many units,
// or 0 if it need set none.
func (p *Plan) unitLimit(need uint64) uint64 {
	budget := p.original.Budget()
	used := p.effects.ComputeUnits
	var units uint64
	switch {
	case budget.HasUnits:
		// The original instructions keep a tenth to spare, if they had it.
		units = max(budget.Units, min(budget.Units, used+used/10)+need)
	case budget.Price > 0:
		// Each added instruction would raise the default limit, and the fee with it.
		units = used + used/5 + need + limitUnits
	}
	return min(units, wire.MaxUnits)
}

// feeFor foresees what the wallet pays for the transaction with floors: the simulated fee, and the price of a higher
// limit. A cluster may charge otherwise, so only a simulation of the result decides. See [Plan.WithFee].
func (p *Plan) feeFor(tx *wire.Tx) uint64 {
	was := p.original.Budget()
	if p.effects.Signers[0] != p.effects.Wallet || !was.HasUnits {
		return p.effects.Fee
	}
	return amount.Of(p.effects.Fee).Add(was.PriorityFee(tx.Budget().Units)).Sub(was.PriorityFee(was.Units)).Gain()
}
