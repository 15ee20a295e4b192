package settle

import (
	"context"
	"errors"
	"time"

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
//
// Where another party pays the fee, only the second will do: see sponsored.go.
//
// Where a node has fallback URLs, all of one proof comes from one of them.

const (
	statusCacheSlots = 300 // a node keeps at least this many
	// likelyLifeSlots is the life of a blockhash, if no more than a sixth of the slots are skipped.
	likelyLifeSlots = 180
	// fallbackTimeout keeps a URL that hangs from using up the time in which another's status is a proof.
	fallbackTimeout = 5 * time.Second
)

// lookPastExpiry asks what became of an attempt that no recent status shows, and settles it if that is known.
func (s *Settler) lookPastExpiry(ctx context.Context, v *survey, a *rows.Attempt) error {
	if a.Nonce { // it never expires, so it can only be found
		_, err := s.askForStatus(ctx, v, s.nodes[0], a)
		return err
	}
	expiry, err := expirySlot(ctx, v, s.nodes[0], a)
	if err != nil || expiry == 0 {
		return errors.Join(err, s.letGoIfExpired(ctx, v, a))
	}
	a.LetGo()
	switch {
	case !a.Signed && a.LocalKey: // no signature leaves the process before it is recorded
		a.Fail("its signature was never recorded, so it was never sent")
	case a.Signature.IsZero() && idTestOf(a) == nil:
		a.Settled = true
		a.Error = "its id is not known, so it counts as spent"
	default:
		return s.proveAbsent(ctx, v, a)
	}
	return nil
}

// letGoIfExpired doesn't wait for proof: if the guess is wrong, a floor fails, and no more is lost than a fee.
// Of a transaction that someone else sends, LastValid can be far too late, so its age counts too.
func (s *Settler) letGoIfExpired(ctx context.Context, v *survey, a *rows.Attempt) error {
	if !a.HoldsWallet() {
		return nil
	}
	confirmed, err := v.tip(ctx, s.nodes[0], node.Confirmed)
	isPast := a.LastValid > 0 && confirmed.height > a.LastValid
	isOld := a.SignOnly && confirmed.slot > a.Simulated+likelyLifeSlots
	if err == nil && (isPast || isOld) {
		a.LetGo()
	}
	return err
}

// expirySlot returns a finalized slot after which the attempt can't land, or 0 if the node knows of none yet.
func expirySlot(ctx context.Context, v *survey, n *node.Client, a *rows.Attempt) (uint64, error) {
	isFirstLook := a.LastValid == 0
	if isFirstLook {
		lastValid, err := v.lastValid(ctx, n)
		if err != nil {
			return 0, err
		}
		a.LastValid = lastValid
	}
	final, err := v.tip(ctx, n, node.Finalized)
	if err == nil && isFirstLook && final.slot > a.Simulated+node.BlockhashLife {
		a.LastValid = min(a.LastValid, lastValidByBlocks(ctx, v, n, a))
	}
	if err != nil || final.height <= a.LastValid {
		return 0, err
	}
	return final.slot, nil
}

// lastValidByBlocks dates the expiry of an attempt that is first asked about late, when the latest blockhash would put
// it a whole life further on. Its blockhash is older than any block after its simulation.
func lastValidByBlocks(ctx context.Context, v *survey, n *node.Client, a *rows.Attempt) uint64 {
	slots, err := v.blocksAfter(ctx, n, a.Simulated)
	if err != nil || len(slots) == 0 {
		return a.LastValid
	}
	next, err := v.block(ctx, n, slots[0])
	if err != nil {
		return a.LastValid
	}
	return next.height + node.BlockhashLife - 1
}

// askForStatus searches a node's history, and returns the slot that the node was at.
// That is 0 if the node has seen the transaction, even in a block that is not confirmed.
func (s *Settler) askForStatus(
	ctx context.Context, v *survey, n *node.Client, a *rows.Attempt,
) (absentAt uint64, err error) {
	if a.Signature.IsZero() {
		return 0, nil
	}
	status, slot, err := v.status(ctx, n, a, true)
	if node.Unsupported(err) {
		status, slot, err = v.status(ctx, n, a, false)
	}
	s.learn(a, status)
	if status != nil {
		return 0, err
	}
	return slot, err
}

// A witness is one URL that didn't find an attempt, at a slot by which it knew that to have expired.
type witness struct {
	*node.Client
	absentAt uint64
}

// witnesses asks each of a node's URLs about an attempt, until one has it. Its error counts only if none is a witness.
func (s *Settler) witnesses(
	ctx context.Context, v *survey, n *node.Client, a *rows.Attempt,
) (found []witness, problem error) {
	endpoints := n.Endpoints()
	timeout := node.Timeout
	if len(endpoints) > 1 {
		timeout = fallbackTimeout
	}
	for _, endpoint := range endpoints {
		absentAt, err := s.askWitness(ctx, v, endpoint, a, timeout)
		if a.Slot > 0 {
			return nil, nil
		}
		if absentAt > 0 {
			found = append(found, witness{endpoint, absentAt})
		}
		problem = errors.Join(problem, err)
	}
	return found, problem
}

// askWitness returns the slot at which one URL didn't find the attempt, or 0 unless it knew that to have expired.
func (s *Settler) askWitness(
	ctx context.Context, v *survey, endpoint *node.Client, a *rows.Attempt, timeout time.Duration,
) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	expiry, err := expirySlot(ctx, v, endpoint, a)
	if err != nil || expiry == 0 {
		return 0, err
	}
	if idTestOf(a) != nil {
		return s.askSponsoredWitness(ctx, v, endpoint, a, expiry)
	}
	absentAt, err := s.askForStatus(ctx, v, endpoint, a)
	if err != nil || absentAt < expiry {
		return 0, err
	}
	return absentAt, nil
}

// proveAbsent releases an expired attempt if no node has it, and one of them proves that it never landed.
func (s *Settler) proveAbsent(ctx context.Context, v *survey, a *rows.Attempt) error {
	var all []witness
	var problem error
	isUnanimous := true
	for _, n := range s.nodes {
		found, err := s.witnesses(ctx, v, n, a)
		if a.Slot > 0 {
			return nil
		}
		if len(found) == 0 {
			isUnanimous = false
			problem = errors.Join(problem, err)
		}
		all = append(all, found...)
	}
	if !isUnanimous {
		return problem
	}
	if !a.WalletPaysFee && idTestOf(a) == nil {
		a.Settled = true
		a.Error = "its fee payer may have sent it under another id, so it counts as spent"
		return nil
	}
	for _, w := range all {
		proved, err := s.askForProof(ctx, v, w, a)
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
		"an operator who has checked can release its budget"
	return problem
}

// askForProof reports whether a witness proves that the attempt never landed.
func (s *Settler) askForProof(ctx context.Context, v *survey, w witness, a *rows.Attempt) (bool, error) {
	start, err := v.historyStart(ctx, w.Client)
	switch {
	case err != nil && !node.Unsupported(err):
		return false, err
	case start > a.Simulated: // it has no blocks from then, and was not there to see them
		return false, nil
	case a.WalletPaysFee && w.absentAt < a.Simulated+statusCacheSlots:
		return true, nil
	}
	proved, err := s.searchBlocks(ctx, v, w.Client, a)
	if node.Unsupported(err) || errors.Is(err, node.ErrNoBlock) {
		return false, nil
	}
	return proved, err
}
