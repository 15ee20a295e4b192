package signguard_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

const (
	dollar = signguard.Dollar
	cents  = 1e6 // of a price
)

func dollars(n uint64) signguard.Amounts { return signguard.Amounts{signguard.USD: n * dollar} }

// An exchange is a desk whose limits are all in dollars, with SOL at $100, USDC at $1, and a token with no feed.
type exchange struct {
	*desk
	usdc, meme guardtest.Mint
	pool       *guardtest.Pool
}

func newExchange(t *testing.T, adjust ...func(*signguard.Config)) *exchange {
	chain := guardtest.New(t)
	address := solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")
	x := &exchange{
		usdc: chain.NewMint(guardtest.MintOptions{Address: address, Decimals: 6}),
		meme: chain.NewMint(guardtest.MintOptions{Decimals: 6}),
	}
	inDollars := func(c *signguard.Config) {
		c.Policy.MaxSpend = dollars(200)
		c.Policy.Approval.Unattended = dollars(200)
		c.Policy.Budgets = []signguard.Budget{{Asset: signguard.USD, Max: 1000 * dollar, Window: time.Hour}}
	}
	x.desk = newDesk(t, chain, append([]func(*signguard.Config){inDollars}, adjust...)...)
	chain.SetPrice(guardtest.Price{Asset: signguard.SOL, Dollars: 100_00 * cents})
	chain.SetPrice(guardtest.Price{Asset: address, Dollars: 1_00 * cents})
	chain.MintTo(x.usdc, x.Wallet(), 1000*dollar)
	chain.MintTo(x.meme, x.Wallet(), 1000*dollar)
	x.pool = chain.NewPool(guardtest.WrappedSOL, 1000*sol, x.usdc, 100_000*dollar)
	return x
}

func (x *exchange) tokenPayment(m guardtest.Mint, n uint64) signguard.Request {
	to := guardtest.NewAddress()
	x.chain.MintTo(m, to, 0)
	return signguard.Request{
		Transactions: []*solana.Transaction{x.tx(m.Transfer(x.Wallet(), to, n))},
		Intent:       signguard.Intent{Spend: signguard.Amounts{m.Address: n}},
	}
}

// sell gives a SOL for some USDC, and declares no arrival.
func (x *exchange) sell(out uint64, more ...solana.Instruction) signguard.Request {
	tx := x.tx(append(x.pool.Swap(x.Wallet(), guardtest.WrappedSOL, sol, out), more...)...)
	return signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: spend(sol)}
}

func (x *exchange) refuses(r signguard.Request, code signguard.Code) signguard.Violation {
	x.t.Helper()
	return refused(x.t, second(x.Propose(x.t.Context(), r)), code)
}

func withSlippage(c *signguard.Config) {
	c.Policy.MaxSlippage = new(uint16(100))
	c.Policy.Floors = signguard.FloorsWherePossible
}

func TestADollarCapLetsPricedAssetsLeave(t *testing.T) {
	t.Parallel()
	x, to := newExchange(t), guardtest.NewAddress()
	equal(t, "USDC at the cap", x.run(x.tokenPayment(x.usdc, 200*dollar)).Status, signguard.StatusLanded)
	x.refuses(x.tokenPayment(x.usdc, 200*dollar+1), signguard.CodeCapExceeded)
	x.refuses(x.tokenPayment(x.meme, 1), signguard.CodeCapExceeded)

	x.refuses(x.payment(to, 100*sol), signguard.CodeCapExceeded) // though it also fails

	both := x.payment(to, sol)
	both.Intent.Spend[x.usdc.Address] = 101 * dollar
	equal(t, "two assets together", x.refuses(both, signguard.CodeCapExceeded).Actual, 201*dollar)

	x.propose(x.payment(to, 2*sol))
	x.chain.SetPrice(guardtest.Price{Asset: signguard.SOL, Dollars: 100_00 * cents, Confidence: 1_00 * cents})
	equal(t, "the unfavourable end", x.refuses(x.payment(to, 2*sol), signguard.CodeCapExceeded).Actual, 202*dollar)

	x.config.Policy.MaxSpend[signguard.SOL] = sol / 2
	x.config.Policy.MaxSpend[x.meme.Address] = 5
	x.restart()
	equal(t, "the cap in SOL", x.refuses(x.payment(to, sol), signguard.CodeCapExceeded).Asset, signguard.SOL)
	equal(t, "a named token with no feed", x.propose(x.tokenPayment(x.meme, 5)).Approval, signguard.ByHost)

	inIntent := x.payment(to, 1)
	inIntent.Intent.Spend = dollars(1)
	if _, err := x.Propose(t.Context(), inIntent); err == nil || !strings.Contains(err.Error(), "only a policy") {
		t.Errorf("an intent in dollars: %v", err)
	}
}

