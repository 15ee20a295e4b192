package journal

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// An Idempotency is a request's idempotency key. The zero value stands for none.
type Idempotency struct {
	// RowKey comes from [rows.RetryKey]. Fingerprint is equal for a request and its retry.
	RowKey, Fingerprint string
	// CanExecute reports whether this guard could still execute a pending proposal.
	CanExecute func(*rows.Proposal) bool
	// Undelivered comes from [rows.UndeliveredOf], for a request that has a delivery key.
	Undelivered string
}

// Terms returns the terms to propose, with who must approve them as the ledger now stands.
func (j *Journal) Terms(ctx context.Context, passed stage.Passed) (rows.Terms, error) {
	return read(ctx, j, func(tx *journalTx) rows.Terms {
		return passed.Terms(tx.standing(passed.Order(), passed.Txs(), passed.MostSpent()))
	})
}

// NewProposal makes the row for complete terms, which gives them their id.
func (j *Journal) NewProposal(terms rows.Terms, key Idempotency) (*rows.Proposal, error) {
	encoded, err := json.Marshal(terms)
	if err != nil {
		return nil, err
	}
	until := terms.Expires.Add(j.retention(key.RowKey != ""))
	row := &rows.Proposal{Encoded: encoded, Until: until, RetryKey: key.RowKey}
	row.Undelivered = undeliveredLists(terms, key.Undelivered)
	return row, row.Parse()
}

// DryRun makes the ledger's checks of a proposal, and stores only a note.
func (j *Journal) DryRun(ctx context.Context, passed stage.Passed) error {
	return j.update(ctx, func(tx *journalTx) error {
		r := passed.Record(record.EventNote)
		r.Detail = "a dry run"
		tx.recordLimited(passed.Order().Limits().Policy, r)
		return tx.checkRoom(passed)
	})
}

// checkRoom refuses early what a person would be asked about in vain. It reserves nothing.
func (tx *journalTx) checkRoom(passed stage.Passed) error {
	order := passed.Order()
	if err := tx.checkMaySign(order.Limits().Policy, order.Terms().Identity); err != nil {
		return err
	}
	return tx.checkBudgets(order, passed.Txs())
}

// Propose stores a proposal and returns it. If a racing retry came first, it returns that one instead.
func (j *Journal) Propose(
	ctx context.Context, passed stage.Passed, row *rows.Proposal, key Idempotency,
) (proposal *record.Proposal, err error) {
	snapshot := passed.Order().Limits().Policy
	err = j.update(ctx, func(tx *journalTx) error {
		earlier, usable, err := tx.earlier(key)
		if err != nil {
			return err
		}
		if usable {
			proposal = tx.describe(earlier)
			return nil
		}
		if earlier != nil && tx.status(earlier) == record.StatusPending {
			tx.end(earlier, record.StatusRefused)
		}
		if err := tx.checkRepeat(row); err != nil {
			return err
		}
		if err := tx.checkRoom(passed); err != nil {
			return err
		}
		if err := tx.checkPendingRoom(row, snapshot.Approval.MaxPending); err != nil {
			return err
		}
		tx.tieKey(key, row)
		tx.setDelivery(row, record.NotDelivered)
		tx.Keep(rows.ProposalKey(row.ID), row, row.Until)
		tx.Keep(row.PendingKey(), row.Terms.Expires, row.Terms.Expires)
		r := passed.Record(record.EventProposed)
		r.Proposal = row.ID
		if row.Terms.Approval == policy.ByHost || row.Terms.Approval == policy.ByOperators {
			r.Status = record.StatusPending
		}
		tx.recordLimited(snapshot, r)
		proposal = tx.describe(row)
		return nil
	})
	return proposal, err
}

// maxUnexecuted bounds what one identity can leave in the ledger by proposing what needs no approval.
const maxUnexecuted = 1024

