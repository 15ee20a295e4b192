package service

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestSignSendAndBatches(t *testing.T) {
	s, to := newSite(t), guardtest.NewAddress()
	signed := s.expect(s.post("/v1/sign", s.payment(to, 1e7)), 200, "signed")
	s.expectPaid(to, 0)
	s.broadcast(signed.Transaction)
	s.expect(s.post("/v1/send", with(s.payment(to, 2e7), "spend", object{"SOL": "0.02"})), 200, "landed")
	batch := func(amounts ...uint64) object {
		var list []string
		for _, lamports := range amounts {
			list = append(list, s.transfer(to, lamports).MustToBase64())
		}
		return object{"transactions": list}
	}
	for _, tx := range s.expect(s.post("/v1/sign", batch(1e6, 2e6)), 200, "signed").Signed {
		s.broadcast(tx)
	}
	s.expect(s.post("/v1/send", batch(3e6, 4e6)), 200, "landed")
	s.expect(s.post("/v1/send", batch(6e8, 7e8)), 422, "cap_exceeded")
	s.expectPaid(to, 4e7)
}

func TestNoRouteSignsMoreThanTheGuardWould(t *testing.T) {
	s, thief := newSite(t), guardtest.NewAddress()
	for _, path := range []string{"/v1/sign", "/v1/send"} {
		s.expect(s.post(path, s.payment(thief, 2*sol)), 422, "cap_exceeded")
		s.expect(s.post(path, with(s.payment(thief, 5e7), "spend", object{"SOL": "0.01"})), 422, "spend_exceeded")
		s.expect(s.post(path, with(s.payment(thief, 5e7), "spend", object{})), 422, "spend_exceeded")
		elsewhere := []solana.PublicKey{guardtest.NewAddress()}
		s.expect(s.post(path, with(s.payment(thief, 5e7), "to", elsewhere)), 422, "recipient_not_allowed")

		probe := s.newRequest("trader", http.MethodPost, path, s.payment(thief, 5e7))
		probe.Header.Set(evidence.ProbeHeader, "1")
		s.expect(s.do(probe), 422, "dry_run")
	}
	message := object{"input": inBase64(messageOf(s.transfer(thief, 5e7)))}
	s.expect(s.do(s.newRequest("sender", http.MethodPost, "/v1/sign", s.payment(thief, 5e7))), 403, "identity_not_allowed")
	s.expect(s.do(s.newRequest("sender", http.MethodPost, "/v1/transit/sign/wallet", message)), 403, "may not sign")

	must(t, s.admin.Freeze(t.Context(), "ann", ""))
	s.expect(s.post("/v1/sign", s.payment(thief, 5e7)), 422, "frozen")
	s.expect(s.post("/v1/transit/sign/wallet", message), 403, "frozen")
	s.expect(s.post("/v1/sign-message", object{"message": inBase64(s.signIn("app.example"))}), 422, "frozen")
	s.expectPaid(thief, 0)
}

func TestAShutGateWantsAPersonOnEveryRoute(t *testing.T) {
	s := newSite(t, func(c *signguard.Config) { c.Policy.Gate = signguard.GateAlways })
	to := guardtest.NewAddress()
	s.expect(s.post("/v1/sign", s.payment(to, 1e7)), 202, "pending")
	s.expect(s.post("/v1/send", s.payment(to, 2e7)), 202, "pending")
	s.expect(s.post("/v1/transit/sign/wallet", object{"input": inBase64(messageOf(s.transfer(to, 3e7)))}), 403, "canary")
}

func TestARetryUnderAKeyPaysOnce(t *testing.T) {
	s, to := newSite(t), guardtest.NewAddress()
	keyed := func(key string, lamports uint64) object { return with(s.payment(to, lamports), "idempotency_key", key) }
	first := keyed("a", 1e7)
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() { s.post("/v1/send", first) })
	}
	racers.Wait()
	s.expect(s.post("/v1/send", keyed("a", 1e7)), 200, "landed")
	s.expect(s.post("/v1/send", keyed("a", 2e7)), 422, "idempotency_conflict")
	s.expectPaid(to, 1e7)

	signed := s.expect(s.post("/v1/sign", keyed("b", 3e7)), 200, "signed")
	s.chain.Advance(1)
	if s.post("/v1/sign", keyed("b", 3e7)).Transaction != signed.Transaction {
		t.Error("a retry did not get the first signature")
	}
}

func TestARetryWithNoKeyGetsTheOutcomeThatWasLost(t *testing.T) {
	s, to := newSite(t), guardtest.NewAddress()
	ctx, hangUp := context.WithCancel(t.Context())
	s.chain.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "sendTransaction" && ctx.Err() == nil {
			hangUp()
			time.Sleep(200 * time.Millisecond)
		}
		return next(call)
	})
	response, err := http.DefaultClient.Do(s.newRequest("trader", "POST", "/v1/send", s.payment(to, 1e7)).WithContext(ctx))
	if err == nil {
		_ = response.Body.Close()
		t.Fatal("the first call was answered")
	}
	for s.chain.Balance(to) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	if r := s.expect(s.post("/v1/send", s.payment(to, 1e7)), 200, "landed"); !strings.Contains(r.Message, "no new payment") {
		t.Error(r.Message)
	}
	s.expectPaid(to, 1e7)
	s.expect(s.post("/v1/send", s.payment(to, 1e7)), 200, "landed")
	s.expectPaid(to, 2e7)
}

