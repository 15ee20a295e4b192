package signguard_test

import (
	"encoding/json"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestATrickleOfLamportsStopsNoFloorsAndWidensNoneTooFar(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	const trickle = 1000
	for overhead, passes := range map[uint64]bool{fee + trickle: true, fee + trickle - 1: false} {
		d := newDesk(t, chain, requireFloors, func(c *signguard.Config) { c.Policy.Overhead = &overhead })
		thief, trigger := chain.NewWallet(sol).PublicKey(), guardtest.NewAddress()
		tx := d.tx(guardtest.Relay(guardtest.Transfer(d.Wallet(), thief, sol)),
			guardtest.RelayIf(trigger, guardtest.Transfer(d.Wallet(), thief, trickle+1)))
		d.node.Intercept(onFlooredSimulation(tx, func(on bool) {
			if on {
				chain.Fund(d.Wallet(), trickle)
			}
		}))
		signed, err := d.Sign(t.Context(), tx, floored(sol))
		if !passes {
			refused(t, err, signguard.CodeFloorsUnavailable)
			continue
		}
		noError(t, err)
		chain.Fund(trigger, sol)
		equal(t, "a lamport past the allowance fails", second(chain.Send(signed)) != nil, true)
	}
}

// chargesForFloors makes a node take a surcharge, before it runs a transaction that is longer than tx.
func chargesForFloors(d *desk, tx *solana.Transaction, surcharge uint64) guardtest.Hook {
	raised := func(number any) uint64 { return uint64(must(number.(json.Number).Int64())) + surcharge }
	return func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		usual := *d.chain.Account(d.Wallet())
		charged := false
		reply := onFlooredSimulation(tx, func(on bool) {
			account := usual
			if on {
				account.Lamports -= surcharge
				charged = true
			}
			d.chain.SetAccount(d.Wallet(), account)
		})(call, next)
		if value := reply.Value(); charged && value["err"] == nil {
			balances := value["preBalances"].([]any)
			balances[0] = raised(balances[0])
			value["fee"] = raised(value["fee"])
		}
		return reply
	}
}

func TestFloorsTakeTheirFeeFromTheirSimulation(t *testing.T) {
	t.Parallel()
	const surcharge = 1234
	d := newDesk(t, guardtest.New(t), requireFloors)
	tx := d.relayed(guardtest.NewAddress(), sol).Transactions[0]
	d.node.Intercept(chargesForFloors(d, tx, surcharge))
	signed := must(d.Sign(t.Context(), tx, floored(sol)))
	walletFloor := must(guardtest.Transfer(d.Wallet(), d.Wallet(), 9*sol-fee-surcharge).Data())
	equal(t, "the wallet's floor", string(signed.Message.Instructions[1].Data), string(walletFloor))
	equal(t, "reserved", d.used(), sol+fee+surcharge)
}

func TestRentFromBeforeItWasLoweredIsGuardedByFloors(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	const oldRent = 2_039_280
	for _, steals := range []bool{false, true} {
		x := newDeal(t, chain, requireFloors, func(c *signguard.Config) { c.Policy.Overhead = new(uint64(fee)) })
		account, trigger := x.token.Account(x.me), guardtest.NewAddress()
		chain.Fund(account, oldRent-chain.Rent(tokenAccountSize))
		x.do(guardtest.Relay(x.token.Transfer(x.me, x.other, 10)))
		x.do(guardtest.RelayIf(trigger, excessTo(x.token, account, x.other, x.me)))
		tx := x.tx(x.instructions...)
		deposit := sync.OnceFunc(func() { chain.Fund(x.me, sol) }) // so that the floors take a second try
		x.node.Intercept(onFlooredSimulation(tx, func(bool) { deposit() }))
		signed := must(x.Sign(t.Context(), tx, signguard.Intent{Spend: tokens(x.token, 10), Floors: true}))
		if steals {
			chain.Fund(trigger, sol)
		}
		equal(t, "it fails", second(chain.Send(signed)) != nil, steals)
		equal(t, "what the wallet has", chain.Balance(x.me)+chain.Balance(account), 11*sol+oldRent-fee)
	}
}
