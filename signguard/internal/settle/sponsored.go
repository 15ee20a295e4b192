package settle

import (
	"context"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// A transaction's id is its fee payer's signature. When another party pays the fee, that party can make any number
// of ids, and need not tell any. But the message lands at most once, and an id shows by itself whether it is a
// signature of that message. So the ids of the wallet's latest transactions are tried, which finds a payment soon.
// A node can leave some out of that list, so only the blocks of the attempt's whole life prove that it never landed.

const (
	firstMentions = 100
	moreMentions  = 1000
	maxMentions   = 3000 // anyone can lengthen the list

	// fewSought is how many attempts are tried against every id of a block. That takes a tenth of a second for each
	// attempt and full block. For more it is cheaper to download who signed what.
	fewSought = 3
)

// idTestOf returns nil unless another party pays the attempt's fee, and its ids can be recognized.
func idTestOf(a *rows.Attempt) *wire.IDTest {
	if a.Message == nil || digest.Of(a.Message) != a.ID {
		return nil
	}
	return wire.NewIDTest(a.Payer, a.Message)
}

// findAmongMentions learns an attempt's id and outcome, if they are among the wallet's latest transactions.
func (s *Settler) findAmongMentions(ctx context.Context, v *survey, n *node.Client, a *rows.Attempt) error {
	test := idTestOf(a)
	if test == nil {
		return nil
	}
	mentions, err := v.mentions(ctx, n, s.wallet)
	for _, m := range slices.Backward(mentions) {
		_, isTaken := v.recognized.Load(m.ID)
		if isTaken || m.Slot < a.Simulated || !m.Confirmed() || !test.Matches(m.ID) {
			continue
		}
		v.recognized.Store(m.ID, true)
		a.Signature = m.ID
		s.learn(a, &m.Status)
		return nil
	}
	return err
}

// mentions lists the wallet's transactions since the oldest attempt that is sought. It may return some with an error.
func (v *survey) mentions(ctx context.Context, n *node.Client, wallet solana.PublicKey) ([]node.Mention, error) {
	return once(v.answers, question{node: n, what: "mentions"}, func() (all []node.Mention, _ error) {
		var before solana.Signature
		for limit := firstMentions; len(all) < maxMentions; limit = moreMentions {
			page, err := n.Mentions(ctx, wallet, before, limit)
			all = append(all, page...)
			if len(page) < limit || page[limit-1].Slot < slices.Min(v.sought) {
				return all, err
			}
			before = page[limit-1].ID
		}
		return all, nil
	})
}

// askSponsoredWitness returns the slot of the expiry, unless a URL shows the attempt. Its list adds nothing to a proof
// by blocks, so an error counts only where a second node is there to contradict the first.
func (s *Settler) askSponsoredWitness(
	ctx context.Context, v *survey, endpoint *node.Client, a *rows.Attempt, expiry uint64,
) (uint64, error) {
	err := s.findAmongMentions(ctx, v, endpoint, a)
	if a.Slot > 0 || err != nil && len(s.nodes) > 1 && !node.Unsupported(err) {
		return 0, err
	}
	return expiry, nil
}

// searchSponsored is [Settler.searchBlock] for an attempt whose id is not known.
func (s *Settler) searchSponsored(
	ctx context.Context, v *survey, n *node.Client, a *rows.Attempt, slot uint64,
) (block, solana.Signature, error) {
	b, err := once(v.blocks, question{n, "ids", slot}, func() (block, error) {
		return v.candidates(ctx, n, slot, s.wallet)
	})
	if err != nil {
		return block{}, solana.Signature{}, err
	}
	found := slices.IndexFunc(b.ids, idTestOf(a).Matches)
	if found < 0 {
		return b, solana.Signature{}, ctx.Err()
	}
	return b, b.ids[found], nil
}

// candidates returns a block with the ids of at least all the transactions that the wallet has signed.
func (v *survey) candidates(ctx context.Context, n *node.Client, slot uint64, wallet solana.PublicKey) (block, error) {
	var whole *node.Block
	var err error
	if v.soughtAt(slot) > fewSought {
		whole, err = n.BlockSignedBy(ctx, slot, wallet)
	}
	if whole == nil && !errors.Is(err, node.ErrNoBlock) { // a provider may refuse the larger reply
		whole, err = n.Block(ctx, slot)
	}
	if err != nil {
		return block{}, err
	}
	b := block{parent: whole.Parent, height: whole.Height}
	for _, text := range whole.Signatures {
		id, err := solana.SignatureFromBase58(text)
		if err != nil {
			return block{}, errors.New("RPC node: getBlock: the reply has an id that is no signature")
		}
		b.ids = append(b.ids, id)
	}
	return b, nil
}

// soughtAt counts the attempts that are likely to be looked for in the block at a slot.
func (v *survey) soughtAt(slot uint64) (count int) {
	for _, simulated := range v.sought {
		if simulated < slot && slot <= simulated+likelyLifeSlots {
			count++
		}
	}
	return count
}
