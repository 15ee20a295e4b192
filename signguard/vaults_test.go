package signguard_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/record"
)

// These amounts are in base units of a hotWallet's token.
const (
	coldBalance   = 1000
	coldAllowance = 100
	tokenCap      = 30
	tokenBudget   = 50
)

// A hotWallet is a desk that holds no tokens itself, and is the delegate of a cold wallet that its policy lists.
// Its first budget is for the token, and its second for SOL.
type hotWallet struct {
	*desk
	mint guardtest.Mint
	cold solana.PrivateKey
	// vault is the cold wallet's address. The friend has a token account.
	vault, friend solana.PublicKey
}

func newHotWallet(t *testing.T, chain *guardtest.Chain, adjust ...func(*signguard.Config)) *hotWallet {
	h := &hotWallet{mint: chain.NewMint(guardtest.MintOptions{}), cold: chain.NewWallet(sol)}
	h.vault = h.cold.PublicKey()
	h.friend = guardtest.NewAddress()
	listVault := func(c *signguard.Config) {
		c.Policy.Vaults = []solana.PublicKey{h.vault}
		c.Policy.MaxSpend[h.mint.Address] = tokenCap
		c.Policy.Approval.Unattended[h.mint.Address] = tokenCap
		budget := signguard.Budget{Asset: h.mint.Address, Max: tokenBudget, Window: time.Hour}
		c.Policy.Budgets = slices.Insert(c.Policy.Budgets, 0, budget)
	}
	h.desk = newDesk(t, chain, slices.Insert(adjust, 0, listVault)...)
	chain.MintTo(h.mint, h.vault, coldBalance)
	chain.MintTo(h.mint, h.Wallet(), 0)
	chain.MintTo(h.mint, h.friend, 0)
	chain.Setup(h.mint.Approve(h.vault, h.Wallet(), coldAllowance))
	return h
}

// draw pays an owner out of the cold wallet's account, on the hot wallet's signature.
func (h *hotWallet) draw(to solana.PublicKey, n uint64) solana.Instruction {
	return moveTokens(h.mint, h.mint.Account(h.vault), h.mint.Account(to), h.Wallet(), n)
}

func (h *hotWallet) spending(n uint64) signguard.Intent {
	return signguard.Intent{Spend: tokens(h.mint, n)}
}

func (h *hotWallet) holds(owner solana.PublicKey) uint64 {
	return h.chain.TokenBalance(h.mint.Address, owner)
}

func (h *hotWallet) usedSOL() uint64 { return must(h.Budgets(h.t.Context(), ""))[1].Used }

func (h *hotWallet) request(intent signguard.Intent, does ...solana.Instruction) signguard.Request {
	return signguard.Request{Transactions: []*solana.Transaction{h.tx(does...)}, Intent: intent}
}

// lands requires the guard to send the instructions, and to find afterwards that they kept to the intent.
func (h *hotWallet) lands(intent signguard.Intent, does ...solana.Instruction) signguard.Outcome {
	h.t.Helper()
	outcome := h.run(h.request(intent, does...)).Outcomes[0]
	equal(h.t, "status", outcome.Status, signguard.StatusLanded)
	if len(outcome.Violations) > 0 {
		h.t.Fatalf("it landed with violations: %v", outcome.Violations)
	}
	return outcome
}

func (h *hotWallet) refuses(code signguard.Code, in signguard.Intent, does ...solana.Instruction) signguard.Violation {
	h.t.Helper()
	return refused(h.t, second(h.Sign(h.t.Context(), h.tx(does...), in)), code)
}

func onBothNodes(t *testing.T, test func(*testing.T, *hotWallet), adjust ...func(*signguard.Config)) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		t.Run(kind.String(), func(t *testing.T) {
			h := newHotWallet(t, chain, adjust...)
			h.node.SetKind(kind)
			test(t, h)
		})
	}
}

