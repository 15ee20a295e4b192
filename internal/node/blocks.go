package node

import (
	"context"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// ErrNoBlock is the error for a block that the node doesn't have, or that never was.
var ErrNoBlock = errors.New("the node has no such block")

// Blocks lists the finalized blocks that the node has between two slots. It may leave some out.
func (c *Client) Blocks(ctx context.Context, from, to uint64) ([]uint64, error) {
	return must[[]uint64](ctx, c, "getBlocks", from, to, At{Commitment: Finalized})
}

// A Block is a finalized block.
type Block struct {
	Parent, Height uint64
	// Signatures are the ids of its transactions, in base58.
	Signatures []string
}

// Block returns the finalized block at a slot.
func (c *Client) Block(ctx context.Context, slot uint64) (*Block, error) {
	reply, err := c.block(ctx, slot, "signatures")
	if err != nil {
		return nil, err
	}
	if reply.Signatures == nil {
		return nil, incomplete("getBlock", "the block's signatures")
	}
	return &Block{Parent: *reply.Parent, Height: *reply.Height, Signatures: reply.Signatures}, nil
}

// BlockSignedBy returns a finalized block with only the transactions that a key has signed.
// The reply is some thirty times the size of [Client.Block]'s.
func (c *Client) BlockSignedBy(ctx context.Context, slot uint64, signer solana.PublicKey) (*Block, error) {
	reply, err := c.block(ctx, slot, "accounts")
	if err != nil {
		return nil, err
	}
	if reply.Transactions == nil {
		return nil, incomplete("getBlock", "the block's transactions")
	}
	b := &Block{Parent: *reply.Parent, Height: *reply.Height}
	wanted := blockKey{signer.String()}
	for _, entry := range reply.Transactions {
		ids, keys := entry.Transaction.Signatures, entry.Transaction.AccountKeys
		if len(ids) == 0 || len(keys) < len(ids) || slices.Contains(keys, blockKey{}) {
			return nil, incomplete("getBlock", "a transaction's signatures or accounts")
		}
		if slices.Contains(keys[:len(ids)], wanted) {
			b.Signatures = append(b.Signatures, ids[0])
		}
	}
	return b, nil
}

type blockKey struct{ Pubkey string }

type blockReply struct {
	Parent       *uint64 `json:"parentSlot"`
	Height       *uint64 `json:"blockHeight"`
	Signatures   []string
	Transactions []struct {
		Transaction struct {
			Signatures  []string
			AccountKeys []blockKey
		}
	}
}

func (c *Client) block(ctx context.Context, slot uint64, details string) (*blockReply, error) {
	const method = "getBlock"
	reply, err := call[blockReply](ctx, c, method, slot, map[string]any{
		"commitment": Finalized, "transactionDetails": details, "rewards": false, "maxSupportedTransactionVersion": 1,
	})
	switch {
	case hasCode(err, codeCleanedUp, codeBlockNotAvailable, codeSlotSkipped, codeNotInStorage),
		err == nil && reply == nil:
		return nil, ErrNoBlock
	case err != nil:
		return nil, err
	case reply.Parent == nil || reply.Height == nil:
		return nil, incomplete(method, "the block's parent or height")
	}
	return reply, nil
}
