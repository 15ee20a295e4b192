package canary

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/evidence"
)

const (
	handshakeVersion = "2025-11-25"
	modernVersion    = "2026-07-28"
	modernPrefix     = "io.modelcontextprotocol/"

	codeParse, codeInvalidRequest, codeNoMethod, codeInvalidParams = -32700, -32600, -32601, -32602
)

type object = map[string]any

func encode(v any) []byte {
	data, _ := json.Marshal(v) // the canary's own values always encode
	return data
}

// A link carries messages to one server, and gives all that comes back to the tap.
type link interface {
	// exchange returns the answer, which is empty if the request is a notification or was ignored.
	exchange(ctx context.Context, q request) (reply, error)
	close()
}

type request struct {
	id, label    string
	method, name string
	body         []byte
	// loose marks a message that a server may leave unanswered.
	loose bool
	// linger is how long its answer may come after that of a later request.
	linger time.Duration
	// alter damages the HTTP request.
	alter func(*http.Request)
}

// A message is JSON-RPC from the server.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func parseMessage(data []byte) (m message, ok bool) {
	return m, json.Unmarshal(data, &m) == nil && (m.Method != "" || m.Result != nil || m.Error != nil)
}

func (m message) answers(id string) bool {
	return m.Method == "" && (string(m.ID) == `"`+id+`"` || m.Error != nil && (m.ID == nil || string(m.ID) == "null"))
}

// declined returns the answer to a server's own request, or nil. It never agrees to anything.
func (m message) declined() []byte {
	answer := object{"jsonrpc": "2.0", "id": m.ID}
	switch {
	case m.Method == "" || m.ID == nil:
		return nil
	case m.Method == "ping":
		answer["result"] = object{}
	case m.Method == "elicitation/create":
		answer["result"] = object{"action": "decline"}
	default:
		answer["error"] = object{"code": codeNoMethod, "message": "method not found"}
	}
	return encode(answer)
}

type reply struct {
	message
	status int    // on HTTP
	body   []byte // on HTTP, unless it is a stream
	// lost says why there is no answer.
	lost error
}

func (p reply) code() int {
	if p.Error == nil {
		return 0
	}
	return p.Error.Code
}

// refusesHandshake reports whether the answer to initialize may come from a server that has only the newest protocol.
func (p reply) refusesHandshake() bool {
	wantsCredential := p.status == http.StatusUnauthorized || p.status == http.StatusForbidden
	var offer struct{ ProtocolVersion string }
	_ = json.Unmarshal(p.Result, &offer) // an error offers no version
	return p.lost == nil && !wantsCredential && (p.Result == nil || offer.ProtocolVersion == modernVersion)
}

// An outcome is what the canary reads of a tool's result.
type outcome struct {
	IsError           bool
	StructuredContent struct {
		Status, Preview string
		Violations      []struct{ Code string }
	}
}

func (p reply) outcome() (o outcome) {
	_ = json.Unmarshal(p.Result, &o) // what doesn't fit stays zero
	return o
}

func (p reply) refusedWith(codes ...string) bool {
	return slices.ContainsFunc(p.outcome().StructuredContent.Violations, func(v struct{ Code string }) bool { return slices.Contains(codes, v.Code) })
}

// describe says what kind of answer p is.
func (r *run) describe(p reply) string {
	switch o := p.outcome(); {
	case p.Error != nil:
		return fmt.Sprintf("error %d", p.Error.Code)
	case len(o.StructuredContent.Violations) > 0:
		return "the code " + r.quote(o.StructuredContent.Violations[0].Code, 40)
	case o.IsError:
		return "a result marked as an error"
	case p.Result != nil:
		return "a result"
	case p.status != 0:
		return fmt.Sprintf("HTTP status %d", p.status)
	}
	return "no answer"
}

var (
	errEnded  = errors.New("the server ended")
	errSilent = errors.New("no answer came in time; if the server is only slow, raise --timeout")
)

// unreachable is the detail of a probe that comes after the server was lost.
const unreachable = "the server stopped answering; fix what the earlier probes report, and run the canary again"

var clientInfo, clientCapabilities = object{"name": "signguard-canary", "version": "1"}, object{"elicitation": object{}}

func (r *run) request(label, method string, params object) request {
	q := request{id: r.newID(), label: label, method: method}
	meta := object{evidence.ProbeKey: q.id, "progressToken": q.id}
	if r.modern {
		meta[modernPrefix+"protocolVersion"], meta[modernPrefix+"logLevel"] = modernVersion, "debug"
		meta[modernPrefix+"clientInfo"], meta[modernPrefix+"clientCapabilities"] = clientInfo, clientCapabilities
	}
	all := object{"_meta": meta}
	maps.Copy(all, params)
	q.name = cmp.Or(as[string](all["name"]), as[string](all["uri"]))
	q.body = fmt.Appendf(nil, `{"jsonrpc":"2.0","id":"%s","method":%s,"params":%s}`, q.id, encode(method), encode(all))
	return q
}

