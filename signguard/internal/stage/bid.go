package stage

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/floor"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A bid is what the guard would like to add to the compute budget of transactions that it alone signs and sends.
// It is added before the simulation that is judged, so the rules see its fee like any other.
type bid struct {
	price uint64 // in micro-lamports a unit
	// salt is a few more compute units. Equal payments on one blockhash are one transaction to the chain,
	// and this tells them apart.
	salt uint64
}

const (
	maxSalt = 4096
	// accountUnits is for an associated account that exists in the simulation, and must be created after all.
	accountUnits = 40_000
	// floorRoomUnits is what floors may add to the limit later, at the same price.
	floorRoomUnits = 100_000
)

// MaxPriorityFee returns the most that a bid may add to the fee of each transaction, under the policy in force.
func (o Order) MaxPriorityFee() uint64 {
	if !o.mayBid() {
		return 0
	}
	ceiling := cmp.Or(o.limits.Policy.MaxPriorityFee, new(policy.DefaultMaxPriorityFee))
	return min(o.terms.MaxPriorityFee, *ceiling)
}

// mayBid requires the policy to allow every instruction of the Compute Budget program.
func (o Order) mayBid() bool {
	p := o.limits.Policy
	isAllowed := !p.OnlyListedPrograms
	for _, program := range p.Programs {
		if program.ID == solana.ComputeBudget {
			isAllowed = len(program.Instructions) == 0
		}
	}
	return isAllowed && o.Refreshes() && len(o.txs) > 0
}

// Salted returns an order whose transactions differ from any equal ones, as far as they can be changed.
func (o Order) Salted() Order {
	o.bid.salt = 1 + rand.Uint64N(maxSalt)
	return o
}

// Bids reports whether the order offers a priority fee.
func (o Order) Bids() bool { return o.bid.price > 0 }

// PricedAt returns an order that offers at most price, from now on.
func (o Order) PricedAt(price uint64) Order {
	o.maxPrice = &price
	return o
}

// contested returns the accounts whose fees bear on the next transaction. Only a third party's program has busy ones.
func (o Order) contested() (accounts []solana.PublicKey) {
	tx := o.txs[o.next]
	if observe.AllStock(programsOf(tx)) {
		return nil
	}
	for i, key := range tx.Message.AccountKeys {
		if i >= len(tx.Signatures) && tx.Writable(i) {
			accounts = append(accounts, key)
		}
	}
	return accounts
}

func programsOf(tx *wire.Tx) (programs []solana.PublicKey) {
	for _, ix := range tx.Message.Instructions {
		programs = append(programs, tx.Program(ix))
	}
	return programs
}

// runWithBid simulates the order's index-th transaction with the bid, or else without. It returns the one that it ran.
func (s Simulated) runWithBid(ctx context.Context, tx *wire.Tx, index int) (*wire.Tx, *simulate.Effects, error) {
	o := s.order
	if o.bid != (bid{}) && o.mayBid() && !o.ahead {
		for _, basis := range []basisFunc{s.previewed, s.simulatedAgain} {
			bidding, effects, err := s.tryBid(ctx, tx, index, basis)
			if bidding != nil || err != nil {
				return bidding, effects, err
			}
		}
	}
	effects, err := s.run(ctx, tx)
	return tx, effects, err
}

// A basisFunc returns what a transaction does without a bid, or nil if it doesn't know.
type basisFunc func(ctx context.Context, tx *wire.Tx, index int) (*simulate.Effects, error)

// previewed saves a simulation where only stock programs run, since those don't look at what follows them.
// The preview comes from the ledger, so a false one can only make the bid fail its own simulation, or the rules.
func (s Simulated) previewed(_ context.Context, tx *wire.Tx, index int) (*simulate.Effects, error) {
	previews := s.order.terms.Preview.Effects
	isPlain := observe.AllStock(programsOf(tx)) && len(tx.Message.AddressTableLookups) == 0
	if !isPlain || index >= len(previews) || previews[index] == nil {
		return nil, nil
	}
	basis := *previews[index]
	basis.Accounts = tx.Message.AccountKeys
	basis.Calls = nil
	return &basis, nil
}

// simulatedAgain takes any blockhash, since an equal transaction may have landed on this one.
func (s Simulated) simulatedAgain(ctx context.Context, tx *wire.Tx, _ int) (*simulate.Effects, error) {
	s.simulation.Request.StaleBlockhash = true
	return s.run(ctx, tx)
}

// tryBid returns no transaction if the bid doesn't fit, fails, or changes what a program does.
func (s Simulated) tryBid(
	ctx context.Context, tx *wire.Tx, index int, basisOf basisFunc,
) (*wire.Tx, *simulate.Effects, error) {
	basis, err := basisOf(ctx, tx, index)
	if basis == nil {
		return nil, nil, err
	}
	bidding := s.order.withBid(tx, basis)
	if bidding == nil {
		return nil, nil, nil
	}
	effects, err := s.run(ctx, bidding)
	if refuse.In(err).Has(policy.CodeSimulationFailed) {
		return nil, nil, nil
	}
	if err != nil || basis.Calls != nil && !floor.SameSteps(withoutBudget(basis), withoutBudget(effects)) {
		return nil, nil, err
	}
	return bidding, effects, nil
}

