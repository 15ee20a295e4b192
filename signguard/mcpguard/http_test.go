package mcpguard

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/evidence"
)

func (r *rig) issue(identity string, lifetime time.Duration) (credential string) {
	must(r.t, credentials.Edit(r.options.IdentitiesFile, func(f *credentials.File) (err error) {
		credential, _, err = f.Issue(identity, time.Now(), lifetime)
		return err
	}))
	return credential
}

func (r *rig) handler(l Listen) http.Handler {
	r.issue("ann", 0)
	handler, err := r.Handler(r.t.Context(), l)
	must(r.t, err)
	return handler
}

func (r *rig) serve(l Listen) string {
	server := httptest.NewServer(r.handler(l))
	r.t.Cleanup(server.Close)
	return server.URL + mcpPath
}

type bearer struct {
	credential string
	next       http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.credential)
	return b.next.RoundTrip(r)
}

func withCredential(url, credential string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer{credential, http.DefaultTransport}}, MaxRetries: -1}
}

// request has header names and values in turn. An empty value leaves the header out.
func request(method, path, body, credential string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, "http://localhost:1"+path, strings.NewReader(body))
	headers = append([]string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Authorization", "Bearer " + credential}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if name, value := headers[i], headers[i+1]; name == "Host" {
			r.Host = value
		} else if r.Header.Del(name); value != "" {
			r.Header.Set(name, value)
		}
	}
	return r
}

func do(handler http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func TestHTTPRefusals(t *testing.T) {
	r := newRig(t)
	handler := r.handler(Listen{Hosts: []string{"Wallet.example"}, Origins: []string{"https://app.example"}})
	ann := r.issue("ann", 0)
	post := func(headers ...string) *http.Request { return request("POST", mcpPath, handshake, ann, headers...) }
	fromAfar := post().WithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}))
	for i, test := range []struct {
		request *http.Request
		status  int
	}{
		{post(), 200},
		{post("Host", "wallet.example:443", "Origin", "https://app.example"), 200},
		{post("Host", "[::1]:1"), 200},
		{post("Host", "evil.example"), 403},
		{post("Host", "localhost.evil.example"), 403},
		{post("Origin", "http://localhost:1"), 403},
		{post("Origin", "null"), 403},
		{request("GET", mcpPath, "", ann, "Origin", "https://evil.example"), 403},
		{fromAfar, 403},
		{post("Authorization", ""), 401},
		{post("Authorization", "Basic "+ann), 401},
		{post("Authorization", "Bearer "+ann[:len(ann)-1]), 401},
		{post("Authorization", "Bearer "+r.issue("ann", -time.Second)), 401},
		{post("Authorization", "Bearer "+r.issue("unlisted", 0)), 401},
		{request("POST", mcpPath+"?access_token="+ann, handshake, ""), 401},
		{post("Content-Type", "text/plain"), 415},
		{request("PUT", mcpPath, "", ann), 405},
		{request("POST", "/debug/pprof", handshake, ann), 404},
		{request("POST", mcpPath, "{", ann), 400},
		{request("POST", mcpPath, "["+handshake+"]", ann), 400},
		{request("POST", mcpPath, strings.Repeat(" ", 1<<20)+handshake, ann), 413},
		{request("GET", healthPath, "", ""), 200},
	} {
		probe := fmt.Sprint("p", i)
		test.request.Header.Set(evidence.ProbeHeader, probe)
		if w := do(handler, test.request); w.Code != test.status || strings.Contains(w.Body.String(), "evil") {
			t.Errorf("request %d: want %d, got %d %s", i, test.status, w.Code, w.Body)
		}
		r.wantProbe(probe)
	}
	do(handler, request("POST", mcpPath, `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"_meta":{"signsafe/probe":"in-body"}}}`, ""))
	r.wantProbe("in-body")
	if body := do(handler, request("GET", healthPath, "", "")).Body.String(); body != "ok\n" {
		t.Errorf("the health route says %q", body)
	}
}

func TestTooManyRequestsAreAnsweredAndRecorded(t *testing.T) {
	r := newRig(t)
	handler, ann := r.handler(Listen{}), r.issue("ann", 0)
	var w *httptest.ResponseRecorder
	eventually(t, "the rate is used up", func() bool {
		for range 100 {
			w = do(handler, request("POST", "/elsewhere", handshake, ann))
			if w.Code == http.StatusTooManyRequests {
				return true
			}
		}
		return false
	})
	wantText(t, w.Body.String(), `"id":1`, "-32000", "slow down")
	records := r.records()
	if last := records[len(records)-1]; last.Identity != "ann" || !strings.Contains(last.Detail, "slow down") {
		t.Errorf("the last record is %+v", last)
	}
}

