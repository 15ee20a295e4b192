package journal

import (
	"context"
	"slices"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// Pending lists every wallet's proposals that can still be executed, soonest to expire first.
func (j *Journal) Pending(ctx context.Context) ([]*record.Proposal, error) {
	return read(ctx, j, func(tx *journalTx) (list []*record.Proposal) {
		tx.Each(rows.PendingPrefix, rows.PendingPrefix+rows.End, func(key string, _ []byte) {
			if row, err := tx.pending(rows.LastPart(key)); err == nil {
				list = append(list, tx.describe(row))
			}
		})
		slices.SortFunc(list, func(x, y *record.Proposal) int { return x.Expires.Compare(y.Expires) })
		return list
	})
}

// maxEndorsements is how many are kept of one proposal. A further one pushes out the oldest.
const maxEndorsements = 16

// Endorse adds an operator's signature to a pending proposal. Whether it counts is for the executing guard to say.
func (j *Journal) Endorse(ctx context.Context, id string, e rows.Endorsement) error {
	return j.update(ctx, func(tx *journalTx) error {
		row, err := tx.pending(id)
		if err != nil {
			return err
		}
		if !slices.Contains(row.Endorsements, e) {
			all := append(row.Endorsements, e)
			row.Endorsements = all[max(0, len(all)-maxEndorsements):]
		}
		tx.Put(rows.ProposalKey(id), row)
		r := row.Terms.Record(record.EventApproved, id)
		r.Approver = e.Key.String()
		tx.record(r)
		return nil
	})
}

// Deny ends a pending proposal. by names who did, for the record.
func (j *Journal) Deny(ctx context.Context, id, by string) error {
	return j.update(ctx, func(tx *journalTx) error {
		row, err := tx.pending(id)
		if err != nil {
			return err
		}
		tx.end(row, record.StatusDenied)
		r := row.Terms.Record(record.EventRefused, id)
		r.Approver = j.Clean(by, 64)
		r.Violations = []policy.Violation{{Code: policy.CodeApprovalDenied, Message: "An operator said no."}}
		tx.record(r)
		return nil
	})
}