func withoutBudget(e *simulate.Effects) *simulate.Effects {
	rest := *e
	isBudget := func(c simulate.Call) bool { return c.Program == solana.ComputeBudget }
	rest.Calls = slices.DeleteFunc(slices.Clone(e.Calls), isBudget)
	return &rest
}

// withBid returns tx with as much of the bid as is allowed, or nil if that is nothing.
// A transaction keeps a limit or a price of its own.
func (o Order) withBid(tx *wire.Tx, basis *simulate.Effects) *wire.Tx {
	own := tx.Budget()
	if tx.Signers()[0] != o.wallet || own.Price > 0 && !own.HasUnits { // a limit would change the fee of the latter
		return nil
	}
	units := own.Units
	if !own.HasUnits {
		units = unitsFor(tx, basis)
	}
	units = min(units+o.bid.salt, wire.MaxUnits)
	most := min(o.MaxPriorityFee(), o.spareOverhead())
	var price uint64
	if !tx.OffersPrice() {
		priced := units
		if o.MayGetFloors() && !observe.AllStock(basis.Programs) {
			priced += floorRoomUnits
		}
		price = min(o.bid.price, amount.Share(most, 1_000_000, priced))
	}
	if price == 0 && o.bid.salt == 0 {
		return nil
	}
	bidding, err := tx.WithBudget(basis.Accounts, uint32(units), price)
	if err != nil || addedFee(tx, bidding) > most { // a salt costs something at a price of the transaction's own
		return nil
	}
	return bidding
}

// unitsFor returns a compute limit with a quarter to spare, for state that changes before the transaction lands.
func unitsFor(tx *wire.Tx, basis *simulate.Effects) uint64 {
	const budgetUnits = 1000 // more than the bid's own instructions take
	used := min(basis.ComputeUnits, wire.MaxUnits)
	units := used + used/4 + budgetUnits
	for _, program := range programsOf(tx) {
		if program == solana.SPLAssociatedTokenAccountProgramID {
			units += accountUnits
		}
	}
	return units
}

// spareOverhead returns each transaction's share of the allowance that the preview left unused.
func (o Order) spareOverhead() uint64 {
	spare := *o.limits.Policy.Overhead
	for _, e := range o.terms.Preview.Effects {
		if e == nil {
			continue
		}
		spare = amount.Sub(spare, e.Fee)
		for _, rent := range slices.Concat(e.Rent, e.RentAtRisk) {
			spare = amount.Sub(spare, rent.Lamports)
		}
	}
	return spare / uint64(len(o.txs))
}

// addedFee returns how much higher the priority fee of changed is than that of original.
func addedFee(original, changed *wire.Tx) uint64 {
	was := original.Budget()
	now := changed.Budget()
	return amount.Sub(now.PriorityFee(now.Units), was.PriorityFee(was.Units))
}

// withAddedBudget returns approved effects as they would be with the bid, which is the guard's own.
func withAddedBudget(approved *simulate.Effects, original, bidding *wire.Tx) *simulate.Effects {
	e := *approved
	e.Fee = amount.Add(e.Fee, addedFee(original, bidding))
	if slices.Contains(programsOf(bidding), solana.ComputeBudget) && !slices.Contains(e.Programs, solana.ComputeBudget) {
		e.Programs = append(slices.Clone(e.Programs), solana.ComputeBudget)
	}
	return &e
}

// Added returns the compute limit and the priority fee that a bid gave the i-th transaction, floors included.
func (f Floored) Added(i int) (limit uint32, fee uint64) {
	final := f.txs[i]
	if f.order.bidding[final.index] == nil {
		return 0, 0
	}
	return uint32(final.tx.Budget().Units), addedFee(f.order.txs[final.index], final.tx)
}

// Overbid stops transactions whose floors took the priority fee past its ceiling, or past the allowance for overhead.
// At Price they would be within both.
type Overbid struct{ Price uint64 }

func (o *Overbid) Error() string {
	return fmt.Sprintf("a priority fee above %d micro-lamports a unit would be more than the policy allows", o.Price)
}

// checkCeiling holds the final bytes to the ceiling and the allowance, where the price is the guard's.
// It goes by their own verdict, since the preview that the price was chosen by may be out of date, or false.
func (f Floored) checkCeiling() error {
	var prices []uint64
	for i, final := range f.txs {
		limit, fee := f.Added(i)
		pastAllowance := final.Fees - final.Overhead
		most := min(f.order.MaxPriorityFee(), amount.Sub(fee, pastAllowance))
		if fee > most && !f.order.txs[final.index].OffersPrice() {
			prices = append(prices, amount.Share(most, 1_000_000, uint64(limit)))
		}
	}
	if len(prices) == 0 {
		return nil
	}
	return &Overbid{slices.Min(prices)}
}
