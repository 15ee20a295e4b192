package signguard_test

import (
	"crypto"
	"crypto/ed25519"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A kms is a key behind a service, which calls before ahead of each signature.
type kms struct {
	ed25519.PrivateKey
	before func() error
}

func (k kms) Sign(r io.Reader, message []byte, opts crypto.SignerOpts) ([]byte, error) {
	if err := k.before(); err != nil {
		return nil, err
	}
	return k.PrivateKey.Sign(r, message, opts)
}

func withKMS(before func() error) func(*signguard.Config) {
	return func(c *signguard.Config) { c.Signer = kms{ed25519.PrivateKey(c.Signer.(solana.PrivateKey)), before} }
}

var errUnavailable = errors.New("503 Service Unavailable")

// failingAt fails the calls with these numbers, counted from 1.
func failingAt(numbers ...int) func() error {
	calls := 0
	return func() error {
		calls++
		for _, n := range numbers {
			if n == calls {
				return errUnavailable
			}
		}
		return nil
	}
}

func TestAKeyServiceThatFailsCostsNothing(t *testing.T) {
	t.Parallel()
	chain, ctx := guardtest.New(t), t.Context()
	twoSignatures := func(c *signguard.Config) {
		c.Policy.Budgets = append(c.Policy.Budgets, signguard.Budget{Signatures: true, Max: 2, Window: time.Hour})
	}
	for _, batch := range []bool{false, true} {
		to, failure := guardtest.NewAddress(), 1
		if batch {
			failure = 2 // when the first is signed already
		}
		d := newDesk(t, chain, withFloors, twoSignatures, withKMS(failingAt(failure)))
		r := d.relayed(to, sol)
		if batch {
			r.Transactions = []*solana.Transaction{d.pay(to, sol/4), d.pay(to, sol/4*3)}
		}
		r.IdempotencyKey = "invoice 7"
		_, err := d.Execute(ctx, d.propose(r).ID)
		if !errors.Is(err, errUnavailable) || !strings.Contains(err.Error(), "nothing was signed") {
			t.Fatal(err)
		}
		equal(t, "used", d.used(), 0)
		equal(t, "pending", len(must(d.admin.Pending(ctx))), 1)
		equal(t, "the retry", d.run(r).Status, signguard.StatusLanded)
		equal(t, "paid", chain.Balance(to), sol)
		equal(t, "used", d.used(), 10*sol-chain.Balance(d.Wallet()))
	}

	d := newDesk(t, chain, withKMS(failingAt(1)))
	tx := d.pay(guardtest.NewAddress(), sol)
	equal(t, "the first try fails", errors.Is(second(d.Sign(ctx, tx, spend(sol))), errUnavailable), true)
	noError(t, second(d.Sign(ctx, tx, spend(sol))))
	equal(t, "used", d.used(), sol+fee)
}

func TestACustodyServiceThatFails(t *testing.T) {
	t.Parallel()
	fail := failingAt(1, 3, 4, 5)
	d, ctx := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		honest := honestCustody(c.Signer.(solana.PrivateKey))
		c.Signer = custody{honest.address, func(tx *solana.Transaction) (solana.Signature, error) {
			return must(honest.sign(tx)), fail()
		}}
	}), t.Context()
	equal(t, "after one failure", d.run(d.payment(guardtest.NewAddress(), sol)).Status, signguard.StatusLanded)

	// It had the whole transaction, and may have sent it.
	p := d.propose(d.payment(guardtest.NewAddress(), sol))
	equal(t, "three failures are an error", errors.Is(second(d.Execute(ctx, p.ID)), errUnavailable), true)
	outcome := must(d.Status(ctx, p.ID)).Receipt.Outcomes[0]
	if outcome.Status != signguard.StatusUnknown || !strings.Contains(outcome.Error, "the guard sent nothing") {
		t.Errorf("%+v", outcome)
	}
	d.chain.ExpireBlockhashes()
	noError(t, d.Settle(ctx))
	equal(t, "used", d.used(), 2*(sol+fee))
	noError(t, d.admin.Release(ctx, must(d.admin.Unproven(ctx))[0].ID, "ops", "not in the service's log"))
	equal(t, "used, once it is released", d.used(), sol+fee)
}

func TestASignatureThatComesAfterItsReleaseStaysInside(t *testing.T) {
	t.Parallel()
	var d *desk
	slow := true
	d = newDesk(t, guardtest.New(t), withKMS(func() error {
		if !slow {
			return nil
		}
		d.chain.ExpireBlockhashes()
		return d.Settle(t.Context())
	}))
	to := guardtest.NewAddress()
	r := d.payment(to, sol)
	r.IdempotencyKey = "invoice 7"
	if _, err := d.Execute(t.Context(), d.propose(r).ID); err == nil || !strings.Contains(err.Error(), "took so long") {
		t.Fatal(err)
	}
	equal(t, "sent", d.node.Calls("sendTransaction"), 0)
	equal(t, "used", d.used(), 0)
	slow = false
	equal(t, "the retry", d.run(r).Status, signguard.StatusLanded)
	equal(t, "paid", d.chain.Balance(to), sol)
}
