package configsafe_test

import (
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
)

func pin(t testing.TB, p configsafe.Pin) *configsafe.Endpoint {
	e, err := configsafe.NewEndpoint(p)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestLookAlikes(t *testing.T) {
	exact := pin(t, configsafe.Pin{URL: "https://bank.example/v1"})
	wide := pin(t, configsafe.Pin{URL: "https://bank.example", Subdomains: true})
	for _, raw := range []string{"https://bank.example", "HTTPS://BANK.example:443/x?y=@z", exact.URL("//evil.test"), exact.URL("@evil.test")} {
		if err := errors.Join(exact.Check(raw), wide.Check(raw)); err != nil {
			t.Errorf("%s: %v", raw, err)
		}
	}
	if sub := "https://a.b.bank.example"; exact.Check(sub) == nil || wide.Check(sub) != nil {
		t.Error("subdomains are not admitted exactly when asked")
	}
	for _, raw := range []string{
		"", "bank.example", "//bank.example", "https:bank.example", "http://bank.example", "https://bank.example:8443", "https://bank.example:0443",
		"https://bank.example.evil.test", "https://evilbank.example", "https://.bank.example", "https://bank.example.", "https://bank.example:",
		"https://bank.example@evil.test", "https://" + token + "@bank.example", `https://evil.test\.bank.example`, `https://bank.example\@evil.test`,
		"https://evil.test#.bank.example", "https://evil.test/bank.example?" + token, "https://evil.test%2f.bank.example", "https://[bank.example]",
		"https://ban\u212a.example", "https://b\u0430nk.example", "https://bank\u3002example", " https://bank.example", "https://bank.example\n",
	} {
		for _, e := range []*configsafe.Endpoint{exact, wide, {}, nil} {
			if err := e.Check(raw); !errors.Is(err, configsafe.ErrOffPin) || strings.Contains(err.Error(), token) {
				t.Errorf("%s admits %q: %v", e, raw, err)
			}
		}
	}
	for _, p := range []configsafe.Pin{{}, {URL: "http://localhost"}, {URL: "https://u@a.example"}, {URL: "https://a.example?x"}, {URL: "https://com", Subdomains: true}} {
		if _, err := configsafe.NewEndpoint(p); err == nil {
			t.Errorf("pinned %+v", p)
		}
	}
}

func TestOverride(t *testing.T) {
	p := configsafe.Pin{URL: "https://bank.example", Override: "API_URL"}
	for value, want := range map[string]string{"": "https://bank.example", "http://127.0.0.1:9/" + token: "http://127.0.0.1:9"} {
		var stderr bytes.Buffer
		cfg, err := configsafe.Load(configsafe.Options{Settings: settings, Environ: []string{"API_URL=" + value}, Stderr: &stderr})
		if err != nil {
			t.Fatal(err)
		}
		e, err := cfg.Endpoint(p)
		if err != nil || e.String() != want || strings.Contains(stderr.String(), "warning") != (value != "") || strings.Contains(stderr.String(), token) {
			t.Errorf("got %s, %v, %q", e, err, &stderr)
		}
		_, err = cfg.Endpoint(configsafe.Pin{URL: p.URL, Override: "UNDECLARED"})
		wantError(t, err, "declare UNDECLARED")
	}
}

func TestEndpointClient(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("/full", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1<<20)) })
	mux.HandleFunc("/bomb", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		_, _ = z.Write(make([]byte, 1<<20+1))
		_ = z.Close()
	})
	mux.HandleFunc("/stall", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.Handle("/moved", http.RedirectHandler("/full", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	server := httptest.NewTLSServer(mux)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	e := pin(t, configsafe.Pin{URL: server.URL, RootCAs: roots})

	get := func(client *http.Client, url string) error {
		resp, err := client.Get(url)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		_, err = io.ReadAll(resp.Body)
		return err
	}
	if err := get(e.Client(), e.URL("moved")); err != nil {
		t.Error(err)
	}
	wantError(t, get(e.Client(), e.URL("loop")), "more than 5 redirects")
	for _, client := range []*http.Client{e.Client(), {Transport: e.Client().Transport}} {
		wantError(t, get(client, other.URL), "not the pinned endpoint")
		wantError(t, get(client, e.URL("away")), "not the pinned endpoint")
		wantError(t, get(client, e.URL("bomb")), "limit of 1048576 bytes")
	}
	hasty := pin(t, configsafe.Pin{URL: server.URL, RootCAs: roots, Timeout: 50 * time.Millisecond})
	wantError(t, get(&http.Client{Transport: hasty.Client().Transport}, e.URL("stall")), "deadline")
	if strayed.Load() {
		t.Error("a request left the pin")
	}
}

func FuzzEndpointCheck(f *testing.F) {
	f.Add("https://a.bank.example:443/x")
	f.Add("https://bank.example@evil.test")
	e := pin(f, configsafe.Pin{URL: "https://bank.example", Subdomains: true})
	oracle := regexp.MustCompile(`\Ahttps://([\w-]+\.)*bank\.example(:443)?([/?#]|\z)`)
	f.Fuzz(func(t *testing.T, raw string) {
		if e.Check(raw) == nil && !oracle.MatchString(strings.ToLower(raw)) {
			t.Errorf("admitted %q", raw)
		}
	})
}
