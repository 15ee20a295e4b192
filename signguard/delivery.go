package signguard

import (
	"cmp"
	"context"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// Undelivered returns a proposal of the last day under r's [Request.DeliveryKey], if it was executed or needs nobody's
// approval, and its requester has not been told its outcome. Otherwise it returns nil. A host that gets one answers
// with that, since r may be a retry that would pay again. r needs only its identity and that key.
func (g *Guard) Undelivered(ctx context.Context, r Request) (*Proposal, error) {
	identity := cmp.Or(r.Identity, caller.Of(ctx).Identity)
	id, err := g.journal.Undelivered(ctx, rows.UndeliveredOf(g.scope, identity, r.DeliveryKey), g.digest)
	if err != nil || id == "" {
		return nil, g.redactor.Error(err)
	}
	return g.Status(ctx, id, As(identity))
}

// SetDelivered notes that a proposal's requester has been told its outcome, or takes that back.
// It is tried even if ctx has ended.
func (g *Guard) SetDelivered(ctx context.Context, id string, delivered bool, opts ...Option) error {
	return g.redactor.Error(g.journal.SetDelivered(ctx, id, g.options(ctx, opts).asker, delivered))
}
