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
	// maxFunds is how many assets the turn's row keeps count of.
	maxFunds = 32
)

// claimFunds takes what the attempts can cost out of the turn's funds. Those are a lower bound that no deposit raises,
// so they are counted anew whenever they seem to fall short.
func (tx *journalTx) claimFunds(turn *rows.Turn, attempts []*rows.Attempt, txs []stage.CheckedTx) error {
	need := policy.Amounts{}
	held := policy.Amounts{}
	slot := txs[0].Effects.Slot
	for i, a := range attempts {
		need = amount.Total(need, a.Charged)
		maps.Copy(held, holdings(txs[i].Effects))
		slot = min(slot, txs[i].Effects.Slot)
	}
	funds := amount.Total(turn.Funds)
	for asset, n := range held {
		if known, isCounted := funds[asset]; !isCounted || n < known {
			funds[asset] = n
		}
	}
	if !covers(funds, held, need) {
		others := tx.countFunds(attempts[0].Wallet, funds, held)
		if turn.Slot > slot || len(others) > 0 && !covers(funds, held, need) {
			return &Short{Others: others, Slot: turn.Slot}
		}
	}
	for asset := range funds {
		funds[asset] = amount.Sub(funds[asset], need[asset])
		if len(funds) > maxFunds && need[asset] == 0 {
			delete(funds, asset)
		}
	}
	turn.Funds = funds
	return nil
}

// countFunds sets funds to what is held, less what the sent attempts in flight can cost. It returns those.
func (tx *journalTx) countFunds(scope string, funds, held policy.Amounts) (others []*rows.Attempt) {
	maps.Copy(funds, held)
	tx.eachSharer(scope, func(a *rows.Attempt) bool {
		if a.SignOnly {
			return true
		}
		others = append(others, a)
		for asset := range held {
			funds[asset] = amount.Sub(funds[asset], a.Charged[asset])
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

// covers reports whether funds have what is needed of each asset that is held.
func covers(funds, held, need policy.Amounts) bool {
	for asset := range held {
		if funds[asset] < need[asset] {
			return false
		}
	}
	return true
}
