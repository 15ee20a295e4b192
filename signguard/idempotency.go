package signguard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

const maxKeyLength = 256

// Recall returns the pending or executed proposal under r's idempotency key, or
// nil. With Tool set, r needs no transactions, so a host can ask before it builds them.
func (g *Guard) Recall(ctx context.Context, r Request) (*Proposal, error) {
	r.Identity = cmp.Or(r.Identity, caller.Of(ctx).Identity)
	proposal, err := g.recall(ctx, r)
	if err != nil {
		failure := &Record{Wallet: g.scope, Identity: g.journal.Clean(r.Identity, 64)}
		failure.Tool = g.journal.Clean(r.Tool, 128)
		return nil, g.recordFailure(ctx, failure, err)
	}
	return proposal, nil
}

// recall asks the chain about an executed proposal too, so that a retry learns what the first call could not.
func (g *Guard) recall(ctx context.Context, r Request) (*Proposal, error) {
	key, err := g.idempotency(r)
	if err != nil || key.RowKey == "" {
		return nil, err
	}
	id, err := g.journal.Recall(ctx, key)
	if err != nil || id == "" {
		return nil, err
	}
	return g.Status(ctx, id, As(r.Identity))
}

// recallRenewed returns the pending proposal that new terms renew, or nil.
func (g *Guard) recallRenewed(ctx context.Context, terms rows.Terms) (*Proposal, error) {
	id, err := g.journal.Renewable(ctx, terms)
	if err != nil || id == "" {
		return nil, err
	}
	return g.Status(ctx, id, As(terms.Identity))
}

// renewal is equal for a request and the same one on another blockhash.
func renewal(r Request) (string, error) {
	messages, err := fingerprint(Request{Transactions: r.Transactions, Intent: r.Intent})
	return digest.Of(fmt.Appendf(nil, "%q %q %q", r.Tool, r.Origin, messages)), err
}

// idempotency describes r's key to the journal. A pending proposal that this guard could never execute doesn't keep
// its key, or every retry would be handed that dead end until it expired.
func (g *Guard) idempotency(r Request) (key journal.Idempotency, err error) {
	if r.DeliveryKey != "" {
		key.Undelivered = rows.UndeliveredOf(g.scope, r.Identity, r.DeliveryKey)
	}
	if r.IdempotencyKey == "" {
		return key, nil
	}
	if len(r.IdempotencyKey) > maxKeyLength {
		return key, badInput{fmt.Errorf("the idempotency key is longer than %d bytes", maxKeyLength)}
	}
	key.RowKey = rows.RetryKey(g.scope, r.Identity, r.IdempotencyKey)
	key.CanExecute = func(row *rows.Proposal) bool {
		_, isHeld := g.held.get(row.ID)
		hasToken := row.Terms.TokenDigest != "" // only the first call got it
		return row.Terms.Policy == g.digest() && !hasToken && (isHeld || !row.Terms.NeedsHeldSecrets)
	}
	key.Fingerprint, err = fingerprint(r)
	return key, err
}

// fingerprint is equal for a request and its retry, which may have been built on a newer blockhash.
// Ledgers store it, so its encoding never changes: a new field of [Intent] must be left out of the JSON unless set.
func fingerprint(r Request) (string, error) {
	if r.Tool != "" {
		return digest.OfCall(r.Tool, r.Arguments)
	}
	parts := []any{r.Intent, r.Action, r.SignOnly}
	for _, tx := range r.Transactions {
		decoded, err := wire.From(tx)
		if err == nil {
			decoded, err = decoded.WithBlockhash(solana.Hash{})
		}
		if err != nil {
			return "", err
		}
		parts = append(parts, decoded.MessageBytes())
	}
	encoded, err := json.Marshal(parts)
	return digest.Of(encoded), err
}
