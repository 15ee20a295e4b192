package observe

import (
	"bytes"
	"context"
	"fmt"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

// readAgain closes the bracket around an older node's simulation. What the
// wallet controls must not have moved. Anyone else's account may have: its
// change is then taken from the transfers that the simulation made.
func (o *Observer) readAgain(ctx context.Context, v *Observation) error {
	var (
		again []layout.Account
		slot  uint64
	)
	err := node.Together(ctx,
		func(ctx context.Context) (err error) { again, slot, err = o.accounts(ctx, v, v.Sim.Slot); return err },
		func(ctx context.Context) (err error) { v.Fee, err = o.fee(ctx, v); return err },
	)
	if err != nil {
		return err
	}
	var busy []int
	for _, i := range v.watched {
		b, later := &v.Before[i], &again[i]
		if b.Lamports == later.Lamports && b.Program == later.Program && bytes.Equal(b.Data, later.Data) {
			continue
		}
		if v.Concerns(i, b) || v.Concerns(i, later) {
			return stale{fmt.Sprintf("the wallet's account %s changed during the check", v.Keys[i]), slot}
		}
		busy = append(busy, i)
	}
	flows := v.flows(func(*Call) bool { return true })
	for _, i := range busy {
		v.Before[i] = undo(v.After[i], flows[i], v.Before[i].Exists() || again[i].Exists())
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
		if before.Token = &token; token.Native {
			before.Lamports = f.tokens.net().Neg().Add(before.Lamports).Gain()
		}
	}
	if !existed || !before.Exists() {
		return layout.Account{}
	}
	return before
}

// fee asks what the wallet pays to send the transaction.
func (o *Observer) fee(ctx context.Context, v *Observation) (uint64, error) {
	tx := v.Tx
	if tx.Signers()[0] != v.Wallet {
		return 0, nil
	}
	if v.AnyBlockhash || tx.UsesNonce() {
		hash, _, err := o.node.Blockhash(ctx, v.Sim.Slot)
		if err != nil {
			return 0, err
		}
		if tx, err = tx.WithBlockhash(hash); err != nil {
			return 0, err
		}
	}
	return o.node.Fee(ctx, tx.MessageBytes(), v.Sim.Slot)
}
