package guardtest

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
)

// BlockTime is how often a [Network] makes a block.
const BlockTime = 400 * time.Millisecond

// A Network runs a [Chain] as a real cluster does. A block comes every [BlockTime]. What its nodes are sent waits
// in a mempool, and lands in a later block, highest price first. The confirmed commitment trails by a slot or two.
// It is safe for concurrent use.
//
// It runs on the clock of the goroutine that makes it. For a fake clock, start the chain outside a synctest bubble
// and the network inside it, and reach its nodes through [Node.RPC].
type Network struct {
	// Node is the network's first RPC endpoint. Its [Faults] can make it a pool of troubled members.
	*Node

	firstSlot uint64

	// The chain's lock guards these.
	mempool mempool
	seeds   *rand.Rand
	nodes   []*Node
}

// NewNetwork starts a network that stops when the test ends. A chain runs one network at a time.
// The seed fixes which requests meet which faults, counted in the order in which they reach a node.
func (c *Chain) NewNetwork(t testing.TB, seed uint64) *Network {
	n := &Network{firstSlot: c.Slot() + 1, mempool: newMempool(), seeds: rand.New(rand.NewPCG(seed, 0))}
	n.Node = n.newNode(c)
	c.setNetworked(true)
	// The network outlives t's context, so that what a later cleanup waits for can still land.
	ctx, stop := context.WithCancel(context.Background())
	var blocks sync.WaitGroup
	blocks.Go(func() { n.makeBlocks(ctx) })
	t.Cleanup(func() {
		stop()
		blocks.Wait()
		n.closeNodes()
		c.setNetworked(false)
	})
	return n
}

func (c *Chain) setNetworked(running bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.networked = running
}

// confirmedAt returns the newest slot that is confirmed when head is the newest of all.
// Votes take one slot, and two for every fourth block.
func confirmedAt(head uint64) uint64 {
	if head%4 == 0 {
		return behind(head, 2)
	}
	return behind(head, 1)
}

// NewNode opens another endpoint onto the network, as of another provider: a healthy, [Newer] node.
func (n *Network) NewNode() *Node { return n.newNode(n.chain) }

func (n *Network) newNode(c *Chain) *Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	node := c.newNode(n, n.seeds.Uint64())
	n.nodes = append(n.nodes, node)
	return node
}

func (n *Network) closeNodes() {
	n.chain.mu.Lock()
	nodes := n.nodes
	n.chain.mu.Unlock()
	for _, node := range nodes {
		node.close()
	}
}

func (n *Network) makeBlocks(ctx context.Context) {
	var stopped error // requests report a dead runtime; the blocks just end
	defer catch(&stopped)
	ticker := time.NewTicker(BlockTime)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			n.makeBlock()
		}
	}
}

func (n *Network) makeBlock() {
	n.chain.mu.Lock()
	defer n.chain.mu.Unlock()
	n.chain.advance(1)
	n.mempool.fillBlock(n.chain)
}

// Congestion says what it takes to get into a block. With the zero value everything gets into the next one.
// What is left out waits until it gets in or expires.
type Congestion struct {
	// Room is the most transactions that a block holds. Zero is no limit.
	Room int
	// Price is the least that a transaction must offer, in micro-lamports a compute unit.
	// getRecentPrioritizationFees reports it at once, or the lowest price in a full block if that is higher.
	Price uint64
}

// SetCongestion replaces the network's congestion.
func (n *Network) SetCongestion(congestion Congestion) {
	n.chain.mu.Lock()
	defer n.chain.mu.Unlock()
	n.mempool.congestion = congestion
}

// A Landing is a transaction in a block.
type Landing struct {
	Transaction *solana.Transaction
	Slot        uint64
	// Fee is what it cost, in lamports.
	Fee uint64
	// Err is a [*TransactionError] if it failed on the chain.
	Err error
}

// Landed returns all that has landed since the network started, in order, whether it is confirmed yet or not.
func (n *Network) Landed() []Landing {
	n.chain.mu.Lock()
	defer n.chain.mu.Unlock()
	var landed []Landing
	for _, e := range n.chain.since(n.firstSlot) {
		tx := must(solana.TransactionFromBytes(must(e.tx.MarshalBinary())))
		landed = append(landed, Landing{Transaction: tx, Slot: e.slot, Fee: e.Fee, Err: e.failure(true)})
	}
	return landed
}
