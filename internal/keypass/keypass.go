// Package keypass says which keys may sign, and holds the signing option that a configsafe.Key demands.
// Code outside this module can't name that, so it can hand a Key to the guard
// but can't sign with it by accident or for convenience.
package keypass

import (
	"crypto"

	"filippo.io/edwards25519"
)

// Pass asks for a plain Ed25519 signature. Other signers treat it as crypto.Hash(0).
type Pass struct{}

// HashFunc implements crypto.SignerOpts.
func (Pass) HashFunc() crypto.Hash { return 0 }

// IsStrong reports whether only one party can make signatures that verify under a public key.
// That is not so of a key that is off the curve, or of small order.
func IsStrong(key [32]byte) bool {
	point, err := new(edwards25519.Point).SetBytes(key[:])
	return err == nil && point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 0
}
