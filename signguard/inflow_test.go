package signguard_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// A deal is a transaction with another party, who acts between its signing and its landing.
type deal struct {
	*desk
	me, other solana.PublicKey
	otherKey  solana.PrivateKey
	token     guardtest.Mint // the wallet has 1,000

	instructions, meanwhile []solana.Instruction
	intent                  signguard.Intent
}

// newDeal has a guard that may pay the other party 0.1 SOL or 10 tokens unattended, and nobody else anything.
func newDeal(t *testing.T, chain *guardtest.Chain, adjust ...func(*signguard.Config)) *deal {
	x := &deal{otherKey: chain.NewWallet(50 * sol), token: chain.NewMint(guardtest.MintOptions{})}
	x.other = x.otherKey.PublicKey()
	strict := func(c *signguard.Config) {
		c.Policy.MaxSpend = signguard.Amounts{signguard.SOL: sol / 10, x.token.Address: 10}
		c.Policy.Approval = signguard.Approval{Unattended: c.Policy.MaxSpend, To: []solana.PublicKey{x.other}}
		c.Policy.Budgets[0].Max = 20 * sol
	}
	x.desk = newDesk(t, chain, append([]func(*signguard.Config){strict}, adjust...)...)
	x.me = x.Wallet()
	chain.MintTo(x.token, x.me, 1000)
	chain.MintTo(x.token, x.other, 0)
	return x
}

func (x *deal) do(instructions ...solana.Instruction) {
	x.instructions = append(x.instructions, instructions...)
}

// then is what the other party does once the wallet has signed.
func (x *deal) then(instructions ...solana.Instruction) { x.meanwhile = instructions }

func (x *deal) payOther(n uint64) solana.Instruction { return guardtest.Transfer(x.me, x.other, n) }

// fullAccount returns a wrapped SOL account of the other party's with 9 SOL, which it empties once the wallet has signed.
func (x *deal) fullAccount() solana.PublicKey {
	account := x.chain.NewTokenAccount(wrapped, x.other, 9*sol)
	x.then(moveTokens(wrapped, account, x.chain.MintTo(wrapped, x.other, 0), x.other, 9*sol))
	return account
}

// worth is what the wallet has in its own account and its associated ones.
func (x *deal) worth() (lamports, units uint64) {
	lamports = x.chain.Balance(x.me) + x.chain.Balance(wrapped.Account(x.me))
	return lamports, x.chain.TokenBalance(x.token.Address, x.me)
}

func (x *deal) landUnguarded() {
	x.t.Helper()
	tx := x.tx(x.instructions...)
	x.chain.Setup(x.meanwhile...)
	noError(x.t, second(x.chain.Send(tx, x.key, x.otherKey)))
}

