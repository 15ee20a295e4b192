package mcpguard

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"time"

	"github.com/signsafe/signsafe/signguard"
)

type proposalArguments struct {
	Proposal string `json:"proposal" jsonschema:"The proposal's id from an earlier result, or its first 8 characters or more."`
}

type statusArguments struct {
	proposalArguments
	Wait uint16 `json:"wait,omitempty" jsonschema:"Seconds to wait for an approval or an outcome, up to 45."`
}

type confirmArguments struct {
	proposalArguments
	Token string `json:"token,omitempty" jsonschema:"The token from the pending result, if it had one."`
}

func (a proposalArguments) id() string { return a.Proposal }

// addProposalTool adds a tool that acts on one of its caller's own proposals, and reaches no other.
func addProposalTool[In interface{ id() string }](
	h *Host, t mcp.Tool, act func(c *call, in In, p *signguard.Proposal) *mcp.CallToolResult,
) {
	schema, err := inputSchema[In](nil)
	add(h, t, schema, err, func(c *call, in In, _ string) *mcp.CallToolResult {
		proposal, err := h.guard.Status(c.ctx, in.id(), signguard.As(c.Identity))
		if err != nil {
			return c.failLookup(err)
		}
		return act(c, in, proposal)
	})
}

// addProposalTools adds the tools that follow a proposal up.
func (h *Host) addProposalTools() {
	addProposalTool(h, mcp.Tool{
		Name: statusTool, Description: "Says what became of one of your proposals. It signs nothing.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true},
	}, func(c *call, in statusArguments, p *signguard.Proposal) *mcp.CallToolResult {
		return h.standing(c.await(p, time.Duration(in.Wait)*time.Second)).forSDK()
	})
	addProposalTool(h, spending(mcp.Tool{
		Name: confirmTool,
		Description: "Executes one of your pending proposals once it is approved, or asks the user again. " +
			"Calling it is not an approval.",
	}), func(c *call, in confirmArguments, p *signguard.Proposal) *mcp.CallToolResult {
		return c.advance(p, in.Token)
	})
}

// AddCancelTool adds the tool cancel_proposal, with which a caller withdraws a pending proposal of its own.
func (h *Host) AddCancelTool() {
	addProposalTool(h, mcp.Tool{
		Name: cancelTool, Description: "Withdraws one of your pending proposals, so that it can never be paid.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
	}, func(c *call, _ proposalArguments, p *signguard.Proposal) *mcp.CallToolResult {
		if c.Probe != "" {
			return dryRun().forSDK()
		}
		return c.withdraw(p)
	})
}

// withdraw cancels a proposal. Its answer is an error only if that may still pay, or has.
func (c *call) withdraw(p *signguard.Proposal) *mcp.CallToolResult {
	r := ended(p, signguard.CodeProposalInvalid, "The proposal is cancelled. Nothing was sent, and nothing will be.")
	err := c.host.guard.Cancel(c.ctx, p.ID, signguard.As(c.Identity))
	if err != nil {
		r = c.unlessExecuted(p, c.host.stillWaiting(p, refusalOf(err, CodeCouldNotCheck)))
		r.Message = "It could not be cancelled. " + r.Message
	}
	answer := r.forSDK()
	answer.IsError = err != nil
	return answer
}
