package signguard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// padded returns a transaction of exactly size bytes, filled up with a memo.
func padded(d *desk, size int, instructions ...solana.Instruction) *solana.Transaction {
	with := func(length int) *solana.Transaction {
		memo := solana.NewInstruction(solana.MemoProgramID, nil, []byte(strings.Repeat("m", length)))
		return d.tx(append(instructions, memo)...)
	}
	const long = 128 // its length takes two bytes from here on
	return with(long + size - len(must(with(long).MarshalBinary())))
}

func TestAProgramThatATableLoadsAsWritableStillGetsItsFloor(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, program := range []solana.PublicKey{solana.SystemProgramID, solana.TokenProgramID} {
		for _, floors := range []signguard.FloorMode{signguard.FloorsOff, signguard.FloorsWherePossible} {
			x, trigger := newDeal(t, chain, func(c *signguard.Config) { c.Policy.Floors = floors }), guardtest.NewAddress()
			theft := x.payOther(9 * sol)
			if program == solana.TokenProgramID {
				theft = x.token.Transfer(x.me, x.other, 900)
			}
			ix := guardtest.RelayIf(trigger, theft)
			ix.Accounts()[0].IsWritable = true // the program that the relay calls
			tx := chain.NewTransactionV0(x.me, []solana.PublicKey{chain.NewLookupTable(trigger, program, x.other)}, ix)
			equal(t, "the table loads it as writable", slices.Contains(tx.Message.AddressTableLookups[0].WritableIndexes, 1), true)

			signed := must(x.Sign(t.Context(), tx, floored(0)))
			chain.Fund(trigger, sol)
			_, _ = chain.Send(signed) // it may fail; the loss is what counts
			lamports, units := x.worth()
			equal(t, fmt.Sprintf("robbed through %s with floors %q", program, floors), lamports < 2*sol || units < 1000, floors == signguard.FloorsOff)
		}
	}
}

func TestWhenRoomIsShortTheBoundMostAtRiskIsKept(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, c := range map[string]struct {
		room               int
		drain              bool // the program is given what it needs to take SOL, and does so in place of a sandwich
		harmless, enforced bool
	}{
		"room for no floor":      {room: 0},
		"room for the amount":    {room: 16, harmless: true},
		"room for one floor":     {room: 30, harmless: true, enforced: true},
		"a program that can pay": {room: 30, drain: true, harmless: true},
	} {
		t.Run(name, func(t *testing.T) {
			x, trigger, vault := newDeal(t, chain, withFloors), guardtest.NewAddress(), guardtest.NewVault()
			chain.MintTo(x.token, vault.Address, 1000)
			deliver := vault.Relay(x.token.Transfer(vault.Address, x.me, 70))
			x.do(x.payOther(sol/10), guardtest.RelayUnless(trigger, deliver))
			if c.drain {
				x.instructions = []solana.Instruction{x.payOther(sol / 10), deliver, guardtest.RelayIf(trigger, x.payOther(9*sol))}
			}
			receipt := x.run(signguard.Request{
				Transactions: []*solana.Transaction{padded(x.desk, 1232-c.room, x.instructions...)},
				Intent:       signguard.Intent{Spend: lamports(sol / 10), Receive: tokens(x.token, 70)},
			}, beforeSending(func() { chain.Fund(trigger, sol) }))
			equal(t, "harmless", chain.Balance(x.me) == 10*sol-fee, c.harmless)
			receive := signguard.Bound{Kind: signguard.BoundReceive, Asset: x.token.Address, Enforced: true}
			equal(t, "the arrival is called enforced", slices.Contains(receipt.Outcomes[0].Bounds, receive), c.enforced)
		})
	}
}

func TestFloorsThatChangeWhatATransactionDoesAreRefused(t *testing.T) {
	t.Parallel()
	x, vault := newDeal(t, guardtest.New(t), withFloors), guardtest.NewVault()
	x.chain.MintTo(x.token, vault.Address, 1000)
	x.do(x.payOther(sol/10), guardtest.RelayIfLast(vault.Relay(x.token.Transfer(vault.Address, x.me, 1))))
	v := refused(t, second(x.Sign(t.Context(), x.tx(x.instructions...), floored(sol/10))), signguard.CodeFloorsUnavailable)
	equal(t, "the cause is named", strings.Contains(v.Message, "when other instructions follow"), true)

	bought := func(tx *solana.Transaction) uint64 {
		before := x.chain.TokenBalance(x.token.Address, x.me)
		noError(t, second(x.chain.Send(tx, x.key)))
		return x.chain.TokenBalance(x.token.Address, x.me) - before
	}
	equal(t, "bought as it is", bought(must(x.Sign(t.Context(), x.tx(x.instructions...), spend(sol/10)))), 1)
	equal(t, "bought with a floor", bought(x.tx(append(x.instructions, guardtest.Transfer(x.me, x.me, 1))...)), 0)
}

