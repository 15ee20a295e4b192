package policy

import (
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// arrivalTolerance is how much less than simulated may arrive under [Intent.FromSimulation], in basis points.
const arrivalTolerance = 100

// CheckUndeclared returns an error if an intent declares amounts, and asks for the simulation's too.
func (i Intent) CheckUndeclared() error {
	if i.FromSimulation && len(i.Spend)+len(i.Receive) > 0 {
		return errors.New("request: an intent from the simulation can't declare a spend or an arrival too")
	}
	return nil
}

// Derive returns the limits with the Spend and Receive that the effects show; see [Intent.FromSimulation]. A step that
// could not be simulated is nil, and gets nothing to spend. mayGetFloors says whether floors may be added.
func (l Limits) Derive(all []*simulate.Effects, mayGetFloors bool) Limits {
	var items []solana.PublicKey
	// Rent is overhead only if its reclaimer is paid an asset that the intent names, so they are named first.
	l.Intent.Spend = Amounts{}
	for _, e := range all {
		if e == nil {
			continue
		}
		items = append(items, e.Items...)
		for _, c := range e.Changes {
			l.Intent.Spend[c.Asset] = amount.Add(l.Intent.Spend[c.Asset], c.Out)
		}
	}
	var spent, arrived Amounts
	for _, v := range l.countEach(all, mayGetFloors) {
		spent = amount.Total(spent, v.Spent)
		arrived = amount.Total(arrived, v.Arrived)
	}
	for asset, n := range arrived {
		arrived[asset] = n - amount.Share(n, arrivalTolerance, whole)
		if spent[asset] > 0 {
			delete(arrived, asset)
		}
	}
	for _, item := range items {
		delete(spent, item)
		delete(arrived, item)
	}
	l.Intent.Spend = amount.NonZero(spent)
	l.Intent.Receive = amount.NonZero(arrived)

	// Each part of a batch must bring its share of Receive, which a payment beside a swap doesn't.
	if len(all) > 1 && slices.ContainsFunc(l.countEach(all, mayGetFloors), (*Verdict).lacksItsShare) {
		l.Intent.Receive = nil
	}
	return l
}

// countEach counts a request's transactions in turn, with no rule and no demand of the policy's.
func (l Limits) countEach(all []*simulate.Effects, mayGetFloors bool) (verdicts []*Verdict) {
	l.Policy = new(*l.Policy)
	l.Policy.MaxSlippage = nil
	remaining := l.Whole()
	for _, e := range all {
		if e == nil {
			continue
		}
		v := count(l, Case{Effects: e, Remaining: remaining, Floored: func(solana.PublicKey) bool { return mayGetFloors }})
		verdicts = append(verdicts, v)
		remaining = v.Next()
	}
	return verdicts
}

func (v *Verdict) lacksItsShare() bool {
	for asset, due := range v.Due {
		if v.Arrived[asset] < due {
			return true
		}
	}
	return false
}