// checkPendingRoom refuses one more proposal than a person can be expected to look at. Those that need nobody don't
// count against that limit, and are not held to it.
func (tx *journalTx) checkPendingRoom(row *rows.Proposal, limit int) error {
	pending := tx.listPending(rows.PendingOf(row.Terms.Wallet, row.Terms.Identity))
	if len(pending) >= limit+maxUnexecuted {
		return refuse.Because(policy.CodeTooManyPending,
			"You have %d proposals that were never executed. "+
				"Execute them, cancel them or let them expire.", len(pending))
	}
	if row.Terms.Approval == policy.ByNobody || len(pending) < limit {
		return nil
	}
	waiting := 0
	for _, id := range pending {
		other := tx.proposal(id)
		if other != nil && other.Terms.Approval != policy.ByNobody {
			waiting++
		}
	}
	if waiting >= limit {
		return refuse.Because(policy.CodeTooManyPending,
			"You have %d proposals that wait for approval already. "+
				"Have them answered, cancel them or let them expire.", limit)
	}
	return nil
}

// listPending returns the ids of the proposals that are listed under a prefix, and ends those that have expired.
func (tx *journalTx) listPending(prefix string) (ids []string) {
	tx.Each(prefix, prefix+rows.End, func(key string, value []byte) {
		var expires time.Time
		if tx.Decode(key, value, &expires) && !tx.Now.After(expires) {
			ids = append(ids, rows.LastPart(key))
		} else if abandoned := tx.proposal(rows.LastPart(key)); abandoned != nil {
			tx.end(abandoned, record.StatusExpired)
		}
	})
	return ids
}

// tieKey makes an idempotency key lead to row, for as long as that is kept.
func (tx *journalTx) tieKey(key Idempotency, row *rows.Proposal) {
	if key.RowKey == "" {
		return
	}
	var old rows.Retry
	if tx.Get(key.RowKey, &old) {
		tx.Forget(key.RowKey, old.Until)
	}
	tx.Keep(key.RowKey, rows.Retry{Proposal: row.ID, Fingerprint: key.Fingerprint, Until: row.Until}, row.Until)
}

// Recall returns the id of the pending or executed proposal under an idempotency key, or "".
func (j *Journal) Recall(ctx context.Context, key Idempotency) (id string, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		row, usable, err := tx.earlier(key)
		if usable {
			id = row.ID
		}
		return err
	})
	return id, err
}

// Renewable returns the id of the pending proposal that new terms renew, or "". An approved one comes first.
func (j *Journal) Renewable(ctx context.Context, terms rows.Terms) (string, error) {
	return read(ctx, j, func(tx *journalTx) (id string) {
		prefix := rows.PendingOf(terms.Wallet, terms.Identity)
		tx.Each(prefix, prefix+rows.End, func(key string, _ []byte) {
			row, err := tx.pending(rows.LastPart(key))
			isSame := err == nil && row.Terms.Renewal == terms.Renewal && row.Terms.Policy == terms.Policy
			if isSame && (id == "" || len(row.Endorsements) > 0) {
				id = row.ID
			}
		})
		return id
	})
}

// earlier finds the proposal under a key. It is usable if it was executed or still can be.
// One that ended with nothing signed frees its key for a retry.
func (tx *journalTx) earlier(key Idempotency) (row *rows.Proposal, usable bool, err error) {
	var tie rows.Retry
	if key.RowKey == "" || !tx.Get(key.RowKey, &tie) {
		return nil, false, nil
	}
	if tie.Fingerprint != key.Fingerprint {
		return nil, false, refuse.Because(policy.CodeIdempotencyConflict,
			"This idempotency key belongs to an earlier request with other arguments, which may have paid. "+
				"Repeat that request exactly to see its result. Use a new key only for a payment that is really new.")
	}
	row = tx.proposal(tie.Proposal)
	switch {
	case row == nil:
		return nil, false, nil
	case row.Executed:
		return row, !tx.neverSigned(row), nil
	}
	return row, tx.status(row) == record.StatusPending && key.CanExecute(row), nil
}

// neverSigned reports whether an executed proposal has ended with no signature, as when its process died in between.
func (tx *journalTx) neverSigned(row *rows.Proposal) bool {
	mayExist := func(a *rows.Attempt) bool { return a.Signed || a.Status != record.StatusFailed }
	return len(row.Attempts) > 0 && !slices.ContainsFunc(tx.attempts(row), mayExist)
}
