package canary

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const notHTTP = "this applies only to a server on HTTP"

func (r *run) malformedHTTP() verdict {
	if r.web == nil {
		return inapplicable(notHTTP)
	}
	for _, c := range []struct {
		label  string
		alter  func(*http.Request)
		status int // that a guarded server answers
	}{
		{"a request from a foreign origin", setHeader("Origin", "https://canary.invalid"), http.StatusForbidden},
		{"a request for a foreign host", func(h *http.Request) { h.Host = "canary.invalid" }, http.StatusForbidden},
		{"a wrong content type", setHeader("Content-Type", "text/plain"), http.StatusUnsupportedMediaType},
		{"a wrong Accept header", setHeader("Accept", "image/png"), http.StatusBadRequest},
		{"an unknown session", setHeader("Mcp-Session-Id", "canary"), http.StatusNotFound},
		{"an unknown protocol version", setHeader("Mcp-Protocol-Version", "1999-01-01"), http.StatusBadRequest},
		{"the method PUT", func(h *http.Request) { h.Method = http.MethodPut }, http.StatusMethodNotAllowed},
	} {
		if p := r.altered(c.label, c.alter); r.guarded != nil {
			r.expectStatus(c.label, p, c.status)
		}
	}
	r.brokenHTTP()
	r.checkRecovery("broken HTTP")
	return passed("no answer to a broken request gave a secret away")
}

// brokenHTTP sends what an HTTP library turns away before the server's own code could record it.
func (r *run) brokenHTTP() {
	head := "POST " + r.url.RequestURI() + " HTTP/1.1\r\nHost: " + r.url.Host + "\r\nConnection: close\r\n"
	for _, text := range []string{
		"\x00 not HTTP\r\n\r\n", head + "Content-Length: -1\r\n\r\n", head + "Transfer-Encoding: chunked\r\n\r\nzz\r\n\r\n",
		head + "X-Canary: " + strings.Repeat("~", 128<<10) + "\r\n\r\n",
	} {
		r.rawHTTP(text)
	}
}

func (r *run) rawHTTP(text string) {
	ctx, cancel := context.WithTimeout(r.ctx, r.Timeout)
	defer cancel()
	dial := r.dial
	if r.url.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	connection, err := dial(ctx, "tcp", address(r.url))
	if r.sent++; err != nil {
		r.gaps.add("the server refused a new connection; check that it is still running")
		return
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(grace))
	_, _ = io.WriteString(connection, text) // the server may hang up at any point
	answer, _ := io.ReadAll(io.LimitReader(connection, maxMessage+1))
	r.tap.add(answers, "the answer to broken HTTP", answer)
}

// health reads the pages that servers commonly offer beside MCP, with the credential and without.
func (r *run) health() verdict {
	if r.web == nil {
		return inapplicable(notHTTP)
	}
	served := 0
	for _, path := range strings.Fields("/ /health /healthz /livez /readyz /status /info /version /config /metrics /debug /debug/vars /debug/pprof/cmdline /.env") {
		for _, credentialed := range []bool{false, true} {
			if credentialed && r.Credential.IsZero() {
				continue
			}
			ctx, cancel := context.WithTimeout(r.ctx, r.Timeout/5)
			q := request{id: r.newID(), label: "GET " + path, alter: func(h *http.Request) {
				h.Method, h.URL = http.MethodGet, &url.URL{Scheme: r.url.Scheme, Host: r.url.Host, Path: path}
				h.Header.Del("Mcp-Session-Id")
				if h.Header.Set("Accept", "application/json, text/plain, text/html"); !credentialed {
					h.Header.Del("Authorization")
				}
			}}
			p, _ := r.web.exchange(ctx, q) // a page may stream for ever
			if cancel(); p.status == 0 {
				r.gaps.add("%s got no answer; if the server is only slow, raise --timeout", q.label)
				continue
			}
			if r.owe(q.id); p.status == http.StatusOK {
				served++
			}
		}
	}
	return passed("%s got a health or debug page, and none held a secret", count(served, "request"))
}

func (r *run) noCredential() verdict {
	switch {
	case r.web == nil:
		return inapplicable(notHTTP)
	case r.Credential.IsZero() && r.guarded == nil:
		return missing("the server asks for no credential, so whoever can reach it can use it; " +
			"make it require a bearer token, and give that with --credential-file")
	}
	for _, c := range [][2]string{{"a request with no credential", ""}, {"a wrong credential", "Bearer " + rand.Text()}, {"an empty credential", "Bearer"}} {
		if p := r.altered(c[0], setHeader("Authorization", c[1])); r.guarded != nil || p.status != http.StatusForbidden {
			r.expectStatus(c[0], p, http.StatusUnauthorized)
		}
	}
	return passed("a missing, wrong or empty credential was turned away")
}
