package signguard_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"
	"github.com/gagliardetto/solana-go/programs/system"
	"github.com/gagliardetto/solana-go/programs/token"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// meanwhile executes a request while the sends of another are lost, and lets those through a little later.
func (d *busyDesk) meanwhile(dropping *atomic.Bool, r signguard.Request) error {
	time.AfterFunc(5*time.Second, func() { dropping.Store(false) })
	_, err := try(d.t.Context(), d.Guard, r)
	time.Sleep(10 * time.Second)
	return err
}

func TestFundsCountWhatIsInFlightAfterAWithdrawal(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		_, dropping := d.abandon(d.payment(d.payee, sol))
		must(d.chain.Send(d.pay(d.payee, 17*sol/2), d.key))
		time.Sleep(2 * time.Second)
		refused(t, d.meanwhile(dropping, d.payment(d.payee, 90*cent)), signguard.CodeSimulationFailed)
		equal(t, "used", d.used(), sol+fee)
	})
}

func TestFundsOfOneAccountDoNotCoverAnothers(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		m := d.chain.NewMint(guardtest.MintOptions{})
		small := d.chain.MintTo(m, d.Wallet(), 100)
		large := d.chain.NewTokenAccount(m, d.Wallet(), 200)
		to := d.chain.MintTo(m, d.payee, 0)
		d.config.Policy.Floors = signguard.FloorsOff
		d.config.Policy.MaxSpend[m.Address] = 100
		d.config.Policy.Approval.Unattended[m.Address] = 100
		d.restart()
		from := func(source solana.PublicKey, n uint64) signguard.Request {
			tx := d.tx(token.NewTransferInstruction(n, source, to, d.Wallet(), nil).Build())
			intent := signguard.Intent{Spend: signguard.Amounts{m.Address: n}}
			return signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent}
		}
		d.abandon(from(small, 90))
		_, dropping := d.abandon(from(large, 50))
		refused(t, d.meanwhile(dropping, from(small, 50)), signguard.CodeSimulationFailed)
		d.wantLanded(2)
	})
}

func withNonces(c *signguard.Config) { c.Policy.DurableNonce = true }

// durablePayment is on a new nonce of the wallet's.
func (d *busyDesk) durablePayment(n uint64) signguard.Request {
	account := guardtest.NewAddress()
	value := guardtest.NewAddress()
	data := slices.Concat([]byte{1, 0, 0, 0, 1, 0, 0, 0}, d.Wallet().Bytes(), value[:], make([]byte, 8))
	d.chain.SetAccount(account, guardtest.Account{Lamports: d.chain.Rent(len(data)), Data: data})
	advance := system.NewAdvanceNonceAccountInstruction(account, solana.SysVarRecentBlockHashesPubkey, d.Wallet())
	tx := d.tx(advance.Build(), guardtest.Transfer(d.Wallet(), d.payee, n))
	tx.Message.RecentBlockhash = solana.Hash(value)
	return signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: spend(n)}
}

func TestFloorsWaitForADurablePaymentThatTheGuardSends(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		_, dropping := d.abandon(d.durablePayment(cent))
		noError(t, d.meanwhile(dropping, d.relayed(d.payee, cent)))
		d.wantLanded(2)
	}, withNonces)
}

func TestADurablePaymentThatNeverLandsLetsGo(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		id, dropping := d.abandon(d.durablePayment(cent))
		time.Sleep(4 * time.Minute)
		dropping.Store(false)
		d.land(d.Guard, d.relayed(d.payee, cent))
		equal(t, "status", must(d.Status(t.Context(), id)).Status, signguard.StatusUnknown)
		time.Sleep(10 * time.Second)
		equal(t, "transactions on the chain", len(d.network.Landed()), 1)
		equal(t, "used", d.used(), 2*(cent+fee))
	}, withNonces)
}

// An unreadableLedger fails its views while the flag is set.
type unreadableLedger struct {
	signguard.Ledger
	isDown atomic.Bool
}

func (l *unreadableLedger) View(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	if l.isDown.Load() {
		return errors.New("the connection is lost")
	}
	return l.Ledger.View(ctx, fn)
}

func TestAFreezeOutlastsALedgerThatIsDown(t *testing.T) {
	ledger := &unreadableLedger{Ledger: signguard.NewMemoryLedger()}
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		_, dropping := d.abandon(d.payment(d.payee, cent))
		noError(t, d.admin.Freeze(t.Context(), "ops", "a test"))
		time.Sleep(5 * time.Second)
		ledger.isDown.Store(true)
		dropping.Store(false)
		time.Sleep(expiry)
		ledger.isDown.Store(false)
		d.wantLanded(0)
	}, func(c *signguard.Config) { c.Ledger = ledger })
}

