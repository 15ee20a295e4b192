package mcpguard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/internal/watch"
)

const (
	mcpPath    = "/mcp"
	healthPath = "/healthz"

	sessionless   = "2026-07-28" // the first protocol version with no sessions
	sessionIdle   = 8 * time.Hour
	transferTime  = 30 * time.Second // to send a request's body, or to take one write of the reply
	strangersBody = 64 << 10         // how much of a rejected request is read, for its record
	recheckPeriod = time.Second      // of the credential of an open stream
)

// Handler returns what [Host.Serve] serves over HTTP, for a server of your own:
// MCP at /mcp, /healthz, /readyz and /metrics. Of l it uses BehindTLSProxy, Hosts and Origins. When ctx
// ends it closes the streams that would keep that server from shutting down.
//
// It fails unless the identities file is sound, and names only the policy's identities.
func (h *Host) Handler(ctx context.Context, l Listen) (http.Handler, error) {
	if l.Identity != "" {
		return nil, errors.New("over HTTP a caller's credential says who it is; leave the identity out")
	}
	if err := errors.Join(h.screen.CheckSetup(), h.checkNames(ctx)); err != nil {
		return nil, err
	}
	h.servesHTTP.Store(true)
	s := &web{host: h, lifetime: ctx, older: h.sdkHandler(false), newer: h.sdkHandler(true)}
	s.watcher = watch.New(h.guard)
	s.screened = h.screen.Middleware(l.listener(), http.HandlerFunc(s.serveAdmitted), s.serveRejected)
	return s, nil
}

func (h *Host) sdkHandler(stateless bool) http.Handler {
	server := func(*http.Request) *mcp.Server { return h.server }
	return mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{
		Stateless: stateless, SessionTimeout: sessionIdle, MaxRequestBodyBytes: int64(h.options.MaxMessage),
		PropagateRequestCancellation: true,
		DisableLocalhostProtection:   true, // the screen checks the Host header
	})
}

// web serves MCP over HTTP. Only the routes for health and readiness are outside the screen.
type web struct {
	host     *Host
	lifetime context.Context
	screened http.Handler
	watcher  *watch.Watcher
	// One SDK handler can't serve both: older clients need a session to be asked in, and newer ones refuse it.
	older, newer http.Handler
	calls        atomic.Int64 // requests in flight, other than streams
}

// ServeHTTP starts a visit. The handlers behind the screen get it with the scrubWriter, so nothing that they write
// leaves unscrubbed.
func (s *web) ServeHTTP(plain http.ResponseWriter, r *http.Request) {
	v := &visit{host: s.host, anonymous: true, arrived: time.Now()}
	v.mayBeGone = func() bool { return r.Context().Err() != nil }
	if ids := r.Header.Values(evidence.ProbeHeader); ids != nil {
		v.Probe = cmp.Or(ids[0], unnamedProbe)
	}
	w := &scrubWriter{ResponseWriter: plain, visit: v}
	defer w.finish()
	switch {
	case watch.Asks(r, watch.ReadyPath):
		s.noteProbe(r.Context(), v, "readiness")
		s.watcher.ServeReady(w, r)
	case watch.Asks(r, healthPath):
		s.noteProbe(r.Context(), v, "health")
		edge.SetHeaders(w)
		_, _ = io.WriteString(w, "ok\n")
	default:
		s.screened.ServeHTTP(w, r)
	}
}

// noteProbe records a canary's request for a page that monitors read, since the canary looks for each one.
func (s *web) noteProbe(ctx context.Context, v *visit, page string) {
	if v.Probe != "" && s.host.strangers.Allow() {
		_ = s.host.note(ctx, v, "", page)
	}
}

