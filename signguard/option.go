package signguard

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/signsafe/signsafe/internal/caller"
)

// An Option adjusts [Guard.Execute] or [Guard.Status].
type Option func(*options)

type options struct {
	identity string
	approver Approver
	token    string
	call     *Request
	progress func(Outcome)
}

// As names the caller's identity, which must be the proposal's. To any other, the proposal doesn't exist.
// In the context of a handler that package mcpguard serves, the default is whoever called that.
func As(identity string) Option { return func(o *options) { o.identity = identity } }

// ApprovedBy replaces [Config.Approver] for one call. Nil asks nobody.
func ApprovedBy(approver Approver) Option { return func(o *options) { o.approver = approver } }

// WithToken presents [Proposal.Token].
func WithToken(token string) Option { return func(o *options) { o.token = token } }

// ForCall requires the proposal to have been made for this tool and these arguments.
func ForCall(tool string, arguments json.RawMessage) Option {
	return func(o *options) { o.call = &Request{Tool: tool, Arguments: arguments} }
}

// OnProgress calls f each time a transaction is broadcast, perhaps from several goroutines.
func OnProgress(f func(Outcome)) Option { return func(o *options) { o.progress = f } }

func (g *Guard) options(ctx context.Context, list []Option) options {
	o := options{approver: g.approver, progress: func(Outcome) {}}
	for _, apply := range list {
		apply(&o)
	}
	o.identity = cmp.Or(o.identity, caller.Of(ctx).Identity)
	return o
}
