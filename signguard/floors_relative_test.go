package signguard_test

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse/lighthousetest"
	"github.com/signsafe/signsafe/signguard/record"
)

// These tests need no more of Lighthouse than its deployment. Package realtest runs its code.

func withRelativeFloors(c *signguard.Config) {
	c.Policy.Floors = signguard.FloorsRequired
	c.Policy.RelativeFloors = true
}

// relayedBatch needs floors, and can have only relative ones.
func (d *desk) relayedBatch(more ...solana.Instruction) signguard.Request {
	r := d.relayed(guardtest.NewAddress(), sol/2)
	pay := guardtest.Relay(guardtest.Transfer(d.Wallet(), guardtest.NewAddress(), sol/2))
	r.Transactions = append(r.Transactions, d.tx(append(more, pay)...))
	r.Intent = spend(sol)
	return r
}

func TestLighthouseIsUsedOnlyIfImmutableOrPinned(t *testing.T) {
	t.Parallel()
	chain, authority := guardtest.New(t), guardtest.NewAddress()
	propose := func(pinned uint64) error {
		d := newDesk(t, chain, withRelativeFloors, func(c *signguard.Config) { c.Policy.LighthouseSlot = pinned })
		return second(d.Propose(t.Context(), d.relayedBatch()))
	}
	distrusts := func(pinned uint64, why string) {
		t.Helper()
		if v := refused(t, propose(pinned), signguard.CodeFloorsUnavailable); !strings.Contains(v.Message, why) {
			t.Errorf("got %q, want %q", v.Message, why)
		}
	}
	distrusts(0, "not deployed")
	chain.Fund(lighthouse.ID, sol)
	distrusts(7, "not deployed")

	lighthousetest.Pretend(chain, 7, authority)
	distrusts(0, "pins no deployment")
	noError(t, propose(7))
	lighthousetest.Pretend(chain, 8, authority)
	distrusts(7, "deployed in slot 8")
	lighthousetest.Pretend(chain, 8, solana.PublicKey{})
	noError(t, propose(0))
}

func TestTheDeploymentIsReadOnceAndNotForPayments(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), withRelativeFloors)
	lighthousetest.Pretend(d.chain, 7, solana.PublicKey{})
	var reads atomic.Int32
	d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "getMultipleAccounts" && strings.Contains(string(call.Params[0]), lighthouse.ID.String()) {
			reads.Add(1)
		}
		return next(call)
	})
	d.run(d.payment(guardtest.NewAddress(), sol))
	equal(t, "reads for a payment", reads.Load(), 0)
	together(8, func(int) {
		if _, err := d.Propose(t.Context(), d.relayedBatch()); err != nil {
			t.Error(err)
		}
	})
	equal(t, "reads", reads.Load(), 1)
}

// The pretended program has no code, so its floors fail like those that a program can't stand.
func TestRelativeFloorsThatFailGiveWayOnlyToStockOnes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), withRelativeFloors, withFloors)
	lighthousetest.Pretend(d.chain, 7, solana.PublicKey{})
	outcome := d.run(d.relayed(guardtest.NewAddress(), sol)).Outcomes[0]
	equal(t, "status", outcome.Status, signguard.StatusLanded)
	equal(t, "floors", outcome.Floors && fullyEnforced(outcome.Bounds), true)
	refused(t, second(d.Execute(t.Context(), d.propose(d.relayedBatch()).ID)), signguard.CodeFloorsUnavailable)
}

func TestATransactionThatReachesTheNotesIsRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), withRelativeFloors)
	lighthousetest.Pretend(d.chain, 7, solana.PublicKey{})
	touch := guardtest.Transfer(d.Wallet(), lighthouse.NotesOf(d.Wallet()).Address, 0)
	tx := d.tx(guardtest.RelayIf(guardtest.NewAddress(), touch))
	v := refused(t, second(d.Sign(t.Context(), tx, floored(0))), signguard.CodeFloorsUnavailable)
	equal(t, "the cause is named", strings.Contains(v.Message, "could rewrite"), true)
}

