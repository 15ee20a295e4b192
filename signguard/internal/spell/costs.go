package spell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/simulate"
)

// Costs says in sentences what some transactions cost the wallet in all: the network's fee, the rent of new accounts
// and each protocol's fee. Rent that others can reclaim is a payment to them, so it says how much that is.
func Costs(all ...*simulate.Effects) string {
	var accounts int
	var fee, rent, reclaimable uint64
	protocolFees := map[string]uint64{}
	for _, e := range all {
		fee = amount.Add(fee, e.Fee)
		for _, r := range e.Rent {
			if r.FeeOf != "" {
				protocolFees[r.FeeOf] = amount.Add(protocolFees[r.FeeOf], r.Lamports)
				continue
			}
			accounts++
			rent = amount.Add(rent, r.Lamports)
			if !r.Reclaimer.IsZero() {
				reclaimable = amount.Add(reclaimable, r.Lamports)
			}
		}
	}

	sentences := []string{"The fee is " + SOL(fee) + "."}
	if first := all[0]; fee == 0 && len(first.Signers) > 0 && first.Signers[0] != first.Wallet {
		sentences[0] = "The fee is paid by " + first.Signers[0].String() + "."
	}
	opening := fmt.Sprintf("Opening %s costs %s", Count(accounts, "new account", "new accounts"), SOL(rent))
	switch {
	case rent == 0:
	case reclaimable == 0:
		sentences = append(sentences, opening+".")
	case reclaimable == rent:
		sentences = append(sentences, opening+", which others can keep.")
	default:
		sentences = append(sentences, opening+", of which others can keep "+SOL(reclaimable)+".")
	}
	for _, title := range slices.Sorted(maps.Keys(protocolFees)) {
		sentences = append(sentences, safetext.Escape(title, 40)+" charges "+SOL(protocolFees[title])+".")
	}
	return strings.Join(sentences, " ")
}
