// Package tokens reads and writes assets, amounts and periods as operators do.
// Its errors never repeat the text, which may be a secret in the wrong place.
package tokens

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// ParseAsset reads SOL, a mint's address, or the symbol of a well-known mint of the cluster.
func ParseAsset(cluster simulate.Cluster, text string) (solana.PublicKey, error) {
	return assets.Parse(string(cluster), text)
}

// ParseAddress reads a base58 address.
func ParseAddress(text string) (solana.PublicKey, error) {
	if text = strings.TrimSpace(text); len(text) <= 44 {
		if key, err := solana.PublicKeyFromBase58(text); err == nil {
			return key, nil
		}
	}
	return solana.PublicKey{}, errors.New("it is not an address, which is 32 bytes in base58")
}

// CheckAmount refuses text that is no amount whatever the asset's decimals.
func CheckAmount(text string) error {
	_, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	_, err := amount.Parse(text, uint8(min(len(strings.TrimRight(fraction, "0")), math.MaxUint8)))
	return err
}

// Units knows the decimals of a cluster's assets.
type Units struct {
	Cluster simulate.Cluster
	// Mints adds to SOL and the well-known mints, whose decimals nothing overrides.
	Mints map[solana.PublicKey]simulate.Mint
}

// Decimals reports an asset's decimals, if they are known.
func (u Units) Decimals(asset solana.PublicKey) (uint8, bool) {
	if known, ok := assets.Lookup(string(u.Cluster), asset); ok {
		return known.Decimals, true
	}
	mint, ok := u.Mints[asset]
	return mint.Decimals, ok
}

// Name is a well-known asset's symbol, or else its whole address.
func (u Units) Name(asset solana.PublicKey) string {
	if known, ok := assets.Lookup(string(u.Cluster), asset); ok {
		return known.Symbol
	}
	return asset.String()
}

// Spell writes an amount with its asset.
func (u Units) Spell(asset solana.PublicKey, n uint64) string {
	if decimals, ok := u.Decimals(asset); ok {
		return amount.Format(n, decimals) + " " + u.Name(asset)
	}
	return fmt.Sprintf("%d base units of %s", n, asset)
}

// SpellBudget writes n of what a budget counts.
func (u Units) SpellBudget(b signguard.Budget, n uint64) string {
	if b.Signatures {
		return spell.Count(n, "signature", "signatures")
	}
	return u.Spell(b.Asset, n)
}

const day = 24 * time.Hour

var periodForm = regexp.MustCompile(`^(?:(\d{1,4})d)?((?: ?\d{1,8}[hms]){0,3})$`)

// ParsePeriod reads a length of time above zero, such as "90s", "24h", "7d" or "1d12h".
// Capitals are refused: "1M" may mean a month.
func ParsePeriod(text string) (time.Duration, error) {
	if parts := periodForm.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		days, _ := strconv.Atoi(parts[1]) // 0 if there are none
		rest, err := time.ParseDuration("0s" + strings.ReplaceAll(parts[2], " ", ""))
		if total := time.Duration(days)*day + rest; err == nil && total > 0 {
			return total, nil
		}
	}
	return 0, errors.New(`it is not a period above zero, in whole s, m, h or d, such as "90s", "24h" or "7d"`)
}

// FormatPeriod writes what ParsePeriod reads, in the largest unit that is exact.
func FormatPeriod(d time.Duration) string {
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", d/time.Second)
}
