package doctor

import (
	"maps"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/pyth"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/signguard/policy"
)

func hasFeed(p signguard.Policy, units tokens.Units, asset solana.PublicKey) bool {
	return p.Feeds[asset] != "" || pyth.BuiltIn(string(units.Cluster))[asset] != ""
}

func (e *exam) trades(p signguard.Policy) {
	if p.MaxSlippage == nil {
		return
	}
	unpriced := "needs a person"
	if p.UnpricedTrades {
		unpriced = "is not checked"
	}
	e.fact("Trades", "may lose %s%% at most, by Pyth's prices; one with a token that has no feed %s",
		amount.Format(uint64(*p.MaxSlippage), 2), unpriced)
}

// narrowings states the rules of each identity, tool and origin that has any.
func (e *exam) narrowings(p signguard.Policy, units tokens.Units) {
	for _, name := range slices.Sorted(maps.Keys(p.Identities)) {
		e.narrowing("Identity", name, p.Identities[name].Narrowing, units)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		e.narrowing("Tool", name, p.Tools[name], units)
	}
	for _, origin := range p.X402Origins {
		e.fact("x402", "%s may be paid", origin)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Origins)) {
		e.narrowing("x402", name, p.Origins[name], units)
	}
}

func (e *exam) narrowing(topic, name string, n signguard.Narrowing, units tokens.Units) {
	var rules []string
	add := func(isSet bool, rule string) {
		if isSet {
			rules = append(rules, rule)
		}
	}
	add(n.MaxSpend != nil, "at most "+spellAll(units, n.MaxSpend)+" a transaction")
	add(n.Unattended != nil, "at most "+spellAll(units, n.Unattended)+" without approval")
	add(n.To != nil, spell.Count(len(n.To), "address", "addresses")+" paid without approval")
	add(len(n.OperatorsAbove) > 0, "an operator above "+spellAll(units, n.OperatorsAbove))
	add(n.Recipients != nil, "only "+count(n.Recipients, "recipient"))
	add(n.Programs != nil, count(n.Programs, "program")+" beside the default ones")
	add(n.Actions != nil, "only "+count(n.Actions, "action"))
	add(n.Floors != signguard.FloorsOff, `floors = "`+string(n.Floors)+`"`)
	for _, b := range n.Budgets {
		add(true, units.SpellBudget(b, b.Max)+" in any "+spell.Period(b.Window))
	}
	if name == policy.Others {
		name = "each one with no rules of its own"
	}
	if len(rules) > 0 {
		e.fact(topic, "%s: %s", name, strings.Join(rules, "; "))
	}
}
