package journal

import (
	"context"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// Budgets returns what is left of a wallet's budgets, and of those of the named identities.
func (j *Journal) Budgets(
	ctx context.Context, scope string, p *policy.Policy, identities ...string,
) ([]record.BudgetUse, error) {
	return read(ctx, j, func(tx *journalTx) []record.BudgetUse { return tx.budgets(scope, p, identities...) })
}

// budgets counts reservations as used, so transactions in flight can't share the same room.
func (tx *journalTx) budgets(scope string, p *policy.Policy, identities ...string) (list []record.BudgetUse) {
	add := func(identity string, budgets []policy.Budget) {
		for _, b := range budgets {
			used := tx.Used(rows.Meter(scope, identity, b.Asset), b.Window)
			left := amount.Sub(b.Max, used)
			list = append(list, record.BudgetUse{Budget: b, Identity: identity, Used: used, Left: left})
		}
	}
	add("", p.Budgets)
	for _, name := range identities {
		add(name, p.Identities[name].Budgets)
	}
	return list
}

// checkBudgets refuses transactions that don't fit every budget, or that sell more of a token than was bought.
func (tx *journalTx) checkBudgets(order stage.Order, txs []stage.CheckedTx) error {
	if len(txs) == 0 {
		return nil
	}
	terms := order.Terms()
	effects := txs[0].Effects
	spent := amount.Total(reservations(txs)...)
	total := spent
	for _, checked := range txs {
		total = amount.Total(total, checked.Granted)
	}
	var violations []policy.Violation
	for _, use := range tx.budgets(terms.Wallet, order.Limits().Policy, terms.Identity) {
		need := total[use.Asset]
		if use.Signatures {
			need = uint64(len(txs))
		}
		if need > use.Left {
			violations = append(violations, overdrawn(use, need, effects))
		}
	}
	for _, mint := range assets.Sorted(spent) {
		if !order.Limits().OnlyIfBought(mint) {
			continue
		}
		if bought := tx.bought(terms.Wallet, terms.Identity, mint); total[mint] > bought {
			violations = append(violations, policy.Violation{
				Code: policy.CodeBudgetExceeded, Asset: mint, Limit: bought, Actual: total[mint],
				Message: fmt.Sprintf("this can spend %s, but policy doesn't name that token "+
					"and only %s was bought here", spell.Amount(effects, mint, total[mint]),
					spell.Amount(effects, mint, bought)),
			})
		}
	}
	return refuse.All(violations...)
}

func overdrawn(use record.BudgetUse, need uint64, e *simulate.Effects) policy.Violation {
	words := func(n uint64) string {
		if use.Signatures {
			return fmt.Sprint(n, " signatures")
		}
		return spell.Amount(e, use.Asset, n)
	}
	whose := "the wallet's"
	if use.Identity != "" {
		whose = "this identity's"
	}
	return policy.Violation{
		Code: policy.CodeBudgetExceeded, Asset: use.Asset, Limit: use.Left, Actual: need,
		Message: fmt.Sprintf("this needs %s, fees included, but %s budget of %s in %s has %s left; spend less, or wait",
			words(need), whose, words(use.Max), use.Window, words(use.Left)),
	}
}

// recharge replaces what an attempt is charged. For a new attempt, was is nil.
func (tx *journalTx) recharge(a *rows.Attempt, was, now policy.Amounts) {
	for _, asset := range assets.Sorted(amount.Total(was, now)) {
		tx.chargeMeters(a, asset, was[asset], now[asset])
		if slices.Contains(a.Sells, asset) {
			tx.addBought(a, asset, amount.Of(was[asset]).Sub(now[asset]))
		}
	}
}

// recountSignature replaces how often an attempt counts against the budgets of signatures.
func (tx *journalTx) recountSignature(a *rows.Attempt, was, now uint64) {
	tx.chargeMeters(a, solana.PublicKey{}, was, now)
}

// chargeMeters charges the wallet and the identity alike, whether or not policy gives them a budget yet.
func (tx *journalTx) chargeMeters(a *rows.Attempt, asset solana.PublicKey, was, now uint64) {
	tx.Charge(rows.Meter(a.Wallet, "", asset), a.Time, was, now)
	if a.Identity != "" {
		tx.Charge(rows.Meter(a.Wallet, a.Identity, asset), a.Time, was, now)
	}
}
