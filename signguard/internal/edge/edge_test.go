package edge

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
)

// A rig is a screen before a plain handler, for the identities ann and bob.
type rig struct {
	*Screen
	t        *testing.T
	listener Listener
	admitted *http.Request // the last that reached the handler
}

func newRig(t *testing.T) *rig {
	return &rig{t: t, Screen: NewScreen(Config{
		Policy: func() *signguard.Policy {
			return &signguard.Policy{Identities: map[string]signguard.Identity{"ann": {}, "bob": {}}}
		},
		IdentitiesFile: filepath.Join(t.TempDir(), "identities.json"),
		Gate:           func(context.Context) string { return "shut" },
		Redactor:       new(configsafe.Redactor),
		Logger:         slog.New(slog.DiscardHandler),
	})}
}

func (r *rig) issue(identity string, lifetime time.Duration) (credential string) {
	err := credentials.Edit(r.config.IdentitiesFile, func(f *credentials.File) (err error) {
		credential, _, err = f.Issue(identity, time.Now(), lifetime)
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return credential
}

// do sends a request with the credential, after any changes. A rejection's body is its identity and its reason.
func (r *rig) do(credential string, changes ...func(*http.Request)) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, "http://localhost/", nil)
	request.Header.Set("Authorization", "Bearer "+credential)
	for _, change := range changes {
		change(request)
	}
	r.admitted = nil
	next := http.HandlerFunc(func(_ http.ResponseWriter, admitted *http.Request) { r.admitted = admitted })
	w := httptest.NewRecorder()
	r.Middleware(r.listener, next, func(w http.ResponseWriter, _ *http.Request, why *Rejection) {
		http.Error(w, why.Identity+": "+why.Reason, why.Status)
	}).ServeHTTP(w, request)
	if (r.admitted != nil) != (w.Code == http.StatusOK) || w.Header().Get("Cache-Control") != "no-store" {
		r.t.Errorf("with status %d and headers %v, the handler got %v", w.Code, w.Header(), r.admitted)
	}
	return w
}

func header(name string, values ...string) func(*http.Request) {
	return func(r *http.Request) { r.Header[name] = values }
}

func host(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }

// fromAfar makes a request look as if it had arrived at an address that is not loopback.
func fromAfar(r *http.Request) {
	local := &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}
	*r = *r.WithContext(context.WithValue(r.Context(), http.LocalAddrContextKey, local))
}

func TestTheScreenJudgesARequestsHead(t *testing.T) {
	r := newRig(t)
	const origin = "https://app.example"
	r.listener = Listener{Hosts: []string{"Wallet.example"}, Origins: []string{origin}}
	ann := r.issue("ann", 0)
	overTLS := func(r *http.Request) {
		fromAfar(r)
		r.TLS = new(tls.ConnectionState)
	}
	for status, changes := range map[int][]func(*http.Request){
		http.StatusOK: {host("wallet.example:443"), host("[::1]:1"), header("Origin", origin), overTLS},
		http.StatusForbidden: {
			host("other.example"), host("localhost.other.example"), host(""), fromAfar,
			header("Origin", "null"), header("Origin", origin, origin),
		},
		http.StatusUnauthorized: {
			header("Authorization"), header("Authorization", "Basic "+ann), header("Authorization", "Bearer", ann),
			header("Authorization", "Bearer "+ann[1:]), header("Authorization", "Bearer "+r.issue("ann", -time.Second)),
			header("Authorization", "Bearer "+r.issue("unlisted", 0)),
		},
	} {
		for i, change := range changes {
			w := r.do(ann, change)
			if w.Code != status || (w.Header().Get("WWW-Authenticate") != "") != (status == http.StatusUnauthorized) {
				t.Errorf("case %d of status %d: got %d %v", i, status, w.Code, w.Header())
			}
		}
	}
	r.listener.BehindTLSProxy = true
	if w := r.do(ann, fromAfar); w.Code != http.StatusOK {
		t.Errorf("behind a proxy: %d", w.Code)
	}
}