// serveRejected reads enough of a request to record it, and to answer with its id.
func (s *web) serveRejected(writer http.ResponseWriter, r *http.Request, why *edge.Rejection) {
	w := writer.(*scrubWriter)
	w.visit.Identity = why.Identity
	w.visit.anonymous = why.Identity == ""
	rejected := invalid(why.Status, "%s", why.Reason)
	if why.Status == http.StatusTooManyRequests {
		rejected.code = codeBusy
	}
	f, _ := w.receive(r, min(s.host.options.MaxMessage, strangersBody))
	w.visit.reject(r.Context(), rejected)
	rejected.write(w, f)
}

// serveAdmitted passes an identity's request to the SDK, once it is well formed and on record.
func (s *web) serveAdmitted(writer http.ResponseWriter, r *http.Request) {
	identity := caller.Of(r.Context()).Identity
	w := writer.(*scrubWriter)
	w.visit.Identity = identity
	w.visit.anonymous = false
	if watch.Asks(r, watch.MetricsPath) {
		s.noteProbe(r.Context(), w.visit, "metrics")
		s.watcher.ServeMetrics(w, r)
		return
	}
	if r.URL.Path != mcpPath {
		reason := "MCP is served at " + mcpPath
		s.serveRejected(w, r, &edge.Rejection{Status: http.StatusNotFound, Reason: reason, Identity: identity})
		return
	}
	f, rejected := w.receive(r, s.host.options.MaxMessage)
	if rejected != nil {
		w.visit.reject(r.Context(), rejected)
	} else {
		rejected = w.visit.admit(r.Context())
	}
	if rejected != nil {
		rejected.write(w, f)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(f.data))
	s.forward(w, r)
}

// forward has the SDK answer a request, and records it if that is a refusal.
func (s *web) forward(w *scrubWriter, r *http.Request) {
	v := w.visit
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if r.Method == http.MethodGet || v.method == listenMethod {
		go s.watch(ctx, cancel)
	} else {
		s.calls.Add(1)
		defer s.calls.Add(-1)
	}
	sdk := s.older
	if r.Header.Get("Mcp-Protocol-Version") >= sessionless {
		sdk = s.newer
	}
	w.fromSDK = true
	v.carry(sdk).ServeHTTP(w, r.WithContext(ctx))
	if w.status >= http.StatusBadRequest {
		v.reject(ctx, &rejection{message: fmt.Sprintf("answered %d %s", w.status, http.StatusText(w.status))})
	}
}

// carry gives the visit to the SDK, whose only way to take one is its check of a bearer token.
// The screen has checked and removed the real credential, so that check gets a placeholder.
func (v *visit) carry(sdk http.Handler) http.Handler {
	check := auth.RequireBearerToken(func(_ context.Context, _ string, r *http.Request) (*auth.TokenInfo, error) {
		r.Header.Del("Authorization")
		return v.ticket(), nil
	}, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer screened")
		check(sdk).ServeHTTP(w, r)
	})
}

// watch ends a long-lived stream when its credential or the server does.
func (s *web) watch(ctx context.Context, end func()) {
	defer end()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.lifetime.Done():
			awaitZero(&s.calls, s.host.grace()) // a client that loses its stream gives its calls up
			return
		case <-time.After(recheckPeriod):
			if !edge.StillAdmitted(ctx) {
				return
			}
		}
	}
}

// receive reads as much of the body as arrives in time, and inspects that of a POST.
// A part of a body is not JSON, and is rejected as that.
func (w *scrubWriter) receive(r *http.Request, limit int) (frame, *rejection) {
	connection := http.NewResponseController(w.ResponseWriter)
	_ = connection.SetReadDeadline(time.Now().Add(transferTime))
	data, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	f := frame{data: data, oversized: len(data) > limit}
	if err == nil && !f.oversized {
		_ = connection.SetReadDeadline(time.Time{})
	}
	if r.Method != http.MethodPost {
		return f, nil
	}
	_, malformed := w.visit.inspect(f)
	return f, malformed
}

func (r *rejection) write(w http.ResponseWriter, f frame) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = w.Write(r.reply(f))
}
