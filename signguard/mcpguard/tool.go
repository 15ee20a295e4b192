package mcpguard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
)

const (
	statusTool  = "proposal_status"
	confirmTool = "confirm_proposal"
	cancelTool  = "cancel_proposal"
)

// AddTool adds a tool that spends. build returns the transactions and their
// intent; the host fills in the request's identity, tool, arguments and
// idempotency key, and does the rest. A [signguard.Refusal] from build, such as
// [BadArgument], keeps its codes. The result is a [Result].
//
// Unless the tool has an input schema, it is In's, where a solana.PublicKey is
// an address. It gains an optional idempotency_key and execute_on_approval, and admits nothing unknown.
// build runs once for a proposal: not again for the approval, nor for a retry with the same key.
// A retry with no key gets the earlier result too, if that never reached the caller.
//
// Like [mcp.AddTool], it panics on a tool that can never work. That includes one
// with an argument whose name suggests a key, a path, an endpoint or a policy.
func AddTool[In any](h *Host, tool *mcp.Tool, build func(ctx context.Context, in In) (signguard.Request, error)) {
	addSpending(h, tool, func(c *call, in In) (signguard.Request, error) { return build(c.ctx, in) })
}

func addSpending[In any](
	h *Host, tool *mcp.Tool, build func(c *call, in In) (signguard.Request, error), allowedArguments ...string,
) {
	t := spending(*tool)
	schema, err := inputSchema[In](t.InputSchema, allowedArguments...)
	if err == nil {
		schema.Properties[keyArgument] = &jsonschema.Schema{
			Type: "string", MaxLength: new(256),
			Description: "A name for this payment, unique to it. " +
				"A retry with the same name and arguments can't pay twice.",
		}
	}
	if _, actsItself := h.sequels.tools.Load(t.Name); err == nil && !actsItself {
		schema.Properties[onApprovalArgument] = &jsonschema.Schema{
			Type: "boolean", Description: "If an operator must approve, send it as soon as they have, with no further call.",
		}
	}
	add(h, t, schema, err, func(c *call, in In, key string) *mcp.CallToolResult {
		return c.propose(key, func() (signguard.Request, error) { return build(c, in) })
	})
}

// spending marks a tool as what it is, whatever its author said.
func spending(t mcp.Tool) mcp.Tool {
	hints := mcp.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(true)}
	if t.Annotations != nil {
		hints.Title = t.Annotations.Title
	}
	meta := mcp.Meta{}
	maps.Copy(meta, t.Meta)
	meta[evidence.GuardedKey] = true
	t.Annotations = &hints
	t.Meta = meta
	return t
}

// A call is one run of a guarded tool's handler. An approval takes two: the question and the answer.
type call struct {
	*visit
	ctx     context.Context
	wanted  context.Context // it ends if the client cancels, but not when the call's time is up
	request *mcp.CallToolRequest
	digest  string // of the tool and its arguments
	// deliveryKey is equal for the calls of one identity that mean the same, whatever their idempotency keys.
	deliveryKey string
	onApproval  bool // see [signguard.Request.ExecuteOnApproval]
	then        Then // set once a tool of [AddToolThen] has built its request
}

// A toolFunc handles a call whose arguments fit the schema. key is its idempotency key, if any.
type toolFunc[In any] func(c *call, in In, key string) *mcp.CallToolResult

// add registers a tool of ours. It panics if err, which comes from making the schema, is not nil.
func add[In any](h *Host, t mcp.Tool, schema *jsonschema.Schema, err error, run toolFunc[In]) {
	var resolved *jsonschema.Resolved
	if err == nil {
		resolved, err = schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	}
	if err != nil {
		panic(fmt.Sprintf("mcpguard: tool %q: %v", t.Name, err))
	}
	t.InputSchema = schema
	t.OutputSchema = resultSchema()
	h.server.AddTool(&t, func(wanted context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithTimeout(wanted, h.options.Wait)
		defer cancel()
		return run.handle(&call{visit: h.visitOf(request), ctx: ctx, wanted: wanted, request: request}, resolved), nil
	})
}

