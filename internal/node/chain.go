package node

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
)

// Genesis returns the hash that identifies the node's cluster.
func (c *Client) Genesis(ctx context.Context) (solana.Hash, error) {
	hash, err := must[Key](ctx, c, "getGenesisHash")
	return solana.Hash(hash), err
}

// Rent returns the rent-exempt minimum for an account with size bytes of data.
func (c *Client) Rent(ctx context.Context, size uint64) (uint64, error) {
	return must[uint64](ctx, c, "getMinimumBalanceForRentExemption", size)
}

// Fee returns the network fee of a message, whose blockhash must be live.
func (c *Client) Fee(ctx context.Context, message []byte, minSlot uint64) (uint64, error) {
	encoded := base64.StdEncoding.EncodeToString(message)
	fee, _, err := atSlot[uint64](ctx, c, minSlot, "getFeeForMessage", encoded, At{Confirmed, minSlot})
	if err != nil {
		return 0, err
	}
	return *fee, nil
}

// BlockhashLife is how many blocks a blockhash is valid for.
const BlockhashLife = 150

// A Blockhash is valid up to the block height LastValid. Every node knows it from Slot on.
type Blockhash struct {
	Hash            solana.Hash
	LastValid, Slot uint64
}

// Blockhash returns the latest blockhash.
func (c *Client) Blockhash(ctx context.Context, minSlot uint64) (Blockhash, error) {
	return c.latest(ctx, At{Confirmed, minSlot})
}

func (c *Client) latest(ctx context.Context, at At) (Blockhash, error) {
	const method = "getLatestBlockhash"
	latest, slot, err := atSlot[struct {
		Hash      Key    `json:"blockhash"`
		LastValid uint64 `json:"lastValidBlockHeight"`
	}](ctx, c, at.MinSlot, method, at)
	if err != nil {
		return Blockhash{}, err
	}
	if latest.Hash == (Key{}) || latest.LastValid == 0 {
		return Blockhash{}, incomplete(method, "the blockhash or its last valid height")
	}
	return Blockhash{Hash: solana.Hash(latest.Hash), LastValid: latest.LastValid, Slot: slot}, nil
}

// Height returns a block height and its slot. Both come from one reply,
// since two could come from two members of a pool.
func (c *Client) Height(ctx context.Context, commitment string) (height, slot uint64, err error) {
	const method = "getEpochInfo"
	info, err := must[struct {
		Height *uint64 `json:"blockHeight"`
		Slot   *uint64 `json:"absoluteSlot"`
	}](ctx, c, method, At{Commitment: commitment})
	if Unsupported(err) {
		latest, err := c.latest(ctx, At{Commitment: commitment})
		return amount.Sub(latest.LastValid, BlockhashLife), latest.Slot, err
	}
	if err != nil {
		return 0, 0, err
	}
	if info.Height == nil || info.Slot == nil {
		return 0, 0, incomplete(method, "the block height or its slot")
	}
	return *info.Height, *info.Slot, nil
}

// HistoryStart returns the first slot that the node can still search.
func (c *Client) HistoryStart(ctx context.Context) (uint64, error) {
	return must[uint64](ctx, c, "getFirstAvailableBlock")
}

// Send queues a signed transaction. Success doesn't mean that it will land.
// There is no preflight: the caller has just simulated these bytes.
func (c *Client) Send(ctx context.Context, tx []byte) error {
	_, err := must[string](ctx, c, "sendTransaction", base64.StdEncoding.EncodeToString(tx),
		map[string]any{"encoding": "base64", "skipPreflight": true, "preflightCommitment": Confirmed})
	return err
}

// A Status says where a transaction is on the chain.
type Status struct {
	Slot  uint64          `json:"slot"`
	Err   json.RawMessage `json:"err"`
	Level string          `json:"confirmationStatus"`
}

// Confirmed reports whether the cluster has voted for the transaction's block.
func (s *Status) Confirmed() bool { return s != nil && (s.Level == Confirmed || s.Level == Finalized) }

// Failed reports whether the transaction failed; Err then says why.
func (s *Status) Failed() bool { return string(s.Err) != "null" }

// MaxStatuses is how many signatures a node takes in one request.
const MaxStatuses = 256

// Statuses has nil for each signature that the node doesn't know. It also returns the slot that the node is at.
func (c *Client) Statuses(ctx context.Context, ids []solana.Signature, history bool) ([]*Status, uint64, error) {
	const method = "getSignatureStatuses"
	config := map[string]bool{"searchTransactionHistory": history}
	list, slot, err := atSlot[[]*Status](ctx, c, 0, method, ids, config)
	if err != nil {
		return nil, 0, err
	}
	lacksOutcome := func(s *Status) bool { return s != nil && s.Err == nil }
	if len(*list) != len(ids) || slices.ContainsFunc(*list, lacksOutcome) {
		return nil, 0, incomplete(method, "an outcome")
	}
	return *list, slot, nil
}

// Landed returns the fee and balances of a confirmed transaction.
func (c *Client) Landed(ctx context.Context, id solana.Signature) (*Meta, error) {
	const method = "getTransaction"
	reply, err := must[struct {
		Meta *Meta `json:"meta"`
	}](ctx, c, method, id.String(), map[string]any{
		"encoding": "base64", "commitment": Confirmed, "maxSupportedTransactionVersion": 1,
	})
	if err != nil {
		return nil, err
	}
	m := reply.Meta
	if m == nil || m.Fee == nil || len(m.PreBalances) == 0 || len(m.PreBalances) != len(m.PostBalances) ||
		m.PreTokenBalances == nil || m.PostTokenBalances == nil {
		return nil, incomplete(method, "the fee or the balances")
	}
	return m, m.checkTokenBalances(method)
}