func TestWhatLeavesAVaultIsSpend(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		for name, does := range map[string][]solana.Instruction{
			"a payment":            {h.draw(h.friend, 20)},
			"a hidden payment":     {guardtest.Relay(h.draw(h.friend, 20))},
			"a top-up, passed on":  {h.draw(h.Wallet(), 90), h.mint.Transfer(h.Wallet(), h.friend, 20)},
			"a burn by a delegate": {burnTokens(h.mint, h.mint.Account(h.vault), h.Wallet(), 20)},
		} {
			equal(t, name, h.refuses(signguard.CodeSpendExceeded, h.spending(19), does...).Actual, 20)
		}
		h.refuses(signguard.CodeCapExceeded, h.spending(tokenCap+1), h.draw(h.friend, tokenCap+1))

		toAnother := h.spending(20)
		toAnother.To = []solana.PublicKey{guardtest.NewAddress()}
		stray := h.refuses(signguard.CodeRecipientNotAllowed, toAnother, h.draw(h.friend, 20))
		equal(t, "payee", stray.Account, h.friend)

		h.lands(h.spending(tokenCap), h.draw(h.friend, 20))
		equal(t, "used", h.used(), 20)
		equal(t, "what the friend got", h.holds(h.friend), 20)
	})
}

func TestAVaultAndTheWalletShareABudget(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		h.chain.MintTo(h.mint, h.Wallet(), 40)
		h.lands(h.spending(30), h.draw(h.friend, 30))
		h.lands(h.spending(20), h.mint.Transfer(h.Wallet(), h.friend, 20))
		equal(t, "used", h.used(), tokenBudget)
		h.refuses(signguard.CodeBudgetExceeded, h.spending(1), h.draw(h.friend, 1))
		h.refuses(signguard.CodeBudgetExceeded, h.spending(1), h.mint.Transfer(h.Wallet(), h.friend, 1))
	})
}

func TestMovingValueToOrFromAVaultIsNoSpend(t *testing.T) {
	onlyPaysAnother := func(c *signguard.Config) { c.Policy.Recipients = []solana.PublicKey{guardtest.NewAddress()} }
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		wrappedAccount := h.chain.MintTo(wrapped, h.vault, 0)
		moves := []solana.Instruction{
			h.draw(h.Wallet(), coldAllowance),
			h.mint.Transfer(h.Wallet(), h.vault, 60),
			guardtest.Transfer(h.Wallet(), h.vault, 6*sol),
			// This one names no token program, so the node lists no token balances for it.
			guardtest.Transfer(h.Wallet(), wrappedAccount, 3*sol),
			h.chain.NewMint(guardtest.MintOptions{}).CreateAccount(h.Wallet(), h.vault),
		}
		for _, move := range moves {
			h.lands(signguard.Intent{}, move)
		}
		equal(t, "the wallet's tokens", h.holds(h.Wallet()), 40)
		equal(t, "tokens used", h.used(), 0)
		equal(t, "SOL used", h.usedSOL(), uint64(len(moves))*fee)
	}, onlyPaysAnother, withFloors)
}

func TestAVaultCountsOnceHoweverOftenItIsListed(t *testing.T) {
	t.Parallel()
	h := newHotWallet(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Vaults = append(c.Policy.Vaults, c.Policy.Vaults[0])
	})
	h.lands(signguard.Intent{Spend: lamports(sol)},
		guardtest.Transfer(h.Wallet(), h.vault, sol), guardtest.Transfer(h.Wallet(), h.friend, sol))
	equal(t, "SOL used", h.usedSOL(), sol+fee)
}

func TestPayingIntoAVaultsSharedAccountIsSpend(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		h.chain.MintTo(h.mint, h.Wallet(), 20)
		shared := h.chain.NewTokenAccount(h.mint, h.vault, 0)
		h.chain.Setup(approveOn(h.mint, shared, h.friend, h.vault, 500))
		deposit := moveTokens(h.mint, h.mint.Account(h.Wallet()), shared, h.Wallet(), 20)
		equal(t, "spend", h.refuses(signguard.CodeSpendExceeded, signguard.Intent{}, deposit).Actual, 20)
	})
}

