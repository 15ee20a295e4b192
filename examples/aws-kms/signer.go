package main

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
)

// A kmsKey is a key of the spec ECC_NIST_EDWARDS25519. It needs kms:GetPublicKey and kms:Sign.
type kmsKey struct {
	client *kms.Client
	arn    *string
	public ed25519.PublicKey
}

// openKey keeps the key's own name, since an alias can be pointed at another key later.
func openKey(ctx context.Context, client *kms.Client, id string) (*kmsKey, error) {
	out, err := client.GetPublicKey(ctx, &kms.GetPublicKeyInput{KeyId: &id})
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParsePKIXPublicKey(out.PublicKey)
	if err != nil {
		return nil, fmt.Errorf("read the public key: %w", err)
	}
	public, ok := parsed.(ed25519.PublicKey)
	if !ok {
		return nil, errors.New("the key's spec must be ECC_NIST_EDWARDS25519")
	}
	return &kmsKey{client: client, arn: out.KeyId, public: public}, nil
}

func (k *kmsKey) Public() crypto.PublicKey { return k.public }

// Sign asks for plain Ed25519 of the whole message. The guard verifies what comes back.
func (k *kmsKey) Sign(_ io.Reader, message []byte, _ crypto.SignerOpts) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	out, err := k.client.Sign(ctx, &kms.SignInput{
		KeyId: k.arn, Message: message,
		MessageType: types.MessageTypeRaw, SigningAlgorithm: types.SigningAlgorithmSpecEd25519Sha512,
	})
	if err != nil {
		return nil, err
	}
	return out.Signature, nil
}
