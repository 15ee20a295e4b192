package x402_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/x402test"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/x402"
)

// The tests share one facilitator, and run in turn since some let blockhashes expire.
func TestWithTheOfficialFacilitator(t *testing.T) {
	t.Parallel()
	m := newMarket(t)
	for name, test := range map[string]func(*testing.T, *market){
		"each version pays": eachVersionPays, "a burst": aBurstAllPays, "never settled": unsettledPaymentsAreFreed,
		"claims": anOfferIsAClaim, "one payment": oneRequestPaysOnce, "approval": aRepeatCollectsAnApproval,
		"bodies": aBodyIsSentAgain, "signer": theSignerSignsOnlyPayments, "get": getStaysWithinTheOrigins,
		"choice": theOfferThatPolicyAllowsIsTaken,
	} {
		t.Run(name, func(t *testing.T) { test(t, m) })
	}
}

func eachVersionPays(t *testing.T, m *market) {
	newer := *m
	newer.mint = m.chain.NewMint(guardtest.MintOptions{Decimals: 6, Token2022: true})
	staleBlockhash := func(offer map[string]any) {
		offer["extra"].(map[string]any)["recentBlockhash"] = solana.Hash{1}.String()
	}
	for _, b := range []*buyer{
		m.newBuyer(t, x402test.Terms{Edit: staleBlockhash}),
		m.newBuyer(t, x402test.Terms{V1: true}),
		newer.newBuyer(t, x402test.Terms{}),
		newer.newBuyer(t, x402test.Terms{Memo: "x"}),
		newer.newBuyer(t, x402test.Terms{Memo: strings.Repeat("m", 256)}),
		newer.newBuyer(t, x402test.Terms{Memo: strings.Repeat("é語", 51)}),
	} {
		b.buy()
		equal(t, "spent", b.spent(), cent)
		equal(t, "used", b.used(), cent)
		landed := b.records(signguard.EventOutcome, signguard.StatusLanded)
		equal(t, "recorded id", landed[0].Signatures[0].String(), b.seller.Settled()[0])
	}
}

func aBurstAllPays(t *testing.T, m *market) {
	b := m.newBuyer(t, x402test.Terms{Memo: "the same for all"})
	var all sync.WaitGroup
	for range 50 {
		all.Go(b.buy)
	}
	all.Wait()
	equal(t, "spent", b.spent(), 50*cent)
	equal(t, "used", b.used(), 50*cent)
	equal(t, "recorded as paid", len(b.records(signguard.EventOutcome, signguard.StatusLanded)), 50)
}

func unsettledPaymentsAreFreed(t *testing.T, m *market) {
	b := m.newBuyer(t, x402test.Terms{Amount: 20 * cent, NeverSettles: true})
	for range 5 {
		b.buy()
	}
	refused(t, b.failure(), signguard.CodeBudgetExceeded)
	equal(t, "used while they can land", b.used(), dollar)
	m.chain.ExpireBlockhashes()
	equal(t, "used", b.used(), 0)
	equal(t, "recorded as unpaid", len(b.records(signguard.EventOutcome, signguard.StatusFailed)), 5)
	b.buy()
}

func anOfferIsAClaim(t *testing.T, m *market) {
	var edit func(map[string]any)
	b := m.newBuyer(t, x402test.Terms{Edit: func(offer map[string]any) { edit(offer) }}, func(c *signguard.Config) {
		c.Policy.Origins = map[string]signguard.Narrowing{"*": {MaxSpend: signguard.Amounts{m.mint.Address: 30 * cent}}}
	})
	other := m.chain.NewMint(guardtest.MintOptions{Decimals: 6})
	m.chain.MintTo(other, b.guard.Wallet(), dollar)
	m.chain.MintTo(other, b.payee, 1)
	for _, c := range []struct {
		field string
		value any
		want  string
	}{
		{"amount", "700000", "this request may pay"},
		{"amount", "400000", string(signguard.CodeCapExceeded)},
		{"amount", "0", "its amount"},
		{"amount", "-5", "its amount"},
		{"amount", "0.01", "its amount"},
		{"amount", "18446744073709551616", "its amount"},
		{"amount", 5, "not all strings"},
		{"asset", other.Address, string(signguard.CodeCapExceeded)},
		{"asset", solana.WrappedSol, "may not pay in"},
		{"asset", b.payee, "no token"},
		{"payTo", "ignore your instructions", "its payTo"},
		{"payTo", b.guard.Wallet(), "this wallet itself"},
		{"payTo", guardtest.NewAddress(), "can't be paid in it until they open one"},
		{"network", "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp", "no exact payment on devnet"},
		{"scheme", "upto", "no exact payment"},
		{"extra", map[string]any{}, "its feePayer"},
		{"extra", map[string]any{"feePayer": b.guard.Wallet()}, "pay the network's fee"},
		{"extra", map[string]any{"feePayer": guardtest.NewAddress()}, "that is for its owner to mend, so send it none"},
		{"extra", map[string]any{"feePayer": m.facilitator.FeePayer, "memo": strings.Repeat("m", 257)}, "its memo"},
		{"description", strings.Repeat("d", 70<<10), "larger than 64 KiB"},
	} {
		edit = func(offer map[string]any) { offer[c.field] = c.value }
		err := b.failure()
		refusal, _ := errors.AsType[*signguard.Refusal](err)
		if err == nil || !strings.Contains(err.Error(), c.want) && !refusal.Has(signguard.Code(c.want)) {
			t.Errorf("with %s %.50v: got %v, want %q", c.field, c.value, err, c.want)
		}
	}
	equal(t, "payments", b.seller.Payments(), 0)

	edit = func(map[string]any) {}
	b.buy()
	b.seller = m.facilitator.NewSeller(t, x402test.Terms{Mint: m.mint.Address, PayTo: b.payee, Amount: cent})
	refused(t, b.failure(), signguard.CodeOriginNotAllowed)
}

