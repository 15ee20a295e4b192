package guardtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"
)

// A NodeKind is a generation of node software.
type NodeKind int

const (
	// Newer nodes (Agave 3 on) return the fee, balance arrays and loaded
	// addresses with a simulation.
	Newer NodeKind = iota
	// Older nodes return none of those.
	Older
)

func (k NodeKind) String() string {
	if k == Older {
		return "older"
	}
	return "newer"
}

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
}

// Slots is a range of slots, with both ends. The zero value holds none.
type Slots struct{ First, Last uint64 }

func (s Slots) has(slot uint64) bool { return s.First <= slot && slot <= s.Last }

// A Call is a JSON-RPC request.
type Call struct {
	Method string
	Params []json.RawMessage
}

// A Reply is a node's answer.
type Reply struct {
	// Result is decoded JSON: map[string]any, []any, json.Number, string, bool or
	// nil. A hook may put in anything that marshals.
	Result any
	// Error, if set, is sent in place of Result.
	Error *jsonrpc.RPCError
	// Status is the HTTP status. Zero means 200.
	Status int
	Header http.Header
	// Body, if not nil, is sent in place of the JSON-RPC response.
	Body []byte
}

// Value returns the "value" object of a result such as simulateTransaction's,
// for a hook to edit in place. It is nil if there is none.
func (r Reply) Value() map[string]any {
	result, _ := r.Result.(object)
	value, _ := result["value"].(object)
	return value
}

// A Hook stands between a node and its clients. It may change the chain or the
// call, run next any number of times, and return any reply. Hooks run
// concurrently, under no lock.
type Hook func(call Call, next func(Call) Reply) Reply

// A Node is a JSON-RPC endpoint onto a [Chain], on loopback, with its own faults.
type Node struct {
	chain  *Chain
	server *http.Server
	url    string

	mu       sync.Mutex
	kind     NodeKind
	faults   Faults
	hook     Hook
	calls    map[string]int
	failures map[string][]Reply
}

// NewNode opens another endpoint onto the chain: a healthy, [Newer] node.
func (c *Chain) NewNode() *Node {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	n := &Node{chain: c, url: "http://" + listener.Addr().String(), calls: map[string]int{}, failures: map[string][]Reply{}}
	n.server = &http.Server{Handler: http.HandlerFunc(n.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = n.server.Serve(listener) }()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes = append(c.nodes, n)
	return n
}

// URL returns the node's address.
func (n *Node) URL() string { return n.url }

// RPC returns a new client of the node. Unlike solana-go's default, it has no
// cap on connections, so that concurrent calls wait out their latency side by side.
func (n *Node) RPC() *rpc.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 256}
	return rpc.NewWithCustomRPCClient(jsonrpc.NewClientWithOpts(n.url, &jsonrpc.RPCClientOpts{HTTPClient: &http.Client{Transport: transport}}))
}

// SetKind changes what the node answers as.
func (n *Node) SetKind(kind NodeKind) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.kind = kind
}

// SetFaults replaces the node's faults.
func (n *Node) SetFaults(faults Faults) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.faults = faults
}

// Intercept replaces the node's hook. Nil removes it.
func (n *Node) Intercept(hook Hook) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hook = hook
}

// FailNext answers the next count calls of method, or of any method if it is
// empty, with an HTTP status such as 503.
func (n *Node) FailNext(method string, count, status int) {
	n.queue(method, count, Reply{Status: status, Body: []byte(http.StatusText(status))})
}

// RateLimitNext is like [Node.FailNext] with status 429, a JSON-RPC error, and
// a Retry-After header in seconds, rounded up.
func (n *Node) RateLimitNext(method string, count int, retryAfter time.Duration) {
	seconds := int((retryAfter + time.Second - 1) / time.Second)
	n.queue(method, count, Reply{
		Status: http.StatusTooManyRequests,
		Header: http.Header{"Retry-After": {strconv.Itoa(seconds)}},
		Error:  rpcError(http.StatusTooManyRequests, "Too many requests for a specific RPC call"),
	})
}

func (n *Node) queue(method string, count int, reply Reply) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for range count {
		n.failures[method] = append(n.failures[method], reply)
	}
}

// Calls returns how often method was called, failed calls included. An empty
// method counts them all.
func (n *Node) Calls(method string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.calls[method]
}