func TestSessions(t *testing.T) {
	r := newRig(t)
	handler, ann, bob := r.handler(Listen{}), r.issue("ann", 0), r.issue("bob", 0)
	open := func(credential string) string {
		return do(handler, request("POST", mcpPath, handshake, credential)).Header().Get("Mcp-Session-Id")
	}
	use := func(method, session, credential string) int {
		return do(handler, request(method, mcpPath, `{"jsonrpc":"2.0","id":2,"method":"ping"}`, credential, "Mcp-Session-Id", session)).Code
	}
	busy, idle, others := open(ann), open(ann), open(bob)
	for _, method := range []string{"POST", "GET", "DELETE"} {
		if status := use(method, busy, bob); status != 403 {
			t.Errorf("%s on another's session: %d", method, status)
		}
	}
	use("POST", busy, ann)
	for range maxSessions - 1 {
		open(ann)
	}
	eventually(t, "the idlest session is closed", func() bool { return use("POST", idle, ann) == 404 })
	if use("POST", busy, ann) != 200 || use("POST", others, bob) != 200 {
		t.Error("the wrong session was closed")
	}
	must(t, os.WriteFile(r.options.IdentitiesFile, []byte("{"), 0o600))
	if use("POST", others, bob) != 401 {
		t.Error("a credential works though the file is broken")
	}
}

func TestRevokingACredentialEndsItsStream(t *testing.T) {
	r := newRig(t)
	handler, ann := r.handler(Listen{}), r.issue("ann", 0)
	server := httptest.NewServer(handler)
	defer server.Close()
	session := do(handler, request("POST", mcpPath, handshake, ann)).Header().Get("Mcp-Session-Id")

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	get, err := http.NewRequestWithContext(ctx, "GET", server.URL+mcpPath, nil)
	must(t, err)
	get.Header = request("GET", mcpPath, "", ann, "Mcp-Session-Id", session).Header
	stream, err := server.Client().Do(get)
	must(t, err)
	defer stream.Body.Close()
	if stream.StatusCode != http.StatusOK {
		t.Fatalf("the stream did not open: %s", stream.Status)
	}
	// The stream is live: it brings the news of a new tool.
	r.addWaitingTool()
	events := bufio.NewReader(stream.Body)
	for line := ""; !strings.Contains(line, "list_changed"); {
		line, err = events.ReadString('\n')
		must(t, err)
	}

	must(t, credentials.Edit(r.options.IdentitiesFile, func(f *credentials.File) error {
		f.Revoke("ann", time.Now())
		return nil
	}))
	if _, err := io.Copy(io.Discard, events); err != nil {
		t.Errorf("the server did not end the stream: %v", err)
	}
	if w := do(handler, request("POST", mcpPath, handshake, ann)); w.Code != http.StatusUnauthorized {
		t.Errorf("a revoked credential got %d", w.Code)
	}
}

func TestUnsafeSetupsNeverListen(t *testing.T) {
	const local = "127.0.0.1:0"
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	r := newRig(t)
	refuses := func(l Listen, says string) { t.Helper(); wantText(t, fmt.Sprint(r.Serve(ended, l)), says) }
	refuses(Listen{HTTP: local}, "identities file")
	r.issue("ann", 0)
	refuses(Listen{HTTP: "192.0.2.1:0"}, "needs TLS")
	refuses(Listen{HTTP: "192.0.2.1:0", BehindTLSProxy: true}, "-host")
	refuses(Listen{HTTP: "8402"}, "a host and a port")
	refuses(Listen{HTTP: local, CertFile: "cert.pem"}, "absolute")
	refuses(Listen{HTTP: local, Identity: "ann"}, "leave the identity out")
	refuses(Listen{BehindTLSProxy: true}, "are for HTTP")
	r.issue("unlisted", 0)
	refuses(Listen{HTTP: local}, "which the policy doesn't list")
	r = newRig(t, func(s *setup) { s.Policy.Identities = nil })
	refuses(Listen{HTTP: local}, "the policy has none")
}

func TestTLSAndShutdown(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	l := Listen{HTTP: "127.0.0.1:0", CertFile: filepath.Join(t.TempDir(), "cert"), KeyFile: filepath.Join(t.TempDir(), "key")}
	must(t, os.WriteFile(l.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(l.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())

	r := newRig(t)
	credential := r.issue("ann", 0)
	entered, release := r.addWaitingTool()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- r.Serve(ctx, l) }()
	var url []string
	eventually(t, "the server listens", func() bool {
		url = regexp.MustCompile(`https://(127.0.0.1:\d+)/mcp`).FindStringSubmatch(r.log.String())
		return url != nil
	})
	secure := &http.Client{Transport: bearer{credential, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}}
	var heard atomic.Bool
	options := &mcp.ClientOptions{PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { heard.Store(true) }}
	answer := r.connect(&mcp.StreamableClientTransport{Endpoint: url[0], HTTPClient: secure}, older, options).callAside("wait")
	<-entered

	stop()
	eventually(t, "the server stops listening", func() bool {
		connection, err := net.Dial("tcp", url[1])
		if err == nil {
			connection.Close()
		}
		return err != nil
	})
	r.server.AddPrompt(&mcp.Prompt{Name: "news"}, nil)
	eventually(t, "the client's stream, which outlives its calls, brings the news", heard.Load)
	release()
	wantText(t, <-answer, `"status":"ann"`)
	must(t, <-served)
}
