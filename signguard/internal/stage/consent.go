package stage

import (
	"errors"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// Consent is floored transactions to which someone has agreed who may, or to which nobody needs to.
// A reservation books only what a Consent holds.
type Consent struct{ given Floored }

// Consent decides whether the order's approval is enough for these effects. If not, the error is an [*Unapproved].
// The standing must come from the same update of the ledger as the reservation.
func (f Floored) Consent(s Standing) (Consent, error) {
	if f.order.keyless {
		return Consent{}, errors.New("a transaction that was judged without a key can't be signed")
	}
	if err := f.checkCeiling(); err != nil {
		return Consent{}, err
	}
	n := f.need(s)
	if n.reason != "" && !n.isMetBy(f.order.approval) {
		// The preview is the one from before the floors, as a proposal's is: the next check compares it at that stage.
		return Consent{}, &Unapproved{Order: f.passed.awaiting(n, s), Reason: n.reason, refusal: n.refusal()}
	}
	return Consent{given: f}, nil
}

// Given returns what the consent is given for.
func (c Consent) Given() Floored { return c.given }

// Rest returns the order for the next step of a sequence, once this one has landed. It is left what
// this step's simulation left of the intent, or less if the step cost more than that showed.
func (c Consent) Rest(landed *rows.Attempt) Order {
	step := c.given.txs[0]
	o := c.given.order.NotBefore(landed.Slot)
	o.next++
	o.bid = bid{}
	o.remaining = step.Next()
	for asset, charged := range landed.Charged {
		spent := amount.Sub(charged, landed.Granted[asset])
		if asset == simulate.SOL {
			spent = amount.Sub(spent, step.Overhead)
		}
		o.remaining.Spend[asset] = min(o.remaining.Spend[asset], amount.Sub(step.Remaining.Spend[asset], spent))
	}
	return o
}

// Unapproved stops transactions that pass every check, and lack the approval that they need.
type Unapproved struct {
	// Order has the preview to show, and says who is to be asked.
	Order   Order
	Reason  string
	refusal error
}

func (u *Unapproved) Error() string { return u.refusal.Error() }

func (u *Unapproved) Unwrap() error { return u.refusal }

// Terms returns the order's terms as a proposal stores them: with the preview, and with who must approve it.
func (p Passed) Terms(s Standing) rows.Terms { return p.awaiting(p.need(s), s).terms }

// awaiting returns the order with this preview. Those are new terms, so no approval of the old ones counts for them.
func (p Passed) awaiting(n need, s Standing) Order {
	o := p.order
	o.id = ""
	o.approval = approval{}
	if p.preview != nil {
		o.terms.Preview = *p.preview
	}
	if p.preview != nil && o.next == 0 {
		o = o.withIntent(p.preview.Intent)
	}
	o.terms.MaxPriorityFee = o.MaxPriorityFee()
	o.terms.Approval = n.by
	o.terms.Reason = n.reason
	o.terms.Quorum = 0
	if n.quorum > 1 {
		o.terms.Quorum = n.quorum
	}
	if n.reason == "" {
		o.terms.Approval = policy.ByNobody
	} else if s.Budgets != nil {
		o.terms.Budgets = s.Budgets()
	}
	return o
}
