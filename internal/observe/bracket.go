package observe

import (
	"bytes"
	"context"
	"fmt"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

// readThenSimulate opens the bracket around an older node's simulation, which is no older than any page read.
func (o *Observer) readThenSimulate(ctx context.Context, v *Observation) (err error) {
	v.Before, v.slots, err = o.read(ctx, v, v.MinSlot)
	if err != nil {
		return err
	}
	return o.simulate(ctx, v, max(v.MinSlot, v.slots.Newest), o.watch(v))
}

// readAgain closes the bracket around an older node's simulation. What the
// wallet controls must not have moved. Anyone else's account may have: its
// change is then taken from the transfers that the simulation made.
//
// A busy wallet moves in every block. Where a block came between the two reads, one of them
// may be of the simulation's own block, and that one is then the state that it started from.
func (o *Observer) readAgain(ctx context.Context, v *Observation) error {
	var (
		again []layout.Account
		slots node.Span
	)
	err := node.Together(ctx, func(ctx context.Context) (err error) {
		again, slots, err = o.read(ctx, v, v.Sim.Slot)
		return err
	}, func(ctx context.Context) (err error) {
		v.Fee, err = o.fee(ctx, v)
		return err
	})
	if err != nil {
		return err
	}
	simulated := node.Span{Oldest: v.Sim.Slot, Newest: v.Sim.Slot}
	firstIsExact := v.slots == simulated && slots.Oldest > v.Sim.Slot
	secondIsExact := slots == simulated && v.slots.Newest < v.Sim.Slot
	var busy []int
	for _, i := range v.watched {
		earlier, later := &v.Before[i], &again[i]
		if secondIsExact {
			*earlier = *later
		}
		isSteady := earlier.Lamports == later.Lamports && earlier.Program == later.Program &&
			bytes.Equal(earlier.Data, later.Data)
		if isSteady || firstIsExact {
			continue
		}
		// Anyone can make an account busy by paying into it, and that must not hide what the wallet loses in it.
		losesUs := (v.NamesUs(earlier) || v.NamesUs(later)) && !v.NamesUs(&v.After[i])
		if v.Concerns(i, earlier) || v.Concerns(i, later) || losesUs {
			return stale{fmt.Sprintf("the wallet's account %s changed during the check", v.Keys[i]), slots.Newest}
		}
		busy = append(busy, i)
	}
	flows := v.flows(v.Calls)
	for _, i := range busy {
		read := v.Before[i]
		v.Before[i] = undo(v.After[i], flows[i], read.Exists() || again[i].Exists())
		keepPowers(&v.Before[i], &read)
	}
	for _, i := range v.omitted {
		v.After[i].Lamports = flows[i].lamports.net().Add(v.Before[i].Lamports).Gain()
	}
	return nil
}

// undo returns what an account held before the flows that left it as after.
func undo(after layout.Account, f flow, existed bool) layout.Account {
	before := after
	before.Lamports = f.lamports.net().Neg().Add(after.Lamports).Gain()
	if after.Token != nil {
		token := *after.Token
		token.Amount = f.tokens.net().Neg().Add(token.Amount).Gain()
		before.Token = &token
		if token.Native { // its tokens are lamports too
			before.Lamports = f.tokens.net().Neg().Add(before.Lamports).Gain()
		}
	}
	if !existed || !before.Exists() {
		return layout.Account{}
	}
	return before
}

// keepPowers gives a state that was worked out from the end the holders that were read at the start.
// Only its balances are unsure.
func keepPowers(undone, read *layout.Account) {
	switch {
	case !undone.Exists() || undone.Program != read.Program:
	case undone.Token != nil && read.Token != nil:
		undone.Token.Owner = read.Token.Owner
		undone.Token.Delegate = read.Token.Delegate
		undone.Token.Allowance = read.Token.Allowance
		undone.Token.CloseAuthority = read.Token.CloseAuthority
	case IsThirdPartys(read):
		undone.Data = read.Data
	}
}

// fee asks what the wallet pays to send the transaction.
func (o *Observer) fee(ctx context.Context, v *Observation) (uint64, error) {
	tx := v.Tx
	if tx.Signers()[0] != v.Wallet {
		return 0, nil
	}
	if !v.AnyBlockhash && !tx.UsesNonce() {
		return o.node.Fee(ctx, tx.MessageBytes(), v.Sim.Slot)
	}
	// A node prices only a message whose blockhash is live, and that it has seen.
	latest, err := o.node.Blockhash(ctx, v.Sim.Slot)
	if err != nil {
		return 0, err
	}
	tx, err = tx.WithBlockhash(latest.Hash)
	if err != nil {
		return 0, err
	}
	return o.node.Fee(ctx, tx.MessageBytes(), latest.Slot)
}
