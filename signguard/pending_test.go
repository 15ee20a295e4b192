package signguard_test

import (
	"context"
	"testing"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestOnlyWhatWaitsForAPersonCountsAsPending(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Policy.Approval.MaxPending = 2 })
	unattended := d.payment(guardtest.NewAddress(), sol)
	attended := d.payment(guardtest.NewAddress(), 2*sol)
	for range 3 {
		d.propose(unattended)
	}
	d.propose(attended)
	d.propose(attended)
	refused(t, second(d.Propose(t.Context(), attended)), signguard.CodeTooManyPending)

	for range 1024 - 3 {
		d.propose(unattended)
	}
	refused(t, second(d.Propose(t.Context(), unattended)), signguard.CodeTooManyPending)
}

func TestCancel(t *testing.T) {
	t.Parallel()
	d, to := newDesk(t, guardtest.New(t), withIdentities), guardtest.NewAddress()
	r := d.payment(to, sol)
	r.IdempotencyKey = "invoice 7"
	p := d.propose(r)
	refused(t, d.Cancel(t.Context(), p.ID, signguard.As("greedy")), signguard.CodeProposalInvalid)
	ended, end := context.WithCancel(t.Context())
	end()
	for range 2 {
		noError(t, d.Cancel(ended, p.ID))
	}
	refused(t, second(d.Execute(t.Context(), p.ID)), signguard.CodeProposalInvalid)
	equal(t, "paid", d.chain.Balance(to), 0)

	receipt := d.run(r) // its key is free again
	refused(t, d.Cancel(t.Context(), receipt.Proposal), signguard.CodeProposalInvalid)
	equal(t, "status", must(d.Status(t.Context(), receipt.Proposal)).Status, signguard.StatusLanded)
}
