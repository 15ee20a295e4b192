package stage

import (
	"github.com/signsafe/signsafe/signguard/internal/floor"
	"github.com/signsafe/signsafe/signguard/policy"
)

// plan chooses the floors for one transaction. See [floor.New] for generous.
func (s Simulated) plan(tx CheckedTx, generous bool) *floor.Plan {
	o := s.order
	switch {
	case !o.MayGetFloors():
		return floor.None(tx.Verdict, o.whyNoFloors())
	case tx.Fixed && !o.asksForFloors():
		return floor.None(tx.Verdict, "it needs none")
	}
	return floor.New(tx.tx, tx.Verdict, generous)
}

// asksForFloors reports a caller who sends the transaction itself, and expects to get it back with floors.
func (o Order) asksForFloors() bool { return o.keyless || o.terms.SignOnly && o.limits.Intent.Floors }

// MayGetFloors reports whether floors are appended to the order's transactions, as far as they need them and they fit.
func (o Order) MayGetFloors() bool { return o.whyNoFloors() == "" }

// whyNoFloors says why the transactions may not be rewritten, or is empty.
// It depends on no simulation, so no program has a say in it.
func (o Order) whyNoFloors() string {
	switch {
	case o.limits.Policy.Floors == policy.FloorsOff:
		return "policy has floors off"
	case !o.onlyOurs:
		return "another party signs, so the transaction can't be changed"
	case o.terms.SignOnly && !o.limits.Intent.Floors:
		return "the caller sends it, and didn't ask for floors"
	case len(o.txs) > 1 && !o.terms.Sequential:
		return "the transactions of a batch would break each other's floors"
	case o.usesNonce():
		return "it never expires, so it would hold the wallet's turn for good"
	}
	return ""
}
