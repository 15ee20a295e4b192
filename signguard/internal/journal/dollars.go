package journal

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// An attempt keeps the prices of its simulation, and whatever it turns out to cost is valued at those. So a budget
// in dollars doesn't move with the market.

// assured returns the least that is sure to arrive if the transaction succeeds: what is due under an enforced floor.
// A withdrawal can meet what is due, but it was the wallet's already, so it is left out.
func assured(checked stage.CheckedTx) policy.Amounts {
	sure := policy.Amounts{}
	for asset, due := range amount.NonZero(checked.Due) {
		if record.IsEnforced(checked.Bounds, record.BoundReceive, asset) {
			sure[asset] = min(due, checked.Effects.Change(asset).In)
		}
	}
	return amount.NonZero(sure)
}

// gained returns what the chain says that others paid of an asset, so it leaves out what came from the wallet's own
// positions. SOL is recorded as it arrived before fees and rent, which count here unless they are charged.
func gained(a *rows.Attempt, asset solana.PublicKey, charged policy.Amounts) uint64 {
	n := amount.Sub(a.Arrived[asset], a.Unseen[asset])
	if asset == simulate.SOL && a.Promise != nil {
		n = amount.Sub(n, amount.Sub(a.Promise.Overhead, charged[asset]))
	}
	return n
}

// inDollars returns what an attempt that is charged the given amounts takes of the budgets in dollars, and of those
// of losses. Until the chain says what arrived, that is taken to be the least that its floors let through.
func inDollars(a *rows.Attempt, charged policy.Amounts) policy.Amounts {
	var leaves, arrives uint64
	for asset, n := range charged {
		leaves = amount.Add(leaves, a.Prices[asset].Most(n))
	}
	for asset, n := range a.Assured {
		if a.Settled && a.Arrived != nil {
			n = gained(a, asset, charged)
		}
		if a.Status != record.StatusFailed {
			arrives = amount.Add(arrives, a.Prices[asset].Least(n))
		}
	}
	return amount.NonZero(policy.Amounts{policy.USD: leaves, policy.USDLost: amount.Sub(leaves, arrives)})
}

// unpriced returns a violation for each asset that a budget in dollars must count, and that has no sound price.
func unpriced(txs []stage.CheckedTx) []policy.Violation {
	for i, reserved := range reservations(txs) {
		_, missing := txs[i].Worth(amount.Total(reserved, txs[i].Granted), txs[i].Effects)
		if len(missing) > 0 {
			return missing
		}
	}
	return nil
}

// revalue replaces what an attempt takes of the budgets in dollars.
func (tx *journalTx) revalue(a *rows.Attempt, charged policy.Amounts) {
	now := inDollars(a, charged)
	tx.chargeMeters(a, policy.USD, a.Dollars[policy.USD], now[policy.USD])
	tx.chargeMeters(a, policy.USDLost, a.Dollars[policy.USDLost], now[policy.USDLost])
	a.Dollars = now
}
