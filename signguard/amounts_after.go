package signguard

import (
	"context"
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// ParseAmountsAfter is [Guard.ParseAmounts] for what tx is to bring. That may be of a mint that tx itself creates,
// as a launch does, whose decimals then come from a simulation.
func (g *Guard) ParseAmountsAfter(
	ctx context.Context, texts map[string]string, tx *solana.Transaction,
) (Amounts, error) {
	amounts, notMint := g.ParseAmounts(ctx, texts)
	if !errors.Is(notMint, simulate.ErrNotMint) {
		return amounts, notMint
	}
	request := simulate.Request{Transaction: tx, Wallet: g.Wallet(), StaleBlockhash: true}
	byAsset := map[solana.PublicKey]string{}
	for name, text := range texts {
		asset, _ := g.ParseAsset(name) // ParseAmounts has read it
		byAsset[asset] = text
		request.Mints = append(request.Mints, asset)
	}
	effects, err := g.simulator.Simulate(ctx, request)
	if err != nil {
		return nil, notMint
	}
	effects.Mints[SOL] = simulate.Mint{Decimals: 9}
	amounts = Amounts{}
	for asset, text := range byAsset {
		mint, exists := effects.Mints[asset]
		amounts[asset], err = amount.Parse(text, mint.Decimals)
		if !exists || err != nil {
			return nil, notMint
		}
	}
	return amounts, nil
}
