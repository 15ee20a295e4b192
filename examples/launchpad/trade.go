package main

import (
	"context"
	"errors"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

type quoteArguments struct {
	Sell   string `json:"sell" jsonschema:"SOL, a well-known symbol such as USDC, or a mint's address."`
	Buy    string `json:"buy" jsonschema:"SOL, a well-known symbol such as USDC, or a mint's address."`
	Amount string `json:"amount" jsonschema:"How much to sell: a decimal string in whole tokens."`
}

type swapArguments struct {
	quoteArguments
	AtLeast string `json:"at_least" jsonschema:"The least to accept in return: a decimal string in whole tokens. Take it from a quote, less the slippage that the user allows."`
}

// An order is a trade in the API's terms.
type order struct {
	Sell   solana.PublicKey `json:"sell"`
	Buy    solana.PublicKey `json:"buy"`
	Amount uint64           `json:"amount,string"`

	buyDecimals uint8
}

func (l *launchpad) order(ctx context.Context, in quoteArguments) (o order, err error) {
	o.Sell, err = l.guard.ParseAsset(in.Sell)
	if err != nil {
		return o, mcpguard.BadArgument("sell", err)
	}
	o.Buy, err = l.guard.ParseAsset(in.Buy)
	if err != nil {
		return o, mcpguard.BadArgument("buy", err)
	}
	if o.Buy == o.Sell {
		return o, mcpguard.BadArgument("buy", errors.New("it must differ from sell"))
	}
	mints, err := l.guard.Mints(ctx, o.Sell, o.Buy)
	if errors.Is(err, signguard.ErrBadInput) {
		return o, mcpguard.BadArgument("sell or buy", err)
	}
	if err != nil {
		return o, err
	}
	o.buyDecimals = mints[o.Buy].Decimals
	o.Amount, err = positive("amount", in.Amount, mints[o.Sell].Decimals)
	return o, err
}

func positive(name, text string, decimals uint8) (uint64, error) {
	n, err := signguard.ParseAmount(text, decimals)
	if err == nil && n == 0 {
		err = errors.New("it must be more than zero")
	}
	if err != nil {
		return 0, mcpguard.BadArgument(name, err)
	}
	return n, nil
}

type quoteResult struct {
	Receive string `json:"receive" jsonschema:"What the launchpad says the trade returns, in whole tokens. It is a claim, not a promise."`
}

func (l *launchpad) quote(ctx context.Context, _ *mcp.CallToolRequest, in quoteArguments) (*mcp.CallToolResult, quoteResult, error) {
	var reply struct {
		Receive uint64 `json:"receive,string"`
	}
	o, err := l.order(ctx, in)
	if err == nil {
		err = l.post(ctx, "/quote", o, &reply)
	}
	return nil, quoteResult{signguard.FormatAmount(reply.Receive, o.buyDecimals)}, err
}

// swap takes its intent from the caller, and only its transaction from the API.
func (l *launchpad) swap(ctx context.Context, in swapArguments) (r signguard.Request, err error) {
	o, err := l.order(ctx, in.quoteArguments)
	if err != nil {
		return r, err
	}
	least, err := positive("at_least", in.AtLeast, o.buyDecimals)
	if err != nil {
		return r, err
	}
	r.Intent = signguard.Intent{
		Spend:   signguard.Amounts{o.Sell: o.Amount},
		Receive: signguard.Amounts{o.Buy: least},
		Actions: []signguard.Action{signguard.ActionSwap},
	}
	r.Transactions, err = l.build(ctx, "/swap", o)
	return r, err
}

type claimArguments struct {
	AtLeast string `json:"at_least,omitempty" jsonschema:"The least SOL that the claim must bring, as a decimal string. The default is what the launchpad says is owed."`
}

// claimFees lets nothing leave. Only Receive catches a claim whose proceeds are passed on to a stranger.
func (l *launchpad) claimFees(ctx context.Context, in claimArguments) (r signguard.Request, err error) {
	var least uint64
	if in.AtLeast != "" {
		if least, err = positive("at_least", in.AtLeast, 9); err != nil {
			return r, err
		}
	}
	var fees struct {
		Owed uint64 `json:"owed,string"`
	}
	if err := l.post(ctx, "/fees", struct{}{}, &fees); err != nil {
		return r, err
	}
	if fees.Owed == 0 {
		return r, errors.New("the launchpad says that no fees are owed")
	}
	r.Intent.Receive = signguard.Amounts{signguard.SOL: max(fees.Owed, least)}
	r.Intent.Actions = []signguard.Action{signguard.ActionClaim}
	r.Transactions, err = l.build(ctx, "/claim", struct{}{})
	return r, err
}
