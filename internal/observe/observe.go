// Package observe asks a node for a transaction's accounts before and after a
// simulation, such that both describe one moment, and checks the answer against
// itself and against the transaction's own bytes.
//
// One moment matters because a deposit between two reads would hide a drain of the same size.
// An observation is made in five steps:
//
//  1. Resolve the lookup tables, so that every account is known (tables.go).
//  2. Read the accounts and simulate, leaving out third parties' large accounts (bulky.go).
//  3. List the calls that ran (trace.go), and decode those of the stock programs (decode.go, parsed.go).
//  4. Tie the read to the simulation's moment: by a newer node's balances (balances.go),
//     or by a second read on an older node (bracket.go).
//  5. Require the result to show what the transaction's bytes plainly say (crosscheck.go).
//
// The node is half trusted. These checks catch an answer that is incomplete or contradicts itself,
// but not a consistent lie about what a third party's program does.
package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/cache"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
)

const (
	// maxTries is how often a reading is taken while accounts move under it.
	maxTries = 8
	// Prefix is how much of each account is read. Most Token-2022 mints fit.
	Prefix = 1024
	// maxSlotGap is how far apart a read and the simulation beside it may be.
	maxSlotGap = 16
)

// An Observer is safe for concurrent use.
type Observer struct {
	node *node.Client
	*hints
}

// Hints save requests. Each is checked against the answers that it is used with, so any endpoint may have given it.
type hints struct {
	older  atomic.Bool // the last simulation came without balances
	tables cache.Map[solana.PublicKey, []solana.PublicKey]
	bulky  cache.Map[solana.PublicKey, struct{}]
}

// New returns an observer of a client's nodes.
func New(client *node.Client) *Observer {
	o := &Observer{node: client, hints: new(hints)}
	o.tables.Max = 512
	o.bulky.Max = 4096
	return o
}

// A Request names what to observe.
type Request struct {
	Tx           *wire.Tx
	Wallet       solana.PublicKey
	Vaults       []solana.PublicKey // they count as part of the wallet
	Extra        []solana.PublicKey // more accounts to read
	MinSlot      uint64
	AnyBlockhash bool
}

// An Observation is a simulated transaction.
type Observation struct {
	Request
	Sim *node.Simulation // if it failed, only Keys, Count and Before are set below

	// Keys are the transaction's accounts in the runtime's order, then the Extra ones.
	Keys          []solana.PublicKey
	Count         int // how many of Keys are the transaction's
	Before, After []layout.Account
	Calls         []Call
	Fee           uint64 // zero if another party pays and the node doesn't say
	// Proxies are the other addresses that a program signs for at the wallet's word. The caller finds them.
	Proxies []solana.PublicKey

	index   map[solana.PublicKey]int
	watched []int     // the Keys whose after state the simulation returns
	omitted []int     // writable, but too large to ask for
	slots   node.Span // of the read that gave Before
}

// stale is the error for two answers that don't describe the same moment.
type stale struct {
	why  string
	slot uint64
}

func (s stale) Error() string { return s.why }

// inconsistent is the error for an answer that no honest node gives. Unlike a stale one, it is not tried again.
func inconsistent(format string, args ...any) error {
	return fmt.Errorf("RPC node: its simulation can't be right: "+format, args...)
}

// Observe simulates a transaction. A failed simulation is not an error.
// It returns no observation whose two states are of different moments: it tries again, at a later slot.
// All that an observation holds comes from one endpoint. If that fails midway, the next one is asked for all of it.
func (o *Observer) Observe(ctx context.Context, r Request) (v *Observation, err error) {
	err = o.node.WithOne(ctx, func(one *node.Client) (err error) {
		v, err = (&Observer{node: one, hints: o.hints}).observe(ctx, r)
		return err
	})
	return v, err
}

func (o *Observer) observe(ctx context.Context, r Request) (*Observation, error) {
	bracket := o.older.Load()
	for try := 1; ; try++ {
		v, err := o.try(ctx, r, bracket)
		if errors.Is(err, errNoBalances) && !bracket {
			bracket = true
			v, err = o.try(ctx, r, bracket)
		}
		s, isStale := errors.AsType[stale](err)
		if !isStale {
			return v, err
		}
		if try == maxTries {
			return nil, fmt.Errorf("no steady reading in %d tries: %w", maxTries, err)
		}
		r.MinSlot = max(r.MinSlot, s.slot)
	}
}

