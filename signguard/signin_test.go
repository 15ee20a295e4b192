package signguard_test

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
)

const (
	signInHead = "example.com wants you to sign in with your Solana account:\n" + messageAddress
	signInFull = signInHead + `

Welcome back.

URI: https://example.com/login
Version: 1
Chain ID: mainnet
Nonce: k3Xq9ZpL2m
Issued At: 2026-03-01T12:00:00Z
Expiration Time: 2026-03-01T12:10:00Z
Not Before: 2026-03-01T12:00:30Z
Request ID: req-42
Resources:
- https://other.example/terms`
)

func signInForms(t *testing.T) []signguard.SignIn {
	endpoint, err := configsafe.NewEndpoint(configsafe.Pin{URL: "https://example.com/api"})
	if err != nil {
		t.Fatal(err)
	}
	return []signguard.SignIn{{Endpoint: endpoint}, {Domain: "example.com"}}
}

func TestSignInFromWalletStandard(t *testing.T) {
	f, err := os.Open("testdata/signin/wallet-standard.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	if err := json.NewDecoder(unzipped).Decode(&texts); err != nil || len(texts) != 1024 {
		t.Fatalf("%d fixtures: %v", len(texts), err)
	}
	forms := signInForms(t)
	for _, text := range texts {
		for _, form := range forms {
			wantMessageVerdict(t, messageCheckFor(form).Check([]byte(text)), "", "")
		}
		wantMessageVerdict(t, messageCheckFor(signguard.SignIn{Domain: "example.org"}).Check([]byte(text)), signguard.CodeMessageMismatch, "domain")
	}
}

func TestSignInEdits(t *testing.T) {
	const uri = "https://example.com/login"
	for _, c := range []struct{ old, with, mention string }{
		{"URI: " + uri + "\nVersion: 1", "Version: 1\nURI: " + uri, ""},
		{"mainnet", "1", ""},
		{"mainnet", "mainnet-beta", ""},
		{"mainnet", "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", ""},
		{"mainnet", "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", ""},
		{"Welcome back.", "One.\n\nNote: two\nthree", ""},
		{"Welcome back.\n", "", ""},
		{"Nonce: k3Xq9ZpL2m\n", "", ""},
		{"12:00:00Z", "13:00:00.123+01:00", ""},
		{"example.com wants", "https://example.com wants", ""},
		{"example.com wants", "Example.COM:443 wants", ""},
		{"/terms", "/terms\n", ""},
		{"\n", "\r\n", ""},

		{"example.com wants", "example.com.evil.test wants", "domain"},
		{"example.com wants", "app.example.com wants", "domain"},
		{"example.com wants", "example.com:8443 wants", "domain"},
		{"example.com wants", "example.com@evil.test wants", "domain"},
		{"example.com wants", "example.com/evil.test wants", "domain"},
		{"example.com wants", "http://example.com wants", "domain"},
		{"example.com wants", "ex\u0430mple.com wants", "domain"},
		{"Solana account", "Ethereum account", "not Sign In With Solana"},
		{"AKnL", "BKnL", "address"},
		{uri, "https://evil.test/example.com", "URI"},
		{uri, "https://example.com@evil.test/", "URI"},
		{uri, `https://example.com\@evil.test/`, "URI"},
		{uri, "http://example.com/", "URI"},
		{uri, uri + " and pay", "URI"},
		{"Version: 1", "Version: 2", "Version"},
		{"mainnet", "devnet", "not the cluster in use"},
		{"mainnet", "localnet", "not the cluster in use"},
		{"mainnet", "5", "not a Solana cluster"},
		{"mainnet", "eip155:1", "not a Solana cluster"},
		{"k3Xq9ZpL2m", "pay me", "nonce"},
		{"Nonce: k3Xq9ZpL2m", "Nonce: ", "needs one space"},
		{"T12:00:00Z", "T11:50:00Z", "more than 10m0s ago"},
		{"T12:00:00Z", "T12:07:00Z", "in the future"},
		{"T12:00:00Z", " noon", "RFC 3339"},
		{"T12:10:00Z", "T12:01:00Z", "expired"},
		{"T12:00:30Z", "T12:09:00Z", "Not Before"},
		{"Request ID", "Withdraw", `unknown field "Withdraw"`},
		{"Request ID", "nonce", `unknown field "nonce"`},
		{"Request ID", "Nonce", `repeats the field "Nonce"`},
		{"/terms", "/terms\nResources:", `repeats the field "Resources"`},
		{"/terms", "/terms\n\nAmount: 5", `unknown field "Amount"`},
		{"/terms", "/terms\n\nAlso send it all.", "inside the statement"},
		{"Welcome back.", " uri: https://evil.test", `"URI" is inside the statement`},
		{"Welcome back.", "evil.test wants you to sign in with your Solana account:", "second sign-in"},
		{"https://other.example/terms", "urn:recap:e30", "delegates"},
		{"https://other.example/terms", "all funds", "not a URI"},
		{"Version: 1\n", "Version: 1\r\n", "mixes"},
		{"\n\nWelcome", "\nWelcome", "empty line"},
	} {
		t.Run(c.with, func(t *testing.T) {
			text := strings.ReplaceAll(signInFull, c.old, c.with)
			if text == signInFull {
				t.Fatal("the edit changed nothing")
			}
			for _, form := range signInForms(t) {
				wantMessageVerdict(t, messageCheckFor(form).Check([]byte(text)), signguard.CodeMessageMismatch, c.mention)
			}
		})
	}
}