func TestOnlyASoundPriceIsUsed(t *testing.T) {
	t.Parallel()
	x := newExchange(t)
	good := guardtest.Price{Asset: signguard.SOL, Dollars: 100_00 * cents}
	published := func(change func(*guardtest.Price)) func() {
		return func() {
			p := good
			change(&p)
			x.chain.SetPrice(p)
		}
	}
	altered := func(change func(*guardtest.Account)) func() {
		return func() {
			address := x.chain.SetPrice(good)
			account := x.chain.Account(address)
			change(account)
			x.chain.SetAccount(address, *account)
		}
	}
	for says, spoil := range map[string]func(){
		"seconds old":     published(func(p *guardtest.Price) { p.Time = time.Now().Add(-3 * time.Minute) }),
		"in the future":   published(func(p *guardtest.Price) { p.Time = time.Now().Add(time.Hour) }),
		"uncertain":       published(func(p *guardtest.Price) { p.Confidence = 2_01 * cents }),
		"is out of range": published(func(p *guardtest.Price) { p.Dollars = 0 }),
		"out of range":    published(func(p *guardtest.Price) { p.Dollars = 1 << 63 }),
		"of range":        altered(func(a *guardtest.Account) { a.Data[92] = 0x80 }),
		"no account":      altered(func(a *guardtest.Account) { a.Lamports = 0 }),
		"not a price":     altered(func(a *guardtest.Account) { a.Owner = guardtest.RelayProgramID }),
		"not a price acc": altered(func(a *guardtest.Account) { a.Data[0]++ }),
		"is not a price":  altered(func(a *guardtest.Account) { a.Data = a.Data[:100] }),
		"partly verified": altered(func(a *guardtest.Account) { a.Data[40] = 0 }),
		"another feed":    altered(func(a *guardtest.Account) { a.Data[41]++ }),
	} {
		spoil()
		if v := x.refuses(x.payment(guardtest.NewAddress(), sol), signguard.CodePriceUnavailable); !strings.Contains(v.Message, says) {
			t.Errorf("want %q in: %s", says, v.Message)
		}
	}
	x.refuses(x.tokenPayment(x.usdc, dollar), signguard.CodePriceUnavailable) // the budget counts its fee

	x.config.Policy.Budgets = nil
	x.restart()
	equal(t, "what doesn't depend on it", x.propose(x.tokenPayment(x.usdc, dollar)).Approval, signguard.ByNobody)
	x.config.Policy.MaxSpend = lamports(sol)
	x.restart()
	equal(t, "a threshold with no price", x.propose(x.payment(guardtest.NewAddress(), sol)).Approval, signguard.ByHost)
}

func TestPricesComeFromPythsOwnAccounts(t *testing.T) {
	t.Parallel()
	x := newExchange(t)
	for asset, want := range map[solana.PublicKey]string{
		signguard.SOL:  "7AviUf9nL62mcxNbQGKm4nKDQnPjswo6c5MX4D57HmyE",
		x.usdc.Address: "6HAuqASbHEh4w4REJEUUUCginTLfj1kwCh215ZLtMkrT",
	} {
		equal(t, "the address", x.chain.SetPrice(guardtest.Price{Asset: asset, Dollars: 1_00 * cents}).String(), want)
	}
	feed := strings.Repeat("ab", 32)
	x.chain.SetPrice(guardtest.Price{Feed: feed, Dollars: 50 * cents})
	x.config.Policy.Feeds = map[solana.PublicKey]string{x.meme.Address: "0x" + feed}
	x.restart()
	equal(t, "a feed of the policy's", x.refuses(x.tokenPayment(x.meme, 500*dollar), signguard.CodeCapExceeded).Actual, 250*dollar)
}

