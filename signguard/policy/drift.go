package policy

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// checkDrift holds a transaction to the preview that was approved, where the intent leaves room. That preview may
// come from the ledger, so this also catches one that was never true. Floors enforce only the intent, as the
// preview said they would.
func (v *Verdict) checkDrift() {
	if v.Approved == nil {
		return
	}
	then := v.Case
	then.Effects = new(*v.Approved)
	then.Effects.Fee = v.Effects.Fee // only floors can have raised it, and they are the guard's own
	shown := count(v.Limits, then)
	for _, asset := range assets.Sorted(shown.Arrived) {
		if v.Intent.Receive[asset] == 0 {
			v.demand(asset, shown.Arrived[asset], "the approved preview showed")
		}
	}
	for _, asset := range assets.Sorted(amount.Total(v.Spent, v.Risk, v.Granted)) {
		v.checkPayees(shown, asset)
		v.checkHiddenPayments(shown, asset)
	}
	v.checkInsideDrift()
	for _, c := range v.Effects.Controls {
		wasShown := slices.ContainsFunc(v.Approved.Controls, func(earlier simulate.Control) bool {
			earlier.Lamports = c.Lamports // anyone can add to an account's balance
			return earlier == c
		})
		if !wasShown {
			v.addDrift(Violation{Code: CodeControlChange, Account: c.Account},
				"it would now %s", spell.Control(v.Effects, c))
		}
	}
}

// addDrift words a way in which the transaction differs from its approved preview.
func (v *Verdict) addDrift(violation Violation, format string, args ...any) {
	v.add(violation, "Blocked: this is no longer what was approved, since "+format+". Tell the user.", args...)
}

// checkPreview compares what the approved preview took from the bytes, and how it named and counted tokens.
// Floors change the bytes, so it applies before they are added.
func (v *Verdict) checkPreview() {
	if v.Approved == nil || v.HasFloors {
		return
	}
	now := v.Effects
	shown := v.Approved
	same := now.Wallet == shown.Wallet && now.Cluster == shown.Cluster &&
		now.DurableNonce == shown.DurableNonce && now.Fee == shown.Fee &&
		slices.Equal(now.Signers, shown.Signers) && slices.Equal(now.Programs, shown.Programs)
	for asset, was := range shown.Mints {
		mint, read := now.Mints[asset]
		was.Multiplier = mint.Multiplier // it grows with interest
		same = same && (!read || was == mint)
	}
	if !same {
		v.addDrift(Violation{Code: CodeProposalInvalid},
			"its fee, its signers, its programs or one of its tokens differ")
	}
}

// mostNow returns how large a part of what leaves may be, if the preview showed it as part. A payment may not
// grow. In a trade the whole may grow up to the intent's limit, and each part with it. Fees are not exactly
// proportional, so a part has 1% to spare.
func (v *Verdict) mostNow(shown *Verdict, asset solana.PublicKey, part uint64) uint64 {
	if !v.Intent.isTrade() {
		return part
	}
	grown := max(part, amount.ShareUp(part, v.Spent[asset], shown.Spent[asset]))
	return amount.Add(grown, amount.ShareUp(grown, 1, 100))
}

// checkPayees lets nobody get more of an asset than the preview gave them.
func (v *Verdict) checkPayees(shown *Verdict, asset solana.PublicKey) {
	if v.Spent[asset] == 0 && v.minted(asset) == 0 {
		return
	}
	gains := v.gains(asset)
	shownGains := shown.gains(asset)
	for _, owner := range assets.Sorted(gains) {
		now := gains[owner]
		was := shownGains[owner]
		violation := Violation{Code: CodeRecipientNotAllowed, Asset: asset, Limit: was, Actual: now, Account: owner}
		switch {
		case now <= v.mostNow(shown, asset, was):
		case owner.IsZero():
			v.addDrift(violation, "%s would now be burnt or go in fees and rent, not %s",
				v.spell(asset, now), v.spell(asset, was))
		case was == 0:
			v.addDrift(violation, "%s would now go to %s, who was not shown",
				v.spell(asset, now), owner)
		default:
			v.addDrift(violation, "%s would now get %s, not %s", owner, v.spell(asset, now), v.spell(asset, was))
		}
	}
	mayGrow := v.Intent.isTrade() && shown.Spent[asset] > 0
	if v.Spent[asset] > shown.Spent[asset] && !mayGrow {
		v.addDrift(Violation{Code: CodeSpendExceeded, Asset: asset, Limit: shown.Spent[asset], Actual: v.Spent[asset]},
			"%s would now leave, not %s",
			v.spell(asset, v.Spent[asset]), v.spell(asset, shown.Spent[asset]))
	}
}

// gains returns what each owner gets of an asset. The zero key has what leaves and reaches nobody.
func (v *Verdict) gains(asset solana.PublicKey) map[solana.PublicKey]uint64 {
	var nobody solana.PublicKey
	gains := map[solana.PublicKey]uint64{}
	rest := v.Spent[asset]
	for _, r := range v.Effects.Recipients {
		if r.Asset == asset {
			gains[r.Owner] = amount.Add(gains[r.Owner], sureGain(r))
			rest = amount.Sub(rest, amount.Add(sureGain(r), r.Fee))
		}
	}
	gains[nobody] = amount.Add(gains[nobody], rest)
	return gains
}

// checkHiddenPayments holds what can leave behind an inflow to what the preview warned of.
func (v *Verdict) checkHiddenPayments(shown *Verdict, asset solana.PublicKey) {
	most := v.Risk[asset]
	mostShown := max(shown.Risk[asset], shown.Spent[asset])
	if most > v.Spent[asset] && most > v.mostNow(shown, asset, mostShown) {
		v.addDrift(Violation{Code: CodeSpendExceeded, Asset: asset, Limit: mostShown, Actual: most},
			"up to %s could now leave, not %s",
			v.spell(asset, most), v.spell(asset, mostShown))
	}
	var named payeeList
	for _, in := range shown.Effects.Inflows {
		for _, payment := range in.Payments {
			named.owners = append(named.owners, payment.Owner)
		}
	}
	for _, r := range shown.Effects.Recipients {
		named.owners = append(named.owners, r.Owner)
	}
	hidden := v.hiddenStray(asset, named)
	if hidden.amount > 0 {
		v.addDrift(Violation{Code: CodeRecipientNotAllowed, Asset: asset, Actual: hidden.amount, Account: hidden.owner},
			"%s could now go to %s, who was not shown",
			v.spell(asset, hidden.amount), hidden.owner)
	}
}
