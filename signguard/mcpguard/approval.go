package mcpguard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

const (
	formName     = "approval"
	maxQuestions = 1024 // of one identity
)

var (
	errNoSuchForm = errors.New("the answer belongs to no open approval form for these arguments: " +
		"it was used, is for others, or the server restarted. " +
		"If an earlier call may have paid, repeat it with its idempotency_key to find out")
	errUserSaidNo = errors.New("the user said no; don't ask again unless they want you to")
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
	unattended := p.Approval == signguard.ByNobody || p.Approval == signguard.ByToken && token != ""
	if unattended {
		why := h.gate.WhyShut(c.ctx)
		if why != "" { // it has shut since the proposal was made
			c.host.refused(c.ctx, c.visit, string(signguard.CodeApprovalRequired)+": "+why)
			return c.cancel(p, refusal(signguard.CodeApprovalRequired, why)).forSDK()
		}
	}
	if unattended || p.Endorsed {
		r := c.execute(p, signguard.WithToken(token))
		if unattended || len(r.Violations) == 0 || r.Violations[0].Code != signguard.CodeApprovalRequired {
			return r.forSDK()
		}
	}
	switch {
	case p.Approval != signguard.ByHost:
		return h.waiting(p, "").forSDK()
	case !showsForms(c.request.ClientCapabilities()):
		return h.waiting(p, "This client can't show an approval form.").forSDK()
	}
	return c.ask(p)
}

// showsForms reports whether a client can ask its user. One that names no mode of elicitation shows forms.
func showsForms(client *mcp.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil &&
		(client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// ask returns the form. The SDK shows it to an older client itself, and calls the tool again with the answer.
func (c *call) ask(p *signguard.Proposal) *mcp.CallToolResult {
	state, err := c.host.questions.put(question{c.Identity, c.digest, p})
	if err != nil {
		return c.host.stillWaiting(p, refusalOf(err, signguard.CodeTooManyPending)).forSDK()
	}
	c.openForm(p)
	fields := map[string]*jsonschema.Schema{
		"approve": {Type: "boolean", Title: "Approve", Description: "Sign exactly this. It can't be undone."},
	}
	form := &mcp.ElicitParams{
		Message:         "Sign this? These effects come from a simulation, not from the assistant.\n\n" + p.String(),
		RequestedSchema: &jsonschema.Schema{Type: "object", Required: []string{"approve"}, Properties: fields},
	}
	return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{formName: form}}
}

// answered handles a call that claims to bring the answer to a form.
func (c *call) answered() *mcp.CallToolResult {
	if c.Probe != "" {
		return c.refuse(errors.New("a probe can't answer an approval form"), signguard.CodeProposalInvalid)
	}
	q, ok := c.host.questions.take(c.Identity, c.request.Params.RequestState)
	if !ok || q.call != c.digest {
		return c.refuse(errNoSuchForm, signguard.CodeProposalInvalid)
	}
	answer, _ := c.request.Params.InputResponses[formName].(*mcp.ElicitResult)
	if answer == nil || answer.Action != "accept" && answer.Action != "decline" {
		_ = c.host.note(c.ctx, c.visit, signguard.StatusPending, "the form was closed with no answer: "+q.proposal.ID)
		const why = "The user closed the form without answering; don't ask again unless they want you to."
		return c.host.waiting(q.proposal, why).forSDK()
	}
	agreed := answer.Action == "accept" && answer.Content["approve"] == true
	if !agreed {
		// Execute asks nobody about a proposal that an operator has approved meanwhile, and would sign it.
		now, err := c.host.guard.Status(c.ctx, q.proposal.ID, signguard.As(c.Identity))
		if err != nil || now.Endorsed && now.Receipt == nil {
			c.host.refused(c.ctx, c.visit, string(signguard.CodeApprovalDenied)+": "+errUserSaidNo.Error())
			return c.cancel(q.proposal, refusalOf(errUserSaidNo, signguard.CodeApprovalDenied)).forSDK()
		}
	}
	person := signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
		return agreed && p.ID == q.proposal.ID, nil
	})
	return c.execute(q.proposal, signguard.ApprovedBy(person)).forSDK()
}

// execute has the guard execute a proposal with the given approval, and never with the guard's own approver.
func (c *call) execute(p *signguard.Proposal, approval signguard.Option) *Result {
	guard := c.host.guard
	caller := signguard.As(c.Identity)
	options := []signguard.Option{caller, signguard.ApprovedBy(nil), approval, signguard.OnProgress(c.progress())}
	if name := c.request.Params.Name; name != confirmTool {
		options = append(options, signguard.ForCall(name, c.labelled()))
	}
	receipt, err := guard.Execute(c.ctx, p.ID, options...)
	if err == nil {
		return executed(receipt).about(p)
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
		message := fmt.Sprintf("sent %s; waiting for the chain", o.Signature)
		report := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message}
		_ = c.request.Session.NotifyProgress(c.ctx, report) // a client that has gone changes nothing
	}
}

// A question is a form that we have sent.
type question struct {
	identity string
	call     string // its digest
	proposal *signguard.Proposal
}

// questions holds the open forms by their request state, which is random and
// good once. The SDK passes on whatever state a client makes up.
type questions struct {
	mu   sync.Mutex
	open map[string]question
}

// put returns the state for a new question, which replaces any other on the same proposal.
func (qs *questions) put(q question) (string, error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	own := 0
	now := time.Now()
	for state, old := range qs.open {
		if old.proposal.ID == q.proposal.ID || now.After(old.proposal.Expires) {
			delete(qs.open, state)
		} else if old.identity == q.identity {
			own++
		}
	}
	if own >= maxQuestions {
		return "", fmt.Errorf("%d approval forms are unanswered; answer them, or let them expire", maxQuestions)
	}
	if qs.open == nil {
		qs.open = map[string]question{}
	}
	state := rand.Text()
	qs.open[state] = q
	return state, nil
}

// take returns a question once, and only to the identity that was asked.
func (qs *questions) take(identity, state string) (question, bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q, ok := qs.open[state]
	if !ok || q.identity != identity {
		return question{}, false
	}
	delete(qs.open, state)
	return q, true
}
