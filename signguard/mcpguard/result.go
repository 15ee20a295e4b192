package mcpguard

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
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
	Violations []signguard.Violation `json:"violations,omitempty" jsonschema:"Why it was refused or is still pending, or how it broke its intent when it landed: each has a stable code and a message."`
	Preview    string                `json:"preview,omitempty" jsonschema:"The simulated effects."`
	Outcomes   []signguard.Outcome   `json:"outcomes,omitempty" jsonschema:"The status and signature of each transaction."`
	Signed     []string              `json:"signed,omitempty" jsonschema:"The signed transactions in base64, from a tool that does not send them."`
	Expires    time.Time             `json:"expires,omitzero" jsonschema:"When a pending proposal lapses."`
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
	r := &Result{Status: signguard.StatusRefused, Message: "This call signed nothing. The violations say why."}
	if refused, ok := errors.AsType[*signguard.Refusal](err); ok && len(refused.Violations) > 0 {
		r.Violations = refused.Violations
	} else {
		r.Violations = []signguard.Violation{{Code: code, Message: err.Error()}}
	}
	return r
}

// notLookedUp describes an earlier call or proposal that could not be read. That may have paid, so it is not refused
// unless the guard says so.
func notLookedUp(err error) *Result {
	r := refusalOf(err, CodeCouldNotCheck)
	if r.Violations[0].Code == CodeCouldNotCheck {
		r.Status = signguard.StatusUnknown
		r.Message = "The guard could not find out whether this was paid. Don't pay again: " +
			"ask later, with the same proposal or idempotency_key."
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
		const denied = "the proposal was denied; don't ask again unless they want you to"
		return refusal(signguard.CodeApprovalDenied, denied).about(p)
	}
	const void = "the proposal has expired or is void, and was never signed; propose it again"
	return refusal(signguard.CodeProposalInvalid, void).about(p)
}

// waiting describes a pending proposal, and the ways to approve it that policy allows.
func (h *Host) waiting(p *signguard.Proposal, why string) *Result {
	r := (&Result{Status: signguard.StatusPending, Expires: p.Expires, Token: p.Token}).about(p)
	const resume = "call " + confirmTool + " with this proposal, or repeat the call if it had an idempotency_key."
	how := "An operator can approve it at a terminal, with: " + h.approveCommand(p) + ". After that, " + resume
	switch {
	case p.Approval == signguard.ByNobody:
		how = "To execute it, " + resume
	case p.Approval == signguard.ByToken:
		how = "Show the preview to the user. If they agree, call " + confirmTool +
			" with this proposal and its token."
	case len(h.policy.Approval.Operators) == 0:
		how = "To approve it, the user needs an MCP client that shows approval forms (elicitation); there, " +
			resume + " To approve at a terminal with signguard approve, " +
			"they must first list an operator in the policy."
	}
	r.Message = "Nothing is signed yet."
	if p.Reason != "" {
		r.Message = "Nothing is signed yet: " + p.Reason + "."
	}
	if why != "" {
		r.Message += " " + why
	}
	r.Message += " " + how
	return r
}

// stillWaiting describes a proposal that this call could not execute, and that a later one may.
func (h *Host) stillWaiting(p *signguard.Proposal, refused *Result) *Result {
	r := h.waiting(p, "This call could not execute it; the violations say why.")
	r.Violations = refused.Violations
	return r
}

// executed describes a receipt. Wherever the outcome is not known, its message warns against paying again.
func executed(receipt *signguard.Receipt) *Result {
	r := &Result{Status: receipt.Status, Outcomes: receipt.Outcomes, Message: map[signguard.Status]string{
		signguard.StatusLanded: "The chain has confirmed it.",
		signguard.StatusFailed: "It failed. The outcomes say why, and whether any part of it landed.",
		signguard.StatusSigned: "It is signed, and has not been seen on the chain.",
		signguard.StatusUnknown: "It was sent, and may have landed or may yet. Don't send it again: call " +
			statusTool + " with this proposal until the status changes.",
	}[receipt.Status]}
	for _, outcome := range receipt.Outcomes {
		r.Violations = append(r.Violations, outcome.Violations...)
		if r.Signature == "" && !outcome.Signature.IsZero() {
			r.Signature = outcome.Signature.String()
		}
		if outcome.Transaction != nil && outcome.Status == signguard.StatusSigned {
			r.Signed = append(r.Signed, outcome.Transaction.MustToBase64())
		}
	}
	switch {
	case len(r.Violations) > 0:
		r.Message = "It landed, but did not do what was declared: " + r.Violations[0].Message +
			". Don't send it again, and tell the user."
	case r.Status == signguard.StatusUnknown && r.Signature == "":
		r.Message = "The guard has no signature for it and has not sent it, but can't rule out that it lands. " +
			"Don't pay again: call " + statusTool + " with this proposal, and tell the user if the status stays."
	}
	return r
}
