// Package transfer builds the transaction that pays SOL or a token to a wallet.
//
// Nothing rests on it: the guard simulates and judges what it builds like any other transaction.
package transfer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/simulate"
)

// MaxMemo is the longest memo, in bytes.
const MaxMemo = 256

// A Payment is what to build.
type Payment struct {
	Cluster         simulate.Cluster
	From, To, Asset solana.PublicKey
	// Amount is in whole tokens.
	Amount string
	Memo   string
	// NeedsFloors keeps room for a floor on each account that pays.
	NeedsFloors bool
}

// A BadInput names the part of a payment that is wrong, as a tool's argument is named.
type BadInput struct {
	Name    string
	Problem error
}

func (e BadInput) Error() string { return e.Name + ": " + e.Problem.Error() }
func (e BadInput) Unwrap() error { return e.Problem }

// Unpayable is a clause that says why a sound payment can't be made, as the chain is now. It has only our own words.
type Unpayable string

func (e Unpayable) Error() string { return string(e) }

// A builder is one payment, with what has been read for it.
type builder struct {
	Payment
	chain *reader
	units uint64
	mint  *layout.Account // nil for SOL
}

// Build returns the transaction, with no blockhash, and the amount in base units. The amount is also given beside an
// [Unpayable]. SOL, and a token that has no hook and is paid from the associated account, take one request.
func Build(ctx context.Context, client *node.Client, p Payment) (*solana.Transaction, uint64, error) {
	if err := checkMemo(p.Memo); err != nil {
		return nil, 0, BadInput{"memo", err}
	}
	b := &builder{Payment: p, chain: newReader(client)}
	if err := b.prepare(ctx); err != nil {
		return nil, 0, err
	}
	if b.mint == nil {
		tx, err := b.transaction(append(b.memo(), b.payLamports()))
		return tx, b.units, err
	}
	tx, err := b.payTokens(ctx)
	return tx, b.units, err
}

func checkMemo(memo string) error {
	switch {
	case len(memo) > MaxMemo:
		return fmt.Errorf("it has %d bytes, and the most is %d; shorten it", len(memo), MaxMemo)
	case !utf8.ValidString(memo):
		return errors.New("it is not UTF-8 text")
	}
	return nil
}

// prepare reads all that an ordinary payment needs, and checks the asset, the amount and the recipient.
func (b *builder) prepare(ctx context.Context) (err error) {
	wanted := []solana.PublicKey{b.To}
	if b.Asset != simulate.SOL { // only the mint can say which of the two associated accounts counts
		wanted = append(wanted, b.Asset,
			associated(b.From, solana.TokenProgramID, b.Asset), associated(b.From, solana.Token2022ProgramID, b.Asset))
	}
	if err := b.chain.load(ctx, wanted...); err != nil {
		return err
	}
	decimals := uint8(9)
	if b.Asset != simulate.SOL {
		b.mint = b.chain.accounts[b.Asset]
		if b.mint.Mint == nil {
			return BadInput{"asset", fmt.Errorf("%s is %w on %s", b.Asset, simulate.ErrNotMint, b.Cluster)}
		}
		decimals = b.mint.Mint.Decimals
	}
	b.units, err = amount.Parse(b.Amount, decimals)
	if err != nil {
		return BadInput{"amount", err}
	}
	if b.units == 0 {
		return BadInput{"amount", errors.New("it must be more than zero")}
	}
	if mistake := b.mistakenRecipient(); mistake != "" {
		return BadInput{"to", fmt.Errorf("it is %s; give the address of the recipient's wallet", mistake)}
	}
	return nil
}

// mistakenRecipient names the addresses that people paste by mistake, where a payment is lost. It is "" for any other.
func (b *builder) mistakenRecipient() string {
	to := b.chain.accounts[b.To]
	isMultisig := len(to.Members) > 0 // it belongs to a token program too, and can own tokens
	switch {
	case assets.Canonical(b.To) == simulate.SOL:
		return "the mint of wrapped SOL"
	case b.To == b.From:
		return "this wallet"
	case to.IsProgram(), b.To == solana.SystemProgramID:
		return "a program"
	case layout.IsTokenProgram(to.Program) && !isMultisig:
		return "a token account or a mint"
	}
	return ""
}

// memo returns the instruction to put right before a transfer, if there is a memo. An account that requires memos
// looks nowhere else.
func (b *builder) memo() []solana.Instruction {
	if b.Memo == "" {
		return nil
	}
	return []solana.Instruction{solana.NewInstruction(solana.MemoProgramID, nil, []byte(b.Memo))}
}

func (b *builder) payLamports() solana.Instruction {
	const systemTransfer = 2
	accounts := solana.AccountMetaSlice{solana.Meta(b.From).WRITE().SIGNER(), solana.Meta(b.To).WRITE()}
	data := binary.LittleEndian.AppendUint64([]byte{systemTransfer, 0, 0, 0}, b.units)
	return solana.NewInstruction(solana.SystemProgramID, accounts, data)
}

// transaction has no blockhash, since the guard puts a fresh one on a transaction that it alone signs and sends.
func (b *builder) transaction(instructions []solana.Instruction) (*solana.Transaction, error) {
	return solana.NewTransaction(instructions, solana.Hash{}, solana.TransactionPayer(b.From))
}
