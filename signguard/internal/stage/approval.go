package stage

import (
	"context"
	"crypto/subtle"
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// An approval is who has agreed to an order's preview, and in which way. The zero approval is nobody's.
type approval struct {
	by  policy.ApprovalMethod
	who string
	// operators counts the people, if it is theirs.
	operators int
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
	operators := Endorsers(o.limits.Policy, o.id, o.terms.Identity, answers.Endorsements)
	asked := o.asked()
	method := asked.by
	switch {
	case len(operators) >= max(asked.quorum, 1):
		o.approval = approval{policy.ByOperators, nameAll(operators), len(operators)}
	case o.terms.Approval == policy.ByNobody: // Consent doesn't take the proposal's word for that
	case method == policy.ByToken && o.isToken(answers.Token):
		o.approval = approval{by: policy.ByToken, who: string(policy.ByToken)}
	case method == policy.ByHost && answers.AskHost != nil:
		agreed, err := answers.AskHost(ctx, deep.Copy(o.terms.Proposal(o.id)))
		if err != nil {
			return Order{}, fmt.Errorf("approver: %w", err)
		}
		if !agreed {
			return Order{}, refuse.Because(policy.CodeApprovalDenied,
				"The user said no. Don't ask again unless they want you to.")
		}
		o.approval = approval{by: policy.ByHost, who: string(policy.ByHost)}
	default:
		return Order{}, asked.refusal()
	}
	return o, nil
}

// Approver names who has agreed to the order. It is empty if nobody has.
func (o Order) Approver() string { return o.approval.who }

func nameAll(operators []string) string {
	if len(operators) == 1 {
		return "operator " + operators[0]
	}
	return "operators " + spell.List(operators)
}

// asked returns who is to be asked before the order is simulated. The proposal's own word can only make that stricter.
func (o Order) asked() need {
	n := checked{order: o}.need(Standing{})
	if strength(o.terms.Approval) > strength(n.by) {
		n.by = o.terms.Approval
	}
	n.quorum = max(n.quorum, o.terms.Quorum)
	n.reason = o.terms.Reason
	return n
}

// isToken compares digests, since the ledger holds no token. Terms without one match none.
func (o Order) isToken(token string) bool {
	return subtle.ConstantTimeCompare([]byte(digest.Of([]byte(token))), []byte(o.terms.TokenDigest)) == 1
}

// Endorsers names the listed operators, other than the requester, who signed the proposal. Each is named once,
// however many of their keys signed.
func Endorsers(p *policy.Policy, id, requester string, endorsements []rows.Endorsement) (names []string) {
	requestersKeys := append(p.Approval.KeysOf(requester), requester)
	for _, e := range endorsements {
		name := p.Approval.OperatorOf(e.Signer())
		isRequester := slices.Contains(requestersKeys, e.Signer())
		isCounted := slices.Contains(names, name)
		if name != "" && !isRequester && !isCounted && e.Signs(rows.ApprovalText(id)) {
			names = append(names, name)
		}
	}
	return names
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
