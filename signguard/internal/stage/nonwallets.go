package stage

import (
	"context"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// ForApprover returns the order with a preview that warns of every recipient that is no wallet.
// Finding those can take a request, so a signature that nobody looks at goes without.
func (o Order) ForApprover(ctx context.Context, simulator *simulate.Simulator) (Order, error) {
	o.terms.Preview = deep.Copy(o.terms.Preview)
	return o, o.findNonWallets(ctx, simulator, o.terms.Preview.Effects)
}

// ListedAddresses returns the addresses that a policy names for an identity's payments.
func ListedAddresses(p *policy.Policy, identity string) []solana.PublicKey {
	return slices.Concat(p.Recipients, p.Approval.To, p.Vaults, p.TipAccounts, p.Identities[identity].Recipients)
}

// findNonWallets takes an address off the curve for a vault if policy lists it.
func (o Order) findNonWallets(ctx context.Context, simulator *simulate.Simulator, all []*simulate.Effects) error {
	listed := ListedAddresses(o.limits.Policy, o.terms.Identity)
	for _, e := range all {
		if e == nil {
			continue
		}
		if err := simulator.FindNonWallets(ctx, e, listed...); err != nil {
			return err
		}
	}
	return nil
}
