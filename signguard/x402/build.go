package x402

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

// The tags of the instructions in a payment.
const (
	setComputeLimit = 2
	setComputePrice = 3
	transferChecked = 12
)

const (
	computePrice = 1 // micro-lamports a unit, as the official clients offer
	// A payment asks for baseUnits, and unitsPerMemoByte for the Memo program, which logs its text.
	baseUnits        = 12_000
	unitsPerMemoByte = 400
	// saltRange is how many equal payments on one blockhash can be told apart by their compute limit.
	saltRange = 4096
)

// build returns the transaction that the scheme prescribes for an offer, unless that is over the limit.
func (p *Payer) build(ctx context.Context, o offer, most limit) (*solana.Transaction, error) {
	wallet := p.guard.Wallet()
	switch wallet {
	case o.feePayer:
		return nil, errOwnFee
	case o.payTo:
		return nil, errors.New("the seller's offer can't be used: it pays this wallet itself")
	}
	mint, blockhash, err := p.readChain(ctx, o.mint)
	if err != nil {
		return nil, err
	}
	if err := most.check(p.guard.Cluster(), o.mint, o.units, mint.Mint.Decimals); err != nil {
		return nil, err
	}
	memo := o.memo
	var salt uint32
	if memo == "" {
		memo = randomMemo()
	} else {
		salt = p.salt.Add(1) % saltRange
	}
	units := baseUnits + unitsPerMemoByte*uint32(len(memo)) + salt
	// Three keys always have an associated address.
	from, _, _ := solana.FindAssociatedTokenAddressWithProgram(wallet, o.mint, mint.Program)
	to, _, _ := solana.FindAssociatedTokenAddressWithProgram(o.payTo, o.mint, mint.Program)
	le := binary.LittleEndian
	tx, err := solana.NewTransaction([]solana.Instruction{
		solana.NewInstruction(solana.ComputeBudget, nil, le.AppendUint32([]byte{setComputeLimit}, units)),
		solana.NewInstruction(solana.ComputeBudget, nil, le.AppendUint64([]byte{setComputePrice}, computePrice)),
		solana.NewInstruction(mint.Program, solana.AccountMetaSlice{
			solana.Meta(from).WRITE(), solana.Meta(o.mint), solana.Meta(to).WRITE(), solana.Meta(wallet).SIGNER(),
		}, append(le.AppendUint64([]byte{transferChecked}, o.units), mint.Mint.Decimals)),
		solana.NewInstruction(solana.MemoProgramID, nil, []byte(memo)),
	}, blockhash, solana.TransactionPayer(o.feePayer))
	if err != nil {
		return nil, fmt.Errorf("build the payment: %w", err)
	}
	if _, err := tx.Message.SetVersion(solana.MessageVersionV0); err != nil {
		return nil, fmt.Errorf("build the payment: %w", err)
	}
	return tx, nil
}

func randomMemo() string {
	nonce := make([]byte, 16)
	_, _ = rand.Read(nonce) // it never fails
	return hex.EncodeToString(nonce)
}

// readChain asks for a mint and the latest blockhash side by side.
func (p *Payer) readChain(ctx context.Context, address solana.PublicKey) (*layout.Account, solana.Hash, error) {
	var accounts []layout.Account
	var latest node.Blockhash
	err := node.Together(ctx, func(ctx context.Context) (err error) {
		accounts, err = shared(ctx, p, address.String(), func(ctx context.Context) ([]layout.Account, error) {
			const prefix = 4 << 10 // of an account that is no token program's
			at := node.At{Commitment: node.Confirmed}
			list, _, err := p.node.Accounts(ctx, []solana.PublicKey{address}, at, prefix)
			return list, err
		})
		return err
	}, func(ctx context.Context) (err error) {
		latest, err = shared(ctx, p, "blockhash", func(ctx context.Context) (node.Blockhash, error) {
			return p.node.Blockhash(ctx, 0)
		})
		return err
	})
	if err != nil {
		return nil, solana.Hash{}, err
	}
	if accounts[0].Mint == nil {
		return nil, solana.Hash{}, fmt.Errorf("the seller asks for %s, which is no token on %s",
			address, p.guard.Cluster())
	}
	return &accounts[0], latest.Hash, nil
}

// shared runs ask once for all the payments that have the same question at a time. It outlives one that gives up.
func shared[T any](ctx context.Context, p *Payer, question string, ask func(context.Context) (T, error)) (T, error) {
	answers := p.questions.DoChan(question, func() (any, error) { return ask(context.WithoutCancel(ctx)) })
	select {
	case answer := <-answers:
		return answer.Val.(T), answer.Err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
