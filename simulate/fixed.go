package simulate

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// A fixed transaction does what its simulation shows or fails, whatever others do before it lands. Two things can
// still differ, and the effects list both: the rent of an account that its owner closes first, and the owner of a
// Token account that is paid. This file is an allow-list, so whatever it doesn't name is not fixed.

// fixed notes whether the transaction's bytes fix every amount and recipient.
func (m *meter) fixed() {
	isSponsored := func(r Rent) bool { return r.Reclaimer.IsZero() } // whoever opens the account first takes it away
	hasTables := len(m.Tx.Message.AddressTableLookups) > 0           // only the node says what is in them
	if hasTables || len(m.e.Inflows) > 0 || slices.ContainsFunc(m.e.RentAtRisk, isSponsored) {
		return
	}
	var reassignable []solana.PublicKey
	for i := range m.Calls {
		c := &m.Calls[i]
		if c.Inner { // only the opening of an associated account makes any, and the balances must bear that out
			continue
		}
		if !m.isFixed(c) {
			return
		}
		if c.Kind == observe.Send && m.mayChangeOwner(c.To) {
			reassignable = appendNew(reassignable, c.To)
		}
	}
	if m.MovesJustWhatIsStated() { // no floor is there to catch what a node hides
		m.e.Fixed = true
		m.e.Reassignable = reassignable
	}
}

func (m *meter) isFixed(c *observe.Call) bool {
	switch {
	case c.OnlyAnnotates():
		return true
	case c.IsPlainPayment():
		// The lamports in a token account, a stake or a nonce are whoever's has a power over it by then.
		to := &m.After[m.Index(c.To)]
		return to.Token == nil && to.Powers == nil
	case c.IsPlainTokenTransfer():
		return m.isPlainAssociated(c.From) && m.isPlainAssociated(c.To) && m.isSentByOwner(c)
	}
	return c.Program == solana.SPLAssociatedTokenAccountProgramID && c.Kind == observe.Open &&
		m.isPlainAssociated(c.From)
}

// isSentByOwner rules out a delegate and a multisig. It also rules out a payment into an account of the wallet's that
// another party has a power over, since how much of that is theirs depends on the balance.
func (m *meter) isSentByOwner(c *observe.Call) bool {
	owner := m.After[m.Index(c.From)].Token.Owner
	if own := m.owned(&m.After[m.Index(c.To)]); own != nil && m.isShared(own) {
		return false
	}
	return c.Authority() == owner && slices.Contains(m.e.Signers, owner)
}

// isPlainAssociated reports whether an address can only ever hold one token, whose transfers move just what they state.
// Wrapped SOL is no such token, since its amount follows the account's lamports.
func (m *meter) isPlainAssociated(key solana.PublicKey) bool {
	a := m.States(key)[0]
	if a.Token == nil || a.Token.Native || !associated(key, a.Token.Owner, a) {
		return false
	}
	if a.Program == solana.TokenProgramID {
		return true
	}
	mint := m.Mint(a.Token.Mint)
	return mint != nil && mint.Mint.IsPlain()
}

// mayChangeOwner reports whether another party can give its associated account away, and the transaction still land.
// Token-2022 forbids that, and opening the account, even idempotently, checks its owner.
func (m *meter) mayChangeOwner(key solana.PublicKey) bool {
	a := &m.After[m.Index(key)]
	opensIt := func(c observe.Call) bool { return c.Kind == observe.Open && c.From == key }
	isImmutable := a.Token.Extensions[layout.ImmutableOwner] != nil
	return m.owned(a) == nil && !isImmutable && !slices.ContainsFunc(m.Calls, opensIt)
}
