package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/signguard/policy"
)

func (e *exam) policySource() string {
	if e.Config.PolicyFile == "" {
		return "the default, since SIGNGUARD_POLICY_FILE is not set"
	}
	return safefile.Name(e.Config.PolicyFile)
}

// limits states a policy.
func (e *exam) limits(p signguard.Policy, units tokens.Units) {
	others := "no other asset may leave"
	switch {
	case p.SellBought:
		others = "any other token may be sold, up to the amount that was bought here"
	case p.ItemsWithApproval:
		others = "no other fungible token may leave"
	}
	if _, inDollars := p.MaxSpend[signguard.USD]; inDollars {
		others = "any asset with a price may leave under the limit in dollars; beyond those, " + others
	}
	e.fact("Spend", "at most %s a transaction; %s", spellAll(units, p.MaxSpend), others)
	e.trades(p)
	if p.ItemsWithApproval {
		e.fact("Spend", "any other NFT or position may leave if a person approves")
	}
	e.fees(p, units)
	for _, b := range p.Budgets {
		e.fact("Budget", "%s in any %s", units.SpellBudget(b, b.Max), spell.Period(b.Window))
	}
	if len(p.Budgets) == 0 {
		e.fact("Budget", "none, so nothing limits how many payments are made")
	}
	for _, recipient := range p.Recipients {
		e.fact("Pays only", "%s", recipient)
	}
	e.programs(p)
	for _, x := range p.Controls {
		account := x.Account.String()
		if x.AnyAccount {
			account = "any account"
		}
		e.fact("Powers", "with approval, a transaction may use or give away the power %q over %s", x.Kind, account)
	}
	e.approval(p, units)
	for _, name := range slices.Sorted(maps.Keys(p.Identities)) {
		id := p.Identities[name]
		e.fact("Identity", "%s may call %s and spend %s, and has %s of its own", name,
			count(id.Tools, "tool"), count(id.Assets, "asset"), count(id.Budgets, "budget"))
		if !id.Expires.IsZero() {
			e.fact("Identity", "%s may do nothing from %s on", name, id.Expires.Format(time.RFC3339))
		}
	}
	e.narrowings(p, units)
	e.fact("On chain", "%s", onChain[p.Floors])
	if p.DurableNonce {
		e.fact("Nonces", "transactions that never expire are allowed")
	}
}

var onChain = map[signguard.FloorMode]string{
	signguard.FloorsOff: `the limits are checked only in a simulation, before signing (floors = "off")`,
	signguard.FloorsWherePossible: "where it can be arranged, the network cancels a transaction that would take " +
		`more than was approved (floors = "possible")`,
	signguard.FloorsRequired: "a transaction is signed only if the network would cancel it for taking " +
		`more than was approved (floors = "required")`,
}

func count[T any](list []T, thing string) string { return spell.Count(len(list), thing, thing+"s") }

func (e *exam) fees(p signguard.Policy, units tokens.Units) {
	overhead := *cmp.Or(p.Overhead, new(signguard.DefaultOverhead))
	e.fact("Fees", "up to %s more a transaction, for the network's fee and for opening accounts (overhead)",
		units.Spell(signguard.SOL, overhead))
	priority := min(overhead, *cmp.Or(p.MaxPriorityFee, new(policy.DefaultMaxPriorityFee)))
	if priority == 0 {
		e.fact("Fees", "no priority fee is added when the network is busy (max_priority_fee)")
		return
	}
	e.fact("Fees", "of that, up to %s may be added as a priority fee when the network is busy (max_priority_fee)",
		units.Spell(signguard.SOL, priority))
}

func (e *exam) approval(p signguard.Policy, units tokens.Units) {
	a := p.Approval
	by := map[signguard.ApprovalMethod]string{
		signguard.ByHost:      "the user, in a form that the MCP client shows",
		signguard.ByOperators: "an operator, at a terminal",
		signguard.ByToken:     "the model itself, which repeats a token",
	}[cmp.Or(a.By, signguard.ByHost)]
	if a.By == signguard.ByOperators && len(a.Devices) > 0 {
		by = "an operator"
	}
	whom := "a listed address"
	if a.Anyone && len(p.Recipients) == 0 {
		whom = "anyone"
	}
	if len(a.Unattended) == 0 {
		e.fact("Approval", "every payment is approved by %s", by)
	} else {
		e.fact("Approval", "up to %s a transaction goes to %s without approval", spellAll(units, a.Unattended), whom)
		e.fact("Approval", "any other payment is approved by %s", by)
	}
	if len(a.OperatorsAbove) > 0 {
		e.fact("Approval", "above %s, only an operator can approve", spellAll(units, a.OperatorsAbove))
	}
	e.operators(a, units)
	if a.By == signguard.ByToken {
		e.warn(`with by = "token" no person is asked: the model holds the token, so whoever misleads it can approve; ` +
			`prefer by = "host" or "operators"`)
	}
	var unbounded []string
	for asset := range a.Unattended {
		bounds := func(b signguard.Budget) bool {
			return b.Signatures || b.Asset == asset || b.Asset == signguard.USD && hasFeed(p, units, asset)
		}
		if !slices.ContainsFunc(p.Budgets, bounds) {
			unbounded = append(unbounded, units.Name(asset))
		}
	}
	if slices.Sort(unbounded); unbounded != nil {
		e.warn("%s can be sent without approval again and again, and no budget of the wallet limits the total; "+
			"add one under [[budgets]]", strings.Join(unbounded, ", "))
	}
}

func spellAll(units tokens.Units, amounts signguard.Amounts) string {
	var parts []string
	for asset, n := range amounts {
		parts = append(parts, units.Spell(asset, n))
	}
	slices.Sort(parts)
	return cmp.Or(strings.Join(parts, ", "), "0 SOL")
}
