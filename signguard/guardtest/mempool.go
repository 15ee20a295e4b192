package guardtest

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// A mempool holds what was sent to a network and is in no block yet. The chain's lock guards it.
type mempool struct {
	congestion Congestion
	waiting    []waiting
	cutoffs    map[uint64]uint64 // the lowest price in each block that was full, by slot
}

type waiting struct {
	tx    *solana.Transaction
	price uint64
	since uint64 // the newest slot when it came
}

func newMempool() mempool { return mempool{cutoffs: map[uint64]uint64{}} }

// add queues tx. A copy that is queued already does no harm, since a block rejects what has landed.
func (m *mempool) add(tx *solana.Transaction, slot uint64) {
	m.waiting = append(m.waiting, waiting{tx: tx, price: bidOf(&tx.Message).price, since: slot})
}

// fillBlock executes the best offers in the chain's newest block. Equal offers go in the order in which they came.
func (m *mempool) fillBlock(c *Chain) {
	slices.SortStableFunc(m.waiting, func(a, b waiting) int { return cmp.Compare(b.price, a.price) })
	included := 0
	for len(m.waiting) > 0 && m.waiting[0].price >= m.congestion.Price {
		next := m.waiting[0]
		m.waiting = m.waiting[1:]
		e, err := c.execute(next.tx, BlockhashLifetime)
		if err != nil {
			continue
		}
		c.keep(e)
		included++
		if included == m.congestion.Room {
			m.cutoffs[c.tip()] = next.price
			break
		}
	}
	m.waiting = slices.DeleteFunc(m.waiting, func(w waiting) bool { return c.tip()-w.since >= BlockhashLifetime })
}

// priceAt returns what it took to get into the block at slot.
func (m *mempool) priceAt(slot uint64) uint64 { return max(m.congestion.Price, m.cutoffs[slot]) }
