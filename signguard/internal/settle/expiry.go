package settle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/record"
)

// A node that doesn't find a transaction has proved nothing. Its history can have holes, and two requests to one
// URL can reach two members of a pool. So a proof that a transaction never landed must stand in one reply, or
// verify itself. There are two:
//
//   - A null status from a slot past the expiry, while the node's status cache still covers the whole life of
//     the transaction. Every node keeps that cache whole, since it is how the runtime refuses a replay.
//   - Finalized blocks that cover that life, each naming the one before as its parent, and none holding it.

const (
	statusCacheSlots = 300 // a node keeps at least this many
	blockListSlots   = 1000
)

// lookPastExpiry asks what became of an attempt that no recent status shows, and settles it if that is known.
func (s *Settler) lookPastExpiry(ctx context.Context, a *rows.Attempt) error {
	if a.Nonce { // it never expires, so it can only be found
		_, err := s.askForStatus(ctx, s.nodes[0], a)
		return err
	}
	expiry, err := s.expirySlot(ctx, a)
	if err != nil || expiry == 0 {
		return errors.Join(err, s.freeTurnIfExpired(ctx, a))
	}
	a.Turn = ""
	switch {
	case !a.Signed && a.LocalKey: // no signature leaves the process before it is recorded
		a.Fail("its signature was never recorded, so it was never sent")
	case a.Signature.IsZero():
		a.Settled = true
		a.Error = "its id is not known, so it counts as spent"
	default:
		return s.proveAbsent(ctx, a, expiry)
	}
	return nil
}

// expirySlot returns a finalized slot after which the attempt can't land, or 0 if there is none yet.
func (s *Settler) expirySlot(ctx context.Context, a *rows.Attempt) (uint64, error) {
	if a.LastValid == 0 {
		// The simulation knew its blockhash, so no later one expires sooner.
		_, lastValid, err := s.nodes[0].Blockhash(ctx, a.Simulated)
		if err != nil {
			return 0, err
		}
		a.LastValid = lastValid
	}
	final, slot, err := s.nodes[0].Height(ctx, node.Finalized)
	if err != nil || final <= a.LastValid {
		return 0, err
	}
	return slot, nil
}

// askForStatus searches a node's history, and returns the slot that the node was at.
// That is 0 if the node has seen the transaction, even in a block that is not confirmed.
func (s *Settler) askForStatus(ctx context.Context, n *node.Client, a *rows.Attempt) (absentAt uint64, err error) {
	if a.Signature.IsZero() {
		return 0, nil
	}
	status, slot, err := n.Status(ctx, a.Signature, true)
	if node.Unsupported(err) {
		status, slot, err = n.Status(ctx, a.Signature, false)
	}
	s.learn(a, status)
	if status != nil {
		return 0, err
	}
	return slot, err
}

// proveAbsent releases an expired attempt if no node has it, and one of them proves that it never landed.
func (s *Settler) proveAbsent(ctx context.Context, a *rows.Attempt, expiry uint64) error {
	absentAt := make([]uint64, len(s.nodes))
	var problem error
	for i, n := range s.nodes {
		slot, err := s.askForStatus(ctx, n, a)
		if a.Slot > 0 {
			return nil
		}
		absentAt[i] = slot
		problem = errors.Join(problem, err)
	}
	if problem != nil || slices.Min(absentAt) < expiry {
		return problem
	}
	if !a.WalletPaysFee {
		a.Settled = true
		a.Error = "its fee payer may have sent it under another id, so it counts as spent"
		return nil
	}
	for i, n := range s.nodes {
		proved, err := s.askForProof(ctx, n, a, absentAt[i])
		if proved {
			a.Fail("it expired without landing, and cost nothing")
		}
		if proved || a.Slot > 0 {
			return nil
		}
		problem = errors.Join(problem, err)
	}
	a.Expired = true
	a.Status = record.StatusUnknown
	a.Error = "it can't land any more, but no node can prove that it didn't, so it counts as spent; " +
		"an operator who has checked can free its budget with signguard release"
	return problem
}

// askForProof reports whether a node proves that the attempt never landed. absentAt is the slot of its null status.
func (s *Settler) askForProof(ctx context.Context, n *node.Client, a *rows.Attempt, absentAt uint64) (bool, error) {
	start, err := n.HistoryStart(ctx)
	switch {
	case err != nil && !node.Unsupported(err):
		return false, err
	case start > a.Simulated: // it has no blocks from then, and was not there to see them
		return false, nil
	case absentAt < a.Simulated+statusCacheSlots:
		return true, nil
	}
	proved, err := s.searchBlocks(ctx, n, a)
	if node.Unsupported(err) || errors.Is(err, node.ErrNoBlock) {
		return false, nil
	}
	return proved, err
}

// searchBlocks reads the blocks that could hold the attempt, and reports whether it read them all in vain.
// It notes how far it got, so that the next search starts at the gap that stopped this one.
func (s *Settler) searchBlocks(ctx context.Context, n *node.Client, a *rows.Attempt) (bool, error) {
	searched := max(a.Searched, a.Simulated)
	slots, err := n.Blocks(ctx, searched+1, searched+blockListSlots)
	if err != nil {
		return false, err
	}
	for _, slot := range slots {
		block, err := n.Block(ctx, slot)
		if err != nil {
			return false, err
		}
		if slices.Contains(block.Signatures, a.Signature.String()) {
			return false, s.learnFromBlock(ctx, n, a, slot)
		}
		if slot <= searched || block.Parent > searched {
			return false, nil
		}
		searched = slot
		a.Searched = slot
		a.LastValid = min(a.LastValid, block.Height+node.BlockhashLife) // its blockhash is older than this block
		if block.Height > a.LastValid {
			return true, nil
		}
	}
	return false, nil
}

// learnFromBlock settles on a transaction that a finalized block holds, though no status showed it.
func (s *Settler) learnFromBlock(ctx context.Context, n *node.Client, a *rows.Attempt, slot uint64) error {
	meta, err := n.Landed(ctx, a.Signature)
	if err == nil && meta.Err == nil {
		err = errors.New("RPC node: getTransaction: the reply lacks the outcome")
	}
	if err != nil {
		return fmt.Errorf("the block at slot %d holds the transaction: %w", slot, err)
	}
	s.learn(a, &node.Status{Slot: slot, Err: meta.Err, Level: node.Finalized})
	return nil
}
