package policydiff

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/pyth"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// Vaults, profiles, feeds and Lighthouse have no rule, since a change in either direction can allow more.
func (c *comparison) policyRules() ruleSet {
	old := c.old
	now := c.now
	fee := func(p *policy.Policy) uint64 { return *cmp.Or(p.MaxPriorityFee, new(policy.DefaultMaxPriorityFee)) }
	age := func(p *policy.Policy) int64 { return int64(cmp.Or(p.MaxPriceAge, simulate.DefaultPriceAge)) }
	slippage := func(p *policy.Policy) uint16 { return *cmp.Or(p.MaxSlippage, new(uint16(math.MaxUint16))) }
	hasOthers := func(p *policy.Policy) bool { return p.SellBought || p.ItemsWithApproval }
	recipients := len(old.Recipients) == 0 || len(now.Recipients) > 0 && within(now.Recipients, old.Recipients)
	return ruleSet{
		"MaxSpend":           c.capsWithin(caps{now.MaxSpend, hasOthers(now)}, caps{old.MaxSpend, hasOthers(old)}),
		"SellBought":         !now.SellBought,
		"ItemsWithApproval":  !now.ItemsWithApproval && !now.SellBought, // a bought item would then need no person
		"Overhead":           *now.Overhead <= *old.Overhead,
		"MaxPriorityFee":     fee(now) <= fee(old),
		"Programs":           programsWithin(now.Programs, old.Programs, !now.OnlyListedPrograms, !old.OnlyListedPrograms),
		"OnlyListedPrograms": now.OnlyListedPrograms,
		"InnerCalls":         now.InnerCalls,
		"Opaque":             isNoLower(now.Opaque, old.Opaque, policy.OpaqueAllow, policy.OpaqueAsk, policy.OpaqueRefuse),
		"Recipients":         recipients && c.trustsNoMore(now.Recipients) && vouchesForNoVault(now.Recipients, old.Recipients),
		"TipAccounts":        within(now.TipAccounts, old.TipAccounts),
		"MaxTip":             now.MaxTip <= old.MaxTip,
		"Controls":           within(now.Controls, old.Controls),
		"DurableNonce":       !now.DurableNonce,
		"RefuseMintPowers":   within(old.RefuseMintPowers, now.RefuseMintPowers),
		"TrustedMints":       within(now.TrustedMints, old.TrustedMints),
		"Budgets":            budgetsWithin(now.Budgets, old.Budgets),
		"X402Origins":        within(now.X402Origins, old.X402Origins),
		"MaxPriceAge":        age(now) <= age(old),
		"MaxSlippage":        slippage(now) <= slippage(old),
		"UnpricedTrades":     !now.UnpricedTrades || old.MaxSlippage == nil,
		"Floors":             floorsWithin(now.Floors, old.Floors),
		"SecondNode":         now.SecondNode,
		"Gate":               isNoLower(now.Gate, old.Gate, policy.GateOff, policy.GateOnMainnet, policy.GateAlways),
	}
}

func (c *comparison) approvalRules() ruleSet {
	old := c.old.Approval
	now := c.now.Approval
	isKept := now.HasOperators() || !old.HasOperators() // with none, a looser file needs nobody's signature
	for _, name := range now.OperatorNames() {
		isKept = isKept && within(now.KeysOf(name), old.KeysOf(name))
	}
	return ruleSet{
		"Unattended":     c.unattendedWithin(now.Unattended, old.Unattended),
		"To":             c.trustsNoMore(now.To) && vouchesForNoVault(now.To, old.To),
		"Anyone":         !now.Anyone,
		"By":             isNoLower(now.By, old.By, policy.ByToken, policy.ByHost, policy.ByOperators),
		"Operators":      isKept,
		"Devices":        isKept,
		"BrowserKeys":    !now.BrowserKeys,
		"Quorums":        quorumsWithin(now.Quorums, old.Quorums),
		"OperatorsAbove": thresholdsWithin(now.OperatorsAbove, old.OperatorsAbove),
		"Lifetime":       now.Lifetime <= old.Lifetime,
		"MaxPending":     now.MaxPending <= old.MaxPending,
	}
}

