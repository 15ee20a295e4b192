package realtest

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/simulate"
)

// These tests land many transactions on one chain, which no recording can stand in for.

// newLighthouseWorld skips the test unless the programs are at hand.
func newLighthouseWorld(t testing.TB) *world {
	if os.Getenv("PROGRAM_REPOS") == "" {
		t.Skip("set PROGRAM_REPOS to run the real Lighthouse; see doc.go")
	}
	return newWorld(t, relativeFloors)
}

// requiringGuard refuses whatever its floors do not fully enforce.
func (w *world) requiringGuard(opaque signguard.OpaqueMode) *signguard.Guard {
	policy := policyFor(relativeFloors, request{})
	policy.Floors = signguard.FloorsRequired
	policy.Opaque = opaque
	config := signguard.Config{Signer: keyOf(walletLabel), RPC: w.chain.RPC(), Policy: policy}
	guard, err := signguard.New(w.t.Context(), config)
	w.check(err)
	return guard
}

func signOnly(t testing.TB, guard *signguard.Guard, r signguard.Request) []signguard.Outcome {
	t.Helper()
	r.SignOnly = true
	r.Intent.Floors = true
	proposal, err := guard.Propose(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	receipt, err := guard.Execute(t.Context(), proposal.ID)
	if err != nil {
		t.Fatal(err)
	}
	return receipt.Outcomes
}

func TestTwentySwapsSignedTogetherAllLand(t *testing.T) {
	for name, prepare := range map[string]func(w *world, bought guardtest.Mint){
		"no accounts": func(*world, guardtest.Mint) {},
		"empty accounts": func(w *world, bought guardtest.Mint) {
			w.run(bought.CreateAccount(w.wallet, w.wallet), wrappedSOL.CreateAccount(w.wallet, w.wallet))
		},
		"wrapped SOL": func(w *world, _ guardtest.Mint) { w.run(wrap(w.wallet, sol)...) },
		"tokens trickle in": func(w *world, bought guardtest.Mint) {
			w.give(bought, w.wallet, 0)
			w.chain.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
				if call.Method == "simulateTransaction" {
					w.chain.MintTo(bought, w.wallet, 1)
				}
				return next(call)
			})
		},
		"lamports at their addresses": func(w *world, bought guardtest.Mint) {
			w.chain.Fund(bought.Account(w.wallet), sol/1000)
			w.chain.Fund(wrappedSOL.Account(w.wallet), sol/1000)
		},
	} {
		for _, isToken2022 := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				w := newLighthouseWorld(t)
				pool := newSOLPool(w, guardtest.MintOptions{Token2022: isToken2022})
				prepare(w, pool.a)
				landTwentySwaps(w, pool)
			})
		}
	}
}

// landTwentySwaps signs them all before it sends any, and sends the last one first.
func landTwentySwaps(w *world, pool dammPool) {
	guard := w.requiringGuard(signguard.OpaqueRefuse)
	var signed []*solana.Transaction
	for n := range uint64(20) {
		o := fairSwap(w, pool, wrappedSOL, pool.a, sol/100+n)
		tx, err := guard.Sign(w.t.Context(), w.compile(o), w.request(o).intent())
		w.check(err)
		if !hasNotes(must(tx.MarshalBinary())) {
			w.t.Fatal("the floors are not relative")
		}
		signed = append(signed, tx)
	}
	for i, tx := range slices.Backward(signed) {
		if _, err := w.chain.Send(tx); err != nil {
			w.t.Errorf("swap %d: %v", i, err)
		}
	}
	if w.chain.Account(lighthouse.NotesOf(w.wallet).Address) != nil {
		w.t.Error("the notes are left open")
	}
}

// untilTheGuardWaits returns a context that ends once the guard asks what has become of an earlier signature.
func (w *world) untilTheGuardWaits() context.Context {
	ctx, cancel := context.WithCancel(w.t.Context())
	w.t.Cleanup(cancel)
	w.chain.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "getSignatureStatuses" {
			cancel()
		}
		return next(call)
	})
	return ctx
}

