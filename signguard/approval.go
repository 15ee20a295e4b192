package signguard

import (
	"context"
	"fmt"

	"github.com/gagliardetto/solana-go"
)

// An Approver asks a person about a proposal, and shows them its String.
// False denies it for good; an error leaves it pending.
type Approver interface {
	Approve(ctx context.Context, p *Proposal) (bool, error)
}

// ApproverFunc makes a function an [Approver].
type ApproverFunc func(ctx context.Context, p *Proposal) (bool, error)

// Approve calls f.
func (f ApproverFunc) Approve(ctx context.Context, p *Proposal) (bool, error) { return f(ctx, p) }

// method returns who is to be asked before the job is simulated. The proposal's own word can only make that
// stricter, and checkApproval decides in the end, on the effects.
func (j *job) method() ApprovalMethod {
	by := j.need(nil, standing{}).by
	if strength(j.Approval) > strength(by) {
		return j.Approval
	}
	return by
}

// approve notes who has agreed, and in which way.
func (j *job) approve(by ApprovalMethod, who string) {
	j.approvedBy = by
	j.approver = who
}

// askHost approves the job if the host's approver may agree, and does. The answer
// is never stored, so no row of the ledger can stand for it.
func (g *Guard) askHost(ctx context.Context, j *job, approver Approver) error {
	if j.method() != ByHost || approver == nil {
		return (&need{j.method(), j.Reason}).Unwrap()
	}
	agreed, err := approver.Approve(ctx, copyOf(j.terms).proposal(j.id))
	switch {
	case err != nil:
		return fmt.Errorf("approver: %w", err)
	case !agreed:
		return refuse(CodeApprovalDenied, "the approver said no; don't ask again unless they want you to")
	}
	j.approve(ByHost, string(ByHost))
	return nil
}

// An endorsement is an operator's signature on a proposal's id, which is its digest.
type endorsement struct {
	Key       solana.PublicKey `json:"key"`
	Signature solana.Signature `json:"signature"`
}

// approvalText is what an operator signs. It is neither a transaction nor any login's form.
func approvalText(id string) []byte {
	return []byte("\xffsignsafe approval v1\n" + id)
}

// endorser returns the listed operator, other than the requester, who signed the proposal, or "".
func (j *job) endorser(endorsements []endorsement) string {
	operators := j.policy.Approval.Operators
	for _, e := range endorsements {
		for name, key := range operators {
			if key == e.Key && key != operators[j.Identity] && key.String() != j.Identity && key.Verify(approvalText(j.id), e.Signature) {
				return "operator " + name
			}
		}
	}
	return ""
}
