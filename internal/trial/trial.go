// Package trial lets the local trial give its console a shortcut that no real console may have: a button that puts
// a newly enrolled key in the policy. Code outside this module can't set it.
package trial

import "context"

// An AddKey lists a key for an operator, and returns once the policy has it.
type AddKey func(ctx context.Context, operator, key string) error

type contextKey struct{}

// With returns a context in which a console that is made offers add to whoever enrols.
func With(ctx context.Context, add AddKey) context.Context {
	return context.WithValue(ctx, contextKey{}, add)
}

// Of returns nil outside a trial.
func Of(ctx context.Context) AddKey {
	add, _ := ctx.Value(contextKey{}).(AddKey)
	return add
}