// Each of these costs the wallet nothing in its simulation, and 9 SOL or 900 tokens when it lands.
var revocable = map[string]func(x *deal){
	"an account closed to the wallet": func(x *deal) {
		x.do(closeTo(wrapped, x.fullAccount(), x.me, x.other), x.payOther(9*sol))
	},
	"the same, all through a program": func(x *deal) {
		x.do(guardtest.Relay(closeTo(wrapped, x.fullAccount(), x.me, x.other)), guardtest.Relay(x.payOther(9*sol)))
	},
	"the same, beside a program that does nothing": func(x *deal) {
		idle := guardtest.RelayIf(guardtest.NewAddress(), x.payOther(1))
		x.do(idle, closeTo(wrapped, x.fullAccount(), x.me, x.other), x.payOther(9*sol))
	},
	"an account closed into another, and that to the wallet": func(x *deal) {
		middle := x.chain.NewTokenAccount(wrapped, x.other, 0)
		x.do(closeTo(wrapped, x.fullAccount(), middle, x.other), closeTo(wrapped, middle, x.me, x.other), x.payOther(9*sol))
	},
	"an account closed to the wallet, which closes its own in return": func(x *deal) {
		mine := x.chain.MintTo(wrapped, x.me, 9*sol)
		x.do(closeTo(wrapped, x.fullAccount(), x.me, x.other), closeTo(wrapped, mine, x.other, x.me))
	},
	"all of an account unwrapped": func(x *deal) {
		x.do(unwrapAllTo(x.fullAccount(), x.me, x.other), x.payOther(9*sol))
	},
	"a payment into an account that the wallet then unwraps as its delegate": func(x *deal) {
		account := x.fullAccount()
		x.chain.Setup(approveOn(wrapped, account, x.me, x.other, math.MaxUint64))
		x.do(guardtest.Transfer(x.me, account, 9*sol), unwrapAllTo(account, x.me, x.me))
	},
	"excess lamports": func(x *deal) {
		account := x.token.Account(x.other)
		x.chain.Fund(account, 9*sol)
		x.do(excessTo(x.token, account, x.me, x.other), x.payOther(9*sol))
		x.then(excessTo(x.token, account, x.other, x.other))
	},
	"the excess of a planted account, swept and put back": func(x *deal) {
		account := x.chain.NewTokenAccount(x.token, x.other, 0)
		plant := []solana.Instruction{handOver(x.token, account, roleCloser, x.other, x.other), handOver(x.token, account, roleOwner, x.other, x.me)}
		x.chain.Setup(plant...)
		x.chain.Fund(account, 9*sol)
		x.do(excessTo(x.token, account, x.me, x.me), guardtest.Transfer(x.me, account, 9*sol))
		x.then(append([]solana.Instruction{closeTo(x.token, account, x.other, x.other),
			allocateFor(x.chain, x.token, account, x.other, 0), initialize(x.token, account, x.other)}, plant...)...)
	},
	"the excess of a multisig, swept and put back": func(x *deal) {
		multisig := guardtest.NewAddress()
		x.chain.SetAccount(multisig, guardtest.Account{Lamports: x.chain.Rent(355), Owner: x.token.Program, Data: make([]byte, 355)})
		x.chain.Setup(solana.NewInstruction(x.token.Program, solana.AccountMetaSlice{solana.Meta(multisig).WRITE(), solana.Meta(x.me), solana.Meta(x.other)}, []byte{19, 1}))
		x.chain.Fund(multisig, 9*sol)
		sweep := func(member solana.PublicKey) solana.Instruction {
			return tokenCall(x.token, []byte{38}, multisig, member, multisig, member)
		}
		x.do(sweep(x.me), guardtest.Transfer(x.me, multisig, 9*sol))
		x.then(sweep(x.other))
	},
	"an account handed over": func(x *deal) {
		x.do(handOver(wrapped, x.fullAccount(), roleOwner, x.other, x.me), x.payOther(9*sol))
	},
	"an account of tokens handed over": func(x *deal) {
		account := x.chain.NewTokenAccount(x.token, x.other, 900)
		x.do(handOver(x.token, account, roleOwner, x.other, x.me), x.token.Transfer(x.me, x.other, 900))
		x.then(moveTokens(x.token, account, x.token.Account(x.other), x.other, 900))
	},
	"a funded account opened for the wallet": func(x *deal) {
		account := guardtest.NewAddress()
		x.chain.Setup(allocateFor(x.chain, wrapped, account, x.other, 9*sol))
		x.do(initialize(wrapped, account, x.me), x.payOther(9*sol))
		x.then(initialize(wrapped, account, x.other), closeTo(wrapped, account, x.other, x.other),
			allocateFor(x.chain, wrapped, account, x.other, 0))
	},
	"withheld fees": func(x *deal) {
		m := x.chain.NewMint(guardtest.MintOptions{Authority: x.other, TransferFeeBasisPoints: 1000})
		payer, holder := guardtest.NewAddress(), x.chain.MintTo(m, guardtest.NewAddress(), 0)
		x.token = m
		x.chain.MintTo(m, x.me, 1000)
		x.chain.Setup(moveTokens(m, x.chain.MintTo(m, payer, 9000), holder, payer, 9000))
		collect := func(to solana.PublicKey) solana.Instruction {
			return solana.NewInstruction(m.Program, solana.AccountMetaSlice{
				solana.Meta(m.Address), solana.Meta(to).WRITE(), solana.Meta(x.other).SIGNER(), solana.Meta(holder).WRITE(),
			}, []byte{26, 3, 1})
		}
		x.do(collect(m.Account(x.me)), moveTokens(m, m.Account(x.me), x.chain.MintTo(m, x.other, 0), x.me, 900))
		x.then(collect(m.Account(x.other)))
	},
	"tokens put in an own account that another can close and open again": func(x *deal) {
		account := x.chain.NewTokenAccount(x.token, x.other, 0)
		x.chain.Setup(handOver(x.token, account, roleCloser, x.other, x.other), handOver(x.token, account, roleOwner, x.other, x.me))
		x.do(moveTokens(x.token, x.token.Account(x.me), account, x.me, 900))
		x.then(closeTo(x.token, account, x.other, x.other), allocateFor(x.chain, x.token, account, x.other, 0),
			initialize(x.token, account, x.other))
	},
}

