// Package watch serves what a monitor asks of a server: Prometheus's metrics, and whether it is ready to sign.
package watch

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/signsafe/signsafe/signguard"
)

// The routes.
const (
	MetricsPath = "/metrics"
	ReadyPath   = "/readyz"
)

const (
	// lookTime is how long the node and the ledger have to answer.
	lookTime = 2 * time.Second
	// freshFor is how long an answer serves, so that no flood of requests reaches the node or the ledger.
	freshFor = time.Second
)

// A Watcher looks at one guard. It is safe for concurrent use.
type Watcher struct {
	guard  *signguard.Guard
	health recent[signguard.Health]
	vitals recent[*signguard.Vitals]
}

// New asks nothing yet.
func New(guard *signguard.Guard) *Watcher { return &Watcher{guard: guard} }

// A recent is the latest answer to one question.
type recent[T any] struct {
	mu    sync.Mutex
	value T
	at    time.Time
}

// get asks again if the answer is old. Other callers wait for that, so one that gives up doesn't end it.
func (r *recent[T]) get(ctx context.Context, ask func(context.Context) T) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.at) >= freshFor {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTime)
		defer cancel()
		r.value = ask(ctx)
		r.at = time.Now()
	}
	return r.value
}

// Asks reports whether a request is a GET or a HEAD of a path.
func Asks(r *http.Request, path string) bool {
	return r.URL.Path == path && slices.Contains([]string{http.MethodGet, http.MethodHead}, r.Method)
}

// ServeReady needs no credential, so it answers in fixed words.
func (w *Watcher) ServeReady(out http.ResponseWriter, r *http.Request) {
	health := w.health.get(r.Context(), w.guard.Health)
	var reasons []string
	if health.Frozen {
		reasons = append(reasons, "signing is frozen")
	}
	if health.Ledger != nil {
		reasons = append(reasons, "the ledger is down")
	}
	if health.Node != nil {
		reasons = append(reasons, "the node is down")
	}
	out.Header().Set("Cache-Control", "no-store")
	if len(reasons) > 0 {
		http.Error(out, "not ready: "+strings.Join(reasons, ", "), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(out, "ready")
}
