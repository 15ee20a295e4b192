package signguard

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/internal/wire"
)

// Propose checks a request and stores it for [Guard.Execute]. It signs nothing.
// If the request's idempotency key belongs to a pending or executed proposal, it
// returns that one: look at its Status.
func (g *Guard) Propose(ctx context.Context, r Request) (*Proposal, error) {
	j, err := g.newJob(r)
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
	var token string
	if j.Approval, j.Reason = ByNobody, j.whyAsk(legs); j.Reason != "" {
		j.Approval = j.method()
	}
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
	row := &proposalRow{Until: j.Expires.Add(g.retention(r.IdempotencyKey != "")), terms: copyOf(j.terms)}
	if row.Terms, err = json.Marshal(j.terms); err != nil {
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

// A keyRow ties an idempotency key to its proposal.
type keyRow struct {
	Proposal    string    `json:"proposal"`
	Fingerprint string    `json:"fingerprint"`
	Until       time.Time `json:"until"`
}

func (g *Guard) keyRowKey(r Request) string {
	return "key/" + g.scope + "/" + digest(fmt.Appendf(nil, "%q %q", r.Identity, r.IdempotencyKey))
}

// fingerprint is equal for a request and its retry, which may have been built on a newer blockhash.
func fingerprint(r Request) (string, error) {
	if len(r.IdempotencyKey) > maxKeyLength {
		return "", fmt.Errorf("the idempotency key is longer than %d bytes", maxKeyLength)
	}
	if r.Tool != "" {
		return callDigest(r)
	}
	parts := []any{r.Intent, r.Action, r.SignOnly}
	for _, tx := range r.Transactions {
		decoded, err := wire.From(tx)
		if err == nil {
			decoded, err = decoded.WithBlockhash([32]byte{})
		}
		if err != nil {
			return "", err
		}
		parts = append(parts, decoded.MessageBytes())
	}
	encoded, err := json.Marshal(parts)
	return digest(encoded), err
}

// earlier finds the proposal under the request's key. It is usable if it was
// executed or still can be; one that ended with nothing signed frees its key for a retry.
func (g *Guard) earlier(p *page, r Request) (row *proposalRow, usable bool, err error) {
	if r.IdempotencyKey == "" {
		return nil, false, nil
	}
	same, err := fingerprint(r)
	var key keyRow
	if err != nil || !p.Get(g.keyRowKey(r), &key) {
		return nil, false, err
	}
	if key.Fingerprint != same {
		return nil, false, refuse(CodeIdempotencyConflict, "this idempotency key was used for another request; use a new key for a new payment")
	}
	if row = p.proposal(key.Proposal); row == nil || row.Executed {
		return row, row != nil, nil
	}
	_, held := g.held.get(row.id)
	t := &row.terms
	return row, p.status(row) == StatusPending && t.Policy == g.digest && t.TokenDigest == "" && (held || !t.Holds), nil
}

// Recall returns the pending or executed proposal under r's idempotency key, or
// nil. With Tool set, r needs no transactions, so a host can ask before it builds them.
func (g *Guard) Recall(ctx context.Context, r Request) (*Proposal, error) {
	proposal, err := g.recall(ctx, r)
	if err != nil {
		return nil, g.failed(ctx, &Record{Wallet: g.scope, Identity: g.clean(r.Identity, 64), Tool: g.clean(r.Tool, 128)}, err, nil)
	}
	return proposal, nil
}

func (g *Guard) recall(ctx context.Context, r Request) (*Proposal, error) {
	if r.IdempotencyKey == "" {
		return nil, nil
	}
	var id string
	err := g.view(ctx, func(p *page) error {
		row, usable, err := g.earlier(p, r)
		if usable {
			id = row.id
		}
		return err
	})
	if err != nil || id == "" {
		return nil, err
	}
	return g.Status(ctx, id, As(r.Identity))
}
