package transfer

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
)

// payTokens opens the recipient's associated account if need be, and makes a transfer from each account that pays.
func (b *builder) payTokens(ctx context.Context) (*solana.Transaction, error) {
	shares, err := b.shares(ctx)
	if err != nil {
		return nil, err
	}
	destination := associated(b.To, b.mint.Program, b.Asset)
	hook, err := b.findHook(ctx, destination)
	if err != nil {
		return nil, err
	}
	instructions := []solana.Instruction{b.open(destination)}
	var tx *solana.Transaction
	var paid uint64
	for i, s := range shares {
		var extra solana.AccountMetaSlice
		if hook != nil {
			extra, err = hook.accountsFor(ctx, s)
		}
		if err != nil {
			return nil, err
		}
		instructions = append(slices.Concat(instructions, b.memo()), b.transferChecked(s, destination, extra))
		tx, err = b.transaction(instructions)
		if err != nil {
			return nil, err
		}
		if !b.fits(tx, i+1) {
			return nil, b.tooLarge(paid, len(shares))
		}
		paid += s.units
	}
	return tx, nil
}

func (b *builder) open(destination solana.PublicKey) solana.Instruction {
	const createIdempotent = 1
	return solana.NewInstruction(solana.SPLAssociatedTokenAccountProgramID, solana.AccountMetaSlice{
		solana.Meta(b.From).WRITE().SIGNER(), solana.Meta(destination).WRITE(), solana.Meta(b.To), solana.Meta(b.Asset),
		solana.Meta(solana.SystemProgramID), solana.Meta(b.mint.Program),
	}, []byte{createIdempotent})
}

// transferChecked names the decimals, so it fails if the mint is closed and opened again with others.
func (b *builder) transferChecked(s share, to solana.PublicKey, extra solana.AccountMetaSlice) solana.Instruction {
	const tag = 12
	accounts := solana.AccountMetaSlice{
		solana.Meta(s.account).WRITE(), solana.Meta(b.Asset), solana.Meta(to).WRITE(), solana.Meta(b.From).SIGNER(),
	}
	data := append(binary.LittleEndian.AppendUint64([]byte{tag}, s.units), b.mint.Mint.Decimals)
	return solana.NewInstruction(b.mint.Program, append(accounts, extra...), data)
}

// The bytes that the guard may add: a priority fee, a floor on the wallet, and one on each account that pays.
const (
	priorityFeeSize = 52
	walletFloorSize = 17
	tokenFloorSize  = 38
)

// fits reports whether a transaction that pays from so many accounts can be sent. A payment from one account can't be
// made smaller, so it may take the room of what the guard would add.
func (b *builder) fits(tx *solana.Transaction, sources int) bool {
	message, err := tx.Message.MarshalBinary()
	size := 1 + solana.SignatureLength + len(message)
	if sources > 1 {
		size += priorityFeeSize
	}
	if sources > 1 && b.NeedsFloors {
		size += walletFloorSize + sources*tokenFloorSize
	}
	return err == nil && size <= wire.MaxSize
}

// tooLarge takes what the transfers that do fit would pay.
func (b *builder) tooLarge(paid uint64, sources int) error {
	if paid == 0 {
		return errLongList
	}
	return Unpayable(fmt.Sprintf("it takes %d of the wallet's accounts, which don't fit in one transaction; "+
		"at most %s can be sent at once", sources, b.spell(paid)))
}
