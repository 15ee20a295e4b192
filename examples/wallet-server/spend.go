package main

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
	"github.com/signsafe/signsafe/simulate"
)

type wallet struct {
	guard *signguard.Guard
	rpc   *rpc.Client
	mints sync.Map // see [wallet.mint]
}

type transferArguments struct {
	To     solana.PublicKey `json:"to" jsonschema:"The recipient's wallet address, not a token account."`
	Amount string           `json:"amount" jsonschema:"A decimal string in whole tokens, such as 0.05."`
	Asset  string           `json:"asset,omitempty" jsonschema:"SOL, which is the default, or a token's mint address."`
}

func (w *wallet) transfer(ctx context.Context, in transferArguments) (r signguard.Request, err error) {
	asset := signguard.SOL
	if in.Asset != "" {
		if asset, err = signguard.ParseAsset(in.Asset); err != nil {
			return r, mcpguard.BadArgument("asset", err)
		}
	}
	mint, err := w.mint(ctx, asset)
	if err != nil {
		return r, blame("asset", err)
	}
	amount, err := signguard.ParseAmount(in.Amount, mint.Decimals)
	if err == nil && amount == 0 {
		err = errors.New("it must be more than zero")
	}
	if err != nil {
		return r, mcpguard.BadArgument("amount", err)
	}
	if err := w.checkRecipient(ctx, in.To); err != nil {
		return r, err
	}

	from := w.guard.Wallet()
	instructions := []solana.Instruction{system.NewTransferInstruction(amount, from, in.To).Build()}
	if asset != signguard.SOL {
		if instructions, err = tokenTransfer(asset, mint, from, in.To, amount); err != nil {
			return r, err
		}
	}
	// The guard puts a fresh blockhash on a transaction that it alone signs and sends.
	tx, err := solana.NewTransaction(instructions, solana.Hash{}, solana.TransactionPayer(from))
	return signguard.Request{
		Transactions: []*solana.Transaction{tx},
		Intent:       signguard.Intent{Spend: signguard.Amounts{asset: amount}, To: []solana.PublicKey{in.To}},
		PriorityFee:  true,
	}, err
}

// checkRecipient refuses the addresses that people paste by mistake, where a payment is lost.
func (w *wallet) checkRecipient(ctx context.Context, to solana.PublicKey) error {
	reply, err := w.rpc.GetAccountInfoWithOpts(ctx, to, &rpc.GetAccountInfoOpts{
		Commitment: rpc.CommitmentConfirmed, DataSlice: &rpc.DataSlice{Offset: new(uint64(0)), Length: new(uint64(0))},
	})
	const multisigSize = 355 // it belongs to a token program too, and can own tokens
	var problem string
	switch {
	case to == signguard.SOL:
		problem = "it is the mint of wrapped SOL"
	case to == w.guard.Wallet():
		problem = "it is this wallet"
	case errors.Is(err, rpc.ErrNotFound):
		return nil
	case err != nil:
		return fmt.Errorf("look up the recipient: %w", err)
	case reply.Value.Executable:
		problem = "it is a program"
	case reply.Value.Owner.IsAnyOf(solana.TokenProgramID, solana.Token2022ProgramID) && reply.Value.Space != multisigSize:
		problem = "it is a token account or a mint"
	default:
		return nil
	}
	return mcpguard.BadArgument("to", errors.New(problem+"; give the address of the recipient's wallet"))
}

// tokenTransfer pays between associated token accounts, of Token or Token-2022, and creates the recipient's if need be.
func tokenTransfer(address solana.PublicKey, mint simulate.Mint, from, to solana.PublicKey, amount uint64) ([]solana.Instruction, error) {
	const createIdempotent, transferChecked = 1, 12
	source, _, sourceErr := solana.FindAssociatedTokenAddressWithProgram(from, address, mint.Program)
	destination, _, destinationErr := solana.FindAssociatedTokenAddressWithProgram(to, address, mint.Program)
	return []solana.Instruction{
		solana.NewInstruction(solana.SPLAssociatedTokenAccountProgramID, solana.AccountMetaSlice{
			solana.Meta(from).WRITE().SIGNER(), solana.Meta(destination).WRITE(), solana.Meta(to), solana.Meta(address),
			solana.Meta(solana.SystemProgramID), solana.Meta(mint.Program),
		}, []byte{createIdempotent}),
		solana.NewInstruction(mint.Program, solana.AccountMetaSlice{
			solana.Meta(source).WRITE(), solana.Meta(address), solana.Meta(destination).WRITE(), solana.Meta(from).SIGNER(),
		}, append(binary.LittleEndian.AppendUint64([]byte{transferChecked}, amount), mint.Decimals)),
	}, errors.Join(sourceErr, destinationErr)
}

