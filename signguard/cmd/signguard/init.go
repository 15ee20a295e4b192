package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safefile"
	quote "github.com/signsafe/signsafe/internal/shell"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/starter"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

var initCommand = command{
	name: "init", synopsis: "[--for paying|trading] [--dir /absolute/path] [FLAGS]",
	summary: "Make a new wallet, a strict policy and an env file, and show how to connect an MCP client",
	define: func(c *cli, flags *flag.FlagSet) action {
		var f initFlags
		flags.StringVar(&f.purpose, "for", "paying", "the policy's `PURPOSE`: paying or trading (default: paying)")
		flags.StringVar(&f.dir, "dir", "",
			"absolute `PATH` for the files (default: signguard in the user's config directory)")
		flags.StringVar(&f.cluster, "cluster", "", "the network's `NAME` (default: SIGNGUARD_CLUSTER, or devnet)")
		flags.StringVar(&f.rpc, "rpc", "",
			"the node's `URL` (default: SIGNGUARD_RPC_URL, or the cluster's public node)")
		flags.StringVar(&f.operator, "operator", "", "`ADDRESS` of a key that may approve at a terminal")
		flags.StringVar(&f.server, "server", "", "absolute `PATH` of the server's program (default: wallet-server's)")
		flags.StringVar(&f.unlock, "unlock", "", "encrypt the key with age; the "+unlockUsage)
		return func(ctx context.Context, _ []string) error {
			plan, err := c.plan(f)
			if err != nil {
				return err
			}
			server, err := programAt(f.server)
			if err != nil {
				return fmt.Errorf("--server: %w", err)
			}
			if err := c.planEncryption(ctx, &plan, f.unlock); err != nil {
				return fmt.Errorf("--unlock: %w", err)
			}
			written, err := plan.Write()
			if err != nil {
				return err
			}
			c.printSetup(plan, written)
			c.printClientSettings(written.EnvFile, cmp.Or(server, findWalletServer()))
			return nil
		}
	},
}

type initFlags struct{ purpose, dir, cluster, rpc, operator, server, unlock string }

func (c *cli) plan(f initFlags) (plan starter.Plan, err error) {
	plan.Trading = f.purpose == "trading"
	if !plan.Trading && f.purpose != "paying" {
		return plan, errors.New("--for: it must be paying or trading")
	}
	plan.RPCURL = configsafe.NewSecret(cmp.Or(f.rpc, c.getenv("SIGNGUARD_RPC_URL")))
	plan.Cluster, err = simulate.ParseCluster(cmp.Or(f.cluster, c.getenv("SIGNGUARD_CLUSTER")))
	if err != nil {
		return plan, fmt.Errorf("--cluster: %w", err)
	}
	if f.operator != "" {
		plan.Operator, err = tokens.ParseAddress(f.operator)
	}
	if err != nil {
		return plan, fmt.Errorf("--operator: %w", err)
	}
	if f.dir == "" {
		usual, _ := os.UserConfigDir() // without one the path is relative, and is refused below
		f.dir = filepath.Join(usual, "signguard")
	}
	plan.Dir, err = safefile.Abs(f.dir)
	if err != nil {
		return plan, fmt.Errorf("--dir: %w", err)
	}
	plan.Dir = filepath.Clean(plan.Dir)
	return plan, nil
}

// planEncryption does nothing if no source is given.
func (c *cli) planEncryption(ctx context.Context, plan *starter.Plan, unlock string) error {
	if unlock == "" {
		return nil
	}
	source, err := keys.ParseSource(unlock)
	if err != nil {
		return err
	}
	plan.Unlock = source.String()
	plan.Passphrase, err = source.ReadNew(ctx, c.environ)
	return err
}

// getenv returns a variable of the process, or "".
func (c *cli) getenv(name string) string {
	for _, pair := range slices.Backward(c.environ) {
		value, found := strings.CutPrefix(pair, name+"=")
		if found {
			return value
		}
	}
	return ""
}

func (c *cli) printSetup(plan starter.Plan, written starter.Result) {
	say := func(format string, args ...any) { printLines(c.stdout, fmt.Sprintf(format, args...)) }
	command := func(name string) string {
		return c.commands.Command(name, "--env-file", written.EnvFile)
	}
	funding := "Send it a little SOL, and no more than you can afford to lose."
	if plan.Cluster == simulate.Devnet || plan.Cluster == simulate.Testnet {
		funding = "SOL on " + string(plan.Cluster) + " is play money, and https://faucet.solana.com gives it away."
	}
	say("Made a new wallet on %s: %s\n", plan.Cluster, written.Wallet)
	say("  Key       %s\n  Policy    %s\n  Settings  %s\n", written.KeyFile, written.PolicyFile, written.EnvFile)
	say("You approve every transaction, in a form that your MCP client shows. If yours shows none, list")
	say("yourself at the end of the policy, and approve at a terminal.\n")
	for _, name := range []string{
		keys.FileSetting, keys.UnlockSetting, keys.VaultSetting, keys.WalletSetting,
		"SIGNGUARD_POLICY_FILE", "SIGNGUARD_LEDGER",
	} {
		if c.getenv(name) != "" {
			say("%s is set in this terminal, and wins over the new settings. Unset it first.\n", name)
		}
	}
	say("To stop all signing at any time, run:\n  %s\n", command("freeze"))
	say("Next steps\n")
	if plan.Unlock == "" {
		say("1. Back up the key file. It is the only copy, and whoever can read it can empty the wallet.")
	} else {
		say("1. Back up the key file and, apart from it, what unlocks it. Without both the wallet is lost.")
	}
	say("2. Fund the wallet. %s", funding)
	say("3. Read the limits in the policy, and change them if you like. Then check the set-up:")
	say("     %s", command("doctor"))
}

// printClientSettings takes an empty server for one that is not installed.
func (c *cli) printClientSettings(envFile, server string) {
	printLines(c.stdout, "4. Add the server to your own MCP client's settings, and not to a project's.")
	if server == "" {
		server = "wallet-server"
		printLines(c.stdout, "   wallet-server was not found. In a copy of the signsafe repository, install it with\n"+
			"     go install ./examples/wallet-server\n   and put its full path in place of its name below.")
	}
	printLines(c.stdout, "   In Claude Code, run:\n     claude mcp add --scope user wallet --env "+
		"SIGNGUARD_ENV_FILE="+quote.Word(envFile)+" -- "+quote.Word(server))
	printLines(c.stdout, "   In Claude Desktop (claude_desktop_config.json) or Cursor (~/.cursor/mcp.json), "+
		"add what follows.\n"+
		`   In VS Code (MCP: Open User Configuration), write "servers" for "mcpServers".`+"\n")
	var line bytes.Buffer
	printJSON(&line, map[string]any{"mcpServers": map[string]any{"wallet": map[string]any{
		"command": server, "env": map[string]string{"SIGNGUARD_ENV_FILE": envFile},
	}}})
	var indented bytes.Buffer
	_ = json.Indent(&indented, line.Bytes(), "", "  ") // it is JSON
	fmt.Fprint(c.stdout, &indented)
}
