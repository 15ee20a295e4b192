package journal

import (
	"context"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// undeliveredFor is how long after its proposal expires a repeat is taken for a retry.
const undeliveredFor = 24 * time.Hour

func undeliveredUntil(row *rows.Proposal) time.Time {
	if until := row.Terms.Expires.Add(undeliveredFor); until.Before(row.Until) {
		return until
	}
	return row.Until
}

// Undelivered returns the id of a proposal under a prefix that has paid, or that may pay with nobody asked, or "".
func (j *Journal) Undelivered(ctx context.Context, prefix, policyDigest string) (string, error) {
	return read(ctx, j, func(tx *journalTx) (id string) {
		tx.Each(prefix, prefix+rows.End, func(key string, _ []byte) {
			row := tx.proposal(rows.LastPart(key))
			switch {
			case row == nil || tx.Now.After(undeliveredUntil(row)):
			case row.Executed && !tx.neverSigned(row):
				id = row.ID
			case id == "" && tx.status(row) == record.StatusPending && row.Terms.Approval == policy.ByNobody &&
				row.Terms.Policy == policyDigest:
				id = row.ID
			}
		})
		return id
	})
}

// SetDelivered takes the asker's proposal off the list of the undelivered, or puts it back.
func (j *Journal) SetDelivered(ctx context.Context, id string, asker Asker, delivered bool) error {
	return j.updateAnyway(ctx, func(tx *journalTx) error {
		row, err := tx.lookup(id, asker)
		if err == nil {
			tx.setDelivered(row, delivered)
		}
		return err
	})
}

func (tx *journalTx) setDelivered(row *rows.Proposal, delivered bool) {
	switch {
	case row.Undelivered == "":
	case delivered:
		tx.Forget(row.Undelivered+row.ID, undeliveredUntil(row))
	default:
		tx.Keep(row.Undelivered+row.ID, 0, undeliveredUntil(row))
	}
}
