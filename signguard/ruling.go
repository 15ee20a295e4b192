package signguard

import (
	"errors"
	"fmt"

	"github.com/signsafe/signsafe/signguard/internal/listed"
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
	for name, key := range snapshot.Approval.Operators {
		if key == g.Wallet() {
			return nil, fmt.Errorf("policy: operator %s has the wallet's own key; give each operator another", name)
		}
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
