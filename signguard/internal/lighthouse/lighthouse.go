// Package lighthouse builds instructions for Lighthouse, a program that notes figures early in a transaction and
// fails it unless later ones compare as asked. The layouts follow programs/lighthouse in github.com/Jac0xb/lighthouse.
package lighthouse

import (
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/simulate"
)

// ID is the program's address on every cluster.
var ID = solana.MustPublicKeyFromBase58("L2TExMFKdjpN9kozasaurPirfHy9P8sbXoAN1qA3S95")

// WhyDistrusted says why a deployment may not be given the wallet's signature, or is empty.
// pinned is the policy's LighthouseSlot. Every upgrade changes a deployment's slot.
func WhyDistrusted(d simulate.Deployment, pinned uint64) string {
	switch {
	case !d.Deployed:
		return "Lighthouse is not deployed on this cluster"
	case pinned != 0 && d.Slot == pinned, d.Authority.IsZero():
		return ""
	case pinned != 0:
		return fmt.Sprintf("Lighthouse was deployed in slot %d, and policy pins slot %d", d.Slot, pinned)
	}
	return "Lighthouse can be upgraded, and policy pins no deployment of it"
}
