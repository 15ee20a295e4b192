package configsafe_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
)

func knowing(t *testing.T, url string) *configsafe.Redactor {
	t.Helper()
	r := new(configsafe.Redactor)
	if err := r.AddURL(url); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOrdinaryWordsInAURLAreNotSecrets(t *testing.T) {
	for url, text := range map[string]string{
		"http://127.0.0.1:8899/swap/v1":                         "swap, swap_exact at http://127.0.0.1:8899/swap/v1",
		"https://api.example/v6/quote/transfer":                 "quote transfer",
		"https://api.example/launchpad/portfolio/subscriptions": "launchpad portfolio subscriptions",
		"https://api.example/swap-instructions/get_pool_info":   "swap-instructions get_pool_info",
		"https://api.example/sendBundle/Orders/index.html":      "sendBundle Orders index.html",
		"https://api.example/v10/BONK/x402":                     "BONK x402",
		"https://api.example/?mode=ExactIn&limit=1000&verbose":  "ExactIn 1000 verbose",
		"https://api.example/?action=stake&token=USDC":          "stake USDC",
		"postgres://agent:" + token + "@db/wallet":              "agent wallet",
	} {
		got := knowing(t, url).String(text)
		if got != text {
			t.Errorf("%s turns %q into %q", url, text, got)
		}
	}
}

func TestKeysAndPasswordsInAURLStayMasked(t *testing.T) {
	masked := func(pattern, secret string) {
		t.Helper()
		got := knowing(t, strings.Replace(pattern, "*", secret, 1)).String("(" + secret + ")")
		if got != "([redacted])" {
			t.Errorf("with %s, it shows %s", pattern, got)
		}
	}
	keys := []string{
		"hunter22", "a1b2", "3f2504e0-4f89-11d3-9a0c-0305e82c3301", "supersecretkey", "my-api-key", "QWERTYUIOP",
		"correct-horse-battery-staple", "83920175", "xkqzvbtr", "p%40ss", "main-4821",
	}
	random := rand.New(rand.NewPCG(1, 2))
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, alphabet := range []string{"0123456789abcdef", letters[:26], letters, letters + "0123456789-_"} {
		for i := range 200 {
			key := make([]byte, 20+i%20)
			for j := range key {
				key[j] = alphabet[random.IntN(len(alphabet))]
			}
			keys = append(keys, string(key))
		}
	}
	for _, key := range keys {
		masked("https://h.example/swap/v2/*", key)
		masked("https://h.example/?x=*", key)
	}
	for _, pattern := range []string{
		"https://me:*@h.example", "https://*@h.example", "postgres://app:*@db/app", "postgres://db/app?password=*",
		"https://h.example/?api-key=*", "https://h.example/?key=*", "https://h.example/?auth=*",
	} {
		masked(pattern, "tiger")
		masked(pattern, "4821")
	}
	masked("https://me:*@h.example/swap", "swap")
}

func TestAWordThatMightBeAKeyIsMaskedInItsOwnURL(t *testing.T) {
	r := knowing(t, "https://h.example/v2/marmalade?x=tiger")
	got := r.String(`Post "https://h.example/v2/marmalade/a?x=tiger": marmalade, https://other.example/marmalade`)
	const want = `Post "https://h.example/v2/[redacted]/a?x=[redacted]": marmalade, https://other.example/marmalade`
	if got != want {
		t.Errorf("got %s", got)
	}
}
