package observe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

// errNoBalances means that the simulation doesn't say where it started from.
var errNoBalances = errors.New("RPC node: its simulation lacks the balances that it started from")

// useBalances moves v.Before to the simulation's own moment, from the balance
// arrays of a newer node. It changes nothing if it returns errNoBalances.
func (o *Observer) useBalances(v *Observation) error {
	sim := v.Sim
	if sim.PreBalances == nil && sim.PostBalances == nil {
		return errNoBalances
	}
	if err := v.checkBalances(); err != nil {
		return err
	}
	if err := o.checkLoaded(v); err != nil {
		return err
	}
	all := v.slots.Join(node.Span{Oldest: sim.Slot, Newest: sim.Slot})
	latest := all.Newest
	if latest-all.Oldest > maxSlotGap {
		why := fmt.Sprintf("the node read accounts at slots %d to %d, but simulated at slot %d",
			v.slots.Oldest, v.slots.Newest, sim.Slot)
		return stale{why, latest}
	}

	pre, post := byIndex(sim.PreTokenBalances, v.Count), byIndex(sim.PostTokenBalances, v.Count)
	before := slices.Clone(v.Before)
	for _, i := range v.watched {
		start, end := &before[i], &v.After[i]
		if sim.PreBalances[i] == 0 {
			*start = layout.Account{}
		}
		if changedSinceRead(start, end, sim.PreBalances[i], pre[i]) {
			return stale{fmt.Sprintf("account %s changed during the check", v.Keys[i]), latest}
		}
		if post[i] != nil && (!describes(post[i], end.Token) || end.Token.Amount != post[i].Amount) {
			return inconsistent("it gives two token balances for %s", v.Keys[i])
		}
		start.Lamports = sim.PreBalances[i]
		if err := v.useTokenBalance(start, end, pre[i]); err != nil {
			return err
		}
	}
	for _, i := range v.omitted {
		before[i].Lamports = sim.PreBalances[i]
		v.After[i].Lamports = sim.PostBalances[i]
	}
	v.Before = before
	v.Fee = *sim.Fee
	return nil
}

// changedSinceRead reports whether the simulation started from another account than the one that was read.
// Balances may differ. So may existence, for a bare address that the transaction takes nothing from.
func changedSinceRead(read, end *layout.Account, lamports uint64, tokens *node.TokenBalance) bool {
	appeared := !read.Exists() && lamports > 0
	if appeared && (!end.Bare() || end.Lamports < lamports) {
		return true
	}
	return tokens != nil && !describes(tokens, read.Token)
}

// useTokenBalance gives start the amount that the simulation started from. A node lists token balances only
// if the transaction names a token program. If it names none, no amount can change.
func (v *Observation) useTokenBalance(start, end *layout.Account, listed *node.TokenBalance) error {
	if start.Token == nil {
		return nil
	}
	start.Token = new(*start.Token) // v.Before shares the old one
	switch {
	case listed != nil:
		start.Token.Amount = listed.Amount
	case end.Token != nil && !slices.ContainsFunc(v.Keys[:v.Count], layout.IsTokenProgram):
		start.Token.Amount = end.Token.Amount
	default:
		return errNoBalances
	}
	return nil
}

// checkBalances holds the arrays to each other, the fee and the returned accounts.
func (v *Observation) checkBalances() error {
	sim := v.Sim
	if len(sim.PreBalances) != v.Count || len(sim.PostBalances) != v.Count {
		return inconsistent("it has %d and %d balances for %d accounts",
			len(sim.PreBalances), len(sim.PostBalances), v.Count)
	}
	if sim.Fee == nil {
		return inconsistent("it has no fee")
	}
	// Lamports only move between the accounts, apart from the fee.
	total := amount.Of(*sim.Fee)
	for i := range v.Count {
		total = total.Add(sim.PostBalances[i]).Sub(sim.PreBalances[i])
		if !v.Tx.Writable(i) && sim.PreBalances[i] != sim.PostBalances[i] {
			return inconsistent("read-only account %s changes", v.Keys[i])
		}
	}
	if total != (amount.Sum{}) {
		return inconsistent("its balances and its fee don't add up")
	}
	for _, i := range v.watched {
		if v.After[i].Lamports != sim.PostBalances[i] {
			return inconsistent("it gives two balances for %s", v.Keys[i])
		}
	}
	return nil
}

// byIndex has nil for an account with no token balance. The node's client has checked that each index is in range.
func byIndex(list []node.TokenBalance, count int) []*node.TokenBalance {
	indexed := make([]*node.TokenBalance, count)
	for i := range list {
		indexed[list[i].Index] = &list[i]
	}
	return indexed
}

// describes reports whether a balance is of a token account with this mint and owner.
func describes(b *node.TokenBalance, t *layout.Token) bool {
	return t != nil && t.Mint == solana.PublicKey(b.Mint) && t.Owner == solana.PublicKey(b.Owner)
}
