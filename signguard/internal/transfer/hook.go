package transfer

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
)

// A hook is the program that Token-2022 calls after each transfer of a mint, with the accounts that its list names.
//
// The list's author can change it before the transaction lands. But the transaction fixes which accounts there are and
// which are writable, and Token-2022 passes a hook neither the wallet's signature nor the right to write to it.
type hook struct {
	*builder
	program, list, destination solana.PublicKey
	hasList                    bool
	entries                    []entry
}

// findHook returns nil if the mint has no hook.
func (b *builder) findHook(ctx context.Context, destination solana.PublicKey) (*hook, error) {
	h := &hook{builder: b, program: b.mint.Mint.Hook(), destination: destination}
	if h.program.IsZero() {
		return nil, nil
	}
	var err error
	h.list, _, err = solana.FindProgramAddress([][]byte{[]byte("extra-account-metas"), b.Asset[:]}, h.program)
	if err != nil {
		return nil, err
	}
	if err := b.chain.load(ctx, h.list, destination); err != nil {
		return nil, err
	}
	if b.chain.accounts[destination].Token == nil {
		b.chain.accounts[destination] = h.opened()
	}
	data := b.chain.accounts[h.list].Data
	h.hasList = len(data) > 0 // anyone can send lamports to its address
	if h.hasList {
		h.entries, err = parseList(data)
	}
	return h, err
}

// Places in a token account's data.
const (
	ownerOffset  = 32
	amountOffset = 64
	stateOffset  = 108
)

// opened returns the recipient's account as the transaction will open it, up to where its extensions begin.
func (h *hook) opened() *layout.Account {
	const initialized, isTokenAccount = 1, 2
	data := make([]byte, layout.TokenSize+1)
	copy(data, h.Asset[:])
	copy(data[ownerOffset:], h.To[:])
	data[stateOffset] = initialized
	data[layout.TokenSize] = isTokenAccount
	return &layout.Account{Program: h.mint.Program, Data: data}
}

// accountsFor returns what to add to the accounts of a share's transfer. Call it for each share in turn.
func (h *hook) accountsFor(ctx context.Context, s share) (solana.AccountMetaSlice, error) {
	if !h.hasList {
		return solana.AccountMetaSlice{solana.Meta(h.program)}, nil
	}
	h.move(s)
	c := call{
		program: h.program,
		data:    binary.LittleEndian.AppendUint64(slices.Clone(executeTag), s.units),
		accounts: solana.AccountMetaSlice{
			solana.Meta(s.account), solana.Meta(h.Asset), solana.Meta(h.destination), solana.Meta(h.From),
			solana.Meta(h.list),
		},
		read: func(address solana.PublicKey) ([]byte, error) {
			if err := h.chain.load(ctx, address); err != nil {
				return nil, err
			}
			return h.chain.accounts[address].Data, nil
		},
	}
	extra, err := c.resolve(h.entries)
	if err != nil {
		return nil, err
	}
	if err := h.checkWritable(ctx, extra); err != nil {
		return nil, err
	}
	return append(extra, solana.Meta(h.list), solana.Meta(h.program)), nil
}

// move books a share in the data that was read, since a hook sees the balances after its transfer.
func (h *hook) move(s share) {
	le := binary.LittleEndian
	from := h.chain.accounts[s.account].Data[amountOffset:]
	to := h.chain.accounts[h.destination].Data[amountOffset:]
	le.PutUint64(from, amount.Sub(le.Uint64(from), s.units))
	le.PutUint64(to, amount.Add(le.Uint64(to), s.units-h.mint.Mint.NextFee(s.units)))
}

// checkWritable refuses a hook that would write to an account of the wallet's, as one does that takes a fee by
// an allowance.
func (h *hook) checkWritable(ctx context.Context, extra solana.AccountMetaSlice) error {
	var writable []solana.PublicKey
	for _, meta := range extra {
		if meta.IsWritable {
			writable = append(writable, meta.PublicKey)
		}
	}
	if err := h.chain.load(ctx, writable...); err != nil {
		return err
	}
	for _, address := range writable {
		if hasPowerOver(h.From, h.chain.accounts[address]) {
			return Unpayable(fmt.Sprintf("the token's transfer hook demands to change %s, another of the wallet's "+
				"accounts, which a plain payment never allows; tell the user", address))
		}
	}
	return nil
}

func hasPowerOver(wallet solana.PublicKey, a *layout.Account) bool {
	if t := a.Token; t != nil {
		return wallet.IsAnyOf(t.Owner, t.Delegate, t.CloseAuthority)
	}
	isHeld := func(p layout.Power) bool { return p.Holder == wallet }
	return slices.Contains(a.Members, wallet) || slices.ContainsFunc(a.Powers, isHeld)
}
