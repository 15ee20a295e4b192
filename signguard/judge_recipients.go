package signguard

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// A payeeList is the only owners that may be paid, and whose list that is.
type payeeList struct {
	owners []solana.PublicKey
	whose  string
	// forecast takes programs' payouts as simulated, as an intent does. The operator's lists don't.
	forecast bool
}

func (v *verdict) checkRecipients() {
	var lists []payeeList
	if len(v.intent.To) > 0 {
		lists = append(lists, payeeList{owners: v.intent.To, whose: "the intent", forecast: true})
	}
	if len(v.policy.Recipients) > 0 {
		lists = append(lists, payeeList{owners: v.policy.Recipients, whose: "the policy"})
	}
	if v.identity != nil && !v.identity.AnyRecipient {
		lists = append(lists, payeeList{owners: v.identity.Recipients, whose: "this identity's policy"})
	}
	for _, list := range lists {
		v.violations = append(v.violations, v.strays(list)...)
	}
}

// isListed matches tokens by owner alone: whoever owns a listed token account today may not tomorrow.
func isListed(list []solana.PublicKey, r simulate.Recipient) bool {
	return slices.Contains(list, r.Owner) || r.Asset == SOL && slices.Contains(list, r.Account)
}

// sureGain leaves out what another party can take back before it arrives.
func sureGain(r simulate.Recipient) uint64 { return amount.Sub(r.Amount, r.Revocable) }

// tipped returns the lamports of paid that reach the policy's tip accounts, other than those in list.
func (v *verdict) tipped(paid []simulate.Recipient, list []solana.PublicKey) (total uint64) {
	for _, r := range paid {
		if r.Asset == SOL && !isListed(list, r) && slices.Contains(v.policy.TipAccounts, r.Account) {
			total = amount.Add(total, sureGain(r))
		}
	}
	return total
}

// strays requires the listed owners to gain all that leaves. Counting what
// arrives, not who is named, also catches a burn and a payment that is passed on.
func (v *verdict) strays(list payeeList) []Violation {
	found := verdict{e: v.e}
	for _, asset := range v.spent.assets() {
		stray, suspect := v.simulatedStray(asset, list.owners)
		if hidden, payee := v.hiddenStray(asset, list.owners, !list.forecast); hidden > stray {
			stray, suspect = hidden, payee
		}
		violation := Violation{Code: CodeRecipientNotAllowed, Asset: asset, Actual: stray, Account: suspect.Owner}
		switch {
		case stray == 0:
		case slices.ContainsFunc(v.e.Recipients, func(r simulate.Recipient) bool { return r.Asset == asset && r.Revocable > 0 }):
			found.add(violation, "%s is not sure to reach a recipient that %s lists: another party can take back what "+
				"seems to, before the transaction lands; distrust whoever built it", v.spell(asset, stray), list.whose)
		case suspect.Owner.IsZero():
			found.add(violation, "%s would be burnt or go in fees, and reach none of the recipients that %s lists",
				v.spell(asset, stray), list.whose)
		default:
			found.add(violation, "%s would reach recipients that %s doesn't list, such as %s; pay only the listed ones",
				v.spell(asset, stray), list.whose, suspect.Owner)
		}
	}
	return found.violations
}

// simulatedStray returns what leaves of an asset and reaches no listed owner, and who gets the most of that.
func (v *verdict) simulatedStray(asset solana.PublicKey, list []solana.PublicKey) (uint64, simulate.Recipient) {
	change := v.e.Change(asset)
	stray, suspect := amount.Of(change.Out), simulate.Recipient{}
	if asset == SOL {
		unclaimed := v.e.Fee
		for _, rent := range v.e.Rent {
			if rent.Reclaimer.IsZero() {
				unclaimed = amount.Add(unclaimed, rent.Lamports)
			} else if !slices.Contains(list, rent.Reclaimer) {
				stray, suspect.Owner = stray.Add(rent.Lamports), rent.Reclaimer
			}
		}
		tips := min(v.tipped(v.e.Recipients, list), v.had.tips)
		stray = stray.Add(amount.Sub(unclaimed, v.had.overhead)).Sub(tips).Sub(amount.Sub(v.change(SOL).In, change.Shared))
	}
	for _, r := range v.e.Recipients {
		if r.Asset == asset && isListed(list, r) {
			stray = stray.Sub(sureGain(r)).Sub(r.Fee)
		} else if r.Asset == asset && r.Amount > suspect.Amount {
			suspect = r
		}
	}
	return stray.Gain(), suspect
}
