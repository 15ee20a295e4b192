package node

import (
	"context"
	"errors"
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
	const method = "getBlock"
	reply, err := call[struct {
		Parent     *uint64  `json:"parentSlot"`
		Height     *uint64  `json:"blockHeight"`
		Signatures []string `json:"signatures"`
	}](ctx, c, method, slot, map[string]any{
		"commitment": Finalized, "transactionDetails": "signatures", "rewards": false,
		"maxSupportedTransactionVersion": 1,
	})
	switch {
	case hasCode(err, codeCleanedUp, codeBlockNotAvailable, codeSlotSkipped, codeNotInStorage),
		err == nil && reply == nil:
		return nil, ErrNoBlock
	case err != nil:
		return nil, err
	case reply.Parent == nil || reply.Height == nil || reply.Signatures == nil:
		return nil, incomplete(method, "the block's parent, height or signatures")
	}
	return &Block{Parent: *reply.Parent, Height: *reply.Height, Signatures: reply.Signatures}, nil
}
