package mcpguard

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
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
		if why := h.gateShut(c.ctx); why != "" { // it has shut since the proposal was made
			return c.refuse(errors.New(why), signguard.CodeApprovalRequired)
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

func showsForms(client *mcp.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// ask returns the form. The SDK shows it to an older client itself, and calls the tool again with the answer.
func (c *call) ask(p *signguard.Proposal) *mcp.CallToolResult {
	state, err := c.host.questions.put(question{c.Identity, c.digest(), p})
	if err != nil {
		return c.refuse(err, signguard.CodeTooManyPending)
	}
	c.openForm(p)
	return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{formName: &mcp.ElicitParams{
		Message: "Sign this? These effects come from a simulation, not from the assistant.\n\n" + p.String(),
		RequestedSchema: &jsonschema.Schema{Type: "object", Required: []string{"approve"}, Properties: map[string]*jsonschema.Schema{
			"approve": {Type: "boolean", Title: "Approve", Description: "Sign exactly this. It can't be undone."},
		}},
	}}}
}

// answered handles a call that claims to bring the answer to a form.
func (c *call) answered() *mcp.CallToolResult {
	if c.Probe != "" {
		return c.refuse(errors.New("a probe can't answer an approval form"), signguard.CodeProposalInvalid)
	}
	q, ok := c.host.questions.take(c.Identity, c.request.Params.RequestState)
	if !ok || q.call != c.digest() {
		return c.refuse(errors.New("the answer belongs to no open approval form for these arguments: it was used, is for others, or the server restarted. "+
			"If an earlier call may have paid, repeat it with its idempotency_key to find out"), signguard.CodeProposalInvalid)
	}
	answer, _ := c.request.Params.InputResponses[formName].(*mcp.ElicitResult)
	if answer == nil || answer.Action != "accept" && answer.Action != "decline" {
		_ = c.host.note(c.ctx, c.visit, signguard.StatusPending, "the form was closed with no answer: "+q.proposal.ID)
		return c.host.waiting(q.proposal, "The user closed the form without answering; don't ask again unless they want you to.").forSDK()
	}
	agreed := answer.Action == "accept" && answer.Content["approve"] == true
	if !agreed {
		// Execute asks nobody about a proposal that an operator has approved meanwhile, and would sign it.
		if now, err := c.host.guard.Status(c.ctx, q.proposal.ID, signguard.As(c.Identity)); err != nil || now.Endorsed && now.Receipt == nil {
			return c.refuse(errors.New("the user said no; don't ask again unless they want you to"), signguard.CodeApprovalDenied)
		}
	}
	return c.execute(q.proposal, signguard.ApprovedBy(signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
		return agreed && p.ID == q.proposal.ID, nil
	}))).forSDK()
}

func (c *call) execute(p *signguard.Proposal, approval signguard.Option) *Result {
	guard, caller := c.host.guard, signguard.As(c.Identity)
	options := []signguard.Option{caller, signguard.ApprovedBy(nil), approval, signguard.OnProgress(c.progress())}
	if name := c.request.Params.Name; name != confirmTool {
		options = append(options, signguard.ForCall(name, c.labelled()))
	}
	receipt, err := guard.Execute(c.ctx, p.ID, options...)
	if err == nil {
		return executed(receipt).about(p)
	}
	// A racing retry may have paid, and "refused" would invite paying again.
	if now, _ := guard.Status(c.ctx, p.ID, caller); now != nil && now.Receipt != nil {
		return c.host.standing(now)
	}
	return refusalOf(err, CodeCouldNotCheck).about(p)
}

// progress reports each broadcast to a client that asked for it.
func (c *call) progress() func(signguard.Outcome) {
	var (
		mu    sync.Mutex
		count float64
		token = c.request.Params.GetProgressToken()
	)
	return func(o signguard.Outcome) {
		mu.Lock()
		defer mu.Unlock()
		if count++; token != nil {
			_ = c.request.Session.NotifyProgress(c.ctx, &mcp.ProgressNotificationParams{ // a client that has gone changes nothing
				ProgressToken: token, Progress: count, Message: fmt.Sprintf("sent %s; waiting for the chain", o.Signature),
			})
		}
	}
}

// digest identifies the tool and its arguments, whatever their spacing and order.
func (c *call) digest() [sha256.Size]byte {
	var arguments any
	decoder := json.NewDecoder(bytes.NewReader(c.request.Params.Arguments))
	decoder.UseNumber()
	_ = decoder.Decode(&arguments) // they are JSON, or absent
	encoded, _ := json.Marshal([]any{c.request.Params.Name, arguments})
	return sha256.Sum256(encoded)
}

// A question is a form that we have sent.
type question struct {
	identity string
	call     [sha256.Size]byte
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
	own, now := 0, time.Now()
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
