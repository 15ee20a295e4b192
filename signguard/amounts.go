package signguard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// SOL is the asset that stands for lamports and wrapped SOL alike. Every other
// asset is the address of its mint.
var SOL = simulate.SOL

// ParseAsset reads "SOL" or a mint's address. [Guard.ParseAsset] knows the cluster, and so reads symbols too.
func ParseAsset(text string) (solana.PublicKey, error) { return assets.ParseMint(text) }

// ParseAsset reads "SOL", a mint's address, or the symbol of a well-known mint of the guard's cluster, such as "USDC",
// in any case. Its error matches [ErrBadInput], and never repeats the text.
func (g *Guard) ParseAsset(text string) (solana.PublicKey, error) {
	asset, err := assets.Parse(string(g.cluster), text)
	if err != nil {
		return asset, badInput{err}
	}
	return asset, nil
}

// Symbol returns the symbol of SOL or of a well-known mint of the guard's cluster, and "" for any other asset.
// The name that a token gives itself is never used, since anyone can call theirs USDC.
func (g *Guard) Symbol(asset solana.PublicKey) string {
	known, _ := assets.Lookup(string(g.cluster), asset)
	return known.Symbol
}

// ParseAmount converts whole tokens, such as "1.5", to base units. It never rounds.
func ParseAmount(text string, decimals uint8) (uint64, error) { return amount.Parse(text, decimals) }

// FormatAmount converts base units to whole tokens.
func FormatAmount(n uint64, decimals uint8) string { return amount.Format(n, decimals) }

// FormatPeriod writes a length of time, such as a budget's window, in words: "7 days".
func FormatPeriod(d time.Duration) string { return spell.Period(d) }

// ErrBadInput matches, with [errors.Is], an error that a call's own input caused, such as an amount that can't be read
// or a request past a limit of size. Any other is the node's or the host's, and the same input may work later.
var ErrBadInput = errors.New("bad input")

// A badInput keeps its cause's text, and matches [ErrBadInput] too.
type badInput struct{ error }

func (b badInput) Unwrap() []error { return []error{b.error, ErrBadInput} }

// ParseAmounts reads a tool's arguments such as {"SOL": "0.5", "USDC": "20"}. It asks the
// node for each mint's decimals. An NFT or a position is named by its address, with the amount "1". See [ErrBadInput].
func (g *Guard) ParseAmounts(ctx context.Context, texts map[string]string) (Amounts, error) {
	if len(texts) > policy.MaxListed {
		return nil, badInput{fmt.Errorf("more than %d assets are named", policy.MaxListed)}
	}
	byAsset := map[solana.PublicKey]string{}
	for name, text := range texts {
		asset, err := g.ParseAsset(name)
		if err != nil {
			return nil, err
		}
		if _, twice := byAsset[asset]; twice {
			return nil, badInput{fmt.Errorf("%s is named twice; name it once", spell.Asset(g.cluster, asset))}
		}
		byAsset[asset] = text
	}
	mints, err := g.Mints(ctx, slices.Collect(maps.Keys(byAsset))...)
	if errors.Is(err, simulate.ErrMayBeItem) {
		mints, err = g.mintsBesideItems(ctx, byAsset)
	}
	if err != nil {
		return nil, err
	}
	parsed := Amounts{}
	for asset, text := range byAsset {
		parsed[asset], err = amount.Parse(text, mints[asset].Decimals)
		if err != nil {
			return nil, badInput{fmt.Errorf("%s: %w", spell.Asset(g.cluster, asset), err)}
		}
	}
	return parsed, nil
}

// mintsBesideItems asks for one asset at a time, and leaves out the items, which have no decimals.
func (g *Guard) mintsBesideItems(
	ctx context.Context, amounts map[solana.PublicKey]string,
) (map[solana.PublicKey]simulate.Mint, error) {
	mints := map[solana.PublicKey]simulate.Mint{}
	for asset, text := range amounts {
		one, err := g.Mints(ctx, asset)
		isItem := errors.Is(err, simulate.ErrMayBeItem) && text == "1"
		if err != nil && !isItem {
			return nil, err
		}
		maps.Copy(mints, one)
	}
	return mints, nil
}

// Mints describes assets, SOL and dollars included. If one is not a mint, the error matches [ErrBadInput].
func (g *Guard) Mints(ctx context.Context, list ...solana.PublicKey) (map[solana.PublicKey]simulate.Mint, error) {
	if g.simulator == nil {
		return nil, errNoRPC
	}
	mints, err := g.simulator.Mints(ctx, slices.DeleteFunc(assets.WithoutSOL(list), assets.IsDollars)...)
	if errors.Is(err, simulate.ErrNotMint) {
		err = badInput{err}
	}
	if err == nil && slices.Contains(list, SOL) {
		mints[SOL] = simulate.Mint{Program: solana.TokenProgramID, Decimals: 9}
	}
	for _, asset := range list {
		if err == nil && assets.IsDollars(asset) {
			mints[asset] = simulate.Mint{Decimals: assets.DollarDecimals}
		}
	}
	return mints, g.redactor.Error(err)
}
