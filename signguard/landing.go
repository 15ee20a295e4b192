package signguard

import (
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/node"
)

// A landing is what the chain says that a transaction did to the wallet's own accounts.
type landing struct {
	meta *node.Meta
	net  map[solana.PublicKey]amount.Sum
	// opened is the lamports in the new accounts that are not the wallet's.
	opened uint64
}

func (a *attempt) landing(meta *node.Meta, wallet solana.PublicKey) (*landing, error) {
	own := append([]int{a.WalletIndex}, a.TokenAccounts...)
	if slices.Max(own) >= len(meta.PreBalances) || meta.Err != nil && meta.Failed() != (a.Status == StatusFailed) {
		return nil, errors.New("RPC node: getTransaction: the reply is not this transaction's")
	}
	l := &landing{meta: meta}
	l.net = netOf(meta, own, func(b node.TokenBalance) bool { return solana.PublicKey(b.Owner) == wallet })
	for i, before := range meta.PreBalances {
		if before == 0 && !slices.Contains(own, i) {
			l.opened = amount.Add(l.opened, meta.PostBalances[i])
		}
	}
	return l, nil
}

// netOf adds up the changes in the token accounts that count, and in the lamports of the other accounts at indexes.
// A node lists no token balances unless a token program is in the transaction, so a token account can be among either.
func netOf(meta *node.Meta, indexes []int, counts func(node.TokenBalance) bool) map[solana.PublicKey]amount.Sum {
	net := map[solana.PublicKey]amount.Sum{}
	count := func(tokens []node.TokenBalance, lamports []uint64, apply func(amount.Sum, uint64) amount.Sum) {
		for _, i := range indexes {
			listed := slices.ContainsFunc(tokens, func(b node.TokenBalance) bool { return b.Index == i })
			if !listed && i >= 0 && i < len(lamports) {
				net[SOL] = apply(net[SOL], lamports[i])
			}
		}
		for _, b := range tokens {
			if !counts(b) {
				continue
			}
			net[SOL] = apply(net[SOL], lamports[b.Index])
			if mint := canonical(solana.PublicKey(b.Mint)); mint != SOL {
				net[mint] = apply(net[mint], b.Amount)
			}
		}
	}
	count(meta.PreTokenBalances, meta.PreBalances, amount.Sum.Sub)
	count(meta.PostTokenBalances, meta.PostBalances, amount.Sum.Add)
	return net
}

// settleTo charges a landed attempt what it really cost, and returns what it bought.
func (a *attempt) settleTo(l *landing) (bought Amounts) {
	var unseen, granted Amounts
	if a.Status == StatusLanded {
		unseen = a.Unseen
		granted = a.Granted
	}
	lost := Amounts{}
	for asset, n := range unseen {
		lost[asset] = l.net[asset].Sub(n).Loss()
	}
	for asset, n := range l.net {
		lost[asset] = n.Sub(unseen[asset]).Loss()
	}
	if a.WalletIndex == 0 {
		lost[SOL] = max(lost[SOL], *l.meta.Fee)
	}
	a.Charged = positive(sum(lost, granted))
	a.Settled = true

	bought = Amounts{}
	for _, mint := range a.Buys {
		bought[mint] = l.net[mint].Sub(unseen[mint]).Gain()
	}
	return bought
}
