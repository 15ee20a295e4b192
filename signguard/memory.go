package signguard

import (
	"context"
	"math/rand/v2"
	"sync/atomic"

	"github.com/signsafe/signsafe/internal/ledgerrow"
)

// NewMemoryLedger returns a [Ledger] that lasts as long as the process. A
// restart resets its budgets and loses its records, and no other process sees it.
func NewMemoryLedger() Ledger { return &memoryLedger{turn: make(chan struct{}, 1)} }

// A memoryLedger is a tree whose nodes never change once they are shared. A
// write copies the path to its key, so a view keeps the root it started with,
// and an update that fails has nothing to undo.
type memoryLedger struct {
	turn chan struct{}
	root atomic.Pointer[treap]
}

func (m *memoryLedger) Update(ctx context.Context, fn func(LedgerTx) error) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tx := &memoryTx{root: m.root.Load(), writable: true}
	if err := tx.run(ctx, fn); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	m.root.Store(tx.root)
	return nil
}

func (m *memoryLedger) View(ctx context.Context, fn func(LedgerTx) error) error {
	return (&memoryTx{root: m.root.Load()}).run(ctx, fn)
}

type memoryTx struct {
	root           *treap
	writable, done bool
}

func (tx *memoryTx) run(ctx context.Context, fn func(LedgerTx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer func() { tx.done = true }()
	return fn(tx)
}

func (tx *memoryTx) usable(write bool) error {
	switch {
	case tx.done:
		return ledgerrow.ErrDone
	case write && !tx.writable:
		return ledgerrow.ErrReadOnly
	}
	return nil
}

func (tx *memoryTx) Get(key string) ([]byte, error) {
	if err := tx.usable(false); err != nil {
		return nil, err
	}
	for n := tx.root; n != nil; n = n.child[n.side(key)] {
		if n.key == key {
			return n.value, nil
		}
	}
	return nil, nil
}

func (tx *memoryTx) Put(key string, value []byte) error {
	if err := tx.usable(true); err != nil {
		return err
	}
	if err := ledgerrow.Check(key, value); err != nil {
		return err
	}
	tx.root = tx.root.with(key, value)
	return nil
}

func (tx *memoryTx) Delete(key string) error {
	if err := tx.usable(true); err != nil {
		return err
	}
	tx.root = tx.root.without(key)
	return nil
}

func (tx *memoryTx) Scan(from, to string, limit int) (keys []string, values [][]byte, err error) {
	if err := tx.usable(false); err != nil {
		return nil, nil, err
	}
	var walk func(*treap)
	walk = func(n *treap) {
		switch {
		case n == nil || len(keys) >= limit:
		case n.key < from:
			walk(n.child[1])
		case n.key >= to:
			walk(n.child[0])
		default:
			if walk(n.child[0]); len(keys) < limit {
				keys, values = append(keys, n.key), append(values, n.value)
			}
			walk(n.child[1])
		}
	}
	walk(tx.root)
	return keys, values, nil
}

// A treap is a search tree by key and a heap by random rank, which keeps it
// shallow in whatever order keys arrive.
type treap struct {
	key   string
	value []byte
	rank  uint64
	child [2]*treap // smaller keys, larger keys
}

func (n *treap) side(key string) int {
	if key < n.key {
		return 0
	}
	return 1
}

// with returns a tree that has the entry. Its root is always a new node.
func (n *treap) with(key string, value []byte) *treap {
	if n == nil {
		return &treap{key: key, value: value, rank: rand.Uint64()}
	}
	top := *n
	if key == n.key {
		top.value = value
		return &top
	}
	side := n.side(key)
	below := n.child[side].with(key, value)
	if below.rank > top.rank {
		top.child[side], below.child[1-side] = below.child[1-side], &top
		return below
	}
	top.child[side] = below
	return &top
}

func (n *treap) without(key string) *treap {
	if n == nil {
		return nil
	}
	if key == n.key {
		return n.child[0].join(n.child[1])
	}
	top, side := *n, n.side(key)
	top.child[side] = n.child[side].without(key)
	return &top
}

// join merges two trees. Every key of n is smaller than every key of larger.
func (n *treap) join(larger *treap) *treap {
	switch {
	case n == nil:
		return larger
	case larger == nil:
		return n
	case n.rank > larger.rank:
		top := *n
		top.child[1] = n.child[1].join(larger)
		return &top
	}
	top := *larger
	top.child[0] = n.join(larger.child[0])
	return &top
}
