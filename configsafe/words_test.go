package configsafe_test

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"net/url"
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
		"https://api.example/transactions/send_transaction":     "No transactions yet; call send_transaction.",
		"https://api.example/solana-mainnet?net=mainnet-beta":   "solana-mainnet is mainnet-beta",
		"https://api.example/api/v1/portfolio":                  "Your portfolio is empty; see get_portfolio.",
		"https://api.example/list/create/address":               "tools/list elicitation/create /address/1",
		"https://api.example/server/guarded":                    "signsafe/server signsafe/guarded",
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
		"correct-horse-battery", "OpenSesameNow", "qmzeutrapoxik", "48213", "Marmalade",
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
		"https://h.example/?access=*",
	} {
		masked(pattern, "tiger")
		masked(pattern, "4821")
	}
	masked("https://me:*@h.example/swap", "swap")
}

func TestAPartOfAURLIsMaskedInItsPlace(t *testing.T) {
	spellings := []func(string) string{
		func(tail string) string { return `Post "https://h.example` + tail + `": EOF` },
		func(tail string) string { return "Cannot POST " + tail },
		func(tail string) string { return "h.example" + tail },
		strings.NewReplacer("/", `\/`).Replace,
		strings.NewReplacer("/", `\`+"u002F", "=", `\`+"u003d").Replace,
		strings.NewReplacer("/", "&#x2F;", "=", "&#61;").Replace,
		strings.NewReplacer("/", "%2f", "=", "%3d").Replace,
		url.QueryEscape,
		func(tail string) string { return url.QueryEscape(url.QueryEscape(tail)) },
	}
	for _, place := range []string{"/*", "/v2/*/a", "/?access=*", "/?a=1&x=*", "/?*"} {
		for secret := range strings.FieldsSeq(`correct-horse-battery OpenSesameNow qmzeutrapoxik swordfish 48213
			tiger 5000 blue_moon`) {
			tail := strings.Replace(place, "*", secret, 1)
			r := knowing(t, "https://h.example"+tail)
			for _, spell := range spellings {
				text := spell(tail)
				got := r.String(text)
				if got != strings.Replace(text, secret, "[redacted]", 1) {
					t.Errorf("%s is shown as %s", text, got)
				}
			}
		}
	}
}

func TestAWordOfAURLIsMaskedWhenEncoded(t *testing.T) {
	const endpoint = "https://h.example/v2/marmalade"
	r := knowing(t, endpoint)
	for _, encode := range []func([]byte) string{base64.StdEncoding.EncodeToString, hex.EncodeToString} {
		got := r.String(encode([]byte(endpoint)))
		if !strings.Contains(got, "[redacted]") {
			t.Errorf("got %s", got)
		}
	}
}
