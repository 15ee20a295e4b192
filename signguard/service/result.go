package service

import (
	"net/http"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/answer"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
)

// A result has the members of a guarded MCP tool's result, and the first signed transaction by itself.
type result struct {
	Status      signguard.Status      `json:"status"`
	Message     string                `json:"message"`
	Signature   string                `json:"signature,omitempty"`
	Transaction string                `json:"transaction,omitempty"`
	Signed      []string              `json:"signed,omitempty"`
	Proposal    string                `json:"proposal,omitempty"`
	Violations  []signguard.Violation `json:"violations,omitempty"`
	Preview     string                `json:"preview,omitempty"`
	Outcomes    []signguard.Outcome   `json:"outcomes,omitempty"`
	Expires     time.Time             `json:"expires,omitzero"`
	Approved    bool                  `json:"approved,omitempty"`
	Token       string                `json:"token,omitempty"`
}

func (r *result) httpStatus() int {
	switch {
	case r.Status == signguard.StatusPending, r.Status == signguard.StatusUnknown:
		return http.StatusAccepted
	case r.Status != signguard.StatusRefused:
		return http.StatusOK
	case r.has(answer.CodeInvalidArguments):
		return http.StatusBadRequest
	case r.has(answer.CodeCouldNotCheck):
		return http.StatusServiceUnavailable
	}
	return http.StatusUnprocessableEntity
}

func (r *result) has(code signguard.Code) bool {
	return (&signguard.Refusal{Violations: r.Violations}).Has(code)
}

func (r *result) about(p *signguard.Proposal) *result {
	r.Proposal = p.ID
	r.Preview = p.Preview.String()
	return r
}

func refusalOf(err error) *result {
	violations := answer.Violations(err, answer.CodeCouldNotCheck)
	message := answer.Reasons(violations) + " " + answer.SignedNothing
	return &result{Status: signguard.StatusRefused, Violations: violations, Message: message}
}

// notLookedUp describes an earlier request that could not be read. That may have paid, so it is not refused unless
// the guard says so.
func notLookedUp(err error) *result {
	r := refusalOf(err)
	if r.has(answer.CodeCouldNotCheck) {
		r.Status = signguard.StatusUnknown
		r.Message = answer.Reasons(r.Violations) + " " + answer.NotLookedUp
	}
	return r
}

// ended describes a proposal for which nothing was signed, or will be. The message says so itself.
func ended(p *signguard.Proposal, code signguard.Code, message string) *result {
	violations := []signguard.Violation{{Code: code, Message: message}}
	return (&result{Status: signguard.StatusRefused, Violations: violations, Message: message}).about(p)
}

// standing describes a proposal as it is.
func (v *visit) standing(p *signguard.Proposal) *result {
	switch {
	case p.Receipt != nil:
		return executed(p, p.Receipt)
	case p.Status == signguard.StatusPending:
		message := answer.Waiting(p, proposalsPath+"ID") + " " + v.nextStep(p)
		r := &result{Status: p.Status, Message: message, Expires: p.Expires, Approved: p.Approved, Token: p.Token}
		return r.about(p)
	}
	code, message := answer.Ended(p)
	return ended(p, code, message)
}

func executed(p *signguard.Proposal, receipt *signguard.Receipt) *result {
	e := answer.Executed(receipt, "ask "+proposalsPath+p.ID)
	r := &result{
		Status: receipt.Status, Outcomes: receipt.Outcomes,
		Message: e.Message, Signature: e.Signature, Signed: e.Signed, Violations: e.Violations,
	}
	if len(r.Signed) > 0 {
		r.Transaction = r.Signed[0]
	}
	return r.about(p)
}

// nextStep says how a pending proposal gets executed. A command comes last, so that nothing sticks to it when copied.
// It names no path of this machine, since the caller is another user, and may be elsewhere.
func (v *visit) nextStep(p *signguard.Proposal) string {
	confirm := "POST to " + proposalsPath + p.ID + "/confirm"
	collect := confirm
	if p.SignOnly {
		collect = "make the same request again (a newer blockhash will do)"
	}
	follow := "GET " + proposalsPath + p.ID + "?wait=45 for the outcome"
	approval := v.guard.Policy().Approval
	how := answer.HowToApprove(approval, answer.ConsolePage(v.settings, p), cmdline.Writer{}.Command("approve", p.ID))
	switch {
	case p.Approved && p.ExecuteOnApproval:
		return "The service is about to send it: " + follow + "."
	case p.Approved, p.Approval == signguard.ByNobody:
		return "To finish it, " + collect + "."
	case p.Approval == signguard.ByToken && !isTransit(v.r):
		return "Show the preview to the user. If they agree, " + confirm + " with its token."
	case !approval.HasOperators():
		return "Nobody can approve it, because the wallet's policy lists no operator. " +
			"Its owner can add one, or allow such payments without approval."
	case p.ExecuteOnApproval:
		return "The service sends it as soon as it is approved: " + follow + ". " + how
	}
	return "Once an operator has approved it, " + collect + ". " + how
}