func onBothKinds(t *testing.T, test func(t *testing.T, chain *guardtest.Chain, kind guardtest.NodeKind)) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		t.Run(kind.String(), func(t *testing.T) { test(t, chain, kind) })
	}
}

func TestWhatAnotherPartyCanTakeBackOffsetsNothing(t *testing.T) {
	onBothKinds(t, func(t *testing.T, chain *guardtest.Chain, kind guardtest.NodeKind) {
		for name, build := range revocable {
			t.Run(name, func(t *testing.T) {
				x := newDeal(t, chain)
				x.node.SetKind(kind)
				build(x)
				_, err := x.Sign(t.Context(), x.tx(x.instructions...), signguard.Intent{})
				v := refused(t, err, signguard.CodeSpendExceeded)

				lamportsBefore, unitsBefore := x.worth()
				x.landUnguarded()
				lamportsAfter, unitsAfter := x.worth()
				lost := lamportsBefore - lamportsAfter
				if v.Asset != signguard.SOL {
					lost = unitsBefore - unitsAfter
				}
				if lost < 900 || lost > v.Actual+2*fee || lost < v.Actual/100*99 {
					t.Errorf("the wallet lost %d, and the refusal says that %d can leave", lost, v.Actual)
				}
			})
		}
	})
}

func TestWhatAnotherPartyCanTakeBackMeetsNoReceive(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, build := range map[string]func(x *deal){
		"a sale": func(x *deal) {
			x.intent.Spend = tokens(x.token, 10)
			x.do(closeTo(wrapped, x.fullAccount(), x.me, x.other), x.token.Transfer(x.me, x.other, 10))
		},
		"an account that names the wallet as its closer": func(x *deal) {
			account := x.fullAccount()
			chain.Setup(handOver(wrapped, account, roleCloser, x.other, x.me))
			x.do(closeTo(wrapped, account, x.me, x.me))
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := newDeal(t, chain)
			build(x)
			x.intent.Receive = lamports(9 * sol)
			refused(t, second(x.Sign(t.Context(), x.tx(x.instructions...), x.intent)), signguard.CodeReceiveShort)
			x.landUnguarded()
			if gained := chain.Balance(x.me) - 10*sol; gained > sol/100 {
				t.Errorf("%d arrived", gained)
			}
		})
	}
}

func TestStatedInflowsStillCount(t *testing.T) {
	onBothKinds(t, func(t *testing.T, chain *guardtest.Chain, kind guardtest.NodeKind) {
		for name, build := range map[string]func(x *deal){
			"a refund": func(x *deal) { x.do(guardtest.Transfer(x.other, x.me, 9*sol), x.payOther(9*sol)) },
			"a sale paid through an account that is closed to the wallet": func(x *deal) {
				x.intent = signguard.Intent{Spend: tokens(x.token, 10), Receive: lamports(sol)}
				account := wrapped.Account(x.other)
				x.do(wrapped.CreateAccount(x.other, x.other), guardtest.Transfer(x.other, account, sol),
					closeTo(wrapped, account, x.me, x.other), x.token.Transfer(x.me, x.other, 10))
			},
			"a program's payout through such an account": func(x *deal) {
				vault := guardtest.NewVault()
				chain.MintTo(wrapped, vault.Address, sol)
				x.intent.Receive = lamports(sol)
				x.do(wrapped.CreateAccount(x.me, x.other), vault.Relay(wrapped.Transfer(vault.Address, x.other, sol)),
					closeTo(wrapped, wrapped.Account(x.other), x.me, x.other))
			},
			"a gift beside a declared payment": func(x *deal) {
				x.intent = spend(sol / 10)
				x.do(closeTo(wrapped, x.fullAccount(), x.me, x.other), x.payOther(sol/10))
			},
		} {
			t.Run(name, func(t *testing.T) {
				x := newDeal(t, chain)
				x.node.SetKind(kind)
				build(x)
				signed, err := x.Sign(t.Context(), x.tx(x.instructions...), x.intent)
				noError(t, err)
				noError(t, second(chain.Send(signed, x.otherKey)))
			})
		}
	})
}

