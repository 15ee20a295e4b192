package signguard_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/record"
)

// ownerRole is what a token program's SetAuthority calls the owner.
const ownerRole = 2

func requireFloors(c *signguard.Config) { c.Policy.Floors = signguard.FloorsRequired }

// switchTo makes the deal one in another token, of which both parties have 1,000.
func (x *deal) switchTo(options guardtest.MintOptions) {
	x.token = x.chain.NewMint(options)
	x.chain.MintTo(x.token, x.me, 1000)
	x.chain.MintTo(x.token, x.other, 1000)
	x.config.Policy.MaxSpend[x.token.Address] = 10
	x.restart()
}

// signOnly signs the deal with no leave to add floors, and with all that the policy allows as its intent.
func (x *deal) signOnly(txs ...*solana.Transaction) (*signguard.Receipt, error) {
	intent := signguard.Intent{Spend: x.config.Policy.MaxSpend}
	p, err := x.Propose(x.t.Context(), signguard.Request{Transactions: txs, Intent: intent, SignOnly: true})
	if err != nil {
		return nil, err
	}
	return x.Execute(x.t.Context(), p.ID, yes)
}

func TestFixedTransactionsAreEnforcedWithoutFloors(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, build := range map[string]func(x *deal){
		"SOL": func(x *deal) { x.do(x.payOther(sol / 10)) },
		"a memo and a priority fee": func(x *deal) {
			x.do(x.payOther(1), solana.NewInstruction(solana.MemoProgramID, nil, []byte("invoice 7")))
			x.do(computebudget.NewSetComputeUnitPriceInstruction(1000).Build())
		},
		"a token, to a new account": func(x *deal) {
			payee := guardtest.NewAddress()
			x.do(x.token.CreateAccount(x.me, payee), x.token.Transfer(x.me, payee, 10))
		},
		"Token-2022": func(x *deal) {
			x.switchTo(guardtest.MintOptions{Pausable: true})
			x.do(x.token.Transfer(x.me, x.other, 10))
		},
		"an exchange that both parties sign": func(x *deal) {
			x.switchTo(guardtest.MintOptions{})
			x.do(x.payOther(sol/10), x.token.Transfer(x.other, x.me, 5))
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := newDeal(t, chain, requireFloors)
			build(x)
			outcome := must(x.signOnly(x.tx(x.instructions...))).Outcomes[0]
			equal(t, "instructions", len(outcome.Transaction.Message.Instructions), len(x.instructions))
			if slices.ContainsFunc(outcome.Bounds, func(b signguard.Bound) bool { return !b.Enforced }) {
				t.Errorf("%+v", outcome.Bounds)
			}
			noError(t, second(chain.Send(outcome.Transaction, x.otherKey)))
		})
	}
}

func TestWhatAnotherPartyCanChangeIsNotFixed(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	inToken := func(options guardtest.MintOptions) func(x *deal) {
		return func(x *deal) {
			x.switchTo(options)
			x.do(x.token.Transfer(x.me, x.other, 10))
		}
	}
	for name, build := range map[string]func(x *deal){
		"a program":                 func(x *deal) { x.do(guardtest.Relay(x.payOther(1))) },
		"a transfer fee":            inToken(guardtest.MintOptions{TransferFeeBasisPoints: 1}),
		"a mint that can be closed": inToken(guardtest.MintOptions{CloseAuthority: guardtest.NewAddress()}),
		"a hook, though it is off": func(x *deal) {
			inToken(guardtest.MintOptions{TransferHook: guardtest.RelayProgramID})(x)
			mint := *chain.Account(x.token.Address)
			clear(mint.Data[len(mint.Data)-solana.PublicKeyLength:])
			chain.SetAccount(x.token.Address, mint)
		},
		"a destination that is not associated": func(x *deal) {
			x.do(moveTokens(x.token, x.token.Account(x.me), chain.NewTokenAccount(x.token, x.other, 0), x.me, 10))
		},
		"an associated account that was given away": func(x *deal) {
			chain.Setup(handOver(x.token, x.token.Account(x.other), ownerRole, x.other, guardtest.NewAddress()))
			x.do(x.token.Transfer(x.me, x.other, 10))
		},
		"a source that is not associated": func(x *deal) {
			x.do(moveTokens(x.token, chain.NewTokenAccount(x.token, x.me, 10), x.token.Account(x.other), x.me, 10))
		},
		"another's tokens, by an allowance": func(x *deal) {
			x.switchTo(guardtest.MintOptions{})
			chain.Setup(x.token.Approve(x.other, x.me, 10))
			x.do(moveTokens(x.token, x.token.Account(x.other), x.token.Account(x.me), x.me, 10))
		},
		"into an account that has a delegate": func(x *deal) {
			x.switchTo(guardtest.MintOptions{})
			chain.Setup(x.token.Approve(x.me, x.other, 1))
			x.do(x.token.Transfer(x.other, x.me, 10))
		},
		"wrapped SOL": func(x *deal) {
			chain.MintTo(wrapped, x.me, sol)
			chain.MintTo(wrapped, x.other, 0)
			x.do(wrapped.Transfer(x.me, x.other, 1))
		},
		"SOL into a token account": func(x *deal) { x.do(guardtest.Transfer(x.me, x.token.Account(x.other), 1)) },
		"a close":                  func(x *deal) { x.do(closeTo(x.token, x.token.Account(x.other), x.me, x.other)) },
		"a burn":                   func(x *deal) { x.do(burnTokens(x.token, x.token.Account(x.me), x.me, 1)) },
		"rent from a sponsor": func(x *deal) {
			x.do(chain.NewMint(guardtest.MintOptions{}).CreateAccount(x.other, x.me))
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := newDeal(t, chain, requireFloors)
			build(x)
			refused(t, second(x.signOnly(x.tx(x.instructions...))), signguard.CodeFloorsUnavailable)
		})
	}
	t.Run("a lookup table", func(t *testing.T) {
		x := newDeal(t, chain, requireFloors)
		tx := chain.NewTransactionV0(x.me, []solana.PublicKey{chain.NewLookupTable(x.other)}, x.payOther(1))
		refused(t, second(x.signOnly(tx)), signguard.CodeFloorsUnavailable)
	})
}

