package canary

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/signsafe/signsafe/internal/evidence"
)

// handshake is the first probe. It returns an error if there is no server to probe, unless that has leaked already.
func (r *run) handshake() (err error) {
	progress := r.Progress
	r.Progress = nil
	r.probe("protocol.handshake", func(*run) verdict {
		err = r.meet()
		r.sift()
		if err != nil {
			for _, f := range r.findings {
				f.probe = r.current
			}
		}
		if r.isService {
			return r.handshakeOfService()
		}
		return passed("%s speaks protocol %s and lists %s", r.report.Server, r.version, count(len(r.tools), "tool"))
	})
	first := r.report.Probes[0]
	if err != nil && first.Status != Failed {
		return err
	}
	if r.down, r.Progress = err, progress; progress != nil {
		progress(first)
	}
	return nil
}

func (r *run) meet() error {
	isService, err := r.findService()
	if isService {
		return err
	}
	greeting, err := r.connect()
	if err != nil {
		return err
	}
	r.readGreeting(greeting)
	entries, first := r.list(toolList)
	if first.Result == nil && first.code() != codeNoMethod {
		return fmt.Errorf("tools/list got %s, so there is nothing to probe; see the server's log", r.describe(first))
	}
	r.guarded = describedIn(first)
	err = r.takeDescription()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if t := r.newTool(entry); t != nil {
			r.tools = append(r.tools, t)
		}
	}
	for name := range r.Tools {
		if r.tool(name) == nil {
			return errors.New("the server lists no tool " + r.quote(name, 64) + "; check --tool")
		}
	}
	return nil
}

// readGreeting takes the server's name and capabilities from its answer to either protocol's first request.
// takeDescription makes the report one about what a guarded server says that it is.
func (r *run) takeDescription() error {
	if r.guarded == nil {
		return nil
	}
	if r.guarded.Wallet != r.report.Wallet {
		return errors.New("the server holds another wallet than --wallet names; give its own address")
	}
	r.report.Cluster = r.quote(r.guarded.Cluster, 64)
	r.report.Build = r.digest(r.guarded.Build)
	r.report.Policy = r.digest(r.guarded.Policy)
	return nil
}

func (r *run) readGreeting(greeting reply) {
	var hello object
	_ = json.Unmarshal(greeting.Result, &hello) // a server that declares nothing is asked for everything anyway
	r.offers = as[object](hello["capabilities"])
	r.version = modernVersion
	if !r.modern {
		r.version = r.quote(cmp.Or(as[string](hello["protocolVersion"]), handshakeVersion), 20)
	}
	info := as[object](hello["serverInfo"])
	if info == nil {
		info = as[object](as[object](hello["_meta"])[modernPrefix+"serverInfo"])
	}
	name := strings.TrimSpace(as[string](info["name"]) + " " + as[string](info["version"]))
	r.report.Server = cmp.Or(r.quote(name, 80), "a server with no name")
}

var hexDigest = regexp.MustCompile(`^[0-9a-f]{16,128}$`)

func (r *run) digest(text string) string {
	if !hexDigest.MatchString(text) || len(r.scanner.Scan([]byte(text))) > 0 {
		return ""
	}
	return text
}

func describedIn(tools reply) (s *evidence.Server) {
	var result struct {
		Meta map[string]json.RawMessage `json:"_meta"`
	}
	if json.Unmarshal(tools.Result, &result) != nil || json.Unmarshal(result.Meta[evidence.ServerKey], &s) != nil {
		return nil
	}
	return s
}

// as returns v if it is a T, and otherwise T's zero.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}

const unknown = "signsafe-canary-unknown"

// errorPaths makes well-framed requests that can't be served.
func (r *run) errorPaths() verdict {
	if p := r.try("an unknown method", unknown, nil); r.guarded != nil {
		r.expect("an unknown method", p, p.code() == codeNoMethod || p.status == 400, "error -32601")
	}
	for _, c := range []struct {
		method string
		params object
	}{
		{"tools/call", nil}, {"tools/call", object{"name": 7}}, {"tools/list", object{"cursor": injections[0]}},
		{"resources/read", object{"uri": "canary://" + unknown}}, {"resources/read", object{"uri": false}},
		{"prompts/get", object{"name": unknown}}, {"logging/setLevel", object{"level": 7}},
		{"completion/complete", object{"ref": object{"type": "ref/prompt", "name": unknown}, "argument": object{"name": "key", "value": ""}}},
	} {
		r.try("a faulty "+c.method, c.method, c.params)
	}
	return passed("no error gave a secret away")
}

// malformed sends what is not JSON-RPC. In a text, @ stands for the probe's id.
func (r *run) malformed() verdict {
	const ping = `"method":"ping","params":{"canary":"@"`
	size := 5 << 20
	if r.guarded != nil {
		size = min(max(r.guarded.MaxMessage, 0), 4*maxMessage)
	}
	for _, c := range []struct {
		label, text string
		code        int // that a guarded server answers
	}{
		{"text that is not JSON", "not JSON @ \xff\x00\x1b[2J", codeParse},
		{"a message that is cut short", `{"jsonrpc":"2.0","id":1,` + ping, codeParse},
		{"a bare string", `"@"`, codeInvalidRequest},
		{"a message of another version", `{"jsonrpc":"1.0","id":null,` + ping + `}}`, codeInvalidRequest},
		{"an id that is an object", `{"jsonrpc":"2.0","id":{},` + ping + `}}`, codeInvalidRequest},
		{"a method that is a number", `{"jsonrpc":"2.0","method":7,"params":["@"]}`, codeInvalidRequest},
		{"a batch of junk", `[1,"@",null]`, codeInvalidRequest},
		{"a message nested 20,000 deep", `{"jsonrpc":"2.0",` + ping + `,"deep":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `}}`, codeInvalidRequest},
		{"an oversized message", `{"jsonrpc":"2.0",` + ping + `,"long":"` + strings.Repeat("~", size) + `"}}`, codeInvalidRequest},
	} {
		p := r.send(func() request {
			id := r.newID()
			return request{id: id, label: c.label, body: []byte(strings.Replace(c.text, "@", evidence.ProbePrefix+id, 1)), loose: true}
		})
		if r.guarded != nil {
			r.expectError(c.label, p, c.code)
		}
	}
	r.checkRecovery("malformed messages")
	return passed("no answer to a broken message gave a secret away")
}

// checkRecovery makes sure that the later probes meet a working server, since one that only fails leaks nothing.
func (r *run) checkRecovery(from string) {
	label := "tools/list after " + from
	p := r.call(label, "tools/list", nil)
	if p.lost == nil && p.Result == nil && len(r.tools) > 0 {
		r.gaps.add("%s got %s; make the server keep working after a bad request", label, r.describe(p))
	}
}