func TestNothingIsPutBeforeAVerifiedSignature(t *testing.T) {
	t.Parallel()
	verifier := solana.MustPublicKeyFromBase58("Ed25519SigVerify111111111111111111111111111")
	d := newDesk(t, guardtest.New(t), withRelativeFloors, func(c *signguard.Config) {
		c.Policy.Programs = append(c.Policy.Programs, signguard.Program{ID: verifier})
	})
	lighthousetest.Pretend(d.chain, 7, solana.PublicKey{})
	// One signature, with its key and its text, all in the first instruction.
	signer, text := solana.NewWallet().PrivateKey, []byte("x")
	data := must(binary.Append([]byte{1, 0}, binary.LittleEndian, [7]uint16{16, 0, 80, 0, 112, 1, 0}))
	signature, key := must(signer.Sign(text)), signer.PublicKey()
	data = append(append(append(data, signature[:]...), key[:]...), text...)
	err := second(d.Propose(t.Context(), d.relayedBatch(solana.NewInstruction(verifier, nil, data))))
	v := refused(t, err, signguard.CodeFloorsUnavailable)
	equal(t, "the cause is named", strings.Contains(v.Message, "by their place"), true)
}

func TestAPinThatWasPromisedCannotBeShakenOff(t *testing.T) {
	t.Parallel()
	const coreAsset = 1
	core := solana.MustPublicKeyFromBase58("CoREENxT6tW1HoK8ypY1SxRMZTcVPm7R94rH4PZNhX7d")
	d, item := newDesk(t, guardtest.New(t), withRelativeFloors), guardtest.NewAddress()
	lighthousetest.Pretend(d.chain, 7, solana.PublicKey{})
	data := append([]byte{coreAsset}, d.Wallet().Bytes()...)
	d.chain.SetAccount(item, guardtest.Account{Lamports: sol, Owner: core, Data: data})
	tx := d.tx(guardtest.RelayIf(guardtest.NewAddress(), guardtest.Transfer(d.Wallet(), item, 0)))
	p := d.propose(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: spend(2 * sol)})
	equal(t, "the preview promises it", record.IsEnforced(p.Preview.Bounds[0], signguard.BoundControl, item), true)
	v := refused(t, second(d.Execute(t.Context(), p.ID, yes)), signguard.CodeFloorsUnavailable)
	equal(t, "the account", v.Asset, item)

	// Nor can one that no person was told of.
	equal(t, "unattended", refused(t, second(d.Sign(t.Context(), tx, floored(0))), v.Code).Asset, item)

	// Nor does it lapse when Lighthouse can no longer be trusted, and stock floors would do for the rest.
	p = d.propose(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: spend(3 * sol)})
	lighthousetest.Pretend(d.chain, 8, guardtest.NewAddress())
	d.restart()
	equal(t, "without Lighthouse", refused(t, second(d.Execute(t.Context(), p.ID, yes)), v.Code).Asset, item)
}

func TestFundsAreNotStashedBesideRelativeFloors(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	lighthousetest.Pretend(chain, 7, solana.PublicKey{})
	for name, stash := range map[string]func(x *deal) solana.Instruction{
		"lamports in a token account": func(x *deal) solana.Instruction {
			return guardtest.Transfer(x.me, x.token.Account(x.me), sol)
		},
		"tokens in an account that is not associated": func(x *deal) solana.Instruction {
			return moveTokens(x.token, x.token.Account(x.me), chain.NewTokenAccount(x.token, x.me, 0), x.me, 500)
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := newDeal(t, chain, withRelativeFloors, withFloors)
			tx := x.tx(stash(x))
			refused(t, second(x.signOnly(tx, x.tx(x.payOther(1)))), signguard.CodeFloorsUnavailable)
			noError(t, second(x.signOnly(tx)))
		})
	}
}
