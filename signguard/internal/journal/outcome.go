package journal

import (
	"cmp"
	"context"
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// OpenPage is how many unsettled attempts are read at a time.
const OpenPage = 256

// Open returns some of a wallet's unsettled attempts, oldest first. from is empty for the first ones.
// next is what to pass for the following ones, or empty at the end.
func (j *Journal) Open(ctx context.Context, scope, from string) (open []*rows.Attempt, next string, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		prefix := rows.OpenOf(scope)
		keys, _ := tx.Scan(cmp.Or(from, prefix), prefix+rows.End, OpenPage)
		for _, key := range keys {
			if a := tx.attempt(rows.LastPart(key)); a != nil {
				open = append(open, a)
			}
		}
		if len(keys) == OpenPage {
			next = rows.After(keys[OpenPage-1])
		}
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	return open, next, nil
}

// Reread returns an attempt as it is stored, or nil, and whether signing is frozen.
func (j *Journal) Reread(ctx context.Context, id string) (a *rows.Attempt, frozen bool, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		a = tx.attempt(id)
		frozen = tx.frozen() != nil || a != nil && tx.Get(rows.FrozenPrefix+a.Identity, new(record.Freeze))
		return nil
	})
	return a, frozen, err
}

// News is an attempt with what the chain said of it, and what it bought.
type News struct {
	*rows.Attempt
	Bought policy.Amounts
}

// savePage keeps an update short, since every other one waits for it.
const savePage = 64

// Save stores news, except of an attempt with which another process has got further.
func (j *Journal) Save(ctx context.Context, news ...News) (first error) {
	for page := range slices.Chunk(news, savePage) {
		first = cmp.Or(first, j.updateAnyway(ctx, func(tx *journalTx) error {
			for _, n := range page {
				tx.save(n.Attempt, n.Bought)
			}
			return nil
		}))
	}
	return first
}

func (tx *journalTx) save(a *rows.Attempt, bought policy.Amounts) {
	stored := tx.attempt(a.ID)
	if stored == nil || stored.Settled || stored.Signed != a.Signed || stored.Slot > 0 && a.Slot == 0 {
		return
	}
	if !stored.HoldsWallet() { // what has let go stays so
		a.Turn = ""
		a.Shares = false
	}
	if a.Settled {
		a.Message = nil
		tx.compareBatch(a)
		tx.close(a, stored.Charged)
		for _, mint := range assets.Sorted(amount.NonZero(bought)) {
			tx.addPurchase(a, mint, bought[mint])
		}
	} else {
		tx.Put(rows.AttemptKey(a.ID), a)
	}
	if stored.HoldsWallet() && !a.HoldsWallet() {
		tx.noteLetGo(a, stored.Turn != "")
	}
	if a.Settled || a.Status != stored.Status || a.Expired != stored.Expired {
		tx.record(a.Record(record.EventOutcome))
	}
	if a.Overran {
		tx.haltAfter(a)
	}
}

// compareBatch catches transactions that each stayed within the batch's slack, and together took more than it.
func (tx *journalTx) compareBatch(a *rows.Attempt) {
	if a.Promise == nil || a.Overran || len(a.Left) == 0 {
		return
	}
	row := tx.proposal(a.Proposal)
	if row == nil || row.Terms.Sequential || len(row.Attempts) < 2 {
		return
	}
	var left, reserved policy.Amounts
	for _, other := range tx.attempts(row) {
		if other.ID == a.ID {
			other = a
		}
		if other.Promise != nil {
			left = amount.Total(left, other.Left)
			reserved = amount.Total(reserved, other.Promise.Reserved)
		}
	}
	for _, asset := range assets.Sorted(a.Left) {
		if left[asset] > reserved[asset] {
			a.Overran = true
			a.Overspent(asset, left[asset], reserved[asset])
		}
	}
}

// attempts returns a proposal's attempts. Nothing is known of one whose row is gone.
func (tx *journalTx) attempts(row *rows.Proposal) (list []*rows.Attempt) {
	for _, id := range row.Attempts {
		list = append(list, cmp.Or(tx.attempt(id), &rows.Attempt{Status: record.StatusUnknown, Settled: true}))
	}
	return list
}

// receipt calls the rest of a sequence unsent only once its lease has run out, when nobody can sign it any more.
func (tx *journalTx) receipt(row *rows.Proposal) *record.Receipt {
	stopped := row.Stopped
	if tx.Now.After(row.BusyUntil) {
		stopped = cmp.Or(stopped, "the process that was sending the sequence stopped")
	}
	return NewReceipt(row.ID, row.Approver, len(row.Terms.Transactions), tx.attempts(row), stopped)
}

// NewReceipt describes count transactions, of which the first have attempts.
// The others are unknown while a sequence is running, and stopped is then empty.
func NewReceipt(id, approver string, count int, attempts []*rows.Attempt, stopped string) *record.Receipt {
	r := &record.Receipt{Proposal: id, Approver: approver, Status: record.StatusApproved}
	has := map[record.Status]bool{}
	for i := range count {
		outcome := record.Outcome{Status: record.StatusNotSent, Error: stopped}
		if i < len(attempts) {
			outcome = attempts[i].Outcome()
		} else if stopped == "" {
			outcome.Status = record.StatusUnknown
		}
		r.Outcomes = append(r.Outcomes, outcome)
		has[outcome.Status] = true
	}
	// The receipt claims no more than its least certain outcome does.
	switch {
	case has[record.StatusUnknown]:
		r.Status = record.StatusUnknown
	case has[record.StatusSigned]:
		r.Status = record.StatusSigned
	case has[record.StatusFailed], has[record.StatusNotSent]:
		r.Status = record.StatusFailed
	case has[record.StatusLanded]:
		r.Status = record.StatusLanded
	}
	return r
}
