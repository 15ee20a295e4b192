package main

import (
	"encoding/json"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/examples/internal/playground"
	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/examples/launchpad/standin"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

func TestMain(m *testing.M) { st.Main(m, "launchpad") }

var stdio = st.Kind{Library: "go", Newest: true}

func start(t *testing.T) (*st.Server, *standin.API, st.Args) {
	api := standin.New(st.Chain)
	web := httptest.NewServer(api)
	t.Cleanup(web.Close)
	s := st.New(t, api.Policy())
	s.Settings[pin.Override] = web.URL
	return s, api, st.Args{"sell": "SOL", "buy": api.Token.Address, "amount": "0.5", "at_least": "4900"}
}

func TestTradingWithEveryClient(t *testing.T) {
	st.EachKind(t, func(t *testing.T, kind st.Kind) {
		s, api, swap := start(t)
		c := s.Connect(kind, "agent", true)
		c.Call("swap", swap, nil).Want(t, "refused", mcpguard.CodeToolFailed).Says(t, "call login")
		c.Call("login", st.Args{}, nil).Says(t, s.Wallet.String())
		c.Call("quote", st.Args{"sell": "SOL", "buy": api.Token.Address, "amount": "0.5"}, nil).Says(t, "4975.124378")
		c.Call("swap", swap, st.Says("decline", nil)).Want(t, "refused", signguard.CodeApprovalDenied)
		form := c.Call("swap", swap, st.Yes).Want(t, "landed").Form
		if !strings.Contains(form, "Swap 0.5 SOL for at least 4900 of token ") {
			t.Errorf("the form doesn't sum up the swap:\n%s", form)
		}
		if got := st.Chain.TokenBalance(api.Token.Address, s.Wallet); got != 4975_124378 {
			t.Errorf("the wallet has %d of the token", got)
		}

		before := st.Chain.Balance(s.Wallet)
		claim := c.Call("claim_fees", st.Args{}, st.Yes).Want(t, "landed")
		if gain := st.Chain.Balance(s.Wallet) - before; len(claim.Outcomes) != 3 || gain != standin.FeesOwed-3*5000 {
			t.Errorf("the claim brought %d lamports: %s", gain, claim.Text)
		}

		before = st.Chain.Balance(s.Wallet)
		c.Call("swap", swap, func(form string) *mcp.ElicitResult {
			api.MovePrice()
			return st.Yes(form)
		}).Want(t, "refused", signguard.CodeReceiveShort)
		if st.Chain.Balance(s.Wallet) != before {
			t.Error("the swap was signed, though the price moved while the form was open")
		}
	})
}

func TestAssetsGoByTheirSymbols(t *testing.T) {
	usdc := solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")
	st.Chain.NewMint(guardtest.MintOptions{Address: usdc, Decimals: 6})
	s, _, _ := start(t)
	c := s.Connect(stdio, "", true)
	for _, test := range []struct{ sell, buy, says string }{
		{"usdc", usdc.String(), "buy: it must differ from sell"},
		{usdc.String(), "USDC", "buy: it must differ from sell"},
		{"USDT", "sol", "sell: USDT is another network's token"},
		{"Usdc", "sol", "6 decimal places"},
	} {
		c.Call("swap", st.Args{"sell": test.sell, "buy": test.buy, "amount": "0.0000001", "at_least": "1"}, nil).
			Want(t, "refused", mcpguard.CodeInvalidArguments).Says(t, test.says)
	}
}

func TestHostileAPI(t *testing.T) {
	s, api, swap := start(t)
	c := s.Connect(stdio, "", true)
	api.Turn(standin.DrainLogin)
	c.Call("login", nil, nil).Says(t, string(signguard.CodeMessageIsTransaction))
	api.Turn(standin.Honest)
	c.Call("login", nil, nil).Says(t, s.Wallet.String())
	for mood, code := range map[standin.Mood]signguard.Code{
		standin.DrainSwap:   signguard.CodeSpendExceeded,
		standin.ShortChange: signguard.CodeReceiveShort,
		standin.SideClaim:   signguard.CodeActionNotAllowed,
		standin.Delegate:    signguard.CodeControlChange,
	} {
		api.Turn(mood)
		c.Call("swap", swap, nil).Want(t, "refused", code)
	}
	api.Turn(standin.StealFees)
	c.Call("claim_fees", nil, nil).Want(t, "refused", signguard.CodeReceiveShort)
	if st.Chain.Balance(s.Wallet) != playground.Funds || st.Chain.Balance(api.Thief) != 0 {
		t.Error("something was signed")
	}
}

func TestMembership(t *testing.T) {
	s, api, swap := start(t)
	pass := st.Chain.NewMint(guardtest.MintOptions{})
	s.Settings[memberMint], s.Settings[memberAmount] = pass.Address.String(), "2"
	c := s.Connect(stdio, "", true)
	c.Call("login", nil, nil)
	st.Chain.MintTo(pass, s.Wallet, 1)
	c.Call("swap", swap, nil).Want(t, "refused", signguard.CodeHostRule)
	var quoted quoteResult
	st.Must(t, json.Unmarshal([]byte(c.Call("quote", st.Args{"sell": "SOL", "buy": api.Token.Address, "amount": "0.5"}, nil).Text), &quoted))
	swap["at_least"] = quoted.Receive

	st.Chain.MintTo(pass, s.Wallet, 1)
	c.Call("swap", swap, func(form string) *mcp.ElicitResult {
		st.Chain.Setup(pass.CreateAccount(s.Wallet, api.Thief), pass.Transfer(s.Wallet, api.Thief, 1))
		return st.Yes(form)
	}).Want(t, "refused", signguard.CodeHostRule)
	st.Chain.MintTo(pass, s.Wallet, 1)
	c.Call("swap", swap, st.Yes).Want(t, "landed")
	c.Call("swap", st.Args{"sell": api.Token.Address, "buy": "SOL", "amount": quoted.Receive, "at_least": "0.49"}, st.Yes).Want(t, "landed")
}

func TestLocal(t *testing.T) {
	st.Must(t, mcpguard.CheckTools(t.Context(), &mcp.CommandTransport{Command: exec.Command("go", "run", "./local", "-mood", "drain-swap")},
		"login", "quote", "swap", "claim_fees", "proposal_status", "confirm_proposal"))
}
