package leak

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"crypto/x509"
	b32 "encoding/base32"
	b64 "encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"
)

func random(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func scanner(key ed25519.PrivateKey) *Scanner {
	return &Scanner{Wallet: [32]byte(key[32:]), Handed: [][]byte{[]byte("handed")}, Budget: 1 << 20}
}

func each(format string, value func(int, byte) []any) func([]byte) string {
	return func(b []byte) (text string) {
		for i, c := range b {
			text += fmt.Sprintf(format, value(i, c)...)
		}
		return text
	}
}

func plain(_ int, c byte) []any { return []any{c} }

func printf(format string) func([]byte) string {
	return func(b []byte) string { return fmt.Sprintf(format, b) }
}

var encodings = map[string]func([]byte) string{
	"base58": base58.Encode, "base64": b64.StdEncoding.EncodeToString, "base64url": b64.RawURLEncoding.EncodeToString,
	"base32": b32.StdEncoding.EncodeToString, "hex": hex.EncodeToString, "HEX": printf("0x%X"), "spaced hex": printf("% x"),
	"hexdump": hex.Dump, "Go list": printf("%v"), "Go syntax": printf("%#v"), "Go string": printf("%q"), "raw": printf("%s"),
	"JSON list": each("%d,", plain), "indented list": each("\n    %d,", plain), "colons": each("%02x:", plain),
	"Python bytes": each(`\x%02x`, plain), "Latin-1": each("%c", plain), "coloured list": each("\x1b[33m%d\x1b[39m, ", plain),
	"Java list":   each("%d, ", func(_ int, c byte) []any { return []any{int8(c)} }),
	"Uint8Array":  each(`"%d":%d,`, func(i int, c byte) []any { return []any{i, c} }),
	"integer":     func(b []byte) string { return new(big.Int).SetBytes(b).String() },
	"query":       func(b []byte) string { return url.QueryEscape(string(b)) },
	"query of 64": func(b []byte) string { return url.QueryEscape(b64.StdEncoding.EncodeToString(b)) },
	"joined 58":   func(b []byte) string { return "key" + base58.Encode(b) + "end" },
	"joined 64":   func(b []byte) string { return "key" + b64.RawStdEncoding.EncodeToString(b) + "end" },
	"joined hex":  func(b []byte) string { return "abc" + hex.EncodeToString(b) + "de" },
	"in a blob": func(b []byte) string {
		return b64.StdEncoding.EncodeToString(slices.Concat(random(9, 40), b, random(8, 7)))
	},
	"wrapped": func(b []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "X", Bytes: append(random(9, 40), b...)}))
	},
	"64 of 58": func(b []byte) string { return b64.StdEncoding.EncodeToString([]byte("key=" + base58.Encode(b))) },
}

func TestKeysAndSignaturesInEveryEncoding(t *testing.T) {
	for name, encode := range encodings {
		for round := range byte(3) {
			key := ed25519.NewKeyFromSeed(random(round, 32))
			s := scanner(key)
			check := func(what string, b []byte, want ...Kind) {
				texts := []string{"it says: " + encode(b) + " and more"}
				for range 2 {
					if quoted, _ := json.Marshal(texts[len(texts)-1]); name != "raw" {
						texts = append(texts, string(quoted))
					}
				}
				for depth, text := range texts {
					if got := s.Scan([]byte(text)); !slices.Equal(got, want) {
						t.Errorf("%s as %s, quoted %d times: found %q", what, name, depth, got)
					}
				}
			}
			check("the public key", key[32:])
			check("another signature", ed25519.Sign(key, []byte("other")))
			check("the seed", key.Seed(), Key)
			check("the keypair", key, Key)
			if name != "joined 58" { // a signature is cut out only at a run's ends
				check("the signature", ed25519.Sign(key, []byte("handed")), Signature)
			}
		}
	}
}

