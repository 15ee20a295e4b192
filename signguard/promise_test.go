package signguard_test

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// beforeSending runs f once, when the first transaction is signed and not yet sent.
func beforeSending(f func()) signguard.Option {
	once := sync.OnceFunc(f)
	return signguard.OnProgress(func(signguard.Outcome) { once() })
}

func TestAnOverrunIsFlaggedAndHaltsUnattendedSigning(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	d, ctx := newDesk(t, guardtest.New(t), withFloors, func(c *signguard.Config) {
		c.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}), t.Context()
	thief, trigger := d.chain.NewWallet(sol).PublicKey(), guardtest.NewAddress()
	earlier := d.propose(d.payment(thief, sol/10))
	var asked atomic.Int32
	d.node.Intercept(on("getTransaction", func(r *guardtest.Reply) {
		if asked.Add(1) == 1 { // a node confirms a transaction before it has indexed it
			r.Result = nil
		}
	}))
	tx := d.tx(guardtest.Transfer(d.Wallet(), thief, sol/1000), guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), thief, 5*sol)))
	receipt := d.run(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: spend(sol / 1000)}, beforeSending(func() {
		d.chain.Fund(d.Wallet(), 5*sol)
		d.chain.Fund(trigger, sol)
	}))

	outcome := receipt.Outcomes[0]
	equal(t, "status", receipt.Status, signguard.StatusLanded)
	equal(t, "the violation", outcome.Violations[0], signguard.Violation{
		Code: signguard.CodeSpendExceeded, Asset: signguard.SOL, Limit: sol/1000 + fee, Actual: 5*sol + sol/1000 + fee,
		Message: "It took 5.001005 SOL, fees included, and the request allowed 0.001005 SOL.",
	})
	equal(t, "enforced", outcome.Bounds[0].Enforced, false)
	equal(t, "on the record", slices.ContainsFunc(d.records(), func(r signguard.Record) bool {
		return r.Event == signguard.EventOutcome && slices.Equal(r.Violations, outcome.Violations)
	}), true)
	if !strings.Contains(log.String(), "code=spend_exceeded") || !strings.Contains(log.String(), "event=halted") {
		t.Error(log.String())
	}

	d.restart()
	equal(t, "the cause of the halt", must(d.admin.Halts(ctx))[0].Signature, outcome.Signature)
	refused(t, second(d.Execute(ctx, earlier.ID)), signguard.CodeProposalInvalid)
	refused(t, second(d.Sign(ctx, d.pay(thief, sol/10), spend(sol/10))), signguard.CodeApprovalRequired)
	equal(t, "who approved", d.run(d.payment(thief, sol/10), yes).Approver, "host")
	unattended := d.config
	d.config.Policy.Approval = signguard.Approval{By: signguard.ByToken}
	d.restart()
	equal(t, "who approves in place of a token", d.propose(d.payment(thief, sol/10)).Approval, signguard.ByHost)

	d.config = unattended
	d.restart()
	noError(t, d.admin.Unfreeze(ctx, "ops"))
	equal(t, "status, once it is lifted", d.run(d.payment(thief, sol/5)).Status, signguard.StatusLanded)
}

func TestWhatALandingIsFlaggedFor(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, c := range map[string]struct {
		build  func(x *deal, trigger solana.PublicKey) []*solana.Transaction
		want   signguard.Code
		halted bool
	}{
		"a short arrival": {func(x *deal, trigger solana.PublicKey) []*solana.Transaction {
			x.intent.Receive = lamports(9 * sol)
			return []*solana.Transaction{x.tx(guardtest.RelayUnless(trigger, x.payout()))}
		}, signguard.CodeReceiveShort, false},
		"another recipient": {func(x *deal, trigger solana.PublicKey) []*solana.Transaction {
			x.intent = signguard.Intent{Spend: lamports(sol / 10), To: []solana.PublicKey{x.other}}
			return []*solana.Transaction{x.tx(guardtest.RelayUnless(trigger, x.payOther(sol/10)),
				guardtest.RelayIf(trigger, guardtest.Transfer(x.me, trigger, sol/10)))}
		}, signguard.CodeRecipientNotAllowed, false},
		"a token that the intent leaves out": {func(x *deal, trigger solana.PublicKey) []*solana.Transaction {
			return []*solana.Transaction{x.tx(guardtest.RelayIf(trigger, x.token.Transfer(x.me, x.other, 1)))}
		}, signguard.CodeSpendExceeded, true},
		"a batch whose slack is taken twice": {func(x *deal, trigger solana.PublicKey) []*solana.Transaction {
			x.intent = spend(sol / 10)
			return []*solana.Transaction{x.tx(guardtest.RelayIf(trigger, x.payOther(sol/10))), x.tx(guardtest.RelayIf(trigger, x.payOther(sol/11)))}
		}, signguard.CodeSpendExceeded, true},
		"a batch whose slack is taken once": {func(x *deal, trigger solana.PublicKey) []*solana.Transaction {
			x.intent = spend(sol / 10)
			return []*solana.Transaction{x.tx(guardtest.RelayIf(trigger, x.payOther(sol/10))), x.tx(x.payOther(0))}
		}, "", false},
		"lamports put in an own token account": {func(x *deal, _ solana.PublicKey) []*solana.Transaction {
			return []*solana.Transaction{x.pay(x.token.Account(x.me), 9*sol)}
		}, "", false},
		"a payment to a listed wrapped account": {func(x *deal, _ solana.PublicKey) []*solana.Transaction {
			account := chain.MintTo(wrapped, x.other, 0)
			x.intent = signguard.Intent{Spend: lamports(sol / 10), To: []solana.PublicKey{account}}
			return []*solana.Transaction{x.tx(guardtest.Transfer(x.me, account, sol/10), tokenCall(wrapped, []byte{17}, account))}
		}, "", false},
		"rent that a program pays only later": {func(x *deal, trigger solana.PublicKey) []*solana.Transaction {
			return []*solana.Transaction{x.tx(guardtest.RelayIf(trigger, wrapped.CreateAccount(x.me, x.other)))}
		}, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			x, trigger := newDeal(t, chain), guardtest.NewAddress()
			transactions := c.build(x, trigger)
			receipt := x.run(signguard.Request{Transactions: transactions, Intent: x.intent}, beforeSending(func() { chain.Fund(trigger, sol) }))
			equal(t, "status", receipt.Status, signguard.StatusLanded)
			var got signguard.Code
			for _, outcome := range receipt.Outcomes {
				for _, v := range outcome.Violations {
					got = v.Code
				}
			}
			equal(t, "the flag", got, c.want)
			equal(t, "halted", len(must(x.admin.Halts(t.Context()))) > 0, c.halted)
		})
	}
}
