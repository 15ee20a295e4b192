package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/internal/x402test"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

const fetchPolicy = `
x402_origins = [%q, %q, %q, %q]
floors = "required"
max_spend = { USDC = "1" }
approval = { unattended = { USDC = "0.05" }, anyone = true }
`

// It is not parallel, since it lets the shared chain's blockhashes expire.
func TestFetchPaid(t *testing.T) {
	usdc, payee := devnetUSDC(), guardtest.NewAddress()
	st.Chain.MintTo(usdc, payee, 1)
	facilitator := x402test.NewFacilitator(t, st.Chain.NewNode().URL(), st.Chain.NewWallet(solana.LAMPORTS_PER_SOL))
	sell := func(terms x402test.Terms) *x402test.Seller {
		terms.Mint, terms.PayTo = usdc.Address, payee
		return facilitator.NewSeller(t, terms)
	}
	cheap, dear, unlisted := sell(x402test.Terms{Amount: 1e4}), sell(x402test.Terms{Amount: 5e5, V1: true}), sell(x402test.Terms{})
	liar := sell(x402test.Terms{Amount: 1e4, NeverSettles: true, Serve: func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "\x1b[2J", r.Header.Get("Payment-Signature"), strings.Repeat("x", 1<<20))
	}})
	free := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "a \"gift\"\n")
	}))
	defer free.Close()
	s := st.New(t, fmt.Sprintf(fetchPolicy, cheap.URL, dear.URL, liar.URL, free.URL))
	st.Chain.MintTo(usdc, s.Wallet, 10e6)
	c := s.Connect(stdio, "", true)
	fetch := func(url, most string, person st.Person) st.Reply {
		return c.Call("fetch_paid", st.Args{"url": url, "max_amount": most}, person)
	}

	keyed := st.Args{"url": cheap.URL, "max_amount": "0.01", "idempotency_key": "weather"}
	for range 2 {
		r := c.Call("fetch_paid", keyed, nil).Want(t, "landed").Says(t, "outside text")
		if r.Body != x402test.Goods || cheap.Payments() != 1 || r.Signature != cheap.Settled()[0] {
			t.Errorf("after %d payments: %s", cheap.Payments(), r.Text)
		}
	}
	fetch(cheap.URL, "0.009", nil).Want(t, "refused", signguard.CodeSpendExceeded)
	fetch(cheap.URL, "a lot", nil).Want(t, "refused", mcpguard.CodeInvalidArguments)
	fetch(unlisted.URL, "1", nil).Want(t, "refused", signguard.CodeOriginNotAllowed)
	if r := fetch(free.URL, "0", nil).Want(t, "free"); r.Body != "a \"gift\"\n" || unlisted.Requests() > 0 {
		t.Errorf("%q, and %d requests to an unlisted origin", r.Body, unlisted.Requests())
	}

	var burst sync.WaitGroup
	for i := range 4 {
		client := s.Connect(st.Kind{Library: "go", Newest: true}, "", true)
		url := fmt.Sprint(cheap.URL, "/page/", i)
		burst.Go(func() { client.Call("fetch_paid", st.Args{"url": url, "max_amount": "0.01"}, nil).Want(t, "landed") })
	}
	burst.Wait()

	lie := fetch(liar.URL, "1", nil).Want(t, "signed").Says(t, "only the start", "Don't pay again")
	status := st.Args{"proposal": lie.Proposal}
	if !strings.HasPrefix(lie.Body, "\ufffd[2J[payment]x") || len(lie.Body) > 64<<10 || lie.Signature != "" ||
		len(lie.Signed)+len(c.Call("proposal_status", status, nil).Signed) > 0 {
		t.Errorf("%.600s", lie.Text)
	}

	fetch(dear.URL, "1", func(form string) *mcp.ElicitResult {
		st.Chain.ExpireBlockhashes()
		return st.Yes(form)
	}).Want(t, "landed").Says(t, x402test.Goods)
	if r := c.Call("proposal_status", status, nil); r.Status != signguard.StatusFailed {
		t.Errorf("a payment that was never settled: %.600s", r.Text)
	}

	closed := st.Says("cancel", nil)
	later := st.Args{"proposal": fetch(dear.URL, "1", closed).Want(t, "pending").Proposal}
	c.Call("confirm_proposal", later, st.Yes).Want(t, "landed").Says(t, x402test.Goods)
	later = st.Args{"proposal": fetch(dear.URL, "1", closed).Want(t, "pending").Proposal}
	c.Close()
	s.Connect(stdio, "", true).Call("confirm_proposal", later, nil).Want(t, "refused", signguard.CodeProposalInvalid)
	if left := st.Chain.TokenBalance(usdc.Address, s.Wallet); left != 10e6-5*1e4-2*5e5 {
		t.Errorf("the wallet has %d", left)
	}
}

// A deployment's test from the first release expects exactly that release's tools.
func TestFetchPaidIsOfferedOnlyWithAnOrigin(t *testing.T) {
	t.Parallel()
	released := []string{
		"address", "balances", "budget", "transfer", "send_transaction", "proposal_status", "confirm_proposal",
	}
	for policy, tools := range map[string][]string{
		`max_spend.SOL = "1"`:                  released,
		`x402_origins = ["https://a.example"]`: append(released, "fetch_paid"),
	} {
		server := &mcp.CommandTransport{Command: st.New(t, policy).Command()}
		st.Must(t, mcpguard.CheckTools(t.Context(), server, tools...))
	}
}