func TestAHandlerGetsTheCallerButNotTheCredential(t *testing.T) {
	r := newRig(t)
	ann := r.issue("ann", 0)
	r.do(ann, header(evidence.ProbeHeader, ""))
	if !caller.Of(r.admitted.Context()).Probe {
		t.Error("a probe is not marked as one")
	}
	r.do(ann)
	ctx := r.admitted.Context()
	if c := caller.Of(ctx); c.Identity != "ann" || c.Probe || c.Gate(ctx) != "shut" {
		t.Errorf("the caller is %+v", c)
	}
	if r.admitted.Header.Get("Authorization") != "" {
		t.Error("the handler can read the credential")
	}
	if !StillAdmitted(ctx) || StillAdmitted(t.Context()) {
		t.Error("only the request's own context should count as admitted")
	}
	if err := os.WriteFile(r.config.IdentitiesFile, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	if StillAdmitted(ctx) {
		t.Error("a credential counts though the file is broken")
	}
}

func TestTheRedactorLearnsAPresentedCredential(t *testing.T) {
	r := newRig(t)
	ann := r.issue("ann", 0)
	r.do(ann)
	encoded := base64.StdEncoding.EncodeToString([]byte(ann))
	if strings.Contains(r.config.Redactor.String(encoded), encoded) {
		t.Error("the credential passes in base64")
	}
}

func TestEachIdentityHasItsOwnRate(t *testing.T) {
	r := newRig(t)
	ann := r.issue("ann", 0)
	r.rates.Store("ann", rate.NewLimiter(0, 1))
	if w := r.do(ann); w.Code != http.StatusOK {
		t.Fatalf("within the rate: %d", w.Code)
	}
	w := r.do(ann)
	if w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") == "" || !strings.HasPrefix(w.Body.String(), "ann:") {
		t.Errorf("past the rate: %d %v %s", w.Code, w.Header(), w.Body)
	}
	if w := r.do(r.issue("bob", 0)); w.Code != http.StatusOK {
		t.Errorf("another identity got %d", w.Code)
	}
}

func TestAFloodOfRejectionsIsCounted(t *testing.T) {
	var notes []string
	record := func(detail string) { notes = append(notes, detail) }
	p := &Pacer{notes: rate.NewLimiter(0, 2)}
	for range 10 {
		p.Note("no", record)
	}
	p.notes = rate.NewLimiter(0, 2)
	p.Note("no", record)
	p.Note("no", record)
	if !slices.Equal(notes, []string{"no", "no", "no (and 8 earlier rejections came too fast to record)", "no"}) {
		t.Errorf("%q", notes)
	}
}

// It opens no socket, so a wrong answer can't expose a port.
func TestWhereAListenerWouldListen(t *testing.T) {
	named := []string{"wallet.example"}
	for _, test := range []struct {
		listener Listener
		want     string
	}{
		{Listener{Address: ":8402"}, "127.0.0.1:8402"},
		{Listener{Address: ":8402", BehindTLSProxy: true, Hosts: named}, "127.0.0.1:8402"},
		{Listener{Address: "LocalHost:8402"}, "127.0.0.1:8402"},
		{Listener{Address: "[::1]:8402"}, "[::1]:8402"},
		{Listener{Address: "8402"}, "a host and a port"},
		{Listener{Address: "0.0.0.0:8402", Hosts: named}, "needs TLS"},
		{Listener{Address: "0.0.0.0:8402", CertFile: "/cert"}, "give -host"},
		{Listener{Address: "0.0.0.0:8402", CertFile: "/cert", Hosts: named}, "0.0.0.0:8402"},
		{Listener{Address: "0.0.0.0:8402", BehindTLSProxy: true, Hosts: named}, "0.0.0.0:8402"},
	} {
		if got := fmt.Sprint(test.listener.address()); !strings.Contains(got, test.want) {
			t.Errorf("%+v: want %s, got %s", test.listener, test.want, got)
		}
	}
}

func TestANameThatWouldBeMaskedIsRefused(t *testing.T) {
	const secret = "planted-secret-5521"
	redactor := new(configsafe.Redactor)
	if err := errors.Join(redactor.Add(configsafe.NewSecret(secret)), CheckName(redactor, "a tool", "swap")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{secret, "sgc_" + strings.Repeat("5a", 32)} {
		if err := CheckName(redactor, "a tool", name); err == nil || strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
