package mcpguard

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

// The handlers here fail in the SDK's own words and with its codes, so only the origin tells them apart.
func TestOnlyTheSDKsErrorsAreReworded(t *testing.T) {
	r := newRig(t, func(s *setup) {
		s.server = &mcp.ServerOptions{PageSize: 1}
		s.Policy.Identities["ann"] = signguard.Identity{Tools: []string{"typed", "coded", "loose", "MARK"}, Prompts: []string{"coded", "MARK"}}
	})
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"n": {Type: "integer", Default: json.RawMessage("1"), Maximum: new(float64(1 << 53))},
	}}
	mcp.AddTool(r.server, &mcp.Tool{Name: "typed", InputSchema: schema}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		return nil, nil, errors.New(`validating "arguments" of my own`)
	})
	coded := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown tool of my own"}
	mcp.AddTool(r.server, &mcp.Tool{Name: "coded"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		return nil, nil, coded
	})
	// The SDK checks no arguments for a tool that is added this way, so its handler runs, and may have paid.
	r.server.AddTool(&mcp.Tool{Name: "loose", InputSchema: schema}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var result mcp.CallToolResult
		result.SetError(errors.New("sent; don't pay again"))
		return &result, nil
	})
	r.server.AddPrompt(&mcp.Prompt{Name: "coded"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return nil, coded
	})

	handler, ann := r.handler(Listen{}), r.issue("ann", 0)
	session := do(handler, request("POST", mcpPath, handshake, ann)).Header().Get("Mcp-Session-Id")
	overHTTP := func(line string) string {
		return do(handler, request("POST", mcpPath, line, ann, "Mcp-Session-Id", session)).Body.String()
	}
	const head = `{"jsonrpc":"2.0","id":7,"method":`
	for _, exchange := range []func(string) string{r.raw(""), r.raw("ann"), overHTTP} {
		for rest, want := range map[string]string{
			`"MARK"}`:                                  unknownMethod,
			`"tools/call","params":["MARK"]}`:          "the params don't fit",
			`"tools/call","params":{"name":"MARK"}}`:   unknownTool,
			`"prompts/get","params":{"name":"MARK"}}`:  notFound,
			`"tools/call","params":{"name":"coded"}}`:  "of my own",
			`"prompts/get","params":{"name":"coded"}}`: "of my own",

			`"tools/call","params":{"name":"typed"}}`:                          "of my own",
			`"tools/call","params":{"name":"typed","arguments":null}}`:         "of my own",
			`"tools/call","params":{"name":"typed","arguments":{"n":2}}}`:      "of my own",
			`"tools/call","params":{"name":"typed","arguments":{"n":"MARK"}}}`: "invalid_arguments",
			`"tools/call","params":{"name":"typed","arguments":["MARK"]}}`:     "invalid_arguments",

			`"tools/call","params":{"name":"typed","arguments":{"n":9007199254740993}}}`: "invalid_arguments",
			`"tools/call","params":{"name":"loose","arguments":{"n":"five"}}}`:           "sent; don",
		} {
			reply := exchange(head + rest)
			if !strings.Contains(reply, want) || strings.Contains(reply, "MARK") {
				t.Errorf("%s: want %q, got %s", rest, want, reply)
			}
		}
	}

	early := new(buffer)
	must(t, r.serveLines(t.Context(), "", strings.NewReader(head+`"MARK"}`), early))
	if reply := early.String(); !strings.Contains(reply, "not initialized") || strings.Contains(reply, "MARK") {
		t.Errorf("before the handshake: %s", reply)
	}
}