type sendArguments struct {
	Transaction string             `json:"transaction" jsonschema:"The transaction in base64, without this wallet's signature."`
	Spend       map[string]string  `json:"spend,omitempty" jsonschema:"The most that may leave, besides fees: decimal strings by asset, which is SOL or a mint address. An NFT or a position is 1 of its address. An asset that is not named may not leave."`
	Receive     map[string]string  `json:"receive,omitempty" jsonschema:"The least that must arrive, in the same form. Give it for a swap: it is what binds the price."`
	To          []solana.PublicKey `json:"to,omitempty" jsonschema:"If given, the only wallets that may be paid. Whoever a program credits, or makes an owner, must be named here."`
	Actions     []signguard.Action `json:"actions,omitempty" jsonschema:"If given, all that programs may do with the wallet's signature: swap, launch, mint, deposit, withdraw, claim, transfer, burn or manage."`
}

func (w *wallet) sendTransaction(ctx context.Context, in sendArguments) (r signguard.Request, err error) {
	tx, ok := decodeTransaction(in.Transaction)
	if !ok {
		return r, mcpguard.BadArgument("transaction", errors.New("it is not one whole transaction in base64"))
	}
	r.Transactions, r.Intent.To = []*solana.Transaction{tx}, in.To
	r.Intent.Actions = in.Actions
	if r.Intent.Spend, err = w.guard.ParseAmounts(ctx, in.Spend); err != nil {
		return r, blame("spend", err)
	}
	r.Intent.Receive, err = w.guard.ParseAmounts(ctx, in.Receive)
	if errors.Is(err, simulate.ErrNotMint) {
		if amounts, ok := w.parseAfter(ctx, tx, in.Receive); ok {
			r.Intent.Receive, err = amounts, nil
		}
	}
	return r, blame("receive", err)
}

// parseAfter reads amounts with the decimals that their mints have after tx, which may create one, as a launch does.
func (w *wallet) parseAfter(ctx context.Context, tx *solana.Transaction, texts map[string]string) (signguard.Amounts, bool) {
	request := simulate.Request{Transaction: tx, Wallet: w.guard.Wallet(), StaleBlockhash: true}
	byAsset := map[solana.PublicKey]string{}
	for name, text := range texts {
		asset, _ := signguard.ParseAsset(name) // ParseAmounts has read it
		byAsset[asset] = text
		request.Mints = append(request.Mints, asset)
	}
	simulator, err := simulate.New(w.rpc, w.guard.Cluster())
	if err != nil {
		return nil, false
	}
	effects, err := simulator.Simulate(ctx, request)
	if err != nil {
		return nil, false
	}
	effects.Mints[signguard.SOL] = simulate.Mint{Decimals: 9}
	amounts := signguard.Amounts{}
	for asset, text := range byAsset {
		mint, exists := effects.Mints[asset]
		amounts[asset], err = signguard.ParseAmount(text, mint.Decimals)
		if !exists || err != nil {
			return nil, false
		}
	}
	return amounts, true
}

// decodeTransaction drops solana-go's errors, which can quote the input.
func decodeTransaction(text string) (*solana.Transaction, bool) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		return nil, false
	}
	tx, err := solana.TransactionFromBytes(data)
	if err != nil {
		return nil, false
	}
	again, err := tx.MarshalBinary()
	return tx, err == nil && len(again) >= len(data) // solana-go ignores trailing bytes
}

// blame makes err a refusal of the named argument, unless the node is at fault.
func blame(argument string, err error) error {
	if errors.Is(err, signguard.ErrBadInput) {
		return mcpguard.BadArgument(argument, err)
	}
	return err
}
