package signguard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/simulate"
)

// SOL is the asset that stands for lamports and wrapped SOL alike. Every other
// asset is the address of its mint.
var SOL = simulate.SOL

// Amounts maps assets to base units, such as lamports. An asset that is not
// named has zero. In JSON the amounts are strings, since they pass 2^53.
type Amounts map[solana.PublicKey]uint64

// MarshalJSON writes the amounts as strings.
func (a Amounts) MarshalJSON() ([]byte, error) {
	texts := make(map[solana.PublicKey]string, len(a))
	for asset, n := range a {
		texts[asset] = strconv.FormatUint(n, 10)
	}
	return json.Marshal(texts)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (a *Amounts) UnmarshalJSON(data []byte) (err error) {
	var texts map[solana.PublicKey]string
	if err := json.Unmarshal(data, &texts); err != nil {
		return err
	}
	*a = make(Amounts, len(texts))
	for asset, text := range texts {
		if (*a)[asset], err = strconv.ParseUint(text, 10, 64); err != nil {
			return errors.New("an amount is not a whole number of base units")
		}
	}
	return nil
}

// assets returns the keys in a fixed order, SOL first.
func (a Amounts) assets() []solana.PublicKey {
	list := slices.SortedFunc(maps.Keys(a), func(x, y solana.PublicKey) int { return bytes.Compare(x[:], y[:]) })
	if i := slices.Index(list, SOL); i > 0 {
		list = slices.Insert(slices.Delete(list, i, i+1), 0, SOL)
	}
	return list
}

// sum adds up amounts into a new map.
func sum(list ...Amounts) Amounts {
	total := Amounts{}
	for _, amounts := range list {
		for asset, n := range amounts {
			total[asset] = amount.Add(total[asset], n)
		}
	}
	return total
}

// positive returns a copy without the assets that have zero.
func positive(a Amounts) Amounts {
	c := sum(a)
	maps.DeleteFunc(c, func(_ solana.PublicKey, n uint64) bool { return n == 0 })
	return c
}

// canonical turns SOL's other names into SOL.
func canonical(asset solana.PublicKey) solana.PublicKey {
	if asset == solana.SolMint || layout.IsNativeMint(asset) {
		return SOL
	}
	return asset
}

// canonical returns a copy with one name for each asset.
func (a Amounts) canonical() (Amounts, error) {
	c := make(Amounts, len(a))
	for asset, n := range a {
		if asset.IsZero() {
			return nil, errors.New("an asset is the zero key; use signguard.SOL or a mint's address")
		}
		if _, twice := c[canonical(asset)]; twice {
			return nil, errSOLTwice
		}
		c[canonical(asset)] = n
	}
	return c, nil
}

var errSOLTwice = errors.New("SOL is named twice; SOL and wrapped SOL are one asset")

// ParseAsset reads "SOL" or a mint's address.
func ParseAsset(text string) (solana.PublicKey, error) {
	if text = strings.TrimSpace(text); strings.EqualFold(text, "SOL") {
		return SOL, nil
	}
	mint, err := solana.PublicKeyFromBase58(text)
	if err != nil || mint.IsZero() {
		return solana.PublicKey{}, errors.New("the asset is neither SOL nor a mint's address")
	}
	return canonical(mint), nil
}

// ParseAmount converts whole tokens, such as "1.5", to base units. It never rounds.
func ParseAmount(text string, decimals uint8) (uint64, error) { return amount.Parse(text, decimals) }

// FormatAmount converts base units to whole tokens.
func FormatAmount(n uint64, decimals uint8) string { return amount.Format(n, decimals) }

// ErrBadInput matches, with [errors.Is], an error of [Guard.ParseAmounts] or [Guard.Mints]
// that their input caused. Any other is the node's or the host's, and the same input may work later.
var ErrBadInput = errors.New("bad input")

type badInput struct{ error }

func (b badInput) Unwrap() []error { return []error{b.error, ErrBadInput} }

// ParseAmounts reads a tool's arguments such as {"SOL": "0.5"}. It asks the
// node for each mint's decimals. See [ErrBadInput].
func (g *Guard) ParseAmounts(ctx context.Context, texts map[string]string) (Amounts, error) {
	if len(texts) > maxListed {
		return nil, badInput{fmt.Errorf("more than %d assets are named", maxListed)}
	}
	byAsset := map[solana.PublicKey]string{}
	for name, text := range texts {
		asset, err := ParseAsset(name)
		if err != nil {
			return nil, badInput{err}
		}
		if _, twice := byAsset[asset]; twice {
			return nil, badInput{fmt.Errorf("asset %s is named twice", asset)}
		}
		byAsset[asset] = text
	}
	mints, err := g.Mints(ctx, slices.Collect(maps.Keys(byAsset))...)
	if err != nil {
		return nil, err
	}
	parsed := Amounts{}
	for asset, text := range byAsset {
		if parsed[asset], err = amount.Parse(text, mints[asset].Decimals); err != nil {
			return nil, badInput{fmt.Errorf("%s: %w", assetName(g.cluster, asset), err)}
		}
	}
	return parsed, nil
}

// Mints describes assets, SOL included. If one is not a mint, the error matches [ErrBadInput].
func (g *Guard) Mints(ctx context.Context, assets ...solana.PublicKey) (map[solana.PublicKey]simulate.Mint, error) {
	if g.simulator == nil {
		return nil, errNoRPC
	}
	mints, err := g.simulator.Mints(ctx, withoutSOL(assets)...)
	if errors.Is(err, simulate.ErrNotMint) {
		err = badInput{err}
	}
	if err == nil && slices.Contains(assets, SOL) {
		mints[SOL] = simulate.Mint{Program: solana.TokenProgramID, Decimals: 9}
	}
	return mints, g.redactor.Error(err)
}

func withoutSOL(list []solana.PublicKey) []solana.PublicKey {
	return slices.DeleteFunc(slices.Clone(list), func(asset solana.PublicKey) bool { return asset == SOL })
}

// assetName is a well-known asset's symbol, or else its whole address, since a look-alike can match any few characters.
func assetName(cluster simulate.Cluster, asset solana.PublicKey) string {
	if known, ok := assets.Lookup(string(cluster), asset); ok {
		return known.Symbol
	}
	return "token " + asset.String()
}

// spell writes an amount of an asset for people.
func spell(e *simulate.Effects, asset solana.PublicKey, n uint64) string {
	mint, read := e.Mints[asset]
	known, listed := assets.Lookup(string(e.Cluster), asset)
	switch {
	case listed && read:
		return amount.Format(n, mint.Decimals) + " " + known.Symbol
	case listed:
		return amount.Format(n, known.Decimals) + " " + known.Symbol
	case read:
		return amount.Format(n, mint.Decimals) + " of token " + asset.String()
	}
	return fmt.Sprintf("%d base units of token %s", n, asset)
}
