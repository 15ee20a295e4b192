package policy

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/simulate"
)

// sol is the asset that stands for lamports and wrapped SOL alike.
var sol = simulate.SOL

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
func (a *Amounts) UnmarshalJSON(data []byte) error {
	var texts map[solana.PublicKey]string
	if err := json.Unmarshal(data, &texts); err != nil {
		return err
	}
	*a = make(Amounts, len(texts))
	for asset, text := range texts {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return errors.New("an amount is not a whole number of base units")
		}
		(*a)[asset] = n
	}
	return nil
}

// canonical returns a copy with one name for each asset.
func (a Amounts) canonical() (Amounts, error) {
	renamed := make(Amounts, len(a))
	for name, n := range a {
		if name.IsZero() {
			return nil, errors.New("an asset is the zero key; use signguard.SOL or a mint's address")
		}
		asset := assets.Canonical(name)
		if _, twice := renamed[asset]; twice {
			return nil, errors.New("SOL is named twice; SOL and wrapped SOL are one asset")
		}
		renamed[asset] = n
	}
	return renamed, nil
}
