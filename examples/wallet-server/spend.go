package main

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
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
	r.Intent.Receive, err = w.guard.ParseAmountsAfter(ctx, in.Receive, tx)
	return r, blame("receive", err)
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