func TestOnlyWhatComesFromOutsideMeetsReceive(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		seller := guardtest.NewVault()
		h.chain.MintTo(h.mint, seller.Address, 500)
		price := guardtest.Transfer(h.Wallet(), seller.Address, sol)
		deliver := func(n uint64) solana.Instruction {
			return seller.Relay(h.mint.Transfer(seller.Address, h.vault, n))
		}
		purchase := signguard.Intent{Spend: lamports(sol), Receive: tokens(h.mint, 70)}

		h.refuses(signguard.CodeReceiveShort, signguard.Intent{Receive: purchase.Receive}, h.draw(h.Wallet(), 70))
		h.refuses(signguard.CodeReceiveShort, purchase, price, guardtest.Relay(h.draw(h.Wallet(), 70)))
		short := h.refuses(signguard.CodeReceiveShort, purchase, price, deliver(69), h.draw(h.Wallet(), 70))
		equal(t, "what arrives", short.Actual, 69)

		h.lands(purchase, price, deliver(70))
		equal(t, "the vault's tokens", h.holds(h.vault), coldBalance+70)
	})
}

func isEnforced(t *testing.T, bounds []record.Bound, kind record.BoundKind, asset solana.PublicKey) bool {
	t.Helper()
	i := slices.IndexFunc(bounds, func(b record.Bound) bool { return b.Kind == kind && b.Asset == asset })
	if i < 0 {
		t.Fatalf("there is no %s bound for %s in %v", kind, asset, bounds)
	}
	return bounds[i].Enforced
}

func TestFloorsHoldThePriceOfWhatAVaultPaysFor(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		goods, seller, trigger := h.chain.NewMint(guardtest.MintOptions{}), guardtest.NewVault(), guardtest.NewAddress()
		h.chain.MintTo(goods, seller.Address, 500)
		h.chain.MintTo(goods, h.Wallet(), 0)
		delivery := guardtest.RelayUnless(trigger, seller.Relay(goods.Transfer(seller.Address, h.Wallet(), 7)))
		purchase := h.spending(20)
		purchase.Receive = tokens(goods, 7)
		purchase.Floors = true

		bounds := h.lands(purchase, h.draw(h.friend, 20), delivery).Bounds
		equal(t, "the price is enforced", isEnforced(t, bounds, record.BoundReceive, goods.Address), true)
		equal(t, "the spend is enforced", isEnforced(t, bounds, record.BoundSpend, h.mint.Address), false)

		signed := must(h.Sign(t.Context(), h.tx(h.draw(h.friend, 19), delivery), purchase))
		h.chain.Fund(trigger, sol)
		equal(t, "it lands with no delivery", second(h.chain.Send(signed)) == nil, false)
		equal(t, "the vault's tokens", h.holds(h.vault), coldBalance-20)
	}, withFloors)
}

func TestRequiredFloorsRefuseToTouchAVault(t *testing.T) {
	t.Parallel()
	h := newHotWallet(t, guardtest.New(t), func(c *signguard.Config) { c.Policy.Floors = signguard.FloorsRequired })
	deposit := guardtest.Transfer(h.Wallet(), h.vault, sol)
	for _, does := range []solana.Instruction{h.draw(h.friend, 20), guardtest.Relay(deposit)} {
		err := second(h.Propose(t.Context(), h.request(h.spending(20), does)))
		if why := refused(t, err, signguard.CodeFloorsUnavailable).Message; !strings.Contains(why, "belongs to a vault") {
			t.Errorf("the refusal doesn't name the vault as its cause: %s", why)
		}
	}
	h.lands(signguard.Intent{Spend: lamports(sol)}, guardtest.Transfer(h.Wallet(), h.friend, sol))
	h.lands(signguard.Intent{}, deposit) // its bytes fix it, so it needs no floor
}

func TestALateTheftFromAVaultIsChargedAndHaltsSigning(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		trigger := guardtest.NewAddress()
		tx := h.tx(h.draw(h.friend, 10), guardtest.RelayIf(trigger, h.draw(h.friend, 90)))
		signed := must(h.Sign(t.Context(), tx, h.spending(10)))
		h.chain.Fund(trigger, sol)
		must(h.chain.Send(signed))
		h.chain.Advance(guardtest.FinalityDepth)
		noError(t, h.Settle(t.Context()))
		equal(t, "used", h.used(), coldAllowance)
		equal(t, "halts", len(must(h.admin.Halts(t.Context()))), 1)
	})
}