// try makes one attempt. A newer node's simulation says which balances it started from, so one read beside it is
// enough. An older node's must be bracketed: the accounts are read before it and after it.
func (o *Observer) try(ctx context.Context, r Request, bracket bool) (*Observation, error) {
	// Only a newer node says which addresses it loaded, so only then can remembered tables be checked.
	keys, err := o.resolve(ctx, r, !bracket)
	if err != nil {
		return nil, err
	}
	v := newObservation(r, keys)
	if bracket {
		err = o.readThenSimulate(ctx, v)
	} else {
		err = o.readBeside(ctx, v)
	}
	if err != nil || v.Sim.Failed() {
		return v, err
	}

	o.older.Store(v.Sim.PreBalances == nil)
	v.After = slices.Clone(v.Before)
	for n, i := range v.watched {
		v.After[i] = v.Sim.After[n]
	}
	v.Calls, err = v.calls()
	if err != nil {
		return nil, err
	}
	err = o.useBalances(v)
	if errors.Is(err, errNoBalances) && bracket {
		err = o.readAgain(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	return v, v.crossCheck()
}

// newObservation puts the extra accounts after the transaction's, so that an instruction's indexes hold for Keys.
func newObservation(r Request, keys []solana.PublicKey) *Observation {
	v := &Observation{Request: r, Keys: keys, Count: len(keys)}
	v.index = make(map[solana.PublicKey]int, len(keys)+len(r.Extra))
	for i, key := range keys {
		v.index[key] = i
	}
	for _, key := range r.Extra {
		if v.Index(key) < 0 {
			v.index[key] = len(v.Keys)
			v.Keys = append(v.Keys, key)
		}
	}
	return v
}

// read returns the state of each of v.Keys, and its slots. It leaves out top-level programs, which can't change.
func (o *Observer) read(ctx context.Context, v *Observation, minSlot uint64) ([]layout.Account, node.Span, error) {
	keys := make([]solana.PublicKey, 0, len(v.Keys))
	for i, key := range v.Keys {
		if !v.isProgram(i) {
			keys = append(keys, key)
		}
	}
	read, slots, err := o.node.Accounts(ctx, keys, node.At{Commitment: node.Confirmed, MinSlot: minSlot}, Prefix)
	if err != nil {
		return nil, node.Span{}, err
	}
	all := make([]layout.Account, len(v.Keys))
	for n, key := range keys {
		all[v.index[key]] = read[n]
	}
	return all, slots, nil
}

// simulate sets v.Sim.
func (o *Observer) simulate(ctx context.Context, v *Observation, minSlot uint64, watch []solana.PublicKey) (err error) {
	v.Sim, err = o.node.Simulate(ctx, v.Tx.Bytes(), watch, minSlot, v.AnyBlockhash)
	return err
}

func (v *Observation) isProgram(i int) bool {
	runs := func(ix solana.CompiledInstruction) bool { return int(ix.ProgramIDIndex) == i }
	return slices.ContainsFunc(v.Tx.Message.Instructions, runs)
}

// Index returns the place of key in Keys, or -1.
func (v *Observation) Index(key solana.PublicKey) int {
	if i, ok := v.index[key]; ok {
		return i
	}
	return -1
}

// Writable reports whether the transaction can change the i-th account.
func (v *Observation) Writable(i int) bool { return i < v.Count && v.Tx.Writable(i) && !v.isProgram(i) }

// Mint returns a mint's account as the transaction leaves it, or as it found
// it if it closed it. It is nil if the mint wasn't read.
func (v *Observation) Mint(address solana.PublicKey) *layout.Account {
	i := v.Index(address)
	switch {
	case i >= 0 && v.After[i].Mint != nil:
		return &v.After[i]
	case i >= 0 && v.Before[i].Mint != nil:
		return &v.Before[i]
	}
	return nil
}
