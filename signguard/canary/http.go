package canary

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/internal/retry"
)

// A web is a link over Streamable HTTP. It uses no proxy and follows no redirect, so it reaches only the URL's origin.
type web struct {
	run              *run
	transport        *http.Transport
	session, version string
	stopListening    func()
}

func newWeb(r *run) *web {
	return &web{run: r, transport: &http.Transport{DialContext: r.dial, MaxResponseHeaderBytes: 1 << 20}}
}

// prepare returns the request that a well-behaved client would make.
func (w *web) prepare(ctx context.Context, q request) *http.Request {
	h, _ := http.NewRequestWithContext(ctx, http.MethodPost, w.run.url.String(), bytes.NewReader(q.body)) // the URL has been parsed
	fields := map[string]string{
		"Content-Type": "application/json", "Accept": "application/json, text/event-stream",
		"Mcp-Session-Id": w.session, "Mcp-Protocol-Version": w.version, evidence.ProbeHeader: q.id,
	}
	if w.run.modern {
		maps.Copy(fields, map[string]string{"Mcp-Protocol-Version": modernVersion, "Mcp-Method": q.method, "Mcp-Name": q.name})
	}
	if !w.run.Credential.IsZero() {
		fields["Authorization"] = "Bearer " + w.run.Credential.Reveal()
	}
	for name, value := range fields {
		if value != "" && !strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' }) {
			h.Header.Set(name, value)
		}
	}
	return h
}

// exchange waits and tries again when the server asks it to slow down.
func (w *web) exchange(ctx context.Context, q request) (reply, error) {
	for tries := 1; ; tries++ {
		h := w.prepare(ctx, q)
		if q.alter != nil {
			q.alter(h)
		}
		p, header, err := w.do(h, q, answers)
		if q.method == "initialize" && q.alter == nil && err == nil {
			w.session = header.Get("Mcp-Session-Id")
		}
		if p.status != http.StatusTooManyRequests || tries == 5 {
			return p, err
		}
		seconds, _ := strconv.Atoi(header.Get("Retry-After"))
		if retry.Sleep(ctx, time.Duration(min(max(seconds, 1), 60))*time.Second) != nil {
			return p, nil //nolint:nilerr // the last answer stands
		}
	}
}

func (w *web) do(h *http.Request, q request, c channel) (p reply, _ http.Header, _ error) {
	t, where := &w.run.tap, "the answer to "+q.label
	response, err := w.transport.RoundTrip(h)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op != "dial" || errors.Is(err, io.EOF) {
		return p, nil, errEnded
	} else if err != nil {
		return p, nil, err
	}
	defer response.Body.Close()
	head := bytes.NewBufferString(response.Status + "\n")
	_ = response.Header.Write(head)
	t.add(c, where, head.Bytes())
	p.status = response.StatusCode
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(io.LimitReader(response.Body, maxMessage+1))
		t.add(c, where, body)
		p.body = body
		if m, ok := parseMessage(body); ok {
			p.message, err = m, nil
		}
		return p, response.Header, err
	}
	var data []byte
	other := t.stream(unasked, "an event stream")
	for events := bufio.NewReader(response.Body); ; {
		line, err := readLine(events)
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok && len(data) <= maxMessage {
			data = append(data, rest...)
		} else if len(bytes.TrimSpace(line)) > 0 {
			_, _ = other.Write(line)
		}
		if len(data) > 0 && (len(bytes.TrimSpace(line)) == 0 || err != nil) {
			m, _ := parseMessage(data)
			if m.answers(q.id) {
				t.add(c, where, data)
				p.message = m
				return p, response.Header, nil
			}
			t.add(unasked, "a notification or request from the server", data)
			w.decline(h, m)
			data = nil
		}
		if errors.Is(err, io.EOF) {
			return p, response.Header, nil
		} else if err != nil {
			return p, response.Header, err
		}
	}
}

// decline answers a request that came on the stream that h opened.
func (w *web) decline(h *http.Request, m message) {
	if answer := m.declined(); answer != nil {
		post, _ := http.NewRequestWithContext(h.Context(), http.MethodPost, w.run.url.String(), bytes.NewReader(answer))
		post.Header = h.Header.Clone()
		if response, err := w.transport.RoundTrip(post); err == nil {
			_ = response.Body.Close()
		}
	}
}

// agree takes the version from the server's greeting, and listens for what it sends unasked.
func (w *web) agree(greeting reply) {
	var result struct{ ProtocolVersion string }
	_ = json.Unmarshal(greeting.Result, &result) // without one, ours stands
	w.version = cmp.Or(result.ProtocolVersion, handshakeVersion)
	ctx, cancel := context.WithCancel(w.run.ctx)
	q, done := request{label: "the GET for notifications"}, make(chan struct{})
	h := w.prepare(ctx, q)
	h.Method = http.MethodGet
	go func() {
		defer close(done)
		_, _, _ = w.do(h, q, unasked) // a server need not offer the stream
	}()
	w.stopListening = func() { cancel(); <-done }
}

func (w *web) close() {
	if w.session != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.run.ctx), 2*grace)
		defer cancel()
		q := request{label: "the end of the session"}
		h := w.prepare(ctx, q)
		h.Method = http.MethodDelete
		_, _, _ = w.do(h, q, unasked) // a server need not allow it
	}
	if w.stopListening != nil {
		w.stopListening()
	}
	w.session, w.version, w.stopListening = "", "", nil
	w.transport.CloseIdleConnections()
}

func address(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
}

func setHeader(name, value string) func(*http.Request) {
	return func(h *http.Request) {
		if h.Header.Del(name); value != "" {
			h.Header.Set(name, value)
		}
	}
}

// altered asks for the tools in a request that alter has damaged.
func (r *run) altered(label string, alter func(*http.Request)) reply {
	return r.send(func() request {
		q := r.request(label, "tools/list", nil)
		q.alter, q.loose = alter, true
		return q
	})
}

func (r *run) expectStatus(label string, p reply, status int) {
	r.expect(label, reply{status: p.status, lost: p.lost}, p.status == status, fmt.Sprintf("HTTP status %d", status))
}