func (c *comparison) identityRules(old, now policy.Identity) ruleSet {
	recipients := old.AnyRecipient || within(now.Recipients, old.Recipients)
	return ruleSet{
		"Tools":         within(now.Tools, old.Tools),
		"Resources":     within(now.Resources, old.Resources),
		"Prompts":       within(now.Prompts, old.Prompts),
		"Assets":        within(now.Assets, old.Assets),
		"Recipients":    recipients && vouchesForNoVault(now.Recipients, old.Recipients),
		"AnyRecipient":  !now.AnyRecipient,
		"Budgets":       budgetsWithin(now.Budgets, old.Budgets),
		"SignInDomains": within(now.SignInDomains, old.SignInDomains),
		"Templates":     within(now.Templates, old.Templates),
		"Expires":       old.Expires.IsZero() || !now.Expires.IsZero() && now.Expires.Before(old.Expires),
	}
}

// In a narrowing, nil allows everything.
func (c *comparison) narrowingRules(old, now policy.Narrowing) ruleSet {
	spend := c.capsWithin(caps{now.MaxSpend, now.SellBought}, caps{old.MaxSpend, old.SellBought})
	programs := programsWithin(now.Programs, old.Programs, true, true)
	return ruleSet{
		"MaxSpend":       old.MaxSpend == nil || now.MaxSpend != nil && spend,
		"SellBought":     !now.SellBought || old.MaxSpend == nil,
		"Unattended":     old.Unattended == nil || now.Unattended != nil && c.unattendedWithin(now.Unattended, old.Unattended),
		"To":             old.To == nil || now.To != nil && within(now.To, old.To),
		"OperatorsAbove": thresholdsWithin(now.OperatorsAbove, old.OperatorsAbove),
		"Recipients":     old.Recipients == nil || now.Recipients != nil && within(now.Recipients, old.Recipients),
		"Programs":       old.Programs == nil || now.Programs != nil && programs,
		"Actions":        old.Actions == nil || now.Actions != nil && c.actionsWithin(now.Actions, old.Actions),
		"Floors":         floorsWithin(now.Floors, old.Floors),
		"Budgets":        budgetsWithin(now.Budgets, old.Budgets),
	}
}

// actionsWithin minds that under a limit on slippage, a list that allows only swaps rules out plain payments too.
func (c *comparison) actionsWithin(now, old []simulate.Action) bool {
	allowsPayments := explain.OnlySwaps(old) && c.old.MaxSlippage != nil && !slices.Contains(now, simulate.ActionSwap)
	return within(now, old) && !allowsPayments
}

func within[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool { return !slices.Contains(whole, item) })
}

func isNoLower[T comparable](now, old T, order ...T) bool {
	return slices.Index(order, now) >= slices.Index(order, old)
}

func floorsWithin(now, old policy.FloorMode) bool {
	return isNoLower(now, old, policy.FloorsOff, policy.FloorsWherePossible, policy.FloorsRequired)
}

// trustsNoMore reports whether a list makes nobody payable unattended who wasn't. The policy's recipients do that too.
func (c *comparison) trustsNoMore(list []solana.PublicKey) bool {
	old := c.old.Approval
	return old.Anyone || len(c.now.Approval.Unattended) == 0 || within(list, slices.Concat(old.To, c.old.Recipients))
}

// vouchesForNoVault reports whether a list has no new address off the curve. Listing one spares it a person's look.
func vouchesForNoVault(now, old []solana.PublicKey) bool {
	return within(slices.DeleteFunc(slices.Clone(now), solana.PublicKey.IsOnCurve), old)
}

// A caps is a table of limits. With hasOthers, a token that it doesn't name may leave on other terms.
type caps struct {
	policy.Amounts
	hasOthers bool
}

func (t caps) has(asset solana.PublicKey) bool {
	_, isNamed := t.Amounts[asset]
	return isNamed
}

