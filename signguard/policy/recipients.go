package policy

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/simulate"
)

// A payeeList is the only owners that may be paid, and whose list that is.
type payeeList struct {
	owners []solana.PublicKey
	whose  string
	// forecast takes programs' payouts as simulated, as an intent does. The operator's lists don't.
	forecast bool
}

// outside adds up the gains of owners who are not on the list, and returns the largest of them too.
func (l payeeList) outside(gains []simulate.Recipient) (total uint64, largest simulate.Recipient) {
	for _, gain := range gains {
		if IsListed(l.owners, gain) {
			continue
		}
		total = amount.Add(total, gain.Amount)
		if gain.Amount > largest.Amount {
			largest = gain
		}
	}
	return total, largest
}

// A stray is an amount that leaves and reaches no listed owner. owner is who gets the most of it, if anyone does.
type stray struct {
	amount uint64
	owner  solana.PublicKey
}

// checkRecipients applies each list by itself, so a recipient must be on all that there are. An empty list of the
// intent's or the policy's binds nothing, but an identity's allows nobody.
func (v *Verdict) checkRecipients() {
	if len(v.Intent.To) > 0 {
		v.checkList(v.intentsList())
	}
	for _, list := range v.operatorsLists() {
		v.checkList(list)
	}
}

func (v *Verdict) intentsList() payeeList {
	return payeeList{owners: v.Intent.To, whose: "the request", forecast: true}
}

func (v *Verdict) operatorsLists() (lists []payeeList) {
	if len(v.Policy.Recipients) > 0 {
		lists = append(lists, payeeList{owners: v.Policy.Recipients, whose: "the wallet's policy"})
	}
	if v.identity != nil && !v.identity.AnyRecipient {
		lists = append(lists, payeeList{owners: v.identity.Recipients, whose: "your part of the wallet's policy"})
	}
	for _, p := range v.parts {
		if p.Recipients != nil {
			lists = append(lists, payeeList{owners: p.Recipients, whose: p.whose})
		}
	}
	return lists
}

func (v *Verdict) checkList(list payeeList) {
	for _, asset := range assets.Sorted(v.Spent) {
		found := v.strayOf(asset, list)
		violation := Violation{Code: CodeRecipientNotAllowed, Asset: asset, Actual: found.amount, Account: found.owner}
		isRevocable := func(r simulate.Recipient) bool { return r.Asset == asset && r.Revocable > 0 }
		switch {
		case found.amount == 0:
		case slices.ContainsFunc(v.Effects.Recipients, isRevocable):
			v.add(violation, "Blocked: %s is not sure to reach a recipient that %s lists, since another party can "+
				"take it back before the transaction lands. %s", v.spell(asset, found.amount), list.whose, dontTrust)
		case found.owner.IsZero():
			v.add(violation, "Blocked: %s would be burnt or go in fees, and reach no recipient that %s lists.",
				v.spell(asset, found.amount), list.whose)
		default:
			v.add(violation, "Blocked: this pays %s, whom %s doesn't list. In all, %s would go to unlisted addresses. "+
				"Don't retry; tell the user.", found.owner, list.whose, v.spell(asset, found.amount))
		}
	}
}

// PaysOnly reports whether all that can leave is sure to reach the given owners, and programs credit nobody else.
func (v *Verdict) PaysOnly(owners []solana.PublicKey) bool {
	for asset := range v.Spent {
		if v.strayOf(asset, payeeList{owners: owners}).amount > 0 {
			return false
		}
	}
	return len(v.unlistedCredits(payeeList{owners: owners})) == 0
}

// IsListed reports whether a recipient is on a list of owners. Tokens are matched by owner alone:
// whoever owns a listed token account today may not tomorrow.
func IsListed(list []solana.PublicKey, r simulate.Recipient) bool {
	return slices.Contains(list, r.Owner) || r.Asset == sol && slices.Contains(list, r.Account)
}

// sureGain leaves out what another party can take back before it arrives.
func sureGain(r simulate.Recipient) uint64 { return amount.Sub(r.Amount, r.Revocable) }

