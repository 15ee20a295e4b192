package wire

import (
	"crypto/sha512"
	"slices"

	"filippo.io/edwards25519"
	"github.com/gagliardetto/solana-go"
)

// An IDTest recognizes the ids under which a message can land: the signatures that its fee payer can make of it.
type IDTest struct {
	payer   solana.PublicKey
	negated *edwards25519.Point // the payer's key
	message []byte
}

// NewIDTest returns nil for a fee payer whose signatures are not bound to one message: a key of small order, or none.
func NewIDTest(payer solana.PublicKey, message []byte) *IDTest {
	key, err := new(edwards25519.Point).SetBytes(payer[:])
	if err != nil || isSmall(key) {
		return nil
	}
	return &IDTest{payer: payer, negated: key.Negate(key), message: message}
}

// Matches takes every signature that is valid under ZIP 215, the widest of the rules that validators may apply.
// Package ed25519 takes fewer, so with it a fee payer could choose an id that lands and is not recognized.
func (t *IDTest) Matches(id solana.Signature) bool {
	r, err := new(edwards25519.Point).SetBytes(id[:32])
	if err != nil {
		return false
	}
	s, err := edwards25519.NewScalar().SetCanonicalBytes(id[32:])
	if err != nil {
		return false
	}
	hash := sha512.Sum512(slices.Concat(id[:32], t.payer[:], t.message))
	k, _ := edwards25519.NewScalar().SetUniformBytes(hash[:]) // the length is right
	expected := new(edwards25519.Point).VarTimeDoubleScalarBaseMult(k, t.negated, s)
	return isSmall(expected.Subtract(expected, r))
}

func isSmall(p *edwards25519.Point) bool {
	return new(edwards25519.Point).MultByCofactor(p).Equal(edwards25519.NewIdentityPoint()) == 1
}