func TestAFixedRecipientIsClaimedOnlyWhereItHolds(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, opens := range []bool{false, true} {
		x, heir := newDeal(t, chain, requireFloors), guardtest.NewAddress()
		if opens {
			x.do(x.token.CreateAccount(x.me, x.other))
		}
		x.do(x.token.Transfer(x.me, x.other, 10))
		outcome := must(x.signOnly(x.tx(x.instructions...))).Outcomes[0]
		chain.Setup(handOver(x.token, x.token.Account(x.other), ownerRole, x.other, heir))
		equal(t, "it fails", second(chain.Send(outcome.Transaction)) != nil, opens)
		isClaimed := record.IsEnforced(outcome.Bounds, signguard.BoundRecipients, solana.PublicKey{})
		equal(t, "it was claimed", isClaimed, opens)
	}
}

func TestAFixedPaymentReservesTheRentOfAnAccountThatMayBeClosed(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	rent := chain.Rent(tokenAccountSize)
	x := newDeal(t, chain, requireFloors)
	tx := x.tx(x.token.CreateAccount(x.me, x.other), x.token.Transfer(x.me, x.other, 10))
	intent := signguard.Intent{Spend: tokens(x.token, 10)}
	var reserved uint64
	outcome := x.run(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent}, beforeSending(func() {
		reserved = x.used()
		chain.Setup(closeTo(x.token, x.token.Account(x.other), x.other, x.other))
	})).Outcomes[0]
	equal(t, "reserved", reserved, fee+rent)
	equal(t, "floors", outcome.Floors, false)
	equal(t, "violations", len(outcome.Violations), 0)
	equal(t, "left", 10*sol-chain.Balance(x.me), fee+rent)
	equal(t, "used", x.used(), fee+rent)
}

// onlyOverhead lets no SOL leave but this much for fees and rent.
func onlyOverhead(overhead uint64) func(*signguard.Config) {
	return func(c *signguard.Config) {
		c.Policy.Overhead = &overhead
		delete(c.Policy.MaxSpend, signguard.SOL)
	}
}

func TestAPaymentWithNoRoomForThatRentIsNotFixed(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	needed := fee + chain.Rent(tokenAccountSize)
	for overhead, wantsFloors := range map[uint64]bool{needed: false, needed - 1: true} {
		x := newDeal(t, chain, requireFloors, onlyOverhead(overhead))
		tx := x.tx(x.token.CreateAccount(x.me, x.other), x.token.Transfer(x.me, x.other, 10))
		request := signguard.Request{
			Transactions: []*solana.Transaction{tx}, Intent: signguard.Intent{Spend: tokens(x.token, 10)},
		}
		equal(t, "floors", x.run(request).Outcomes[0].Floors, wantsFloors)
	}
}

func TestAFixedBatchMustHaveRoomForAllItsRent(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	needed := 2 * (fee + chain.Rent(tokenAccountSize))
	for _, overhead := range []uint64{needed, needed - 1} {
		x := newDeal(t, chain, requireFloors, onlyOverhead(overhead))
		var batch []*solana.Transaction
		for range 2 {
			payee := guardtest.NewAddress()
			chain.MintTo(x.token, payee, 0)
			batch = append(batch, x.tx(x.token.CreateAccount(x.me, payee), x.token.Transfer(x.me, payee, 5)))
		}
		_, err := x.signOnly(batch...)
		if overhead == needed {
			noError(t, err)
		} else {
			refused(t, err, signguard.CodeFloorsUnavailable)
		}
	}
}

func TestAFixedPaymentIsSimulatedOnceAndSentAsItIs(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), requireFloors)
	p := d.propose(d.payment(guardtest.NewAddress(), sol))
	simulations := 0
	d.node.Intercept(on("simulateTransaction", func(*guardtest.Reply) { simulations++ }))
	outcome := must(d.Execute(t.Context(), p.ID)).Outcomes[0]
	equal(t, "status", outcome.Status, signguard.StatusLanded)
	equal(t, "floors", outcome.Floors, false)
	equal(t, "simulations", simulations, 1)
}

