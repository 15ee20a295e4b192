// Package caller carries, in a context, who made the request that is being served. A way in such as mcpguard puts
// it there, and the guard reads it, so that a handler can't sign for more than its caller may by calling the
// guard directly. Code outside this module can neither set nor remove it.
package caller

import "context"

// A Caller is who made a request.
type Caller struct {
	// Identity is a name in the policy, or empty for the host's own user.
	Identity string
	// Tool is the tool that was called, if any.
	Tool string
	// Probe marks a canary's request, for which no transaction is signed.
	Probe bool
	// Gate returns why nothing may be spent unattended, or "".
	Gate func(context.Context) string
}

type key struct{}

// With returns a context that carries c.
func With(ctx context.Context, c Caller) context.Context { return context.WithValue(ctx, key{}, c) }

// Of returns the context's caller. Outside a request that is the host itself, with no gate.
func Of(ctx context.Context) Caller {
	c, ok := ctx.Value(key{}).(Caller)
	if !ok {
		c.Gate = func(context.Context) string { return "" }
	}
	return c
}

type operatorKey struct{}

// AsOperator returns a context that names, for the audit record, the operator on whose word a policy changes.
func AsOperator(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, operatorKey{}, name)
}

// Operator returns that name, or "".
func Operator(ctx context.Context) string {
	name, _ := ctx.Value(operatorKey{}).(string)
	return name
}
