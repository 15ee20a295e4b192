package signguard

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
)

// Under [Policy.SellBought] the ledger keeps how much of each token an identity has bought and not sold, and what
// that cost. A token has no price that the guard could trust, so thresholds weigh its sale by that cost.

func boughtKey(scope, identity string, mint solana.PublicKey) string {
	return "bought/" + scope + "/" + identity + "/" + mint.String()
}

func costKey(scope, identity string, mint solana.PublicKey) string {
	return "cost/" + scope + "/" + identity + "/" + mint.String()
}

// A costRow is an average price: Units of a token cost Paid. A sale leaves it as it is.
// Tokens that were bought at a cost that is not on record have no row.
type costRow struct {
	Units uint64  `json:"units,string"`
	Paid  Amounts `json:"paid"`
}

// of returns what n units cost.
func (c costRow) of(n uint64) Amounts {
	cost := Amounts{}
	for asset, paid := range c.Paid {
		cost[asset] = amount.ShareUp(paid, n, c.Units)
	}
	return cost
}

func (p *page) bought(scope, identity string, mint solana.PublicKey) (n uint64) {
	p.Get(boughtKey(scope, identity, mint), &n)
	return n
}

// costOf returns what was paid for the bought tokens among spend, and whether some of that is not on record.
func (p *page) costOf(j *job, spend Amounts) (cost Amounts, unknown bool) {
	for mint, n := range spend {
		if n == 0 || !j.policy.bought(mint) {
			continue
		}
		var row costRow
		if !p.Get(costKey(j.Wallet, j.Identity, mint), &row) {
			unknown = true
		}
		cost = sum(cost, row.of(n))
	}
	return cost, unknown
}

// priceOf returns the most that a purchase pays. A bought token counts as what it cost in its turn.
// It is nil if that is not on record.
func (p *page) priceOf(j *job, spend Amounts) Amounts {
	cost, unknown := p.costOf(j, spend)
	if unknown {
		return nil
	}
	price := sum(cost)
	for asset, n := range spend {
		if !j.policy.bought(asset) {
			price[asset] = amount.Add(price[asset], n)
		}
	}
	return price
}

// addPurchase books the tokens that a landed attempt bought.
func (p *page) addPurchase(a *attempt, mint solana.PublicKey, n uint64) {
	if n == 0 {
		return
	}
	key := costKey(a.Wallet, a.Identity, mint)
	held := p.bought(a.Wallet, a.Identity, mint)
	p.addBought(a, mint, amount.Of(n))
	var earlier costRow
	known := p.Get(key, &earlier) || held == 0
	if !known || len(a.Price) == 0 {
		p.Delete(key)
		return
	}
	p.Put(key, costRow{Units: amount.Add(held, n), Paid: sum(earlier.of(held), a.paid())})
}

// paid returns the price, less what the attempt was allowed to spend and didn't.
func (a *attempt) paid() Amounts {
	paid := Amounts{}
	for asset, most := range a.Price {
		paid[asset] = most
		if len(a.Sells) == 0 {
			paid[asset] = min(most, a.Charged[asset])
		}
	}
	return paid
}

func (p *page) addBought(a *attempt, mint solana.PublicKey, delta amount.Sum) {
	key := boughtKey(a.Wallet, a.Identity, mint)
	total := delta.Add(p.bought(a.Wallet, a.Identity, mint))
	if total.Positive() {
		p.Put(key, total.Gain())
	} else {
		p.Delete(key)
	}
}
