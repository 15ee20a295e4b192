package signguard

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/record"
)

// Health says whether a guard could sign now.
type Health struct {
	// Ledger and Node are why those can't be used. Frozen and Halted are known only if the ledger can.
	Ledger, Node   error
	Frozen, Halted bool
	// Slot is the latest that the node has confirmed.
	Slot uint64
}

// Health reads the ledger and asks the node, and the second node if there is one, all at once.
func (g *Guard) Health(ctx context.Context) (h Health) {
	var looks sync.WaitGroup
	var second error
	looks.Go(func() { h.Frozen, h.Halted, h.Ledger = g.journal.Stops(ctx, g.scope) })
	if g.second != nil {
		looks.Go(func() { _, _, second = g.second.Height(ctx, node.Confirmed) })
	}
	h.Node = errNoRPC
	if g.node != nil {
		_, h.Slot, h.Node = g.node.Height(ctx, node.Confirmed)
	}
	looks.Wait()
	h.Ledger = g.redactor.Error(h.Ledger)
	h.Node = g.redactor.Error(cmp.Or(h.Node, second))
	return h
}

// Vitals are what a wallet has open, by its ledger.
type Vitals = record.Vitals

// Vitals asks no node.
func (g *Guard) Vitals(ctx context.Context) (*Vitals, error) {
	vitals, err := g.journal.Vitals(ctx, g.scope, g.policy())
	return vitals, g.redactor.Error(err)
}

// A Decision is what a guard made of a request.
type Decision = record.Decision

// Counts are of what one guard has done since it was made.
type Counts struct {
	Decisions map[Decision]uint64
	// NodeRequests include retries and fallbacks. NodeFailures got no usable answer, and NodeTime is what all took.
	NodeRequests, NodeFailures uint64
	NodeTime                   time.Duration
}

// Counts reads only memory.
func (g *Guard) Counts() Counts {
	c := Counts{Decisions: g.journal.Decisions()}
	if g.node != nil {
		c.NodeRequests, c.NodeFailures, c.NodeTime = g.node.Traffic()
	}
	return c
}
