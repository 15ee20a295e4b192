package guardtest

import (
	"net/http"
	"strconv"
	"time"
)

// Faults are a node's lasting troubles. The zero value is a healthy node.
type Faults struct {
	// Latency delays each request. Requests wait side by side.
	Latency time.Duration
	// Lag makes the node answer from the chain as it was this many blocks ago.
	Lag uint64
	// DropSends accepts transactions and never passes them on.
	DropSends bool
	// HangSends handles sendTransaction, then stays silent until the client gives up.
	HangSends bool
	// MaxAccounts is the most keys that getMultipleAccounts takes. Zero means 100.
	MaxAccounts int
	// Hole is missing from the node's history, as after a restart from a snapshot. The node doesn't say so:
	// it has no blocks there, and finds no transaction there once its status cache has moved on.
	Hole Slots

	// Spread makes the node a pool. Each request reaches a member that is up to this many blocks further behind.
	Spread uint64
	// NoHistory is the share of requests, from 0 to 1, that reach a member with no transaction history (-32011).
	NoHistory float64
	// Dropped is the share of sends that are accepted and never passed on.
	Dropped float64
	// RateLimited is the share of requests that are answered 429.
	RateLimited float64
	// Failed is the share of requests that are answered 5xx. Half of them take effect first.
	Failed float64
	// PerSecond is the most requests that are served in a second. The rest get 429 and Retry-After. Zero is no limit.
	PerSecond int

	// NoFees makes a [Network]'s node refuse getRecentPrioritizationFees, as the chain's own nodes always do.
	NoFees bool
	// CompiledInner gives a simulation's inner instructions with indexes for addresses, and never parsed.
	CompiledInner bool
}

// Slots is a range of slots, with both ends. The zero value holds none.
type Slots struct{ First, Last uint64 }

func (s Slots) has(slot uint64) bool { return s.First <= slot && slot <= s.Last }

// FailNext answers the next count calls of method, or of any method if it is
// empty, with an HTTP status such as 503.
func (n *Node) FailNext(method string, count, status int) {
	n.queue(method, count, httpFailure(status))
}

// RateLimitNext is like [Node.FailNext] with status 429, a JSON-RPC error, and
// a Retry-After header in seconds, rounded up.
func (n *Node) RateLimitNext(method string, count int, retryAfter time.Duration) {
	n.queue(method, count, rateLimitedFor(retryAfter))
}

func (n *Node) queue(method string, count int, reply Reply) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for range count {
		n.failures[method] = append(n.failures[method], reply)
	}
}

func httpFailure(status int) Reply {
	return Reply{Status: status, Body: []byte(http.StatusText(status))}
}

func rateLimited() Reply {
	const status = http.StatusTooManyRequests
	return Reply{Status: status, Error: rpcError(status, "Too many requests for a specific RPC call")}
}

func rateLimitedFor(wait time.Duration) Reply {
	seconds := int((wait + time.Second - 1) / time.Second)
	reply := rateLimited()
	reply.Header = http.Header{"Retry-After": {strconv.Itoa(seconds)}}
	return reply
}

// Troubles are what is due to one request.
type troubles struct {
	faults     Faults
	hook       Hook
	refusal    *Reply // if set, the request has no effect
	losesReply bool
}

// receive counts a call and returns the troubles that are due to it.
func (n *Node) receive(method string) troubles {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.calls[method]++
	n.calls[""]++
	due := troubles{faults: n.faults, hook: n.hook}
	for _, key := range []string{method, ""} {
		if queued := n.failures[key]; len(queued) > 0 {
			n.failures[key] = queued[1:]
			due.refusal = &queued[0]
			return due
		}
	}
	inSecond := n.window.count(time.Now())
	// One draw picks among the shares, so that each is a share of all requests.
	draw := n.chance.Float64()
	switch f := n.faults; {
	case f.PerSecond > 0 && inSecond > f.PerSecond:
		due.refusal = new(rateLimitedFor(time.Second))
	case draw < f.RateLimited:
		due.refusal = new(rateLimited())
	case draw < f.RateLimited+f.Failed/2:
		due.refusal = new(httpFailure(http.StatusServiceUnavailable))
	case draw < f.RateLimited+f.Failed:
		due.losesReply = true
	}
	return due
}

// A rateWindow counts the requests of one second.
type rateWindow struct {
	second   int64
	requests int
}

// count adds a request, and returns how many its second has had.
func (w *rateWindow) count(now time.Time) int {
	if now.Unix() != w.second {
		*w = rateWindow{second: now.Unix()}
	}
	w.requests++
	return w.requests
}

// A member is the one of a pool's nodes that serves a request.
type member struct {
	lag       uint64
	noHistory bool
	dropsSend bool
}

// pickMember needs the node's lock.
func (n *Node) pickMember() member {
	return member{
		lag:       n.faults.Lag + n.chance.Uint64N(n.faults.Spread+1),
		noHistory: n.chance.Float64() < n.faults.NoHistory,
		dropsSend: n.chance.Float64() < n.faults.Dropped || n.faults.DropSends,
	}
}
