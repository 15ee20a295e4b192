package signguard

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/signsafe/signsafe/internal/books"
)

// Propose checks a request and stores it for [Guard.Execute]. It signs nothing.
// If the request's idempotency key belongs to a pending or executed proposal, it
// returns that one: look at its Status.
func (g *Guard) Propose(ctx context.Context, r Request) (*Proposal, error) {
	r = fromCaller(ctx, r)
	j, err := g.newJob(ctx, r)
	var proposal *Proposal
	if err == nil && !r.DryRun {
		proposal, err = g.recall(ctx, r)
	}
	if err == nil && proposal == nil {
		proposal, err = g.propose(ctx, j, r)
	}
	if err != nil {
		g.held.drop(j.id)
		j.id = ""
		return nil, g.failed(ctx, j.record(""), err, nil)
	}
	return proposal, nil
}

func (g *Guard) propose(ctx context.Context, j *job, r Request) (proposal *Proposal, err error) {
	var legs []*leg
	if len(j.txs) > 0 {
		if legs, err = j.examine(ctx, g.simulation(j, 0, j.refreshes()), j.txs, 0, j.whole(), j.Sequential); err != nil {
			return nil, err
		}
		if err = j.planFloors(legs); err != nil {
			return nil, err
		}
		if err = g.applyRules(ctx, j, legs); err != nil {
			return nil, err
		}
		j.Preview = *j.seen
	}
	if err := g.decideApproval(ctx, j, legs); err != nil {
		return nil, err
	}
	var token string
	if r.DryRun {
		return j.proposal(""), g.update(ctx, func(p *page) error {
			record := j.record(EventNote)
			record.Detail = "a dry run"
			g.recordLimited(p, record)
			return g.checkRoom(p, j, legs)
		})
	}
	if j.Approval == ByToken {
		token = rand.Text()
		j.TokenDigest = digest([]byte(token))
	}
	j.Nonce, j.Expires = rand.Text(), g.now().UTC().Add(g.policy.Approval.Lifetime)
	row := &proposalRow{Until: j.Expires.Add(g.retention(r.IdempotencyKey != ""))}
	if row.Terms, err = json.Marshal(j.terms); err != nil {
		return nil, err
	}
	if row.terms, err = parseTerms(row.Terms); err != nil {
		return nil, err
	}
	row.id = digest(row.Terms)
	if j.id = row.id; j.Holds {
		if err := g.held.put(j, g.now()); err != nil {
			return nil, err
		}
	}
	store := func(p *page) (err error) {
		proposal, err = g.store(p, j, legs, row, r)
		return err
	}
	err = g.update(ctx, store)
	if refusal, _ := errors.AsType[*Refusal](err); refusal.Has(CodeBudgetExceeded) && g.settleSome(ctx) {
		err = g.update(ctx, store)
	}
	switch {
	case err != nil:
		return nil, err
	case proposal.ID == j.id:
		proposal.Token = token
	default: // a racing retry came first
		g.held.drop(j.id)
	}
	return proposal, nil
}

// decideApproval writes into the job's terms who must approve it, and why.
func (g *Guard) decideApproval(ctx context.Context, j *job, legs []*leg) error {
	return g.view(ctx, func(p *page) error {
		n := j.need(legs, p.standing(j, legs))
		j.Approval, j.Reason = n.by, n.reason
		if n.reason == "" {
			j.Approval = ByNobody
		}
		return nil
	})
}

// checkRoom refuses early what a person would be asked about in vain.
func (g *Guard) checkRoom(p *page, j *job, legs []*leg) error {
	if err := p.checkFreeze(); err != nil {
		return err
	}
	return g.checkBudgets(p, j, legs)
}

// store adds the proposal, unless its key has one.
func (g *Guard) store(p *page, j *job, legs []*leg, row *proposalRow, r Request) (*Proposal, error) {
	earlier, usable, err := g.earlier(p, r)
	if err != nil {
		return nil, err
	}
	if usable {
		return p.describe(earlier), nil
	}
	if earlier != nil && p.status(earlier) == StatusPending {
		p.end(earlier, StatusRefused)
	}
	if err := g.checkRoom(p, j, legs); err != nil {
		return nil, err
	}
	open, prefix := 0, j.pendingKey("")
	p.Each(prefix, prefix+books.End, func(key string, value []byte) {
		var expires time.Time
		if p.Decode(key, value, &expires) && !p.Now.After(expires) {
			open++
		} else if abandoned := p.proposal(key[len(prefix):]); abandoned != nil {
			p.end(abandoned, StatusExpired)
		}
	})
	if limit := g.policy.Approval.MaxPending; open >= limit {
		return nil, refuse(CodeTooManyPending, "%d proposals are waiting already; execute them, or let them expire", limit)
	}
	if r.IdempotencyKey != "" {
		var old keyRow
		if row.Key = g.keyRowKey(r); p.Get(row.Key, &old) {
			p.Forget(row.Key, old.Until)
		}
		same, _ := fingerprint(r) // earlier has checked it
		p.Keep(row.Key, keyRow{row.id, same, row.Until}, row.Until)
	}
	p.Keep(proposalKey(row.id), row, row.Until)
	p.Keep(j.pendingKey(row.id), j.Expires, j.Expires)
	g.recordLimited(p, j.record(EventProposed))
	return p.describe(row), nil
}