func TestASequenceCountsATopUpAndItsPaymentOnce(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		sequence := func(topUp, payment uint64) signguard.Request {
			steps := []*solana.Transaction{
				h.tx(h.draw(h.Wallet(), topUp)), h.tx(h.mint.Transfer(h.Wallet(), h.friend, payment)),
			}
			return signguard.Request{Transactions: steps, Intent: h.spending(20), Sequential: true}
		}
		equal(t, "status", h.run(sequence(20, 20)).Status, signguard.StatusLanded)
		equal(t, "used", h.used(), 20)

		// The payment can't be simulated until the top-up has landed, so it is refused only then.
		payment := h.run(sequence(80, 21)).Outcomes[1]
		equal(t, "status of too large a payment", payment.Status, signguard.StatusNotSent)
		equal(t, "it names the rule", strings.Contains(payment.Error, string(signguard.CodeSpendExceeded)), true)
		equal(t, "the wallet's tokens", h.holds(h.Wallet()), 80)
		equal(t, "what the friend got", h.holds(h.friend), 20)
		equal(t, "used", h.used(), 20)
	}, withFloors)
}

// Neither transaction spends anything in its simulation. Together they empty the wallet.
func TestAVaultsAccountIsNotFilledAndSweptByTwoSignatures(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		account := h.chain.MintTo(wrapped, h.vault, 0)
		h.chain.Setup(handOver(wrapped, account, roleCloser, h.vault, h.Wallet()))
		fill := guardtest.Transfer(h.Wallet(), account, 9*sol)
		sweep := closeTo(wrapped, account, h.friend, h.Wallet())
		rent := signguard.Intent{Spend: lamports(h.chain.Balance(account))}

		both := []*solana.Transaction{h.tx(fill), h.tx(sweep)}
		batch := signguard.Request{Transactions: both, Intent: rent, SignOnly: true}
		refused(t, second(h.Propose(t.Context(), batch)), signguard.CodeUnmeasurable)
		must(h.Sign(t.Context(), h.tx(sweep), rent))
		h.refuses(signguard.CodeUnmeasurable, signguard.Intent{}, fill)
	})
}

// The sponsor pays nothing if the account is there by then, and the wallet's refund to it still leaves.
func TestRentThatASponsorPaysForAVaultIsAtRisk(t *testing.T) {
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		sponsor, rent := h.chain.NewWallet(sol).PublicKey(), h.chain.Rent(tokenAccountSize)
		open := h.chain.NewMint(guardtest.MintOptions{}).CreateAccount(sponsor, h.vault)
		must(h.Sign(t.Context(), h.tx(open, guardtest.Transfer(h.Wallet(), sponsor, rent)), signguard.Intent{}))
		equal(t, "SOL reserved", h.usedSOL(), rent+2*fee)
	})
}

// A multisig's vault signs through its program, and its signature reaches more than it owns.
func TestAVaultsOtherPowersAreSpend(t *testing.T) {
	vault := guardtest.NewVault()
	onBothNodes(t, func(t *testing.T, h *hotWallet) {
		spent := func(does solana.Instruction) uint64 {
			return h.refuses(signguard.CodeSpendExceeded, signguard.Intent{}, vault.Relay(does)).Actual
		}
		savings := must(solana.CreateWithSeed(vault.Address, "savings", solana.SystemProgramID))
		h.chain.Fund(savings, 5*sol)
		bySeed := system.NewTransferWithSeedInstruction(
			sol, "savings", solana.SystemProgramID, savings, vault.Address, h.friend).Build()
		equal(t, "as a base", spent(bySeed), sol)

		const multisigSize, required, members, initialized, transfer = 355, 1, 1, 1, 3
		multisig, data := guardtest.NewAddress(), make([]byte, multisigSize)
		copy(data, append([]byte{required, members, initialized}, vault.Address[:]...))
		h.chain.SetAccount(multisig, guardtest.Account{Lamports: sol, Owner: solana.TokenProgramID, Data: data})
		source := h.chain.MintTo(h.mint, multisig, 20)
		target := h.mint.Account(h.friend)
		asMember := tokenCall(h.mint, withAmount(20, transfer), source, target, multisig, vault.Address)
		equal(t, "as a member", spent(asMember), 20)
	}, func(c *signguard.Config) { c.Policy.Vaults = append(c.Policy.Vaults, vault.Address) })
}

