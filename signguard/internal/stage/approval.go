package stage

import (
	"context"
	"crypto/subtle"
	"fmt"

	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// An approval is who has agreed to an order's preview, and in which way. The zero approval is nobody's.
type approval struct {
	by  policy.ApprovalMethod
	who string
}

// Answers are the ways in which someone may have agreed to an order.
type Answers struct {
	// Endorsements come from the ledger, so they count only if they verify.
	Endorsements []rows.Endorsement
	Token        string
	// AskHost is the host's approver, or nil. Its answer is never stored, so no row of the ledger can stand for it.
	AskHost func(context.Context, *record.Proposal) (bool, error)
}

// Approve returns the order with the approval that it asks for, which binds it to its preview from then on.
// Whether that approval is enough is decided later, by [Floored.Consent].
func (o Order) Approve(ctx context.Context, answers Answers) (Order, error) {
	operator := Endorser(o.limits.Policy, o.id, o.terms.Identity, answers.Endorsements)
	method := o.method()
	switch {
	case operator != "":
		o.approval = approval{policy.ByOperators, "operator " + operator}
	case o.terms.Approval == policy.ByNobody: // Consent doesn't take the proposal's word for that
	case method == policy.ByToken && o.isToken(answers.Token):
		o.approval = approval{policy.ByToken, string(policy.ByToken)}
	case method == policy.ByHost && answers.AskHost != nil:
		agreed, err := answers.AskHost(ctx, deep.Copy(o.terms.Proposal(o.id)))
		if err != nil {
			return Order{}, fmt.Errorf("approver: %w", err)
		}
		if !agreed {
			return Order{}, refuse.Because(policy.CodeApprovalDenied,
				"The user said no. Don't ask again unless they want you to.")
		}
		o.approval = approval{policy.ByHost, string(policy.ByHost)}
	default:
		return Order{}, need{method, o.terms.Reason}.refusal()
	}
	return o, nil
}

// Approver names who has agreed to the order. It is empty if nobody has.
func (o Order) Approver() string { return o.approval.who }

// method returns who is to be asked before the order is simulated. The proposal's own word can only make that stricter.
func (o Order) method() policy.ApprovalMethod {
	by := checked{order: o}.need(Standing{}).by
	if strength(o.terms.Approval) > strength(by) {
		return o.terms.Approval
	}
	return by
}

// isToken compares digests, since the ledger holds no token. Terms without one match none.
func (o Order) isToken(token string) bool {
	return subtle.ConstantTimeCompare([]byte(digest.Of([]byte(token))), []byte(o.terms.TokenDigest)) == 1
}

// Endorser returns the name of a listed operator, other than the requester, who signed the proposal. It may be empty.
func Endorser(p *policy.Policy, id, requester string, endorsements []rows.Endorsement) string {
	operators := p.Approval.Operators
	for _, e := range endorsements {
		isRequester := e.Key == operators[requester] || e.Key.String() == requester
		for name, key := range operators {
			if key == e.Key && !isRequester && key.Verify(rows.ApprovalText(id), e.Signature) {
				return name
			}
		}
	}
	return ""
}

// approvedEffects returns what the approver was shown of the index-th transaction, or nil if nobody approved.
func (o Order) approvedEffects(index int) *simulate.Effects {
	if o.approval.who == "" || index >= len(o.terms.Preview.Effects) {
		return nil
	}
	approved := o.terms.Preview.Effects[index]
	if approved == nil || o.bidding[index] == nil {
		return approved
	}
	return withAddedBudget(approved, o.txs[index], o.bidding[index])
}

// approvedBounds returns what the approver was told that the chain would enforce.
func (o Order) approvedBounds(index int) []record.Bound {
	if o.approval.who == "" || index >= len(o.terms.Preview.Bounds) {
		return nil
	}
	return o.terms.Preview.Bounds[index]
}
