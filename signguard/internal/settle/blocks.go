package settle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// searchBlocks reads the blocks that could hold the attempt, and reports whether it read them all in vain.
// It notes how far it got, so that the next search starts at the gap that stopped this one.
func (s *Settler) searchBlocks(ctx context.Context, v *survey, n *node.Client, a *rows.Attempt) (bool, error) {
	searched := max(a.Searched, a.Simulated)
	slots, err := v.blocksAfter(ctx, n, searched)
	if err != nil {
		return false, err
	}
	for _, slot := range slots {
		block, id, err := s.searchBlock(ctx, v, n, a, slot)
		if err != nil {
			return false, err
		}
		if !id.IsZero() {
			return false, s.learnFromBlock(ctx, n, a, id, slot)
		}
		if slot <= searched || block.parent > searched {
			return false, nil
		}
		searched = slot
		a.Searched = slot
		a.LastValid = min(a.LastValid, block.height+node.BlockhashLife) // its blockhash is older than this block
		if block.height > a.LastValid {
			return true, nil
		}
	}
	return false, nil
}

// searchBlock returns a block, and the id under which it holds the attempt. That is zero if it doesn't.
func (s *Settler) searchBlock(
	ctx context.Context, v *survey, n *node.Client, a *rows.Attempt, slot uint64,
) (block, solana.Signature, error) {
	if !a.WalletPaysFee {
		return s.searchSponsored(ctx, v, n, a, slot)
	}
	b, err := v.block(ctx, n, slot)
	if err != nil || !slices.Contains(b.hashes, hashOf(a.Signature.String())) {
		return b, solana.Signature{}, err
	}
	return b, a.Signature, nil
}

// learnFromBlock settles on a transaction that a finalized block holds, though no status showed it.
func (s *Settler) learnFromBlock(
	ctx context.Context, n *node.Client, a *rows.Attempt, id solana.Signature, slot uint64,
) error {
	meta, err := n.Landed(ctx, id)
	if err == nil && meta.Err == nil {
		err = errors.New("RPC node: getTransaction: the reply lacks the outcome")
	}
	if err != nil {
		return fmt.Errorf("the block at slot %d holds the transaction: %w", slot, err)
	}
	a.Signature = id
	s.learn(a, &node.Status{Slot: slot, Err: meta.Err, Level: node.Finalized})
	return nil
}