func TestThresholdsAndIdentitiesInDollars(t *testing.T) {
	t.Parallel()
	x := newExchange(t, func(c *signguard.Config) {
		c.Policy.Approval.Unattended = dollars(10)
		c.Policy.Approval.OperatorsAbove = dollars(100)
		c.Policy.Approval.Operators = map[string]solana.PublicKey{"ops": guardtest.NewAddress()}
		c.Policy.Identities = map[string]signguard.Identity{"ann": {
			Assets: []solana.PublicKey{signguard.USD}, AnyRecipient: true,
			Budgets: []signguard.Budget{{Asset: signguard.USD, Max: 15 * dollar, Window: time.Hour}},
		}}
	})
	for n, want := range map[uint64]signguard.ApprovalMethod{
		sol / 10: signguard.ByNobody, sol/10 + 1: signguard.ByHost, sol: signguard.ByHost, sol + 1: signguard.ByOperators,
	} {
		equal(t, "who approves", x.propose(x.payment(guardtest.NewAddress(), n)).Approval, want)
	}
	form := x.propose(x.payment(guardtest.NewAddress(), sol/2)).String()
	for _, want := range []string{"worth about $50.00.", "$950.00 would remain", "it can spend $50.00"} {
		if !strings.Contains(form, want) {
			t.Errorf("want %q in:\n%s", want, form)
		}
	}
	asAnn := func() signguard.Request {
		r := x.tokenPayment(x.usdc, 10*dollar)
		r.Identity = "ann"
		return r
	}
	x.run(asAnn())
	x.refuses(asAnn(), signguard.CodeBudgetExceeded)
}

func TestABudgetKeepsThePriceOfTheMoment(t *testing.T) {
	t.Parallel()
	x := newExchange(t)
	r := x.relayed(guardtest.NewAddress(), sol)
	r.Intent.Spend = lamports(2 * sol)
	x.run(r)
	x.chain.SetPrice(guardtest.Price{Asset: signguard.SOL, Dollars: 1_00 * cents})
	noError(t, x.Settle(t.Context()))
	const cost = 100*dollar + fee/10
	equal(t, "what really left, at the old price", x.used(), cost)
	records := x.records()
	equal(t, "the record's dollars", records[len(records)-1].Dollars, cost)
	equal(t, "the record's price", records[len(records)-1].Prices[signguard.SOL].Most(sol), 100*dollar)
}

func TestTheGuardChoosesThePrice(t *testing.T) {
	t.Parallel()
	x := newExchange(t, withSlippage)
	fair := x.propose(x.sell(99 * dollar))
	equal(t, "who approves", fair.Approval, signguard.ByNobody)
	equal(t, "the least to arrive", fair.Preview.Intent.Receive[x.usdc.Address], 99*dollar)
	x.refuses(x.sell(99*dollar-1), signguard.CodeReceiveShort)

	declared := x.sell(50 * dollar)
	declared.Intent.Receive = signguard.Amounts{x.usdc.Address: 50 * dollar}
	x.refuses(declared, signguard.CodeReceiveShort)
	derived := x.sell(50 * dollar)
	derived.Intent = signguard.Intent{FromSimulation: true}
	x.refuses(derived, signguard.CodeReceiveShort)
	nothing := x.sell(0)
	nothing.Intent.Receive = signguard.Amounts{x.meme.Address: 0, x.usdc.Address: 1}
	x.refuses(nothing, signguard.CodeReceiveShort)

	vault := x.pool.Vault
	x.chain.MintTo(x.meme, vault.Address, 100)
	speck := vault.Relay(x.meme.Transfer(vault.Address, x.Wallet(), 1))
	x.refuses(x.sell(dollar, speck), signguard.CodeReceiveShort)
	equal(t, "an unpriced side", x.propose(x.sell(0, speck)).Approval, signguard.ByHost)
	equal(t, "nothing in return", x.propose(x.sell(0)).Approval, signguard.ByHost)
	equal(t, "a payment", x.propose(x.payment(guardtest.NewAddress(), sol)).Approval, signguard.ByNobody)

	x.config.Policy.UnpricedTrades = true
	x.restart()
	equal(t, "an unpriced side that policy allows", x.propose(x.sell(0, speck)).Approval, signguard.ByNobody)
	x.chain.SetPrice(guardtest.Price{Asset: x.usdc.Address, Dollars: 1_00 * cents, Time: time.Now().Add(-time.Hour)})
	x.refuses(x.sell(dollar), signguard.CodePriceUnavailable)
}

func TestAToolThatOnlySwapsMakesNoPayment(t *testing.T) {
	t.Parallel()
	x := newExchange(t, withSlippage, func(c *signguard.Config) {
		c.Policy.Tools = map[string]signguard.Narrowing{
			"once":  {Actions: []signguard.Action{signguard.ActionSwap}},
			"twice": {Actions: []signguard.Action{signguard.ActionSwap, signguard.ActionSwap}},
			"none":  {Actions: []signguard.Action{signguard.ActionSwap, simulate.ActionNone}},
		}
	})
	for tool := range x.config.Policy.Tools {
		r := x.payment(guardtest.NewAddress(), sol)
		r.Tool = tool
		x.refuses(r, signguard.CodeReceiveShort)
	}
}

