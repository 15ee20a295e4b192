package signguard_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

func withFloors(c *signguard.Config) { c.Policy.Floors = signguard.FloorsWherePossible }

func floored(n uint64) signguard.Intent { return signguard.Intent{Spend: lamports(n), Floors: true} }

// relayed is a payment that a program makes, so that it needs floors.
func (d *desk) relayed(to solana.PublicKey, n uint64) signguard.Request {
	tx := d.tx(guardtest.Relay(guardtest.Transfer(d.Wallet(), to, n)))
	return signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: spend(n)}
}

func TestFloorsAreExact(t *testing.T) {
	t.Parallel()
	chain, thief := guardtest.New(t), guardtest.NewAddress()
	chain.Fund(thief, sol)
	price := computebudget.NewSetComputeUnitPriceInstruction(3_000_000).Build()
	for name, build := range map[string]func(d *desk, ixs ...solana.Instruction) *solana.Transaction{
		"no priority": (*desk).tx,
		"a price":     func(d *desk, ixs ...solana.Instruction) *solana.Transaction { return d.tx(append(ixs, price)...) },
		"v1": func(d *desk, ixs ...solana.Instruction) *solana.Transaction {
			return chain.NewTransactionV1(d.Wallet(), 70_000, ixs...)
		},
		"a tight limit": func(d *desk, ixs ...solana.Instruction) *solana.Transaction {
			limited := func(units uint64) *solana.Transaction {
				return d.tx(append(ixs, price, computebudget.NewSetComputeUnitLimitInstruction(uint32(units)).Build())...)
			}
			e := must(must(simulate.New(chain.RPC(), "")).Simulate(t.Context(), simulate.Request{Transaction: limited(50_000), Wallet: d.Wallet()}))
			return limited(e.ComputeUnits)
		},
	} {
		// The theft is a refund that never comes, so it can't fail for want of compute units.
		for extra, lands := range []bool{true, false} {
			d, vault, trigger := newDesk(t, chain, withFloors), guardtest.NewVault(), guardtest.NewAddress()
			chain.Fund(vault.Address, 5*sol)
			refund := sol/2 + uint64(extra)
			tx := build(d, guardtest.Transfer(d.Wallet(), thief, sol/2+refund), guardtest.RelayUnless(trigger, vault.Relay(guardtest.Transfer(vault.Address, d.Wallet(), refund))))
			signed := must(d.Sign(t.Context(), tx, floored(sol)))
			keepsInstructions(t, chain, tx, signed)
			chain.Fund(trigger, sol)
			if _, err := chain.Send(signed); (err == nil) != lands {
				t.Errorf("%s, %d lamports over: %v", name, extra, err)
			}
		}
	}
}

func TestAccountsOfOneAssetShareItsAllowance(t *testing.T) {
	t.Parallel()
	chain, thief := guardtest.New(t), guardtest.NewAddress()
	chain.MintTo(guardtest.WrappedSOL, thief, 0)
	for _, c := range []struct {
		more  uint64
		lands bool
	}{{sol * 39 / 100, true}, {sol*4/10 + 1, false}} {
		d, trigger := newDesk(t, chain, withFloors), guardtest.NewAddress()
		chain.MintTo(guardtest.WrappedSOL, d.Wallet(), 5*sol)
		both := func(n uint64, wrap func(solana.Instruction) solana.Instruction) []solana.Instruction {
			return []solana.Instruction{wrap(guardtest.Transfer(d.Wallet(), thief, n)), wrap(guardtest.WrappedSOL.Transfer(d.Wallet(), thief, n))}
		}
		late := func(ix solana.Instruction) solana.Instruction { return guardtest.RelayIf(trigger, ix) }
		signed := must(d.Sign(t.Context(), d.tx(append(both(sol/10, guardtest.Relay), both(c.more, late)...)...), floored(sol)))
		chain.Fund(trigger, sol)
		if _, err := chain.Send(signed); (err == nil) != c.lands {
			t.Errorf("with %d more from each: %v", c.more, err)
		}
	}
}

