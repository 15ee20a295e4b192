package journal

import (
	"context"
	"fmt"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// Until its requester has been told its outcome, a proposal with a delivery key is listed twice: under that key, which
// finds an exact repeat before it is built, and under what it pays, which finds one that is spelled another way.

const (
	// undeliveredFor is how long after its proposal expires a repeat is taken for a retry.
	undeliveredFor = 24 * time.Hour
	// doubtFor is how long a repeat needs a person, if the outcome was only perhaps delivered.
	doubtFor = 10 * time.Minute
)

func undeliveredUntil(row *rows.Proposal) time.Time {
	until := row.Terms.Expires.Add(undeliveredFor)
	if row.Until.Before(until) {
		return row.Until
	}
	return until
}

// undeliveredLists returns the prefixes under which new terms are listed. byCall is empty for no delivery key.
func undeliveredLists(terms rows.Terms, byCall string) []string {
	if byCall == "" {
		return nil
	}
	payment := likeness(terms.Preview)
	if payment == "" || terms.Origin != "" { // a seller asks the same price for many different requests
		return []string{byCall}
	}
	return []string{byCall, rows.UndeliveredOf(terms.Wallet, terms.Identity, payment)}
}

// likeness is equal for two requests that pay the same. A trade's quote and route may differ when it is built again.
func likeness(p record.Preview) string {
	receives := assets.Sorted(amount.NonZero(p.Intent.Receive))
	if spends := amount.NonZero(p.Intent.Spend); len(spends) > 0 && len(receives) > 0 {
		return fmt.Sprint("trades ", spends, receives)
	}
	gains := map[string]uint64{}
	for _, e := range p.Effects {
		if e == nil {
			continue
		}
		for _, r := range e.Recipients {
			gains[r.Asset.String()+r.Owner.String()] += r.Amount
		}
	}
	if len(gains) == 0 {
		return ""
	}
	return fmt.Sprint("pays ", gains) // maps print in the order of their keys
}

// unanswered returns a proposal that is listed under a prefix, and that was executed or may be with nobody asked.
// forWarning takes in the doubtful ones, and leaves out one that has paid nothing, so that it can't hide another.
func (tx *journalTx) unanswered(prefix, policyDigest string, forWarning bool) (found *rows.Proposal) {
	tx.Each(prefix, prefix+rows.End, func(key string, value []byte) {
		var entry rows.Undelivered
		if found != nil && found.Executed || !tx.Decode(key, value, &entry) {
			return
		}
		if !entry.DoubtUntil.IsZero() && (!forWarning || tx.Now.After(entry.DoubtUntil)) {
			return
		}
		row := tx.proposal(rows.LastPart(key))
		switch {
		case row == nil || tx.Now.After(undeliveredUntil(row)):
		case forWarning && len(row.Terms.Transactions) == 1 && tx.status(row) == record.StatusFailed:
		case row.Executed && !tx.neverSigned(row):
			found = row
		case tx.status(row) == record.StatusPending && row.Terms.Approval == policy.ByNobody &&
			row.Terms.Policy == policyDigest:
			found = row
		}
	})
	return found
}

// Undelivered returns the id of a proposal under a prefix whose outcome has surely not been delivered, or "".
func (j *Journal) Undelivered(ctx context.Context, prefix, policyDigest string) (string, error) {
	return read(ctx, j, func(tx *journalTx) string {
		if row := tx.unanswered(prefix, policyDigest, false); row != nil {
			return row.ID
		}
		return ""
	})
}

// A Repeat stops a proposal that may repeat an earlier one. It may be made again with Warning, for a person.
type Repeat struct{ Warning string }

func (r *Repeat) Error() string { return r.Warning }

// checkRepeat lets two requests with idempotency keys of their own be alike, since both are then meant.
// A proposal that has the warning passes.
func (tx *journalTx) checkRepeat(row *rows.Proposal) error {
	if row.Terms.Warning != "" {
		return nil
	}
	for _, prefix := range row.Undelivered {
		if row.RetryKey != "" {
			prefix += rows.WithoutKey
		}
		earlier := tx.unanswered(prefix, row.Terms.Policy, true)
		if earlier == nil {
			continue
		}
		state := "may still be paid"
		switch tx.status(earlier) {
		case record.StatusFailed:
			state = "may have been paid in part"
		case record.StatusLanded:
			state = "has been paid"
		}
		return &Repeat{fmt.Sprintf("an earlier request like this one %s, and the requester may not know that. "+
			"Approving this one pays again. The earlier proposal is %s.", state, earlier.ID)}
	}
	return nil
}

// SetDelivery lists the asker's proposal as undelivered, or takes it off those lists.
func (j *Journal) SetDelivery(ctx context.Context, id string, asker Asker, state record.Delivery) error {
	return j.updateAnyway(ctx, func(tx *journalTx) error {
		row, err := tx.lookup(id, asker)
		if err == nil {
			tx.setDelivery(row, state)
		}
		return err
	})
}

func (tx *journalTx) setDelivery(row *rows.Proposal, state record.Delivery) {
	var entry rows.Undelivered
	if state == record.MaybeDelivered {
		entry.DoubtUntil = tx.Now.Add(doubtFor)
	}
	for _, key := range row.UndeliveredKeys() {
		if state == record.Delivered {
			tx.Forget(key, undeliveredUntil(row))
		} else {
			tx.Keep(key, entry, undeliveredUntil(row))
		}
	}
}
