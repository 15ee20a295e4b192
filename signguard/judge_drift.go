package signguard

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// checkDrift holds a transaction to the preview that was approved, where the intent leaves room. That preview may
// come from the ledger, so this also catches one that was never true. Floors enforce only the intent, as the
// preview said they would.
func (v *verdict) checkDrift(shown *simulate.Effects) {
	withFee := *shown
	withFee.Fee = v.e.Fee // only floors can have raised it, and they are the guard's own
	then := &verdict{court: v.court, e: &withFee, had: v.had, last: v.last, floored: v.floored}
	then.count()
	for _, asset := range then.arrived.assets() {
		if v.intent.Receive[asset] == 0 {
			v.demand(asset, then.arrived[asset], "the approved preview showed")
		}
	}
	for _, asset := range sum(v.spent, v.risk, v.granted()).assets() {
		v.checkPayees(then, asset)
		v.checkHiddenPayments(then, asset)
	}
	for _, c := range v.e.Controls {
		if !slices.ContainsFunc(shown.Controls, func(s simulate.Control) bool { return samePower(s, c) }) {
			v.add(Violation{Code: CodeControlChange, Account: c.Account},
				"%s, which the approved preview didn't show; propose it again", describeControl(v.e, c))
		}
	}
}

// samePower leaves out the account's balance, which anyone can add to.
func samePower(a, b simulate.Control) bool {
	a.Lamports = b.Lamports
	return a == b
}

// checkSameTransaction compares what the preview took from the bytes, and how it named and counted tokens.
// It is for the transaction before any floors.
func (v *verdict) checkSameTransaction(shown *simulate.Effects) {
	e := v.e
	same := e.Wallet == shown.Wallet && e.Cluster == shown.Cluster && e.DurableNonce == shown.DurableNonce &&
		e.Fee == shown.Fee && slices.Equal(e.Signers, shown.Signers) && slices.Equal(e.Programs, shown.Programs)
	for asset, was := range shown.Mints {
		now, read := e.Mints[asset]
		was.Multiplier = now.Multiplier // it grows with interest
		same = same && (!read || was == now)
	}
	if !same {
		v.add(Violation{Code: CodeProposalInvalid},
			"the approved preview doesn't describe this transaction, or one of its tokens has changed; propose it again")
	}
}

// isTrade reports whether the intent binds a price. Only then may what leaves differ from the preview.
func (i Intent) isTrade() bool {
	for _, least := range i.Receive {
		if least > 0 {
			return true
		}
	}
	return false
}

// mostNow returns how large a part of what leaves may be, if the preview showed it as part. In a trade the whole
// may grow up to the intent's limit, and each part with it. Fees are not exactly proportional, so it has 1% to spare.
func (v *verdict) mostNow(then *verdict, asset solana.PublicKey, part uint64) uint64 {
	if !v.intent.isTrade() {
		return part
	}
	grown := max(part, amount.ShareUp(part, v.spent[asset], then.spent[asset]))
	return amount.Add(grown, amount.ShareUp(grown, 1, 100))
}

// checkPayees lets nobody get more of an asset than the preview gave them.
func (v *verdict) checkPayees(then *verdict, asset solana.PublicKey) {
	if v.spent[asset] == 0 && v.minted(asset) == 0 {
		return
	}
	was, now := then.gains(asset), v.gains(asset)
	for _, owner := range now.assets() {
		violation := Violation{Code: CodeRecipientNotAllowed, Asset: asset, Limit: was[owner], Actual: now[owner], Account: owner}
		switch {
		case now[owner] <= v.mostNow(then, asset, was[owner]):
		case owner.IsZero():
			v.add(violation, "%s would now be burnt or go in fees and rent, and the approved preview showed %s; "+
				"propose it again", v.spell(asset, now[owner]), v.spell(asset, was[owner]))
		case was[owner] == 0:
			v.add(violation, "%s would now reach %s, whom the approved preview didn't show; propose it again",
				v.spell(asset, now[owner]), owner)
		default:
			v.add(violation, "%s would now reach %s, and the approved preview showed %s; propose it again",
				v.spell(asset, now[owner]), owner, v.spell(asset, was[owner]))
		}
	}
	if v.spent[asset] > then.spent[asset] && (then.spent[asset] == 0 || !v.intent.isTrade()) {
		v.add(Violation{Code: CodeSpendExceeded, Asset: asset, Limit: then.spent[asset], Actual: v.spent[asset]},
			"%s would now leave, and the approved preview showed %s; propose it again",
			v.spell(asset, v.spent[asset]), v.spell(asset, then.spent[asset]))
	}
}

// gains returns what each owner gets of an asset. The zero key has what leaves and reaches nobody.
func (v *verdict) gains(asset solana.PublicKey) Amounts {
	gains := Amounts{}
	rest := v.spent[asset]
	for _, r := range v.e.Recipients {
		if r.Asset == asset {
			gains[r.Owner] = amount.Add(gains[r.Owner], sureGain(r))
			rest = amount.Sub(rest, amount.Add(sureGain(r), r.Fee))
		}
	}
	gains[solana.PublicKey{}] = amount.Add(gains[solana.PublicKey{}], rest)
	return gains
}

// checkHiddenPayments holds what can leave behind an inflow to what the preview warned of.
func (v *verdict) checkHiddenPayments(then *verdict, asset solana.PublicKey) {
	shown := max(then.risk[asset], then.spent[asset])
	if most := v.risk[asset]; most > v.spent[asset] && most > v.mostNow(then, asset, shown) {
		v.add(Violation{Code: CodeSpendExceeded, Asset: asset, Limit: shown, Actual: most},
			"up to %s could now leave, and the approved preview showed %s; propose it again",
			v.spell(asset, most), v.spell(asset, shown))
	}
	var payees []solana.PublicKey
	for _, in := range then.e.Inflows {
		for _, p := range in.Payments {
			payees = append(payees, p.Owner)
		}
	}
	for _, r := range then.e.Recipients {
		payees = append(payees, r.Owner)
	}
	if stray, suspect := v.hiddenStray(asset, payees, true); stray > 0 {
		v.add(Violation{Code: CodeRecipientNotAllowed, Asset: asset, Actual: stray, Account: suspect.Owner},
			"%s would be paid to %s, whom the approved preview didn't show; propose it again", v.spell(asset, stray), suspect.Owner)
	}
}
