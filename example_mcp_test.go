package signsafe_test

import (
	"context"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard/mcpguard"
	"github.com/signsafe/signsafe/signguard/operator"
)

// A whole MCP server on stdio, under the settings that SIGNGUARD_ENV_FILE names.
func Example_mcpServer() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	setup, err := operator.Open(ctx, operator.Options{})
	if err != nil {
		return err
	}
	defer setup.Close()

	server := mcp.NewServer(&mcp.Implementation{Name: "wallet"}, nil)
	host, err := mcpguard.New(ctx, server, setup.Guard, mcpguard.Options{CanaryReport: setup.Config.CanaryReport})
	if err != nil {
		return err
	}
	mcpguard.AddTool(host, &mcp.Tool{Name: "transfer"}, setup.Guard.BuildTransfer)
	return host.Serve(ctx, mcpguard.Listen{})
}
