package guardtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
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

// A Node is a JSON-RPC endpoint onto a [Chain], with its own faults.
type Node struct {
	chain   *Chain
	network *Network // nil for a node of the chain's own

	mu       sync.Mutex
	server   *http.Server // nil until its URL is asked for
	url      string
	kind     NodeKind
	faults   Faults
	chance   *rand.Rand
	hook     Hook
	calls    map[string]int
	failures map[string][]Reply
	window   rateWindow
}

// NewNode opens another endpoint onto the chain: a healthy, [Newer] node.
func (c *Chain) NewNode() *Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.newNode(nil, 0)
	n.URL() // it listens from the start
	return n
}

// newNode needs the chain's lock.
func (c *Chain) newNode(network *Network, seed uint64) *Node {
	n := &Node{chain: c, network: network, calls: map[string]int{}, failures: map[string][]Reply{}}
	n.chance = rand.New(rand.NewPCG(seed, 0))
	c.nodes = append(c.nodes, n)
	return n
}

// URL returns the node's address on loopback. Don't call it in a synctest bubble, whose clock a socket stops.
func (n *Node) URL() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.server == nil {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		server := &http.Server{Handler: http.HandlerFunc(n.serve), ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		n.server = server
		n.url = "http://" + listener.Addr().String()
	}
	return n.url
}

func (n *Node) close() {
	n.mu.Lock()
	server := n.server
	n.mu.Unlock()
	if server != nil {
		_ = server.Close()
	}
}

// RPC returns a new client of the node. Unlike solana-go's default, it has no
// cap on connections, so that concurrent calls wait out their latency side by side.
// The client of a [Network]'s node uses no socket.
func (n *Node) RPC() *rpc.Client {
	if n.network != nil {
		return newClient("http://guardtest.invalid", inProcess{n})
	}
	return newClient(n.URL(), &http.Transport{MaxIdleConnsPerHost: 256})
}

func newClient(url string, transport http.RoundTripper) *rpc.Client {
	options := &jsonrpc.RPCClientOpts{HTTPClient: &http.Client{Transport: transport}}
	return rpc.NewWithCustomRPCClient(jsonrpc.NewClientWithOpts(url, options))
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
	due := n.receive(request.Method)
	if due.faults.Latency > 0 {
		select {
		case <-time.After(due.faults.Latency):
		case <-ctx.Done():
		}
	}
	switch {
	case due.refusal != nil:
		return request.ID, *due.refusal
	case due.hook != nil:
		reply = due.hook(request.Call, n.answerForHook)
	default:
		reply = n.answer(request.Call)
	}
	if due.faults.HangSends && request.Method == "sendTransaction" {
		<-ctx.Done()
		panic(http.ErrAbortHandler)
	}
	if due.losesReply {
		return request.ID, httpFailure(http.StatusBadGateway)
	}
	return request.ID, reply
}

// answer is the honest node. Its result is a json.RawMessage.
func (n *Node) answer(call Call) (reply Reply) {
	result, err := n.dispatch(call)
	if err == nil {
		return Reply{Result: json.RawMessage(result)}
	}
	if !errors.As(err, &reply.Error) {
		reply.Error = rpcError(-32603, "Internal error: %v", err)
	}
	return reply
}

// answerForHook gives the answer as plain JSON values, which the hook owns.
func (n *Node) answerForHook(call Call) Reply {
	reply := n.answer(call)
	if result, ok := reply.Result.(json.RawMessage); ok {
		decoder := json.NewDecoder(bytes.NewReader(result))
		decoder.UseNumber()
		check(decoder.Decode(&reply.Result))
	}
	return reply
}

func (n *Node) dispatch(call Call) (_ []byte, err error) {
	method, ok := methods[call.Method]
	if !ok {
		return nil, rpcError(-32601, "Method not found")
	}
	n.mu.Lock()
	r := &request{chain: n.chain, network: n.network, kind: n.kind, faults: n.faults, params: call.Params}
	r.member = n.pickMember()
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
