package signguard

import "time"

// SetClock replaces the guard's clock.
func (g *Guard) SetClock(now func() time.Time) { g.now = now }

// Digest is what makes a proposal's id.
var Digest = digest

// Fingerprint is what tells a retry from another request.
var Fingerprint = fingerprint
