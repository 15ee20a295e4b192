package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/simulate"
)

// A Narrowing makes the policy stricter for one identity, tool or origin. It can allow nothing: a request must pass the
// policy, and every Narrowing that applies to it. A nil list or map narrows nothing, and an empty one allows nothing.
// Its JSON keeps the two apart.
type Narrowing struct {
	// MaxSpend is a second [Policy.MaxSpend]. Bought tokens that it doesn't name may leave only with SellBought.
	MaxSpend   Amounts `json:",omitzero"`
	SellBought bool
	// Unattended, To and OperatorsAbove are as in [Approval]. To holds even where the policy lets anyone be paid.
	Unattended     Amounts `json:",omitzero"`
	To             []solana.PublicKey
	OperatorsAbove Amounts `json:",omitzero"`
	// Recipients are the only owners that may be paid, with or without an approval.
	Recipients []solana.PublicKey
	// Programs are the only ones that may run beside the default ones.
	Programs []Program
	// Actions are as in [Intent], so they also rule out what no profile explains.
	Actions []simulate.Action
	// Floors holds if it is stricter than the policy's.
	Floors FloorMode
	// Budgets bound what this identity, tool or origin spends.
	Budgets []Budget
}

// Others is the key in [Policy.Tools] and [Policy.Origins] that stands for each one that has no entry of its own.
// Each of those has budgets of its own.
const Others = "*"

// The prefixes that tell the budgets of a tool or an origin from an identity's, whose name has no colon.
const (
	toolPrefix   = "tool:"
	originPrefix = "origin:"
)

// A part is a narrowing that applies to a request. whose names it in a refusal.
type part struct {
	Narrowing
	whose string
}

func narrowingOf(all map[string]Narrowing, name string) (Narrowing, bool) {
	n, found := all[name]
	if !found && name != "" {
		n, found = all[Others]
	}
	return n, found
}

// For returns the limits of a request that came through a tool, or that pays an origin. Either may be empty.
// An origin that policy doesn't list gets a [*Refusal].
func (l Limits) For(tool, origin string) (Limits, error) {
	if origin != "" && !slices.Contains(l.Policy.X402Origins, origin) {
		return Limits{}, &Refusal{Violations: []Violation{{Code: CodeOriginNotAllowed,
			Message: "This wallet may not pay that site. Its owner can add it under x402_origins."}}}
	}
	if n, found := narrowingOf(l.Policy.Tools, tool); found {
		l = l.narrowed(n, "the policy for this tool")
		if len(n.Budgets) > 0 {
			l.Holders = append(slices.Clone(l.Holders), toolPrefix+tool)
		}
	}
	if n, found := narrowingOf(l.Policy.Origins, origin); found {
		l = l.narrowed(n, "the policy for this site")
	}
	if origin != "" {
		l.Holders = append(slices.Clone(l.Holders), originPrefix+origin)
	}
	return l, nil
}

// narrowed adds a part. Floors are planned from the policy's mode, so a stricter one goes into a copy of that.
func (l Limits) narrowed(n Narrowing, whose string) Limits {
	l.parts = append(slices.Clone(l.parts), part{n, whose})
	modes := []FloorMode{FloorsOff, FloorsWherePossible, FloorsRequired}
	if slices.Index(modes, n.Floors) > slices.Index(modes, l.Policy.Floors) {
		l.Policy = new(*l.Policy)
		l.Policy.Floors = n.Floors
	}
	return l
}

// BudgetsOf returns the budgets of a holder: an identity's name, "tool:" and a tool's, or "origin:" and an origin.
func (p *Policy) BudgetsOf(holder string) []Budget {
	if tool, isTool := strings.CutPrefix(holder, toolPrefix); isTool {
		n, _ := narrowingOf(p.Tools, tool)
		return n.Budgets
	}
	if origin, isOrigin := strings.CutPrefix(holder, originPrefix); isOrigin {
		n, _ := narrowingOf(p.Origins, origin)
		return n.Budgets
	}
	identity := p.Identities[holder]
	return slices.Concat(identity.Budgets, identity.Narrowing.Budgets)
}