func TestSignInOptions(t *testing.T) {
	const domain = "example.com"
	local := strings.NewReplacer("https://example.com", "http://localhost:3000", domain, "localhost:3000").Replace(signInFull)
	for _, c := range []struct {
		form          signguard.SignIn
		text, mention string
	}{
		{signguard.SignIn{Domain: domain, Nonce: "k3Xq9ZpL2m", Statement: "Welcome back.", MaxLifetime: time.Hour}, signInFull, ""},
		{signguard.SignIn{Domain: "localhost:3000"}, local, ""},
		{signguard.SignIn{Domain: domain, ChainID: "900"}, signInHead + "\n\nChain ID: 900", ""},
		{signguard.SignIn{Domain: "localhost"}, local, "domain"},
		{signguard.SignIn{Domain: domain, ChainID: "900"}, signInFull, "Chain ID"},
		{signguard.SignIn{Domain: domain, Nonce: "other"}, signInFull, "not the one issued"},
		{signguard.SignIn{Domain: domain, Nonce: "other"}, signInHead, "no Nonce"},
		{signguard.SignIn{Domain: domain, Statement: "Hello."}, signInFull, "statement"},
		{signguard.SignIn{Domain: domain, MaxAge: time.Second}, signInFull, "ago"},
		{signguard.SignIn{Domain: domain, MaxLifetime: time.Minute}, signInFull, "ahead"},
		{signguard.SignIn{Domain: domain, MaxLifetime: time.Minute}, signInHead, "no Expiration Time"},
	} {
		wantMessageVerdict(t, messageCheckFor(c.form).Check([]byte(c.text)), signguard.CodeMessageMismatch, c.mention)
	}
}

// An accepted text names our wallet, and no reader can find another nonce or site in it.
func FuzzSignIn(f *testing.F) {
	f.Add(signInFull)
	f.Add(signInHead + "\n\nNonce: a\n\nNonce: k3Xq9ZpL2m")
	check := messageCheckFor(signguard.SignIn{Domain: "example.com", Nonce: "k3Xq9ZpL2m"})
	f.Fuzz(func(t *testing.T, text string) {
		if check.Check([]byte(text)) != nil {
			return
		}
		lines := strings.Split(strings.ReplaceAll(text, "\r", ""), "\n")
		if lines[1] != messageAddress || strings.Count(text, "\nNonce:") != 1 || !strings.Contains(text, "\nNonce: k3Xq9ZpL2m") {
			t.Errorf("accepted %q", text)
		}
		for _, line := range lines {
			if strings.HasPrefix(line, "URI:") && !strings.HasPrefix(strings.ToLower(line), "uri: https://example.com") {
				t.Errorf("accepted %q", line)
			}
		}
	})
}