// capsWithin reports whether one table lets no more of any asset leave than another. Taking a name out can allow more:
// the asset may then leave under a limit in dollars, or as a bought token.
func (c *comparison) capsWithin(now, old caps) bool {
	feeds := pyth.BuiltIn(string(c.units.Cluster))
	all := slices.Concat(assets.Sorted(now.Amounts), assets.Sorted(old.Amounts), assets.Sorted(feeds), assets.Sorted(c.now.Feeds))
	keepsDollars := now.has(policy.USD) && now.Amounts[policy.USD] <= old.Amounts[policy.USD]
	return !slices.ContainsFunc(all, func(asset solana.PublicKey) bool {
		hasFeed := feeds[asset] != "" || c.now.Feeds[asset] != ""
		wasInDollars := hasFeed && old.has(policy.USD)
		isInDollars := hasFeed && now.has(policy.USD)
		isOther := !now.has(asset) && !isInDollars && now.hasOthers && asset != simulate.SOL
		mayLeave := now.Amounts[asset] > 0 || !now.has(asset) && isInDollars || isOther
		switch {
		case asset == policy.USD, !mayLeave:
			return false
		case wasInDollars && !keepsDollars:
			return true
		case old.has(asset):
			return !now.has(asset) || now.Amounts[asset] > old.Amounts[asset]
		}
		wasAmongOthers := isOther && old.hasOthers
		return !wasInDollars && !wasAmongOthers
	})
}

// unattendedWithin minds that any entry at all lets a transaction go unattended that costs only its fee.
// A bought token needs no entry of its own, so only the one in dollars bounds what that is worth.
func (c *comparison) unattendedWithin(now, old policy.Amounts) bool {
	if len(now) == 0 {
		return true
	}
	was, hadDollars := old[policy.USD]
	freesBought := c.now.SellBought && hadDollars && !thresholdsWithin(now, policy.Amounts{policy.USD: was})
	return len(old) > 0 && !freesBought && c.capsWithin(caps{Amounts: now}, caps{Amounts: old})
}

func thresholdsWithin(now, old policy.Amounts) bool {
	for asset, was := range old {
		is, isKept := now[asset]
		if !isKept || is > was {
			return false
		}
	}
	return true
}

// quorumsWithin requires each old quorum to follow from a new one, which demands as many from as low an amount.
func quorumsWithin(now, old []policy.Quorum) bool {
	return !slices.ContainsFunc(old, func(was policy.Quorum) bool {
		return !slices.ContainsFunc(now, func(is policy.Quorum) bool {
			return is.Operators >= was.Operators && thresholdsWithin(is.Above, was.Above)
		})
	})
}

// budgetsWithin requires each old budget to follow from a new one, which is as small over as long a time.
func budgetsWithin(now, old []policy.Budget) bool {
	return !slices.ContainsFunc(old, func(was policy.Budget) bool {
		return !slices.ContainsFunc(now, func(is policy.Budget) bool {
			return is.Asset == was.Asset && is.Max <= was.Max && is.Window >= was.Window
		})
	})
}

// programsWithin reports whether one list allows no instruction that another doesn't. Taking a default program's entry
// out can allow more, since the entry may have narrowed it.
func programsWithin(now, old []policy.Program, nowHasDefaults, oldHasDefaults bool) bool {
	for _, program := range slices.Concat(now, old, []policy.Program{{ID: layout.NewerMemoProgramID}}) {
		was := prefixes(old, program.ID, oldHasDefaults)
		for _, prefix := range prefixes(now, program.ID, nowHasDefaults) {
			if !slices.ContainsFunc(was, func(wider []byte) bool { return bytes.HasPrefix(prefix, wider) }) {
				return false
			}
		}
	}
	return true
}

// prefixes returns the starts of the instructions that a list allows of a program. An empty one allows all.
func prefixes(list []policy.Program, id solana.PublicKey, hasDefaults bool) (allowed [][]byte) {
	for _, program := range list {
		if program.ID == id && len(program.Instructions) == 0 {
			return [][]byte{{}}
		}
		if program.ID == id {
			allowed = append(allowed, program.Instructions...)
		}
	}
	switch {
	case allowed != nil || !hasDefaults:
		return allowed
	case id == layout.NewerMemoProgramID:
		return prefixes(list, solana.MemoProgramID, hasDefaults)
	case policy.IsDefaultProgram(id):
		return [][]byte{{}}
	}
	return nil
}
