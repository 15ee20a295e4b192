package wire

import (
	"crypto/ed25519"
	"crypto/sha512"
	"slices"
	"testing"

	"filippo.io/edwards25519"
	"github.com/gagliardetto/solana-go"
)

func TestAnIDIsRecognizedUnderTheWidestRule(t *testing.T) {
	key := solana.NewWallet().PrivateKey
	payer, message := key.PublicKey(), []byte("a message")
	test := NewIDTest(payer, message)
	usual, _ := key.Sign(message)
	other, _ := key.Sign([]byte("another"))
	if !test.Matches(usual) || test.Matches(other) || test.Matches(solana.Signature{}) {
		t.Error("it doesn't tell the message's signature from others")
	}

	// The commitment of this signature is a point of order 4, which 32 zeros encode.
	expanded := sha512.Sum512(key[:32])
	secret, _ := edwards25519.NewScalar().SetBytesWithClamping(expanded[:32])
	var odd solana.Signature
	hash := sha512.Sum512(slices.Concat(odd[:32], payer[:], message))
	k, _ := edwards25519.NewScalar().SetUniformBytes(hash[:])
	copy(odd[32:], k.Multiply(k, secret).Bytes())
	if ed25519.Verify(payer[:], message, odd[:]) || !test.Matches(odd) {
		t.Error("a signature that only the widest rule takes is missed")
	}

	if NewIDTest(solana.PublicKey{}, message) != nil {
		t.Error("a key of small order is taken to bind its signatures")
	}
}
