package observe

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// Signs reports whether the wallet's signature counts for holder: it is the
// wallet, or a token multisig that the wallet is a member of.
func (v *Observation) Signs(holder solana.PublicKey) bool {
	if holder == v.Wallet {
		return true
	}
	if holder.IsZero() { // it stands for nobody, though it is also the System program's address
		return false
	}
	i := v.Index(holder)
	return i >= 0 && slices.Contains(v.Before[i].Members, v.Wallet)
}

// MintRole reports whether the wallet signs for a role of a mint, at the start or at the end.
func (v *Observation) MintRole(mint solana.PublicKey, role layout.Role) bool {
	i := v.Index(mint)
	return i >= 0 && (v.Signs(v.Before[i].Holder(role)) || v.Signs(v.After[i].Holder(role)))
}

// Concerns reports whether a, a state of the i-th account, is the wallet's or
// under a power of the wallet's. A power that is only possible, as a seed's base
// or a permanent delegate, counts if the simulation shows it in use.
func (v *Observation) Concerns(i int, a *layout.Account) bool {
	key := v.Keys[i]
	signsFor := func(p layout.Power) bool { return v.Signs(p.Holder) }
	switch {
	case key == v.Wallet:
		return true
	case a.Token != nil:
		return v.concernsToken(key, a)
	case slices.Contains(a.Members, v.Wallet), slices.ContainsFunc(a.Powers, signsFor):
		return true
	case a.Program == solana.SystemProgramID:
		return slices.ContainsFunc(v.Calls, func(c Call) bool { return c.Base == v.Wallet && c.Seeded == key })
	case a.Program == solana.StakeProgramID, a.Program == solana.VoteProgramID:
		return v.Used(key, func(c *Call) bool { return c.Program == a.Program && c.Base == v.Wallet })
	}
	return false
}

// concernsToken is Concerns for a token account. A permanent delegate has a power over every account of its mint,
// so that counts only where it is used.
func (v *Observation) concernsToken(key solana.PublicKey, a *layout.Account) bool {
	t := a.Token
	if v.Signs(t.Owner) || v.Signs(t.Delegate) || v.Signs(t.CloseAuthority) {
		return true
	}
	// Paying into an account uses no power over it.
	actsOnIt := func(c *Call) bool { return c.Program == a.Program && c.To != key }
	return v.MintRole(t.Mint, layout.PermanentDelegate) && v.Used(key, actsOnIt)
}

// Used reports whether a call that matches names both account and a key that the wallet signs for.
func (v *Observation) Used(account solana.PublicKey, matches func(*Call) bool) bool {
	for i := range v.Calls {
		c := &v.Calls[i]
		isSigner := func(key solana.PublicKey) bool { return v.Signs(key) && c.Names(key) }
		if matches(c) && c.Names(account) && slices.ContainsFunc(v.Keys, isSigner) {
			return true
		}
	}
	return false
}
