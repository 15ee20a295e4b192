package signguard_test

import (
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"
	"github.com/gagliardetto/solana-go/programs/token"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// goingPrice is one lamport a compute unit.
const goingPrice = 1_000_000

func urgent(r signguard.Request) signguard.Request {
	r.PriorityFee = true
	return r
}

func (d *busyDesk) sending(tx *solana.Transaction, n uint64) signguard.Request {
	return urgent(signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: spend(n)})
}

func (d *busyDesk) lastFee() uint64 {
	landed := d.network.Landed()
	return landed[len(landed)-1].Fee
}

func TestAPriorityFeeLandsWhenItIsBusy(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.network.SetCongestion(guardtest.Congestion{Price: goingPrice})
		transfer := guardtest.Transfer(d.Wallet(), d.payee, cent)
		table := d.chain.NewLookupTable(d.payee)
		limit := computebudget.NewSetComputeUnitLimitInstruction(9000).Build()
		for name, build := range map[string]func() *solana.Transaction{
			"plain":       func() *solana.Transaction { return d.tx(transfer) },
			"with floors": func() *solana.Transaction { return d.tx(guardtest.Relay(transfer)) },
			"own limit":   func() *solana.Transaction { return d.tx(limit, transfer) },
			"v1":          func() *solana.Transaction { return d.chain.NewTransactionV1(d.Wallet(), 0, transfer) },
			"a table": func() *solana.Transaction {
				return d.chain.NewTransactionV0(d.Wallet(), []solana.PublicKey{table}, transfer)
			},
		} {
			o := d.land(d.Guard, d.sending(build(), cent))
			equal(t, name+": fee", d.lastFee(), fee+o.PriorityFee)
			equal(t, name+": priority fee", o.PriorityFee, uint64(o.ComputeLimit))
			equal(t, name+": floors", o.Floors, name == "with floors" || name == "a table")
		}
		d.wantLanded(5)
		equal(t, "status, without", d.run(d.payment(d.payee, cent)).Status, signguard.StatusFailed)
	}, func(c *signguard.Config) { c.Policy.MaxPriorityFee = new(cent / 2) })
}

func TestAPriorityFeeIsShownToTheApproverAndKeepsTheApproval(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.network.SetCongestion(guardtest.Congestion{Price: goingPrice})
		for _, r := range []signguard.Request{d.payment(d.payee, 2*sol), d.relayed(d.payee, 2*sol)} {
			p := d.propose(urgent(r))
			if !strings.Contains(p.String(), "a priority fee of up to 0.001 SOL") {
				t.Error(p)
			}
			equal(t, "status", must(d.Execute(t.Context(), p.ID, yes)).Status, signguard.StatusLanded)
		}
	})
}

// withRecentFee makes the node report a price that the network doesn't ask.
func (d *busyDesk) withRecentFee(price uint64) {
	d.node.Intercept(on("getRecentPrioritizationFees", func(r *guardtest.Reply) {
		r.Result = []any{map[string]any{"slot": 1, "prioritizationFee": price}}
	}))
}

func TestAPriorityFeeStaysWithinEveryLimit(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.withRecentFee(1 << 63)
		base := d.config.Policy
		asked := func() signguard.Request {
			r := urgent(d.payment(d.payee, cent))
			r.Intent.Spend = lamports(sol) // the fee must not draw on this
			return r
		}
		closing := func() signguard.Request { // stock programs alone, and yet floors
			wrapped := d.chain.MintTo(guardtest.WrappedSOL, d.Wallet(), cent)
			return d.sending(d.tx(closeAccount(wrapped, d.Wallet())), 0)
		}
		for name, c := range map[string]struct {
			adjust      func(*signguard.Policy)
			request     func() signguard.Request
			least, most uint64
		}{
			"the default ceiling": {func(*signguard.Policy) {}, asked, 999_000, 1_000_000},
			"a ceiling":           {func(p *signguard.Policy) { p.MaxPriorityFee = new(uint64(700)) }, asked, 690, 700},
			"a ceiling of 0":      {func(p *signguard.Policy) { p.MaxPriorityFee = new(uint64(0)) }, asked, 0, 0},
			"the allowance":       {func(p *signguard.Policy) { p.Overhead = new(uint64(fee + 300)) }, asked, 290, 300},
			"floors":              {func(*signguard.Policy) {}, closing, 1, 1_000_000},
			"the budget": {func(p *signguard.Policy) {
				p.Budgets = []signguard.Budget{{Asset: signguard.SOL, Max: d.used() + sol + fee, Window: base.Budgets[0].Window}}
			}, asked, 0, 0},
			"the list of programs": {func(p *signguard.Policy) {
				p.OnlyListedPrograms = true
				p.Programs = []signguard.Program{{ID: solana.SystemProgramID}}
			}, asked, 0, 0},
			"the request": {func(*signguard.Policy) {}, func() signguard.Request { return d.payment(d.payee, 2*cent) }, 0, 0},
		} {
			d.config.Policy = base
			c.adjust(&d.config.Policy)
			d.restart()
			o := d.land(d.Guard, c.request())
			if paid := d.lastFee() - fee; paid != o.PriorityFee || paid < c.least || paid > c.most {
				t.Errorf("%s: it paid %d, and says %d", name, paid, o.PriorityFee)
			}
		}
	})
}

func closeAccount(account, owner solana.PublicKey) solana.Instruction {
	return token.NewCloseAccountInstruction(account, owner, owner, nil).Build()
}

func TestWhereNoPriorityFeeIsAdded(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		d.network.SetFaults(guardtest.Faults{NoFees: true})
		equal(t, "with no fee data", d.land(d.Guard, urgent(d.payment(d.payee, cent))).ComputeLimit, 0)

		d.restart()
		d.network.SetFaults(guardtest.Faults{})
		d.withRecentFee(goingPrice)
		price := computebudget.NewSetComputeUnitPriceInstruction(5).Build()
		own := d.tx(price, guardtest.Transfer(d.Wallet(), d.payee, cent))
		equal(t, "with a price of its own", d.land(d.Guard, d.sending(own, cent)).PriorityFee, 0)

		signOnly := urgent(d.payment(d.payee, cent))
		signOnly.SignOnly = true
		equal(t, "promised, when the caller sends it", d.propose(signOnly).MaxPriorityFee, 0)
		equal(t, "instructions", len(d.run(signOnly).Outcomes[0].Transaction.Message.Instructions), 1)

		all := d.chain.Balance(d.Wallet()) - fee
		equal(t, "when nothing is left for it", d.land(d.Guard, urgent(d.payment(d.payee, all))).PriorityFee, 0)
	}, withBudget(100*sol), func(c *signguard.Config) {
		c.Policy.MaxSpend = lamports(10 * sol)
		c.Policy.Approval.Unattended = lamports(10 * sol)
	})
}

func TestEqualPaymentsThatCannotBeChangedWaitForABlockhash(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		price := computebudget.NewSetComputeUnitPriceInstruction(5).Build()
		together(12, func(int) {
			d.land(d.Guard, d.sending(d.tx(price, guardtest.Transfer(d.Wallet(), d.payee, cent)), cent))
		})
		d.wantLanded(12)

		twice := d.payment(d.payee, cent)
		twice.Transactions = append(twice.Transactions, twice.Transactions[0])
		twice.Intent = spend(2 * cent)
		refused(t, second(try(t.Context(), d.Guard, twice)), signguard.CodeDuplicate)
	})
}
