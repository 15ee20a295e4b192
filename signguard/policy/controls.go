package policy

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// checkControls counts what the request's earlier transactions minted, so that a batch can't mint the limit in each.
func (v *Verdict) checkControls() {
	for _, c := range v.Effects.Controls {
		if c.Kind == simulate.ControlMint {
			c.Amount = amount.Add(c.Amount, v.Remaining.minted[c.Asset])
		}
		covers := func(x Exception) bool { return x.covers(c) }
		if !slices.ContainsFunc(v.Intent.Controls, covers) || !slices.ContainsFunc(v.Policy.Controls, covers) {
			v.add(Violation{Code: CodeControlChange, Account: c.Account, Asset: c.Asset, Actual: c.Amount},
				"Blocked: this would %s. Don't retry; tell the user.", spell.Control(v.Effects, c))
		}
		v.checkIdentityGrants(c)
		v.checkNarrowGrants(c)
	}
}

// checkIdentityGrants lets an identity hand over a power only over what it may spend, and to whom it may pay.
func (v *Verdict) checkIdentityGrants(c simulate.Control) {
	if v.identity == nil {
		return
	}
	v.checkIdentityHas(assetAtStake(c), c.Amount)
	if !c.Holder.IsZero() && !v.identity.AnyRecipient && !slices.Contains(v.identity.Recipients, c.Holder) {
		v.add(Violation{Code: CodeRecipientNotAllowed, Account: c.Holder},
			"Blocked: this would %s, and your part of the wallet's policy doesn't list %s.",
			spell.Control(v.Effects, c), c.Holder)
	}
}

// assetAtStake returns the asset that a power reaches.
func assetAtStake(c simulate.Control) solana.PublicKey {
	switch c.Kind {
	case simulate.ControlMintAuthority, simulate.ControlFreezeAuthority, simulate.ControlExtensionAuthority:
		return c.Account
	case simulate.ControlSettings:
		return cmp.Or(c.Asset, c.Account) // with no asset, the setting is a mint's own
	}
	return cmp.Or(c.Asset, sol)
}

// granted adds up the allowances, what is minted, and the lamports of the accounts that are handed over.
func granted(e *simulate.Effects) Amounts {
	total := Amounts{}
	var counted []solana.PublicKey
	for _, c := range e.Controls {
		if c.Amount > 0 {
			total[c.Asset] = amount.Add(total[c.Asset], c.Amount)
		}
		if c.Lamports > 0 && !slices.Contains(counted, c.Account) {
			total[sol] = amount.Add(total[sol], c.Lamports)
			counted = append(counted, c.Account)
		}
	}
	return total
}
