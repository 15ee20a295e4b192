package signguard

import (
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// A program can read the transaction that it runs in, so an appended instruction can change what it does without
// failing it. A mint's bot tax takes its payment and mints nothing unless the mint is the last instruction.

// sameSteps reports whether two simulations make the same calls, create the same accounts, move the same assets
// the same way, and hand over the same powers. Prices don't change any of that.
func sameSteps(a, b *simulate.Effects) bool {
	sameCall := func(x, y simulate.Call) bool {
		return x.Program == y.Program && x.Inner == y.Inner && string(x.Data[:min(1, len(x.Data))]) == string(y.Data[:min(1, len(y.Data))])
	}
	sameWay := func(x, y simulate.Change) bool {
		return x.Asset == y.Asset && (x.In > 0) == (y.In > 0) && (x.Out > 0) == (y.Out > 0)
	}
	return slices.EqualFunc(a.Calls, b.Calls, sameCall) &&
		slices.EqualFunc(a.Changes, b.Changes, sameWay) &&
		slices.EqualFunc(a.Controls, b.Controls, samePower) &&
		sameSet(a.Rent, b.Rent, func(x, y simulate.Rent) bool { return x.Account == y.Account })
}

// sameResult reports whether two simulations end alike. From one slot they must do so exactly. From two,
// amounts may be 1% apart, and other people's accounts may hold anything.
func sameResult(a, b *simulate.Effects) bool {
	exact := a.Slot == b.Slot
	near := func(x, y uint64) bool {
		return x == y || !exact && max(x, y)-min(x, y) <= amount.Share(max(x, y), 1, 100)
	}
	sameChange := func(x, y simulate.Change) bool { return x.Asset == y.Asset && near(x.In, y.In) && near(x.Out, y.Out) }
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
