package settle

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/cache"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// A survey is one round of questions about up to [node.MaxStatuses] attempts. Whichever of them first needs an answer
// asks for all, so a round takes a few requests however many it covers.
type survey struct {
	ids       []solana.Signature
	simulated uint64 // the latest slot at which one of them was simulated
	// sought has the slots at which those were simulated whose fee another party pays.
	sought []uint64
	// recognized has the ids that have turned out to be theirs.
	recognized sync.Map
	answers    *memo
	// blocks outlasts the survey, since finalized blocks don't change.
	blocks *memo
}

func newSurvey(blocks *memo) *survey { return &survey{answers: newMemo(), blocks: blocks} }

// add must not follow any question.
func (v *survey) add(a *rows.Attempt) {
	v.simulated = max(v.simulated, a.Simulated)
	if a.Message != nil && a.Slot == 0 {
		v.sought = append(v.sought, a.Simulated)
	}
	if !a.Signature.IsZero() && a.Slot == 0 {
		v.ids = append(v.ids, a.Signature)
	}
}

// A question is what one node is asked.
type question struct {
	node *node.Client
	what string
	slot uint64
}

// A memo remembers the latest answers, and errors too.
type memo struct {
	mu      sync.Mutex // makes a lookup and its insertion one step
	answers cache.Map[question, *answer]
}

type answer struct {
	ready chan struct{}
	value any
	err   error
}

func newMemo() *memo {
	m := new(memo)
	m.answers.Max = 1024
	return m
}

// once returns the answer to q. Only the first caller runs ask.
func once[T any](m *memo, q question, ask func() (T, error)) (T, error) {
	m.mu.Lock()
	a, isAsked := m.answers.Get(q)
	if !isAsked {
		a = &answer{ready: make(chan struct{})}
		m.answers.Put(q, a)
	}
	m.mu.Unlock()
	if !isAsked {
		a.value, a.err = ask()
		close(a.ready)
	}
	<-a.ready
	return a.value.(T), a.err
}

// status returns nil if the node doesn't know the attempt, and the slot that the node was at.
func (v *survey) status(
	ctx context.Context, n *node.Client, a *rows.Attempt, history bool,
) (*node.Status, uint64, error) {
	type statuses struct {
		list []*node.Status
		slot uint64
	}
	q := question{node: n, what: "recent statuses"}
	if history {
		q.what = "statuses"
	}
	all, err := once(v.answers, q, func() (all statuses, err error) {
		all.list, all.slot, err = n.Statuses(ctx, v.ids, history)
		return all, err
	})
	if err != nil {
		return nil, 0, err
	}
	return all.list[slices.Index(v.ids, a.Signature)], all.slot, nil
}

// A tip is the latest block at some commitment.
type tip struct{ height, slot uint64 }

func (v *survey) tip(ctx context.Context, n *node.Client, commitment string) (tip, error) {
	return once(v.answers, question{node: n, what: commitment}, func() (t tip, err error) {
		t.height, t.slot, err = n.Height(ctx, commitment)
		return t, err
	})
}

// lastValid returns a block height that none of the attempts can land after.
// Their simulations knew their blockhashes, so no later one expires sooner.
func (v *survey) lastValid(ctx context.Context, n *node.Client) (uint64, error) {
	return once(v.answers, question{node: n, what: "blockhash"}, func() (uint64, error) {
		latest, err := n.Blockhash(ctx, v.simulated)
		return latest.LastValid, err
	})
}

func (v *survey) historyStart(ctx context.Context, n *node.Client) (uint64, error) {
	return once(v.answers, question{node: n, what: "history"}, func() (uint64, error) { return n.HistoryStart(ctx) })
}

// blockListSlots is far more than the life of a blockhash.
const blockListSlots = 1000

// blocksAfter lists the finalized blocks in at least blockListSlots slots after the given one.
func (v *survey) blocksAfter(ctx context.Context, n *node.Client, slot uint64) ([]uint64, error) {
	from := slot - slot%blockListSlots
	slots, err := once(v.blocks, question{n, "list", from}, func() ([]uint64, error) {
		return n.Blocks(ctx, from, from+2*blockListSlots)
	})
	return slices.DeleteFunc(slices.Clone(slots), func(listed uint64) bool { return listed <= slot }), err
}

// A block keeps only hashes of its signatures, which are a tenth of their size. A match is checked with the node.
type block struct {
	parent, height uint64
	hashes         []uint64
	// ids take the place of hashes in a search for a transaction whose id is not known.
	ids []solana.Signature
}

var hashSeed = maphash.MakeSeed()

func hashOf(id string) uint64 { return maphash.String(hashSeed, id) }

func (v *survey) block(ctx context.Context, n *node.Client, slot uint64) (block, error) {
	return once(v.blocks, question{n, "block", slot}, func() (block, error) {
		whole, err := n.Block(ctx, slot)
		if err != nil {
			return block{}, err
		}
		b := block{parent: whole.Parent, height: whole.Height}
		for _, id := range whole.Signatures {
			b.hashes = append(b.hashes, hashOf(id))
		}
		return b, nil
	})
}
