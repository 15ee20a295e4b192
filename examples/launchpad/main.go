// Command launchpad is an MCP server that trades through a third party's API,
// and trusts it with nothing: not with the login's challenge, and not with the
// transactions that it builds. The API is the stand-in in ./standin, and
// ./local starts both on the local chain.
//
// # Tools and moods
//
// The stand-in is no real service, but its trades are real on the local chain.
//
//	go run ./examples/launchpad/local                    # stdio; it prints the token's address
//	go run ./examples/launchpad/local -mood drain-swap   # with a hostile API
//	go run ./examples/launchpad/local -- -http 127.0.0.1:8402
//
// Its tools are:
//
//   - "login". Guard.Login at a pinned endpoint. The model never sees the token.
//   - "quote". Arguments: "sell", "buy", "amount". An ordinary tool beside guarded ones.
//   - "swap". Arguments: The same, and at_least. The intent comes from the caller, and only the transaction from
//     the API.
//   - claim_fees. Arguments: "at_least?". Several transactions under one intent and one approval.
//
// "sell" and "buy" are SOL, a mint's address or a well-known symbol.
//
//   - "drain-login". The API: offers a transaction as the login challenge. Refusal: message_is_transaction.
//   - "drain-swap". The API: hides a transfer in the swap. Refusal: spend_exceeded.
//   - "short-change". The API: pays half of its quote. Refusal: receive_short.
//   - "delegate". The API: takes an allowance on the token. Refusal: control_change.
//   - "side-claim". The API: has the swap claim fees too. Refusal: action_not_allowed.
//   - "steal-fees". The API: passes a claim's proceeds on. Refusal: receive_short.
//
// "swap" names the action "swap", and claim_fees names "claim", so neither can be made to do anything else. The server
// carries its program's profile, and passes it in operator.Options.Profiles.
//
// A quote and the fees owed are the API's claims. One that lies about both the figure and the transaction is caught
// only by an at_least from another source, or by the person who reads the form.
//
//   - LAUNCHPAD_API_URL: The operator's override of the pinned endpoint. The server warns when it is set.
//   - LAUNCHPAD_MEMBER_MINT, LAUNCHPAD_MEMBER_AMOUNT: The host's own rule: transactions are signed only while the
//     wallet holds this much of this token. It is checked again after the approval.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
	"github.com/signsafe/signsafe/signguard/operator"
	"github.com/signsafe/signsafe/simulate/profile"
)

// pin is the only service that the server talks to. A name under .example never
// resolves, so here the operator's override must name the stand-in.
var pin = configsafe.Pin{URL: "https://api.launchpad.example", Override: "LAUNCHPAD_API_URL"}

// profileText explains the launchpad's program, so that each tool can be held to its own action.
//
//go:embed launchpad.profile
var profileText []byte

func main() {
	var listen mcpguard.Listen
	listen.AddFlags(flag.CommandLine)
	flag.Parse()
	if err := run(listen); err != nil {
		fmt.Fprintln(os.Stderr, "launchpad:", err)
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

	explained, err := profile.Parse(profileText)
	if err != nil {
		return err
	}
	var members membership
	setup, err := operator.Open(ctx, operator.Options{
		Settings: []configsafe.Setting{
			{Name: pin.Override, Kind: configsafe.KindURL},
			{Name: memberMint, Kind: configsafe.KindPlain},
			{Name: memberAmount, Kind: configsafe.KindPlain},
		},
		Rules:    []signguard.Rule{members.check},
		Profiles: []*profile.Profile{explained},
		Logger:   slog.New(slog.NewTextHandler(os.Stderr, nil)),
	})
	if err != nil {
		return err
	}
	defer setup.Close()
	endpoint, err := setup.Config.Endpoint(pin)
	if err = errors.Join(err, members.load(ctx, setup), setup.Config.ScrubEnv()); err != nil {
		return err
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "launchpad", Version: "1.0.0"}, nil)
	host, err := mcpguard.New(ctx, server, setup.Guard, mcpguard.Options{
		IdentitiesFile: setup.Config.IdentitiesFile,
		CanaryReport:   setup.Config.CanaryReport,
		Settings:       setup.Config,
	})
	if err != nil {
		return err
	}
	host.AddCancelTool()
	l := &launchpad{guard: setup.Guard, endpoint: endpoint, client: endpoint.Client()}
	mcp.AddTool(server, &mcp.Tool{
		Name: "login", Description: "Logs the wallet in to the launchpad. It signs a sign-in text, and spends nothing.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)},
	}, l.login)
	mcp.AddTool(server, &mcp.Tool{
		Name: "quote", Description: "Says what the launchpad offers for a trade.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, l.quote)
	mcpguard.AddTool(host, &mcp.Tool{Name: "swap", Description: "Trades one asset for another, at no worse than the price that you give."}, l.swap)
	mcpguard.AddTool(host, &mcp.Tool{Name: "claim_fees", Description: "Collects the wallet's creator fees, in as many transactions as it takes."}, l.claimFees)
	return host.Serve(ctx, listen)
}
