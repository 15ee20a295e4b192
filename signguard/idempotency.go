package signguard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/wire"
)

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
	parts := []any{encodeIntent(r.Intent), r.Action, r.SignOnly}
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
	row = p.proposal(key.Proposal)
	if row == nil {
		return nil, false, nil
	}
	if row.Executed {
		return row, !p.neverSigned(row), nil
	}
	_, held := g.held.get(row.id)
	t := &row.terms
	return row, p.status(row) == StatusPending && t.Policy == g.digest && t.TokenDigest == "" && (held || !t.Holds), nil
}

// neverSigned reports whether an executed proposal has ended with no signature, as when its process died in between.
func (p *page) neverSigned(row *proposalRow) bool {
	mayExist := func(a *attempt) bool { return a.Signed || a.Status != StatusFailed }
	return len(row.Attempts) > 0 && !slices.ContainsFunc(p.attempts(row), mayExist)
}

// Recall returns the pending or executed proposal under r's idempotency key, or
// nil. With Tool set, r needs no transactions, so a host can ask before it builds them.
func (g *Guard) Recall(ctx context.Context, r Request) (*Proposal, error) {
	r.Identity = cmp.Or(r.Identity, caller.Of(ctx).Identity)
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
