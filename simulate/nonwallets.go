package simulate

import (
	"context"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/observe"
)

// A NonWallet is an address that is paid, and that is no wallet. What it gets may be lost.
type NonWallet struct {
	Address solana.PublicKey `json:"address"`
	Kind    NonWalletKind    `json:"kind"`
}

// A NonWalletKind says what a [NonWallet] is instead.
type NonWalletKind string

// The kinds.
const (
	NonWalletTokenAccount NonWalletKind = "token_account"
	NonWalletMint         NonWalletKind = "mint"
	NonWalletProgram      NonWalletKind = "program"
	// NonWalletOffCurve is any other address that has no private key. It may be a program's vault. Pools are such
	// addresses too, so it is listed only if no third party's program runs.
	NonWalletOffCurve NonWalletKind = "off_curve"
)

// nonWallets looks at the recipients that are among the transaction's accounts, which costs no request.
func (m *meter) nonWallets() {
	for _, r := range m.e.Recipients {
		m.noteNonWallet(r.Owner)
		// SOL that lies in an account for another token is not where its owner would look for it.
		if t := m.States(r.Account)[1].Token; r.Asset == SOL && t != nil && !t.Native && !m.Ours(t.Owner) {
			m.noteNonWallet(r.Account)
		}
	}
}

func (m *meter) noteNonWallet(address solana.PublicKey) {
	i := m.Index(address)
	switch {
	case slices.ContainsFunc(m.Calls, func(c observe.Call) bool { return c.Program == address }):
		m.e.NonWallets = appendNew(m.e.NonWallets, NonWallet{address, NonWalletProgram})
	case i >= 0:
		m.e.noteNonWallet(address, &m.Before[i])
	}
}

// noteNonWallet lists an address if its account shows that it is no wallet.
func (e *Effects) noteNonWallet(address solana.PublicKey, a *layout.Account) {
	var kind NonWalletKind
	switch {
	case a.IsProgram(), address == solana.SystemProgramID:
		kind = NonWalletProgram
	case a.Mint != nil, layout.IsNativeMint(address):
		kind = NonWalletMint
	case a.Token != nil:
		kind = NonWalletTokenAccount
	default:
		return
	}
	// Some pools keep their tokens under an account or a mint that their program signs for.
	isAssociated := a.Token != nil && associated(address, a.Token.Owner, a)
	mayBePool := kind != NonWalletProgram && !isAssociated && !address.IsOnCurve() && !observe.AllStock(e.Programs)
	if !mayBePool {
		e.NonWallets = appendNew(e.NonWallets, NonWallet{address, kind})
	}
}

// FindNonWallets completes [Effects.NonWallets], for effects that a person will read. It takes a request if tokens
// go to an owner that is not among the transaction's accounts. Addresses off the curve are left out if they are known.
func (s *Simulator) FindNonWallets(ctx context.Context, e *Effects, known ...solana.PublicKey) error {
	var owners, unread []solana.PublicKey
	for _, r := range e.Recipients {
		owners = appendNew(owners, r.Owner)
		if r.Owner != e.Wallet && !slices.Contains(e.Accounts, r.Owner) {
			unread = appendNew(unread, r.Owner)
		}
	}
	accounts, _, err := s.node.Accounts(ctx, unread, node.At{Commitment: node.Confirmed}, observe.Prefix)
	if err != nil {
		return err
	}
	for i, owner := range unread {
		e.noteNonWallet(owner, &accounts[i])
	}
	if !observe.AllStock(e.Programs) {
		return nil
	}
	for _, owner := range owners {
		isListed := slices.ContainsFunc(e.NonWallets, func(n NonWallet) bool { return n.Address == owner })
		if !isListed && !owner.IsOnCurve() && !slices.Contains(known, owner) {
			e.NonWallets = append(e.NonWallets, NonWallet{owner, NonWalletOffCurve})
		}
	}
	return nil
}