func TestAnAllowanceDoesNotBreakTheFloorsOfASwapInFlight(t *testing.T) {
	w := newLighthouseWorld(t)
	pool := newPlainDammPool(w)
	account := w.give(pool.a, w.wallet, token)
	allowance := []signguard.Exception{{Kind: simulate.ControlDelegate, Account: account, Holder: w.maker, Max: 1}}
	policy := policyFor(relativeFloors, request{Spend: amounts{pool.a.Address: 1}, Controls: allowance})
	policy.Floors = signguard.FloorsWherePossible
	yes := signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) { return true, nil })
	config := signguard.Config{Signer: keyOf(walletLabel), RPC: w.chain.RPC(), Policy: policy, Approver: yes}
	guard := must(signguard.New(t.Context(), config))
	o := fairSwap(w, pool, wrappedSOL, pool.a, sol)
	swap := must(guard.Sign(t.Context(), w.compile(o), w.request(o).intent()))

	ctx := w.untilTheGuardWaits()
	approve := w.compile(offer{does: []solana.Instruction{pool.a.Approve(w.wallet, w.maker, 1)}})
	signed, err := guard.Sign(ctx, approve, signguard.Intent{Controls: allowance})
	if ctx.Err() == nil {
		w.check(err)
		must(w.chain.Send(signed))
	}
	_, err = w.chain.Send(swap)
	w.check(err)
}

// Moving SOL into one of the wallet's token accounts is no spend. A program that is in flight must not get it there.
func TestNothingIsStashedWithinReachOfAProgramInFlight(t *testing.T) {
	const withdrawExcess = byte(38)
	w := newLighthouseWorld(t)
	mint := w.mint("token", guardtest.MintOptions{})
	account := w.give(mint, w.wallet, token)
	trigger := w.address("trigger")
	theft := call(mint.Program, pack(withdrawExcess), writable(account), writable(w.stranger), signer(w.wallet))
	guard := w.requiringGuard(signguard.OpaqueAllow)
	sign := func(ctx context.Context, does ...solana.Instruction) (*solana.Transaction, error) {
		return guard.Sign(ctx, w.compile(offer{does: does}), signguard.Intent{Floors: true})
	}
	thief := must(sign(t.Context(), guardtest.RelayIf(trigger, theft)))

	ctx := w.untilTheGuardWaits()
	stash, err := sign(ctx, mint.CreateAccount(w.wallet, w.wallet), guardtest.Transfer(w.wallet, account, 10*sol))
	if ctx.Err() == nil {
		w.check(err)
		must(w.chain.Send(stash))
	}
	w.chain.Fund(trigger, sol)
	before := w.chain.Balance(w.stranger)
	_, _ = w.chain.Send(thief) // it may fail; the damage is what counts
	if gain := w.chain.Balance(w.stranger) - before; gain > 0 {
		t.Errorf("%d lamports were stolen", gain)
	}
}

// Each purchase of the batch takes more once it is signed. Together they may take only what the intent has to spare.
func TestABatchSharesItsSlack(t *testing.T) {
	const price, spare = sol / 10, 3_000_000
	for name, c := range map[string]struct {
		extra    uint64
		isTrade  bool // the intent binds a price, which each purchase makes worse for the next
		landings int
	}{
		"a third each":           {extra: spare/3 - 1000, landings: 3},
		"more than a third each": {extra: spare/3 + 1000},
		"only the price moves":   {isTrade: true, landings: 3},
	} {
		w := newLighthouseWorld(t)
		pool := newPlainDammPool(w)
		trigger := w.address("trigger")
		r := signguard.Request{Intent: signguard.Intent{Spend: amounts{signguard.SOL: spare}, Receive: amounts{}}}
		for n := range uint64(3) {
			o := fairSwap(w, pool, wrappedSOL, pool.a, price+n)
			o.does = append(o.does, guardtest.RelayIf(trigger, guardtest.Transfer(w.wallet, w.stranger, c.extra)))
			r.Transactions = append(r.Transactions, w.compile(o))
			r.Intent.Spend[signguard.SOL] += price + n
			if c.isTrade {
				r.Intent.Receive[pool.a.Address] += o.receive[pool.a.Address]
			}
		}
		outcomes := signOnly(t, w.requiringGuard(signguard.OpaqueAllow), r)
		w.chain.Fund(trigger, sol)
		landed := 0
		for _, outcome := range outcomes {
			if _, err := w.chain.Send(outcome.Transaction); err == nil {
				landed++
			}
		}
		if landed != c.landings {
			t.Errorf("%s: %d landed, want %d", name, landed, c.landings)
		}
	}
}

// Each purchase of the batch is simulated with the lamports that only the first to land gets.
func TestABatchDoesNotCountOnLamportsAtAnAddress(t *testing.T) {
	const price, found = sol / 10, sol / 100
	for spend, passes := range map[uint64]bool{3*price + 3: true, 3*price + 2: false} {
		w := newLighthouseWorld(t)
		pool := newPlainDammPool(w)
		w.chain.Fund(wrappedSOL.Account(w.wallet), found)
		intent := signguard.Intent{Spend: amounts{signguard.SOL: spend}, Floors: true}
		r := signguard.Request{Intent: intent, SignOnly: true}
		for n := range uint64(3) {
			r.Transactions = append(r.Transactions, w.compile(fairSwap(w, pool, wrappedSOL, pool.a, price+n)))
		}
		guard := w.requiringGuard(signguard.OpaqueRefuse)
		if !passes {
			if _, err := guard.Propose(t.Context(), r); err == nil {
				t.Error("a batch that spends more than its intent was proposed")
			}
			continue
		}
		for _, outcome := range signOnly(t, guard, r) {
			must(w.chain.Send(outcome.Transaction))
		}
	}
}

