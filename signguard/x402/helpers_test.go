package x402_test

import (
	"errors"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/x402test"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/x402"
)

const (
	dollar = 1_000_000
	cent   = dollar / 100
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func refused(t testing.TB, err error, code signguard.Code) {
	t.Helper()
	refusal, _ := errors.AsType[*signguard.Refusal](err)
	if !refusal.Has(code) {
		t.Fatalf("got %v, want a refusal with %s", err, code)
	}
}

// A market is a chain with a token and the official facilitator.
type market struct {
	chain       *guardtest.Chain
	node        *guardtest.Node // the facilitator's
	facilitator *x402test.Facilitator
	mint        guardtest.Mint
}

func newMarket(t testing.TB) *market {
	m := &market{chain: guardtest.New(t)}
	m.node = m.chain.NewNode()
	m.facilitator = x402test.NewFacilitator(t, m.node.URL(), m.chain.NewWallet(solana.LAMPORTS_PER_SOL))
	m.mint = m.chain.NewMint(guardtest.MintOptions{Decimals: 6})
	return m
}

// A buyer has ten dollars and no SOL, requires floors, and may pay one seller a dollar a day unattended.
type buyer struct {
	*x402.Payer
	*market
	t      testing.TB
	guard  *signguard.Guard
	admin  *signguard.Admin
	key    solana.PrivateKey
	own    *guardtest.Node
	seller *x402test.Seller
	payee  solana.PublicKey
	client *http.Client
}

// newBuyer starts a seller too, whose price is a cent unless the terms say otherwise.
func (m *market) newBuyer(t testing.TB, terms x402test.Terms, adjust ...func(*signguard.Config)) *buyer {
	b := &buyer{market: m, t: t, key: solana.NewWallet().PrivateKey, own: m.chain.NewNode(), payee: guardtest.NewAddress()}
	m.chain.MintTo(m.mint, b.key.PublicKey(), 10*dollar)
	m.chain.MintTo(m.mint, b.payee, 1)
	terms.Mint, terms.PayTo, terms.Amount = m.mint.Address, b.payee, max(terms.Amount, cent)
	b.seller = m.facilitator.NewSeller(t, terms)
	most := signguard.Amounts{m.mint.Address: dollar / 2}
	c := signguard.Config{Signer: b.key, RPC: b.own.RPC(), Ledger: signguard.NewMemoryLedger(), Policy: signguard.Policy{
		MaxSpend: most, Floors: signguard.FloorsRequired, X402Origins: []string{b.seller.URL},
		Approval: signguard.Approval{Unattended: most, Anyone: true},
		Budgets:  []signguard.Budget{{Asset: m.mint.Address, Max: dollar, Window: 24 * time.Hour}},
	}}
	for _, f := range adjust {
		f(&c)
	}
	b.guard = must(signguard.New(t.Context(), c))
	t.Cleanup(b.guard.Close)
	b.admin = signguard.NewAdmin(c.Ledger)
	b.Payer = x402.New(b.guard, c.RPC)
	b.client = &http.Client{Transport: b.Transport(x402.Limit{Amount: "0.6"}, nil)}
	return b
}

// fetch returns the status and the body of the seller's answer.
func (b *buyer) fetch() (status int, body string, err error) {
	response, err := b.client.Get(b.seller.URL + "/weather")
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body))), nil
}

// buy may be called from any goroutine.
func (b *buyer) buy() {
	b.t.Helper()
	status, body, err := b.fetch()
	if err != nil || body != x402test.Goods {
		b.t.Errorf("got %d, %q and %v, want the goods", status, body, err)
	}
}

func (b *buyer) failure() error {
	_, _, err := b.fetch()
	return err
}

func (b *buyer) spent() uint64 {
	return 10*dollar - b.chain.TokenBalance(b.mint.Address, b.guard.Wallet())
}

// used settles, and returns what the budget counts.
func (b *buyer) used() uint64 {
	if err := b.guard.Settle(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
	return must(b.guard.Budgets(b.t.Context(), ""))[0].Used
}

func (b *buyer) records(event signguard.Event, status signguard.Status) (list []signguard.Record) {
	for _, r := range must(b.admin.Records(b.t.Context(), 1, 1000)) {
		if r.Event == event && r.Status == status {
			list = append(list, r)
		}
	}
	return list
}