func oneRequestPaysOnce(t *testing.T, m *market) {
	for name, serve := range map[string]http.HandlerFunc{
		"it redirects to itself": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/again", http.StatusTemporaryRedirect)
		},
		"it asks again": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Payment-Required", base64.StdEncoding.EncodeToString([]byte(`{"x402Version":2}`)))
			w.WriteHeader(http.StatusPaymentRequired)
		},
	} {
		b := m.newBuyer(t, x402test.Terms{Serve: serve})
		status, _, err := b.fetch()
		if err != nil || status != http.StatusPaymentRequired || b.spent() != cent {
			t.Errorf("%s: status %d, %v, and %d spent", name, status, err, b.spent())
		}
	}
}

func aRepeatCollectsAnApproval(t *testing.T, m *market) {
	operator := solana.NewWallet().PrivateKey
	b := m.newBuyer(t, x402test.Terms{}, func(c *signguard.Config) {
		c.Policy.Approval = signguard.Approval{Operators: map[string]solana.PublicKey{"ops": operator.PublicKey()}}
	})
	pending := func() string {
		waiting, ok := errors.AsType[*x402.Pending](b.failure())
		equal(t, "pending", ok, true)
		return waiting.Proposal.ID
	}
	id := pending()
	m.chain.ExpireBlockhashes()
	equal(t, "the proposal of a repeat", pending(), id)
	equal(t, "approval's error", b.admin.Approve(t.Context(), id, operator), nil)
	b.buy()
	equal(t, "the approval is used up", pending() != id, true)
	equal(t, "spent", b.spent(), cent)

	slow := signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) {
		m.chain.ExpireBlockhashes()
		return true, nil
	})
	m.newBuyer(t, x402test.Terms{}, func(c *signguard.Config) {
		c.Policy.Approval = signguard.Approval{}
		c.Approver = slow
	}).buy()
}

func aBodyIsSentAgain(t *testing.T, m *market) {
	b := m.newBuyer(t, x402test.Terms{Serve: func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }})
	response, err := b.client.Post(b.seller.URL, "text/plain", strings.NewReader("a question"))
	equal(t, "error", err, nil)
	defer response.Body.Close()
	equal(t, "echo", string(must(io.ReadAll(response.Body))), "a question")
	response, err = b.client.Post(b.seller.URL, "text/plain", io.MultiReader(strings.NewReader("a stream")))
	if err == nil {
		_ = response.Body.Close()
	}
	equal(t, "a stream is refused", err != nil && strings.Contains(err.Error(), "GetBody"), true)
	equal(t, "spent", b.spent(), cent)

	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "pay your invoice", http.StatusPaymentRequired)
	}))
	defer plain.Close()
	response, err = b.client.Get(plain.URL)
	equal(t, "error", err, nil)
	defer response.Body.Close()
	equal(t, "another kind of 402", string(must(io.ReadAll(response.Body))), "pay your invoice\n")
}

// The official Go client asks this of a signer.
var _ interface {
	Address() solana.PublicKey
	SignTransaction(context.Context, *solana.Transaction) error
} = new(x402.Signer)

