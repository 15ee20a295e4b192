package console_test

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/operatorkey/keytest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/ledger"
)

const (
	sol    = solana.LAMPORTS_PER_SOL
	origin = "https://console.example.com"
)

var (
	chain *guardtest.Chain
	quiet = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) {
	chain = must(guardtest.Start(context.Background()))
	defer chain.Close()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// An office is a guard and its console. Up to 0.1 SOL goes to the shop unattended, and above 1 SOL takes two operators.
type office struct {
	*signguard.Guard
	t          testing.TB
	location   string
	ledger     ledger.Store
	admin      *signguard.Admin
	identities string
	shop       solana.PublicKey
	ann, bob   keytest.Passkey
	handler    http.Handler
}

func newOffice(t testing.TB) *office {
	o := newOfficeOn(t, filepath.Join(t.TempDir(), "ledger.db"))
	o.handler = o.newConsole(origin)
	return o
}

// newOfficeOn starts no console.
func newOfficeOn(t testing.TB, location string) *office {
	o := &office{t: t, location: location, shop: guardtest.NewAddress(), ann: keytest.New(origin), bob: keytest.New(origin)}
	o.identities = filepath.Join(t.TempDir(), "identities.json")
	o.ledger = must(ledger.Open(t.Context(), configsafe.NewSecret(location)))
	t.Cleanup(func() { _ = o.ledger.Close() })
	o.admin = signguard.NewAdmin(o.ledger)
	payer := signguard.Identity{Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true}
	o.Guard = must(signguard.New(t.Context(), signguard.Config{
		Signer: chain.NewWallet(100 * sol), RPC: chain.NewNode().RPC(), Ledger: o.ledger,
		Policy: signguard.Policy{
			MaxSpend:   lamports(5 * sol),
			Budgets:    []signguard.Budget{{Asset: signguard.SOL, Max: 20 * sol, Window: 24 * time.Hour}},
			Identities: map[string]signguard.Identity{"agent": payer, "bob": payer},
			Approval: signguard.Approval{
				Unattended: lamports(sol / 10), To: []solana.PublicKey{o.shop}, By: signguard.ByOperators,
				Devices:  map[string][]string{"ann": {o.ann.String()}, "bob": {o.bob.String()}},
				Quorums:  []signguard.Quorum{{Above: lamports(sol), Operators: 2}},
				Lifetime: time.Hour,
			},
		},
	}))
	t.Cleanup(o.Close)
	return o
}

func lamports(n uint64) signguard.Amounts { return signguard.Amounts{signguard.SOL: n} }

// newConsole shares nothing with an earlier one but the ledger, as after a restart.
func (o *office) newConsole(url string) http.Handler {
	c := must(console.New(o.t.Context(), console.Config{
		Ledger: o.ledger, Policy: o.Policy, IdentitiesFile: o.identities, Logger: quiet,
	}))
	o.t.Cleanup(func() { _ = c.Close() })
	return must(c.Handler(console.Listen{URL: url}))
}

func (o *office) changePolicy(change func(*signguard.Policy)) {
	p := o.Policy()
	change(&p)
	noError(o.t, o.SetPolicy(o.t.Context(), p))
}

func (o *office) payment(to solana.PublicKey, n uint64) signguard.Request {
	return signguard.Request{
		Transactions: []*solana.Transaction{chain.NewTransaction(o.Wallet(), guardtest.Transfer(o.Wallet(), to, n))},
		Intent:       signguard.Intent{Spend: lamports(n)}, Identity: "agent", Tool: "transfer",
	}
}

func (o *office) propose(r signguard.Request) string { return must(o.Propose(o.t.Context(), r)).ID }

func (o *office) execute(id string) (*signguard.Receipt, error) {
	return o.Execute(o.t.Context(), id, signguard.As("agent"))
}

// A client does over HTTP what a browser and the console's script do.
type client struct {
	t       testing.TB
	handler http.Handler
	key     keytest.Passkey
	base    string
	cookie  *http.Cookie
}

func (o *office) stranger() *client {
	return &client{t: o.t, handler: o.handler, key: keytest.New(origin)}
}

func (o *office) signedIn(key keytest.Passkey) *client {
	c := &client{t: o.t, handler: o.handler, key: key}
	c.signIn().want(http.StatusOK)
	return c
}

func (c *client) signIn() answer { return c.post("/sign-in", c.signChallenge("sign-in")) }

func (c *client) signChallenge(act string) map[string]any {
	var given struct{ Nonce, Challenge string }
	body := c.post("/challenge", map[string]any{"for": act}).want(http.StatusOK).Body
	noError(c.t, json.Unmarshal(body.Bytes(), &given))
	return map[string]any{"nonce": given.Nonce, "proof": c.key.Assert(given.Challenge)}
}

// signDecision signs what a proposal's page offers for an act.
func (c *client) signDecision(id, act string) map[string]any {
	challenge := c.get("/proposals/" + id).find(`data-act="` + act + `" data-challenge="([^"]+)"`)
	return map[string]any{"proof": c.key.Assert(challenge)}
}

func (c *client) approve(id string) answer {
	return c.post("/proposals/"+id+"/approve", c.signDecision(id, "approve"))
}

func (c *client) get(path string) answer { return c.send(c.request(http.MethodGet, path, "", nil)) }

func (c *client) post(path string, body any) answer {
	encoded := strings.NewReader(string(must(json.Marshal(body))))
	return c.send(c.request(http.MethodPost, path, "application/json", encoded))
}

func (c *client) submit(path, form string) answer {
	return c.send(c.request(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(form)))
}

func (c *client) request(method, path, contentType string, body io.Reader) *http.Request {
	r := httptest.NewRequest(method, origin+c.base+path, body)
	if method == http.MethodPost {
		r.Header.Set("Origin", origin)
		r.Header.Set("Content-Type", contentType)
	}
	if c.cookie != nil {
		r.AddCookie(c.cookie)
	}
	return r
}

func (c *client) send(r *http.Request) answer {
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, r)
	if given := w.Header().Get("Set-Cookie"); given != "" {
		c.cookie = must(http.ParseSetCookie(given))
	}
	return answer{c.t, w}
}

// eventually waits for what the console does in the background.
func (c *client) eventually(path, text string) answer {
	c.t.Helper()
	a := c.get(path)
	for end := time.Now().Add(time.Minute); !strings.Contains(a.text(), text) && time.Now().Before(end); {
		time.Sleep(50 * time.Millisecond)
		a = c.get(path)
	}
	return a.want(a.Code, text)
}

type answer struct {
	t testing.TB
	*httptest.ResponseRecorder
}

var tag = regexp.MustCompile(`<[^>]*>`)

// text is what a person would read.
func (a answer) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(a.Body.String(), ""))), " ")
}

func (a answer) want(status int, texts ...string) answer {
	a.t.Helper()
	if a.Code != status {
		a.t.Fatalf("want status %d, got %d: %s", status, a.Code, a.text())
	}
	for _, text := range texts {
		if !strings.Contains(a.text(), text) {
			a.t.Errorf("want %q in: %s", text, a.text())
		}
	}
	return a
}

// without looks at the markup too.
func (a answer) without(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.Body.String()+a.text(), text) {
			a.t.Errorf("found %q in: %s", text, a.Body)
		}
	}
	return a
}

// find returns the first group of a pattern in the markup.
func (a answer) find(pattern string) string {
	a.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(a.Body.String())
	if match == nil {
		a.t.Fatalf("nothing matches %s in: %s", pattern, a.Body)
	}
	return html.UnescapeString(match[1])
}
