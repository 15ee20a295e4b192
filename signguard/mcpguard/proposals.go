package mcpguard

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

type proposalArguments struct {
	Proposal string `json:"proposal" jsonschema:"The proposal's id from an earlier result, or its first 8 characters or more."`
}

type confirmArguments struct {
	proposalArguments
	Token string `json:"token,omitempty" jsonschema:"The token from the pending result, if it had one."`
}

// addProposalTools adds the tools that follow a proposal up. Each reaches only its caller's own proposals.
func (h *Host) addProposalTools() {
	schema, err := inputSchema[proposalArguments](nil)
	add(h, mcp.Tool{
		Name: statusTool, Description: "Says what became of one of your proposals. It signs nothing.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true},
	}, schema, err, func(c *call, in proposalArguments, _ string) *mcp.CallToolResult {
		proposal, err := h.guard.Status(c.ctx, in.Proposal, signguard.As(c.Identity))
		if err != nil {
			return c.failLookup(err)
		}
		return h.standing(proposal).forSDK()
	})

	schema, err = inputSchema[confirmArguments](nil)
	add(h, spending(mcp.Tool{
		Name: confirmTool,
		Description: "Executes one of your pending proposals once it is approved, or asks the user again. " +
			"Calling it is not an approval.",
	}), schema, err, func(c *call, in confirmArguments, _ string) *mcp.CallToolResult {
		proposal, err := h.guard.Status(c.ctx, in.Proposal, signguard.As(c.Identity))
		if err != nil {
			return c.failLookup(err)
		}
		return c.advance(proposal, in.Token)
	})
}

// AddCancelTool adds the tool cancel_proposal, with which a caller withdraws a pending proposal of its own.
func (h *Host) AddCancelTool() {
	schema, err := inputSchema[proposalArguments](nil)
	add(h, mcp.Tool{
		Name: cancelTool, Description: "Withdraws one of your pending proposals, so that it can never be paid.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
	}, schema, err, func(c *call, in proposalArguments, _ string) *mcp.CallToolResult {
		proposal, err := h.guard.Status(c.ctx, in.Proposal, signguard.As(c.Identity))
		switch {
		case err != nil:
			return c.failLookup(err)
		case c.Probe != "":
			return dryRun().forSDK()
		}
		return c.withdraw(proposal)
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
