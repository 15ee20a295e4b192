package signguard

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

func (v *verdict) checkRecipients() {
	if len(v.intent.To) > 0 {
		v.violations = append(v.violations, v.strays(v.intent.To, CodeRecipientNotAllowed, "the intent")...)
	}
	if len(v.policy.Recipients) > 0 {
		v.violations = append(v.violations, v.strays(v.policy.Recipients, CodeRecipientNotAllowed, "the policy")...)
	}
	if v.identity != nil && !v.identity.AnyRecipient {
		v.violations = append(v.violations, v.strays(v.identity.Recipients, CodeRecipientNotAllowed, "this identity's policy")...)
	}
}

// isListed matches tokens by owner alone: whoever owns a listed token account today may not tomorrow.
func isListed(list []solana.PublicKey, r simulate.Recipient) bool {
	return slices.Contains(list, r.Owner) || r.Asset == SOL && slices.Contains(list, r.Account)
}

// tipped returns the lamports that reach the policy's tip accounts, other than those in list.
func (v *verdict) tipped(list []solana.PublicKey) (total uint64) {
	for _, r := range v.e.Recipients {
		if r.Asset == SOL && !isListed(list, r) && slices.Contains(v.policy.TipAccounts, r.Account) {
			total = amount.Add(total, r.Amount)
		}
	}
	return total
}

// strays requires the listed owners to gain all that leaves. Counting what
// arrives, not who is named, also catches a burn and a payment that is passed on.
func (v *verdict) strays(list []solana.PublicKey, code Code, whose string) []Violation {
	found := verdict{e: v.e}
	for _, asset := range v.spent.assets() {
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
			stray = stray.Add(amount.Sub(unclaimed, v.had.overhead)).Sub(min(v.tipped(list), v.had.tips)).Sub(amount.Sub(change.In, change.Shared))
		}
		for _, r := range v.e.Recipients {
			if r.Asset == asset && isListed(list, r) {
				stray = stray.Sub(r.Amount).Sub(r.Fee)
			} else if r.Asset == asset && r.Amount > suspect.Amount {
				suspect = r
			}
		}
		violation := Violation{Code: code, Asset: asset, Actual: stray.Gain(), Account: suspect.Owner}
		if stray.Positive() && suspect.Owner.IsZero() {
			found.add(violation, "%s would be burnt or go in fees, and reach none of the recipients that %s lists", v.spell(asset, stray.Gain()), whose)
		} else if stray.Positive() {
			found.add(violation, "%s would reach recipients that %s doesn't list, such as %s; pay only the listed ones", v.spell(asset, stray.Gain()), whose, suspect.Owner)
		}
	}
	return found.violations
}
