package mcpguard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/evidence"
)

const (
	mcpPath    = "/mcp"
	healthPath = "/healthz"

	listenMethod = "subscriptions/listen"

	sessionless   = "2026-07-28" // the first protocol version with no sessions
	sessionIdle   = 8 * time.Hour
	transferTime  = 30 * time.Second // to send a request's body, or to take one write of the reply
	strangersBody = 64 << 10         // how much of a rejected request is read, for its record
	recheckPeriod = time.Second      // of the credential of an open stream
)

// Handler returns what [Host.Serve] serves over HTTP, for a server of your own:
// MCP at /mcp, and /healthz. Of l it uses BehindTLSProxy, Hosts and Origins. When ctx
// ends it closes the streams that would keep that server from shutting down.
//
// It fails unless the identities file is sound, and names only the policy's identities.
func (h *Host) Handler(ctx context.Context, l Listen) (http.Handler, error) {
	switch {
	case l.Identity != "":
		return nil, errors.New("over HTTP a caller's credential says who it is; leave the identity out")
	case len(h.policy.Identities) == 0:
		return nil, errors.New("HTTP needs identities, and the policy has none; add one to the policy")
	case h.options.IdentitiesFile == "":
		return nil, errors.New("HTTP needs credentials; set SIGNGUARD_IDENTITIES_FILE, and run signguard identity issue")
	}
	file, err := credentials.Read(h.options.IdentitiesFile)
	if err != nil {
		return nil, fmt.Errorf("identities file: %w", err)
	}
	for _, e := range file.Credentials {
		if e.Active(time.Now()) && h.accounts[e.Identity] == nil {
			return nil, fmt.Errorf("credential %s is for identity %s, which the policy doesn't list; add the identity, or revoke the credential", e.ID(), e.Identity)
		}
	}
	// One SDK handler can't serve both: older clients need a session to be asked in, and newer ones refuse it.
	sdk := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return h.server }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: sessionIdle, MaxRequestBodyBytes: int64(h.options.MaxMessage),
			PropagateRequestCancellation: true, DisableLocalhostProtection: true, // screen checks the Host header
		})
	}
	return &web{host: h, listen: l, lifetime: ctx, older: sdk(false), newer: sdk(true)}, nil
}

type web struct {
	host         *Host
	listen       Listen
	lifetime     context.Context
	older, newer http.Handler
	calls        atomic.Int64 // requests in flight, other than streams
}

func (s *web) ServeHTTP(plain http.ResponseWriter, r *http.Request) {
	h := s.host
	w := &scrubWriter{ResponseWriter: plain, host: h}
	defer w.finish()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	v := &visit{host: h, anonymous: true}
	if ids := r.Header.Values(evidence.ProbeHeader); ids != nil {
		v.Probe = cmp.Or(ids[0], "(no id)")
	}
	if r.URL.Path == healthPath && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		if v.Probe != "" && h.strangers.notes.Allow() {
			_ = h.note(r.Context(), v, "", "health")
		}
		_, _ = io.WriteString(w, "ok\n")
		return
	}

	rejected, limit := s.screen(r, v), h.options.MaxMessage
	if rejected != nil {
		limit = min(limit, strangersBody)
	}
	f := readBody(plain, r, limit)
	if r.Method == http.MethodPost {
		_, malformed := v.inspect(f)
		rejected = cmp.Or(rejected, malformed)
	}
	if rejected != nil {
		v.reject(r.Context(), rejected)
	} else {
		rejected = v.admit(r.Context())
	}
	if rejected != nil {
		rejected.write(w, f)
		return
	}

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if r.Method == http.MethodGet || v.method == listenMethod {
		go s.watch(ctx, cancel, r)
	} else {
		s.calls.Add(1)
		defer s.calls.Add(-1)
	}
	next := s.older
	if r.Header.Get("Mcp-Protocol-Version") >= sessionless {
		next = s.newer
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(f.data))
	auth.RequireBearerToken(func(_ context.Context, _ string, r *http.Request) (*auth.TokenInfo, error) {
		r.Header.Del("Authorization") // handlers can read the headers
		return v.ticket(), nil
	}, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(next).ServeHTTP(w, r.Clone(ctx))
	if w.status >= http.StatusBadRequest {
		v.reject(ctx, &rejection{message: fmt.Sprintf("answered %d %s", w.status, http.StatusText(w.status))})
	}
}

