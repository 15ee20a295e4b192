package signguard_test

import (
	"testing"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestHowLongARepeatNeedsAPerson(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for state, lasts := range map[signguard.Delivery]time.Duration{
		signguard.NotDelivered: 24*time.Hour + 5*time.Minute, signguard.MaybeDelivered: 10 * time.Minute,
	} {
		d := newDesk(t, chain, onLedger(t, newSQLite(t)))
		r := d.payment(guardtest.NewAddress(), sol/10)
		r.DeliveryKey = "one spelling"
		noError(t, d.SetDelivery(t.Context(), d.run(r).Proposal, state))
		equal(t, "an exact repeat finds it", must(d.Undelivered(t.Context(), r)) != nil, state == signguard.NotDelivered)

		r.DeliveryKey = "another spelling"
		d.clock.skip(lasts - time.Minute)
		equal(t, "approval, just before the end", d.propose(r).Approval, signguard.ByHost)
		d.clock.skip(2 * time.Minute)
		equal(t, "approval, after it", d.propose(r).Approval, signguard.ByNobody)
	}
}

func TestAFailedRequestHidesNoOtherFromARepeat(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for range 8 { // the ledger lists the two in the order of their random ids
		d := newDesk(t, chain)
		to := guardtest.NewAddress()
		request := func(spelling string) signguard.Request {
			r := d.payment(to, sol/10)
			r.DeliveryKey = spelling
			return r
		}
		d.node.Intercept(on("getSignatureStatuses", func(r *guardtest.Reply) {
			r.Result.(map[string]any)["value"].([]any)[0].(map[string]any)["err"] = "AccountNotFound"
		}))
		equal(t, "the first", d.run(request("first")).Status, signguard.StatusFailed)
		d.node.Intercept(nil)
		equal(t, "the second, with nobody asked", d.run(request("second")).Status, signguard.StatusLanded)
		equal(t, "approval of the third", d.propose(request("third")).Approval, signguard.ByHost)
	}
}
