package standin

import (
	"fmt"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Policy returns a policy file under which a server can trade here, as its own user or as the identity "agent".
func (a *API) Policy() string {
	return fmt.Sprintf(`
floors = "possible"
max_spend = { SOL = "1", %[1]s = "10000" }
budgets = [{ asset = "SOL", max = "5", window = "24h" }]
programs = [{ id = "%[2]s" }]

[identities.agent]
tools = ["login", "quote", "swap", "claim_fees", "proposal_status", "confirm_proposal", "cancel_proposal"]
assets = ["SOL", "%[1]s"]
any_recipient = true
`, a.Token.Address, guardtest.RelayProgramID)
}
