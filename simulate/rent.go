package simulate

import (
	"cmp"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// rent takes what the wallet paid to create the i-th account out of its moves, and lists it. Rent is never more than
// the account lacked, than the wallet paid in, or than the account gained. Any more is a payment.
func (m *meter) rent(i int) {
	before, after := &m.Before[i], &m.After[i]
	if !before.Bare() || after.Space == 0 || anyoneCanClaim(after) {
		return
	}
	most := min(amount.Sub(m.rentExempt(after.Space), before.Lamports), m.funded(m.Keys[i]))
	for n := range m.pending {
		mv := &m.pending[n]
		paid := min(most, mv.delta.Gain())
		if mv.asset != SOL || paid == 0 {
			continue
		}
		rent := Rent{Account: mv.account, Lamports: paid, Reclaimer: m.reclaimer(after, mv), Launch: m.launched(after)}
		m.e.Rent = append(m.e.Rent, rent)
		mv.delta = mv.delta.Sub(paid)
		sol := m.tally(SOL)
		sol.own = sol.own.Add(paid)
		return
	}
}

// anyoneCanClaim reports whether an account is left to a stock program without being set up.
// Whoever sets it up first gets its lamports, so they are no rent.
func anyoneCanClaim(a *layout.Account) bool {
	setUp := a.Token != nil || a.Mint != nil || a.Members != nil || a.Powers != nil
	return !setUp && observe.Stock(a.Program) && a.Program != solana.SystemProgramID
}

// reclaimer returns the party other than the wallet who can take a new account's rent, or the zero key.
func (m *meter) reclaimer(a *layout.Account, mv *move) solana.PublicKey {
	reclaimer := cmp.Or(a.Holder(layout.Withdrawer), a.Holder(layout.MintCloser), mv.holder)
	if a.Token != nil {
		reclaimer = a.Token.Closer()
	}
	// An account's own key is a power only over a System account, or where a token account names it.
	nobodyKnown := reclaimer == mv.account && a.Token == nil && a.Program != solana.SystemProgramID
	if reclaimer == m.Wallet || nobodyKnown {
		return solana.PublicKey{}
	}
	return reclaimer
}

// launched reports whether an account holds tokens of a mint that the transaction creates.
func (m *meter) launched(a *layout.Account) bool {
	if a.Token == nil || a.Token.Amount == 0 || a.Token.Native {
		return false
	}
	mint := m.Index(a.Token.Mint)
	return mint >= 0 && m.Before[mint].Bare()
}

// rentAtRisk lists the rent that the wallet is spared only because of an account's present state.
func (m *meter) rentAtRisk() {
	for n := range m.Calls {
		c := &m.Calls[n]
		i := m.Index(c.From)
		if c.Inner || c.RentPayer.IsZero() || i < 0 {
			continue
		}
		before, after := &m.Before[i], &m.After[i]
		owner := c.To
		if c.Kind != observe.Open && after.Token != nil {
			owner = after.Token.Owner
		}
		paid := m.sum(observe.Pay, func(inner *observe.Call) bool { return inner.Inner && inner.Parent == c.Parent })
		rent := Rent{Account: c.From}
		switch {
		case c.RentPayer == m.Wallet && owner != m.Wallet: // its owner can close it first
			space := max(before.Space, after.Space, layout.TokenSize)
			rent.Lamports = amount.Sub(m.rentExempt(space), paid)
			rent.Reclaimer = owner
		case c.RentPayer != m.Wallet && owner == m.Wallet: // the sponsor pays nothing if it is there by then
			rent.Lamports = paid
		}
		if rent.Lamports > 0 {
			m.e.RentAtRisk = append(m.e.RentAtRisk, rent)
		}
	}
}
