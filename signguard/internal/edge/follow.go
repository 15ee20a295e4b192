package edge

import (
	"sync/atomic"

	"github.com/signsafe/signsafe/signguard"
)

// Follow returns a function that gives the policy which a guard has in force at that moment. It copies the policy only
// when that has changed, so callers share the result, and must not write to it.
func Follow(guard *signguard.Guard) func() *signguard.Policy {
	type copied struct {
		digest string
		policy signguard.Policy
	}
	var latest atomic.Pointer[copied]
	return func() *signguard.Policy {
		digest := guard.PolicyDigest()
		known := latest.Load()
		if known == nil || known.digest != digest {
			known = &copied{policy: guard.Policy()}
			known.digest = known.policy.Digest() // it may have changed again since it was asked for
			latest.Store(known)
		}
		return &known.policy
	}
}
