package floor

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/simulate"
)

// Relative floors let the wallet's other transactions land first. This file names the two kinds that must not.

// Stash returns an account of the wallet's that a transaction fills, though relative floors that were made before may
// not cover that. They watch only the tokens of an associated account, and know no other that is opened later.
// So such a transaction must not be in flight beside them.
func Stash(e *simulate.Effects) (account solana.PublicKey, found bool) {
	for _, h := range e.Holdings {
		gainsLamports := h.Spare > startingLamports(e, h)
		switch {
		case h.Mint.IsZero(), h.Gone:
		case h.Associated && h.Withdrawable > 0 && gainsLamports, !h.Associated && (h.Filled || gainsLamports):
			return h.Account, true
		}
	}
	return solana.PublicKey{}, false
}

// ChangesPowers reports whether a transaction changes who has a power over one of the wallet's own accounts.
// That fails the relative floors that were made for the account as it is now.
func ChangesPowers(e *simulate.Effects) bool {
	return slices.ContainsFunc(e.Controls, func(c simulate.Control) bool {
		return slices.ContainsFunc(e.Holdings, func(h simulate.Holding) bool { return h.Account == c.Account })
	})
}
