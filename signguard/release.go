package signguard

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/books"
)

// An Unproven is a signed transaction that counts as spent, because nothing proves what became of it.
type Unproven struct {
	// ID is the SHA-256 of its message, as in [Record.Messages].
	ID       string    `json:"id"`
	Wallet   string    `json:"wallet"`
	Identity string    `json:"identity,omitempty"`
	Time     time.Time `json:"time"`
	// Signature is what to look for in an explorer. It is zero if the guard never learnt it.
	Signature solana.Signature `json:"signature,omitzero"`
	Reserved  Amounts          `json:"reserved"`
	Why       string           `json:"why"`
}

// isUnproven leaves out what can still land. One on a durable nonce always can, so the operator must know better.
func (a *attempt) isUnproven() bool {
	return a.Slot == 0 && len(a.Charged) > 0 && (a.Expired || a.Settled || a.Nonce)
}

// Unproven lists what [Admin.Release] can free, oldest first.
func (a *Admin) Unproven(ctx context.Context) (list []Unproven, err error) {
	err = a.view(ctx, func(p *page) error {
		p.Each(attemptKey(""), attemptKey(books.End), func(key string, value []byte) {
			var row attempt
			if !p.Decode(key, value, &row) || !row.isUnproven() {
				return
			}
			why := row.Error
			if row.Nonce {
				why = "it uses a durable nonce, so it can land until that nonce is advanced"
			}
			list = append(list, Unproven{row.ID, row.Wallet, row.Identity, row.Time, row.Signature, row.Charged, why})
		})
		return nil
	})
	slices.SortFunc(list, func(x, y Unproven) int { return x.Time.Compare(y.Time) })
	return list, err
}

// Release frees the budget of an [Unproven] transaction on an operator's word, and records who said so and why.
// Its status stays [StatusUnknown], and a retry under its idempotency key still pays nothing.
func (a *Admin) Release(ctx context.Context, id, by, reason string) error {
	if reason == "" {
		return errors.New("a release needs a reason, such as where you looked for the transaction")
	}
	return a.update(ctx, func(p *page) error {
		var row attempt
		if !isDigest(id) || !p.Get(attemptKey(id), &row) || !row.isUnproven() {
			return refuse(CodeProposalInvalid, "no transaction with that id waits for a release: "+
				"its outcome is known, it can still land, or it was released before")
		}
		r := row.record(EventReleased)
		r.Approver = a.clean(by, 64)
		r.Detail = a.clean(reason, 512)
		p.record(r)

		reserved := row.Charged
		row.Charged = Amounts{}
		row.Status = StatusUnknown
		row.Error = "nothing proves what became of it; an operator has freed its budget"
		p.close(&row, reserved)
		return nil
	})
}
