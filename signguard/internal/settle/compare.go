package settle

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// compare notes each way in which a landed attempt broke its intent, and whether it took more than was reserved.
func (l *landing) compare(a *rows.Attempt) {
	if a.Promise == nil || a.Status != record.StatusLanded {
		return
	}
	l.compareSpend(a)
	l.compareArrivals(a)
	if len(a.Promise.To) > 0 {
		l.comparePayees(a)
	}
}

// lateRent is rent that was not foreseen, as far as the allowance goes. It breaks no promise:
// anyone can close an account that the transaction then opens again.
func (l *landing) lateRent(p *rows.Promise) uint64 { return min(l.opened, p.SpareOverhead) }

// compareSpend tells two things apart. More than the intent may have left and still have been reserved, as when a
// payout failed: that is a violation. More than was reserved also halts unattended signing.
func (l *landing) compareSpend(a *rows.Attempt) {
	p := a.Promise
	left := policy.Amounts{}
	for asset, n := range l.net {
		left[asset] = n.Loss()
	}
	left[simulate.SOL] = amount.Sub(left[simulate.SOL], l.lateRent(p))
	a.Left = amount.NonZero(left)
	for _, asset := range assets.Sorted(a.Left) {
		reserved := amount.Add(p.Reserved[asset], p.Slack[asset])
		allowed := amount.Sub(reserved, p.Beyond[asset])
		if left[asset] > reserved {
			a.Overran = true
		}
		if left[asset] > allowed {
			a.Overspent(asset, left[asset], allowed)
		}
	}
}

// compareArrivals measures SOL before overhead, as the verdict did. Late rent excuses a shortfall, but is not recorded
// as arrived, since it can't be told from the rent that was foreseen.
func (l *landing) compareArrivals(a *rows.Attempt) {
	p := a.Promise
	gains := policy.Amounts{}
	for asset, net := range l.net {
		gains[asset] = net.Gain()
	}
	if p.Due[simulate.SOL] > 0 {
		gains[simulate.SOL] = l.net[simulate.SOL].Add(p.Overhead).Gain()
	}
	a.Arrived = amount.NonZero(gains)
	gains[simulate.SOL] = l.net[simulate.SOL].Add(p.Overhead).Add(l.lateRent(p)).Gain()
	for _, asset := range assets.Sorted(p.Due) {
		if arrived := gains[asset]; arrived < p.Due[asset] {
			a.Breach(record.BoundReceive, policy.Violation{
				Code: policy.CodeReceiveShort, Asset: asset, Limit: p.Due[asset], Actual: arrived,
				Message: fmt.Sprintf("Only %s arrived, and the request demanded at least %s.",
					a.Spell(asset, arrived), a.Spell(asset, p.Due[asset])),
			})
		}
	}
}

// comparePayees requires the intent's recipients to have gained all that left, less fees in the simulated proportion.
func (l *landing) comparePayees(a *rows.Attempt) {
	p := a.Promise
	gained := netOf(l.meta, p.Payees, func(b node.TokenBalance) bool {
		return slices.Contains(p.To, solana.PublicKey(b.Owner)) || slices.Contains(p.Payees, b.Index)
	})
	for _, asset := range assets.Sorted(a.Left) {
		paid := a.Left[asset]
		if asset == simulate.SOL {
			paid = amount.Sub(paid, p.Overhead)
		}
		fees := max(p.Fees[asset], amount.ShareUp(p.Fees[asset], paid, p.Out[asset]))
		stray := amount.Of(paid).Sub(fees).Sub(gained[asset].Gain()).Gain()
		if stray > 0 {
			a.Breach(record.BoundRecipients, policy.Violation{
				Code: policy.CodeRecipientNotAllowed, Asset: asset, Actual: stray,
				Message: "It took " + a.Spell(asset, stray) + " that reached no recipient whom the request listed.",
			})
		}
	}
}
