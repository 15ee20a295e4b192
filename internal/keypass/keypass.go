// Package keypass holds the signing option that a configsafe.Key demands.
// Code outside this module can't name it, so it can hand a Key to the guard
// but can't sign with it by accident or for convenience.
package keypass

import "crypto"

// Pass asks for a plain Ed25519 signature. Other signers treat it as crypto.Hash(0).
type Pass struct{}

// HashFunc implements crypto.SignerOpts.
func (Pass) HashFunc() crypto.Hash { return 0 }
