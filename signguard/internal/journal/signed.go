package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/record"
)

// Signed is transactions whose signatures are on record, and so may leave the process.
type Signed struct {
	ticket Ticket
	txs    []*wire.Tx
}

// Redeem records the signatures of a ticket's transactions. After an error they must be thrown away.
func (t Ticket) Redeem(ctx context.Context, txs []*wire.Tx) (Signed, error) {
	isReserved := func(tx *wire.Tx, a *rows.Attempt) bool { return digest.Of(tx.MessageBytes()) == a.ID }
	if len(txs) == 0 || !slices.EqualFunc(txs, t.attempts, isReserved) {
		return Signed{}, errors.New("these are not the transactions that were reserved for")
	}
	signed := Signed{t, txs}
	r := t.consent.Given().Order().Record(record.EventSigned)
	r.Arguments = "" // the reservation's record has them
	err := t.journal.updateAnyway(ctx, func(tx *journalTx) error {
		for i, a := range signed.Attempts() {
			stored := tx.attempt(a.ID)
			if stored == nil || stored.Settled {
				return errors.New("the signer took so long that the transaction has expired; nothing was sent")
			}
			tx.Put(rows.AttemptKey(a.ID), a)
			r.Messages = append(r.Messages, a.ID)
			r.Signatures = append(r.Signatures, txs[i].Signatures[a.WalletIndex])
		}
		tx.record(r)
		return nil
	})
	if err != nil {
		return Signed{}, err
	}
	return signed, nil
}

// Transactions returns the signed transactions.
func (s Signed) Transactions() []*wire.Tx { return slices.Clone(s.txs) }

// Consent returns what they were signed under.
func (s Signed) Consent() stage.Consent { return s.ticket.consent }

// Attempts returns a copy of each transaction's attempt, as it stood once it was signed.
func (s Signed) Attempts() (attempts []*rows.Attempt) {
	for i, reserved := range s.ticket.attempts {
		a := *reserved
		a.Signed = true
		a.Signature = s.txs[i].Signatures[0]
		if !a.WalletPaysFee {
			noteFeePayer(&a, s.txs[i])
		}
		if a.SignOnly {
			a.Status = record.StatusSigned
		}
		if a.SignOnly && a.Proposal != "" {
			a.Transaction = s.txs[i].Bytes()
		}
		if !a.SignOnly {
			a.Sending = s.txs[i].Bytes()
		}
		attempts = append(attempts, &a)
	}
	return attempts
}

// noteFeePayer keeps what it takes to recognize an attempt under whatever id its fee payer gives it.
// An id that came with the transaction counts only if it is one of those.
func noteFeePayer(a *rows.Attempt, tx *wire.Tx) {
	a.Message = tx.MessageBytes()
	a.Payer = tx.Signers()[0]
	if a.Signature.IsZero() {
		return
	}
	test := wire.NewIDTest(a.Payer, a.Message)
	if test == nil || !test.Matches(a.Signature) {
		a.Signature = solana.Signature{}
	}
}

const custodyFailed = "the guard sent nothing, but the custody service that failed had seen the transaction, " +
	"so it counts as spent"

// SignerFailed undoes a reservation whose signature never came, and returns the error to report. A custody service
// that was given the whole transaction may have signed and sent it, so then the reservation stays.
func (t Ticket) SignerFailed(ctx context.Context, cause error) error {
	t.journal.tidyUp(ctx, "record that the signer failed", func(tx *journalTx) {
		for _, reserved := range slices.Backward(t.attempts) {
			a := tx.attempt(reserved.ID)
			switch {
			case a == nil || a.Settled || a.Signed:
			case a.LocalKey:
				tx.unreserve(a)
			default:
				a.Error = custodyFailed
				tx.Put(rows.AttemptKey(a.ID), a)
			}
		}
	})
	if t.attempts[0].LocalKey {
		return fmt.Errorf("%w; nothing was signed, so it is safe to try again", cause)
	}
	return fmt.Errorf("%w; %s", cause, custodyFailed)
}

// unreserve leaves all as it was before an attempt's reservation, so its proposal can be executed again.
func (tx *journalTx) unreserve(a *rows.Attempt) {
	reserved := a.Charged
	a.Fail("the signer failed, so nothing was signed")
	tx.record(a.Record(record.EventOutcome))
	tx.close(a, reserved)
	tx.recountSignature(a, 1, 0)
	tx.Forget(rows.AttemptKey(a.ID), a.Until)

	row := tx.proposal(a.Proposal)
	if row == nil {
		return
	}
	row.Attempts = slices.DeleteFunc(row.Attempts, func(id string) bool { return id == a.ID })
	if len(row.Attempts) == 0 {
		row.Executed = false
		row.Approver = ""
		tx.Keep(row.PendingKey(), row.Terms.Expires, row.Terms.Expires)
	}
	tx.Put(rows.ProposalKey(row.ID), row)
}
