package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

type addressResult struct {
	Address string `json:"address"`
	Cluster string `json:"cluster"`
}

func (w *wallet) address(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, addressResult, error) {
	return nil, addressResult{w.guard.Wallet().String(), string(w.guard.Cluster())}, nil
}

// maxTokens bounds the list of balances, since anyone can send the wallet any number of tokens.
const maxTokens = 100

type balancesResult struct {
	Balances map[string]string `json:"balances" jsonschema:"Whole tokens, by SOL or a mint's address."`
	Symbols  map[string]string `json:"symbols,omitempty" jsonschema:"The symbols of the well-known mints among them. No other token is named, since anyone can call theirs USDC."`
	Wrapped  string            `json:"wrapped_sol,omitempty" jsonschema:"SOL in token accounts, which transfer does not spend."`
	Omitted  int               `json:"omitted,omitempty" jsonschema:"How many more tokens the wallet holds. Those that it may send, and well-known ones, are listed first."`
}

func (w *wallet) balances(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (_ *mcp.CallToolResult, out balancesResult, err error) {
	lamports, err := w.rpc.GetBalance(ctx, w.guard.Wallet(), rpc.CommitmentConfirmed)
	if err != nil {
		return nil, out, err
	}
	held, err := w.tokens(ctx)
	if err != nil {
		return nil, out, err
	}
	if wrapped := held[signguard.SOL]; wrapped > 0 {
		out.Wrapped = signguard.FormatAmount(wrapped, 9)
	}
	delete(held, signguard.SOL)
	caps := w.guard.Policy().MaxSpend
	ranked := slices.SortedFunc(maps.Keys(held), func(a, b solana.PublicKey) int {
		wellKnownFirst := cmp.Compare(w.guard.Symbol(b), w.guard.Symbol(a))
		return cmp.Or(cmp.Compare(caps[b], caps[a]), wellKnownFirst, slices.Compare(a[:], b[:]))
	})
	shown := signguard.Amounts{signguard.SOL: lamports.Value}
	for _, mint := range ranked[:min(len(ranked), maxTokens)] {
		shown[mint] = held[mint]
	}
	out.Omitted = max(0, len(ranked)-maxTokens)
	out.Symbols = w.symbols(shown)
	out.Balances, err = w.spell(ctx, shown)
	return nil, out, err
}

// tokens sums the wallet's token accounts by mint.
func (w *wallet) tokens(ctx context.Context) (signguard.Amounts, error) {
	held := signguard.Amounts{}
	for _, program := range []solana.PublicKey{solana.TokenProgramID, solana.Token2022ProgramID} {
		reply, err := w.rpc.GetTokenAccountsByOwner(ctx, w.guard.Wallet(), &rpc.GetTokenAccountsConfig{ProgramId: &program},
			&rpc.GetTokenAccountsOpts{Commitment: rpc.CommitmentConfirmed, Encoding: solana.EncodingBase64})
		if err != nil {
			return nil, err
		}
		for _, account := range reply.Value {
			var data []byte // the mint, the owner, the amount
			if account != nil {
				data = account.Account.Data.GetBinary()
			}
			if len(data) < 72 {
				return nil, errors.New("the node returned a malformed token account")
			}
			if amount := binary.LittleEndian.Uint64(data[64:]); amount > 0 {
				held[solana.PublicKeyFromBytes(data[:32])] += amount
			}
		}
	}
	return held, nil
}

type budgetResult struct {
	PerTransaction map[string]string `json:"per_transaction" jsonschema:"The most that one payment may spend, by SOL or a mint's address. No other asset may be spent, but under USD any that has a market price. A tool may have lower limits."`
	Symbols        map[string]string `json:"symbols,omitempty" jsonschema:"The symbols of the well-known mints among them."`
	Budgets        []budgetLine      `json:"budgets" jsonschema:"Limits on what may leave in any period, fees included. A payment needs room in each."`
}

type budgetLine struct {
	Asset  string `json:"asset" jsonschema:"SOL, a mint address, USD, USD lost (payments, and what trades lose) or signatures."`
	Symbol string `json:"symbol,omitempty" jsonschema:"The asset's symbol, if it is well known."`
	Period string `json:"period" jsonschema:"How long a payment counts, such as 7 days."`
	Window string `json:"window" jsonschema:"The period, for programs."`
	Max    string `json:"max"`
	Left   string `json:"left"`
	Shared bool   `json:"shared" jsonschema:"Whether it is the whole wallet's, and not only yours."`
}

func (w *wallet) budget(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (_ *mcp.CallToolResult, out budgetResult, err error) {
	identity, policy := mcpguard.CallerOf(ctx).Identity, w.guard.Policy()
	own := policy.Identities[identity]
	mayNotSpend := func(asset solana.PublicKey, _ uint64) bool {
		hasAll := identity == "" || slices.Contains(own.Assets, signguard.USD) && w.guard.Symbol(asset) != ""
		return !hasAll && !isDollars(asset) && !slices.Contains(own.Assets, asset)
	}
	hidden := func(asset solana.PublicKey) bool { // every caller pays fees in SOL
		return asset != signguard.SOL && mayNotSpend(asset, 0)
	}
	policy.MaxSpend = lower(policy.MaxSpend, own.Narrowing.MaxSpend)
	maps.DeleteFunc(policy.MaxSpend, mayNotSpend)
	out.Symbols = w.symbols(policy.MaxSpend)
	out.PerTransaction, err = w.spell(ctx, policy.MaxSpend)
	if err != nil {
		return nil, out, err
	}
	balances, err := w.guard.Budgets(ctx, identity)
	if err != nil {
		return nil, out, err
	}
	out.Budgets = []budgetLine{}
	for _, b := range balances {
		if !b.Signatures && hidden(b.Asset) {
			continue
		}
		line, err := w.budgetLine(ctx, b)
		if err != nil {
			return nil, out, err
		}
		out.Budgets = append(out.Budgets, line)
	}
	return nil, out, nil
}

// lower returns the caps that hold under both tables. An asset that one of them leaves to its cap in dollars has the
// other's.
func lower(wallets, own signguard.Amounts) signguard.Amounts {
	if own == nil {
		return wallets
	}
	caps := signguard.Amounts{}
	for _, tables := range [][2]signguard.Amounts{{wallets, own}, {own, wallets}} {
		_, inDollars := tables[1][signguard.USD]
		for asset, n := range tables[0] {
			if other, isNamed := tables[1][asset]; isNamed {
				caps[asset] = min(n, other)
			} else if inDollars || asset == signguard.USD {
				caps[asset] = n
			}
		}
	}
	return caps
}

func isDollars(asset solana.PublicKey) bool {
	return asset == signguard.USD || asset == signguard.USDLost
}

func (w *wallet) budgetLine(ctx context.Context, b signguard.BudgetUse) (budgetLine, error) {
	line := budgetLine{
		Asset: "signatures", Period: signguard.FormatPeriod(b.Window), Window: b.Window.String(),
		Shared: b.Identity == "",
	}
	var decimals uint8
	if !b.Signatures {
		mints, err := w.guard.Mints(ctx, b.Asset)
		if err != nil {
			return line, err
		}
		decimals = mints[b.Asset].Decimals
		line.Asset = name(b.Asset)
		line.Symbol = w.guard.Symbol(b.Asset)
	}
	line.Max = signguard.FormatAmount(b.Max, decimals)
	line.Left = signguard.FormatAmount(b.Left, decimals)
	return line, nil
}

// symbols gives the symbol of each well-known mint among the amounts, by its address.
func (w *wallet) symbols(amounts signguard.Amounts) map[string]string {
	symbols := map[string]string{}
	for asset := range amounts {
		symbol := w.guard.Symbol(asset)
		if symbol != "" && symbol != name(asset) {
			symbols[asset.String()] = symbol
		}
	}
	return symbols
}

// spell writes amounts as the tools take them.
func (w *wallet) spell(ctx context.Context, amounts signguard.Amounts) (map[string]string, error) {
	mints, err := w.guard.Mints(ctx, slices.Collect(maps.Keys(amounts))...)
	texts := map[string]string{}
	for asset, n := range amounts {
		texts[name(asset)] = signguard.FormatAmount(n, mints[asset].Decimals)
	}
	return texts, err
}

func name(asset solana.PublicKey) string {
	switch asset {
	case signguard.SOL:
		return "SOL"
	case signguard.USD:
		return "USD"
	case signguard.USDLost:
		return "USD lost"
	}
	return asset.String()
}
