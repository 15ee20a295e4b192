package stage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// A Standing is what the ledger knows that bears on an approval.
type Standing struct {
	Halt *record.Halt
	// Cost is what was paid for the bought tokens that the order sells, unless some of that is not on record.
	Cost        policy.Amounts
	CostUnknown bool
	// Budgets are what would be left, for whoever is asked.
	Budgets func() []record.Remainder
}

// A need is who must approve an order, and why. With no reason, nobody must.
type need struct {
	by     policy.ApprovalMethod
	reason string
	// quorum is how many operators must, or zero if no quorum applies.
	quorum int
}

func (n need) isMetBy(a approval) bool {
	return strength(a.by) >= strength(n.by) && a.operators >= n.quorum
}

func (n need) refusal() error {
	how := map[policy.ApprovalMethod]string{
		policy.ByHost:      "A person must approve this",
		policy.ByOperators: "An operator must approve this as a proposal",
		policy.ByToken:     "This must be confirmed with its proposal's token",
	}
	if n.quorum > 1 {
		how[n.by] = fmt.Sprintf("%d operators must approve this as a proposal", n.quorum)
	}
	return refuse.Because(policy.CodeApprovalRequired, "%s, because %s.", how[n.by], n.reason)
}

// strength orders the methods. An approval is good wherever a weaker one would do.
func strength(method policy.ApprovalMethod) int {
	return slices.Index([]policy.ApprovalMethod{policy.ByToken, policy.ByHost, policy.ByOperators}, method)
}

// afterAll returns the allowance that the transactions leave, which also adds up what they grant and risk.
func (c checked) afterAll() policy.Allowance {
	if len(c.txs) == 0 {
		return policy.Allowance{}
	}
	return c.txs[len(c.txs)-1].Next()
}

// MostSpent returns the most that the order can spend: its intent, and what no floor keeps from going beyond it.
func (c checked) MostSpent() policy.Amounts {
	return amount.Total(c.order.limits.Intent.Spend, c.afterAll().Beyond)
}

// weight is what thresholds weigh.
func (c checked) weight(s Standing) policy.Amounts {
	return amount.Total(c.MostSpent(), s.Cost, c.afterAll().Granted)
}

// need depends on the policy in force and on the effects, never on what a stored proposal says.
func (c checked) need(s Standing) need {
	rules := c.order.limits.Policy.Approval
	weight := c.weight(s)
	n := need{by: rules.By, reason: c.whyAsk(weight, s)}
	if n.by == policy.ByToken && (c.order.terms.AskBecause != "" || s.Halt != nil || c.whyPerson() != "") {
		n.by = policy.ByHost // the requester holds the token, so with it nobody attends
	}
	isUnbounded := s.CostUnknown || c.grantsWithoutAmount() || c.spendsItem()
	if _, isOver := c.order.limits.NeedsOperators(weight, c.priced(), isUnbounded); isOver {
		n.by = policy.ByOperators
	}
	n.quorum = c.order.limits.QuorumFor(weight, c.priced(), isUnbounded)
	if n.quorum > 0 {
		n.by = policy.ByOperators
		n.reason = cmp.Or(n.reason, "it spends more than the wallet's settings allow without asking")
	}
	return n
}

// priced returns effects with the prices of all the transactions, or nil before a simulation.
func (c checked) priced() *simulate.Effects {
	if len(c.txs) == 0 {
		return nil
	}
	e := *c.txs[0].Effects
	e.Prices = map[solana.PublicKey]simulate.Price{}
	for _, tx := range c.txs {
		maps.Copy(e.Prices, tx.Effects.Prices)
	}
	return &e
}

// grantsWithoutAmount reports a control effect that no amount bounds. It is above every threshold.
func (c checked) grantsWithoutAmount() bool {
	for _, tx := range c.txs {
		for _, control := range tx.Effects.Controls {
			if control.Kind != simulate.ControlDelegate && control.Kind != simulate.ControlMint {
				return true
			}
		}
	}
	return false
}

// spendsItem reports an item that only an approval lets leave. Its worth is not known, so it is above every threshold.
func (c checked) spendsItem() bool {
	limits := c.order.limits
	return slices.ContainsFunc(assets.Sorted(limits.Intent.Spend), limits.OnlyIfApproved)
}

// whyPerson returns why policy wants a person to look at the order, whatever its amounts, or "".
func (c checked) whyPerson() string {
	isOpaque := func(tx CheckedTx) bool { return len(tx.Effects.Unchecked) > 0 }
	isUnpriced := func(tx CheckedTx) bool { return tx.UnpricedTrade }
	switch {
	case c.spendsItem():
		return "an NFT or a position leaves"
	case !c.order.limits.Policy.UnpricedTrades && slices.ContainsFunc(c.txs, isUnpriced):
		return "it trades for something that has no market price to check against"
	case c.order.limits.Policy.Opaque == policy.OpaqueAsk && slices.ContainsFunc(c.txs, isOpaque):
		return "a program can act for the wallet in a way that can't be checked"
	}
	return ""
}

// whyAsk returns why the order needs an approval, or "" if it may go unattended.
func (c checked) whyAsk(weight policy.Amounts, s Standing) string {
	limits := c.order.limits
	switch {
	case c.order.terms.Action != "":
		return "the server always asks before this action"
	case s.Halt != nil:
		return fmt.Sprintf("an earlier transaction took more than it should have (%s), "+
			"and no operator has cleared that yet", s.Halt.Signature)
	case !limits.AllowsUnattended():
		return "the wallet's settings require approval for every payment"
	case len(limits.Intent.Controls) > 0:
		return "it may give someone power over an account"
	case c.whyPerson() != "":
		return c.whyPerson()
	case s.CostUnknown:
		return "it sells a token whose cost is not on record"
	}
	if asset, isOver := limits.NeedsApproval(weight, c.priced()); isOver {
		return c.whyTooMuch(asset, weight[asset], s)
	}
	for _, tx := range c.txs {
		if !tx.PaysTrusted() {
			return "it pays someone who is not on the wallet's list of trusted recipients"
		}
	}
	return c.order.terms.AskBecause
}

// whyTooMuch names the part of an asset's weight that the intent doesn't show. Only effects can add such a part.
func (c checked) whyTooMuch(asset solana.PublicKey, weight uint64, s Standing) string {
	const tooMuch = "more than the wallet's settings allow without asking"
	switch {
	case asset == policy.USD:
		dollars, missing := c.order.limits.Worth(c.weight(s), c.priced())
		if len(missing) > 0 {
			return "there is no sound price for what it spends, so its worth is not known"
		}
		return "it can spend " + spell.Dollars(dollars) + ", which is " + tooMuch
	case s.Cost[asset] > 0:
		return "what it sells cost " + spell.Amount(c.txs[0].Effects, asset, s.Cost[asset]) + ", which is " + tooMuch
	case weight > c.order.limits.Intent.Spend[asset]:
		return "up to " + spell.Amount(c.txs[0].Effects, asset, weight) + " can leave, which is " + tooMuch
	}
	return "it spends " + tooMuch
}
