package mcpguard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

// Codes for refusals that are not the guard's. Their spelling never changes.
const (
	CodeInvalidArguments signguard.Code = "invalid_arguments" // see [BadArgument]
	CodeToolFailed       signguard.Code = "tool_failed"       // the handler returned an error, or panicked
	CodeCouldNotCheck    signguard.Code = "could_not_check"   // the guard returned an error that is no refusal
	CodeDryRun           signguard.Code = "dry_run"           // a canary's probe passed every check
)

// A Result is the structured content of a guarded tool's result.
type Result struct {
	Status     signguard.Status      `json:"status" jsonschema:"refused: nothing was signed, or will be. pending: nothing is signed until it is approved. landed: the chain confirmed it. failed: it did not land. unknown: it may have landed, so do not send it again. signed: signed for someone else to send."`
	Message    string                `json:"message" jsonschema:"What happened, and what to do next."`
	Signature  string                `json:"signature,omitempty" jsonschema:"The id of the transaction, or of the first of several."`
	Proposal   string                `json:"proposal,omitempty" jsonschema:"The id to give to proposal_status and confirm_proposal."`
	Violations []signguard.Violation `json:"violations,omitempty" jsonschema:"Why it was refused or is still pending, or how it went wrong when it landed: each has a stable code and a message."`
	Preview    string                `json:"preview,omitempty" jsonschema:"The simulated effects."`
	Outcomes   []signguard.Outcome   `json:"outcomes,omitempty" jsonschema:"The status and signature of each transaction."`
	Signed     []string              `json:"signed,omitempty" jsonschema:"The signed transactions in base64, from a tool that does not send them."`
	Expires    time.Time             `json:"expires,omitzero" jsonschema:"When a pending proposal lapses."`
	Approved   bool                  `json:"approved,omitempty" jsonschema:"An operator has approved the pending proposal, so confirm_proposal will execute it."`
	Token      string                `json:"token,omitempty" jsonschema:"For confirm_proposal, where the policy approves by token."`
}

func resultSchema() *jsonschema.Schema {
	statuses := []any{"refused", "pending", "landed", "failed", "unknown", "signed"}
	schema, err := jsonschema.For[Result](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[signguard.Status]():    {Type: "string", Enum: statuses},
		reflect.TypeFor[signguard.Violation](): {Type: "object", Required: []string{"code", "message"}},
		reflect.TypeFor[signguard.Outcome]():   {Type: "object", Required: []string{"status"}},
	}})
	if err != nil {
		panic(err)
	}
	return schema
}

func (r *Result) forSDK() *mcp.CallToolResult {
	encoded, _ := json.Marshal(r) // it holds nothing that can fail to encode
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: string(encoded)}},
		StructuredContent: json.RawMessage(encoded),
		IsError:           r.Status == signguard.StatusRefused || r.Status == signguard.StatusFailed,
	}
}

// BadArgument returns the error with which a handler refuses one of its
// arguments. The problem should say what to change, and not repeat the value.
func BadArgument(name string, problem error) error {
	violation := signguard.Violation{Code: CodeInvalidArguments, Message: fmt.Sprintf("%s: %v", name, problem)}
	return &signguard.Refusal{Violations: []signguard.Violation{violation}}
}

func refusal(code signguard.Code, message string) *Result {
	return refusalOf(errors.New(message), code)
}

