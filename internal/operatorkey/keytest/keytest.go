// Package keytest is a passkey in software, for tests that must sign without a browser, or damage what is signed.
package keytest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"

	"github.com/signsafe/signsafe/internal/operatorkey"
)

// A Passkey signs as its fields say, so a changed copy signs what no sound authenticator would.
type Passkey struct {
	Signer             crypto.Signer
	Origin, Host, Type string
	Flags              byte
	CrossOrigin        bool
}

// New returns a P-256 passkey for an origin.
func New(origin string) Passkey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // the system's randomness doesn't fail
	u, _ := url.Parse(origin)
	return Passkey{Signer: key, Origin: origin, Host: u.Hostname(), Type: "webauthn.get", Flags: 0x05}
}

// String is the key as a policy lists it.
func (p Passkey) String() string {
	der, _ := x509.MarshalPKIXPublicKey(p.Signer.Public())
	return operatorkey.Text(der, p.Origin)
}

// Assert answers a challenge.
func (p Passkey) Assert(challenge string) operatorkey.Proof {
	client, _ := json.Marshal(map[string]any{
		"type": p.Type, "challenge": challenge, "origin": p.Origin, "crossOrigin": p.CrossOrigin,
	})
	host, clientHash := sha256.Sum256([]byte(p.Host)), sha256.Sum256(client)
	authenticator := append(host[:], p.Flags, 0, 0, 0, 0)
	message, hash := slices.Concat(authenticator, clientHash[:]), crypto.Hash(0)
	if _, signsWhole := p.Signer.(ed25519.PrivateKey); !signsWhole {
		sum := sha256.Sum256(message)
		message, hash = sum[:], crypto.SHA256
	}
	signature, _ := p.Signer.Sign(rand.Reader, message, hash) //signvet:ignore a passkey is no wallet
	encode := base64.RawURLEncoding.EncodeToString
	return operatorkey.Proof{Signature: encode(signature), Authenticator: encode(authenticator), Client: encode(client)}
}
