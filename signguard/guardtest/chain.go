package guardtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest/internal/svm"
)

const (
	// FinalityDepth is how many blocks the finalized commitment trails by.
	FinalityDepth = 32
	// BlockhashLifetime is how many blocks a blockhash stays valid for.
	BlockhashLifetime = 150

	forwardingDelay  = 6   // simulations treat a blockhash as this much older
	statusCacheDepth = 300 // older signatures need a history search
	slotsPerEpoch    = 432_000
	firstSlot        = 1036 * slotsPerEpoch
	skippedSlots     = 21_000_000 // slot minus block height, so that mixing them up shows

	devnetGenesis = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG"
)

// A Chain is a local Solana chain. It makes a block for each transaction that
// lands and otherwise stands still, unless [WithBlockTime] is given. It is safe
// for concurrent use.
type Chain struct {
	// Node is the chain's first RPC endpoint.
	*Node

	genesis solana.Hash
	faucet  solana.PublicKey
	closed  chan struct{}
	close   sync.Once
	ticker  sync.WaitGroup

	mu      sync.Mutex // guards the rest, and keeps runs of vm calls together
	vm      *svm.VM
	nodes   []*Node
	blocks  []solana.Hash // from firstSlot on
	slots   map[solana.Hash]uint64
	history map[solana.PublicKey][]change
	landed  map[solana.Signature]*execution
	ledger  []*execution // what landed, in order

	networked bool // a Network is running
}

// An Option configures a Chain.
type Option func(*settings)

type settings struct {
	kind      NodeKind
	genesis   solana.Hash
	blockTime time.Duration
}

// WithKind sets the kind of the chain's first node. The default is [Newer].
func WithKind(kind NodeKind) Option { return func(s *settings) { s.kind = kind } }

// WithGenesis sets the genesis hash. The default is devnet's.
func WithGenesis(hash solana.Hash) Option { return func(s *settings) { s.genesis = hash } }

// WithBlockTime makes the chain add a block every interval, as a real one does.
func WithBlockTime(interval time.Duration) Option {
	return func(s *settings) { s.blockTime = interval }
}

// New starts a chain that stops when the test ends. If it can't, as when
// Node.js is missing, the test fails.
func New(t testing.TB, options ...Option) *Chain {
	t.Helper()
	c, err := Start(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// Start starts a chain outside a test. ctx bounds the start only: the chain
// runs until [Chain.Close], or until the process ends.
func Start(ctx context.Context, options ...Option) (_ *Chain, err error) {
	s := settings{genesis: solana.MustHashFromBase58(devnetGenesis)}
	for _, option := range options {
		option(&s)
	}
	vm, err := svm.Start(ctx)
	if err != nil {
		return nil, fmt.Errorf("guardtest: %w", err)
	}
	c := &Chain{
		genesis: s.genesis,
		faucet:  NewAddress(),
		closed:  make(chan struct{}),
		vm:      vm,
		slots:   map[solana.Hash]uint64{},
		history: map[solana.PublicKey][]change{},
		landed:  map[solana.Signature]*execution{},
	}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	defer catch(&err)
	check(vm.Deploy(RelayProgramID[:], relayProgram()))
	c.Advance(statusCacheDepth) // a past, for nodes that lag
	c.Fund(c.faucet, 1<<60)
	c.Node = c.NewNode()
	c.SetKind(s.kind)
	if s.blockTime > 0 {
		c.ticker.Go(func() { c.tick(s.blockTime) })
	}
	return c, nil
}

// Close stops the chain and all its nodes. It may be called more than once.
func (c *Chain) Close() {
	c.close.Do(func() {
		close(c.closed)
		c.ticker.Wait()
		c.mu.Lock()
		nodes := c.nodes
		c.mu.Unlock()
		for _, n := range nodes {
			n.close()
		}
		c.vm.Close()
	})
}

func (c *Chain) tick(interval time.Duration) {
	var stopped error // requests report a dead runtime; the ticker just ends
	defer catch(&stopped)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-c.closed:
			return
		case <-ticker.C:
			c.Advance(1)
		}
	}
}

// Advance adds empty blocks. [FinalityDepth] of them finalize all that has landed.
func (c *Chain) Advance(blocks int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance(blocks)
}

// ExpireBlockhashes advances until the finalized block is past the life of
// every blockhash given out so far.
func (c *Chain) ExpireBlockhashes() { c.Advance(BlockhashLifetime + FinalityDepth + 1) }

// Slot returns the newest slot.
func (c *Chain) Slot() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tip()
}

// Blockhash returns the newest blockhash. While a [Network] runs, it is the newest that is confirmed.
func (c *Chain) Blockhash() solana.Hash {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.networked {
		return c.hashAt(confirmedAt(c.tip()))
	}
	return c.hashAt(c.tip())
}

func (c *Chain) advance(blocks int) {
	for range blocks {
		var hash solana.Hash
		rand.Read(hash[:])
		c.blocks = append(c.blocks, hash)
		c.slots[hash] = c.tip()
	}
	check(c.vm.SetClock(c.tip(), c.tip()/slotsPerEpoch, time.Now().Unix()))
}

func (c *Chain) tip() uint64 { return firstSlot + uint64(len(c.blocks)) - 1 }

func (c *Chain) hashAt(slot uint64) solana.Hash { return c.blocks[slot-firstSlot] }

// isRecent reports whether hash is known at slot, and at most maxAge blocks old.
func (c *Chain) isRecent(hash solana.Hash, slot, maxAge uint64) bool {
	born, ok := c.slots[hash]
	return ok && born <= slot && slot-born <= maxAge
}

// behind returns the slot n blocks before slot, or the first one.
func behind(slot, n uint64) uint64 { return slot - min(n, slot-firstSlot) }

func blockHeight(slot uint64) uint64 { return slot - skippedSlots }

// A failure is the panic of a helper that has no error result.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{fmt.Errorf("guardtest: %w", err)})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// catch, when deferred, turns a failure into an error.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.error
	default:
		panic(r)
	}
}