// payout makes a program pay the wallet 9 SOL, until the other party says otherwise.
func (x *deal) payout() solana.Instruction {
	vault, trigger := guardtest.NewVault(), guardtest.NewAddress()
	x.chain.Fund(vault.Address, 20*sol)
	x.then(guardtest.Transfer(x.other, trigger, sol))
	return guardtest.RelayUnless(trigger, vault.Relay(guardtest.Transfer(vault.Address, x.me, 9*sol)))
}

func TestLimitsCountWhatWouldLeaveWithoutAPayout(t *testing.T) {
	t.Parallel()
	chain, ctx := guardtest.New(t), t.Context()
	roomy := func(c *signguard.Config) { c.Policy.MaxSpend = lamports(10 * sol) }
	offset := func(adjust ...func(*signguard.Config)) *deal {
		x := newDeal(t, chain, adjust...)
		x.do(x.payout(), x.payOther(9*sol))
		return x
	}
	sign := func(x *deal) error { return second(x.Sign(ctx, x.tx(x.instructions...), x.intent)) }

	x := offset()
	equal(t, "what can leave", refused(t, sign(x), signguard.CodeCapExceeded).Actual, 9*sol)
	x.landUnguarded()
	equal(t, "left unguarded", chain.Balance(x.me), sol-fee)

	refused(t, sign(offset(roomy, withBudget(8*sol))), signguard.CodeBudgetExceeded)
	refused(t, sign(offset(roomy)), signguard.CodeApprovalRequired)
	refused(t, sign(offset(roomy, func(c *signguard.Config) {
		c.Policy.Recipients = []solana.PublicKey{guardtest.NewAddress()}
	})), signguard.CodeRecipientNotAllowed)

	x = offset(roomy)
	p := x.propose(signguard.Request{Transactions: []*solana.Transaction{x.tx(x.instructions...)}, SignOnly: true})
	if form := p.String(); !strings.Contains(form, "up to 9 SOL leaves") || !strings.Contains(form, "9 SOL goes to "+x.other.String()) {
		t.Error(form)
	}
	signed := must(x.Execute(ctx, p.ID, yes)).Outcomes[0].Transaction
	equal(t, "reserved", x.used(), 9*sol+fee)
	chain.Setup(x.meanwhile...)
	noError(t, second(chain.Send(signed)))
	outcome := must(x.Status(ctx, p.ID)).Receipt.Outcomes[0]
	equal(t, "the broken bound", outcome.Violations[0].Code, signguard.CodeSpendExceeded)
	equal(t, "halts, when no more left than was reserved", len(must(x.admin.Halts(ctx))), 0)

	// A floor makes the payout sure.
	x = offset(withFloors)
	x.intent.Floors = true
	signed = must(x.Sign(ctx, x.tx(x.instructions...), x.intent))
	equal(t, "reserved under a floor", x.used(), fee)
	chain.Setup(x.meanwhile...)
	_, _ = chain.Send(signed) // it fails; the balance is what counts
	equal(t, "left under a floor", chain.Balance(x.me), 10*sol-fee)

	// With no room for one, it doesn't.
	x = offset(withFloors)
	x.intent.Floors = true
	refused(t, second(x.Sign(ctx, padded(x.desk, 1230, x.instructions...), x.intent)), signguard.CodeCapExceeded)
}

func TestWhatProgramsTakeCountsWhenFloorsAreWantedAndMissing(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	borrow := func(adjust ...func(*signguard.Config)) error {
		x := newDeal(t, chain, adjust...)
		payout := x.payout()
		return second(x.Sign(t.Context(), x.tx(payout, payout, guardtest.Relay(x.payOther(18*sol))), x.intent))
	}
	noError(t, borrow())
	equal(t, "what can leave", refused(t, borrow(withFloors), signguard.CodeCapExceeded).Actual, 10*sol)
}