// onFlooredSimulation calls arm around each simulation of a transaction that is longer than tx.
func onFlooredSimulation(tx *solana.Transaction, arm func(on bool)) guardtest.Hook {
	return func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "simulateTransaction" && len(call.Params[0]) > len(must(json.Marshal(tx.MustToBase64()))) {
			arm(true)
			defer arm(false)
		}
		return next(call)
	}
}

func TestFloorsThatChangeOnlyAnAmountOrAnAccountAreRefused(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, change := range map[string]func(a *guardtest.Account){
		"an amount":         func(a *guardtest.Account) { a.Lamports -= sol },
		"another's account": func(a *guardtest.Account) { a.Data[0] ^= 1 },
	} {
		t.Run(name, func(t *testing.T) {
			x, vault, state := newDeal(t, chain, withFloors), guardtest.NewVault(), guardtest.NewAddress()
			source := chain.MintTo(x.token, vault.Address, 0)
			chain.Fund(source, 2*sol)
			chain.SetAccount(state, guardtest.Account{Lamports: 2 * sol, Owner: guardtest.RelayProgramID, Data: []byte{0}})
			tx := x.tx(vault.Relay(excessTo(x.token, source, x.me, vault.Address)), guardtest.Transfer(x.me, state, 0))
			target := map[string]solana.PublicKey{"an amount": source, "another's account": state}[name]
			usual := *chain.Account(target)
			x.node.Intercept(onFlooredSimulation(tx, func(on bool) {
				account := usual
				account.Data = slices.Clone(usual.Data)
				if on {
					change(&account)
				}
				chain.SetAccount(target, account)
			}))
			refused(t, second(x.Sign(t.Context(), tx, floored(0))), signguard.CodeFloorsUnavailable)
			x.node.Intercept(nil)
			noError(t, second(x.Sign(t.Context(), tx, floored(0))))
		})
	}
}

// A deposit after the floors are worked out would leave them too low to enforce the intent.
func TestFloorsThatStopHoldingAreWorkedOutAgain(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, deposits := range []int32{1, 3} {
		d, thief, trigger := newDesk(t, chain, withFloors), guardtest.NewAddress(), guardtest.NewAddress()
		tx := d.tx(guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), thief, sol)))
		var made atomic.Int32
		d.node.Intercept(onFlooredSimulation(tx, func(on bool) {
			if on && made.Add(1) <= deposits {
				chain.Fund(d.Wallet(), sol)
			}
		}))
		signed, err := d.Sign(t.Context(), tx, floored(0))
		if deposits == 3 {
			equal(t, "the cause is named", strings.Contains(refused(t, err, signguard.CodeFloorsUnavailable).Message, "keep changing"), true)
			continue
		}
		noError(t, err)
		chain.Fund(trigger, sol)
		_, _ = chain.Send(signed) // it fails; the loss is what counts
		equal(t, "stolen", chain.Balance(thief), 0)
	}
}

func TestACheckThatLosesItsTurnStartsAgain(t *testing.T) {
	t.Parallel()
	var (
		d      *desk
		checks int
	)
	// While the first check is held up, its lease runs out and another payment lands.
	d = newDesk(t, guardtest.New(t), withFloors, func(c *signguard.Config) {
		c.Rules = []signguard.Rule{func(context.Context, signguard.Review) error {
			checks++
			if checks == 1 {
				d.clock.skip(time.Minute)
				d.run(d.relayed(guardtest.NewAddress(), sol))
			}
			return nil
		}}
	})
	to := guardtest.NewAddress()
	signed := must(d.Sign(t.Context(), d.pay(to, sol), floored(sol)))
	noError(t, second(d.chain.Send(signed))) // a floor from the first check would fail
	equal(t, "paid", d.chain.Balance(to), sol)
}

func TestASecondNodeChecksTokenBalances(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	x := newDeal(t, chain, withSecondNode(chain.NewNode()))
	account := x.token.Account(x.me)
	actual := *chain.Account(account)
	x.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "simulateTransaction" {
			chain.Setup(x.token.Transfer(x.me, x.other, 500))
			defer chain.SetAccount(account, actual)
		}
		return next(call)
	})
	tx, intent := x.tx(x.token.Transfer(x.me, x.other, 10)), signguard.Intent{Spend: tokens(x.token, 10)}
	if _, err := x.Sign(t.Context(), tx, intent); err == nil || !strings.Contains(err.Error(), "500 against 1000") {
		t.Fatal(err)
	}
	x.node.Intercept(nil)
	noError(t, second(x.Sign(t.Context(), tx, intent)))
}