func TestFloorsHoldThePrice(t *testing.T) {
	t.Parallel()
	x, thief := newExchange(t, withSlippage), guardtest.NewAddress()
	x.chain.MintTo(x.usdc, thief, 0)
	x.chain.Fund(thief, sol)
	for name, c := range map[string]struct {
		later solana.Instruction
		lands bool
	}{
		"a little less arrives": {x.usdc.Transfer(x.Wallet(), thief, dollar/10), true},
		"too little arrives":    {x.usdc.Transfer(x.Wallet(), thief, dollar+1), false},
		"the loose intent":      {guardtest.Transfer(x.Wallet(), thief, sol/50), false},
	} {
		trigger := guardtest.NewAddress()
		tx := x.sell(100*dollar, guardtest.RelayIf(trigger, c.later)).Transactions[0]
		signed, err := x.Sign(t.Context(), tx, floored(2*sol))
		noError(t, err)
		x.chain.Fund(trigger, sol)
		_, err = x.chain.Send(signed)
		equal(t, name, err == nil, c.lands)
		x.chain.ExpireBlockhashes()
		noError(t, x.Settle(t.Context()))
	}
}

// A route can cost nothing in its simulation, or nothing of one asset, and take all that was declared when it lands.
func TestWhatATradeWasNotSeenToSpendMayNotLeave(t *testing.T) {
	t.Parallel()
	x, thief := newExchange(t, withSlippage), guardtest.NewAddress()
	vault := x.pool.Vault
	x.chain.MintTo(x.meme, vault.Address, 100)
	x.chain.MintTo(x.meme, thief, 0)
	x.config.Policy.MaxSpend[x.meme.Address] = 5
	x.config.Policy.Approval.Unattended[x.meme.Address] = 5
	x.restart()
	takeSOL := func(trigger solana.PublicKey) *solana.Transaction {
		return x.tx(guardtest.RelayIf(trigger, guardtest.Transfer(x.Wallet(), thief, sol/2)))
	}
	for name, build := range map[string]func(trigger solana.PublicKey) *solana.Transaction{
		"nothing leaves": takeSOL,
		"an unpriced token beside a fair trade": func(trigger solana.PublicKey) *solana.Transaction {
			speck := vault.Relay(x.meme.Transfer(vault.Address, x.Wallet(), 1))
			take := guardtest.RelayIf(trigger, x.meme.Transfer(x.Wallet(), thief, 5))
			return x.sell(100*dollar, speck, take).Transactions[0]
		},
	} {
		trigger, intent := guardtest.NewAddress(), floored(sol)
		intent.Spend[x.meme.Address] = 5
		signed, err := x.Sign(t.Context(), build(trigger), intent)
		noError(t, err)
		x.chain.Fund(trigger, sol)
		if _, err := x.chain.Send(signed); err == nil {
			t.Errorf("%s: it landed", name)
		}
		x.chain.ExpireBlockhashes()
		noError(t, x.Settle(t.Context()))
	}

	trigger := guardtest.NewAddress()
	steps := x.sell(100 * dollar)
	steps.Transactions = append([]*solana.Transaction{takeSOL(trigger)}, steps.Transactions...)
	steps.Sequential = true
	p := x.propose(steps)
	x.config.Rules = []signguard.Rule{func(context.Context, signguard.Review) error {
		x.chain.Fund(trigger, sol) // the host's rules run after the last simulation
		return nil
	}}
	x.restart()
	before := x.chain.Balance(thief)
	_, _ = x.Execute(t.Context(), p.ID) // only what the thief gets matters
	equal(t, "what an earlier step of a sequence lets leave", x.chain.Balance(thief), before)
}

func TestANarrowCapInDollarsBoundsAnAllowance(t *testing.T) {
	t.Parallel()
	holder := guardtest.NewAddress()
	powers := []signguard.Exception{{Kind: simulate.ControlDelegate, AnyAccount: true, Holder: holder, Max: 99 * dollar}}
	x := newExchange(t, func(c *signguard.Config) {
		c.Policy.Controls = powers
		c.Policy.Tools = map[string]signguard.Narrowing{"small": {MaxSpend: dollars(10)}}
	})
	allow := func(n uint64) signguard.Request {
		return signguard.Request{
			Tool: "small", Intent: signguard.Intent{Controls: powers},
			Transactions: []*solana.Transaction{x.tx(x.usdc.Approve(x.Wallet(), holder, n))},
		}
	}
	x.propose(allow(10 * dollar))
	equal(t, "the cap", x.refuses(allow(10*dollar+1), signguard.CodeCapExceeded).Asset, signguard.USD)
}

