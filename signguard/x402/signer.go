package x402

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard"
)

// A Signer has the methods that the official Go client wants of a Solana signer. That client builds the transaction,
// decides how often to pay, and doesn't say whom it is talking to. So prefer [Payer.Transport].
type Signer struct {
	payer  *Payer
	seller string
	most   limit
}

// Signer returns a signer whose payments count for one of the policy's x402_origins. Use it for that seller alone.
func (p *Payer) Signer(origin string, most Limit) (*Signer, error) {
	u, err := url.Parse(origin)
	if err != nil {
		return nil, fmt.Errorf("%w: the origin is no URL", signguard.ErrBadInput)
	}
	s := &Signer{payer: p}
	s.seller, err = p.listedOrigin(u)
	if err != nil {
		return nil, err
	}
	s.most, err = p.readLimit(most)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Address returns the wallet's.
func (s *Signer) Address() solana.PublicKey { return s.payer.guard.Wallet() }

// SignTransaction adds the wallet's signature to a payment of the "exact" scheme, and to nothing else.
// The client never brings the same payment twice, so only the guard's own approver can approve one.
func (s *Signer) SignTransaction(ctx context.Context, tx *solana.Transaction) error {
	checked, err := wire.From(tx)
	if err != nil {
		return err
	}
	if checked.Signers()[0] == s.Address() {
		return errOwnFee
	}
	price, err := priceOf(checked)
	if err != nil {
		return err
	}
	err = s.most.check(s.payer.guard.Cluster(), price.mint, price.units, price.decimals)
	if err != nil {
		return s.payer.noteRefusal(ctx, s.seller, err)
	}
	intent := signguard.Intent{Spend: signguard.Amounts{assets.Canonical(price.mint): price.units}}
	signed, err := s.payer.sign(ctx, payment(checked.Copy(), intent, s.seller))
	if err != nil {
		return err
	}
	tx.Signatures = signed.Signatures
	return nil
}

// A price is what a TransferChecked states. It fails on the chain unless the decimals are the mint's.
type price struct {
	mint     solana.PublicKey
	units    uint64
	decimals uint8
}

// priceOf reads the one transfer of a payment, beside which there may be only compute budget and memos.
func priceOf(tx *wire.Tx) (price, error) {
	errShape := errors.New("this is no x402 payment, which is one TransferChecked with its compute budget and a memo")
	var prices []price
	keys := tx.Message.AccountKeys
	for _, ix := range tx.Message.Instructions {
		program := tx.Program(ix)
		isTransfer := layout.IsTokenProgram(program) && len(ix.Data) == 10 && ix.Data[0] == transferChecked
		switch {
		case program == solana.ComputeBudget, program == solana.MemoProgramID:
		case isTransfer && len(ix.Accounts) >= 4 && int(ix.Accounts[1]) < len(keys):
			prices = append(prices, price{keys[ix.Accounts[1]], binary.LittleEndian.Uint64(ix.Data[1:]), ix.Data[9]})
		default:
			return price{}, errShape
		}
	}
	if len(prices) != 1 {
		return price{}, errShape
	}
	return prices[0], nil
}