// refusalOf describes err, under the given code if it is not a refusal with codes of its own.
func refusalOf(err error, code signguard.Code) *Result {
	r := &Result{Status: signguard.StatusRefused}
	if errors.Is(err, signguard.ErrBadInput) {
		code = CodeInvalidArguments
	}
	if refused, ok := errors.AsType[*signguard.Refusal](err); ok && len(refused.Violations) > 0 {
		r.Violations = refused.Violations
	} else {
		r.Violations = []signguard.Violation{{Code: code, Message: err.Error()}}
	}
	r.Message = reasons(r.Violations) + " This call signed nothing."
	return r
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

// reasons says why, since many clients show a model the message alone.
func reasons(violations []signguard.Violation) string {
	var sentences []string
	for _, v := range violations[:min(len(violations), maxReasons)] {
		sentences = append(sentences, leads[v.Code]+strings.TrimSuffix(v.Message, ".")+".")
	}
	if more := len(violations) - maxReasons; more > 0 {
		sentences = append(sentences, fmt.Sprintf("The violations list %d more.", more))
	}
	return strings.Join(sentences, " ")
}

// notLookedUp describes an earlier call or proposal that could not be read. That may have paid, so it is not refused
// unless the guard says so.
func notLookedUp(err error) *Result {
	r := refusalOf(err, CodeCouldNotCheck)
	if r.Violations[0].Code == CodeCouldNotCheck {
		r.Status = signguard.StatusUnknown
		r.Message = reasons(r.Violations) + " So it can't tell whether this was paid before. " +
			"Don't pay in another way: repeat exactly this call later."
	}
	return r
}

func (r *Result) about(p *signguard.Proposal) *Result {
	r.Proposal = p.ID
	r.Preview = p.Preview.String()
	return r
}

// standing describes a proposal as it is.
func (h *Host) standing(p *signguard.Proposal) *Result {
	switch {
	case p.Receipt != nil:
		return executed(p.Receipt).about(p)
	case p.Status == signguard.StatusPending:
		return h.waiting(p, "")
	case p.Status == signguard.StatusDenied:
		return ended(p, signguard.CodeApprovalDenied, "This proposal was denied, and nothing was sent. "+dontAskAgain)
	case p.Status == signguard.StatusExpired:
		return ended(p, signguard.CodeProposalInvalid,
			"This proposal expired, and nothing was sent. If the user still wants it, make the request again.")
	}
	return ended(p, signguard.CodeProposalInvalid, "This proposal was cancelled or refused, and nothing was sent.")
}

const dontAskAgain = "Don't ask again unless the user wants you to."

// ended describes a proposal for which nothing was signed, or will be. The message says so itself.
func ended(p *signguard.Proposal, code signguard.Code, message string) *Result {
	r := refusal(code, message).about(p)
	r.Message = message
	return r
}

// waiting describes a pending proposal, and the ways to approve it that policy allows. happened may be empty.
func (h *Host) waiting(p *signguard.Proposal, happened string) *Result {
	return pending(p, happened, h.nextStep(p))
}

// pending describes a pending proposal, between what has just happened and what to do next.
func pending(p *signguard.Proposal, happened, nextStep string) *Result {
	r := &Result{Status: signguard.StatusPending, Expires: p.Expires, Token: p.Token, Approved: p.Approved}
	state := "Nothing was sent yet."
	switch {
	case p.Approved:
		state = "An operator has approved this, and nothing was sent yet."
	case p.Reason != "":
		state = "Nothing was sent: this needs approval, because " + strings.TrimSuffix(p.Reason, ".") + "."
	}
	if p.Warning != "" && !p.Approved {
		state += " Warning: " + p.Warning + " Ask " + statusTool + " about that one first."
	}
	r.Message = strings.TrimSpace(happened + " " + state + " " + nextStep)
	return r.about(p)
}

// nextStep says how a pending proposal gets executed. A command comes last, so that nothing sticks to it when copied.
func (h *Host) nextStep(p *signguard.Proposal) string {
	const confirm = "call " + confirmTool + " with this proposal"
	switch {
	case p.Approved, p.Approval == signguard.ByNobody:
		return "To send it, " + confirm + "."
	case p.Approval == signguard.ByToken:
		return "Show the preview to the user. If they agree, " + confirm + " and its token."
	case len(h.policy.Approval.Operators) == 0:
		return "If the user wants to see the approval form, " + confirm + "."
	}
	return "Once an operator has approved it, " + confirm + ". They approve it at a terminal with: " +
		h.approveCommand(p)
}

// stillWaiting describes a proposal that this call could not execute, and that a later one may.
func (h *Host) stillWaiting(p *signguard.Proposal, refused *Result) *Result {
	r := h.waiting(p, reasons(refused.Violations))
	r.Violations = refused.Violations
	return r
}

// executed describes a receipt. Wherever the outcome is not known, its message warns against paying again.
func executed(receipt *signguard.Receipt) *Result {
	r := &Result{Status: receipt.Status, Outcomes: receipt.Outcomes}
	for _, outcome := range receipt.Outcomes {
		r.Violations = append(r.Violations, outcome.Violations...)
		if r.Signature == "" && !outcome.Signature.IsZero() {
			r.Signature = outcome.Signature.String()
		}
		if outcome.Transaction != nil && outcome.Status == signguard.StatusSigned {
			r.Signed = append(r.Signed, outcome.Transaction.MustToBase64())
		}
	}
	const ask = "call " + statusTool + " with this proposal"
	switch {
	case len(r.Violations) > 0:
		r.Message = "It landed, but did not do what was asked. " + reasons(r.Violations) +
			" Don't send it again; tell the user."
	case r.Status == signguard.StatusLanded:
		r.Message = "It has landed: the network has confirmed it."
	case r.Status == signguard.StatusFailed:
		r.Message = whyFailed(receipt.Outcomes)
	case r.Status == signguard.StatusSigned:
		r.Message = "It is signed, and has not been seen on the network. Whoever holds it can still send it."
	case r.Signature == "":
		r.Message = "The server has no signature for it and has not sent it, but can't rule out that it lands. " +
			"Don't pay again: " + ask + ", and tell the user if the status stays."
	default:
		r.Message = "It was sent, and may have landed or may yet. Don't send it again: " + ask +
			" until the status changes."
	}
	return r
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