func TestRentIsReservedForAccountsThatCanBeClosedFirst(t *testing.T) {
	t.Parallel()
	chain, ctx := guardtest.New(t), t.Context()
	rent := chain.Rent(tokenAccountSize)
	x := newDeal(t, chain)
	payment := x.tx(x.token.CreateAccount(x.me, x.other), x.token.Transfer(x.me, x.other, 10))
	signed := must(x.Sign(ctx, payment, signguard.Intent{Spend: tokens(x.token, 10)}))
	equal(t, "reserved", x.used(), rent+fee)
	chain.Setup(closeTo(x.token, x.token.Account(x.other), x.other, x.other))
	noError(t, second(chain.Send(signed)))
	noError(t, x.Settle(ctx))
	equal(t, "cost", x.used(), rent+fee)
	equal(t, "halts", len(must(x.admin.Halts(ctx))), 0)

	// Past the allowance, the rent of those who are not being paid must fit the cap.
	x = newDeal(t, chain, func(c *signguard.Config) { c.Policy.MaxSpend = nil })
	for range 8 {
		owner := guardtest.NewAddress()
		chain.MintTo(x.token, owner, 0)
		x.do(x.token.CreateAccount(x.me, owner))
	}
	v := refused(t, second(x.Sign(ctx, x.tx(x.instructions...), x.intent)), signguard.CodeCapExceeded)
	equal(t, "what can leave", v.Actual, 8*rent+fee-signguard.DefaultOverhead)
}

func TestAnAccountThatAnotherCanOpenAgainIsNotItsOwners(t *testing.T) {
	t.Parallel()
	chain, friend := guardtest.New(t), guardtest.NewAddress()
	x := newDeal(t, chain)
	account := chain.NewTokenAccount(x.token, x.other, 0)
	chain.Setup(handOver(x.token, account, roleCloser, x.other, x.other), handOver(x.token, account, roleOwner, x.other, friend))
	x.do(moveTokens(x.token, x.token.Account(x.me), account, x.me, 10))
	intent := signguard.Intent{Spend: tokens(x.token, 10), To: []solana.PublicKey{friend}}
	refused(t, second(x.Sign(t.Context(), x.tx(x.instructions...), intent)), signguard.CodeRecipientNotAllowed)

	x.then(closeTo(x.token, account, x.other, x.other), allocateFor(chain, x.token, account, x.other, 0), initialize(x.token, account, x.other))
	x.landUnguarded()
	equal(t, "what the other party got", chain.TokenBalance(x.token.Address, x.other), 10)
}

func TestWhatAnotherPartyCanTakeBackPaysNoRecipient(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, feed := range map[string]func(x *deal, friend solana.PublicKey) solana.Instruction{
		"closed to them": func(x *deal, friend solana.PublicKey) solana.Instruction {
			return closeTo(wrapped, x.fullAccount(), friend, x.other)
		},
		"handed to them": func(x *deal, friend solana.PublicKey) solana.Instruction {
			return handOver(wrapped, x.fullAccount(), roleOwner, x.other, friend)
		},
	} {
		t.Run(name, func(t *testing.T) {
			x, friend := newDeal(t, chain), guardtest.NewAddress()
			x.do(x.payOther(sol/10), guardtest.RelayIf(guardtest.NewAddress(), x.payOther(1)), feed(x, friend))
			intent := signguard.Intent{Spend: lamports(sol / 10), To: []solana.PublicKey{friend}}
			v := refused(t, second(x.Sign(t.Context(), x.tx(x.instructions...), intent)), signguard.CodeRecipientNotAllowed)
			equal(t, "what may go astray", v.Actual, sol/10)
			x.landUnguarded()
			if got := chain.Balance(friend) + chain.TokenBalance(wrapped.Address, friend); got > sol/100 {
				t.Errorf("the friend got %d", got)
			}
		})
	}
}

func TestAnAllowanceThatOnlyASweepUsesUpIsAControlEffect(t *testing.T) {
	t.Parallel()
	x := newDeal(t, guardtest.New(t))
	account := x.chain.MintTo(wrapped, x.me, 9*sol)
	x.do(wrapped.Approve(x.me, x.other, 9*sol), unwrapAllTo(account, x.me, x.other))
	v := refused(t, second(x.Sign(t.Context(), x.tx(x.instructions...), x.intent)), signguard.CodeControlChange)
	equal(t, "the allowance", v.Actual, 9*sol)

	x.then(unwrapAllTo(account, x.me, x.me)) // as another of the wallet's transactions might
	x.landUnguarded()
	x.chain.MintTo(wrapped, x.me, 9*sol)
	x.chain.Setup(moveTokens(wrapped, account, x.chain.MintTo(wrapped, x.other, 0), x.other, 9*sol))
	equal(t, "taken later", x.chain.TokenBalance(wrapped.Address, x.other), 9*sol)
}