// tipped returns the lamports of paid that reach the policy's tip accounts, other than those in list.
func (v *Verdict) tipped(paid []simulate.Recipient, list []solana.PublicKey) (total uint64) {
	for _, r := range paid {
		if r.Asset == sol && !IsListed(list, r) && slices.Contains(v.Policy.TipAccounts, r.Account) {
			total = amount.Add(total, sureGain(r))
		}
	}
	return total
}

// strayOf returns the larger of what strays in the simulation, and what can stray behind an inflow.
func (v *Verdict) strayOf(asset solana.PublicKey, list payeeList) stray {
	simulated := v.simulatedStray(asset, list.owners, v.priceOfWork(list))
	hidden := v.hiddenStray(asset, list)
	if hidden.amount > simulated.amount {
		return hidden
	}
	return simulated
}

// priceOfWork returns the rent and fixed fees of explained instructions, if the intent asks for their work: it names
// actions, or an owner whom they credit. No recipient could get that part of a spend. The operator's lists stay strict.
func (v *Verdict) priceOfWork(list payeeList) (total uint64) {
	isListed := func(owner solana.PublicKey) bool { return slices.Contains(list.owners, owner) }
	isAskedFor := len(v.Intent.Actions) > 0 || slices.ContainsFunc(v.Effects.Credited, isListed)
	if !list.forecast || !isAskedFor {
		return 0
	}
	for _, rent := range v.Effects.Rent {
		if rent.Explained && rent.Reclaimer.IsZero() {
			total = amount.Add(total, rent.Lamports)
		}
	}
	return total
}

// simulatedStray takes what the listed owners gain from all that leaves. Counting what
// arrives, not who is named, also catches a burn and a payment that is passed on.
func (v *Verdict) simulatedStray(asset solana.PublicKey, list []solana.PublicKey, work uint64) stray {
	rest := amount.Of(v.Effects.Change(asset).Out)
	var largest simulate.Recipient
	if asset == sol {
		rest, largest.Owner = v.unexplainedSOL(list, work)
	}
	for _, r := range v.Effects.Recipients {
		switch {
		case r.Asset != asset:
		case IsListed(list, r):
			rest = rest.Sub(sureGain(r)).Sub(r.Fee)
		case r.Amount > largest.Amount:
			largest = r
		}
	}
	return stray{rest.Gain(), largest.Owner}
}

// unexplainedSOL is the SOL that must reach listed owners: what leaves, plus rent that an unlisted owner can
// reclaim, plus fees past the allowance and the price of work, less allowed tips and what arrives.
// It also returns such an owner.
func (v *Verdict) unexplainedSOL(list []solana.PublicKey, work uint64) (rest amount.Sum, reclaimer solana.PublicKey) {
	change := v.Effects.Change(sol)
	rest = amount.Of(change.Out)
	fees := v.Effects.Fee
	for _, rent := range v.Effects.Rent {
		if rent.Reclaimer.IsZero() {
			fees = amount.Add(fees, rent.Lamports)
		} else if !slices.Contains(list, rent.Reclaimer) {
			rest = rest.Add(rent.Lamports)
			reclaimer = rent.Reclaimer
		}
	}
	excessFees := amount.Sub(fees, amount.Add(v.Remaining.Overhead, work))
	tips := min(v.tipped(v.Effects.Recipients, list), v.Remaining.tips)
	surplus := amount.Sub(v.sureChange(sol).In, change.Shared)
	return rest.Add(excessFees).Sub(tips).Sub(surplus), reclaimer
}

// hiddenStray returns what top-level instructions pay to unlisted owners, behind an inflow that may not come.
func (v *Verdict) hiddenStray(asset solana.PublicKey, list payeeList) stray {
	in, unsure := v.unsureInflow(asset)
	if !unsure {
		return stray{}
	}
	worst := withoutPayout(v.Effects, in)
	if list.forecast {
		worst = v.sureChange(asset)
	}
	if worst.Out == v.Effects.Change(asset).Out {
		return stray{}
	}
	unlisted, largest := list.outside(in.Payments)
	tips := min(v.tipped(in.Payments, list.owners), v.Remaining.tips)
	return stray{min(worst.Out, unlisted-tips), largest.Owner}
}
