package node

import (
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
