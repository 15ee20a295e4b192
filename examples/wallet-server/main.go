// Command wallet-server is an MCP server for one Solana wallet. It speaks on
// stdio, or with -http on Streamable HTTP. See docs/wallet-server.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard/mcpguard"
	"github.com/signsafe/signsafe/signguard/operator"
)

func main() {
	var listen mcpguard.Listen
	listen.AddFlags(flag.CommandLine)
	flag.Parse()
	if err := run(listen); err != nil {
		fmt.Fprintln(os.Stderr, "wallet-server:", err)
		os.Exit(2)
	}
}

func run(listen mcpguard.Listen) error {
	if flag.NArg() > 0 {
		return errors.New("it takes only flags; settings go in the environment, or in the file that SIGNGUARD_ENV_FILE names")
	}
	if err := mcpguard.Harden(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	setup, err := operator.Open(ctx, operator.Options{Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))})
	if err != nil {
		return err
	}
	defer setup.Close()
	if err := setup.Config.ScrubEnv(); err != nil {
		return err
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "wallet-server", Version: "1.0.0"}, &mcp.ServerOptions{
		Instructions: "A guarded Solana wallet. Amounts are decimal strings in whole tokens, and an asset is SOL or a mint's address. " +
			"Give each payment an idempotency_key. Never repeat a payment whose status is unknown: ask proposal_status.",
	})
	host, err := mcpguard.New(ctx, server, setup.Guard, mcpguard.Options{
		IdentitiesFile: setup.Config.IdentitiesFile,
		CanaryReport:   setup.Config.CanaryReport,
		Settings:       setup.Config,
	})
	if err != nil {
		return err
	}

	host.AddCancelTool()

	w := &wallet{guard: setup.Guard, rpc: setup.RPC}
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "address", Description: "Gives the wallet's address and cluster.", Annotations: readOnly}, w.address)
	mcp.AddTool(server, &mcp.Tool{Name: "balances", Description: "Lists the wallet's SOL and tokens.", Annotations: readOnly}, w.balances)
	mcp.AddTool(server, &mcp.Tool{Name: "budget", Description: "Says how much you may still spend.", Annotations: readOnly}, w.budget)
	mcpguard.AddTool(host, &mcp.Tool{Name: "transfer", Description: "Sends SOL or a token to a wallet."}, w.transfer)
	mcpguard.AddTool(host, &mcp.Tool{
		Name:        "send_transaction",
		Description: "Signs and sends a transaction that something else built, if its simulated effects stay within what you declare.",
	}, w.sendTransaction)
	return host.Serve(ctx, listen)
}
