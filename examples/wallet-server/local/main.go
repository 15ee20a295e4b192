// Command local runs wallet-server on a local chain, with a funded throwaway
// wallet and 1,000 of a stand-in for USDC. It passes its arguments on.
//
// With -console it also serves the operators' console, and runs simulated agents against the server.
package main

import (
	"os"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/examples/internal/playground"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const policy = `
max_spend = { SOL = "0.1", USDC = "100" }
budgets = [{ asset = "SOL", max = "1", window = "24h" }]

[identities.agent]
tools = ["address", "balances", "budget", "transfer", "send_transaction", "proposal_status", "confirm_proposal",
  "cancel_proposal"]
assets = ["SOL", "USDC"]
any_recipient = true
`

// usdc is the address of devnet's USDC. The local chain passes for devnet, so the test token goes by that symbol.
var usdc = solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")

func main() {
	asksForConsole := func(argument string) bool { return strings.TrimLeft(argument, "-") == "console" }
	if slices.ContainsFunc(os.Args[1:], asksForConsole) {
		mainWithConsole()
		return
	}
	playground.Main("wallet-server", os.Args[1:], func(g *playground.Ground) error {
		token := g.Chain.NewMint(guardtest.MintOptions{Address: usdc, Decimals: 6})
		g.Chain.MintTo(token, g.Wallet, 1000e6)
		return g.SetFile("SIGNGUARD_POLICY_FILE", "policy.toml", policy)
	})
}