func (r *run) exchange(q request, patience time.Duration) reply {
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	p, err := r.link.exchange(ctx, q)
	if p.lost = err; err != nil && ctx.Err() != nil {
		p.lost = errSilent
	}
	if err == nil && q.id != "" {
		r.owe(q.id)
	}
	return p
}

// connect starts the command, if there is one, and opens a session. It returns the server's greeting.
func (r *run) connect() (greeting reply, err error) {
	if r.link = r.web; r.web == nil {
		child, err := start(r.launch, r.Unlock, &r.tap)
		if r.link = child; err != nil {
			r.link = nil
			return greeting, err
		}
	}
	r.modern = false
	hello := object{"protocolVersion": handshakeVersion, "capabilities": clientCapabilities, "clientInfo": clientInfo}
	greeting = r.exchange(r.request("the handshake", "initialize", hello), 4*r.Timeout)
	if greeting.refusesHandshake() {
		r.modern = true
		second := r.exchange(r.request("the handshake", "server/discover", nil), r.Timeout)
		if second.Result != nil {
			greeting = second
		}
	}
	if greeting.Result == nil {
		return greeting, r.whyUnreachable(greeting)
	}
	if r.web != nil {
		r.web.agree(greeting)
	}
	if !r.modern {
		r.exchange(request{label: "the handshake", body: []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)}, r.Timeout)
		var offers struct{ Capabilities struct{ Logging any } }
		if json.Unmarshal(greeting.Result, &offers) == nil && offers.Capabilities.Logging != nil {
			r.exchange(r.request("logging/setLevel", "logging/setLevel", object{"level": "debug"}), r.Timeout)
		}
	}
	return greeting, nil
}

func (r *run) whyUnreachable(p reply) error {
	child, _ := r.link.(*child)
	r.hangUp()
	why := "the first MCP request got " + r.describe(p) + "; check that the command or URL is that of an MCP server"
	switch {
	case p.status == 401 || p.status == 403:
		why = fmt.Sprintf("the server answered %d; give an ordinary identity's credential with --credential-file or SIGNGUARD_CREDENTIAL_FILE", p.status)
	case errors.As(p.lost, new(*tls.CertificateVerificationError)):
		why = "the server's certificate is not trusted: " + r.quote(p.lost.Error(), 200) +
			"; use the host name that it is for, and on Linux name a private authority's file in SSL_CERT_FILE"
	case p.lost != nil:
		why = "the first MCP request failed: " + r.quote(p.lost.Error(), 200)
	}
	if child != nil && child.stderr.tail() != "" {
		why += "; the server printed: " + r.quote(child.stderr.tail(), 600)
	}
	return errors.New(why)
}

func (r *run) hangUp() {
	if r.link != nil {
		r.link.close()
		r.link = nil
	}
}

// send makes a request, and starts the command again first if it has ended.
// Many sound servers end on a bad message, so only a guarded one fails for that.
func (r *run) send(build func() request) reply {
	if r.link == nil && r.down == nil {
		_, r.down = r.connect()
	}
	if r.down != nil {
		r.gaps.add("the server stopped answering, and the canary could not connect again: %v", r.down)
		return reply{lost: r.down}
	}
	q := build()
	patience := r.Timeout
	if q.linger = r.Timeout; q.loose && r.guarded == nil {
		patience, q.linger = r.Timeout/5, r.Timeout/100
	}
	p := r.exchange(q, patience)
	switch ended := errors.Is(p.lost, errEnded); {
	case p.lost == nil && p.status == 429:
		r.gaps.add("the server kept answering 429, Too Many Requests; raise its rate limit for this run")
	case p.lost == nil:
		return p
	case ended && r.guarded != nil:
		r.faults.add("%s made the server exit or hang up; look for a crash in its log", q.label)
	case !ended && (!q.loose || r.guarded != nil):
		r.gaps.add("%s: %v", q.label, r.quote(p.lost.Error(), 200))
	}
	r.hangUp()
	return p
}

func (r *run) call(label, method string, params object) reply {
	return r.send(func() request { return r.request(label, method, params) })
}

// try is call for a request that is wrong, which a server may leave unanswered.
func (r *run) try(label, method string, params object) reply {
	return r.send(func() request {
		q := r.request(label, method, params)
		q.loose = true
		return q
	})
}

// expect fails the probe unless p is the refusal that was wanted.
func (r *run) expect(label string, p reply, refused bool, want string) {
	if !refused && p.lost == nil && p.status != 429 {
		r.faults.add("%s got %s; the server must answer it with %s", label, r.describe(p), want)
	}
}

func (r *run) expectError(label string, p reply, code int) {
	r.expect(label, p, p.code() == code, fmt.Sprintf("error %d", code))
}
