package signguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard/internal/listed"
	"github.com/signsafe/signsafe/signguard/internal/policydiff"
	"github.com/signsafe/signsafe/signguard/policy"
)

// A ruling is a snapshot of a policy, which never changes. A call is held to one from its start to its end.
type ruling struct {
	policy *Policy
	digest string
}

// newRuling checks a policy, and that it fits the guard.
func (g *Guard) newRuling(p Policy, hasSecondNode bool) (*ruling, error) {
	snapshot, err := policy.Snapshot(p)
	if err != nil {
		return nil, err
	}
	if name := snapshot.Approval.OperatorOf(g.Wallet().String()); name != "" {
		return nil, fmt.Errorf("policy: operator %s has the wallet's own key; give each operator another", name)
	}
	for name, identity := range snapshot.Identities {
		if err := listed.Validate(identity); err != nil {
			return nil, fmt.Errorf("policy: identity %s: %w", name, err)
		}
	}
	if snapshot.SecondNode != hasSecondNode {
		return nil, errors.New("a second node needs both the policy's SecondNode and a second RPC client")
	}
	return &ruling{snapshot, snapshot.Digest()}, nil
}

func (g *Guard) policy() *Policy { return g.inForce.Load().policy }

func (g *Guard) digest() string { return g.inForce.Load().digest }

// SetPolicy replaces the policy, whole, and records how it differs. Pending proposals are void then, and so is whatever
// is being checked. It takes any valid policy, so never let a tool reach it; package operator calls it for a file that
// is stricter, or that an operator has accepted. After an error the old policy is still in force.
func (g *Guard) SetPolicy(ctx context.Context, p Policy) error {
	next, err := g.newRuling(p, g.second != nil)
	if err != nil {
		return g.redactor.Error(err)
	}
	g.changing.Lock()
	defer g.changing.Unlock()
	old := g.inForce.Load()
	if next.digest == old.digest {
		return nil
	}
	difference := policydiff.Between(old.policy, next.policy, g.cluster).String()
	difference = cmp.Or(difference, "only the order or the spelling of its lists differs")
	err = g.journal.RecordPolicy(ctx, g.scope, old.policy, next.policy, difference, caller.Operator(ctx))
	if err != nil {
		return g.redactor.Error(err)
	}
	g.inForce.Store(next)
	g.journal.VoidUnder(ctx, g.scope, old.digest)
	return nil
}

// PolicyDigest returns the digest of the policy in force. It is cheap, so it tells when to ask for [Guard.Policy] again.
func (g *Guard) PolicyDigest() string { return g.digest() }

// IsWithin reports whether the policy in force allows nothing that the one with a digest doesn't. The ledger knows only
// the policies that [Guard.SetPolicy] replaced or that package operator loaded; for any other the answer is false.
func (g *Guard) IsWithin(ctx context.Context, policyDigest string) (bool, error) {
	inForce := g.inForce.Load()
	if inForce.digest == policyDigest {
		return true, nil
	}
	old, err := g.journal.StoredPolicy(ctx, policyDigest)
	if old == nil {
		return false, g.redactor.Error(err)
	}
	old.Profiles = inForce.policy.Profiles // with any others, its digest differs
	return old.Digest() == policyDigest && !policydiff.Between(old, inForce.policy, g.cluster).AreLooser(), nil
}
