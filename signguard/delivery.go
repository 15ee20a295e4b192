package signguard

import (
	"cmp"
	"context"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/record"
)

// A Delivery says whether a requester has been told its proposal's outcome.
type Delivery = record.Delivery

// The states of a [Delivery].
const (
	NotDelivered   = record.NotDelivered
	MaybeDelivered = record.MaybeDelivered
	Delivered      = record.Delivered
)

// Undelivered returns a proposal of the last day under r's [Request.DeliveryKey], if it was executed or needs nobody's
// approval, and is [NotDelivered]. Otherwise it returns nil. A host that gets one answers with that, since r may be a
// retry that would pay again. r needs only its identity and that key.
func (g *Guard) Undelivered(ctx context.Context, r Request) (*Proposal, error) {
	identity := cmp.Or(r.Identity, caller.Of(ctx).Identity)
	id, err := g.journal.Undelivered(ctx, rows.UndeliveredOf(g.scope, identity, r.DeliveryKey), g.digest())
	if err != nil || id == "" {
		return nil, g.redactor.Error(err)
	}
	return g.Status(ctx, id, As(identity))
}

// SetDelivery notes whether a proposal's requester has been told its outcome. It is tried even if ctx has ended.
func (g *Guard) SetDelivery(ctx context.Context, id string, state Delivery, opts ...Option) error {
	return g.redactor.Error(g.journal.SetDelivery(ctx, id, g.options(ctx, opts).asker, state))
}
