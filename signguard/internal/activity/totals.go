package activity

import (
	"cmp"
	"maps"
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
)

// A Total is what one group of movements did with one asset.
type Total struct {
	// Group is what the movements have in common.
	Group string
	// Count is how many of them took some of the asset.
	Count int
	// Left includes Unconfirmed, of which the chain has not said whether it left. Fees are apart, and only in SOL.
	// A sum is priced only if all of its parts are.
	Left, Unconfirmed, Fees, Arrived Quantity
}

// Totals adds movements up by asset, within the groups that a function names. They are sorted by both.
func Totals(movements []Movement, groupOf func(Movement) string) []Total {
	totals := map[[2]string]*Total{}
	of := func(m Movement, q Quantity) *Total {
		key := [2]string{groupOf(m), q.Name}
		if totals[key] == nil {
			none := Quantity{Asset: q.Asset, Name: q.Name, Decimals: q.Decimals, IsPriced: true}
			totals[key] = &Total{Group: key[0], Left: none, Unconfirmed: none, Fees: none, Arrived: none}
		}
		return totals[key]
	}
	for _, m := range movements {
		if m.Left.Units > 0 {
			t := of(m, m.Left)
			t.Count++
			t.Left.add(m.Left)
			if !m.IsConfirmed() {
				t.Unconfirmed.add(m.Left)
			}
		}
		if m.Fee.Units > 0 {
			of(m, m.Fee).Fees.add(m.Fee)
		}
		for _, q := range m.Arrived {
			of(m, q).Arrived.add(q)
		}
	}
	var list []Total
	byName := func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }
	for _, key := range slices.SortedFunc(maps.Keys(totals), byName) {
		list = append(list, *totals[key])
	}
	return list
}

func (q *Quantity) add(more Quantity) {
	q.Units = amount.Add(q.Units, more.Units)
	q.Dollars = amount.Add(q.Dollars, more.Dollars)
	q.IsPriced = q.IsPriced && more.IsPriced
}
