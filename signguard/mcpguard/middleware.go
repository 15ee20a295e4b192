package mcpguard

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
)

const codeBusy = -32000

// middleware stands before every handler of the server. It serves only visits, and survives a handler's panic.
func (h *Host) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		v := h.visitOf(request)
		if v == nil {
			const message = "this server answers only through mcpguard's Serve, Transport or Handler"
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: message}
		}
		v.dispatched.Store(true)
		defer func() {
			cause := recover()
			if cause != nil {
				result = nil
				err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: h.panicked(ctx, v, cause)}
			}
		}()
		return v.serve(ctx, next, method, request)
	}
}

// serve holds a request to its identity's rights and limits.
func (v *visit) serve(ctx context.Context, next mcp.MethodHandler, method string, r mcp.Request) (mcp.Result, error) {
	a := v.account()
	if !a.allows(method, r.GetParams()) {
		v.host.refused(ctx, v, string(signguard.CodeIdentityNotAllowed)+": "+method)
		// The answer is the same as for what doesn't exist, so it gives nothing away.
		if method == "tools/call" {
			return nil, invalidParams(unknownTool)
		}
		return nil, invalidParams(notFound)
	}
	if cancelled, ok := r.GetParams().(*mcp.CancelledParams); ok && cancelled != nil {
		v.host.cancelledLate(ctx, r.GetSession(), cancelled.RequestID)
	}
	inFlight := a.inFlight.Add(1)
	defer a.inFlight.Add(-1)
	if inFlight > maxInFlight && r.GetID().IsValid() { // a notification passes, since it may cancel a call
		v.host.refused(ctx, v, "too many calls in flight")
		message := fmt.Sprintf("%d calls are in flight already; wait for one to end", maxInFlight)
		return nil, &jsonrpc.Error{Code: codeBusy, Message: message}
	}
	if session := r.GetSession(); session.ID() != "" {
		a.use(session, method == "initialize")
	}
	return v.run(ctx, next, method, r)
}

// run calls the handler in a context that tells the guard who is calling, even if the handler doesn't.
func (v *visit) run(ctx context.Context, next mcp.MethodHandler, method string, r mcp.Request) (mcp.Result, error) {
	ctx = caller.With(ctx, caller.Caller{
		Identity: v.Identity, Tool: credentials.Mask(v.tool), Probe: v.Probe != "", Gate: v.host.gate.WhyShut,
	})
	ctx, v.cancel = context.WithCancel(context.WithValue(ctx, visitKey{}, v))
	defer v.cancel()
	defer v.closeForm()

	var result mcp.Result
	var err error
	if v.account().rights == nil {
		result, err = next(ctx, method, r)
	} else {
		result, err = unpaged(ctx, next, method, r) // a cursor names an entry that may be another identity's
	}
	if err != nil && v.asked != nil {
		return v.unanswered().forSDK(), nil
	}
	result, err = v.rewordOutcome(ctx, next, r, result, err)
	if err != nil {
		return nil, err
	}
	v.tailor(result)
	return result, nil
}

// unanswered describes a proposal whose form an older client failed to show, or to answer in time.
func (v *visit) unanswered() *Result {
	if time.Now().Before(v.asked.Expires) {
		return v.host.waiting(v.asked, "The client gave no usable answer to the approval form.")
	}
	return ended(v.asked, signguard.CodeProposalInvalid, "Nobody answered the form in time, and nothing was sent.")
}

// panicked logs and notes a panic, and returns what to tell the client. It logs
// the frames without their arguments, which can be a key's bytes.
func (h *Host) panicked(ctx context.Context, v *visit, cause any) string {
	const ownFrames = 3 // runtime.Callers, this function and the deferred one
	callers := make([]uintptr, 12)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])
	var stack []string
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, fmt.Sprintf("%s:%d", frame.Function, frame.Line))
	}
	said := safetext.Escape(h.mask(fmt.Sprint(cause)), 512)
	h.logger.ErrorContext(ctx, "a handler panicked", "cause", said, "stack", strings.Join(stack, " < "))
	h.refused(ctx, v, "the handler panicked")
	return "the server has a fault, which its log describes"
}
