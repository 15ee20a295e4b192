package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

// standIn returns a token at a well-known address, which is made when it is first needed.
func standIn(address string) func() guardtest.Mint {
	return sync.OnceValue(func() guardtest.Mint {
		return st.Chain.NewMint(guardtest.MintOptions{Address: solana.MustPublicKeyFromBase58(address), Decimals: 6})
	})
}

var (
	devnetUSDC  = standIn("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")
	mainnetUSDC = standIn("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v")
)

const usdcPolicy = `
max_spend = { SOL = "1", USDC = "10" }
budgets = [{ asset = "USDC", max = "50", window = "7d" }, { signatures = 20, window = "90m" }]
`

func TestASymbolWorksWhereverAMintDoes(t *testing.T) {
	usdc, to := devnetUSDC(), guardtest.NewAddress()
	s := st.New(t, usdcPolicy)
	st.Chain.MintTo(usdc, s.Wallet, 100e6)
	st.Chain.MintTo(mainnetUSDC(), s.Wallet, 1e6)
	c := s.Connect(stdio, "", true)
	for _, symbol := range []string{"USDC", "usdc", " Usdc "} {
		c.Call("transfer", st.Args{"to": to, "amount": "1.5", "asset": symbol}, st.Yes).Want(t, "landed")
	}
	tx := st.Chain.NewTransaction(s.Wallet, usdc.Transfer(s.Wallet, to, 2e6)).MustToBase64()
	send := func(spend, receive st.Args) st.Reply {
		return c.Call("send_transaction", st.Args{"transaction": tx, "spend": spend, "receive": receive}, st.Yes)
	}
	send(st.Args{"USDC": "2", usdc.Address.String(): "2"}, st.Args{}).
		Want(t, "refused", mcpguard.CodeInvalidArguments).Says(t, "spend: USDC is named twice")
	send(st.Args{"USDC": "2"}, st.Args{"usdt": "1"}).
		Want(t, "refused", mcpguard.CodeInvalidArguments).Says(t, "receive: USDT is another network's token")
	send(st.Args{"SOL": "0"}, st.Args{"usdc": "1"}).Want(t, "refused", signguard.CodeReceiveShort)
	send(st.Args{"usdc": "1.9"}, st.Args{}).Want(t, "refused", signguard.CodeSpendExceeded)
	send(st.Args{"usdc": "2"}, st.Args{}).Want(t, "landed")
	if got := st.Chain.TokenBalance(usdc.Address, to); got != 6.5e6 {
		t.Errorf("the recipient has %d", got)
	}

	symbols := fmt.Sprintf(`"symbols":{"%s":"USDC"}`, usdc.Address) // mainnet's address is just some token here
	c.Call("balances", nil, nil).Says(t, symbols, fmt.Sprintf(`"%s":"93.5"`, usdc.Address))
	r := c.Call("budget", nil, nil).Says(t, symbols, fmt.Sprintf(`"asset":"%s"`, usdc.Address), `"left":"43.5"`,
		`"symbol":"USDC"`, `"period":"7 days"`, `"window":"168h0m0s"`, `"period":"1 hour 30 minutes"`)
	if strings.Count(r.Text, `"symbol"`) != 1 {
		t.Errorf("the budget of signatures has a symbol: %s", r.Text)
	}
}
