package journal

import (
	"context"
	"slices"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// Unproven lists what [Journal.Release] can free, oldest first.
func (j *Journal) Unproven(ctx context.Context) ([]record.Unproven, error) {
	return read(ctx, j, func(tx *journalTx) (list []record.Unproven) {
		tx.Each(rows.AttemptPrefix, rows.AttemptPrefix+rows.End, func(key string, value []byte) {
			var a rows.Attempt
			if !tx.Decode(key, value, &a) || !a.IsUnproven() {
				return
			}
			if a.Nonce {
				a.Error = "it uses a durable nonce, so it can land until that nonce is advanced"
			}
			list = append(list, record.Unproven{
				ID: a.ID, Wallet: a.Wallet, Identity: a.Identity, Time: a.Time,
				Signature: a.Signature, Reserved: a.Charged, Why: a.Error,
			})
		})
		slices.SortFunc(list, func(x, y record.Unproven) int { return x.Time.Compare(y.Time) })
		return list
	})
}

// Release frees the budget of an unproven attempt on an operator's word, and records who said so and why.
func (j *Journal) Release(ctx context.Context, id, by, reason string) error {
	return j.update(ctx, func(tx *journalTx) error {
		var a *rows.Attempt
		if digest.Is(id) {
			a = tx.attempt(id)
		}
		if a == nil || !a.IsUnproven() {
			return refuse.Because(policy.CodeProposalInvalid, "no transaction with that id waits for a release: "+
				"its outcome is known, it can still land, or it was released before")
		}
		r := a.Record(record.EventReleased)
		r.Approver = j.Clean(by, 64)
		r.Detail = j.Clean(reason, 512)
		tx.record(r)

		reserved := a.Charged
		a.Charged = policy.Amounts{}
		a.Status = record.StatusUnknown
		a.Error = "nothing proves what became of it; an operator has freed its budget"
		tx.close(a, reserved)
		return nil
	})
}