func TestAListenerThatHangsStopsNoPayment(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		p := d.propose(d.relayed(d.payee, cent))
		hang := signguard.OnProgress(func(signguard.Outcome) { time.Sleep(time.Minute) })
		var caller sync.WaitGroup
		defer caller.Wait()
		caller.Go(func() { must(d.Execute(t.Context(), p.ID, hang)) })
		time.Sleep(10 * time.Second)
		d.wantLanded(1)
	})
}

func TestAListenersPanicIsItsCallers(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		defer func() {
			equal(t, "panic", recover(), "a bug")
			time.Sleep(10 * time.Second)
			d.wantLanded(1)
		}()
		d.run(d.payment(d.payee, cent), signguard.OnProgress(func(signguard.Outcome) { panic("a bug") }))
	})
}

func TestAWaiterSignsNothingOnceTheGuardIsClosed(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		_, dropping := d.abandon(d.relayed(d.payee, cent))
		other := d.replica()
		var waiter sync.WaitGroup
		waiter.Go(func() {
			if receipt, err := try(t.Context(), other, d.payment(d.payee, cent)); err == nil {
				t.Errorf("a closed guard signed what it would never send: %+v", receipt)
			}
		})
		time.Sleep(5 * time.Second)
		d.network.SetFaults(guardtest.Faults{Latency: time.Second})
		dropping.Store(false)
		other.Close()
		waiter.Wait()
	})
}

func TestASecondNodeIsNotConfusedByTheWalletsOwnPayments(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.network.SetFaults(guardtest.Faults{Latency: 20 * time.Millisecond, Spread: 3})
		withSecondNode(d.network.NewNode())(&d.config)
		d.restart()
		const callers, each = 32, 4
		together(callers, func(i int) {
			time.Sleep(time.Duration(i) * 90 * time.Millisecond)
			for range each {
				d.land(d.Guard, d.payment(d.payee, cent))
			}
		})
		d.wantLanded(callers * each)
	})
}

// The approved preview shows a payment to an account that the wallet has just opened.
func TestAnApprovalIsNotHeldToStateOlderThanItsPreview(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		m := d.chain.NewMint(guardtest.MintOptions{})
		d.chain.MintTo(m, d.Wallet(), 100)
		d.config.Policy.MaxSpend[m.Address] = 100
		d.config.Policy.Floors = signguard.FloorsOff
		d.config.Policy.Overhead = new(uint64(2 * fee))
		d.restart()
		time.Sleep(10 * time.Second)
		pay := func(n uint64) signguard.Request {
			tx := d.tx(m.CreateAccount(d.Wallet(), d.payee), m.Transfer(d.Wallet(), d.payee, n))
			intent := signguard.Intent{Spend: signguard.Amounts{m.Address: n, signguard.SOL: cent}}
			return signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent}
		}
		d.land(d.Guard, d.payment(d.payee, cent)) // the blockhash of this one serves the others too
		time.Sleep(2 * time.Second)
		d.run(pay(1), yes)
		p := d.propose(pay(2))
		d.network.SetFaults(guardtest.Faults{Lag: 4})
		receipt, err := d.Execute(t.Context(), p.ID, yes)
		noError(t, err)
		equal(t, "status", receipt.Status, signguard.StatusLanded)
	})
}

func TestTellingEqualPaymentsApartAddsNoFeeThatWasNotAskedFor(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		limit := computebudget.NewSetComputeUnitLimitInstruction(1000).Build()
		price := computebudget.NewSetComputeUnitPriceInstruction(1000 * goingPrice).Build()
		together(4, func(int) {
			r := d.sending(d.tx(limit, price, guardtest.Transfer(d.Wallet(), d.payee, cent)), cent)
			r.PriorityFee = false
			d.land(d.Guard, r)
		})
		for _, l := range d.network.Landed() {
			equal(t, "fee", l.Fee, fee+1_000_000)
		}
	})
}

func TestACrowdOfEqualPaymentsVoidsNoProposal(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		price := computebudget.NewSetComputeUnitPriceInstruction(5).Build()
		equalOne := func() signguard.Request {
			return d.sending(d.tx(price, guardtest.Transfer(d.Wallet(), d.payee, cent)), cent)
		}
		var stuck atomic.Pointer[guardtest.Reply] // to each payment, the others seem to take every new blockhash
		d.node.Intercept(on("getLatestBlockhash", func(r *guardtest.Reply) {
			stuck.CompareAndSwap(nil, new(*r))
			*r = *stuck.Load()
		}))
		d.land(d.Guard, equalOne())
		p := d.propose(equalOne())
		if _, err := d.Execute(t.Context(), p.ID); err == nil {
			t.Fatal("it was signed twice")
		}
		equal(t, "status", must(d.Status(t.Context(), p.ID)).Status, signguard.StatusPending)
	})
}

