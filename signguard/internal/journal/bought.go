package journal

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
)

// Under [policy.Policy.SellBought] the ledger keeps how much of each token an identity has bought and not sold, and
// what that cost. A token has no price that the guard could trust, so thresholds weigh its sale by that cost.

func (tx *journalTx) bought(scope, identity string, mint solana.PublicKey) (n uint64) {
	tx.Get(rows.BoughtKey(scope, identity, mint), &n)
	return n
}

// costOfUnits returns what n units cost, at their average price.
func costOfUnits(average rows.Cost, n uint64) policy.Amounts {
	cost := policy.Amounts{}
	for asset, paid := range average.Paid {
		cost[asset] = amount.ShareUp(paid, n, average.Units)
	}
	return cost
}

// costOf returns what was paid for the bought tokens among spend, and whether some of that is not on record.
func (tx *journalTx) costOf(order stage.Order, spend policy.Amounts) (cost policy.Amounts, unknown bool) {
	terms := order.Terms()
	for mint, n := range spend {
		if n == 0 || !order.Limits().OnlyIfBought(mint) {
			continue
		}
		var average rows.Cost
		if !tx.Get(rows.CostKey(terms.Wallet, terms.Identity, mint), &average) {
			unknown = true
		}
		cost = amount.Total(cost, costOfUnits(average, n))
	}
	return cost, unknown
}

// priceOf returns the most that a purchase pays. A bought token counts as what it cost in its turn.
// It is nil if that is not on record.
func (tx *journalTx) priceOf(order stage.Order, spend policy.Amounts) policy.Amounts {
	cost, unknown := tx.costOf(order, spend)
	if unknown {
		return nil
	}
	price := amount.Total(cost)
	for asset, n := range spend {
		if !order.Limits().OnlyIfBought(asset) {
			price[asset] = amount.Add(price[asset], n)
		}
	}
	return price
}

// addPurchase books the tokens that a landed attempt bought. If any of those held has no known cost, none has.
func (tx *journalTx) addPurchase(a *rows.Attempt, mint solana.PublicKey, n uint64) {
	key := rows.CostKey(a.Wallet, a.Identity, mint)
	held := tx.bought(a.Wallet, a.Identity, mint)
	tx.addBought(a, mint, amount.Of(n))
	var earlier rows.Cost
	known := tx.Get(key, &earlier) || held == 0
	if !known || len(a.Price) == 0 {
		tx.Delete(key)
		return
	}
	tx.Put(key, rows.Cost{Units: amount.Add(held, n), Paid: amount.Total(costOfUnits(earlier, held), paidBy(a))})
}

// paidBy returns the price, less what the attempt was allowed to spend and didn't.
func paidBy(a *rows.Attempt) policy.Amounts {
	paid := amount.Total(a.Price)
	if len(a.Sells) == 0 {
		for asset, most := range paid {
			paid[asset] = min(most, a.Charged[asset])
		}
	}
	return paid
}

// addBought never goes below zero, and keeps no row for a token that is all sold.
func (tx *journalTx) addBought(a *rows.Attempt, mint solana.PublicKey, delta amount.Sum) {
	key := rows.BoughtKey(a.Wallet, a.Identity, mint)
	total := delta.Add(tx.bought(a.Wallet, a.Identity, mint))
	if total.Positive() {
		tx.Put(key, total.Gain())
	} else {
		tx.Delete(key)
	}
}
