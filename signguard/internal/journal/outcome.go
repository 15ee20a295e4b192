package journal

import (
	"cmp"
	"context"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// openPage is how many unsettled attempts are read at a time.
const openPage = 32

// Open returns some of a wallet's unsettled attempts, oldest first. from is empty for the first ones.
// next is what to pass for the following ones, or empty at the end.
func (j *Journal) Open(ctx context.Context, scope, from string) (open []*rows.Attempt, next string, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		prefix := rows.OpenOf(scope)
		keys, _ := tx.Scan(cmp.Or(from, prefix), prefix+rows.End, openPage)
		for _, key := range keys {
			if a := tx.attempt(rows.LastPart(key)); a != nil {
				open = append(open, a)
			}
		}
		if len(keys) == openPage {
			next = rows.After(keys[openPage-1])
		}
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	return open, next, nil
}

// Save stores what the chain said of an attempt, unless another process has got further. heldTurn is the turn that
// the attempt held before that, and bought is what it bought.
func (j *Journal) Save(ctx context.Context, a *rows.Attempt, heldTurn string, bought policy.Amounts) error {
	return j.updateAnyway(ctx, func(tx *journalTx) error {
		stored := tx.attempt(a.ID)
		if stored == nil || stored.Settled || stored.Signed != a.Signed || stored.Slot > 0 && a.Slot == 0 {
			return nil
		}
		if heldTurn != "" && a.Turn == "" {
			tx.freeTurn(a.Wallet, heldTurn, a.Slot)
		}
		if a.Settled {
			tx.compareBatch(a)
			tx.close(a, stored.Charged)
			for _, mint := range assets.Sorted(amount.NonZero(bought)) {
				tx.addPurchase(a, mint, bought[mint])
			}
		} else {
			tx.Put(rows.AttemptKey(a.ID), a)
		}
		if a.Settled || a.Status != stored.Status || a.Expired != stored.Expired {
			tx.record(a.Record(record.EventOutcome))
		}
		if a.Overran {
			tx.haltAfter(a)
		}
		return nil
	})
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
