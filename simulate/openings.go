package simulate

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// An Opening is an associated account of the wallet's that a top-level instruction opens at the wallet's cost,
// unless it is there. So the transaction can land either way.
type Opening struct {
	Account, Mint, Program solana.PublicKey
	// Lamports are what the address starts with. Prefunded reports that it has some, and is no token account yet.
	Lamports  uint64
	Prefunded bool
	// Temporary reports that the transaction closes it to the wallet, and needs none of the tokens that it starts with.
	Temporary bool
	// Rent is what the wallet pays to open it, if it ends with it.
	Rent uint64
}

// openings lists them for mints that are there at the start.
func (m *meter) openings() {
	for n := range m.Calls {
		c := &m.Calls[n]
		isListed := func(o Opening) bool { return o.Account == c.From }
		isOwn := c.RentPayer == m.Wallet && c.To == m.Wallet
		if c.Inner || !c.OpensIdempotently() || !isOwn || slices.ContainsFunc(m.e.Openings, isListed) {
			continue
		}
		mint := m.States(c.Mint)[1]
		if mint.Mint == nil {
			continue
		}
		states := m.States(c.From)
		after, before := states[0], states[1]
		o := Opening{Account: c.From, Mint: c.Mint, Program: mint.Program, Lamports: before.Lamports}
		o.Prefunded = before.Exists() && before.Token == nil
		switch {
		case !after.Exists() && m.isTemporary(c.From, before):
			o.Temporary = true
		case after.Token == nil || after.Token.Owner != m.Wallet:
			continue
		case before.Token == nil:
			o.Rent = amount.Sub(m.rentExempt(after.Space), before.Lamports)
		}
		m.e.Openings = append(m.e.Openings, o)
	}
}

// isTemporary is for an account that ends closed. Wrapped SOL at the start is not needed
// if the transaction wraps at least as much as it sends.
func (m *meter) isTemporary(account solana.PublicKey, before *layout.Account) bool {
	closesOtherwise := func(c observe.Call) bool {
		return c.Kind == observe.Close && c.From == account && (c.Inner || c.To != m.Wallet)
	}
	if slices.ContainsFunc(m.Calls, closesOtherwise) {
		return false
	}
	if before.Tokens() == 0 {
		return true
	}
	wrapped := m.sum(observe.Pay, func(c *observe.Call) bool { return c.To == account && !c.Inner })
	sent := m.sum(observe.Send, func(c *observe.Call) bool { return c.From == account })
	return before.Token.Native && sent <= wrapped
}

// vacancies lists the addresses in [Effects.Vacant]. An associated account's address has no key, and nothing shows
// whose it is until it is opened.
func (m *meter) vacancies() {
	if !slices.ContainsFunc(m.e.Accounts, layout.IsTokenProgram) {
		return
	}
	for i, key := range m.e.Accounts {
		after := &m.After[i]
		isGivenAway := after.Token != nil && after.Token.Owner != m.Wallet && associated(key, m.Wallet, after)
		if m.Writable(i) && m.Before[i].Bare() && (after.Bare() || isGivenAway) && !key.IsOnCurve() {
			m.e.Vacant = append(m.e.Vacant, key)
		}
	}
}

// opensAnew reports whether a top-level instruction opens a token account, and fails if that is there.
func (m *meter) opensAnew(account solana.PublicKey) bool {
	return slices.ContainsFunc(m.Calls, func(c observe.Call) bool {
		return c.Kind == observe.Open && c.From == account && !c.Inner && !c.OpensIdempotently()
	})
}
