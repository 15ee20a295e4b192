package floor

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// A program can read the transaction that it runs in, so an added instruction can change what it does without
// failing it. A mint's bot tax takes its payment and mints nothing unless the mint is the last instruction.

// WithoutFloors returns the effects of the plan's transaction, less the floors' own calls.
// They are the guard's, so the policy's list of programs doesn't apply to them.
func (p *Plan) WithoutFloors(e *simulate.Effects) *simulate.Effects {
	rest := *e
	rest.Calls = slices.DeleteFunc(slices.Clone(e.Calls), func(c simulate.Call) bool {
		return p.frame.Holds(c.Parent, len(p.tx.Message.Instructions))
	})
	rest.Programs = p.effects.Programs
	rest.Fixed = p.effects.Fixed
	rest.Reassignable = p.effects.Reassignable
	return &rest
}

// SameSteps reports whether two simulations make the same calls, create the same accounts, move the same assets
// the same way, and hand over the same powers. Prices don't change any of that.
func SameSteps(a, b *simulate.Effects) bool {
	tag := func(c simulate.Call) string { return string(c.Data[:min(1, len(c.Data))]) }
	sameCall := func(x, y simulate.Call) bool {
		return x.Program == y.Program && x.Inner == y.Inner && tag(x) == tag(y)
	}
	sameWay := func(x, y simulate.Change) bool {
		return x.Asset == y.Asset && (x.In > 0) == (y.In > 0) && (x.Out > 0) == (y.Out > 0)
	}
	samePower := func(x, y simulate.Control) bool {
		x.Lamports = y.Lamports // anyone can add to an account's balance
		return x == y
	}
	return slices.EqualFunc(steps(a), steps(b), sameCall) &&
		slices.EqualFunc(a.Changes, b.Changes, sameWay) &&
		slices.EqualFunc(a.Controls, b.Controls, samePower) &&
		sameSet(a.Rent, b.Rent, func(x, y simulate.Rent) bool { return x.Account == y.Account })
}

// steps leaves out the calls that open an associated account, since it may have been opened before.
func steps(e *simulate.Effects) []simulate.Call {
	opens := map[int]bool{}
	for _, c := range e.Calls {
		if !c.Inner && c.Program == solana.SPLAssociatedTokenAccountProgramID {
			opens[c.Parent] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(e.Calls), func(c simulate.Call) bool { return c.Inner && opens[c.Parent] })
}

// SameResult reports whether two simulations end alike. From one slot they must do so exactly. From two,
// amounts may be 1% apart, and other people's accounts may hold anything.
func SameResult(a, b *simulate.Effects) bool {
	exact := a.Slot == b.Slot
	near := func(x, y uint64) bool {
		return x == y || !exact && max(x, y)-min(x, y) <= amount.Share(max(x, y), 1, 100)
	}
	sameChange := func(x, y simulate.Change) bool {
		return x.Asset == y.Asset && near(x.In, y.In) && near(x.Out, y.Out)
	}
	sameGain := func(x, y simulate.Recipient) bool {
		return x.Asset == y.Asset && x.Account == y.Account && x.Owner == y.Owner && near(x.Amount, y.Amount)
	}
	return slices.EqualFunc(a.Changes, b.Changes, sameChange) &&
		sameSet(a.Recipients, b.Recipients, sameGain) &&
		(!exact || a.Residue == b.Residue)
}

// sameSet ignores order, since floors can move an account within the transaction.
func sameSet[T any](a, b []T, same func(x, y T) bool) bool {
	missing := func(x T) bool { return !slices.ContainsFunc(b, func(y T) bool { return same(x, y) }) }
	return len(a) == len(b) && !slices.ContainsFunc(a, missing)
}
