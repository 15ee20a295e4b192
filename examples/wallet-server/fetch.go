package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
	"github.com/signsafe/signsafe/signguard/x402"
)

const fetchTool = "fetch_paid"

// hideIdleFetch leaves fetch_paid out of the list of tools while the policy has no origin that it could contact.
func hideIdleFetch(guard *signguard.Guard) mcp.Middleware {
	isFetch := func(tool *mcp.Tool) bool { return tool.Name == fetchTool }
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			list, _ := result.(*mcp.ListToolsResult)
			if list != nil && len(guard.Policy().X402Origins) == 0 {
				list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), isFetch)
			}
			return result, err
		}
	}
}

type fetchArguments struct {
	URL       string `json:"url" jsonschema:"What to get. The wallet's owner must have listed its origin."`
	MaxAmount string `json:"max_amount" jsonschema:"The most to pay, as a decimal string in whole tokens, such as 0.01."`
	Asset     string `json:"asset,omitempty" jsonschema:"The token that max_amount counts, such as USDC. The default is whichever the seller asks for, if the wallet may spend it."`
}

func (w *wallet) fetchPaid(ctx context.Context, in fetchArguments) (signguard.Request, mcpguard.Then, error) {
	purchase, err := w.payer.Get(ctx, in.URL, x402.Limit{Amount: in.MaxAmount, Asset: in.Asset})
	if err != nil {
		return signguard.Request{}, nil, err
	}
	return purchase.Request, func(ctx context.Context, signed []*solana.Transaction) (mcpguard.Reply, error) {
		answer, err := purchase.Complete(ctx, signed)
		if err != nil {
			return mcpguard.Reply{}, err
		}
		message := fmt.Sprintf("The server answered with HTTP status %d.", answer.StatusCode)
		if answer.Cut {
			message += " The body is only the start of its answer."
		}
		return mcpguard.Reply{Message: message, Body: answer.Body}, nil
	}, nil
}
