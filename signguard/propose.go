package signguard

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
)

// Propose checks a request and stores it for [Guard.Execute]. It signs nothing.
// If the request's idempotency key belongs to a pending or executed proposal, it
// returns that one: look at its Status.
func (g *Guard) Propose(ctx context.Context, r Request) (*Proposal, error) {
	c := g.newCall()
	r = fromCaller(ctx, r)
	proposal, err := g.propose(ctx, c, r)
	if repeat, ok := errors.AsType[*journal.Repeat](err); ok {
		c = g.newCall()
		c.warning = repeat.Warning
		r.AskBecause = "it may repeat an earlier request"
		proposal, err = g.propose(ctx, c, r)
	}
	if err != nil {
		return nil, g.recordFailure(ctx, c.failure(), err)
	}
	return proposal, nil
}

// propose runs the pipeline as far as passed. It reserves nothing and adds no floors, since the balances that those
// depend on will have moved by the time that someone approves.
func (g *Guard) propose(ctx context.Context, c *call, r Request) (*Proposal, error) {
	order, err := g.orderFromRequest(ctx, c, r)
	if err != nil {
		return nil, err
	}
	if !r.DryRun {
		earlier, err := g.recall(ctx, r)
		if r.Renewable && r.IdempotencyKey == "" {
			earlier, err = g.recallRenewed(ctx, order.Terms())
		}
		if earlier != nil || err != nil {
			return earlier, err
		}
	}
	passed, err := pass(ctx, order.Ahead(), g.simulation(c))
	if err != nil {
		return nil, err
	}
	if err := g.applyHostRules(ctx, order, passed.Txs()); err != nil {
		return nil, err
	}
	terms, err := g.journal.Terms(ctx, passed)
	if err != nil {
		return nil, err
	}
	if r.DryRun {
		return terms.Proposal(""), g.journal.DryRun(ctx, passed)
	}
	return g.store(ctx, c, r, passed, terms)
}

// store completes the terms, and keeps them in the ledger and their secrets in memory.
func (g *Guard) store(
	ctx context.Context, c *call, r Request, passed stage.Passed, terms rows.Terms,
) (*Proposal, error) {
	key, err := g.idempotency(r)
	if err != nil {
		return nil, err
	}
	var token string
	if terms.Approval == ByToken {
		token = rand.Text()
		terms.TokenDigest = digest.Of([]byte(token))
	}
	terms.Warning = c.warning
	terms.Nonce = rand.Text()
	terms.Expires = g.journal.Now().UTC().Add(c.policy.Approval.Lifetime)
	row, err := g.journal.NewProposal(terms, key)
	if err != nil {
		return nil, err
	}
	if terms.NeedsHeldSecrets {
		secrets := heldSecrets{coSigners: c.keys[1:], bound: c.secrets, expires: terms.Expires}
		if err := g.held.put(row.ID, secrets, g.journal.Now()); err != nil {
			return nil, err
		}
	}
	proposal, err := g.journal.Propose(ctx, passed, row, key)
	if refuse.In(err).Has(CodeBudgetExceeded) && g.settler.Some(ctx) {
		proposal, err = g.journal.Propose(ctx, passed, row, key)
	}
	if err != nil || proposal.ID != row.ID { // it was not stored, perhaps because a racing retry came first
		g.held.drop(row.ID)
		return proposal, err
	}
	if c.digest != g.digest() { // it may have been stored too late to be voided with the others
		g.journal.VoidUnder(ctx, g.scope, c.digest)
		return nil, errVoid("the policy changed while this was being checked")
	}
	proposal.Token = token
	if terms.ExecuteOnApproval && terms.Approval != ByNobody {
		g.watchForApprovals()
	}
	return proposal, nil
}
