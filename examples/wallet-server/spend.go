package main

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
	"github.com/signsafe/signsafe/simulate"
)

type sendArguments struct {
	Transaction string             `json:"transaction" jsonschema:"The transaction in base64, without this wallet's signature."`
	Spend       map[string]string  `json:"spend,omitempty" jsonschema:"The most that the user agreed may leave, besides fees, such as {\"USDC\": \"20\"}. An NFT or a position is 1 of its address. An asset that is not named may not leave."`
	Receive     map[string]string  `json:"receive,omitempty" jsonschema:"The least that must arrive, in the same form. Always give it for a swap: nothing else guards the price."`
	To          []solana.PublicKey `json:"to,omitempty" jsonschema:"If given, the only wallets that may be paid. Whoever a program credits, or makes an owner, must be named here."`
	Actions     []signguard.Action `json:"actions,omitempty" jsonschema:"If given, all that programs may do for the wallet: swap, launch, mint, deposit, withdraw, claim, transfer, burn or manage."`
}

var errNoTransaction = errors.New("it is not one whole transaction in base64; pass it on exactly as it was built")

func (w *wallet) sendTransaction(ctx context.Context, in sendArguments) (r signguard.Request, err error) {
	tx, ok := decodeTransaction(in.Transaction)
	if !ok {
		return r, mcpguard.BadArgument("transaction", errNoTransaction)
	}
	r.Transactions, r.Intent.To = []*solana.Transaction{tx}, in.To
	r.Intent.Actions = in.Actions
	r.Intent.Spend, err = w.guard.ParseAmounts(ctx, in.Spend)
	if err != nil {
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
		asset, _ := w.guard.ParseAsset(name) // ParseAmounts has read it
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
