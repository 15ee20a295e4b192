package journal

import (
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// remainders returns what the transactions would leave of the tightest budget of each asset that they spend.
// A budget of SOL is left out if it only pays the fees, and there is another to show.
func (tx *journalTx) remainders(order stage.Order, txs []stage.CheckedTx) (list []record.Remainder) {
	need := needs(txs)
	for _, use := range tx.budgetsOf(order) {
		r := record.Remainder{
			Asset: use.Asset, Identity: use.Identity, Window: use.Window,
			Max: use.Max, Need: need[use.Asset], Left: amount.Sub(use.Left, need[use.Asset]),
		}
		i := slices.IndexFunc(list, func(other record.Remainder) bool { return other.Asset == r.Asset })
		switch {
		case r.Need == 0:
		case i < 0:
			list = append(list, r)
		case r.Left < list[i].Left:
			list[i] = r
		}
	}
	if len(list) > 1 && order.Limits().Intent.Spend[simulate.SOL] == 0 {
		list = slices.DeleteFunc(list, func(r record.Remainder) bool { return r.Asset == simulate.SOL })
	}
	return list
}

// refresh counts what has been spent since a proposal was made.
func (tx *journalTx) refresh(scope string, list []record.Remainder) {
	for i, r := range list {
		used := tx.Used(rows.Meter(scope, r.Identity, r.Asset), r.Window)
		list[i].Left = amount.Sub(r.Max, amount.Add(used, r.Need))
	}
}
