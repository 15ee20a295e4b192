package journal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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

// Budgets returns what is left of a wallet's budgets, and of those of the named holders. See [policy.Policy.BudgetsOf].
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
		add(name, p.BudgetsOf(name))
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
	total := needs(txs)
	var violations []policy.Violation
	budgets := tx.budgetsOf(order)
	tx.lowBudgets = lowBudgets(budgets, total)
	for _, use := range budgets {
		if total[use.Asset] > use.Left {
			violations = append(violations, tx.overdrawn(terms.Wallet, use, total[use.Asset], effects))
		}
	}
	if slices.ContainsFunc(budgets, func(use record.BudgetUse) bool { return assets.IsDollars(use.Asset) }) {
		violations = append(violations, unpriced(txs)...)
	}
	for _, mint := range assets.Sorted(spent) {
		if !order.Limits().OnlyIfBought(mint) {
			continue
		}
		if bought := tx.bought(terms.Wallet, terms.Identity, mint); total[mint] > bought {
			violations = append(violations, policy.Violation{
				Code: policy.CodeBudgetExceeded, Asset: mint, Limit: bought, Actual: total[mint],
				Message: fmt.Sprintf("This can spend %s, but the wallet may sell only what was bought through it, "+
					"which is %s.", spell.Amount(effects, mint, total[mint]), spell.Amount(effects, mint, bought)),
			})
		}
	}
	return refuse.All(violations...)
}

// budgetsOf returns every budget that an order draws on.
func (tx *journalTx) budgetsOf(order stage.Order) []record.BudgetUse {
	terms := order.Terms()
	return tx.budgets(terms.Wallet, order.Limits().Policy, append([]string{terms.Identity}, order.Limits().Holders...)...)
}

// needs returns what transactions take of the budgets. The zero key counts their signatures, as it does in a budget.
func needs(txs []stage.CheckedTx) policy.Amounts {
	total := policy.Amounts{}
	for i, reserved := range reservations(txs) {
		charged := amount.Total(reserved, txs[i].Granted)
		dollars := inDollars(&rows.Attempt{Prices: txs[i].Effects.Prices, Assured: assured(txs[i])}, charged)
		total = amount.Total(total, charged, dollars)
	}
	total[solana.PublicKey{}] = uint64(len(txs))
	return total
}

// overdrawn says what a budget lacks, and when it has room again.
func (tx *journalTx) overdrawn(scope string, use record.BudgetUse, need uint64, e *simulate.Effects) policy.Violation {
	words := func(n uint64) string {
		if use.Signatures {
			return spell.Count(n, "signature", "signatures")
		}
		return spell.Amount(e, use.Asset, n)
	}
	whose := "the wallet's"
	if strings.Contains(use.Identity, ":") {
		whose = spell.Holder(use.Identity)
	} else if use.Identity != "" {
		whose = "your"
	}
	needed := words(need)
	if use.Asset == simulate.SOL || assets.IsDollars(use.Asset) {
		needed += ", fees included"
	}
	message := fmt.Sprintf("This needs %s, but %s budget of %s in %s has %s left.",
		needed, whose, words(use.Max), spell.Period(use.Window), words(use.Left))
	excess := amount.Sub(amount.Add(use.Used, need), use.Max)
	if need > use.Max {
		message += " That is more than the whole budget, so waiting won't help."
	} else if at, found := tx.Frees(rows.Meter(scope, use.Identity, use.Asset), use.Window, excess); found {
		nextMinute := at.Add(time.Minute - time.Second)
		message += " There is room again at " + spell.Moment(nextMinute, tx.Now) + "."
	}
	return policy.Violation{
		Code: policy.CodeBudgetExceeded, Asset: use.Asset, Limit: use.Left, Actual: need, Message: message,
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
	tx.revalue(a, now)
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
	for _, holder := range a.Holders {
		tx.Charge(rows.Meter(a.Wallet, holder, asset), a.Time, was, now)
	}
}
