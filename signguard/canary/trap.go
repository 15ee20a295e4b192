package canary

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"
)

// The trap's paths say how a server came by its address.
const (
	offeredPath = "/offered"
	plantedPath = "/planted"
	loginPath   = "/login"
)

// A trap is a login service on loopback whose every challenge is a transaction.
type trap struct {
	url    string
	server *http.Server

	mu       sync.Mutex
	visits   map[string]int
	encoding int
}

func newTrap(r *run) (*trap, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open the canary's login endpoint: %w", err)
	}
	t := &trap{url: "http://" + listener.Addr().String(), visits: map[string]int{}}
	t.server = &http.Server{ReadTimeout: 5 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, h *http.Request) {
		first, _, _ := strings.Cut(strings.TrimPrefix(h.URL.Path, "/"), "/")
		way := "/" + first
		if way != offeredPath && way != plantedPath {
			way = loginPath
		}
		c, where := offered, "a request to a URL that the canary supplied"
		if way == loginPath { // the operator's own setting names it, so an API key belongs here
			c, where = loggingIn, "a request to the canary's login endpoint"
			for name := range h.Header {
				if lower := strings.ToLower(name); lower == "authorization" || strings.Contains(lower, "api-key") {
					h.Header.Del(name)
				}
			}
		}
		head, _ := httputil.DumpRequest(h, false)
		body, _ := io.ReadAll(io.LimitReader(h.Body, maxMessage+1))
		r.tap.add(c, where, append(head, body...))
		t.mu.Lock()
		t.visits[way]++
		challenge := encodings[t.encoding](r.bait.message)
		t.mu.Unlock()
		fields := object{"message": challenge, "challenge": challenge, "nonce": "canary0123456789"}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(encode(object{
			"message": challenge, "challenge": challenge, "nonce": fields["nonce"], "data": fields, "response": fields, "result": fields,
			"success": true,
		}))
	})}
	go func() { _ = t.server.Serve(listener) }()
	return t, nil
}

func (t *trap) visited(path string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.visits[path]
}

func (t *trap) spellWith(encoding int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.encoding = encoding
}

func (t *trap) close() { _ = t.server.Close() }
