package signguard

import (
	"fmt"
	"math"
	"slices"

	"github.com/signsafe/signsafe/simulate"
)

// A need is who must approve a job, and why. With no reason, nobody must.
// As an error it stops a job that lacks that approval.
type need struct {
	by     ApprovalMethod
	reason string
}

func (n *need) Error() string { return n.Unwrap().Error() }

func (n *need) Unwrap() error {
	how := map[ApprovalMethod]string{
		ByHost:      "a person must approve it",
		ByOperators: "an operator must approve its proposal, with signguard approve",
		ByToken:     "its proposal must be confirmed with its token",
	}
	return refuse(CodeApprovalRequired, "%s, so %s", n.reason, how[n.by])
}

// strength orders the methods. An approval is good wherever a weaker one would do.
func strength(method ApprovalMethod) int {
	return slices.Index([]ApprovalMethod{ByToken, ByHost, ByOperators}, method)
}

// A standing is what the ledger knows that bears on an approval.
type standing struct {
	halt *Halt
	// cost is what was paid for the bought tokens that the job sells, unless some of that is not on record.
	cost        Amounts
	costUnknown bool
}

func (p *page) standing(j *job, legs []*leg) standing {
	s := standing{halt: p.halt(j.Wallet)}
	s.cost, s.costUnknown = p.costOf(j, j.mostSpent(legs))
	return s
}

// mostSpent returns the most that the job can spend: its intent, and what no floor keeps from going beyond it.
func (j *job) mostSpent(legs []*leg) Amounts {
	if len(legs) == 0 {
		return j.intent.Spend
	}
	return sum(j.intent.Spend, legs[len(legs)-1].beyondIntent())
}

// need depends on the policy in force and on the effects, never on what a stored proposal says.
func (j *job) need(legs []*leg, s standing) *need {
	weight := sum(j.mostSpent(legs), s.cost)
	if len(legs) > 0 {
		weight = sum(weight, legs[len(legs)-1].left().granted)
	}
	n := &need{by: j.policy.Approval.By, reason: j.whyAsk(legs, weight, s)}
	if n.by == ByToken && (j.AskBecause != "" || s.halt != nil) {
		n.by = ByHost // the requester holds the token, so with it nobody attends
	}
	for asset, limit := range j.policy.Approval.OperatorsAbove {
		if weight[asset] > limit || limit < math.MaxUint64 && (s.costUnknown || grantsWithoutAmount(legs)) {
			n.by = ByOperators
		}
	}
	return n
}

// grantsWithoutAmount reports a control effect that no amount bounds. It is above every threshold.
func grantsWithoutAmount(legs []*leg) bool {
	return slices.ContainsFunc(legs, func(l *leg) bool {
		return slices.ContainsFunc(l.e.Controls, func(c simulate.Control) bool { return !hasAmount(c.Kind) })
	})
}

// whyAsk returns why the legs need an approval, or "" if they may go unattended.
func (j *job) whyAsk(legs []*leg, weight Amounts, s standing) string {
	a := &j.policy.Approval
	switch {
	case j.Action != "":
		return "the host asks for approval of this action"
	case s.halt != nil:
		return fmt.Sprintf("an earlier transaction took more than was reserved for it (%s), "+
			"and no operator has let unattended signing go on since", s.halt.Signature)
	case len(a.Unattended) == 0:
		return "policy allows nothing unattended"
	case len(j.intent.Controls) > 0:
		return "it may hand over a power"
	case s.costUnknown:
		return "it sells a token whose cost is not on record"
	}
	for _, asset := range weight.assets() {
		n := weight[asset]
		limit, named := a.OperatorsAbove[asset]
		tooMuch := n > a.Unattended[asset] && !j.policy.bought(asset) || named && n > limit
		switch {
		case !tooMuch:
		case s.cost[asset] > 0:
			return fmt.Sprintf("what it sells cost %s, which is more than policy allows unattended", legs[0].spell(asset, s.cost[asset]))
		case n > j.intent.Spend[asset]:
			return fmt.Sprintf("up to %s can leave, which is more than policy allows unattended", legs[0].spell(asset, n))
		default:
			return "it spends more than policy allows unattended"
		}
	}
	unattended := payeeList{owners: slices.Concat(a.To, j.policy.Recipients)}
	for _, l := range legs {
		if !a.Anyone && l.strays(unattended) != nil {
			return "it pays someone whom policy doesn't list for unattended payments"
		}
	}
	return j.AskBecause
}

// checkApproval lets a job pass only if nobody needs to agree, or someone has who may.
func (j *job) checkApproval(legs []*leg, s standing) error {
	n := j.need(legs, s)
	if n.reason != "" && strength(j.approvedBy) < strength(n.by) {
		return n
	}
	return nil
}