func TestFixedTokenPaymentsPassWhoeverPaysAndOpens(t *testing.T) {
	t.Parallel()
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		chain := guardtest.New(t, guardtest.WithKind(kind))
		for combination := range 16 {
			has := func(bit int) bool { return combination>>bit&1 == 1 }
			isToken2022, isSponsored, opens, isNew := has(0), has(1), has(2), has(3)
			if isNew && !opens {
				continue
			}
			x, payee := newDeal(t, chain, requireFloors), guardtest.NewAddress()
			x.switchTo(guardtest.MintOptions{Token2022: isToken2022, FreezeAuthority: guardtest.NewAddress()})
			payer := x.me
			if isSponsored {
				payer = x.other
			}
			if !isNew {
				chain.MintTo(x.token, payee, 0)
			}
			if opens {
				x.do(x.token.CreateAccount(payer, payee))
			}
			x.do(computebudget.NewSetComputeUnitPriceInstruction(1).Build(), x.token.Transfer(x.me, payee, 10))
			outcome := must(x.signOnly(chain.NewTransaction(payer, x.instructions...))).Outcomes[0]
			noError(t, second(chain.Send(outcome.Transaction, x.otherKey)))
			equal(t, "paid", chain.TokenBalance(x.token.Address, payee), 10)
		}
	}
}

// simulatesInstead makes a node answer with the simulation of another transaction, and add an inner call to the first
// instruction.
func simulatesInstead(tx *solana.Transaction, inner solana.Instruction) guardtest.Hook {
	return func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method != "simulateTransaction" {
			return next(call)
		}
		call.Params[0] = must(json.Marshal(tx.MustToBase64()))
		reply := next(call)
		made := map[string]any{
			"programId": inner.ProgramID(), "data": base58.Encode(must(inner.Data())), "stackHeight": 2,
			"accounts": solana.AccountMetaSlice(inner.Accounts()).GetKeys(),
		}
		reply.Value()["innerInstructions"] = []any{map[string]any{"index": 0, "instructions": []any{made}}}
		return reply
	}
}

func TestAFixedPaymentCannotBeHiddenByTheNode(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, excuse := range map[string]func(x *deal) solana.Instruction{
		"a refund":            func(x *deal) solana.Instruction { return guardtest.Transfer(x.other, x.me, 5*sol-1) },
		"a close of anything": func(x *deal) solana.Instruction { return closeTo(x.token, x.other, x.me, x.other) },
	} {
		t.Run(name, func(t *testing.T) {
			x := newDeal(t, chain, requireFloors)
			x.node.Intercept(simulatesInstead(x.tx(x.payOther(1)), excuse(x)))
			if _, err := x.Sign(t.Context(), x.tx(x.payOther(5*sol)), spend(1)); err == nil {
				t.Error("5 SOL were signed away for an intent of 1 lamport")
			}
		})
	}
}

func TestFloorsAddNoClaimOnAFixedRecipient(t *testing.T) {
	t.Parallel()
	x := newDeal(t, guardtest.New(t), requireFloors)
	outcome := x.run(signguard.Request{
		Transactions: []*solana.Transaction{x.tx(x.token.Transfer(x.me, x.other, 10))},
		Intent:       signguard.Intent{Spend: tokens(x.token, 10), Floors: true}, SignOnly: true,
	}).Outcomes[0]
	equal(t, "floors", outcome.Floors, true)
	equal(t, "claimed", record.IsEnforced(outcome.Bounds, signguard.BoundRecipients, solana.PublicKey{}), false)
}

func TestAFixedBatchCannotPayRentWithWhatItSpendsLater(t *testing.T) {
	t.Parallel()
	x := newDeal(t, guardtest.New(t), withFloors, func(c *signguard.Config) { c.Policy.Overhead = new(uint64(2 * fee)) })
	opening := x.tx(x.token.CreateAccount(x.me, x.other), x.token.Transfer(x.me, x.other, 10))
	outcome := must(x.signOnly(opening, x.tx(x.payOther(sol/10)))).Outcomes[0]
	equal(t, "claimed", record.IsEnforced(outcome.Bounds, signguard.BoundSpend, signguard.SOL), false)
}

func TestAFixedPaymentGetsItsFloorsWhileTokensTrickleIn(t *testing.T) {
	t.Parallel()
	x := newDeal(t, guardtest.New(t), requireFloors)
	tx := x.tx(x.token.Transfer(x.me, x.other, 10))
	x.node.Intercept(onFlooredSimulation(tx, func(bool) { x.chain.MintTo(x.token, x.me, 1) }))
	signed := must(x.Sign(t.Context(), tx, signguard.Intent{Spend: tokens(x.token, 10), Floors: true}))
	equal(t, "it has floors", len(signed.Message.Instructions) > 1, true)
	noError(t, second(x.chain.Send(signed)))
}