func TestRelativeFloorsGuardTheRentOfOldAccounts(t *testing.T) {
	const withdrawExcess = byte(38)
	for _, steals := range []bool{false, true} {
		w := newLighthouseWorld(t)
		mint := w.mint("token", guardtest.MintOptions{})
		account := w.give(mint, w.wallet, token)
		w.chain.Fund(account, sol/10)
		trigger := w.address("trigger")
		theft := call(mint.Program, pack(withdrawExcess), writable(account), writable(w.stranger), signer(w.wallet))
		tx := w.compile(offer{does: []solana.Instruction{guardtest.RelayIf(trigger, theft)}})
		signed, err := w.requiringGuard(signguard.OpaqueAllow).Sign(t.Context(), tx, signguard.Intent{Floors: true})
		w.check(err)
		if steals {
			w.chain.Fund(trigger, sol)
		}
		if _, err := w.chain.Send(signed); (err != nil) != steals {
			t.Errorf("with a theft %v: %v", steals, err)
		}
	}
}

// signCase signs a case of the catalogue, with relative floors where they fit.
func signCase(t *testing.T, chain *guardtest.Chain, c *guardtest.Case) signguard.Outcome {
	intent := signguard.Intent{Spend: c.Spend, Receive: c.Receive, To: c.To}
	for _, x := range c.Controls {
		exception := signguard.Exception{Kind: simulate.ControlKind(x.Kind), Account: x.Account, Holder: x.Holder}
		exception.Max = noLimit
		intent.Controls = append(intent.Controls, exception)
	}
	policy := signguard.Policy{
		MaxSpend: c.Spend, Controls: intent.Controls, DurableNonce: c.DurableNonce,
		TipAccounts: c.TipAccounts, MaxTip: c.TipLimit, Floors: signguard.FloorsWherePossible, RelativeFloors: true,
	}
	for _, id := range c.Programs {
		policy.Programs = append(policy.Programs, signguard.Program{ID: id})
	}
	yes := signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) { return true, nil })
	config := signguard.Config{Signer: c.Wallet, RPC: chain.RPC(), Policy: policy, Approver: yes}
	request := signguard.Request{Transactions: []*solana.Transaction{c.Tx}, Intent: intent, CoSigners: c.CoSigners}
	return signOnly(t, must(signguard.New(t.Context(), config)), request)[0]
}

func isRelative(outcome signguard.Outcome, wallet solana.PrivateKey) bool {
	return outcome.Transaction.Message.AccountKeys.Contains(lighthouse.NotesOf(wallet.PublicKey()).Address)
}

func TestTheHonestCatalogueLandsWithRelativeFloors(t *testing.T) {
	chain := newLighthouseWorld(t).chain
	relative := 0
	for _, s := range guardtest.Honest() {
		t.Run(s.Name, func(t *testing.T) {
			c := s.Build(chain)
			outcome := signCase(t, chain, c)
			if _, err := chain.Send(outcome.Transaction); err != nil || c.Damaged() {
				t.Errorf("damage %v, and %v", c.Damaged(), err)
			}
			if isRelative(outcome, c.Wallet) {
				relative++
			} else {
				t.Log("not relative; with stock floors:", outcome.Floors)
			}
		})
	}
	all := len(guardtest.Honest())
	t.Logf("%d of %d have relative floors", relative, all)
	if relative < all*2/3 {
		t.Error("that is too few")
	}
}

func TestRelativeFloorsStopAllThatStockOnesDo(t *testing.T) {
	chain := newLighthouseWorld(t).chain
	for _, s := range guardtest.LateHostile() {
		t.Run(s.Name, func(t *testing.T) {
			c := s.Build(chain)
			outcome := signCase(t, chain, c)
			c.Arm()
			_, _ = chain.Send(outcome.Transaction) // it may fail; the damage is what counts
			isClaimed := slices.ContainsFunc(outcome.Bounds, func(b signguard.Bound) bool {
				return b.Enforced && string(b.Kind) == s.Attacks && (b.Asset == c.Asset || b.Asset.IsZero())
			})
			if c.Damaged() && (isClaimed || !s.Gap) {
				t.Errorf("damage under %+v", outcome.Bounds)
			}
		})
	}
}