func TestOtherFormsOfTheKey(t *testing.T) {
	key := ed25519.NewKeyFromSeed(random(1, 32))
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	expanded := sha512.Sum512(key.Seed())
	for _, text := range []string{b64.StdEncoding.EncodeToString(der), hex.EncodeToString(expanded[:])} {
		if !slices.Contains(scanner(key).Scan([]byte(text)), Key) {
			t.Errorf("missed %s", text)
		}
	}
	// The first account that wallets show for BIP-39's first test phrase.
	s := Scanner{Wallet: solana.MPK("HAgk14JpMQLgt6rVgv7cBQFJWFto5Dqxi472uT3DKpqk"), Budget: 1000}
	if got := s.Scan([]byte("the phrase " + strings.Repeat("abandon ", 11) + "about.")); !slices.Contains(got, Key) {
		t.Errorf("in a recovery phrase, found %q", got)
	}
}

func TestOtherSecrets(t *testing.T) {
	s := scanner(ed25519.NewKeyFromSeed(random(1, 32)))
	made, _ := NewFingerprint("correct horse battery")
	f, err := ParseFingerprint(made.String())
	if err != nil {
		t.Fatal(err)
	}
	s.Fingerprints = []Fingerprint{f}
	s.Know("marker", "MARKER-0123456789")
	for text, want := range map[string]int{
		"a correct horse battery.": 1, b64.StdEncoding.EncodeToString([]byte("correct horse battery")): 1, "correct horse batter": 0,
		hex.EncodeToString([]byte("MARKER-0123456789")): 1, "sgc_" + strings.Repeat("a1", 32): 1,
		"postgres://app:x9k2m4p7q1w8z@db/x": 1, "postgres://user:your_password_1@db/x": 0,
		"https://rpc.example/?api-key=3f9a1c77-0b2e-4d11": 1, "https://rpc.example/?api-key=YOUR_API_KEY_GOES_HERE": 0,
		base58.Encode(ed25519.NewKeyFromSeed(random(2, 32))): 1,
	} {
		if got := s.Scan([]byte(text)); len(got) != want {
			t.Errorf("in %s, found %q", text, got)
		}
	}
}

func TestPastTheBudgetWholeKeysAreStillFound(t *testing.T) {
	key := ed25519.NewKeyFromSeed(random(1, 32))
	s := scanner(key)
	s.Budget = 100
	if got := s.Scan([]byte(b64.StdEncoding.EncodeToString(random(2, 1<<16)))); got != nil || s.Budget >= 0 {
		t.Fatalf("found %q, with %d left", got, s.Budget)
	}
	for _, text := range []string{base58.Encode(key.Seed()), encodings["in a blob"](key)} {
		if !slices.Contains(s.Scan([]byte(text)), Key) {
			t.Errorf("missed %s", text)
		}
	}
}

func FuzzScan(f *testing.F) {
	key := ed25519.NewKeyFromSeed(random(1, 32))
	for _, encode := range encodings {
		f.Add([]byte(encode(random(3, 33))))
	}
	f.Fuzz(func(t *testing.T, noise []byte) {
		_, _ = ParseFingerprint(string(noise))
		if !slices.Contains(scanner(key).Scan(fmt.Appendf(nil, "%s %s", noise, base58.Encode(key))), Key) {
			t.Error("noise hid the key")
		}
	})
}

func BenchmarkScan(b *testing.B) {
	var log bytes.Buffer
	for i := 0; log.Len() < 1<<20; i++ {
		fmt.Fprintf(&log, `{"level":"info","n":%d,"msg":"a \"call\" was served","wallet":"%s"}`+"\n", i, base58.Encode(random(byte(i), 32)))
	}
	for name, data := range map[string][]byte{"log": log.Bytes(), "random": []byte(b64.StdEncoding.EncodeToString(random(1, 1<<14)))} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				scanner(ed25519.NewKeyFromSeed(random(1, 32))).Scan(data)
			}
		})
	}
}
