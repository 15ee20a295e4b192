package signguard

import (
	"context"
	"slices"
	"strconv"

	"github.com/signsafe/signsafe/internal/amount"
)

const signaturesUnit = "signatures"

// meters names the wallet's meter for a unit and, if there is an identity, that one's.
func meters(scope, identity, unit string) []string {
	if identity == "" {
		return []string{scope + "//" + unit}
	}
	return []string{scope + "//" + unit, scope + "/" + identity + "/" + unit}
}

// A BudgetUse is the state of one budget.
type BudgetUse struct {
	Budget
	// Identity is empty for a budget of the whole wallet.
	Identity   string
	Used, Left uint64
}

// budgetUses lists the wallet's budgets and those of the named identities.
func (p *page) budgetUses(scope string, policy *Policy, identities ...string) (list []BudgetUse) {
	add := func(identity string, budgets []Budget) {
		for _, b := range budgets {
			unit := signaturesUnit
			if !b.Signatures {
				unit = b.Asset.String()
			}
			names := meters(scope, identity, unit)
			used := p.Used(names[len(names)-1], b.Window)
			list = append(list, BudgetUse{b, identity, used, amount.Sub(b.Max, used)})
		}
	}
	add("", policy.Budgets)
	for _, name := range identities {
		add(name, policy.Identities[name].Budgets)
	}
	return list
}

// Budgets returns what is left of the wallet's budgets, and of one identity's.
func (g *Guard) Budgets(ctx context.Context, identity string) (list []BudgetUse, err error) {
	err = g.view(ctx, func(p *page) error {
		list = p.budgetUses(g.scope, g.policy, identity)
		return nil
	})
	return list, g.redactor.Error(err)
}

// checkBudgets refuses legs that don't fit every budget.
func (g *Guard) checkBudgets(p *page, j *job, legs []*leg) error {
	if len(legs) == 0 {
		return nil
	}
	spent, found := sum(charges(legs)...), verdict{e: legs[0].e}
	total := spent
	for _, l := range legs {
		total = sum(total, l.granted())
	}
	for _, b := range p.budgetUses(g.scope, g.policy, j.Identity) {
		need, spell := total[b.Asset], func(n uint64) string { return found.spell(b.Asset, n) }
		if b.Signatures {
			need, spell = uint64(len(legs)), func(n uint64) string { return strconv.FormatUint(n, 10) + " signatures" }
		}
		if whose := "the wallet's"; need > b.Left {
			if b.Identity != "" {
				whose = "this identity's"
			}
			found.add(Violation{Code: CodeBudgetExceeded, Asset: b.Asset, Limit: b.Left, Actual: need},
				"this needs %s, fees included, but %s budget of %s in %s has %s left; spend less, or wait", spell(need), whose, spell(b.Max), b.Window, spell(b.Left))
		}
	}
	for _, mint := range spent.assets() {
		if !g.policy.bought(mint) {
			continue
		}
		if bought := p.bought(g.scope, j.Identity, mint); total[mint] > bought {
			found.add(Violation{Code: CodeBudgetExceeded, Asset: mint, Limit: bought, Actual: total[mint]},
				"this can spend %s, but policy doesn't name that token and only %s was bought here", found.spell(mint, total[mint]), found.spell(mint, bought))
		}
	}
	return refusalOf(&found)
}

// charge replaces what an attempt is charged.
func (p *page) charge(a *attempt, was, now Amounts) {
	for _, asset := range sum(was, now).assets() {
		for _, meter := range meters(a.Wallet, a.Identity, asset.String()) {
			p.Charge(meter, a.Time, was[asset], now[asset])
		}
		if slices.Contains(a.Sells, asset) {
			p.addBought(a, asset, amount.Of(was[asset]).Sub(now[asset]))
		}
	}
}

// countSignature replaces how often an attempt counts against the caps on signatures.
func (p *page) countSignature(a *attempt, was, now uint64) {
	for _, meter := range meters(a.Wallet, a.Identity, signaturesUnit) {
		p.Charge(meter, a.Time, was, now)
	}
}