const maxRequestSize = 50 << 10 // as on a real node

func (n *Node) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.Error(w, "JSON-RPC needs POST", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestSize))
	if err != nil {
		http.Error(w, "request is too large or cut short", http.StatusRequestEntityTooLarge)
		return
	}
	var requests []json.RawMessage
	batch := json.Unmarshal(body, &requests) == nil && len(requests) > 0
	if !batch {
		requests = []json.RawMessage{body}
	}
	var responses []object
	status := http.StatusOK
	for _, request := range requests {
		id, reply := n.handle(r.Context(), request)
		for name, values := range reply.Header {
			w.Header()[name] = values
		}
		status = max(status, reply.Status)
		if reply.Body != nil {
			w.WriteHeader(status)
			_, _ = w.Write(reply.Body)
			return
		}
		responses = append(responses, reply.response(id))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if batch {
		_ = json.NewEncoder(w).Encode(responses)
	} else {
		_ = json.NewEncoder(w).Encode(responses[0])
	}
}

func (r Reply) response(id json.RawMessage) object {
	if r.Error != nil {
		return object{"jsonrpc": "2.0", "id": id, "error": r.Error}
	}
	return object{"jsonrpc": "2.0", "id": id, "result": r.Result}
}

// handle answers one request, with the node's faults.
func (n *Node) handle(ctx context.Context, body []byte) (id json.RawMessage, reply Reply) {
	var request struct {
		ID json.RawMessage
		Call
	}
	if !json.Valid(body) {
		return nil, Reply{Error: rpcError(-32700, "Parse error")}
	}
	if json.Unmarshal(body, &request) != nil || request.Method == "" {
		return request.ID, Reply{Error: rpcError(-32600, "Invalid request")}
	}
	faults, hook, failure := n.receive(request.Method)
	if faults.Latency > 0 {
		select {
		case <-time.After(faults.Latency):
		case <-ctx.Done():
		}
	}
	switch {
	case failure != nil:
		return request.ID, *failure
	case hook != nil:
		reply = hook(request.Call, n.answer)
	default:
		reply = n.answer(request.Call)
	}
	if faults.HangSends && request.Method == "sendTransaction" {
		<-ctx.Done()
		panic(http.ErrAbortHandler)
	}
	return request.ID, reply
}

// receive counts a call and returns the troubles that are due to it.
func (n *Node) receive(method string) (Faults, Hook, *Reply) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.calls[method]++
	n.calls[""]++
	for _, key := range []string{method, ""} {
		if queued := n.failures[key]; len(queued) > 0 {
			n.failures[key] = queued[1:]
			return n.faults, nil, &queued[0]
		}
	}
	return n.faults, n.hook, nil
}

// answer is the honest node.
func (n *Node) answer(call Call) (reply Reply) {
	result, err := n.dispatch(call)
	if err == nil {
		// A round trip gives hooks plain JSON values that they own.
		decoder := json.NewDecoder(bytes.NewReader(result))
		decoder.UseNumber()
		err = decoder.Decode(&reply.Result)
	}
	if err != nil && !errors.As(err, &reply.Error) {
		reply.Error = rpcError(-32603, "Internal error: %v", err)
	}
	return reply
}

func (n *Node) dispatch(call Call) (_ []byte, err error) {
	method, ok := methods[call.Method]
	if !ok {
		return nil, rpcError(-32601, "Method not found")
	}
	n.mu.Lock()
	r := &request{chain: n.chain, kind: n.kind, faults: n.faults, params: call.Params}
	n.mu.Unlock()

	defer catch(&err)
	n.chain.mu.Lock()
	defer n.chain.mu.Unlock()
	return json.Marshal(method(r))
}

func rpcError(code int, format string, args ...any) *jsonrpc.RPCError {
	return &jsonrpc.RPCError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// A refusal is an RPC error that prints as one line.
type refusal struct{ *jsonrpc.RPCError }

func (r refusal) Error() string { return r.Message }
func (r refusal) Unwrap() error { return r.RPCError }

func invalidParams(format string, args ...any) error {
	return refusal{rpcError(-32602, format, args...)}
}

func invalidTransaction(why string) error { return invalidParams("invalid transaction: %s", why) }
