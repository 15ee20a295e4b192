package signguard

import (
	"context"
	"errors"

	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
)

// Submit takes a request as far as it can go now: it is [Guard.Propose], and then [Guard.Execute] unless an approval is
// missing. In that case the proposal comes back with [StatusPending] and no error, and a retry under the same
// idempotency key executes it once it is approved. Otherwise its Receipt says what is known.
//
// A sign-only request with no key that needs nobody's approval is signed as [Guard.Sign] does it, after one
// simulation. No proposal is stored then, so the result has no ID.
func (g *Guard) Submit(ctx context.Context, r Request, opts ...Option) (*Proposal, error) {
	c := g.newCall()
	r = fromCaller(ctx, r)
	if r.SignOnly && !r.DryRun && r.Action == "" && r.IdempotencyKey == "" && r.DeliveryKey == "" {
		proposal, err := g.signAtOnce(ctx, c, r)
		if proposal != nil || err != nil {
			return proposal, err
		}
	}
	proposal, err := g.Propose(ctx, r)
	if err != nil || r.DryRun || proposal.Status != StatusPending {
		return proposal, err
	}
	o := g.options(ctx, opts)
	o.asker.Identity = r.Identity
	canAsk := proposal.Approval == ByHost && o.approver != nil || proposal.Approval == ByToken && o.token != ""
	if proposal.Approval != ByNobody && !proposal.Approved && !canAsk {
		return proposal, nil
	}
	if r.Renewable {
		o.renewed = r.Transactions
	}
	return g.finish(ctx, proposal, o)
}

// signAtOnce returns neither a result nor an error if someone must approve.
func (g *Guard) signAtOnce(ctx context.Context, c *call, r Request) (*Proposal, error) {
	order, err := g.orderFromRequest(ctx, c, r)
	var signed journal.Signed
	if err == nil {
		signed, err = g.sign(ctx, c, order)
	}
	if _, mustAsk := errors.AsType[*stage.Unapproved](err); mustAsk {
		return nil, nil
	}
	if err != nil {
		return nil, g.recordFailure(ctx, c.failure(), err)
	}
	terms := order.Terms()
	proposal := terms.Proposal("")
	proposal.Preview = *c.trail.LatestPreview()
	proposal.Approval = ByNobody
	proposal.Receipt = journal.NewReceipt("", "", len(r.Transactions), signed.Attempts(), "")
	proposal.Receipt.Secrets = c.secrets
	proposal.Status = proposal.Receipt.Status
	for i, tx := range signed.Transactions() {
		proposal.Receipt.Outcomes[i].Transaction = tx.Copy()
		proposal.Receipt.Outcomes[i].Bounds = proposal.Preview.Bounds[i]
	}
	return proposal, nil
}

// finish executes a pending proposal. One that needed nobody is withdrawn after an error, since its id is never told.
func (g *Guard) finish(ctx context.Context, proposal *Proposal, o options) (*Proposal, error) {
	receipt, err := g.executeAs(ctx, proposal.ID, o)
	refusal := refuse.In(err)
	switch {
	case err == nil:
		proposal.Receipt = receipt
		proposal.Status = receipt.Status
		return proposal, nil
	case refusal.Has(CodeApprovalRequired):
		return proposal, nil
	case refusal.Has(CodeProposalInvalid): // a racing retry may have executed it
		overtaken, problem := g.Status(ctx, proposal.ID, As(proposal.Identity))
		if problem == nil && overtaken.Receipt != nil {
			return overtaken, nil
		}
	case refusal == nil && proposal.Approval == ByNobody:
		_ = g.Cancel(ctx, proposal.ID, As(proposal.Identity)) // if this fails too, it expires
	}
	return nil, err
}
