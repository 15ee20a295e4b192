// Package mcpgo shows the guard in a server on mark3labs/mcp-go, with no mcpguard. Its elicitation works up to protocol 2025-11-25.
package mcpgo

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// spend is the recipe: it proposes, asks the person at the client, and executes.
func spend(ctx context.Context, s *server.MCPServer, guard *signguard.Guard, request signguard.Request) (*mcp.CallToolResult, error) {
	ask := signguard.ApproverFunc(func(ctx context.Context, p *signguard.Proposal) (bool, error) {
		answer, err := s.RequestElicitation(ctx, mcp.ElicitationRequest{Params: mcp.ElicitationParams{
			Message:         p.String(),
			RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{"approve": map[string]any{"type": "boolean"}}},
		}})
		if err != nil {
			return false, err
		}
		content, _ := answer.Content.(map[string]any)
		return answer.Action == mcp.ElicitationResponseActionAccept && content["approve"] == true, nil
	})
	proposal, err := guard.Propose(ctx, request)
	if err != nil {
		return mcp.NewToolResultError(err.Error()), nil // the guard's errors are redacted
	}
	receipt, err := guard.Execute(ctx, proposal.ID, signguard.ApprovedBy(ask))
	if err != nil {
		return mcp.NewToolResultError(err.Error()), nil
	}
	return mcp.NewToolResultJSON(receipt)
}

func TestRecipe(t *testing.T) {
	chain, to := guardtest.New(t), guardtest.NewAddress()
	limit := signguard.Amounts{signguard.SOL: 1e7}
	guard, err := signguard.New(t.Context(), signguard.Config{Signer: chain.NewWallet(1e9), RPC: chain.RPC(), Policy: signguard.Policy{MaxSpend: limit}})
	if err != nil {
		t.Fatal(err)
	}
	s := server.NewMCPServer("tips", "1", server.WithElicitation(), server.WithRecovery())
	s.AddTool(mcp.NewTool("tip", mcp.WithNumber("lamports")), func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		tx := chain.NewTransaction(guard.Wallet(), guardtest.Transfer(guard.Wallet(), to, uint64(call.GetInt("lamports", 0))))
		return spend(ctx, s, guard, signguard.Request{Tool: "tip", Transactions: []*solana.Transaction{tx}, Intent: signguard.Intent{Spend: limit}})
	})

	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	go func() { toClient.CloseWithError(server.NewStdioServer(s).Listen(t.Context(), fromClient, toClient)) }()
	var action string
	session, err := official.NewClient(&official.Implementation{Name: "test", Version: "1"}, &official.ClientOptions{
		ElicitationHandler: func(context.Context, *official.ElicitRequest) (*official.ElicitResult, error) {
			return &official.ElicitResult{Action: action, Content: map[string]any{"approve": true}}, nil
		},
	}).Connect(t.Context(), &official.IOTransport{Reader: fromServer, Writer: toServer}, &official.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, test := range []struct {
		lamports     int
		action, says string
	}{{2e7, "accept", "spend_exceeded"}, {1e7, "decline", "approval_denied"}, {1e7, "accept", "landed"}} {
		action = test.action
		result, err := session.CallTool(t.Context(), &official.CallToolParams{Name: "tip", Arguments: map[string]any{"lamports": test.lamports}})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*official.TextContent).Text; !strings.Contains(text, test.says) {
			t.Errorf("want %s, got %s", test.says, text)
		}
	}
	if got := chain.Balance(to); got != 1e7 {
		t.Errorf("the recipient has %d", got)
	}
}
