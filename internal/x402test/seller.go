package x402test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"
)

// Goods are what a seller answers once it is paid.
const Goods = "It will be sunny."

// The names of devnet, which a local chain claims to be.
const (
	devnet   = "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1"
	devnetV1 = "solana-devnet"
)

// Terms are what a seller asks, and how it behaves.
type Terms struct {
	// PayTo must have an associated account for Mint. Amount is in base units.
	Mint, PayTo solana.PublicKey
	Amount      uint64
	Memo        string
	// V1 makes it speak the first version of the protocol.
	V1 bool
	// NeverSettles makes it verify a payment, claim that it has settled it, and keep it.
	NeverSettles bool
	// Edit may change each offer before it goes out.
	Edit func(offer map[string]any)
	// Serve answers a paid request in place of [Goods].
	Serve http.HandlerFunc
}

// A Seller asks the same for every path.
type Seller struct {
	// URL is its origin, on loopback.
	URL string

	facilitator *Facilitator
	terms       Terms

	mu       sync.Mutex
	requests int
	payments int
	settled  []string
}

// NewSeller starts one that stops when the test ends.
func (f *Facilitator) NewSeller(t testing.TB, terms Terms) *Seller {
	s := &Seller{facilitator: f, terms: terms}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests counts all requests.
func (s *Seller) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Payments counts the requests that came with a payment, good or bad.
func (s *Seller) Payments() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.payments
}

// Settled returns the ids of the payments that the facilitator has seen land.
func (s *Seller) Settled() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.settled)
}

func (s *Seller) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	paymentHeader, resultHeader := "PAYMENT-SIGNATURE", "PAYMENT-RESPONSE"
	if s.terms.V1 {
		paymentHeader, resultHeader = "X-PAYMENT", "X-PAYMENT-RESPONSE"
	}
	payment := r.Header.Get(paymentHeader)
	s.mu.Lock()
	s.requests++
	if payment != "" {
		s.payments++
	}
	s.mu.Unlock()
	if payment == "" {
		s.demand(w, r, "payment is required")
		return
	}
	result, err := s.take(payment, r)
	if err != nil {
		s.demand(w, r, err.Error())
		return
	}
	w.Header().Set(resultHeader, encode(result))
	if s.terms.Serve != nil {
		s.terms.Serve(w, r)
		return
	}
	_, _ = io.WriteString(w, Goods)
}

// take has the facilitator verify a payment, and settle it.
func (s *Seller) take(payment string, r *http.Request) (verdict, error) {
	payload, err := base64.StdEncoding.DecodeString(payment)
	if err != nil {
		return verdict{}, err
	}
	v, err := s.facilitator.ask("verify", payload, s.offer(r))
	if err != nil || !v.IsValid {
		return v, cmp.Or(err, fmt.Errorf("not valid: %s%s", v.InvalidReason, v.ErrorReason))
	}
	if s.terms.NeverSettles {
		return verdict{Success: true, Transaction: solana.Signature{1}.String(), Network: devnet}, nil
	}
	v, err = s.facilitator.ask("settle", payload, s.offer(r))
	if err != nil || !v.Success {
		return v, cmp.Or(err, fmt.Errorf("not settled: %s", v.ErrorReason))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settled = append(s.settled, v.Transaction)
	return v, nil
}

func (s *Seller) offer(r *http.Request) map[string]any {
	extra := map[string]any{"feePayer": s.facilitator.FeePayer}
	if s.terms.Memo != "" {
		extra["memo"] = s.terms.Memo
	}
	offer := map[string]any{
		"scheme": "exact", "asset": s.terms.Mint, "payTo": s.terms.PayTo, "maxTimeoutSeconds": 60, "extra": extra,
	}
	if s.terms.V1 {
		offer["network"] = devnetV1
		offer["maxAmountRequired"] = fmt.Sprint(s.terms.Amount)
		offer["resource"] = "http://" + r.Host + r.URL.Path
	} else {
		offer["network"] = devnet
		offer["amount"] = fmt.Sprint(s.terms.Amount)
	}
	if s.terms.Edit != nil {
		s.terms.Edit(offer)
	}
	return offer
}

// demand answers 402, and says why.
func (s *Seller) demand(w http.ResponseWriter, r *http.Request, why string) {
	required := map[string]any{"x402Version": 1, "error": why, "accepts": []any{s.offer(r)}}
	body := required
	if !s.terms.V1 {
		required["x402Version"] = 2
		required["resource"] = map[string]any{"url": "http://" + r.Host + r.URL.Path}
		w.Header().Set("PAYMENT-REQUIRED", encode(required))
		body = map[string]any{"error": why}
	}
	w.WriteHeader(http.StatusPaymentRequired)
	_ = json.NewEncoder(w).Encode(body)
}

func encode(v any) string {
	encoded, _ := json.Marshal(v)
	return base64.StdEncoding.EncodeToString(encoded)
}
