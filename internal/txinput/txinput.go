// Package txinput reads a transaction in the forms in which people have one.
package txinput

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/internal/textfile"
	"github.com/signsafe/signsafe/internal/wire"
)

// MaxSize is the most input that is read, in bytes.
const MaxSize = 64 << 10

const forms = "give one transaction as base64, base58, hex or raw bytes"

// Read returns the one transaction in r: signed, unsigned or a bare message,
// which gets blank signatures. It may be raw bytes, or hex, base58 or base64
// (URL-safe and unpadded too) in UTF-8 or UTF-16, with line breaks, spaces and
// surrounding quotes. Errors name the cause and never quote the input, which may
// be a key given by mistake.
func Read(r io.Reader) (*wire.Tx, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the transaction: %w", err)
	}
	if len(data) > MaxSize {
		return nil, errors.New("the input is larger than the limit of 64 KiB; " + forms)
	}
	tx, rawErr := decode(data)
	if rawErr == nil {
		return tx, nil
	}
	text, err := textfile.Decode(data)
	if err == nil && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return readText(text)
	}
	for _, end := range []string{"\n", "\r\n"} { // added by a shell
		if raw, cut := strings.CutSuffix(string(data), end); cut {
			if tx, err := decode([]byte(raw)); err == nil {
				return tx, nil
			}
		}
	}
	return nil, fmt.Errorf("the input is not UTF-8 or UTF-16 text (UTF-16 needs a byte order mark), "+
		"and as %d raw bytes: %w", len(data), rawErr)
}

// encodings go from the smallest alphabet to the largest, so the first that
// decodes a text is the one most likely meant.
var encodings = []struct {
	name   string
	decode func(string) ([]byte, error)
}{
	{"hex", func(s string) ([]byte, error) { return hex.DecodeString(strings.TrimPrefix(strings.ToLower(s), "0x")) }},
	{"base58", base58.Decode},
	{"base64", func(s string) ([]byte, error) {
		return base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(s, "=")))
	}},
}

func readText(text string) (*wire.Tx, error) {
	bare := unwrap(text)
	switch {
	case bare == "":
		return nil, errors.New("the input is empty; " + forms)
	case bare[0] == '{':
		return nil, errors.New("the input is a JSON object; give only the field that holds the transaction, for example with jq -r .transaction")
	case bare[0] == '[':
		return nil, errors.New("the input is a JSON array; " + forms)
	case strings.Contains(bare, "://"):
		return nil, errors.New("the input holds a URL; " + forms)
	}
	if lines := strings.Fields(text); len(lines) > 1 && len(lines[0]) < len(bare) {
		_, errFirst := decodeText(unwrap(strings.TrimSuffix(lines[0], ",")))
		_, errSecond := decodeText(unwrap(strings.TrimSuffix(lines[1], ",")))
		if errFirst == nil && errSecond == nil {
			return nil, errors.New("the input holds more than one transaction; check them one at a time")
		}
	}
	if i := strings.IndexFunc(bare, isStray); i >= 0 {
		stray := []rune(bare[i:])[0]
		before, _, _ := strings.Cut(text, string(stray))
		return nil, fmt.Errorf("line %d has the character %+q, which is not base64, base58 or hex; give only the transaction, whole", 1+strings.Count(before, "\n"), stray)
	}
	return decodeText(bare)
}

func isStray(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+/=-_", r)
}

// unwrap removes what copying adds: spaces, invisible marks and outer quotes.
func unwrap(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
	return strings.Trim(text, "\"'`“”„‘’")
}

func decodeText(text string) (*wire.Tx, error) {
	if len(text) > len("0x")+2*wire.MaxSizeV1 { // hex is the longest form, and base58 is slow to decode
		return nil, fmt.Errorf("%w: %d characters, and no version allows more than %d bytes", wire.ErrTooLarge, len(text), wire.MaxSizeV1)
	}
	var first error
	for _, encoding := range encodings {
		data, err := encoding.decode(text)
		if err != nil {
			continue
		}
		tx, err := decode(data)
		switch {
		case err == nil:
			return tx, nil
		case first != nil:
		case len(data) == solana.SignatureLength:
			first = errors.New("the input is 64 bytes, so it is a signature or a private key; give the transaction itself")
		case len(data) == solana.PublicKeyLength:
			first = errors.New("the input is 32 bytes, so it is an address or a hash; give the transaction itself")
		default:
			first = fmt.Errorf("the input is %s for %d bytes: %w", encoding.name, len(data), err)
		}
	}
	if first == nil {
		first = errors.New("the input is not whole base64, base58 or hex: a character is missing or extra, or other text is mixed in")
	}
	return nil, first
}

// decode reads a transaction or a bare message. Bytes that are both are refused,
// since a signer might take them the other way.
func decode(data []byte) (*wire.Tx, error) {
	tx, err := wire.Decode(data)
	message, messageErr := wire.Decode(withBlankSignatures(data))
	switch {
	case err == nil && messageErr == nil:
		return nil, errors.New("it reads both as a transaction and as a different bare message; distrust whoever built it")
	case messageErr == nil:
		return message, nil
	case err != nil && errors.Is(messageErr, wire.ErrTooLarge) && isMessage(data):
		return nil, messageErr
	}
	return tx, err
}

func isMessage(data []byte) bool {
	tx, err := solana.TransactionFromBytes(withBlankSignatures(data))
	return err == nil && tx.Sanitize() == nil
}

// withBlankSignatures returns the transaction of a message, or nil if it can't be one.
func withBlankSignatures(message []byte) []byte {
	const v0, v1 = 0x80, 0x81
	if len(message) < 2 {
		return nil
	}
	signers := message[0]
	if signers >= v0 {
		signers = message[1]
	}
	if signers == 0 || signers >= v0 {
		return nil
	}
	blank := make([]byte, solana.SignatureLength*int(signers))
	if message[0] == v1 {
		return slices.Concat(message, blank)
	}
	return slices.Concat([]byte{signers}, blank, message)
}
