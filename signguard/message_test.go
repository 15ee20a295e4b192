package signguard_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
)

const messageAddress = "AKnL4NNf3DGWZJS6cPknBuEGnVsV4A4m5tgebLHaRSZ9"

var messageNow = time.Date(2026, 3, 1, 12, 1, 0, 0, time.UTC)

func messageCheckFor(form signguard.Form) signguard.MessageCheck {
	return signguard.MessageCheck{
		Form: form, Now: messageNow,
		Wallet:  solana.MustPublicKeyFromBase58(messageAddress),
		Genesis: solana.MustHashFromBase58("5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"),
	}
}

// wantMessageVerdict expects nil if mention is empty, and otherwise a refusal that says it.
func wantMessageVerdict(t *testing.T, err error, code signguard.Code, mention string) {
	t.Helper()
	refusal, _ := errors.AsType[*signguard.Refusal](err)
	if mention == "" && err != nil || mention != "" && (!refusal.Has(code) || !strings.Contains(err.Error(), mention)) {
		t.Errorf("got %v, want %s with %q", err, code, mention)
	}
}

// randomWireMessage has solana-go encode a message whose free bytes are random, or all letters.
func randomWireMessage(t testing.TB, r *rand.Rand, version solana.MessageVersion) (bare, signed []byte) {
	letters := r.IntN(2) == 0
	fill := func(n int) []byte {
		b := make([]byte, n)
		for i := range b {
			if b[i] = byte(r.Uint32()); letters {
				b[i] = 'a' + b[i]%26
			}
		}
		return b
	}
	m := solana.Message{RecentBlockhash: solana.Hash(fill(32))}
	signers := 1 + r.IntN(4)
	keys := signers + 1 + r.IntN(20)
	m.Header = solana.MessageHeader{
		NumRequiredSignatures:       uint8(signers),
		NumReadonlySignedAccounts:   uint8(r.IntN(signers)),
		NumReadonlyUnsignedAccounts: uint8(r.IntN(keys - signers)),
	}
	for range keys {
		m.AccountKeys = append(m.AccountKeys, solana.PublicKey(fill(32)))
	}
	for range r.IntN(6) {
		ix := solana.CompiledInstruction{ProgramIDIndex: uint16(1 + r.IntN(keys-1)), Data: fill(r.IntN(300))}
		for range r.IntN(8) {
			ix.Accounts = append(ix.Accounts, uint16(r.IntN(keys)))
		}
		m.Instructions = append(m.Instructions, ix)
	}
	if version == solana.MessageVersionV0 {
		for range r.IntN(3) {
			m.AddAddressTableLookup(solana.MessageAddressTableLookup{AccountKey: solana.PublicKey(fill(32)), WritableIndexes: fill(r.IntN(4)), ReadonlyIndexes: fill(1)})
		}
	}
	if version == solana.MessageVersionV1 && r.IntN(2) == 0 {
		m.TransactionConfig.PriorityFee, m.TransactionConfig.ComputeUnitLimit = new(r.Uint64()), new(r.Uint32())
	}
	if _, err := m.SetVersion(version); err != nil {
		t.Fatal(err)
	}
	tx := solana.Transaction{Message: m}
	for range signers {
		tx.Signatures = append(tx.Signatures, solana.Signature(fill(64)))
	}
	bare, errBare := m.MarshalBinary()
	signed, errSigned := tx.MarshalBinary()
	if err := errors.Join(errBare, errSigned); err != nil {
		t.Fatal(err)
	}
	return bare, signed
}

func TestNoTransactionPassesAsText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		bare, signed := randomWireMessage(t, r, solana.MessageVersion(i%3))
		for _, data := range [][]byte{bare, signed} {
			for _, tail := range []string{"", "\x00", signInFull} {
				err := signguard.MessageCheck{}.Check(slices.Concat(data, []byte(tail)))
				if refusal, _ := errors.AsType[*signguard.Refusal](err); !refusal.Has(signguard.CodeMessageIsTransaction) {
					t.Fatalf("case %d: %v for %x", i, err, data)
				}
			}
		}
	}
}

func TestPrintableTransactionIsRefused(t *testing.T) {
	repeat := strings.Repeat
	for name, text := range map[string]string{
		"sound header, past a packet": " \t\tA" + repeat("k", 32*'A'+32) + "\t" + repeat("! "+repeat("#", 32)+" "+repeat("d", 32), 9),
		"unsound header, in a packet": "Hi!\n" + repeat("k", 32*10+32) + "\t" + repeat("p\taccounts.\tsome data", 9),
	} {
		var m solana.Message
		if err := m.UnmarshalBase64(base64.StdEncoding.EncodeToString([]byte(text))); err != nil {
			t.Fatalf("%s does not deserialize: %v", name, err)
		}
		wantMessageVerdict(t, signguard.MessageCheck{}.Check([]byte(text)), signguard.CodeMessageIsTransaction, "is a Solana transaction")
		wantMessageVerdict(t, signguard.MessageCheck{}.Check([]byte(text[:len(text)-1])), "", "")
	}
}