func TestASecondNodeMustAgreeOnWhatAVaultHolds(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	witness := chain.NewNode()
	h := newHotWallet(t, chain, withSecondNode(witness))
	source := h.mint.Account(h.vault)
	does := []solana.Instruction{h.draw(h.friend, 5), guardtest.Transfer(h.Wallet(), h.vault, sol)}
	h.lands(h.spending(5), does...)

	const ownerAt, amountAt = 32, 64
	for name, lie := range map[string]struct {
		about solana.PublicKey
		edit  func(*guardtest.Account)
	}{
		"its SOL":        {h.vault, func(a *guardtest.Account) { a.Lamports++ }},
		"its tokens":     {source, func(a *guardtest.Account) { a.Data[amountAt]++ }},
		"whose they are": {source, func(a *guardtest.Account) { copy(a.Data[ownerAt:], h.friend[:]) }},
	} {
		// The chain holds the lie, and only the second node answers with the truth.
		truth, told := chain.Account(lie.about), chain.Account(lie.about)
		lie.edit(told)
		chain.SetAccount(lie.about, *told)
		witness.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			chain.SetAccount(lie.about, *truth)
			defer chain.SetAccount(lie.about, *told)
			return next(call)
		})
		_, err := h.Sign(t.Context(), h.tx(does...), h.spending(5))
		if err == nil || !strings.Contains(err.Error(), "the wallet holds in account "+lie.about.String()) {
			t.Errorf("a node that lies about %s: %v", name, err)
		}
		witness.Intercept(nil)
		chain.SetAccount(lie.about, *truth)
		chain.Advance(1)
	}
}

// The thief has the hot key and no guard, so only the Token program stands in the way.
func TestTheChainHoldsAThiefToTheAllowance(t *testing.T) {
	t.Parallel()
	const insufficientFunds, notTheOwner = `{"Custom":1}`, `{"Custom":4}`
	const revoke = 5
	h := newHotWallet(t, guardtest.New(t))
	thief, source := h.friend, h.mint.Account(h.vault)
	send := func(does solana.Instruction) error { return second(h.chain.Send(h.tx(does), h.key)) }
	fails := func(what, cause string, does solana.Instruction) {
		t.Helper()
		failure, _ := errors.AsType[*guardtest.TransactionError](send(does))
		if failure == nil || !strings.Contains(string(failure.Cause), cause) {
			t.Errorf("%s: got %v, want %s", what, failure, cause)
		}
	}

	fails("taking more", insufficientFunds, h.draw(thief, coldAllowance+1))
	fails("burning more", insufficientFunds, burnTokens(h.mint, source, h.Wallet(), coldAllowance+1))
	fails("raising the allowance", notTheOwner, approveOn(h.mint, source, thief, h.Wallet(), coldBalance))
	fails("taking the account", notTheOwner, handOver(h.mint, source, roleOwner, h.Wallet(), thief))

	noError(t, send(h.draw(thief, coldAllowance)))
	fails("drawing again", notTheOwner, h.draw(thief, 1))
	equal(t, "the vault's tokens", h.holds(h.vault), coldBalance-coldAllowance)

	h.chain.Setup(h.mint.Approve(h.vault, h.Wallet(), coldAllowance))
	must(h.chain.Send(h.chain.NewTransaction(h.vault, tokenCall(h.mint, []byte{revoke}, source, h.vault)), h.cold))
	fails("drawing once the cold key has revoked", notTheOwner, h.draw(thief, 2))
}
