package mcpguard

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
)

const (
	codeBusy    = -32000
	unknownTool = "unknown tool; tools/list names the ones that you may call"
)

// middleware stands before every handler of the server.
func (h *Host) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		v := h.visitOf(request)
		if v == nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "this server answers only through mcpguard's Serve, Transport or Handler"}
		}
		defer func() {
			if cause := recover(); cause != nil {
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: h.panicked(ctx, v, cause)}
			}
		}()
		a := h.accounts[v.Identity]
		if !a.allows(method, request.GetParams()) {
			h.refused(ctx, v, string(signguard.CodeIdentityNotAllowed)+": "+method)
			if method == "tools/call" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: unknownTool}
			}
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "not found"}
		}
		defer a.inFlight.Add(-1)
		if a.inFlight.Add(1) > maxInFlight && request.GetID().IsValid() {
			h.refused(ctx, v, "too many calls in flight")
			return nil, &jsonrpc.Error{Code: codeBusy, Message: fmt.Sprintf("%d calls are in flight already; wait for one to end", maxInFlight)}
		}
		if session := request.GetSession(); session.ID() != "" {
			a.use(session, method == "initialize")
		}

		ctx = caller.With(ctx, caller.Caller{Identity: v.Identity, Tool: credentials.Mask(v.tool), Probe: v.Probe != "", Gate: h.gateShut})
		ctx, v.cancel = context.WithCancel(context.WithValue(ctx, visitKey{}, v))
		defer v.cancel()
		defer v.closeForm()
		result, err = next(ctx, method, request)
		if err == nil && a.rights != nil {
			err = unpage(result, request.GetParams(), func() (mcp.Result, error) { return next(ctx, method, request) })
		}
		switch {
		case err != nil && v.asked != nil && !time.Now().Before(v.asked.Expires):
			return refusal(signguard.CodeProposalInvalid, "the proposal expired before anyone answered its form").about(v.asked).forSDK(), nil
		case err != nil && v.asked != nil: // an older client failed to show the form, or its answer didn't fit
			return h.waiting(v.asked, "The client gave no usable answer to the approval form.").forSDK(), nil
		case err != nil:
			return nil, err
		}
		return h.tailor(ctx, v, result), nil
	}
}

// unpage adds a list's later pages to its first, since a cursor names an entry that may be another identity's.
func unpage(result mcp.Result, params mcp.Params, again func() (mcp.Result, error)) error {
	switch r := result.(type) {
	case *mcp.ListToolsResult:
		return join(r, &params.(*mcp.ListToolsParams).Cursor, again,
			func(r *mcp.ListToolsResult) (*[]*mcp.Tool, *string) { return &r.Tools, &r.NextCursor })
	case *mcp.ListPromptsResult:
		return join(r, &params.(*mcp.ListPromptsParams).Cursor, again,
			func(r *mcp.ListPromptsResult) (*[]*mcp.Prompt, *string) { return &r.Prompts, &r.NextCursor })
	case *mcp.ListResourcesResult:
		return join(r, &params.(*mcp.ListResourcesParams).Cursor, again,
			func(r *mcp.ListResourcesResult) (*[]*mcp.Resource, *string) { return &r.Resources, &r.NextCursor })
	case *mcp.ListResourceTemplatesResult:
		return join(r, &params.(*mcp.ListResourceTemplatesParams).Cursor, again,
			func(r *mcp.ListResourceTemplatesResult) (*[]*mcp.ResourceTemplate, *string) {
				return &r.ResourceTemplates, &r.NextCursor
			})
	}
	return nil
}

func join[R mcp.Result, T any](first R, cursor *string, again func() (mcp.Result, error), parts func(R) (*[]T, *string)) error {
	for all, next := parts(first); *next != ""; {
		*cursor = *next
		page, err := again()
		if err != nil {
			return err
		}
		more, after := parts(page.(R))
		*all, *next = slices.Concat(*all, *more), *after
	}
	return nil
}

// tailor leaves in a result only what its caller may see.
func (h *Host) tailor(ctx context.Context, v *visit, result mcp.Result) mcp.Result {
	a := h.accounts[v.Identity]
	switch r := result.(type) {
	case *mcp.ListToolsResult:
		r.Tools = slices.DeleteFunc(slices.Clone(r.Tools), func(t *mcp.Tool) bool { return !a.hasTool(t.Name) })
		if r.CacheScope = "private"; r.Meta == nil {
			r.Meta = mcp.Meta{}
		}
		r.Meta[evidence.ServerKey] = h.aboutFor(a)
	case *mcp.ListPromptsResult:
		r.Prompts = slices.DeleteFunc(slices.Clone(r.Prompts), func(p *mcp.Prompt) bool { return !a.hasPrompt(p.Name) })
		r.CacheScope = "private"
	case *mcp.ListResourcesResult:
		r.Resources = slices.DeleteFunc(slices.Clone(r.Resources), func(r *mcp.Resource) bool { return !a.hasResource(r.URI) })
		r.CacheScope = "private"
	case *mcp.ListResourceTemplatesResult:
		r.ResourceTemplates = slices.DeleteFunc(slices.Clone(r.ResourceTemplates), func(t *mcp.ResourceTemplate) bool { return !a.hasResource(t.URITemplate) })
		r.CacheScope = "private"
	case *mcp.ReadResourceResult:
		r.CacheScope = "private"
	case *mcp.CallToolResult:
		// The SDK's own check of a tool's arguments quotes them.
		if cause := r.GetError(); cause != nil && strings.HasPrefix(cause.Error(), `validating "arguments"`) {
			h.refused(ctx, v, string(CodeInvalidArguments))
			plain := refusal(CodeInvalidArguments, "the arguments don't fit the tool's input schema").forSDK()
			plain.StructuredContent = nil // it would break the tool's own output schema
			return plain
		}
	}
	return result
}

// panicked logs and notes a panic, and returns what to tell the client. It logs
// the frames without their arguments, which can be a key's bytes.
func (h *Host) panicked(ctx context.Context, v *visit, cause any) string {
	var stack []string
	callers := make([]uintptr, 12)
	for frames, more := runtime.CallersFrames(callers[:runtime.Callers(3, callers)]), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, fmt.Sprintf("%s:%d", frame.Function, frame.Line))
	}
	h.logger.ErrorContext(ctx, "a handler panicked", "cause", safetext.Escape(h.mask(fmt.Sprint(cause)), 512), "stack", strings.Join(stack, " < "))
	h.refused(ctx, v, "the handler panicked")
	return "the server has a fault, which its log describes"
}
