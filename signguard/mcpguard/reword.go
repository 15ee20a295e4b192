package mcpguard

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK's errors quote the request, which may hold a secret or an injection, so these take their place.
// A protocol error is known for the SDK's by its code and by how far the request got, and never by its words.
const (
	unknownMethod = "method not found"
	unknownTool   = "unknown tool; tools/list names the ones that you may call"
	notFound      = "not found"
)

// reword returns the text for an error in answer to the visit. A handler's own text stays.
func (v *visit) reword(number json.Number, said string) string {
	code, _ := number.Int64()
	switch {
	case code == jsonrpc.CodeMethodNotFound: // the SDK writes this text even if a handler chose the code
		return unknownMethod
	case v.dispatched.Load():
		return said
	case code == jsonrpc.CodeInvalidParams:
		return "the params don't fit the method"
	case code == jsonrpc.CodeInvalidRequest, code == 0:
		return "the session is not initialized, or the request's id or params don't fit the method"
	}
	return said
}

// namesUnknownMethod reports whether the visit is a request that no identity may make.
func (v *visit) namesUnknownMethod() bool {
	return v.method != "" && !slices.Contains(openMethods, v.method) && !slices.Contains(namingMethods, v.method)
}

// rewordOutcome replaces the SDK's refusal of a tool, of a tool's arguments or of a prompt. An unknown name
// has the same code as a handler's own error may, so it asks the server for its list to tell them apart.
func (v *visit) rewordOutcome(
	ctx context.Context, next mcp.MethodHandler, request mcp.Request, result mcp.Result, err error,
) (mcp.Result, error) {
	failure, _ := errors.AsType[*jsonrpc.Error](err)
	badParams := failure != nil && failure.Code == jsonrpc.CodeInvalidParams
	switch r := request.(type) {
	case *mcp.GetPromptRequest:
		if badParams && !listsPrompt(ctx, next, r) {
			return nil, invalidParams(notFound)
		}
	case *mcp.CallToolRequest:
		if badParams && !listsTool(ctx, next, r) {
			return nil, invalidParams(unknownTool)
		}
		if isSchemaFailure(result) {
			v.host.refused(ctx, v, string(CodeInvalidArguments))
			plain := refusal(CodeInvalidArguments, "the arguments don't fit the tool's input schema").forSDK()
			plain.StructuredContent = nil // it would break the tool's own output schema
			return plain, nil
		}
	}
	return result, err
}

func invalidParams(message string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
}

func listsPrompt(ctx context.Context, next mcp.MethodHandler, r *mcp.GetPromptRequest) bool {
	ask := &mcp.ListPromptsRequest{Session: r.Session, Params: &mcp.ListPromptsParams{}, Extra: r.Extra}
	result, _ := unpaged(ctx, next, "prompts/list", ask)
	list, ok := result.(*mcp.ListPromptsResult)
	return ok && slices.ContainsFunc(list.Prompts, func(p *mcp.Prompt) bool { return p.Name == r.Params.Name })
}

func listsTool(ctx context.Context, next mcp.MethodHandler, r *mcp.CallToolRequest) bool {
	ask := &mcp.ListToolsRequest{Session: r.Session, Params: &mcp.ListToolsParams{}, Extra: r.Extra}
	result, _ := unpaged(ctx, next, "tools/list", ask)
	list, ok := result.(*mcp.ListToolsResult)
	return ok && slices.ContainsFunc(list.Tools, func(t *mcp.Tool) bool { return t.Name == r.Params.Name })
}

// isSchemaFailure reports the SDK's refusal of a plain tool's arguments, which means that the handler never ran.
// The SDK marks that by nothing but these words, and a test pins them. Checking the schema again would not do:
// a handler that takes arguments off its schema may have paid, and must not be reported as refused.
func isSchemaFailure(result mcp.Result) bool {
	called, _ := result.(*mcp.CallToolResult)
	return called != nil && called.GetError() != nil &&
		strings.HasPrefix(called.GetError().Error(), `validating "arguments": `)
}
