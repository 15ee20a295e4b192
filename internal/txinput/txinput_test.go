package txinput

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/internal/wire"
)

// sample returns a signed transaction, and the same one with blank signatures.
func sample(t testing.TB, version solana.MessageVersion, size int) (signed, blank *wire.Tx) {
	random := rand.NewChaCha8([32]byte{byte(version), byte(size)})
	var payer, program solana.PublicKey
	var signature solana.Signature
	data := make([]byte, size)
	for _, b := range [][]byte{payer[:], program[:], signature[:], data} {
		_, _ = random.Read(b)
	}
	tx, err := solana.NewTransaction([]solana.Instruction{solana.NewInstruction(program, nil, data)}, solana.Hash{1}, solana.TransactionPayer(payer))
	if err == nil {
		_, err = tx.Message.SetVersion(version)
	}
	if err == nil {
		blank, err = wire.From(tx)
	}
	if err == nil {
		signed, err = blank.WithSignatures([]solana.Signature{signature})
	}
	if err != nil {
		t.Fatal(err)
	}
	return signed, blank
}

func wide(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

var twenty = regexp.MustCompile(".{20}")

func spellings(data []byte) []string {
	all := []string{string(data), string(data) + "\n", string(data) + "\r\n"}
	for _, s := range []string{
		base64.StdEncoding.EncodeToString(data), base64.RawStdEncoding.EncodeToString(data),
		base64.URLEncoding.EncodeToString(data), base64.RawURLEncoding.EncodeToString(data),
		base58.Encode(data), hex.EncodeToString(data), "0x" + strings.ToUpper(hex.EncodeToString(data)),
	} {
		all = append(all, s, "\n  "+s+"\u00a0\u200b\n\n", "\ufeff"+s+"\r\n", `"`+s+"\"\n", "'"+s+"'", "“"+s+"”", "```\n"+s+"\n```",
			twenty.ReplaceAllString(s, "$0\r\n  "), wide(binary.LittleEndian, "\ufeff"+s+"\r\n"), wide(binary.BigEndian, "\ufeff"+s))
	}
	return all
}

func TestEverySpellingReadsTheSame(t *testing.T) {
	for _, version := range []solana.MessageVersion{solana.MessageVersionLegacy, solana.MessageVersionV0, solana.MessageVersionV1} {
		for _, size := range []int{0, 1, 2, 1000} {
			signed, blank := sample(t, version, size)
			for data, want := range map[string]*wire.Tx{string(signed.Bytes()): signed, string(blank.Bytes()): blank, string(blank.MessageBytes()): blank} {
				for _, input := range spellings([]byte(data)) {
					if got, err := Read(strings.NewReader(input)); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
						t.Fatalf("version %d: %v for %q", version, err, input)
					}
				}
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	tx, _ := sample(t, solana.MessageVersionV0, 10)
	encode := base64.StdEncoding.EncodeToString
	good, key := encode(tx.Bytes()), tx.Signatures[0].String()
	for input, want := range map[string]string{
		"":                                "empty",
		"\ufeff \"\"\r\n":                 "empty",
		`{"transaction":"` + good + `"}`:  "JSON object",
		"[1,2,3]":                         "JSON array",
		"https://explorer.example/" + key: "URL",
		key:                               "signature or a private key",
		tx.Signers()[0].String():          "address",
		good + "\n" + good:                "more than one",
		good[:40] + "\n…" + good[80:]:     `line 2 has the character '\u2026'`,
		"tx: " + good:                     `character ':'`,
		good[:101]:                        "missing or extra",
		good[:200]:                        "base64 for 150 bytes: not a transaction: it is cut short",
		encode([]byte(string(tx.Bytes()) + "xx")): "2 bytes follow its end",
		string(tx.Bytes()[:100]):                  "as 100 raw bytes",
		strings.Repeat("z", MaxSize):              "too large",
		good + strings.Repeat(" ", MaxSize):       "64 KiB",
	} {
		if _, err := Read(strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key[:8]) {
			t.Errorf("%.60q: got %v, want %q", input, err, want)
		}
	}
}

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read(rand.NewChaCha8([32]byte{})); err == nil || !strings.Contains(err.Error(), "64 KiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for version := range solana.MessageVersion(3) {
		signed, _ := sample(f, version, 3)
		f.Add(signed.MessageBytes())
		for _, input := range spellings(signed.Bytes())[:13] {
			f.Add([]byte(input))
		}
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		tx, err := Read(bytes.NewReader(input))
		if err != nil {
			if strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' || r > '~' }) {
				t.Fatalf("the error is not plain text: %q", err)
			}
			return
		}
		if _, err := wire.Decode(tx.Bytes()); err != nil {
			t.Fatal(err)
		}
	})
}
