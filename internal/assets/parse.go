package assets

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"
)

// ParseMint reads SOL or a mint's address, which mean the same on every cluster.
func ParseMint(text string) (solana.PublicKey, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "SOL") {
		return solana.WrappedSol, nil
	}
	mint, err := solana.PublicKeyFromBase58(text)
	if err != nil || mint.IsZero() {
		return solana.PublicKey{}, errors.New("the asset is neither SOL nor a mint's address")
	}
	return Canonical(mint), nil
}

// Parse reads SOL, a mint's address, or the symbol of a well-known mint of the cluster, in any case.
// Its errors never repeat the text, which may be a secret in the wrong place.
func Parse(cluster, text string) (solana.PublicKey, error) {
	asset, err := ParseMint(text)
	if err == nil {
		return asset, nil
	}
	symbols := []string{"SOL"}
	var elsewhere string
	for _, known := range Known {
		isNamed := strings.EqualFold(known.Symbol, strings.TrimSpace(text))
		switch {
		case known.Cluster == cluster && isNamed:
			return known.Mint, nil
		case known.Cluster == cluster:
			symbols = append(symbols, known.Symbol)
		case isNamed:
			elsewhere = known.Symbol
		}
	}
	choices := fmt.Sprintf("a symbol known on %s (%s)", cluster, strings.Join(symbols, ", "))
	if elsewhere != "" {
		return asset, fmt.Errorf("%s is another network's token; give a mint's address or %s", elsewhere, choices)
	}
	return asset, errors.New("the asset is neither a mint's address nor " + choices)
}