func TestFloorsDoNotTakeAPriorityFeePastTheAllowanceOrTheCeiling(t *testing.T) {
	const most = 3000
	for name, limit := range map[string]func(*signguard.Config){
		"the allowance": func(c *signguard.Config) { c.Policy.Overhead = new(uint64(fee + most)) },
		"the ceiling":   func(c *signguard.Config) { c.Policy.MaxPriorityFee = new(uint64(most)) },
	} {
		t.Run(name, func(t *testing.T) {
			onNetwork(t, func(t *testing.T, d *busyDesk) {
				d.withRecentFee(1 << 63)
				wrapped := d.chain.MintTo(guardtest.WrappedSOL, d.Wallet(), cent)
				m := d.chain.NewMint(guardtest.MintOptions{})
				d.chain.MintTo(m, d.Wallet(), 100)
				// Only stock programs run, and yet it gets floors.
				tx := d.tx(m.Transfer(d.Wallet(), d.Wallet(), 1), closeAccount(wrapped, d.Wallet()))
				o := d.land(d.Guard, d.sending(tx, sol))
				if !o.Floors || o.PriorityFee == 0 || d.lastFee() > fee+most {
					t.Errorf("the fee was %d: %+v", d.lastFee(), o)
				}
			}, limit)
		})
	}
}

// A member without history refuses at once, while the others take a moment to look.
func TestQuickRefusalsDoNotSpeakForThePool(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.network.SetFaults(guardtest.Faults{NoHistory: 0.2})
		d.node.Intercept(on("getTransaction", func(r *guardtest.Reply) {
			if r.Error == nil {
				time.Sleep(100 * time.Millisecond)
			}
		}))
		const count = 64
		together(count, func(i int) {
			r := d.relayed(d.payee, cent+uint64(i))
			r.Intent = spend(2 * cent)
			d.land(d.Guard, r)
		})
		d.network.SetFaults(guardtest.Faults{})
		noError(t, d.Settle(t.Context()))
		d.wantLanded(count)
	}, func(c *signguard.Config) { c.Policy.Floors = signguard.FloorsOff })
}

// Callers give up and guards stop at random, on a bad day. Each caller repeats its key until its payment has landed.
func TestEveryKeyPaysOnceThroughCancelsAndRestarts(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		var replicas [2]atomic.Pointer[signguard.Guard]
		replicas[0].Store(d.replica())
		replicas[1].Store(d.replica())
		d.network.SetFaults(guardtest.Faults{
			Latency: 20 * time.Millisecond, RateLimited: 0.1, Failed: 0.05, Spread: 8, Dropped: 0.3,
		})
		const callers, each, restarts = 12, 3, 6
		together(callers+1, func(i int) {
			if i == callers {
				for n := range restarts {
					time.Sleep(3 * time.Second)
					replicas[n%2].Swap(d.replica()).Close()
				}
				return
			}
			dice := rand.New(rand.NewPCG(14, uint64(i)))
			for n := range each {
				r := urgent(d.payment(d.payee, cent))
				if n == 0 && i%3 == 0 {
					r = d.relayed(d.payee, cent)
				}
				r.IdempotencyKey = fmt.Sprint(i, n)
				d.insist(dice, replicas[:], r)
			}
		})
		d.network.SetFaults(guardtest.Faults{})
		noError(t, d.Settle(t.Context()))
		d.wantLanded(callers * each)
		equal(t, "paid", d.chain.Balance(d.payee), sol+callers*each*cent)
	})
}

// insist repeats a request on any of the replicas until it has landed, and gives each call little time.
func (d *busyDesk) insist(dice *rand.Rand, replicas []atomic.Pointer[signguard.Guard], r signguard.Request) {
	for range 200 {
		g := replicas[dice.IntN(len(replicas))].Load()
		ctx, cancel := context.WithTimeout(d.t.Context(), time.Duration(dice.Int64N(int64(8*time.Second))))
		p, err := g.Propose(ctx, r)
		if err == nil && p.Status == signguard.StatusPending {
			_, err = g.Execute(ctx, p.ID)
		}
		cancel()
		if _, isRefused := errors.AsType[*signguard.Refusal](err); isRefused {
			d.t.Errorf("an honest payment was refused: %v", err)
		}
		if p != nil && p.Status == signguard.StatusLanded {
			return
		}
		time.Sleep(time.Second)
	}
	d.t.Errorf("the payment under key %q never landed", r.IdempotencyKey)
}
