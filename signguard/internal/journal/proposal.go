package journal

import (
	"cmp"
	"context"
	"time"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// proposal returns nil unless id names a row whose terms are valid, and have that digest.
func (tx *journalTx) proposal(id string) *rows.Proposal {
	row := new(rows.Proposal)
	if !digest.Is(id) || !tx.Get(rows.ProposalKey(id), row) || row.Parse() != nil || row.ID != id {
		return nil
	}
	return row
}

// errNoProposal is the same for a missing, an altered and another's proposal, so it tells an asker nothing.
func errNoProposal() error {
	return refuse.Because(policy.CodeProposalInvalid, "No proposal of yours has this id. Check it against the "+
		"earlier result. Old ones are forgotten, so this is no proof that nothing was paid.")
}

// status goes by the clock, so a proposal expires without anyone writing to its row.
func (tx *journalTx) status(row *rows.Proposal) record.Status {
	switch {
	case row.Executed:
		return tx.receipt(row).Status
	case row.Ended != "":
		return row.Ended
	case tx.Now.After(row.Terms.Expires):
		return record.StatusExpired
	}
	return record.StatusPending
}

func (tx *journalTx) describe(row *rows.Proposal) *record.Proposal {
	proposal := row.Terms.Proposal(row.ID)
	proposal.Status = tx.status(row)
	proposal.Endorsed = len(row.Endorsements) > 0
	proposal.Denial = denialOf(row)
	if row.Executed {
		proposal.Receipt = tx.receipt(row)
	}
	if proposal.Status == record.StatusPending {
		tx.refresh(row.Terms.Wallet, proposal.Budgets)
	}
	return proposal
}

// pending returns the proposal if it can still be approved and executed.
func (tx *journalTx) pending(id string) (*rows.Proposal, error) {
	row := tx.proposal(id)
	return row, tx.checkPending(row)
}

// checkPending is what makes a proposal execute once: the update that reserves for it runs this, and marks it.
func (tx *journalTx) checkPending(row *rows.Proposal) error {
	switch {
	case row == nil:
		return errNoProposal()
	case row.Executed:
		return refuse.Because(policy.CodeProposalInvalid,
			"This proposal has been executed already. Ask for its status, and don't pay again.")
	case row.Ended == record.StatusDenied:
		return refuse.Because(policy.CodeApprovalDenied,
			"This proposal was denied.%s Don't ask again unless the user wants you to.", spell.Denial(denialOf(row)))
	case tx.status(row) != record.StatusPending:
		return refuse.Because(policy.CodeProposalInvalid,
			"This proposal has expired or was withdrawn. Nothing was signed for it, and nothing will be.")
	}
	return nil
}

// Load returns the asker's pending proposal. frozen is the refusal that it would meet, if signing is frozen.
func (j *Journal) Load(
	ctx context.Context, id string, asker Asker, p *policy.Policy,
) (row *rows.Proposal, frozen, err error) {
	err = j.view(ctx, func(tx *journalTx) (err error) {
		frozen = tx.checkMaySign(p, asker.Identity)
		row, err = tx.lookup(id, asker)
		if err != nil {
			return err
		}
		return tx.checkPending(row)
	})
	return row, frozen, err
}

// Status returns the asker's proposal as it stands under the policy p, and its attempts. id may be only its start.
func (j *Journal) Status(
	ctx context.Context, id string, asker Asker, p *policy.Policy,
) (proposal *record.Proposal, attempts []*rows.Attempt, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		row, err := tx.lookupByPrefix(id, asker)
		if err != nil {
			return err
		}
		proposal = tx.describeUnder(row, p)
		attempts = tx.attempts(row)
		return nil
	})
	return proposal, attempts, err
}

// unusedProposal returns the order's proposal, if the order's next transactions are the ones that it waits for.
// It returns nil for an order that has none.
func (tx *journalTx) unusedProposal(order stage.Order) (*rows.Proposal, error) {
	if order.ID() == "" {
		return nil, nil
	}
	if order.Next() == 0 {
		return tx.pending(order.ID())
	}
	row := tx.proposal(order.ID())
	if row == nil || len(row.Attempts) != order.Next() || tx.Now.After(row.BusyUntil) {
		return nil, refuse.Because(policy.CodeProposalInvalid,
			"The sequence took too long, so the rest was not signed. Don't repeat the steps that have landed.")
	}
	return row, nil
}

