// Command local runs wallet-server on a local chain, with a funded throwaway
// wallet and a test token. It passes its arguments on.
package main

import (
	"fmt"
	"os"

	"github.com/signsafe/signsafe/examples/internal/playground"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const policy = `
max_spend = { SOL = "0.1", %[1]s = "100" }
budgets = [{ asset = "SOL", max = "1", window = "24h" }]

[identities.agent]
tools = ["address", "balances", "budget", "transfer", "send_transaction", "proposal_status", "confirm_proposal"]
assets = ["SOL", "%[1]s"]
any_recipient = true
`

func main() {
	playground.Main("wallet-server", os.Args[1:], func(g *playground.Ground) error {
		token := g.Chain.NewMint(guardtest.MintOptions{Decimals: 6})
		g.Chain.MintTo(token, g.Wallet, 1000e6)
		return g.SetFile("SIGNGUARD_POLICY_FILE", "policy.toml", fmt.Sprintf(policy, token.Address))
	})
}
