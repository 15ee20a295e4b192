package mcpguard

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/answer"
)

// consolePage returns where this call's user is to be sent to approve a proposal, or "". The SDK would send a link
// to any client, so the capability is checked here. Where a form is enough and can be shown, that is less trouble.
func (c *call) consolePage(p *signguard.Proposal) string {
	client := c.request.ClientCapabilities()
	switch {
	case client == nil || client.Elicitation == nil || client.Elicitation.URL == nil:
	case p.Approval == signguard.ByToken, p.Approval == signguard.ByHost && showsForms(client):
	case c.host.policy().Approval.HasOperators():
		return answer.ConsolePage(c.host.options.Settings, p)
	}
	return ""
}

// sendToConsole asks the client to open a proposal's page.
func (c *call) sendToConsole(p *signguard.Proposal, page string) *mcp.CallToolResult {
	return c.elicit(p, &mcp.ElicitParams{
		Mode: "url", URL: page, ElicitationID: p.ID,
		Message: p.String() + "\nAn operator approves or denies this in the wallet's console.",
	})
}

// afterConsole handles the answer to a link. That says only whether it was opened, so it approves and denies nothing.
// If it was, the call waits for an operator, and leaves itself time to execute what they approve.
func (c *call) afterConsole(asked *signguard.Proposal, isOpened bool) *Result {
	p, err := c.host.guard.Status(c.ctx, asked.ID, signguard.As(c.Identity))
	if err != nil {
		return notLookedUp(err).about(asked)
	}
	happened := "The link to the console was not opened."
	if isOpened {
		happened = "The console was opened, and no decision has come yet."
		p = c.await(p, c.host.options.Wait*7/10)
	}
	switch {
	case p.Status != signguard.StatusPending:
		return c.host.standing(p)
	case p.Approved && !p.ExecuteOnApproval:
		return c.execute(p, signguard.ApprovedBy(nil))
	case p.Approved:
		happened = ""
	}
	return c.host.waiting(p, happened)
}

// await is [answer.Await] within the call's own time. A canary's probe never waits.
func (c *call) await(p *signguard.Proposal, wait time.Duration) *signguard.Proposal {
	mayGoOn := func() bool { return c.Probe == "" }
	return answer.Await(c.ctx, c.host.guard, p, min(wait, c.host.options.Wait*9/10), mayGoOn)
}