func TestNoSignInTextIsTakenForATransaction(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("I accept the Terms of Service and a 1 2 30 é déjà 登录 ورود вход 👩‍💻 , . ! -")
	domains := []string{"example.com", "api.example.com", "x.io", "10.x.io", "1.2.3.4:8443", "w-3.org", "app", "localhost:5173"}
	ascii, deserialized := slices.Index(words, "é"), 0
	for i := range 4000 {
		var statement strings.Builder
		words := words[:[]int{len(words), ascii}[i/4%2]] // a byte over 127 reads as a huge length
		for size := r.IntN(signguard.MaxMessageSize - 300); statement.Len() < size; {
			statement.WriteString(words[r.IntN(len(words))] + []string{" ", " ", " ", "\n", "\t"}[r.IntN(2+i%4)])
		}
		domain := domains[r.IntN(len(domains))]
		text := fmt.Appendf(nil, "%s wants you to sign in with your Solana account:\n%s\n\nTerms %s.\n\nNonce: %x", domain, messageAddress, &statement, r.Uint64())
		err := messageCheckFor(signguard.SignIn{Domain: domain}).Check(text)
		var m solana.Message
		decodes := m.UnmarshalBase64(base64.StdEncoding.EncodeToString(text)) == nil
		switch {
		case decodes && m.Sanitize() == nil: // no mistake: the text really is a well-formed message
			wantMessageVerdict(t, err, signguard.CodeMessageIsTransaction, "is a Solana transaction")
		case err != nil:
			t.Fatalf("case %d: %v", i, err)
		case decodes:
			deserialized++
		}
	}
	if deserialized == 0 {
		t.Error("no text deserialized by accident, so the hard case went untested")
	}
}

func TestMessageMustBePrintable(t *testing.T) {
	for text, mention := range map[string]string{
		"Connexion à l’app\r\n\t登录 می\u200cخواهم \u200fשלום 👩\u200d💻": "",
		strings.Repeat("a", signguard.MaxMessageSize):                 "",
		strings.Repeat("a", signguard.MaxMessageSize+1):               "limit is 8192",
		"":                    "empty",
		"a\x00":               "U+0000 at byte 1",
		"a\x1b[2J":            "U+001B",
		"a\x7f":               "U+007F",
		"pay\rhello":          "U+000D",
		"a\u0085":             "U+0085",
		"a\u202eb":            "U+202E",
		"a\u2066b":            "U+2066",
		"a\u2028b":            "U+2028",
		"\ufeffa":             "U+FEFF",
		"a\U000e0041":         "U+E0041",
		"\xffsolana offchain": "not UTF-8 at byte 0",
		"caf\xc3":             "not UTF-8 at byte 3",
	} {
		wantMessageVerdict(t, signguard.MessageCheck{}.Check([]byte(text)), signguard.CodeMessageNotText, mention)
	}
}

func TestOnlyTheTwoFormsExist(t *testing.T) {
	type embedded struct{ signguard.Form }
	good := signguard.Template{Text: "Hello from Example"}
	wantMessageVerdict(t, messageCheckFor(&good).Check([]byte("Hello from Example")), "", "")
	for _, form := range []signguard.Form{embedded{}, embedded{good}, (*signguard.Template)(nil), (*signguard.SignIn)(nil), signguard.Template{}, signguard.SignIn{}} {
		if messageCheckFor(form).Check([]byte("Hello from Example")) == nil {
			t.Errorf("%#v accepted a message", form)
		}
	}
}

// What solana-go can decode is a transaction or printable; what Check passes is text.
func FuzzIsTransaction(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for version := range solana.MessageVersion(3) {
		bare, signed := randomWireMessage(f, r, version)
		f.Add(bare)
		f.Add(signed)
	}
	f.Add([]byte(signInFull))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, errTx := solana.TransactionFromBytes(bytes.Clone(data))
		errMessage := new(solana.Message).UnmarshalBase64(base64.StdEncoding.EncodeToString(data))
		longText := len(data) > 1232 && utf8.Valid(data)
		if (errTx == nil || errMessage == nil) && !longText && !signguard.IsTransaction(data) {
			t.Errorf("missed %x", data)
		}
		if (signguard.MessageCheck{}).Check(data) == nil && (!utf8.Valid(data) || bytes.ContainsAny(data, "\x00\x01\x02\x1b")) {
			t.Errorf("passed %q", data)
		}
	})
}

func BenchmarkMessageCheck(b *testing.B) {
	text := []byte(signInFull)
	b.Run("check", func(b *testing.B) {
		check := messageCheckFor(signguard.SignIn{Domain: "example.com"})
		for b.Loop() {
			if err := check.Check(text); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("ed25519-sign-verify", func(b *testing.B) {
		key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
		for b.Loop() {
			ed25519.Verify(ed25519.PublicKey(key[32:]), text, ed25519.Sign(key, text))
		}
	})
}

func ExampleMessageCheck() {
	check := signguard.MessageCheck{
		Form:   signguard.SignIn{Domain: "example.com"},
		Wallet: solana.MustPublicKeyFromBase58("AKnL4NNf3DGWZJS6cPknBuEGnVsV4A4m5tgebLHaRSZ9"),
	}
	const rest = " wants you to sign in with your Solana account:\nAKnL4NNf3DGWZJS6cPknBuEGnVsV4A4m5tgebLHaRSZ9"
	fmt.Println(check.Check([]byte("example.com" + rest)))
	fmt.Println(check.Check([]byte("exchange.example" + rest)))
	// Output:
	// <nil>
	// refused to sign: [message_mismatch] Blocked: the message signs in to the domain "exchange.example", not to example.com.
}