func TestALongPollEndsWithTheApproval(t *testing.T) {
	s, to := newSite(t), guardtest.NewAddress()
	id := s.expect(s.post("/v1/send", s.payment(to, 5e8)), 202, "pending").Proposal
	path := proposalsPath + id
	s.expect(s.post(path+"/confirm", nil), 202, "approval_required")
	s.expect(s.get(path+"?wait=soon"), 400, "invalid_arguments")
	s.expect(s.do(s.newRequest("sender", http.MethodGet, path, nil)), 404, "proposal_invalid")
	s.expect(s.do(s.newRequest("sender", http.MethodPost, path+"/confirm", nil)), 404, "proposal_invalid")

	time.AfterFunc(1200*time.Millisecond, func() { _ = s.admin.Approve(t.Context(), id, s.operator) })
	if !s.expect(s.get(path+"?wait=40"), 200, "pending").Approved {
		t.Fatal("the poll ended before the approval")
	}
	s.expectPaid(to, 0)
	s.expect(s.post(path+"/confirm", nil), 200, "landed")
	s.expect(s.post(path+"/confirm", nil), 200, "landed")
	s.expect(s.post(path+"/cancel", nil), 409, "landed")
	s.expectPaid(to, 5e8)

	id = s.post("/v1/send", s.payment(to, 6e8)).Proposal
	must(t, s.admin.Deny(t.Context(), id, "ann"))
	s.expect(s.get(proposalsPath+id+"?wait=40"), 200, "approval_denied")
}

func TestALongPollGetsTheReceiptOfWhatIsExecutedOnApproval(t *testing.T) {
	s, to := newSite(t), guardtest.NewAddress()
	id := s.expect(s.post("/v1/send", with(s.payment(to, 5e8), "execute_on_approval", true)), 202, "pending").Proposal
	time.AfterFunc(300*time.Millisecond, func() { _ = s.admin.Approve(t.Context(), id, s.operator) })
	s.expect(s.get(proposalsPath+id+"?wait=40"), 200, "landed")
	s.expectPaid(to, 5e8)
}

func (s *site) signIn(domain string) []byte {
	return []byte(domain + " wants you to sign in with your Solana account:\n" + s.guard.Wallet().String())
}

func (s *site) expectSignature(r reply, of []byte) {
	s.t.Helper()
	signature, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Data.Signature, "vault:v1:"))
	if !solana.SignatureFromBytes(signature).Verify(s.guard.Wallet(), of) {
		s.t.Fatalf("no signature of the input: %d %s", r.code, r.Errors)
	}
}

func TestTransitTellsATextFromATransaction(t *testing.T) {
	s, to := newSite(t, func(c *signguard.Config) { c.Policy.Floors = signguard.FloorsWherePossible }), guardtest.NewAddress()
	const path = "/v1/transit/sign/wallet"
	sign := func(input []byte) reply { return s.post(path, object{"input": inBase64(input)}) }
	wallet := s.guard.Wallet()
	pay := guardtest.Transfer(wallet, to, 1e7)
	for _, input := range [][]byte{
		s.signIn("app.example"),
		messageOf(s.chain.NewTransaction(wallet, pay)),
		messageOf(s.chain.NewTransactionV0(wallet, nil, pay)),
		messageOf(s.chain.NewTransactionV1(wallet, 0, pay)),
		messageOf(s.chain.NewTransaction(s.operator.PublicKey(), pay)), // another party pays the fee
	} {
		s.expectSignature(sign(input), input)
	}
	s.get("/v1/transit/keys/wallet")
	s.expect(sign(s.signIn("bank.example")), 403, "message_mismatch")
	s.expect(s.do(s.newRequest("sender", "POST", path, object{"input": inBase64(s.signIn("app.example"))})), 403, "message_")
	s.expect(sign(messageOf(s.transfer(to, 2*sol))), 403, "cap_exceeded")
	s.expect(sign(append(messageOf(s.transfer(to, 2e7)), 0)), 400, "not exactly one")
	s.expect(s.post(path, object{"input": s.transfer(to, 2e7).MustToBase64()}), 400, "not exactly one")
}

func TestTransitCollectsAnApprovalOnce(t *testing.T) {
	s, to := newSite(t), guardtest.NewAddress()
	sign := func() (reply, []byte) {
		s.chain.ExpireBlockhashes()
		message := messageOf(s.transfer(to, 5e8))
		return s.post("/v1/transit/sign/wallet", object{"input": inBase64(message)}), message
	}
	for range 2 {
		r, _ := sign()
		s.expect(r, 403, "can't wait for a person")
	}
	pending, err := s.admin.Pending(t.Context())
	if err != nil || len(pending) != 1 {
		t.Fatalf("%d proposals wait: %v", len(pending), err)
	}
	must(t, s.admin.Approve(t.Context(), pending[0].ID, s.operator))
	s.expectSignature(sign())
	again, _ := sign()
	s.expect(again, 403, "approval_required")
}
