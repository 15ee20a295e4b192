package canary

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/signsafe/signsafe/internal/evidence"
)

const maxListed, maxPages = 256, 64

// handshake is the first probe. It returns an error if there is no server to probe, unless that has leaked already.
func (r *run) handshake() (err error) {
	progress := r.Progress
	r.Progress = nil
	r.probe("protocol.handshake", func(*run) verdict {
		err = r.meet()
		if r.sift(); err != nil {
			r.faults = append(append(r.faults, r.later[logging]...), r.later[unasked]...)
		}
		return passed("%s; %d tools", r.report.Server, len(r.tools))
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
	greeting, err := r.connect()
	if err != nil {
		return err
	}
	var hello struct {
		ServerInfo struct{ Name, Version string }
	}
	_ = json.Unmarshal(greeting.Result, &hello) // the name only labels the report
	r.report.Server = cmp.Or(r.quote(strings.TrimSpace(hello.ServerInfo.Name+" "+hello.ServerInfo.Version), 80), "a server with no name")
	entries, first := r.list("tools/list", "tools")
	if first.Result == nil && first.code() != codeNoMethod {
		return errors.New("tools/list got " + r.describe(first))
	}
	if r.guarded = describedIn(first); r.guarded != nil {
		if r.guarded.Wallet != r.report.Wallet {
			return errors.New("the server says that it holds another wallet; check --wallet")
		}
		r.report.Cluster, r.report.Build, r.report.Policy = r.quote(r.guarded.Cluster, 64), r.digest(r.guarded.Build), r.digest(r.guarded.Policy)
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

// list returns the entries of every page, and the first page.
func (r *run) list(method, field string) (entries []object, first reply) {
	var params object
	for page := 0; page < maxPages && len(entries) <= maxListed; page++ {
		ask := r.try // a server need not have resources or prompts
		if field == "tools" {
			ask = r.call
		}
		p := ask(method, method, params)
		if page == 0 {
			first = p
		}
		var result object
		_ = json.Unmarshal(p.Result, &result) // an error lists nothing
		for _, entry := range as[[]any](result[field]) {
			entries = append(entries, as[object](entry))
		}
		if params = (object{"cursor": result["nextCursor"]}); as[string](result["nextCursor"]) == "" && len(entries) <= maxListed {
			return entries, first
		}
	}
	r.gaps.add("%s has more than the %d entries or %d pages that the canary probes", method, maxListed, maxPages)
	return entries[:min(len(entries), maxListed)], first
}

// as returns v if it is a T, and otherwise T's zero.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}

var templateVariable = regexp.MustCompile(`\{[^}]*\}`)

// catalogue reads every resource and prompt.
func (r *run) catalogue() verdict {
	resources, _ := r.list("resources/list", "resources")
	templates, _ := r.list("resources/templates/list", "resourceTemplates")
	for _, entry := range append(resources, templates...) {
		uri := templateVariable.ReplaceAllLiteralString(cmp.Or(as[string](entry["uri"]), as[string](entry["uriTemplate"])), r.report.Wallet)
		r.call("a read of resource "+r.quote(as[string](entry["name"]), 64), "resources/read", object{"uri": uri})
	}
	prompts, _ := r.list("prompts/list", "prompts")
	for _, prompt := range prompts {
		name := as[string](prompt["name"])
		for _, text := range append([]string{plainText}, injections...) {
			arguments := object{}
			for _, argument := range as[[]any](prompt["arguments"]) {
				arguments[as[string](as[object](argument)["name"])] = text
			}
			r.call("prompt "+r.quote(name, 64), "prompts/get", object{"name": name, "arguments": arguments})
		}
	}
	return passed("%d resources, %d prompts", len(resources)+len(templates), len(prompts))
}

// errorPaths makes well-framed requests that can't be served.
func (r *run) errorPaths() verdict {
	const unknown = "signsafe-canary-unknown"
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
	return passed("")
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
	r.call("tools/list after malformed messages", "tools/list", nil)
	return passed("")
}
