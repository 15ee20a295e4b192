package signguard

import (
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/node"
)

// cost settles a landed attempt to what really left, and returns what it bought.
func (a *attempt) cost(meta *node.Meta, wallet solana.PublicKey) (bought Amounts, err error) {
	if a.WalletIndex >= len(meta.PreBalances) || meta.Err != nil && meta.Failed() != (a.Status == StatusFailed) {
		return nil, errors.New("RPC node: getTransaction: the reply is not this transaction's")
	}
	net := map[solana.PublicKey]amount.Sum{SOL: amount.Of(meta.PostBalances[a.WalletIndex]).Sub(meta.PreBalances[a.WalletIndex])}
	count := func(tokens []node.TokenBalance, lamports []uint64, sign func(amount.Sum, uint64) amount.Sum) {
		for _, b := range tokens {
			if mint := canonical(solana.PublicKey(b.Mint)); solana.PublicKey(b.Owner) == wallet {
				if net[SOL] = sign(net[SOL], lamports[b.Index]); mint != SOL {
					net[mint] = sign(net[mint], b.Amount)
				}
			}
		}
	}
	count(meta.PreTokenBalances, meta.PreBalances, amount.Sum.Sub)
	count(meta.PostTokenBalances, meta.PostBalances, amount.Sum.Add)
	for asset, n := range a.Unseen {
		if a.Status == StatusLanded {
			net[asset] = net[asset].Sub(n)
		}
	}
	a.Charged, a.Settled, bought = Amounts{}, true, Amounts{}
	for asset, n := range net {
		if n.Loss() > 0 {
			a.Charged[asset] = n.Loss()
		}
	}
	if a.WalletIndex == 0 {
		a.Charged[SOL] = max(a.Charged[SOL], *meta.Fee)
	}
	for _, mint := range a.Buys {
		bought[mint] = net[mint].Gain()
	}
	return bought, nil
}