// Holders lists the identities, the named tools and the origins, as [Policy.BudgetsOf] takes them.
func (p *Policy) Holders() []string {
	holders := slices.Sorted(maps.Keys(p.Identities))
	for _, tool := range slices.Sorted(maps.Keys(p.Tools)) {
		if tool != Others {
			holders = append(holders, toolPrefix+tool)
		}
	}
	for _, origin := range p.X402Origins {
		holders = append(holders, originPrefix+origin)
	}
	return holders
}

// narrowings returns every narrowing that the policy has.
func (p *Policy) narrowings() []Narrowing {
	all := slices.AppendSeq(slices.Collect(maps.Values(p.Tools)), maps.Values(p.Origins))
	for _, identity := range p.Identities {
		all = append(all, identity.Narrowing)
	}
	return all
}

// checkNarrowCaps holds one asset's amount to each part's cap.
func (v *Verdict) checkNarrowCaps(asset solana.PublicKey, n uint64) {
	for _, p := range v.parts {
		limit, isNamed := p.MaxSpend[asset]
		violation := Violation{Code: CodeCapExceeded, Asset: asset, Limit: limit, Actual: n}
		switch {
		case p.MaxSpend == nil, n <= limit, v.isUnderDollars(p.MaxSpend, asset):
		case !isNamed && p.SellBought && v.OnlyIfBought(asset):
		case limit == 0:
			v.add(violation, "This would spend %s, which %s doesn't allow. Tell the user.", v.name(asset), p.whose)
		default:
			v.add(violation, "This can spend %s, and %s allows %s at a time. Don't split it up; tell the user.",
				v.spell(asset, n), p.whose, v.spell(asset, limit))
		}
	}
}

// checkNarrowGrants lets a part hand over a power only over what it may spend, and to whom it may pay.
func (v *Verdict) checkNarrowGrants(c simulate.Control) {
	v.checkNarrowCaps(assetAtStake(c), max(c.Amount, c.Lamports, 1))
	for _, p := range v.parts {
		if p.Recipients != nil && !c.Holder.IsZero() && !slices.Contains(p.Recipients, c.Holder) {
			v.add(Violation{Code: CodeRecipientNotAllowed, Account: c.Holder},
				"Blocked: this would give %s a power, and %s doesn't list that address.", c.Holder, p.whose)
		}
	}
}

// checkNarrowPrograms names each program at most once for each part.
func (v *Verdict) checkNarrowPrograms(calls []simulate.Call) {
	for _, p := range v.parts {
		var refused []solana.PublicKey
		for _, call := range calls {
			isExempt := p.Programs == nil || call.Inner && !v.Policy.InnerCalls || call.Event
			listed, allowed := (&Policy{Programs: p.Programs}).lists(call)
			if isExempt || allowed || !listed && IsDefaultProgram(call.Program) || slices.Contains(refused, call.Program) {
				continue
			}
			refused = append(refused, call.Program)
			v.add(Violation{Code: CodeProgramNotAllowed, Account: call.Program},
				"Blocked: %s doesn't allow this use of program %s. Tell the user.", p.whose, call.Program)
		}
	}
}

// actionLists returns the intent's list of actions and the parts', as far as there are any.
func (l Limits) actionLists() (lists []part) {
	if len(l.Intent.Actions) > 0 {
		lists = append(lists, part{Narrowing: Narrowing{Actions: l.Intent.Actions}})
	}
	for _, p := range l.parts {
		if p.Actions != nil {
			lists = append(lists, p)
		}
	}
	return lists
}

// name is whose rule a part is. One with no name is the request's own.
func (p part) name() string { return cmp.Or(p.whose, "the request") }
