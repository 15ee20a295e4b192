package journal

import (
	"context"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// A Room is a budget, and when more of it is next left. That is zero if none is used, or if it can't be told cheaply.
type Room struct {
	record.BudgetUse
	Returns time.Time
}

// Rooms returns every budget of a wallet.
func (j *Journal) Rooms(ctx context.Context, scope string, p *policy.Policy) ([]Room, error) {
	return read(ctx, j, func(tx *journalTx) (list []Room) {
		for _, use := range tx.budgets(scope, p, p.Holders()...) {
			room := Room{BudgetUse: use}
			if use.Used > 0 {
				overdrawn := use.Used - min(use.Used, use.Max)
				room.Returns, _ = tx.Frees(rows.Meter(scope, use.Identity, use.Asset), use.Window, overdrawn+1)
			}
			list = append(list, room)
		}
		return list
	})
}
