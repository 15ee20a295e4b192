// Package answer words what became of a request, for a model or a program that made it. Every way in that takes
// requests says the same things, and differs only in how a requester follows one up.
package answer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/spell"
)

// Codes for refusals that are not the guard's.
const (
	CodeInvalidArguments signguard.Code = "invalid_arguments"
	CodeToolFailed       signguard.Code = "tool_failed"
	CodeCouldNotCheck    signguard.Code = "could_not_check"
	CodeDryRun           signguard.Code = "dry_run"
)

// Sentences that every way in uses.
const (
	SignedNothing = "This call signed nothing."
	DontAskAgain  = "Don't ask again unless the user wants you to."
	DryRun        = "This passes every check, but a dry run is never executed."
	Cancelled     = "The proposal is cancelled. Nothing was sent, and nothing will be."
	// NotLookedUp follows the reason why an earlier request, which may have paid, could not be read.
	NotLookedUp = "So it can't tell whether this was paid before. " +
		"Don't pay in another way: repeat exactly this call later."
	// Repeat comes before the result of an earlier request that had no idempotency key.
	Repeat = "This call made no new payment: it repeats an earlier one whose outcome you never got. " +
		"A second payment that the user really wants needs an idempotency_key. Here is the earlier call's result. "
)

// BadArgument returns the refusal of one argument.
func BadArgument(name string, problem error) error {
	violation := signguard.Violation{Code: CodeInvalidArguments, Message: fmt.Sprintf("%s: %v", name, problem)}
	return &signguard.Refusal{Violations: []signguard.Violation{violation}}
}

// Violations describes err, under the given code if it is not a refusal with codes of its own. It returns at least one.
func Violations(err error, code signguard.Code) []signguard.Violation {
	refused, ok := errors.AsType[*signguard.Refusal](err)
	if ok && len(refused.Violations) > 0 {
		return refused.Violations
	}
	if errors.Is(err, signguard.ErrBadInput) {
		code = CodeInvalidArguments
	}
	return []signguard.Violation{{Code: code, Message: err.Error()}}
}

// maxReasons keeps a message short. The violations have the rest.
const maxReasons = 3

// leads turn the messages that are Go errors, and not sentences, into sentences.
var leads = map[signguard.Code]string{
	CodeInvalidArguments:   "The arguments can't be used: ",
	CodeToolFailed:         "The tool failed: ",
	CodeCouldNotCheck:      "The server could not check this: ",
	signguard.CodeHostRule: "Blocked by a rule of this server: ",
}

// Reasons says why, since many clients show a model the message alone.
func Reasons(violations []signguard.Violation) string {
	var sentences []string
	for _, v := range violations[:min(len(violations), maxReasons)] {
		sentences = append(sentences, leads[v.Code]+strings.TrimSuffix(v.Message, ".")+".")
	}
	if more := len(violations) - maxReasons; more > 0 {
		sentences = append(sentences, fmt.Sprintf("The violations list %d more.", more))
	}
	return strings.Join(sentences, " ")
}

// Ended describes a proposal that is neither pending nor executed.
func Ended(p *signguard.Proposal) (signguard.Code, string) {
	switch p.Status {
	case signguard.StatusDenied:
		return signguard.CodeApprovalDenied,
			"This proposal was denied, and nothing was sent." + spell.Denial(p.Denial) + " " + DontAskAgain
	case signguard.StatusExpired:
		return signguard.CodeProposalInvalid,
			"This proposal expired, and nothing was sent. If the user still wants it, make the request again."
	}
	return signguard.CodeProposalInvalid, "This proposal was cancelled or refused, and nothing was sent."
}

// Waiting says what a pending proposal waits for. status names what a requester asks about a proposal.
func Waiting(p *signguard.Proposal, status string) string {
	state := "Nothing was sent yet."
	switch {
	case p.Approved:
		state = "An operator has approved this, and nothing was sent yet."
	case p.Reason != "":
		state = "Nothing was sent: this needs approval, because " + strings.TrimSuffix(p.Reason, ".") + "."
	}
	if p.Quorum > 1 && !p.Approved {
		state += fmt.Sprintf(" It needs %d operators, and has %d.", p.Quorum, len(p.Approvers))
	}
	if p.Warning != "" && !p.Approved {
		state += " Warning: " + p.Warning + " Ask " + status + " about that one first."
	}
	return state
}

// An Execution is a receipt as its requester is told it.
type Execution struct {
	Message string
	// Signature is the first transaction's id, if one is known.
	Signature string
	// Signed holds, in base64, the transactions that are for someone else to send.
	Signed     []string
	Violations []signguard.Violation
}

// Executed describes a receipt. Wherever the outcome is not known, its message warns against paying again, and
// advises ask, as in "call proposal_status with this proposal".
func Executed(receipt *signguard.Receipt, ask string) Execution {
	var e Execution
	for _, outcome := range receipt.Outcomes {
		e.Violations = append(e.Violations, outcome.Violations...)
		if e.Signature == "" && !outcome.Signature.IsZero() {
			e.Signature = outcome.Signature.String()
		}
		if outcome.Transaction != nil && outcome.Status == signguard.StatusSigned {
			e.Signed = append(e.Signed, outcome.Transaction.MustToBase64())
		}
	}
	switch {
	case len(e.Violations) > 0:
		e.Message = "It landed, but did not do what was asked. " + Reasons(e.Violations) +
			" Don't send it again; tell the user."
	case receipt.Status == signguard.StatusLanded:
		e.Message = "It has landed: the network has confirmed it."
	case receipt.Status == signguard.StatusFailed:
		e.Message = whyFailed(receipt.Outcomes)
	case receipt.Status == signguard.StatusSigned:
		e.Message = "It is signed, and has not been seen on the network. Whoever holds it can still send it."
	case e.Signature == "":
		e.Message = "The server has no signature for it and has not sent it, but can't rule out that it lands. " +
			"Don't pay again: " + ask + ", and tell the user if the status stays."
	default:
		e.Message = "It was sent, and may have landed or may yet. Don't send it again: " + ask +
			" until the status changes."
	}
	return e
}

// whyFailed gives the first failure's reason, and says whether anything landed beside it.
func whyFailed(outcomes []signguard.Outcome) string {
	var landed int
	var why string
	for _, outcome := range outcomes {
		if outcome.Status == signguard.StatusLanded {
			landed++
		} else {
			why = cmp.Or(why, strings.TrimSuffix(outcome.Error, "."))
		}
	}
	if landed == 0 {
		return "Nothing was paid: " + why + "."
	}
	return fmt.Sprintf("Only %d of the %d transactions landed. Don't repeat the call, which would pay those again; "+
		"tell the user. The reason for the rest: %s.", landed, len(outcomes), why)
}
