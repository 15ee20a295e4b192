// Package operatorkey reads the keys that a policy lists for its operators, and verifies what they sign.
//
// A key is written in one of three ways. KEY is a SubjectPublicKeyInfo in unpadded base64url.
//
//	ADDRESS              an ed25519 key, as Solana writes one. It signs the text itself.
//	passkey:KEY@ORIGIN   a WebAuthn credential of the console at ORIGIN. Its challenge is the text's SHA-256.
//	browser:KEY          a P-256 key that a browser keeps. It signs that same challenge, with WebCrypto.
package operatorkey

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/big"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/keypass"
)

// A Kind is a way in which a key is kept.
type Kind string

// The kinds. The last two are also how their texts start.
const (
	Address Kind = "address"
	Passkey Kind = "passkey"
	Browser Kind = "browser"
)

const maxText = 2048

var encoding = base64.RawURLEncoding.Strict()

// A Key is an operator's public key. The zero Key verifies nothing.
type Key struct {
	Kind Kind
	// Origin is where a passkey may be used.
	Origin string
	public crypto.PublicKey
}

var errDamaged = errors.New("the key is damaged, or of a kind that is not supported; " +
	"copy the whole line from the console's page again")

// Parse reads a key. Its errors quote nothing, since the text may be a private key in the wrong place.
func Parse(text string) (Key, error) {
	kind, rest, hasKind := strings.Cut(text, ":")
	switch {
	case len(text) > maxText:
		return Key{}, errDamaged
	case !hasKind:
		address, err := solana.PublicKeyFromBase58(text)
		if err != nil || !keypass.IsStrong(address) {
			return Key{}, errors.New("it is neither a valid address nor a line from the console's page")
		}
		return Key{Kind: Address, public: ed25519.PublicKey(address[:])}, nil
	}
	k := Key{Kind: Kind(kind)}
	if k.Kind == Passkey {
		rest, k.Origin, _ = strings.Cut(rest, "@")
		err := CheckOrigin(k.Origin)
		if err != nil {
			return Key{}, err
		}
	}
	der, err := encoding.DecodeString(rest)
	if err == nil {
		k.public, err = x509.ParsePKIXPublicKey(der)
	}
	if err != nil || !k.isSupported() {
		return Key{}, errDamaged
	}
	return k, nil
}

func (k Key) isSupported() bool {
	switch public := k.public.(type) {
	case *ecdsa.PublicKey:
		return public.Curve == elliptic.P256() && (k.Kind == Passkey || k.Kind == Browser)
	case ed25519.PublicKey:
		return k.Kind == Passkey && keypass.IsStrong([32]byte(public))
	case *rsa.PublicKey:
		return k.Kind == Passkey && public.N.BitLen() >= 2048 && public.E >= 65537
	}
	return false
}

// CheckOrigin fails unless a browser would make passkeys at an origin, and write it just so.
func CheckOrigin(origin string) error {
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != strings.ToLower(u.Scheme+"://"+u.Host) {
		return errors.New("a passkey needs the console's origin, in lower case, such as https://console.example.com")
	}
	_, notAnAddress := netip.ParseAddr(u.Hostname())
	isSecure := u.Scheme == "https" || u.Scheme == "http" && u.Hostname() == "localhost"
	if notAnAddress == nil || !isSecure {
		return errors.New("passkeys work only at http://localhost or at a name with https://, and not at an IP address")
	}
	return nil
}

// Text writes a passkey, or with no origin a browser's key, as a policy lists it. [Parse] says if that is sound.
func Text(der []byte, origin string) string {
	if origin == "" {
		return string(Browser) + ":" + encoding.EncodeToString(der)
	}
	return string(Passkey) + ":" + encoding.EncodeToString(der) + "@" + origin
}

// Material is equal for two texts of the same key, whatever their kinds and origins.
func (k Key) Material() string {
	der, _ := x509.MarshalPKIXPublicKey(k.public) // it is empty for the zero Key
	return string(der)
}

// A Proof is a signature of a text, with what a passkey signed beside it. Its members are in unpadded base64url.
type Proof struct {
	Signature     string `json:"signature"`
	Authenticator string `json:"authenticator,omitempty"`
	Client        string `json:"client,omitempty"`
}

// Plain returns the proof that is an ed25519 signature.
func Plain(signature solana.Signature) Proof {
	return Proof{Signature: encoding.EncodeToString(signature[:])}
}

// Challenge is what a browser is given to sign a text, in unpadded base64url.
func Challenge(text []byte) string {
	sum := sha256.Sum256(text)
	return encoding.EncodeToString(sum[:])
}

// Verify reports whether the key's holder signed text.
func (k Key) Verify(text []byte, p Proof) bool {
	signature, err := encoding.DecodeString(p.Signature)
	if err != nil {
		return false
	}
	switch k.Kind {
	case Address:
		return k.verify(text, signature)
	case Passkey:
		signed, isForText := k.assertion(text, p)
		return isForText && k.verify(signed, signature)
	case Browser:
		const half = 32 // WebCrypto writes r and s side by side
		if len(signature) != 2*half {
			return false
		}
		challenge := sha256.Sum256(text)
		hash := sha256.Sum256(challenge[:])
		r, s := new(big.Int).SetBytes(signature[:half]), new(big.Int).SetBytes(signature[half:])
		return ecdsa.Verify(k.public.(*ecdsa.PublicKey), hash[:], r, s)
	}
	return false
}

// assertion returns the bytes that an authenticator signs, if they answer text's challenge at the key's origin, and
// say that it verified its user. The counter is not read: no challenge is good for two acts, and synced keys have none.
func (k Key) assertion(text []byte, p Proof) (signed []byte, isForText bool) {
	const flagsAt, leastLength = 32, 37
	const userPresentAndVerified = 0x01 | 0x04
	authenticator, badAuthenticator := encoding.DecodeString(p.Authenticator)
	clientJSON, badClient := encoding.DecodeString(p.Client)
	var client struct {
		Type, Challenge, Origin string
		CrossOrigin             bool
	}
	origin, badOrigin := url.Parse(k.Origin)
	err := errors.Join(badAuthenticator, badClient, badOrigin, json.Unmarshal(clientJSON, &client))
	switch {
	case err != nil, len(authenticator) < leastLength:
	case client.Type != "webauthn.get", client.Challenge != Challenge(text):
	case client.Origin != k.Origin, client.CrossOrigin:
	case [32]byte(authenticator) != sha256.Sum256([]byte(origin.Hostname())):
	case authenticator[flagsAt]&userPresentAndVerified != userPresentAndVerified:
	default:
		clientHash := sha256.Sum256(clientJSON)
		return append(authenticator, clientHash[:]...), true
	}
	return nil, false
}

// verify takes the algorithms that WebAuthn calls ES256, EdDSA and RS256.
func (k Key) verify(message, signature []byte) bool {
	hash := sha256.Sum256(message)
	switch public := k.public.(type) {
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(public, hash[:], signature)
	case ed25519.PublicKey:
		return ed25519.Verify(public, message, signature)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(public, crypto.SHA256, hash[:], signature) == nil
	}
	return false
}
