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
	latest := max(v.slot, sim.Slot)
	if latest-min(v.slot, sim.Slot) > maxSlotGap {
		return stale{fmt.Sprintf("the node read accounts at slot %d, but simulated at slot %d", v.slot, sim.Slot), latest}
	}

	pre, post := byIndex(sim.PreTokenBalances, v.Count), byIndex(sim.PostTokenBalances, v.Count)
	tokensCanMove := slices.ContainsFunc(v.Keys[:v.Count], layout.IsTokenProgram)
	before := slices.Clone(v.Before)
	for _, i := range v.watched {
		b, a, lamports := &before[i], &v.After[i], sim.PreBalances[i]
		if lamports == 0 {
			*b = layout.Account{}
		}
		unseen := !b.Exists() && lamports > 0 && (!a.Bare() || a.Lamports < lamports)
		if unseen || pre[i] != nil && !describes(pre[i], b.Token) {
			return stale{fmt.Sprintf("account %s changed during the check", v.Keys[i]), latest}
		}
		if post[i] != nil && (!describes(post[i], a.Token) || a.Token.Amount != post[i].Amount) {
			return inconsistent("it gives two token balances for %s", v.Keys[i])
		}
		b.Lamports = lamports
		if b.Token == nil {
			continue
		}
		token := *b.Token
		switch b.Token = &token; {
		case pre[i] != nil:
			token.Amount = pre[i].Amount
		case !tokensCanMove && a.Token != nil:
			token.Amount = a.Token.Amount
		default:
			return errNoBalances
		}
	}
	for _, i := range v.omitted {
		before[i].Lamports, v.After[i].Lamports = sim.PreBalances[i], sim.PostBalances[i]
	}
	v.Before, v.Fee = before, *sim.Fee
	return nil
}

// checkBalances holds the arrays to each other, the fee and the returned accounts.
func (v *Observation) checkBalances() error {
	sim := v.Sim
	if len(sim.PreBalances) != v.Count || len(sim.PostBalances) != v.Count {
		return inconsistent("it has %d and %d balances for %d accounts", len(sim.PreBalances), len(sim.PostBalances), v.Count)
	}
	if sim.Fee == nil {
		return inconsistent("it has no fee")
	}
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

func byIndex(list []node.TokenBalance, count int) []*node.TokenBalance {
	indexed := make([]*node.TokenBalance, count)
	for i := range list {
		indexed[list[i].Index] = &list[i]
	}
	return indexed
}

func describes(b *node.TokenBalance, t *layout.Token) bool {
	return t != nil && t.Mint == solana.PublicKey(b.Mint) && t.Owner == solana.PublicKey(b.Owner)
}
