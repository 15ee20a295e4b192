package console_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signsafe/signsafe/internal/browsertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A site is an office whose console listens on loopback.
type site struct {
	*office
	url     string
	running atomic.Pointer[http.Handler] // nil while the console is down
}

func newSite(t *testing.T) *site {
	s := &site{office: newOffice(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler := s.running.Load()
		if handler == nil {
			panic(http.ErrAbortHandler)
		}
		(*handler).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = fmt.Sprint("http://localhost:", server.Listener.Addr().(*net.TCPAddr).Port)
	s.start()
	return s
}

func (s *site) start() { s.running.Store(new(s.newConsole(s.url))) }

// enrol makes a key in a browser, and puts the line that the page shows in the policy.
func (s *site) enrol(b *browsertest.Browser, name, button string) {
	b.Open(s.url + "/enrol")
	b.Type("#name", name)
	b.Click("main", button)
	key := regexp.MustCompile(`"(.*)"`).FindStringSubmatch(b.Await("#line", name+" = "))[1]
	s.changePolicy(func(p *signguard.Policy) { p.Approval.Devices[name] = []string{key} })
}

func (s *site) operator(t *testing.T, name string) *browsertest.Browser {
	b := browsertest.New(t)
	s.enrol(b, name, "Make a passkey")
	b.Open(s.url)
	b.Click("main", "Sign in with a passkey")
	b.Await("main", "Nothing is waiting")
	return b
}

const (
	open = "article:not(.ended)"
	paid = "Paid. The network has confirmed it."
)

func TestTwoOperatorsAtOnceInABrowser(t *testing.T) {
	s, payee := newSite(t), guardtest.NewAddress()
	ann, bob := s.operator(t, "ann"), s.operator(t, "bob")
	large := s.payment(payee, 2*sol)
	large.ExecuteOnApproval = true
	s.propose(large)
	ann.Decide(open, "Approve")
	bob.Await(open, "Approved by ann. It needs 2 operators")
	equal(t, "paid on one approval", chain.Balance(payee), 0)
	bob.Decide(open, "Approve")
	ann.Await("article", paid)
	bob.Await("article", paid)

	id := s.propose(s.payment(payee, 3*sol))
	bob.Click(open, "Deny…")
	bob.Type(open+" textarea", "Once is enough.")
	ann.Decide(open, "Approve")
	bob.Await(open, "Approved by ann.")
	bob.Decide(open, "Deny this request")
	ann.Await("article", "Once is enough.")
	s.refuses(id, signguard.CodeApprovalDenied)
	equal(t, "paid", chain.Balance(payee), 2*sol)

	ann.Click("header", "Freeze")
	ann.Click(".dialog", "Freeze now")
	bob.Click(".banner", "Lift the freeze")
	bob.Await("body:not(:has(#banners .banner))", "Waiting")
	equal(t, "frozen", must(s.admin.Frozen(t.Context())), nil)
}

func TestARequestExpiresWhileItsPageIsOpen(t *testing.T) {
	s := newSite(t)
	ann := s.operator(t, "ann")
	s.changePolicy(func(p *signguard.Policy) { p.Approval.Lifetime = 10 * time.Second })
	id := s.propose(s.payment(s.shop, sol))
	ann.Open(s.url + "/proposals/" + id)
	ann.Await(open, "s left")
	challenge := ann.Eval(`document.querySelector("[data-act=approve]").dataset.challenge`)
	ann.Await("article.ended", "Expired. Nothing was signed.")
	ann.Look("expired")
	equal(t, "buttons", ann.Eval(`String(document.querySelectorAll("article button").length)`), "0")
	late := fmt.Sprintf(`import("/assets/keys.js").then(async (keys) => JSON.stringify({ proof: await keys.sign(%q) }))`,
		challenge)
	equal(t, "a late approval", post(ann, "/proposals/"+id+"/approve", ann.Eval(late)), "409")
	equal(t, "paid", chain.Balance(s.shop), 0)
}

// post sends a body from the page, and returns the status.
func post(b *browsertest.Browser, path, body string) string {
	return b.Eval(fmt.Sprintf(`fetch(%q, { method: "POST", headers: { "Content-Type": "application/json" }, body: %q })
		.then((response) => String(response.status))`, path, body))
}

// keepPosts has a page keep the last body that it posts to each path.
const keepPosts = `{
	const send = fetch;
	window.fetch = (path, settings) => (sessionStorage.setItem(path, settings.body), send(path, settings));
}; ""`

func TestABrowsersAssertionCannotBeReplayed(t *testing.T) {
	s, ann := newSite(t), browsertest.New(t)
	s.enrol(ann, "ann", "Make a passkey")
	first, second := s.propose(s.payment(s.shop, sol)), s.propose(s.payment(s.shop, sol/2))
	ann.Open(s.url + "/proposals/" + first)
	ann.Eval(keepPosts)
	ann.Click("main", "Sign in with a passkey")
	ann.Await(open, "Send 1 SOL")
	ann.Eval(keepPosts)
	ann.Decide(open, "Approve")
	ann.Await(open, "Approved by ann.")
	must(s.execute(first))

	signIn, approval := ann.Eval(`sessionStorage["/sign-in"]`), ann.Eval(`sessionStorage["/proposals/`+first+`/approve"]`)
	equal(t, "signing in again", post(ann, "/sign-in", signIn), "403")
	equal(t, "approving again", post(ann, "/proposals/"+first+"/approve", approval), "409")
	equal(t, "approving another", post(ann, "/proposals/"+second+"/approve", approval), "403")
	equal(t, "approving with a sign-in", post(ann, "/proposals/"+second+"/approve", signIn), "403")
	s.refuses(second, signguard.CodeApprovalRequired)
	equal(t, "paid", chain.Balance(s.shop), sol)
}

func TestAnOpenPageOutlivesARestart(t *testing.T) {
	s := newSite(t)
	ann := s.operator(t, "ann")
	id := s.propose(s.payment(s.shop, 2*sol))
	s.signedIn(s.bob).approve(id).want(http.StatusOK)
	ann.Await(open, "Approved by bob.")
	s.running.Store(nil)
	ann.Await(".banner", "The console can't be reached")
	ann.Decide(open, "Approve")
	ann.Await(open, "The console gave no answer.")
	ann.Look("offline")

	s.start()
	ann.Click("main", "Sign in with a passkey")
	ann.Await(open, "Approved by bob.")
	ann.Type(open+" [data-act=approve]", "\r")
	ann.Await(open, "Approved by bob and ann.")
	equal(t, "approver", must(s.execute(id)).Approver, "operators bob and ann")
}

func TestABrowsersOwnKeyApprovesWherePolicyAllows(t *testing.T) {
	s, ann := newSite(t), browsertest.New(t)
	s.changePolicy(func(p *signguard.Policy) { p.Approval.BrowserKeys = true })
	ann.Open(s.url + "/enrol")
	ann.Await("main", "That is weaker")
	s.enrol(ann, "ann", "Make a key in this browser")
	exportable := `import("/assets/keys.js").then(async (keys) => String((await keys.storedPair()).privateKey.extractable))`
	equal(t, "exportable", ann.Eval(exportable), "false")
	id := s.propose(s.payment(s.shop, sol))
	ann.Open(s.url)
	ann.Click("main", "Sign in with this browser's key")
	ann.Await(open, "Send 1 SOL")
	ann.Decide(open, "Approve")
	ann.Await(open, "Approved by ann.")
	equal(t, "approver", must(s.execute(id)).Approver, "operator ann")
}
