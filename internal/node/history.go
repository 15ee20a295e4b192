package node

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/gagliardetto/solana-go"
)

// KeepsHistory reports whether the node will search for a transaction that has left its status cache.
// Of a pool, it tells only about the member that answers.
func (c *Client) KeepsHistory(ctx context.Context) (bool, error) {
	unknown := []solana.Signature{{1}}
	search := map[string]bool{"searchTransactionHistory": true}
	_, _, err := atSlot[[]json.RawMessage](ctx, c, 0, "getSignatureStatuses", unknown, search)
	if Unsupported(err) {
		return false, nil
	}
	return err == nil, err
}

// A Mention is a confirmed transaction that names an address.
type Mention struct {
	ID solana.Signature `json:"signature"`
	Status
}

// Mentions lists up to limit transactions that name an address, the newest first, from before an id unless that is
// zero. A node may leave any out, so the list never shows that something didn't happen.
func (c *Client) Mentions(
	ctx context.Context, address solana.PublicKey, before solana.Signature, limit int,
) ([]Mention, error) {
	const method = "getSignaturesForAddress"
	config := map[string]any{"commitment": Confirmed, "limit": limit}
	if !before.IsZero() {
		config["before"] = before.String()
	}
	list, err := must[[]Mention](ctx, c, method, address.String(), config)
	if err != nil {
		return nil, err
	}
	for i, m := range list {
		if m.Err == nil || m.Slot == 0 || i >= limit {
			return nil, incomplete(method, "an outcome")
		}
		list[i].Level = cmp.Or(m.Level, Confirmed)
	}
	return list, nil
}