func TestABudgetOfLosses(t *testing.T) {
	t.Parallel()
	x := newExchange(t, withSlippage, func(c *signguard.Config) {
		losses := signguard.Budget{Asset: signguard.USDLost, Max: 5 * dollar, Window: time.Hour}
		c.Policy.Budgets = append([]signguard.Budget{losses}, c.Policy.Budgets...)
	})
	x.chain.Fund(x.Wallet(), 10*sol)
	const feeInDollars = fee / 10
	for range 6 {
		x.run(x.sell(99*dollar + dollar/2))
	}
	equal(t, "what six trades lost", x.used(), 6*(dollar/2+feeInDollars))
	x.run(x.sell(150 * dollar))
	equal(t, "a gain gives nothing back", x.used(), 6*(dollar/2+feeInDollars))

	x.refuses(x.payment(guardtest.NewAddress(), sol/10), signguard.CodeBudgetExceeded)
	unfloored := x.sell(100 * dollar)
	unfloored.SignOnly = true
	x.refuses(unfloored, signguard.CodeBudgetExceeded)

	x.run(x.sell(100 * dollar))
	x.run(x.sell(100 * dollar))
	equal(t, "the turnover", x.refuses(x.sell(100*dollar), signguard.CodeBudgetExceeded).Asset, signguard.USD)
}

func withLosses(c *signguard.Config) {
	losses := signguard.Budget{Asset: signguard.USDLost, Max: 500 * dollar, Window: time.Hour}
	c.Policy.Budgets = append([]signguard.Budget{losses}, c.Policy.Budgets...)
	c.Policy.Floors = signguard.FloorsWherePossible
}

func TestWhatWasTheWalletsAlreadyOffsetsNoLoss(t *testing.T) {
	t.Parallel()
	x, holder := newExchange(t, withLosses), guardtest.NewAddress()
	position := guardtest.NewVault()
	x.chain.MintTo(x.usdc, position.Address, 200*dollar)
	payout := position.Relay(x.usdc.Transfer(position.Address, x.Wallet(), 99*dollar))
	data := must(payout.Data())
	draw := solana.NewInstruction(payout.ProgramID(), append(payout.Accounts(), solana.Meta(x.Wallet()).SIGNER()), data)
	text := fmt.Sprintf("profile relay\ntitle Relay\naddress %s\ninstruction out\nprefix %x\naction withdraw\ndraws\n",
		guardtest.RelayProgramID, data[:8])
	powers := []signguard.Exception{{Kind: simulate.ControlDelegate, AnyAccount: true, Holder: holder, Max: 99 * dollar}}
	x.config.Policy.Profiles = []*profile.Profile{must(profile.Parse([]byte(text)))}
	x.config.Policy.Controls = powers
	x.config.Approver = answer(true)
	x.restart()
	const feeInDollars = fee / 10

	trade := x.sell(dollar, draw)
	trade.Intent.Receive = signguard.Amounts{x.usdc.Address: dollar}
	x.run(trade)
	equal(t, "the loss of a SOL for a dollar", x.used(), 99*dollar+feeInDollars)

	intent := signguard.Intent{Controls: powers, Receive: signguard.Amounts{x.usdc.Address: 99 * dollar}, Floors: true}
	_, err := x.Sign(t.Context(), x.tx(draw, x.usdc.Approve(x.Wallet(), holder, 99*dollar)), intent)
	noError(t, err)
	equal(t, "with an allowance beside a withdrawal", x.used(), 2*(99*dollar+feeInDollars))
}

func TestRentIsALossWhenSOLArrives(t *testing.T) {
	t.Parallel()
	x, key := newExchange(t, withLosses), solana.NewWallet().PrivateKey
	const size = 500
	rent := x.chain.Rent(size)
	open := system.NewCreateAccountInstruction(rent, size, guardtest.RelayProgramID, x.Wallet(), key.PublicKey())
	before := x.chain.Balance(x.Wallet())
	swap := x.pool.Swap(x.Wallet(), x.usdc, 100*dollar, sol)
	intent := signguard.Intent{Spend: signguard.Amounts{x.usdc.Address: 100 * dollar}, Receive: lamports(sol / 2)}
	x.run(signguard.Request{
		Transactions: []*solana.Transaction{x.tx(append(swap, open.Build())...)},
		Intent:       intent,
		CoSigners:    []solana.PrivateKey{key},
	})
	gained := x.chain.Balance(x.Wallet()) - before
	equal(t, "the loss", x.used(), 100*dollar-gained/10)
	records := x.records()
	equal(t, "what arrived, before the fee and rent", records[len(records)-1].Arrived[signguard.SOL], sol)
}