// sequenceLease is how long after one step of a sequence the next may be signed.
const sequenceLease = 5 * time.Minute

// useUp marks a proposal as executed, by the given attempts.
func (tx *journalTx) useUp(row *rows.Proposal, order stage.Order, attempts []string) {
	if order.Next() == 0 {
		tx.Forget(row.PendingKey(), row.Terms.Expires)
	}
	row.Executed = true
	row.Approver = order.Approver()
	row.Attempts = append(row.Attempts, attempts...)
	row.BusyUntil = tx.Now.Add(sequenceLease)
	tx.Put(rows.ProposalKey(row.ID), row)
}

// UseApproval uses up the approval of an action, which has nothing to sign.
func (j *Journal) UseApproval(ctx context.Context, order stage.Order) error {
	if order.Approver() == "" {
		return errNoProposal()
	}
	return j.update(ctx, func(tx *journalTx) error {
		if err := tx.checkMaySign(order.Limits().Policy, order.Terms().Identity); err != nil {
			return err
		}
		row, err := tx.pending(order.ID())
		if err != nil {
			return err
		}
		tx.useUp(row, order, nil)
		tx.record(order.Record(record.EventApproved))
		return nil
	})
}

// StopSequence notes why a sequence ended early.
func (j *Journal) StopSequence(ctx context.Context, id, why string) {
	j.tidyUp(ctx, "record the end of a sequence", func(tx *journalTx) {
		if row := tx.proposal(id); row != nil {
			row.Stopped = why
			row.BusyUntil = time.Time{}
			tx.Put(rows.ProposalKey(id), row)
		}
	})
}

// Void is [Journal.RecordFailure] for a refusal that ends the proposal with the given id. If that is no longer
// pending, it says so instead: another caller may have executed it, whose payment is why this one was refused.
func (j *Journal) Void(ctx context.Context, id string, p *policy.Policy, r *record.Record, why *policy.Refusal) error {
	status := record.StatusRefused
	if why.Has(policy.CodeApprovalDenied) {
		status = record.StatusDenied
	}
	var overtaken error
	err := j.recordFailure(ctx, p, r, why, func(tx *journalTx) {
		row := tx.proposal(id)
		overtaken = tx.checkPending(row)
		if overtaken == nil {
			tx.end(row, status)
		}
	})
	return cmp.Or(overtaken, err)
}

// Cancel ends the asker's proposal. It returns nil only if nothing was signed for it, and nothing ever will be.
func (j *Journal) Cancel(ctx context.Context, id string, asker Asker, p *policy.Policy) error {
	return j.updateAnyway(ctx, func(tx *journalTx) error {
		row, err := tx.lookup(id, asker)
		switch {
		case err != nil:
			return err
		case row.Executed:
			return tx.checkPending(row)
		case row.Ended != "":
			return nil
		}
		tx.end(row, record.StatusRefused)
		r := row.Terms.Record(record.EventRefused, id)
		r.Detail = "its requester cancelled it"
		tx.recordLimited(p, r)
		return nil
	})
}

// end closes a proposal for which nothing was signed.
func (tx *journalTx) end(row *rows.Proposal, status record.Status) {
	tx.Forget(row.PendingKey(), row.Terms.Expires)
	tx.setDelivery(row, record.Delivered) // nothing was paid, so a repeat is harmless
	row.Ended = status
	tx.Put(rows.ProposalKey(row.ID), row)
	if tx.Volatile {
		tx.keepAmongLatest(row.ID)
	}
}

// keepAmongLatest lets an ended proposal push out the oldest.
// Ending proposals costs a requester nothing, so a ledger in memory keeps only so many.
func (tx *journalTx) keepAmongLatest(id string) {
	const kept = 256
	var count int64
	tx.Get(rows.EndedCountKey, &count)
	tx.Put(rows.EndedCountKey, count+1)
	var oldestID string
	tx.Get(rows.EndedKey(count%kept), &oldestID)
	tx.Put(rows.EndedKey(count%kept), id)

	oldest := tx.proposal(oldestID)
	if oldest == nil {
		return
	}
	tx.Forget(rows.ProposalKey(oldestID), oldest.Until)
	var tie rows.Retry
	if oldest.RetryKey != "" && tx.Get(oldest.RetryKey, &tie) && tie.Proposal == oldestID {
		tx.Forget(oldest.RetryKey, tie.Until)
	}
}
