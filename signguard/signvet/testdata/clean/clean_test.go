package clean

import "crypto/ed25519"

var _ = ed25519.Sign