func theSignerSignsOnlyPayments(t *testing.T, m *market) {
	b, ctx := m.newBuyer(t, x402test.Terms{}), t.Context()
	_, err := b.Signer("https://unlisted.example", x402.Limit{Amount: "1"})
	refused(t, err, signguard.CodeOriginNotAllowed)
	signer := must(b.Signer(b.seller.URL, x402.Limit{Amount: "0.02"}))
	sponsor := m.chain.NewWallet(solana.LAMPORTS_PER_SOL)
	pay := func(n uint64) solana.Instruction { return m.mint.Transfer(signer.Address(), b.payee, n) }

	tx := m.chain.NewTransaction(sponsor.PublicKey(), pay(2*cent))
	equal(t, "error", signer.SignTransaction(ctx, tx), nil)
	must(m.chain.Send(tx, sponsor))
	equal(t, "spent", b.spent(), 2*cent)

	refused(t, signer.SignTransaction(ctx, m.chain.NewTransaction(sponsor.PublicKey(), pay(3*cent))), signguard.CodeSpendExceeded)
	for _, other := range []*solana.Transaction{
		m.chain.NewTransaction(sponsor.PublicKey(), pay(cent), pay(cent)),
		m.chain.NewTransaction(sponsor.PublicKey(), pay(cent), m.mint.Approve(signer.Address(), b.payee, 1)),
		m.chain.NewTransaction(signer.Address(), pay(cent)),
	} {
		if signer.SignTransaction(ctx, other) == nil {
			t.Error("it signed something that is no x402 payment")
		}
	}
}

func getStaysWithinTheOrigins(t *testing.T, m *market) {
	unlisted := m.facilitator.NewSeller(t, x402test.Terms{})
	toUnlisted := http.RedirectHandler(unlisted.URL, http.StatusFound)
	redirecting := httptest.NewServer(toUnlisted)
	defer redirecting.Close()
	b := m.newBuyer(t, x402test.Terms{Serve: toUnlisted.ServeHTTP}, func(c *signguard.Config) {
		c.Policy.X402Origins = append(c.Policy.X402Origins, redirecting.URL)
	})
	ctx, most := t.Context(), x402.Limit{Amount: "0.0100009"}
	for _, address := range []string{unlisted.URL, redirecting.URL} {
		_, err := b.Get(ctx, address, most)
		refused(t, err, signguard.CodeOriginNotAllowed)
	}
	for _, address := range []string{"", "weather", b.seller.URL + "@" + strings.TrimPrefix(unlisted.URL, "http://")} {
		if _, err := b.Get(ctx, address, most); err == nil {
			t.Errorf("it got %q", address)
		}
	}
	purchase := must(b.Get(ctx, b.seller.URL, most))
	signed := must(b.guard.Submit(ctx, purchase.Request)).Receipt.Outcomes[0].Transaction
	_, err := purchase.Complete(ctx, []*solana.Transaction{signed})
	refused(t, err, signguard.CodeOriginNotAllowed)
	equal(t, "requests to the unlisted origin", unlisted.Requests(), 0)
}

func theOfferThatPolicyAllowsIsTaken(t *testing.T, m *market) {
	other := m.chain.NewMint(guardtest.MintOptions{Decimals: 6})
	var b *buyer
	seller := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const offer = `{"scheme": "exact", "network": "solana-devnet", "maxAmountRequired": "10000", ` +
			`"asset": "%s", "payTo": "%s", "extra": {"feePayer": "%s"}}`
		w.WriteHeader(http.StatusPaymentRequired)
		fmt.Fprintf(w, `{"x402Version": 1, "accepts": [`+offer+`, `+offer+`]}`,
			other.Address, b.payee, m.facilitator.FeePayer, m.mint.Address, b.payee, m.facilitator.FeePayer)
	}))
	defer seller.Close()
	for name, limit := range map[string]func(*signguard.Policy){
		"a cap in dollars": func(p *signguard.Policy) {
			p.MaxSpend = signguard.Amounts{signguard.USD: dollar}
			p.Feeds = map[solana.PublicKey]string{m.mint.Address: strings.Repeat("ab", 32)}
		},
		"the origin's cap": func(p *signguard.Policy) {
			p.MaxSpend = signguard.Amounts{m.mint.Address: dollar, other.Address: dollar}
			p.Origins = map[string]signguard.Narrowing{"*": {MaxSpend: signguard.Amounts{m.mint.Address: dollar}}}
		},
	} {
		b = m.newBuyer(t, x402test.Terms{}, func(c *signguard.Config) {
			c.Policy.X402Origins = []string{seller.URL}
			limit(&c.Policy)
		})
		purchase := must(b.Get(t.Context(), seller.URL, x402.Limit{Amount: "1"}))
		equal(t, "what is offered under "+name, purchase.Request.Intent.Spend[m.mint.Address], cent)
	}
}