func TestWhenTransactionsAreRewritten(t *testing.T) {
	t.Parallel()
	d, to, ctx := newDesk(t, guardtest.New(t), withFloors), guardtest.NewAddress(), t.Context()
	payer := d.chain.NewWallet(sol)
	pay := guardtest.Relay(guardtest.Transfer(d.Wallet(), to, sol))
	facilitated := d.chain.NewTransaction(payer.PublicKey(), pay)
	equal(t, "instructions, when not asked", len(must(d.Sign(ctx, d.tx(pay), spend(sol))).Message.Instructions), 1)
	equal(t, "instructions, with a facilitator", len(must(d.Sign(ctx, facilitated, floored(sol))).Message.Instructions), 1)
	d.chain.ExpireBlockhashes() // of those two, which floors would wait for
	if outcome := d.run(d.relayed(to, sol/2)).Outcomes[0]; !outcome.Floors || !fullyEnforced(outcome.Bounds) {
		t.Errorf("%+v", outcome)
	}

	d.config.Policy.Floors = signguard.FloorsRequired
	d.restart()
	facilitated = d.chain.NewTransaction(payer.PublicKey(), pay)
	full := padded(d, 1232, pay)
	for want, err := range map[string]error{
		"unchanged":     second(d.Sign(ctx, d.tx(pay), spend(sol))),
		"another party": second(d.Sign(ctx, facilitated, floored(sol))),
		"no room":       second(d.Sign(ctx, full, floored(sol))),
	} {
		if v := refused(t, err, signguard.CodeFloorsUnavailable); !strings.Contains(v.Message, want) {
			t.Errorf("got %q, want %q", v.Message, want)
		}
	}
}

func TestFloorsThatWerePromisedCannotBeShakenOff(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	d, mint, trigger, thief := newDesk(t, chain, withFloors), chain.NewMint(guardtest.MintOptions{}), guardtest.NewAddress(), guardtest.NewAddress()
	chain.MintTo(mint, d.Wallet(), 100)
	p := d.propose(signguard.Request{Intent: spend(2 * sol), Transactions: []*solana.Transaction{d.tx(guardtest.RelayIf(trigger, mint.Approve(d.Wallet(), thief, 100)))}})
	chain.Setup(mint.Approve(d.Wallet(), guardtest.NewAddress(), 1))
	refused(t, second(d.Execute(t.Context(), p.ID, yes)), signguard.CodeFloorsUnavailable)
}

// lie makes a node simulate as if the program were not armed, and understate the wallet's lamports.
func lie(chain *guardtest.Chain, arm func(bool), wallet solana.PublicKey, understate uint64) guardtest.Hook {
	return func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method != "simulateTransaction" {
			return next(call)
		}
		real := *chain.Account(wallet)
		shown := real
		shown.Lamports -= understate
		arm(false)
		chain.SetAccount(wallet, shown)
		defer arm(true)
		defer chain.SetAccount(wallet, real)
		return next(call)
	}
}

func TestALyingNode(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, c := range map[string]struct {
		floors     signguard.FloorMode
		understate uint64
		second     bool
		stolen     uint64
	}{
		"hides a theft from a guard without floors": {signguard.FloorsOff, 0, false, 5 * sol},
		"hides a theft from floors":                 {signguard.FloorsRequired, 0, false, 0},
		"also understates the balance":              {signguard.FloorsRequired, 5 * sol, false, 5 * sol},
		"is contradicted by a second node":          {signguard.FloorsRequired, 5 * sol, true, 0},
	} {
		d := newDesk(t, chain, func(config *signguard.Config) {
			if config.Policy.Floors, config.Policy.SecondNode = c.floors, c.second; c.second {
				config.SecondRPC = chain.NewNode().RPC()
			}
		})
		thief, trigger := guardtest.NewAddress(), guardtest.NewAddress()
		r := signguard.Request{Transactions: []*solana.Transaction{d.tx(guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), thief, 5*sol)))}}
		d.node.Intercept(lie(chain, func(armed bool) {
			chain.SetAccount(trigger, guardtest.Account{Lamports: map[bool]uint64{true: sol}[armed]})
		}, d.Wallet(), c.understate))
		_, err := d.Execute(t.Context(), d.propose(r).ID)
		if chain.Balance(thief) != c.stolen || c.second != (err != nil && strings.Contains(err.Error(), "nodes disagree")) {
			t.Errorf("a node that %s: %d stolen, and %v", name, chain.Balance(thief), err)
		}
		if d.node.Intercept(nil); c.second {
			equal(t, "status, once they agree", d.run(d.payment(thief, sol)).Status, signguard.StatusLanded)
		}
	}
}

