package signguard

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

func (v *verdict) checkControls() {
	for _, c := range v.e.Controls {
		if c.Kind == simulate.ControlMint {
			c.Amount = amount.Add(c.Amount, v.had.minted[c.Asset])
		}
		covers := func(x Exception) bool { return x.covers(c) }
		if !slices.ContainsFunc(v.intent.Controls, covers) || !slices.ContainsFunc(v.policy.Controls, covers) {
			v.add(Violation{Code: CodeControlChange, Account: c.Account, Asset: c.Asset, Actual: c.Amount},
				"%s; remove that, or name it as an exception of kind %s in both the intent and the policy", describeControl(v.e, c), c.Kind)
		}
		v.checkIdentityGrants(c)
	}
	for _, account := range v.e.Unmeasured {
		v.add(Violation{Code: CodeUnmeasurable, Account: account},
			"a confidential or unknown extension of account %s changes, so what moves can't be measured; use plain transfers", account)
	}
}

// checkIdentityGrants lets an identity hand over a power only over what it may spend, and to whom it may pay.
func (v *verdict) checkIdentityGrants(c simulate.Control) {
	if v.identity == nil {
		return
	}
	v.checkIdentityHas(assetAtStake(c), c.Amount)
	if !c.Holder.IsZero() && !v.identity.AnyRecipient && !slices.Contains(v.identity.Recipients, c.Holder) {
		v.add(Violation{Code: CodeRecipientNotAllowed, Account: c.Holder},
			"%s, but this identity's policy doesn't list %s", describeControl(v.e, c), c.Holder)
	}
}

// assetAtStake returns the asset that a power reaches.
func assetAtStake(c simulate.Control) solana.PublicKey {
	switch c.Kind {
	case simulate.ControlMintAuthority, simulate.ControlFreezeAuthority, simulate.ControlExtensionAuthority:
		return c.Account
	case simulate.ControlSettings:
		if c.Asset.IsZero() { // a mint's own setting
			return c.Account
		}
	}
	if c.Asset.IsZero() {
		return SOL
	}
	return c.Asset
}

// hasAmount reports whether an amount bounds what a kind of power can cost.
func hasAmount(kind simulate.ControlKind) bool {
	return kind == simulate.ControlDelegate || kind == simulate.ControlMint
}

// granted returns the value that the transaction's control effects put in others' reach: allowances, what is
// minted, and the lamports of accounts that are handed over. Budgets and thresholds count it as spent.
func (v *verdict) granted() Amounts {
	total := Amounts{}
	var counted []solana.PublicKey
	for _, c := range v.e.Controls {
		if c.Amount > 0 {
			total[c.Asset] = amount.Add(total[c.Asset], c.Amount)
		}
		if c.Lamports > 0 && !slices.Contains(counted, c.Account) {
			total[SOL] = amount.Add(total[SOL], c.Lamports)
			counted = append(counted, c.Account)
		}
	}
	return total
}
