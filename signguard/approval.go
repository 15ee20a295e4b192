package signguard

import (
	"context"
	"fmt"
	"slices"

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

// approvalWanted stops a job that nobody has agreed to.
type approvalWanted struct {
	by     ApprovalMethod
	reason string
}

func (a *approvalWanted) Error() string { return a.Unwrap().Error() }

func (a *approvalWanted) Unwrap() error {
	how := map[ApprovalMethod]string{
		ByHost:      "a person must approve it",
		ByOperators: "an operator must approve its proposal, with signguard approve",
		ByToken:     "its proposal must be confirmed with its token",
	}
	return refuse(CodeApprovalRequired, "%s, so %s", a.reason, how[a.by])
}

// method returns who approves the job if anyone must. It depends on the
// policy in force, never on what a stored proposal says.
func (j *job) method() ApprovalMethod {
	a := &j.policy.Approval
	for asset, limit := range a.OperatorsAbove {
		if j.intent.Spend[asset] > limit {
			return ByOperators
		}
	}
	if a.By == ByToken && j.AskBecause != "" {
		return ByHost
	}
	return a.By
}

// whyAsk returns why the legs need an approval, or "" if they may go unattended.
func (j *job) whyAsk(legs []*leg) string {
	a := &j.policy.Approval
	switch {
	case j.Action != "":
		return "the host asks for approval of this action"
	case len(a.Unattended) == 0:
		return "policy allows nothing unattended"
	case len(j.intent.Controls) > 0:
		return "it may hand over a power"
	}
	for asset, n := range j.intent.Spend {
		if limit, named := a.OperatorsAbove[asset]; n > a.Unattended[asset] && !j.policy.bought(asset) || named && n > limit {
			return "it spends more than policy allows unattended"
		}
	}
	for _, l := range legs {
		if !a.Anyone && l.strays(slices.Concat(a.To, j.policy.Recipients), "", "") != nil {
			return "it pays someone whom policy doesn't list for unattended payments"
		}
	}
	return j.AskBecause
}

// checkApproval lets a job pass only if someone has agreed, or nobody needs to.
func (j *job) checkApproval(legs []*leg) error {
	if reason := j.whyAsk(legs); reason != "" && j.approver == "" {
		return &approvalWanted{j.method(), reason}
	}
	return nil
}

// askHost sets j.approver if the host's approver may agree, and does. The answer
// is never stored, so no row of the ledger can stand for it.
func (g *Guard) askHost(ctx context.Context, j *job, approver Approver) error {
	if j.method() != ByHost || approver == nil {
		return (&approvalWanted{j.method(), j.Reason}).Unwrap()
	}
	agreed, err := approver.Approve(ctx, copyOf(j.terms).proposal(j.id))
	switch {
	case err != nil:
		return fmt.Errorf("approver: %w", err)
	case !agreed:
		return refuse(CodeApprovalDenied, "the approver said no; don't ask again unless they want you to")
	}
	j.approver = string(ByHost)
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
