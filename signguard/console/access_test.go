package console_test

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/operatorkey/keytest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestAStrangerSeesAndChangesNothing(t *testing.T) {
	t.Parallel()
	o, payee := newOffice(t), guardtest.NewAddress()
	id := o.propose(o.payment(payee, sol))
	stranger := o.stranger()
	for _, path := range []string{
		"/", "/live?all", "/proposals/" + id, "/overview", "/activity", "/activity.csv", "/activity/1", "/limits", "/other",
	} {
		stranger.get(path).want(http.StatusUnauthorized, "Sign in").without(payee.String(), o.Wallet().String(), "agent")
	}
	for _, path := range []string{"/freeze", "/activity/check", "/limits/revoke"} {
		stranger.submit(path, "").want(http.StatusUnauthorized)
	}
	annsApproval := o.signedIn(o.ann).signDecision(id, "approve")
	for _, path := range []string{"/lift", "/proposals/" + id + "/approve", "/proposals/" + id + "/deny"} {
		stranger.post(path, annsApproval).want(http.StatusUnauthorized)
	}
	stranger.signIn().want(http.StatusForbidden, "doesn't list this key")
	equal(t, "frozen", must(o.admin.Frozen(t.Context())), nil)
	equal(t, "approved", must(o.Status(t.Context(), id, signguard.As("agent"))).Approved, false)
}

func TestASignInWorksOnceAndOnlyWhereItWasAskedFor(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := &client{t: t, handler: o.handler, key: o.ann}
	signed := ann.signChallenge("sign-in")
	restarted := &client{t: t, handler: o.newConsole(origin)}
	restarted.post("/sign-in", signed).want(http.StatusForbidden)
	ann.post("/sign-in", signed).want(http.StatusOK)
	o.stranger().post("/sign-in", signed).want(http.StatusForbidden, "used before")

	equal(t, "name", ann.cookie.Name, "__Host-signguard")
	equal(t, "kept from scripts and clear text", ann.cookie.HttpOnly && ann.cookie.Secure, true)
	ann.get("/").want(http.StatusOK, "Signed in as ann", "Nothing is waiting")
	stolen := *ann
	ann.submit("/sign-out", "").want(http.StatusSeeOther)
	stolen.get("/").want(http.StatusUnauthorized)
}

func TestAPasskeyOfAnotherSiteDoesNotSignIn(t *testing.T) {
	t.Parallel()
	o, elsewhere := newOffice(t), keytest.New("https://other.example.com")
	o.changePolicy(func(p *signguard.Policy) { p.Approval.Devices["cy"] = []string{elsewhere.String()} })
	(&client{t: t, handler: o.handler, key: elsewhere}).signIn().want(http.StatusForbidden)
}

func TestASessionEndsWithItsKey(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann, bob := o.signedIn(o.ann), o.signedIn(o.bob)
	o.changePolicy(func(p *signguard.Policy) { p.Approval.Devices["ann"] = []string{keytest.New(origin).String()} })
	ann.get("/").want(http.StatusUnauthorized)
	bob.get("/").want(http.StatusOK)
}

func TestAnotherSiteCannotUseASession(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := o.signedIn(o.ann)
	for name, change := range map[string]func(*http.Request){
		"another origin": func(r *http.Request) { r.Header.Set("Origin", "https://other.example.com") },
		"a sandbox":      func(r *http.Request) { r.Header.Set("Origin", "null") },
		"no origin":      func(r *http.Request) { r.Header.Del("Origin") },
		"another host":   func(r *http.Request) { r.Host = "other.example.com" },
		"a network with no TLS": func(r *http.Request) {
			arrivedAt := &net.TCPAddr{IP: net.ParseIP("192.0.2.1")}
			*r = *r.WithContext(context.WithValue(r.Context(), http.LocalAddrContextKey, arrivedAt))
			r.TLS = nil
		},
	} {
		r := ann.request(http.MethodPost, "/freeze", "text/plain", nil)
		change(r)
		equal(t, name, ann.send(r).Code, http.StatusForbidden)
	}
	ann.get("/freeze").want(http.StatusNotFound)
	equal(t, "frozen", must(o.admin.Frozen(t.Context())), nil)

	for _, a := range []answer{ann.get("/"), ann.get("/other"), o.stranger().get("/"), o.stranger().get("/enrol")} {
		rules := a.Header().Get("Content-Security-Policy")
		equal(t, "nothing by default", strings.HasPrefix(rules, "default-src 'none'"), true)
		equal(t, "no framing", strings.Contains(rules, "frame-ancestors 'none'"), true)
		equal(t, "unsafe sources", strings.Contains(rules, "unsafe"), false)
		equal(t, "caching", a.Header().Get("Cache-Control"), "no-store")
	}
}

func TestEnrolmentGrantsNothing(t *testing.T) {
	t.Parallel()
	stranger := newOffice(t).stranger()
	key := base64.RawURLEncoding.EncodeToString(must(x509.MarshalPKIXPublicKey(stranger.key.Signer.Public())))
	enrol := func(name, key string, isPasskey bool) answer {
		return stranger.post("/enrol", map[string]any{"name": name, "key": key, "isPasskey": isPasskey, "addToTrial": true})
	}
	enrol("cy", key, true).want(http.StatusOK, `cy = \"`+stranger.key.String())
	enrol("cy.b", key, true).want(http.StatusOK, `\"cy.b\" = `)
	stranger.signIn().want(http.StatusForbidden)
	enrol("cy", key, false).want(http.StatusBadRequest, "browser_keys")
	enrol("cy\nanyone = true", key, true).want(http.StatusBadRequest)
	enrol("cy", key[:20], true).want(http.StatusBadRequest)
	enrol("cy", strings.Repeat("A", 20<<10), true).want(http.StatusBadRequest, "too large")
	stranger.get("/enrol").want(http.StatusOK).without("Make a key in this browser", "Add it to the trial")
}

func TestStrangersCannotCrowdAnOperatorOut(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann, stranger := o.signedIn(o.ann), o.stranger()
	for tries := 0; stranger.get("/assets/icon.svg").Code != http.StatusTooManyRequests; tries++ {
		if tries == 10_000 {
			t.Fatal("a stranger is never slowed")
		}
	}
	ann.submit("/freeze", "").want(http.StatusSeeOther)
}

func TestAHostMountsItUnderAPath(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := &client{t: t, handler: o.newConsole(origin + "/wallet/"), key: o.ann, base: "/wallet"}
	ann.signIn().want(http.StatusOK)
	equal(t, "the bare path", ann.get("").Header().Get("Location"), origin+"/wallet/")
	ann.get("/overview").want(http.StatusOK).without(`="/assets`, `href="/activity`, `action="/freeze`)
	ann.get("/assets/console.js").want(http.StatusOK)
	ann.get("/assets/layout.html").want(http.StatusNotFound)
}

func TestItServesOnlyWherePasskeysAreSafe(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	c := must(console.New(t.Context(), console.Config{Ledger: o.ledger, Policy: o.Policy}))
	defer c.Close()
	for _, url := range []string{"", "http://console.example.com", "https://192.0.2.1", "https://ann:pw@example.com"} {
		_, err := c.Handler(console.Listen{URL: url})
		equal(t, url, err != nil && strings.Contains(err.Error(), "SIGNGUARD_CONSOLE_URL"), true)
	}
	err := c.Serve(t.Context(), console.Listen{URL: origin, Address: "0.0.0.0:0"})
	equal(t, "a network with no TLS is refused", err != nil && strings.Contains(err.Error(), "TLS"), true)
}
