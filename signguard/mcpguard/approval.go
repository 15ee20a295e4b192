package mcpguard

import (
	"context"
	"fmt"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
)

const (
	formName     = "approval"
	maxQuestions = 1024 // of one identity
)

const (
	noSuchForm = "This answer belongs to no open approval form: that was answered before, is for other arguments, " +
		"or the server restarted. If an earlier call may have paid, repeat it exactly to find out."
	userSaidNo = "The user said no. " + dontAskAgain
)

// advance takes a proposal as far as it can go.
func (c *call) advance(p *signguard.Proposal, token string) *mcp.CallToolResult {
	h := c.host
	if p.Status != signguard.StatusPending {
		return h.standing(p).forSDK()
	}
	if c.Probe != "" {
		return dryRun().about(p).forSDK()
	}
	if h.sequels.isLost(p) {
		return c.cancel(p, refusal(signguard.CodeProposalInvalid, sequelLost)).forSDK()
	}
	unattended := p.Approval == signguard.ByNobody || p.Approval == signguard.ByToken && token != ""
	if unattended {
		why := h.gate.WhyShut(c.ctx)
		if why != "" { // it has shut since the proposal was made
			c.host.refused(c.ctx, c.visit, string(signguard.CodeApprovalRequired)+": "+why)
			message := "A person must now approve this, because " + why + "."
			return c.cancel(p, refusal(signguard.CodeApprovalRequired, message)).forSDK()
		}
	}
	if p.Approved && p.ExecuteOnApproval && !unattended {
		return h.standing(c.await(p, h.options.Wait)).forSDK()
	}
	if unattended || p.Approved || p.Endorsed && p.Quorum == 0 {
		r := c.execute(p, signguard.WithToken(token))
		if unattended || len(r.Violations) == 0 || r.Violations[0].Code != signguard.CodeApprovalRequired {
			return r.forSDK()
		}
	}
	switch page := c.consolePage(p); {
	case page != "":
		return c.sendToConsole(p, page)
	case p.Approval != signguard.ByHost:
		return h.waiting(p, "").forSDK()
	case !showsForms(c.request.ClientCapabilities()):
		return h.withoutForms(p).forSDK()
	}
	return c.ask(p)
}

// withoutForms describes a proposal that waits for a form which this client can't show.
func (h *Host) withoutForms(p *signguard.Proposal) *Result {
	const happened = "This client can't show an approval form."
	if h.policy().Approval.HasOperators() {
		return h.waiting(p, happened)
	}
	return pending(p, happened, "The user can ask from a client that shows forms (MCP elicitation), "+
		"or list an operator in the wallet's policy, who can then approve at a terminal.")
}

