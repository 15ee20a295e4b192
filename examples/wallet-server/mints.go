package main

import (
	"context"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/simulate"
)

// mintLifetime is short, since a Token-2022 mint can be closed and opened again with other decimals.
// A transfer names the decimals that it was built with, so until then it would fail, and never pay another amount.
const mintLifetime = time.Minute

// mint describes an asset. It remembers the answer, which saves the node a request for each payment.
func (w *wallet) mint(ctx context.Context, asset solana.PublicKey) (simulate.Mint, error) {
	if known, ok := w.mints.Load(asset); ok {
		return known.(simulate.Mint), nil
	}
	mints, err := w.guard.Mints(ctx, asset)
	if err != nil {
		return simulate.Mint{}, err
	}
	w.mints.Store(asset, mints[asset])
	time.AfterFunc(mintLifetime, func() { w.mints.Delete(asset) })
	return mints[asset], nil
}
