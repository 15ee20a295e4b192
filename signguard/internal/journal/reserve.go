package journal

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/login"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// A Ticket is leave to sign: the door takes nothing else. Only the four functions of this file make one, each
// after its checks have passed and whatever it wrote is committed. The zero Ticket is good for nothing.
type Ticket struct {
	journal  *Journal
	consent  stage.Consent
	attempts []*rows.Attempt
	text     []byte
}

// Transactions returns copies of the transactions that may be signed.
func (t Ticket) Transactions() (txs []*wire.Tx) {
	for _, checked := range t.consent.Given().Txs() {
		txs = append(txs, checked.Tx())
	}
	return txs
}

// Text returns the text that may be signed. It is empty on a ticket for transactions.
func (t Ticket) Text() []byte { return bytes.Clone(t.text) }

// A Signing is what a reservation must know of the signer.
type Signing struct {
	// Turn is the holder of the wallet's turn, which a transaction with stock floors needs.
	Turn string
	// LocalKey says that no signature can exist outside this process before it is recorded.
	LocalKey bool
}

// Reserve does in one atomic, durable step all that must precede the signature of a transaction. It checks the
// freeze, the proposal, the budgets and the consent. Then it uses up the proposal, charges the budgets and writes
// the record. The consent comes after the budgets, so that nobody is asked about what can't be afforded.
func (j *Journal) Reserve(ctx context.Context, floored stage.Floored, signing Signing) (Ticket, error) {
	order := floored.Order()
	if len(floored.Txs()) == 0 {
		return Ticket{}, errors.New("there is no transaction to reserve for")
	}
	ticket := Ticket{journal: j}
	err := j.update(ctx, func(tx *journalTx) error {
		if err := tx.checkMaySign(order.Limits().Policy, order.Terms().Identity); err != nil {
			return err
		}
		proposal, err := tx.unusedProposal(order)
		if err != nil {
			return err
		}
		if err := tx.checkBudgets(order, floored.Txs()); err != nil {
			return err
		}
		ticket.consent, err = floored.Consent(tx.standing(order, floored.Txs(), floored.MostSpent()))
		if err != nil {
			return err
		}
		ticket.attempts, err = tx.book(ticket.consent, proposal, signing)
		return err
	})
	if err != nil {
		return Ticket{}, err
	}
	return ticket, nil
}

// LoginTicket records that a text is about to be signed, unless signing is frozen. r says for whom.
// The signature is as good as a password, so it never reaches the record.
func (j *Journal) LoginTicket(ctx context.Context, text login.Text, p *policy.Policy, r *record.Record) (Ticket, error) {
	err := j.update(ctx, func(tx *journalTx) error {
		if err := tx.checkMaySign(p, r.Identity); err != nil {
			return err
		}
		if !tx.recordWithin(r, rows.LoginQuota, identityQuota) {
			return errors.New("today's quota of login records is used up, and nothing is signed without a record")
		}
		return nil
	})
	if err != nil {
		return Ticket{}, err
	}
	return Ticket{text: text.Bytes()}, nil
}

// ApprovalTicket lets an operator's key sign the approval of a pending proposal, and no other text.
// That signature moves nothing by itself, and [Journal.Endorse] records it.
func (j *Journal) ApprovalTicket(ctx context.Context, id string) (Ticket, error) {
	err := j.view(ctx, func(tx *journalTx) error {
		_, err := tx.pending(id)
		return err
	})
	if err != nil {
		return Ticket{}, err
	}
	return Ticket{text: rows.ApprovalText(id)}, nil
}

// AcceptanceTicket lets an operator's key sign the acceptance of a policy file, and no other text.
func AcceptanceTicket(file policy.Policy, at time.Time) Ticket {
	return Ticket{text: rows.AcceptanceText(file.Digest(), at)}
}

// book stores an attempt for each transaction, charges it, and writes the record. proposal is nil if there is none.
// It refuses bytes that were signed before, what [journalTx.admit] doesn't, and one half of a [FillSweepConflict].
func (tx *journalTx) book(consent stage.Consent, proposal *rows.Proposal, signing Signing) ([]*rows.Attempt, error) {
	floored := consent.Given()
	checked := floored.Txs()
	r := floored.Record(record.EventReserved)
	r.LowBudgets = tx.lowBudgets
	until := tx.Now.Add(tx.journal.retention(false))
	if proposal != nil {
		until = proposal.Until
	}
	attempts := newAttempts(floored, signing)
	if err := tx.admit(attempts, checked, signing.Turn); err != nil {
		return nil, err
	}
	for i, a := range attempts {
		a.Time = tx.Now
		a.Until = until
		if tx.attempt(a.ID) != nil {
			return nil, refuse.Duplicate()
		}
		if err := tx.markFillsAndSweeps(a, checked[i].Effects); err != nil {
			return nil, err
		}
		if len(a.Buys) > 0 {
			a.Price = tx.priceOf(floored.Order(), checked[i].Remaining.Spend)
		}
		tx.recharge(a, nil, a.Charged)
		tx.recountSignature(a, 0, 1)
		tx.Keep(rows.AttemptKey(a.ID), a, a.Until)
		tx.Keep(a.OpenKey(), 0, a.Until)
		r.Messages = append(r.Messages, a.ID)
		r.Amounts = amount.Total(r.Amounts, a.Charged)
		r.Dollars = amount.Add(r.Dollars, a.Dollars[policy.USD])
	}
	if proposal != nil {
		tx.useUp(proposal, floored.Order(), r.Messages)
	}
	tx.record(r)
	return attempts, nil
}
