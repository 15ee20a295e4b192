package door

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/keypass"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/wire"
)

// custody is what package signguard calls a RemoteSigner.
type custody interface {
	PublicKey() solana.PublicKey
	SignTransaction(context.Context, *solana.Transaction) (solana.Signature, error)
}

// textCustody is a custody service that signs logins too.
type textCustody interface {
	SignMessage(context.Context, []byte) (solana.Signature, error)
}

// New adapts a signer of any kind that a guard takes. It tells the redactor of the key, unless that is nil.
func New(signer any, redactor *configsafe.Redactor) (*Key, error) {
	key, err := adapt(signer, redactor)
	if err != nil {
		return nil, err
	}
	if !keypass.IsStrong(key.address) {
		return nil, errors.New("the signer's public key is off the curve or of small order")
	}
	return key, nil
}

// adapt copies a raw private key, so the caller can wipe its own. A signer that is of two kinds counts as a custody
// service, since that is the kind which may keep a signature.
func adapt(signer any, redactor *configsafe.Redactor) (*Key, error) {
	switch k := signer.(type) {
	case *solana.PrivateKey:
		if k != nil {
			return adapt(*k, redactor)
		}
	case solana.PrivateKey:
		return adapt(ed25519.PrivateKey(k), redactor)
	case ed25519.PrivateKey:
		// Signing with a mismatched public half gives the seed away.
		if len(k) != ed25519.PrivateKeySize || subtle.ConstantTimeCompare(ed25519.NewKeyFromSeed(k.Seed()), k) != 1 {
			return nil, errors.New("the private key is not 64 bytes whose second half is its public key")
		}
		return fromCrypto(ed25519.PrivateKey(bytes.Clone(k)), crypto.Hash(0), redactor)
	case *configsafe.Key:
		return fromCrypto(k, keypass.Pass{}, redactor)
	case custody:
		return fromCustody(k), nil
	case crypto.Signer:
		return fromCrypto(k, crypto.Hash(0), redactor)
	}
	return nil, errors.New("the signer must be a solana.PrivateKey, " +
		"an ed25519 crypto.Signer or a signguard.RemoteSigner")
}

// fromCrypto takes a key that is given only the message, and so can send nothing.
func fromCrypto(signer crypto.Signer, opts crypto.SignerOpts, redactor *configsafe.Redactor) (*Key, error) {
	public, ok := signer.Public().(ed25519.PublicKey)
	if !ok || len(public) != ed25519.PublicKeySize {
		return nil, errors.New("the signer's key is not an ed25519 key")
	}
	if redactor != nil {
		if err := redactor.AddKey(signer); err != nil {
			return nil, err
		}
	}
	call := func(_ context.Context, message []byte, _ *wire.Tx) ([]byte, error) {
		return signer.Sign(rand.Reader, message, opts) //signvet:ignore this is the door
	}
	return &Key{address: solana.PublicKey(public), local: true, call: call}, nil
}

// custodyTries outlasts a passing fault, since a failure leaves the budget reserved.
// Every answer is a signature of the same message, which the chain pays once.
var custodyTries = retry.Schedule{Tries: 3, Pause: 200 * time.Millisecond, MaxPause: 400 * time.Millisecond}

// fromCustody gives the service a copy of the transaction. If it signs any other bytes, [Key.sign] notices.
func fromCustody(service custody) *Key {
	call := func(ctx context.Context, message []byte, tx *wire.Tx) (_ []byte, err error) {
		var signature solana.Signature
		texts, signsText := service.(textCustody)
		switch {
		case tx != nil:
			for range custodyTries.Each(ctx) {
				signature, err = service.SignTransaction(ctx, tx.Copy())
				if err == nil {
					break
				}
			}
		case signsText:
			signature, err = texts.SignMessage(ctx, message)
		default:
			err = errors.New("it has no SignMessage method, so it can't sign text")
		}
		return signature[:], err
	}
	return &Key{address: service.PublicKey(), call: call}
}