// showsForms reports whether a client can ask its user. One that names no mode of elicitation shows forms.
func showsForms(client *mcp.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil &&
		(client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// ask returns the form.
func (c *call) ask(p *signguard.Proposal) *mcp.CallToolResult {
	fields := map[string]*jsonschema.Schema{
		"approve": {Type: "boolean", Title: "Approve", Description: "Sign exactly this. It can't be undone."},
	}
	return c.elicit(p, &mcp.ElicitParams{
		Message:         p.String() + "\nThis text comes from the wallet's own simulation, not from the assistant.",
		RequestedSchema: &jsonschema.Schema{Type: "object", Required: []string{"approve"}, Properties: fields},
	})
}

// elicit returns a form or a link. The SDK shows it to an older client itself, and calls the tool again with the answer.
func (c *call) elicit(p *signguard.Proposal, params *mcp.ElicitParams) *mcp.CallToolResult {
	state, err := c.host.questions.put(question{c.Identity, c.digest, p, params.URL != ""})
	if err != nil {
		return c.host.stillWaiting(p, refusalOf(err, signguard.CodeTooManyPending)).forSDK()
	}
	c.openForm(p)
	return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{formName: params}}
}

// answered handles a call that claims to bring the answer to a form.
func (c *call) answered() *mcp.CallToolResult {
	if c.Probe != "" {
		return c.refuse(refuse.Because(signguard.CodeProposalInvalid, "A probe can't answer an approval form."), "")
	}
	q, ok := c.host.questions.take(c.Identity, c.request.Params.RequestState)
	if !ok || q.call != c.digest {
		return c.refuse(refuse.Because(signguard.CodeProposalInvalid, noSuchForm), "")
	}
	answer, _ := c.request.Params.InputResponses[formName].(*mcp.ElicitResult)
	if q.isLink {
		return c.afterConsole(q.proposal, answer != nil && answer.Action == "accept").forSDK()
	}
	if answer == nil || answer.Action != "accept" && answer.Action != "decline" {
		_ = c.host.note(c.ctx, c.visit, signguard.StatusPending, "the form was closed with no answer: "+q.proposal.ID)
		return c.unlessExecuted(q.proposal, c.host.waiting(q.proposal, "The form was closed.")).forSDK()
	}
	if answer.Action == "decline" && c.host.policy().Approval.HasOperators() {
		return c.declined(q.proposal).forSDK()
	}
	agreed := answer.Action == "accept" && answer.Content["approve"] == true
	return c.decide(q.proposal, agreed).forSDK()
}

// decide gives the guard a person's answer.
func (c *call) decide(asked *signguard.Proposal, agreed bool) *Result {
	if !agreed {
		// Execute asks nobody about a proposal that an operator has approved meanwhile, and would sign it.
		now, err := c.host.guard.Status(c.ctx, asked.ID, signguard.As(c.Identity))
		if err != nil || now.Endorsed && now.Receipt == nil {
			c.host.refused(c.ctx, c.visit, string(signguard.CodeApprovalDenied)+": "+userSaidNo)
			return c.cancel(asked, refusal(signguard.CodeApprovalDenied, userSaidNo))
		}
	}
	person := signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
		return agreed && p.ID == asked.ID, nil
	})
	return c.execute(asked, signguard.ApprovedBy(person))
}

// execute has the guard execute a proposal with the given approval, and never with the guard's own approver.
func (c *call) execute(p *signguard.Proposal, approval signguard.Option) *Result {
	guard := c.host.guard
	caller := signguard.As(c.Identity)
	options := []signguard.Option{caller, signguard.ApprovedBy(nil), approval, signguard.OnProgress(c.progress())}
	if c.host.sequels.has(p) {
		options = append(options, signguard.OnLatestBlockhash())
	}
	if name := c.request.Params.Name; name != confirmTool {
		options = append(options, signguard.ForCall(name, c.labelled()))
	}
	receipt, err := guard.Execute(c.ctx, p.ID, options...)
	if err == nil {
		return c.actOn(p, receipt)
	}
	refused := refusalOf(err, CodeCouldNotCheck)
	code := refused.Violations[0].Code
	mayKeepApproval := code == CodeCouldNotCheck && p.Approval != signguard.ByNobody
	if code == signguard.CodeApprovalRequired || mayKeepApproval {
		return c.unlessExecuted(p, c.host.stillWaiting(p, refused))
	}
	return c.cancel(p, refused)
}

// cancel returns a refusal of a proposal only once nothing can pay that any more.
func (c *call) cancel(p *signguard.Proposal, refused *Result) *Result {
	err := c.host.guard.Cancel(c.ctx, p.ID, signguard.As(c.Identity))
	if err != nil {
		return c.unlessExecuted(p, c.host.stillWaiting(p, refused))
	}
	return refused.about(p)
}

// statusTimeout bounds a last look at a proposal, which is taken even if the call's time is up.
const statusTimeout = 2 * time.Second

// unlessExecuted returns r, unless a racing retry has paid. Anything but its receipt would invite paying again.
func (c *call) unlessExecuted(p *signguard.Proposal, r *Result) *Result {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), statusTimeout)
	defer cancel()
	now, err := c.host.guard.Status(ctx, p.ID, signguard.As(c.Identity))
	switch {
	case err != nil:
		return notLookedUp(err).about(p)
	case now.Status != signguard.StatusPending:
		return c.host.standing(now)
	}
	return r
}

// progress reports each broadcast to a client that asked for it.
func (c *call) progress() func(signguard.Outcome) {
	var count float64
	token := c.request.Params.GetProgressToken()
	return func(o signguard.Outcome) {
		if token == nil {
			return
		}
		count++
		message := fmt.Sprintf("sent %s; waiting for the network to confirm it", o.Signature)
		report := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message}
		_ = c.request.Session.NotifyProgress(c.ctx, report) // a client that has gone changes nothing
	}
}
