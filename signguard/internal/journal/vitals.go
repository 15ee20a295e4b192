package journal

import (
	"context"
	"maps"
	"sync"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// Stops reports whether signing is frozen, and whether a wallet is halted.
func (j *Journal) Stops(ctx context.Context, scope string) (frozen, halted bool, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		frozen = tx.checkFreeze() != nil
		halted = tx.Get(rows.HaltPrefix+scope, new(record.Halt))
		return nil
	})
	return frozen, halted, err
}

// Vitals returns what a wallet has open.
func (j *Journal) Vitals(ctx context.Context, scope string, p *policy.Policy) (*record.Vitals, error) {
	v := new(record.Vitals)
	err := j.view(ctx, func(tx *journalTx) error {
		v.Budgets = tx.budgets(scope, p, p.Holders()...)
		pending := rows.PendingPrefix + scope + "/"
		tx.Each(pending, pending+rows.End, func(key string, _ []byte) {
			row := tx.proposal(rows.LastPart(key))
			if row != nil && tx.status(row) == record.StatusPending && row.Terms.Approval != policy.ByNobody {
				v.Pending++
			}
		})
		tx.Each(rows.OpenOf(scope), rows.OpenOf(scope)+rows.End, func(key string, _ []byte) {
			a := tx.attempt(rows.LastPart(key))
			switch {
			case a == nil:
			case a.Status == record.StatusUnknown:
				v.Unknown++
			case a.Status == record.StatusSigned:
				v.Signed++
			}
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return v, nil
}

// lowBudgets returns the budgets that a need takes down to a fifth or less.
func lowBudgets(budgets []record.BudgetUse, need policy.Amounts) (low []record.Remainder) {
	for _, use := range budgets {
		left := amount.Sub(use.Left, need[use.Asset])
		if use.Left > use.Max/5 && left <= use.Max/5 {
			low = append(low, record.Remainder{
				Asset: use.Asset, Identity: use.Identity, Window: use.Window,
				Max: use.Max, Need: need[use.Asset], Left: left,
			})
		}
	}
	return low
}

// decisions counts what this process has recorded, or would have but for a quota.
type decisions struct {
	mu     sync.Mutex
	counts map[record.Decision]uint64
}

func (d *decisions) count(r *record.Record) {
	var decision record.Decision
	switch {
	case r.Event == record.EventSigned, r.Event == record.EventLogin:
		decision.Verdict = "signed"
	case r.Event == record.EventProposed && r.Status == record.StatusPending:
		decision.Verdict = "pending"
	case r.Event == record.EventError:
		decision.Verdict = "error"
	case r.Event == record.EventRefused, r.Event == record.EventNote && r.Status == record.StatusRefused:
		decision.Verdict = "refused"
	default:
		return
	}
	if len(r.Violations) > 0 {
		decision.Code = r.Violations[0].Code
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.counts == nil {
		d.counts = map[record.Decision]uint64{}
	}
	d.counts[decision]++
}

// Decisions returns how often this process has made each decision.
func (j *Journal) Decisions() map[record.Decision]uint64 {
	j.decisions.mu.Lock()
	defer j.decisions.mu.Unlock()
	return maps.Clone(j.decisions.counts)
}
