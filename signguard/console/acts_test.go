package console_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/operatorkey/keytest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// refuses returns the message with which the guard refuses to execute a proposal.
func (o *office) refuses(id string, code signguard.Code) string {
	o.t.Helper()
	_, err := o.execute(id)
	refusal, isRefusal := errors.AsType[*signguard.Refusal](err)
	if !isRefusal || !refusal.Has(code) {
		o.t.Fatalf("want %s, got %v", code, err)
	}
	return refusal.Violations[0].Message
}

func TestAnApprovalIsForOneProposalAndOneDecision(t *testing.T) {
	t.Parallel()
	o, payee := newOffice(t), guardtest.NewAddress()
	ann, bob := o.signedIn(o.ann), o.signedIn(o.bob)
	first, second := o.propose(o.payment(payee, sol/2)), o.propose(o.payment(payee, sol))
	approval, denial := ann.signDecision(first, "approve"), ann.signDecision(first, "deny")
	ann.post("/proposals/"+second+"/approve", approval).want(http.StatusForbidden)
	ann.post("/proposals/"+first+"/approve", denial).want(http.StatusForbidden)
	ann.post("/proposals/"+first+"/deny", approval).want(http.StatusForbidden)
	ann.post("/proposals/"+first+"/approve", ann.signChallenge("sign-in")).want(http.StatusForbidden)
	bob.post("/proposals/"+first+"/approve", approval).want(http.StatusForbidden, "not bob's signature")
	o.refuses(first, signguard.CodeApprovalRequired)

	ann.post("/proposals/"+first+"/approve", approval).want(http.StatusOK)
	bob.get("/").want(http.StatusOK, "Approved by ann. It goes ahead when the agent asks again.")
	equal(t, "approver", must(o.execute(first)).Approver, "operator ann")
	ann.post("/proposals/"+first+"/approve", approval).want(http.StatusConflict, "no longer waits")
	ann.post("/proposals/"+first+"/deny", denial).want(http.StatusConflict, "no longer waits")
	o.refuses(second, signguard.CodeApprovalRequired)
	equal(t, "paid", chain.Balance(payee), sol/2)
}

func TestAQuorumTakesTwoPeople(t *testing.T) {
	t.Parallel()
	o, laptop := newOffice(t), keytest.New(origin)
	o.changePolicy(func(p *signguard.Policy) { p.Approval.Devices["ann"] = []string{o.ann.String(), laptop.String()} })
	annsPhone, annsLaptop, bob := o.signedIn(o.ann), o.signedIn(laptop), o.signedIn(o.bob)
	id := o.propose(o.payment(o.shop, 2*sol))
	again := annsLaptop.signDecision(id, "approve")
	annsPhone.approve(id).want(http.StatusOK)
	annsLaptop.post("/proposals/"+id+"/approve", again).want(http.StatusConflict, "approved this already")
	annsLaptop.get("/").want(http.StatusOK, "waits for 1 more").without(`data-act="approve"`)
	o.refuses(id, signguard.CodeApprovalRequired)
	bob.approve(id).want(http.StatusOK)
	equal(t, "approver", must(o.execute(id)).Approver, "operators ann and bob")
}

func TestNobodyApprovesTheirOwnRequest(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	own := o.payment(o.shop, sol)
	own.Identity = "bob"
	id := o.propose(own)
	bob := o.signedIn(o.bob)
	bob.get("/").want(http.StatusOK, "your own request").without(`data-act="approve"`)
	challenge := o.signedIn(o.ann).get("/").find(`data-act="approve" data-challenge="([^"]+)"`)
	bob.post("/proposals/"+id+"/approve", map[string]any{"proof": o.bob.Assert(challenge)}).want(http.StatusConflict)
}

func TestOneDenialEndsItAndTheAgentGetsTheReason(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann, bob := o.signedIn(o.ann), o.signedIn(o.bob)
	id := o.propose(o.payment(o.shop, 2*sol))
	ann.approve(id).want(http.StatusOK)
	denial := bob.signDecision(id, "deny")
	denial["reason"] = strings.Repeat("é", 281)
	bob.post("/proposals/"+id+"/deny", denial).want(http.StatusBadRequest, "too long")
	denial["reason"] = "We paid\nthat invoice."
	bob.post("/proposals/"+id+"/deny", denial).want(http.StatusOK)
	equal(t, "reason", strings.Contains(o.refuses(id, signguard.CodeApprovalDenied), "We paid that invoice."), true)
	ann.get("/proposals/"+id).want(http.StatusOK, "Denied. Nothing was signed.", "We paid that invoice.")
}

func TestLiftingAFreezeTakesASignatureForThatFreeze(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ann := o.signedIn(o.ann)
	id := o.propose(o.payment(o.shop, sol/10))
	ann.submit("/freeze", "").want(http.StatusSeeOther)
	for _, path := range []string{"/", "/overview", "/activity", "/limits"} {
		ann.get(path).want(http.StatusOK, "Frozen.", "operator ann")
	}
	o.refuses(id, signguard.CodeFrozen)
	ann.post("/lift", map[string]any{}).want(http.StatusForbidden)
	ann.post("/lift", ann.signChallenge("sign-in")).want(http.StatusForbidden)
	used, unused := ann.signChallenge("lift"), ann.signChallenge("lift")
	ann.post("/lift", used).want(http.StatusOK)
	ann.get("/").without("Frozen.")

	noError(t, o.admin.Freeze(t.Context(), "bob", "a later one"))
	ann.post("/lift", used).want(http.StatusForbidden)
	ann.post("/lift", unused).want(http.StatusForbidden)
	equal(t, "reason", must(o.admin.Frozen(t.Context())).Reason, "a later one")
}

func TestRevokingACredentialLeavesTheOthers(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	var secrets [2]string
	var entries [2]credentials.Entry
	for i := range entries {
		noError(t, credentials.Edit(o.identities, func(f *credentials.File) (err error) {
			secrets[i], entries[i], err = f.Issue("agent", time.Now(), 0)
			return err
		}))
	}
	ann := o.signedIn(o.ann)
	ann.submit("/limits/revoke", "id=").want(http.StatusConflict)
	ann.submit("/limits/revoke", "id="+entries[0].ID()).want(http.StatusSeeOther)
	ann.submit("/limits/revoke", "id="+entries[0].ID()).want(http.StatusConflict, "revoked already")
	ann.get("/limits").want(http.StatusOK, entries[0].ID()+" revoked", entries[1].ID()+" active").without(secrets[:]...)
	stored, _ := must(credentials.Read(o.identities)).Find(secrets[0])
	equal(t, "active", stored.Active(time.Now()), false)
}
