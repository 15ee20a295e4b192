package observe

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// Signs reports whether the wallet's signature counts for holder: it is the
// wallet, or a token multisig that the wallet is a member of.
func (v *Observation) Signs(holder solana.PublicKey) bool {
	if holder == v.Wallet || holder.IsZero() {
		return holder == v.Wallet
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
	if t := a.Token; t != nil && key != v.Wallet {
		return v.Signs(t.Owner) || v.Signs(t.Delegate) || v.Signs(t.CloseAuthority) ||
			v.MintRole(t.Mint, layout.PermanentDelegate) && v.Used(key, func(c *Call) bool { return c.Program == a.Program && c.To != key })
	}
	switch {
	case key == v.Wallet, slices.Contains(a.Members, v.Wallet),
		slices.ContainsFunc(a.Powers, func(p layout.Power) bool { return v.Signs(p.Holder) }):
		return true
	case a.Program == solana.SystemProgramID:
		return slices.ContainsFunc(v.Calls, func(c Call) bool { return c.Base == v.Wallet && c.Seeded == key })
	}
	return (a.Program == solana.StakeProgramID || a.Program == solana.VoteProgramID) &&
		v.Used(key, func(c *Call) bool { return c.Program == a.Program && c.Base == v.Wallet })
}

// Used reports whether a call that matches names both account and a key that the wallet signs for.
func (v *Observation) Used(account solana.PublicKey, matches func(*Call) bool) bool {
	for i := range v.Calls {
		if c := &v.Calls[i]; matches(c) && c.Names(account) &&
			slices.ContainsFunc(v.Keys, func(key solana.PublicKey) bool { return v.Signs(key) && c.Names(key) }) {
			return true
		}
	}
	return false
}
