// Package assets knows well-known mints by cluster and address. A token's own
// name is never used: anyone can call theirs USDC.
package assets

import (
	"bytes"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// A Token is a well-known mint.
type Token struct {
	Cluster, Symbol string
	Mint            solana.PublicKey
	Decimals        uint8
}

// Known lists them all.
var Known = []Token{
	{"mainnet", "USDC", solana.MustPublicKeyFromBase58("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"), 6},
	{"devnet", "USDC", solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU"), 6},
	{"mainnet", "USDT", solana.MustPublicKeyFromBase58("Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB"), 6},
	{"mainnet", "PYUSD", solana.MustPublicKeyFromBase58("2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo"), 6},
	{"devnet", "PYUSD", solana.MustPublicKeyFromBase58("CXk2AMBfi3TwaEL2468s6zP8xq9NxTXjp9gjMgzeUynM"), 6},
}

// USD and USDLost stand for dollars in a policy's limits. No mint can be made at either address.
var (
	USD     = solana.MustPublicKeyFromBase58("USD1111111111111111111111111111111111111111")
	USDLost = solana.MustPublicKeyFromBase58("USDLost111111111111111111111111111111111111")
)

// DollarDecimals makes a millionth the base unit of a dollar.
const DollarDecimals = 6

// IsDollars reports whether an asset is one of those two.
func IsDollars(asset solana.PublicKey) bool { return asset == USD || asset == USDLost }

// Lookup finds SOL, dollars, or a well-known mint of a cluster.
func Lookup(cluster string, mint solana.PublicKey) (Token, bool) {
	switch mint {
	case USD:
		return Token{cluster, "USD", mint, DollarDecimals}, true
	case USDLost:
		return Token{cluster, "USD lost", mint, DollarDecimals}, true
	}
	if mint == solana.WrappedSol {
		return Token{cluster, "SOL", mint, 9}, true
	}
	for _, t := range Known {
		if t.Cluster == cluster && t.Mint == mint {
			return t, true
		}
	}
	return Token{}, false
}

// Canonical turns SOL's other names into the wrapped SOL mint, which stands for it everywhere.
func Canonical(asset solana.PublicKey) solana.PublicKey {
	if asset == solana.SolMint || layout.IsNativeMint(asset) {
		return solana.WrappedSol
	}
	return asset
}

// Sorted returns a map's assets in a fixed order, SOL first.
func Sorted[T any](byAsset map[solana.PublicKey]T) []solana.PublicKey {
	list := slices.SortedFunc(maps.Keys(byAsset), func(x, y solana.PublicKey) int { return bytes.Compare(x[:], y[:]) })
	if slices.Contains(list, solana.WrappedSol) {
		return append([]solana.PublicKey{solana.WrappedSol}, WithoutSOL(list)...)
	}
	return list
}

// WithoutSOL returns the mints among the assets.
func WithoutSOL(list []solana.PublicKey) []solana.PublicKey {
	return slices.DeleteFunc(slices.Clone(list), solana.WrappedSol.Equals)
}