// Whoever made an account for the wallet has its key, and so gets what is sent there after it is closed.
func TestAnAddressIsNotFilledAndVacatedByTwoSignatures(t *testing.T) {
	t.Parallel()
	x, ctx := newDeal(t, guardtest.New(t)), t.Context()
	account := x.chain.NewTokenAccount(x.token, x.me, 0)
	fill := must(x.Sign(ctx, x.tx(guardtest.Transfer(x.me, account, 9*sol)), x.intent))
	vacate := x.tx(closeTo(x.token, account, x.me, x.me))
	refused(t, second(x.Sign(ctx, vacate, x.intent)), signguard.CodeUnmeasurable)

	noError(t, second(x.chain.Send(vacate, x.key)))
	noError(t, second(x.chain.Send(fill)))
	equal(t, "the program of the address that got 9 SOL", x.chain.Account(account).Owner, solana.SystemProgramID)
}

func TestAnApprovalThatChangesNothingIsAControlEffect(t *testing.T) {
	onBothKinds(t, func(t *testing.T, chain *guardtest.Chain, kind guardtest.NodeKind) {
		for name, renew := range map[string]func(x *deal) solana.Instruction{
			"the same": func(x *deal) solana.Instruction { return x.token.Approve(x.me, x.other, 100) },
			"lower":    func(x *deal) solana.Instruction { return x.token.Approve(x.me, x.other, 99) },
			"relayed":  func(x *deal) solana.Instruction { return guardtest.Relay(x.token.Approve(x.me, x.other, 100)) },
			"checked": func(x *deal) solana.Instruction {
				return tokenCall(x.token, append(withAmount(100, 13), 0), x.token.Account(x.me), x.token.Address, x.other, x.me)
			},
			"in a batch": func(x *deal) solana.Instruction {
				return tokenCall(x.token, withAmount(100, 255, 3, 9, 4), x.token.Account(x.me), x.other, x.me)
			},
		} {
			t.Run(name, func(t *testing.T) {
				x := newDeal(t, chain)
				x.node.SetKind(kind)
				chain.Setup(x.token.Approve(x.me, x.other, 100))
				x.do(renew(x))
				refused(t, second(x.Sign(t.Context(), x.tx(x.instructions...), x.intent)), signguard.CodeControlChange)

				take := func(n uint64) solana.Instruction {
					return moveTokens(x.token, x.token.Account(x.me), x.token.Account(x.other), x.other, n)
				}
				x.then(take(100))
				x.landUnguarded()
				chain.Setup(take(99))
				equal(t, "taken under an allowance of 100", chain.TokenBalance(x.token.Address, x.other), 199)
			})
		}
	})
}

func TestJudgeOnStoredEffects(t *testing.T) {
	t.Parallel()
	x := newDeal(t, guardtest.New(t))
	request := simulate.Request{Wallet: x.me, Transaction: x.tx(closeTo(wrapped, x.fullAccount(), x.me, x.other), guardtest.Relay(x.payOther(9*sol)))}
	var stored simulate.Effects
	noError(t, json.Unmarshal(must(json.Marshal(must(must(simulate.New(x.node.RPC(), "")).Simulate(t.Context(), request)))), &stored))

	relay := []signguard.Program{{ID: guardtest.RelayProgramID}}
	narrowed := []signguard.Program{{ID: guardtest.RelayProgramID, Instructions: [][]byte{{9}}}}
	codes(t, stored, signguard.Intent{}, signguard.Policy{Programs: relay}, signguard.CodeSpendExceeded)
	for _, policy := range []signguard.Policy{{}, {Programs: narrowed}, {Programs: relay, InnerCalls: true}} {
		policy.MaxSpend = lamports(9 * sol)
		codes(t, stored, spend(9*sol), policy, signguard.CodeProgramNotAllowed)
	}
}