// handle checks a call's arguments. Then it runs the tool, unless the call brings the answer to a form.
func (run toolFunc[In]) handle(c *call, schema *jsonschema.Resolved) *mcp.CallToolResult {
	c.closeForm()
	params := c.request.Params
	var err error
	c.digest, err = digest.OfCall(params.Name, params.Arguments) // it also limits their size
	if err != nil {
		return c.refuse(err, CodeInvalidArguments)
	}
	in, read, err := decode[In](schema, params.Arguments)
	if err != nil {
		return c.refuse(err, CodeInvalidArguments)
	}
	c.deliveryKey = c.Identity + " " + params.Name + " " + read.digest
	c.onApproval = read.onApproval

	var answer *mcp.CallToolResult
	if params.RequestState != "" || len(params.InputResponses) > 0 {
		answer = c.answered()
	} else {
		answer = run(c, in, read.key)
	}
	if c.Probe == "" {
		c.handOver(answer)
	}
	return answer
}

// refuse ends a call for a reason that the guard has not recorded.
func (c *call) refuse(err error, code signguard.Code) *mcp.CallToolResult {
	r := refusalOf(err, code)
	first := r.Violations[0]
	if first.Code == CodeToolFailed { // it may quote a third party
		message := safetext.Escape(c.host.mask(first.Message), 512)
		r = refusal(first.Code, message)
	}
	c.host.refused(c.ctx, c.visit, string(first.Code)+": "+first.Message)
	return r.forSDK()
}

// failLookup ends a call whose proposal could not be read.
func (c *call) failLookup(err error) *mcp.CallToolResult {
	r := notLookedUp(err)
	if r.Status == signguard.StatusRefused {
		return c.refuse(err, CodeCouldNotCheck)
	}
	return r.forSDK()
}

// propose builds and proposes a request, unless it repeats an earlier one. A probe's is a dry run.
func (c *call) propose(key string, build func() (signguard.Request, error)) *mcp.CallToolResult {
	if c.Probe != "" {
		return c.proposeAnew(key, build)
	}
	earlier, err := c.host.guard.Recall(c.ctx, c.label(signguard.Request{}, key))
	if err != nil {
		return notLookedUp(err).forSDK()
	}
	if earlier != nil {
		return c.advance(earlier, "")
	}
	if key != "" {
		return c.proposeAnew(key, build)
	}
	isBeside, leave := c.enter()
	defer leave()
	earlier, err = c.host.guard.Undelivered(c.ctx, c.label(signguard.Request{}, key))
	switch {
	case err != nil:
		return notLookedUp(err).forSDK()
	case earlier != nil && !isBeside:
		return c.answerRepeat(earlier)
	}
	return c.proposeAnew(key, build)
}

// label says in a request whose call it comes from.
func (c *call) label(r signguard.Request, key string) signguard.Request {
	r.Identity = c.Identity
	r.Tool = c.request.Params.Name
	r.Arguments = c.labelled()
	r.IdempotencyKey = key
	r.DeliveryKey = c.deliveryKey
	r.ExecuteOnApproval = r.ExecuteOnApproval || c.onApproval && !r.SignOnly
	return r
}

// proposeAnew leaves it to the guard to ask a person, if the request may still be a repeat.
func (c *call) proposeAnew(key string, build func() (signguard.Request, error)) *mcp.CallToolResult {
	var r signguard.Request
	err := c.survive(func() (err error) {
		r, err = build()
		return err
	})
	if err == nil && len(r.Transactions) == 0 {
		if c.then != nil {
			return c.actForFree().forSDK()
		}
		err = errors.New("the tool built no transaction")
	}
	if err != nil {
		return c.refuse(err, CodeToolFailed)
	}
	r.DryRun = r.DryRun || c.Probe != ""
	proposal, err := c.store(c.label(r, key))
	switch {
	case err != nil:
		return refusalOf(err, CodeCouldNotCheck).forSDK()
	case r.DryRun:
		return dryRun().about(proposal).forSDK()
	}
	return c.advance(proposal, "")
}

// labelled returns the arguments as the guard binds and records them.
func (c *call) labelled() json.RawMessage {
	return json.RawMessage(credentials.Mask(string(c.request.Params.Arguments)))
}

// survive turns a panic in a tool's own code into an error.
func (c *call) survive(run func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = errors.New(c.host.panicked(c.ctx, c.visit, cause))
		}
	}()
	return run()
}

func dryRun() *Result {
	return refusal(CodeDryRun, "This passes every check, but a dry run is never executed.")
}
