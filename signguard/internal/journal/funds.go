package journal

import (
	"maps"
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// Short stops a transaction that the wallet can pay for by itself, but perhaps not beside the others that the guard has
// sent. One of them would fail on the chain. A simulation from Slot on, once Others have landed, shows what is left.
type Short struct {
	Others []*rows.Attempt
	Slot   uint64
}

func (*Short) Error() string {
	return "the wallet may not hold enough for this beside its other payments in flight; try again"
}

const (
	// leastLamports is more than the rent-exempt minimum of a wallet, below which a payment fails unless it empties it.
	leastLamports = 1_000_000
	// maxClaims is how many assets the turn's row may count before those with nothing in flight are dropped.
	maxClaims = 32
)

// claimFunds adds what the attempts can cost to the turn's claims, if the balances that they found cover all of those.
// Nothing lowers a claim when its payment lands, so the claims are counted anew whenever they seem too high.
func (tx *journalTx) claimFunds(turn *rows.Turn, attempts []*rows.Attempt, txs []stage.CheckedTx) error {
	need := policy.Amounts{}
	held := policy.Amounts{}
	slot := txs[0].Effects.Slot
	for i, a := range attempts {
		need = amount.Total(need, a.Charged)
		maps.Copy(held, holdings(txs[i].Effects))
		slot = min(slot, txs[i].Effects.Slot)
	}
	if slot < turn.ClaimsSlot || !covers(held, turn.Claims, need) || len(turn.Claims) > maxClaims {
		others := tx.countClaims(turn, attempts[0].Wallet)
		if slot < turn.ClaimsSlot || len(others) > 0 && !covers(held, turn.Claims, need) {
			return &Short{Others: others, Slot: turn.Slot}
		}
	}
	turn.Claims = amount.Total(turn.Claims, need)
	return nil
}

// countClaims sets the turn's claims to what the sent attempts in flight can cost. It returns those attempts.
func (tx *journalTx) countClaims(turn *rows.Turn, scope string) (others []*rows.Attempt) {
	turn.Claims = nil
	turn.ClaimsSlot = turn.Slot
	tx.eachSharer(scope, func(a *rows.Attempt) bool {
		if !a.SignOnly {
			others = append(others, a)
			turn.Claims = amount.Total(turn.Claims, a.Charged)
		}
		return true
	})
	return others
}

// holdings returns what a transaction finds of each asset in the accounts that it takes some out of.
func holdings(e *simulate.Effects) policy.Amounts {
	held := policy.Amounts{}
	for _, h := range slices.Concat(e.Holdings, e.VaultHoldings) {
		if h.After < h.Before {
			held[h.Asset] = amount.Add(held[h.Asset], h.Before)
		}
	}
	if lamports, pays := held[simulate.SOL]; pays {
		held[simulate.SOL] = amount.Sub(lamports, leastLamports)
	}
	return held
}

// covers reports whether there is enough of each asset that is held, for what is claimed and what is needed.
func covers(held, claimed, need policy.Amounts) bool {
	for asset, n := range held {
		if n < amount.Add(claimed[asset], need[asset]) {
			return false
		}
	}
	return true
}
