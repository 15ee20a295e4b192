package simulate

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// holding lists the i-th account among the wallet's holdings, or within its reach. A vault's account is within
// reach as well as among the vaults' holdings, since the wallet can't sign a floor for it.
func (m *meter) holding(i int) {
	own := m.holdingsOf(m.Wallet, i)
	m.e.Holdings = append(m.e.Holdings, own...)
	if len(own) == 0 {
		m.reach(i)
	}
	for _, vault := range m.e.Vaults {
		m.e.VaultHoldings = append(m.e.VaultHoldings, m.holdingsOf(vault, i)...)
	}
}

// holdingsOf describes the i-th account if it is the owner itself, or a token account of the owner's.
// A token account that is opened again for another mint is two holdings.
func (m *meter) holdingsOf(owner solana.PublicKey, i int) (list []Holding) {
	before, after := &m.Before[i], &m.After[i]
	if m.Keys[i] == owner && m.isPlainHolding(i) {
		h := Holding{Account: owner, Asset: SOL, Before: before.Lamports, After: after.Lamports}
		if !after.Bare() {
			h.Locked = "it is not a plain System account"
		}
		return []Holding{h}
	}
	owned := before.Token != nil && before.Token.Owner == owner
	owns := after.Token != nil && after.Token.Owner == owner
	kept := owned && owns && before.Token.Mint == after.Token.Mint
	if owned && !kept {
		list = append(list, m.goneHolding(i))
	}
	if owns {
		list = append(list, m.finalHolding(i, kept))
	}
	return list
}

// isPlainHolding reports whether the i-th account is the wallet itself, or a vault that is no token account.
func (m *meter) isPlainHolding(i int) bool {
	return m.Keys[i] == m.Wallet || m.Ours(m.Keys[i]) && m.Before[i].Token == nil && m.After[i].Token == nil
}

// goneHolding describes a token account that its owner starts with, and doesn't end with.
func (m *meter) goneHolding(i int) Holding {
	h := m.tokenHolding(m.Keys[i], &m.Before[i])
	h.Before = m.Before[i].Token.Amount
	h.Gone = true
	h.Closed = slices.ContainsFunc(m.Calls, func(c observe.Call) bool {
		return c.Kind == observe.Close && c.From == h.Account && !c.Inner
	})
	return h
}

// finalHolding describes a token account that its owner ends with. If kept is set, it also started with it.
func (m *meter) finalHolding(i int, kept bool) Holding {
	before, after := &m.Before[i], &m.After[i]
	h := m.tokenHolding(m.Keys[i], after)
	h.After = after.Token.Amount
	h.Fresh = before.Token == nil && m.opensAnew(h.Account)
	if kept {
		h.Before = before.Token.Amount
		h.Started = before.Lamports
	}
	// Rent is safe only for the size that the account is sure to have,
	// since a program can make it smaller than it was simulated.
	rent := m.rentExempt(layout.TokenSize)
	if kept && h.Associated {
		rent = m.rentExempt(before.Space)
	}
	h.Excess = amount.Sub(h.Spare, rent)
	if !after.Token.Native {
		h.Withdrawable = amount.Sub(h.Spare, m.rentExempt(after.Space))
	}
	h.Filled = after.Lamports > max(h.Started, rent) || !h.Associated && h.After > h.Before
	return h
}

// tokenHolding fills in what one state of a token account shows, apart from its amount.
func (m *meter) tokenHolding(key solana.PublicKey, a *layout.Account) Holding {
	t := a.Token
	h := Holding{
		Account: key, Asset: assetOf(t), Mint: t.Mint, Program: a.Program, Spare: a.Lamports,
		Delegate: t.Delegate, CloseAuthority: t.CloseAuthority,
		Associated: associated(key, t.Owner, a), Confidential: t.Extensions[layout.ConfidentialAccount] != nil,
	}
	if t.Native {
		h.Spare = amount.Sub(a.Lamports, t.Amount)
	}
	switch {
	case t.Frozen:
		h.Locked = "it is frozen"
	case t.Extensions.On(layout.MemoRequired):
		h.Locked = "it requires a memo"
	}
	return h
}

// reach lists the i-th account, which is not the wallet's, under each asset that the wallet's powers could move.
// A power over its mint counts even if the simulation doesn't use it, since a program may do so later.
func (m *meter) reach(i int) {
	key := m.Keys[i]
	t := cmp.Or(m.Before[i].Token, m.owned(&m.After[i]))
	overMint := t != nil && (m.MintRole(t.Mint, layout.PermanentDelegate) ||
		m.MintRole(t.Mint, layout.FreezeAuthority) || m.MintRole(t.Mint, layout.FeeCollector))
	if !overMint && !m.concerned(i) {
		return
	}
	assets := []solana.PublicKey{SOL}
	switch {
	case t != nil && m.Signs(t.Closer()):
		assets = append(assets, assetOf(t))
	case t != nil: // only whoever can close it reaches its lamports
		assets[0] = assetOf(t)
	case m.Before[i].Mint != nil:
		assets = append(assets, key)
	}
	for _, asset := range slices.Compact(assets) {
		m.e.Reach[asset] = append(m.e.Reach[asset], key)
	}
}