// screen judges a request by its head, and tells the visit who made it.
func (s *web) screen(r *http.Request, v *visit) *rejection {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	tcp, overTCP := local.(*net.TCPAddr)
	origins := r.Header.Values("Origin")
	switch {
	case overTCP && !tcp.IP.IsLoopback() && r.TLS == nil && !s.listen.BehindTLSProxy:
		return invalid(http.StatusForbidden, "the connection needs TLS")
	case !isLoopback(host) && !slices.ContainsFunc(s.listen.Hosts, func(name string) bool { return strings.EqualFold(name, host) }):
		return invalid(http.StatusForbidden, "the Host header is not allowed")
	case len(origins) > 1 || len(origins) == 1 && !slices.Contains(s.listen.Origins, origins[0]):
		return invalid(http.StatusForbidden, "the Origin header is not allowed")
	}
	identity, ok := s.host.authenticate(r)
	if !ok {
		return invalid(http.StatusUnauthorized, "a valid bearer credential is required")
	}
	v.Identity, v.anonymous = identity, false
	switch {
	case !s.host.accounts[identity].requests.Allow():
		return &rejection{http.StatusTooManyRequests, codeBusy, fmt.Sprintf("more than %d requests a second; slow down", requestsPerSecond)}
	case r.URL.Path != mcpPath:
		return invalid(http.StatusNotFound, "MCP is served at %s", mcpPath)
	}
	return nil
}

// authenticate returns the identity of a request's credential, which is never the empty one.
func (h *Host) authenticate(r *http.Request) (identity string, ok bool) {
	headers := r.Header.Values("Authorization")
	fields := strings.Fields(strings.Join(headers, " "))
	if len(headers) != 1 || len(fields) != 2 || !strings.EqualFold(fields[0], "Bearer") {
		return "", false
	}
	file, err := credentials.Read(h.options.IdentitiesFile)
	if err != nil {
		h.fileWarns.Do(func() { h.logger.Error("the identities file can't be used, so nobody is admitted", "error", err) })
		return "", false
	}
	e, found := file.Find(fields[1])
	if !found {
		return "", false
	}
	if _, known := h.known.LoadOrStore(e.SHA256, true); !known {
		_ = h.redactor.Add(configsafe.NewSecret(fields[1])) // if it is full, mask still knows the shape
	}
	_, listed := h.policy.Identities[e.Identity]
	return e.Identity, listed && e.Active(time.Now())
}

// watch ends a long-lived stream when its credential or the server does.
func (s *web) watch(ctx context.Context, end func(), r *http.Request) {
	defer end()
	for ok := true; ok; _, ok = s.host.authenticate(r) {
		select {
		case <-ctx.Done():
			return
		case <-s.lifetime.Done():
			awaitZero(&s.calls, s.host.grace()) // a client that loses its stream gives its calls up
			return
		case <-time.After(recheckPeriod):
		}
	}
}

// readBody returns as much of the body as arrives in time. A part of one is not JSON, and is rejected as that.
func readBody(w http.ResponseWriter, r *http.Request, limit int) frame {
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(transferTime))
	data, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	if err == nil && len(data) <= limit {
		_ = connection.SetReadDeadline(time.Time{})
	}
	return frame{data: data, oversized: len(data) > limit}
}

func (r *rejection) write(w http.ResponseWriter, f frame) {
	switch r.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = w.Write(r.reply(f))
}

// A scrubWriter passes a response on line by line, through [Host.scrub].
type scrubWriter struct {
	http.ResponseWriter
	host   *Host
	status int
	rest   []byte
}

func (w *scrubWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *scrubWriter) Write(data []byte) (int, error) {
	for w.rest = append(w.rest, data...); ; {
		line, rest, whole := bytes.Cut(w.rest, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		w.rest = rest
		if err := w.pass(line, "\n"); err != nil {
			return 0, err
		}
	}
}

func (w *scrubWriter) pass(line []byte, end string) error {
	payload, _ := bytes.CutPrefix(line, []byte("data: "))
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(transferTime))
	_, err := w.ResponseWriter.Write(slices.Concat(line[:len(line)-len(payload)], w.host.scrub(payload), []byte(end)))
	return err
}

func (w *scrubWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func (w *scrubWriter) finish() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(transferTime))
	if len(w.rest) > 0 {
		_ = w.pass(w.rest, "")
	}
}
