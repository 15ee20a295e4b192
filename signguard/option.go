package signguard

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal"
)

// An Option adjusts [Guard.Execute], [Guard.Submit], [Guard.Status] or [Guard.Cancel].
type Option func(*options)

type options struct {
	asker    journal.Asker
	approver Approver
	token    string
	progress func(Outcome)
	renewed  []*solana.Transaction // see [Request.Renewable]
	onLatest bool
}

// As names the caller's identity, which must be the proposal's. To any other, the proposal doesn't exist.
// In the context of a handler that package mcpguard serves, the default is whoever called that.
func As(identity string) Option { return func(o *options) { o.asker.Identity = identity } }

// ApprovedBy replaces [Config.Approver] for one call. Nil asks nobody.
func ApprovedBy(approver Approver) Option { return func(o *options) { o.approver = approver } }

// WithToken presents [Proposal.Token].
func WithToken(token string) Option { return func(o *options) { o.token = token } }

// ForCall requires the proposal to have been made for this tool and these arguments.
func ForCall(tool string, arguments json.RawMessage) Option {
	isCall := func(stored string) bool {
		call, err := digest.OfCall(tool, arguments)
		return err == nil && call == stored
	}
	return func(o *options) { o.asker.IsCall = isCall }
}

// OnLatestBlockhash has a [Request.Renewable] proposal that needed an approval signed on the node's latest blockhash,
// however long that approval took. Another party's signature doesn't survive that.
func OnLatestBlockhash() Option { return func(o *options) { o.onLatest = true } }

// OnProgress calls f each time a transaction is broadcast, until the call returns. Sending goes on if f is slow.
func OnProgress(f func(Outcome)) Option { return func(o *options) { o.progress = f } }

// options applies the list to the defaults: the guard's approver, and whoever is being served.
func (g *Guard) options(ctx context.Context, list []Option) options {
	o := options{asker: journal.Asker{Wallet: g.scope}, approver: g.approver, progress: func(Outcome) {}}
	for _, apply := range list {
		apply(&o)
	}
	o.asker.Identity = cmp.Or(o.asker.Identity, caller.Of(ctx).Identity)
	return o
}
