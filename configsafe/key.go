package configsafe

import (
	"crypto"
	"crypto/ed25519"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"unicode"

	"filippo.io/edwards25519"
	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/internal/agefile"
	"github.com/signsafe/signsafe/internal/keypass"
	"github.com/signsafe/signsafe/internal/redact"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/textfile"
)

const maxKeyFile = 4 << 10

// A Key is a checked Ed25519 key to hand to signguard as its signer. It prints
// as its address and a mask, has no call that returns the private half, and
// signs only for the guard.
type Key struct {
	address solana.PublicKey
	private func() ed25519.PrivateKey // a closure, out of reach of struct dumps
}

// LoadKey reads a key file in a form that [ParseKey] accepts. The path must be
// absolute or start with ~/, and only the file's owner may have access to it.
func LoadKey(path string) (*Key, error) {
	path, err := safefile.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("key file: %w", err)
	}
	data, err := safefile.Read(path, maxKeyFile, safefile.Private)
	if err != nil {
		return nil, fmt.Errorf("key file %w", err)
	}
	defer clear(data)
	key, err := ParseKey(NewSecret(string(data)))
	if err != nil {
		return nil, fmt.Errorf("key file %s: %w", safefile.Name(path), err)
	}
	return key, nil
}

// ParseKey reads a 64-byte keypair, written as the Solana CLI's JSON array or as
// a wallet's base58 export. It refuses a keypair whose halves don't belong
// together, since signatures made with one can give the key away.
func ParseKey(secret Secret) (*Key, error) {
	if len(secret.Reveal()) > maxKeyFile {
		return nil, errors.New("the key is longer than the limit of 4 KiB")
	}
	if agefile.Is([]byte(secret.Reveal())) {
		return nil, errors.New("the key is encrypted with age; a server unlocks it with SIGNGUARD_KEY_UNLOCK")
	}
	text, err := textfile.Decode([]byte(secret.Reveal()))
	if err != nil {
		return nil, err
	}
	raw, err := decodeKey(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	defer clear(raw)
	switch len(raw) {
	case ed25519.PrivateKeySize:
	case ed25519.SeedSize:
		return nil, errors.New("the key has 32 bytes, not 64: it is an address or a bare seed; export the full private key")
	default:
		return nil, fmt.Errorf("the key has %d bytes, not 64: a character is missing or extra; export it again", len(raw))
	}
	public := raw[ed25519.SeedSize:]
	point, err := new(edwards25519.Point).SetBytes(public)
	if err != nil {
		return nil, errors.New("the key is damaged: its last 32 bytes are no wallet's address; export it again")
	}
	if point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
		return nil, errors.New("the key is for an address that anyone could sign for; make a new key")
	}
	private := ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize])
	if subtle.ConstantTimeCompare(private, raw) != 1 {
		return nil, errors.New("the key is damaged: its address does not belong to its secret part; export it again")
	}
	return &Key{solana.PublicKeyFromBytes(public), func() ed25519.PrivateKey { return private }}, nil
}

// decodeKey words its own errors: those of JSON and base58 decoders quote the input.
func decodeKey(text string) ([]byte, error) {
	const forms = "use the Solana CLI's JSON array or a wallet's base58 export"
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		text = text[1 : len(text)-1]
	}
	switch {
	case text == "":
		return nil, errors.New("the key is empty; " + forms)
	case text[0] == '[':
		return decodeKeyArray(text)
	case text[0] == '{':
		return nil, errors.New("the key is a JSON object; " + forms)
	case strings.ContainsAny(text, "[`#") || strings.HasPrefix(text, "/"):
		return nil, errors.New("the key has other text around it, such as a comment or a code fence; keep only the key")
	case len(strings.Fields(text)) >= 12 && !strings.ContainsFunc(text, unicode.IsDigit):
		return nil, errors.New("the key looks like a recovery phrase; turn it into a key file with solana-keygen recover")
	case strings.ContainsFunc(text, unicode.IsSpace):
		return nil, errors.New("the key has a space or line break inside it; keep only the key, on one line")
	}
	raw, err := base58.Decode(text)
	if err != nil {
		return nil, errors.New("the key has a character that is not base58; " + forms)
	}
	return raw, nil
}

func decodeKeyArray(text string) ([]byte, error) {
	list, closed := strings.CutSuffix(text[1:], "]")
	if !closed {
		return nil, errors.New("the key's array does not end with ]; it is cut short, or other text follows it")
	}
	var raw []byte
	for item := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(list), ","), ",") {
		n, err := strconv.ParseUint(strings.TrimSpace(item), 10, 8)
		if err != nil {
			return nil, fmt.Errorf("item %d of the key's array is not a whole number from 0 to 255", len(raw)+1)
		}
		raw = append(raw, byte(n))
	}
	return raw, nil
}

// Address returns the wallet's address.
func (k *Key) Address() solana.PublicKey { return k.address }

// Public returns the [ed25519.PublicKey], or nil if no key was loaded.
func (k *Key) Public() crypto.PublicKey {
	if k == nil || k.private == nil {
		return nil
	}
	return ed25519.PublicKey(k.address.Bytes())
}

// Sign makes Key a [crypto.Signer] for signguard, and refuses other callers: it
// demands an option that only this module can name. That stops shortcuts and
// mistakes. It does not stop hostile code in the process, which could read the
// key file anyway.
func (k *Key) Sign(_ io.Reader, message []byte, opts crypto.SignerOpts) ([]byte, error) {
	if k == nil || k.private == nil {
		return nil, errors.New("no key was loaded")
	}
	if _, ok := opts.(keypass.Pass); !ok {
		return nil, errors.New("a configsafe.Key signs only for a signguard.Guard; call the guard's Sign or SignMessage")
	}
	return ed25519.Sign(k.private(), message), nil //signvet:ignore only the guard holds the pass
}

// String returns the address and a mask.
func (k Key) String() string { return "key of " + k.address.String() + " " + redact.Mask }

// Format writes String for every verb.
func (k Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, k.String()) }

// LogValue returns String.
func (k Key) LogValue() slog.Value { return slog.StringValue(k.String()) }

// MarshalText returns String. JSON uses it too.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }
