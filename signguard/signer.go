package signguard

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"time"

	"filippo.io/edwards25519"
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/keypass"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
)

// A RemoteSigner is a custody service that wants to see the whole transaction.
// It must sign the message as it is, and must not send it. After an error it is asked twice more. To sign logins too,
// it also has the method SignMessage(ctx, text []byte) (solana.Signature, error).
type RemoteSigner interface {
	PublicKey() solana.PublicKey
	SignTransaction(ctx context.Context, tx *solana.Transaction) (solana.Signature, error)
}

// A signer holds a key. The key is inside a function, where no printer or struct dump reaches.
type signer struct {
	address solana.PublicKey
	local   bool // it only hands signatures to this process, and sends nothing itself
	call    func(context.Context, cleared) ([]byte, error)
}

// cleared is bytes that have passed every check, and whose record is written.
// Only [Guard.reserve], [Guard.signMessage] and [Admin.Approve] make one.
type cleared struct {
	message []byte
	tx      *wire.Tx // nil for text
}

// sign is the one door to a key. It verifies what comes back.
func (s *signer) sign(ctx context.Context, c cleared) (solana.Signature, error) {
	raw, err := s.call(ctx, c)
	if err != nil {
		return solana.Signature{}, fmt.Errorf("signer: %w", err)
	}
	if len(raw) != ed25519.SignatureSize || !s.address.Verify(c.message, solana.Signature(raw)) {
		return solana.Signature{}, fmt.Errorf("signer: it returned something other than %s's signature of the checked bytes", s.address)
	}
	return solana.Signature(raw), nil
}

// newSigner adapts a key, and tells the redactor of it.
func newSigner(key any, redactor *configsafe.Redactor) (*signer, error) {
	switch k := key.(type) {
	case *solana.PrivateKey:
		if k != nil {
			return newSigner(*k, redactor)
		}
	case solana.PrivateKey:
		return newSigner(ed25519.PrivateKey(k), redactor)
	case ed25519.PrivateKey:
		// Signing with a mismatched public half gives the seed away.
		if len(k) != ed25519.PrivateKeySize || subtle.ConstantTimeCompare(ed25519.NewKeyFromSeed(k.Seed()), k) != 1 {
			return nil, errors.New("the private key is not 64 bytes whose second half is its public key")
		}
		return fromCrypto(ed25519.PrivateKey(bytes.Clone(k)), crypto.Hash(0), redactor)
	case *configsafe.Key:
		return fromCrypto(k, keypass.Pass{}, redactor)
	case RemoteSigner:
		return fromRemote(k)
	case crypto.Signer:
		return fromCrypto(k, crypto.Hash(0), redactor)
	}
	return nil, errors.New("the signer must be a solana.PrivateKey, an ed25519 crypto.Signer or a signguard.RemoteSigner")
}

func fromCrypto(key crypto.Signer, opts crypto.SignerOpts, redactor *configsafe.Redactor) (*signer, error) {
	public, ok := key.Public().(ed25519.PublicKey)
	if !ok || len(public) != ed25519.PublicKeySize {
		return nil, errors.New("the signer's key is not an ed25519 key")
	}
	if redactor != nil {
		if err := redactor.AddKey(key); err != nil {
			return nil, err
		}
	}
	return checkedSigner(&signer{address: solana.PublicKey(public), local: true, call: func(_ context.Context, c cleared) ([]byte, error) {
		return key.Sign(rand.Reader, bytes.Clone(c.message), opts) //signvet:ignore this is the door
	}})
}

func fromRemote(remote RemoteSigner) (*signer, error) {
	return checkedSigner(&signer{address: remote.PublicKey(), call: func(ctx context.Context, c cleared) ([]byte, error) {
		if c.tx != nil {
			signature, err := askCustody(ctx, remote, c.tx)
			return signature[:], err
		}
		texts, ok := remote.(interface {
			SignMessage(context.Context, []byte) (solana.Signature, error)
		})
		if !ok {
			return nil, errors.New("it has no SignMessage method, so it can't sign text")
		}
		signature, err := texts.SignMessage(ctx, bytes.Clone(c.message))
		return signature[:], err
	}})
}

// askCustody outlasts a passing fault, since a failure leaves the budget reserved.
// Every answer is a signature of the same message, which the chain pays once.
func askCustody(ctx context.Context, remote RemoteSigner, tx *wire.Tx) (solana.Signature, error) {
	const maxTries = 3
	for try := 1; ; try++ {
		signature, err := remote.SignTransaction(ctx, tx.Copy())
		if err == nil || try == maxTries || node.Sleep(ctx, time.Duration(try)*200*time.Millisecond) != nil {
			return signature, err
		}
	}
}

func checkedSigner(s *signer) (*signer, error) {
	if !strongKey(s.address) {
		return nil, errors.New("the signer's public key is off the curve or of small order")
	}
	return s, nil
}

// strongKey reports whether only one party can make signatures that verify under key.
func strongKey(key solana.PublicKey) bool {
	point, err := new(edwards25519.Point).SetBytes(key[:])
	return err == nil && point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 0
}
