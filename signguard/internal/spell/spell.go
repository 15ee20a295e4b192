// Package spell puts amounts, assets, powers and times into words, for refusals and previews alike.
// It uses no name that a token gives itself, since anyone can call theirs USDC.
package spell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/simulate"
)

// Asset is a well-known asset's symbol. Any other gets its whole address, since a look-alike can match a part.
func Asset(cluster simulate.Cluster, asset solana.PublicKey) string {
	if known, ok := assets.Lookup(string(cluster), asset); ok {
		return known.Symbol
	}
	return "token " + asset.String()
}

// Amount writes n base units of an asset in whole tokens, if its decimals are well known or among e's mints.
func Amount(e *simulate.Effects, asset solana.PublicKey, n uint64) string {
	mint, read := e.Mints[asset]
	known, listed := assets.Lookup(string(e.Cluster), asset)
	switch {
	case asset == assets.USD:
		return Dollars(n)
	case asset == assets.USDLost:
		return Dollars(n) + " of losses"
	case n == 1 && slices.Contains(e.Items, asset):
		return "item " + asset.String()
	case listed && read:
		return amount.Format(n, mint.Decimals) + " " + known.Symbol
	case listed:
		return amount.Format(n, known.Decimals) + " " + known.Symbol
	case read:
		return amount.Format(n, mint.Decimals) + " of token " + asset.String()
	}
	return fmt.Sprintf("%d base units of token %s", n, asset)
}

// SOL writes lamports as SOL.
func SOL(lamports uint64) string { return amount.Format(lamports, 9) + " SOL" }

// Dollars writes millionths of a dollar to the nearest cent. An amount below a dollar keeps all its digits.
func Dollars(n uint64) string {
	const cent = 10_000
	if n < 100*cent && n%cent != 0 {
		return "$" + amount.Format(n, assets.DollarDecimals)
	}
	cents := amount.Add(n, cent/2) / cent
	return fmt.Sprintf("$%d.%02d", cents/100, cents%100)
}

// Holder names whose budget one is, from an identity's name or as a tool or an origin is spelled there.
func Holder(holder string) string {
	kind, name, isOther := strings.Cut(holder, ":")
	switch {
	case !isOther:
		return holder + "'s"
	case kind == "tool":
		return "the tool " + name + "'s"
	}
	return name + "'s"
}

// Program is a profile's title for a program, or else its address.
func Program(u simulate.Use) string {
	return cmp.Or(safetext.Escape(u.Title, 40), "program "+u.Program.String())
}

// Use names an instruction and its program, as far as a profile knows them.
func Use(u simulate.Use) string {
	return cmp.Or(safetext.Escape(u.Instruction, 64), "an instruction") + " on " + Program(u)
}

// List joins items as a sentence does: "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Count writes a number with its noun, such as "1 address" or "2 addresses".
func Count[N int | int64 | uint64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Capital starts a text with a capital letter. The text must start with a word of ours, and not with an address.
func Capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