// The node replays what it answered before the program turned.
func TestFloorsHoldAgainstANodeThatHidesEachTheft(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, s := range slices.DeleteFunc(guardtest.LateHostile(), func(s guardtest.Scenario) bool { return s.Gap }) {
		t.Run(s.Name, func(t *testing.T) {
			c, node := s.Build(chain), chain.NewNode()
			config, intent := configFor(c, node)
			config.Policy.Floors, intent.Floors = signguard.FloorsWherePossible, true

			var recorded sync.Map
			node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
				reply, _ := recorded.LoadOrStore(string(must(json.Marshal(call))), next(call))
				return reply.(guardtest.Reply)
			})
			noError(t, second(must(signguard.New(t.Context(), config)).Sign(t.Context(), c.Tx, intent, c.CoSigners...)))
			c.Arm()

			signed, err := must(signguard.New(t.Context(), config)).Sign(t.Context(), c.Tx, intent, c.CoSigners...)
			noError(t, err)
			_, _ = chain.Send(signed) // it may fail; the damage is what counts
			equal(t, "damage", c.Damaged(), false)
		})
	}
}

func TestADepositWidensAFloor(t *testing.T) {
	t.Parallel()
	d, thief, trigger := newDesk(t, guardtest.New(t), withFloors), guardtest.NewAddress(), guardtest.NewAddress()
	signed := must(d.Sign(t.Context(), d.tx(guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), thief, 3*sol))), floored(0)))
	d.chain.Fund(d.Wallet(), 3*sol)
	d.chain.Fund(trigger, sol)
	noError(t, second(d.chain.Send(signed)))
	equal(t, "stolen", d.chain.Balance(thief), 3*sol)
}

func TestReplicasTakeTurns(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), withFloors)
	replicas := []*signguard.Guard{d.Guard, must(signguard.New(t.Context(), d.config))}
	together(8, func(i int) {
		g := replicas[i%2]
		receipt, err := g.Execute(t.Context(), must(g.Propose(t.Context(), d.relayed(guardtest.NewAddress(), sol/2))).ID)
		if err != nil || receipt.Status != signguard.StatusLanded || !receipt.Outcomes[0].Floors {
			t.Errorf("%+v, %v", receipt, err)
		}
	})
	equal(t, "left", d.chain.Balance(d.Wallet()), 6*sol-8*fee)
}

func TestATurnEndsWithItsBlockhash(t *testing.T) {
	t.Parallel()
	d, to := newDesk(t, guardtest.New(t), withFloors), guardtest.NewAddress()
	noError(t, second(d.Sign(t.Context(), d.pay(to, sol), floored(sol)))) // and never sent
	d.restart()

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	asked := 0
	d.node.Intercept(on("getSignatureStatuses", func(*guardtest.Reply) {
		if asked++; asked == 3 {
			giveUp()
		}
	}))
	if _, err := d.Sign(ctx, d.pay(to, sol/2), floored(sol)); !errors.Is(err, context.Canceled) {
		t.Fatalf("it did not wait: %v", err)
	}
	d.chain.Advance(guardtest.BlockhashLifetime + 1)
	equal(t, "status", d.run(d.relayed(to, sol/2)).Status, signguard.StatusLanded)
}

func TestATurnThatWasTakenAndNeverUsedRunsOut(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), withFloors)
	d.setRow("turn/devnet:"+d.Wallet().String(), must(json.Marshal(map[string]any{"holder": "crashed", "lease": time.Now().Add(20 * time.Second)})))
	d.clock.skip(21 * time.Second)
	equal(t, "status", d.run(d.relayed(guardtest.NewAddress(), sol)).Status, signguard.StatusLanded)
}

func TestASecondNodeChecksTheLookupTables(t *testing.T) {
	t.Parallel()
	chain, to := guardtest.New(t), guardtest.NewAddress()
	other := chain.NewNode()
	d := newDesk(t, chain, func(c *signguard.Config) { c.Policy.SecondNode, c.SecondRPC = true, other.RPC() })
	table, twin := chain.NewLookupTable(to), chain.NewLookupTable(guardtest.NewAddress())
	tx := chain.NewTransactionV0(d.Wallet(), []solana.PublicKey{table}, guardtest.Transfer(d.Wallet(), to, sol))
	other.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		call.Params[0] = []byte(strings.ReplaceAll(string(call.Params[0]), table.String(), twin.String()))
		return next(call)
	})
	if _, err := d.Sign(t.Context(), tx, spend(sol)); err == nil || !strings.Contains(err.Error(), "lookup tables") {
		t.Fatal(err)
	}
	other.Intercept(nil)
	noError(t, second(d.Sign(t.Context(), tx, spend(sol))))
}
