package signguard

import (
	"time"

	"github.com/signsafe/signsafe/internal/digest"
)

// SetClock replaces the guard's clock.
func (g *Guard) SetClock(now func() time.Time) { g.journal.Now = now }

// Digest is what makes a proposal's id.
var Digest = digest.Of

// Fingerprint is what tells a retry from another request.
var Fingerprint = fingerprint
