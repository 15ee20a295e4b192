package signguard_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/ledger"
)

// signsOne returns the error of signing away 1 SOL.
func (d *desk) signsOne() error {
	return second(d.Sign(d.t.Context(), d.pay(guardtest.NewAddress(), sol), spend(sol)))
}

// on returns a new guard with the same wallet, policy and clock, on another ledger.
func (d *desk) on(store signguard.Ledger) *desk {
	other := *d
	other.config.Ledger = store
	other.admin = signguard.NewAdmin(store)
	other.restart()
	return &other
}

// unchecked returns a guard on a copy of the rows in memory, where no checksum is looked at.
func (d *desk) unchecked() *desk {
	other := d.on(signguard.NewMemoryLedger())
	noError(d.t, d.config.Ledger.View(d.t.Context(), func(tx signguard.LedgerTx) error {
		keys, values, err := tx.Scan("", "~", 10_000)
		for i, key := range keys {
			other.setRow(key, values[i])
		}
		return err
	}))
	return other
}

// editRows replaces text in the keys and values of the rows whose keys start with prefix.
func (d *desk) editRows(prefix, old, replacement string) {
	edit := strings.NewReplacer(old, replacement)
	noError(d.t, d.config.Ledger.Update(d.t.Context(), func(tx signguard.LedgerTx) error {
		keys, values, err := tx.Scan(prefix, prefix+"~", 100)
		for i, key := range keys {
			err = errors.Join(err, tx.Delete(key), tx.Put(edit.Replace(key), []byte(edit.Replace(string(values[i])))))
		}
		return err
	}))
}

func stopped(t testing.TB, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "signguard repair") {
		t.Fatalf("got %v, want an error with %q and the remedy", err, cause)
	}
}

// overspent returns a guard that paid 0.1 SOL and then, half an hour later, 1 SOL, of a budget of 1.5 SOL an hour.
// The clock has moved on until the first payment has left the window.
func overspent(t *testing.T, chain *guardtest.Chain, location string) *desk {
	d := newDesk(t, chain, onLedger(t, location), withBudget(3*sol/2))
	d.clock.skip(time.Until(time.Unix(1_900_000_000, 0)))
	d.run(d.payment(guardtest.NewAddress(), sol/10))
	d.clock.skip(30 * time.Minute)
	d.run(d.payment(guardtest.NewAddress(), sol))
	d.clock.skip(40 * time.Minute)
	return d
}

func TestADamagedRowStopsSigning(t *testing.T) {
	onDurableLedgers(t, func(t *testing.T, fresh func() string) {
		chain := guardtest.New(t)
		for name, damage := range map[string]struct{ prefix, old, replacement string }{
			"a total":            {"meter/", `"total":1100010000`, `"total":100010000`},
			"an amount":          {"spent/", "100005000", "900005000"},
			"an amount's second": {"spent/", "/0019000018", "/0019000001"},
		} {
			t.Run(name, func(t *testing.T) {
				d := overspent(t, chain, fresh())
				refused(t, d.signsOne(), signguard.CodeBudgetExceeded)
				noError(t, d.admin.Check(t.Context()))

				d.editRows(damage.prefix, damage.old, damage.replacement)
				noError(t, d.unchecked().signsOne())
				stopped(t, d.signsOne(), damage.prefix)
				d.restart()
				stopped(t, d.signsOne(), damage.prefix)
				stopped(t, second(d.Budgets(t.Context(), "")), damage.prefix)
				stopped(t, d.admin.Check(t.Context()), damage.prefix)
				d.repair()
				d.clock.skip(time.Hour)
				noError(t, d.signsOne())
			})
		}
	})
}

// repair requires that a repair finds damage, leaves none and freezes signing. It then lifts the freeze.
func (d *desk) repair() {
	d.t.Helper()
	ctx := d.t.Context()
	equal(d.t, "found damage", len(must(d.admin.Repair(ctx, "ops"))) > 0, true)
	noError(d.t, errors.Join(d.admin.Check(ctx), d.admin.Verify(ctx, "")))
	refused(d.t, d.signsOne(), signguard.CodeFrozen)
	noError(d.t, d.admin.Unfreeze(ctx, "ops"))
}

func TestARepairCountsATotalAfresh(t *testing.T) {
	t.Parallel()
	d := overspent(t, guardtest.New(t), newSQLite(t))
	d.editRows("meter/", `"total":1100010000`, `"total":100010000`)
	d.repair()
	equal(t, "used", d.used(), sol+fee)
}

func TestALostFreezeStopsSigning(t *testing.T) {
	onDurableLedgers(t, func(t *testing.T, fresh func() string) {
		d := newDesk(t, guardtest.New(t), onLedger(t, fresh()))
		noError(t, d.admin.Freeze(t.Context(), "ops", "a drill"))
		d.editRows("freeze", "freeze", "freezd")
		noError(t, d.unchecked().signsOne())
		const cause = `"freeze" is missing`
		stopped(t, d.signsOne(), cause)
		stopped(t, second(d.SignMessage(t.Context(), []byte(loginText+loginNonce), loginTemplate)), cause)
		stopped(t, second(d.admin.Frozen(t.Context())), cause)
		stopped(t, d.admin.Check(t.Context()), cause)
		d.repair()
		noError(t, d.signsOne())
	})
}

func TestADamagedCountOfBoughtTokensSellsNoSavings(t *testing.T) {
	onDurableLedgers(t, func(t *testing.T, fresh func() string) {
		chain := guardtest.New(t)
		d := newDesk(t, chain, onLedger(t, fresh()), func(c *signguard.Config) { c.Policy.SellBought = true })
		mint := chain.NewMint(guardtest.MintOptions{})
		pool := chain.NewPool(guardtest.WrappedSOL, 100*sol, mint, 100_000)
		chain.MintTo(mint, d.Wallet(), 5000)
		buy := d.payment(d.Wallet(), sol)
		buy.Transactions[0] = d.tx(pool.Swap(d.Wallet(), guardtest.WrappedSOL, sol, 190)...)
		buy.Intent.Receive = signguard.Amounts{mint.Address: 190}
		d.run(buy)
		sell := signguard.Request{Intent: signguard.Intent{Spend: signguard.Amounts{mint.Address: 900}}}
		sell.Transactions = append(sell.Transactions, d.tx(pool.Swap(d.Wallet(), mint, 900, sol/10)...))
		refused(t, second(d.Propose(t.Context(), sell)), signguard.CodeBudgetExceeded)

		d.editRows("bought/", "190", "990")
		d.unchecked().propose(sell)
		stopped(t, second(d.Propose(t.Context(), sell)), "bought/")
		d.repair()
		refused(t, second(d.Propose(t.Context(), sell)), signguard.CodeBudgetExceeded)
	})
}

func TestADamagedAttemptGivesNothingBack(t *testing.T) {
	onDurableLedgers(t, func(t *testing.T, fresh func() string) {
		d := newDesk(t, guardtest.New(t), onLedger(t, fresh()))
		d.run(d.payment(guardtest.NewAddress(), sol))
		noError(t, second(d.Sign(t.Context(), d.pay(guardtest.NewAddress(), sol/10), spend(sol/10))))
		noError(t, d.Settle(t.Context()))
		d.chain.Advance(1000)
		d.clock.skip(time.Minute)

		d.editRows("attempt/", "100005000", "900005000")
		unchecked := d.unchecked()
		noError(t, unchecked.Settle(t.Context()))
		equal(t, "used, unchecked", unchecked.used(), sol/5+fee)
		stopped(t, d.Settle(t.Context()), "attempt/")
		d.repair()
		noError(t, d.Settle(t.Context()))
		equal(t, "used", d.used(), sol+sol/10+2*fee)
	})
}

func TestARunningGuardNoticesALedgerThatGoesBack(t *testing.T) {
	onDurableLedgers(t, func(t *testing.T, fresh func() string) {
		d := overspent(t, guardtest.New(t), fresh())
		noError(t, d.config.Ledger.Update(t.Context(), func(tx signguard.LedgerTx) error {
			keys, _, err := tx.Scan("", "~", 10_000)
			for _, key := range keys {
				err = errors.Join(err, tx.Delete(key))
			}
			return err
		}))
		noError(t, d.unchecked().signsOne())
		stopped(t, d.signsOne(), "gone back")
	})
}

func TestDamageToALedgerFromBeforeSealsStopsSigning(t *testing.T) {
	t.Parallel()
	stored := must(os.ReadFile(filepath.Join("testdata", "ledger", "v1.db")))
	chain := guardtest.New(t)
	for cause, damage := range map[string]struct{ prefix, old, replacement string }{
		"nobody lifted the freeze": {"freeze", "freeze", "freezd"},
		`"meter/`:                  {"meter/", `"total":3`, `"total":1`},
		"amounts that it adds up":  {"spent/", "3000010000", "1000010000"},
	} {
		path := filepath.Join(t.TempDir(), "ledger.db")
		noError(t, os.WriteFile(path, stored, 0o600))
		d := storedDesk(t, chain, path)
		noError(t, d.admin.Check(t.Context()))
		d.editRows(damage.prefix, damage.old, damage.replacement)
		stopped(t, second(d.Propose(t.Context(), d.payment(guardtest.NewAddress(), sol))), cause)
		stopped(t, second(d.Budgets(t.Context(), "")), cause)
		stopped(t, d.admin.Check(t.Context()), cause)
	}
}

// A damaged key in SQLite's index sends searches the wrong way, and so can hide rows that are themselves whole.
func TestNoDamagedKeyInTheFileLetsAGuardSign(t *testing.T) {
	t.Parallel()
	path := newSQLite(t)
	d := overspent(t, guardtest.New(t), path)
	noError(t, d.admin.Freeze(t.Context(), "ops", "a drill"))
	noError(t, d.config.Ledger.(ledger.Store).Close())
	sound := must(os.ReadFile(path))
	hidden := 0
	for _, key := range []string{"_seal", "attempt/", "audit", "expiry/", "freeze", "meter/", "proposal/", "spent/"} {
		for at := range sound {
			if !bytes.HasPrefix(sound[at:], []byte(key)) {
				continue
			}
			for _, bit := range []byte{0x40, 0x80} {
				damaged := bytes.Clone(sound)
				damaged[at] ^= bit
				if d.checkDamagedFile(damaged) {
					hidden++
				}
			}
		}
	}
	if hidden < 3 {
		t.Errorf("only %d of the damaged keys hid the freeze", hidden)
	}
}

// checkDamagedFile requires that the file gives the true freeze and budget, or an error. It reports whether the
// freeze's row was out of sight.
func (d *desk) checkDamagedFile(file []byte) (hidden bool) {
	ctx := d.t.Context()
	path := filepath.Join(d.t.TempDir(), "ledger.db")
	noError(d.t, os.WriteFile(path, file, 0o600))
	store, err := ledger.Open(ctx, configsafe.NewSecret(path))
	if err != nil {
		return false
	}
	defer store.Close()
	other := d.on(store)
	freeze, freezeErr := other.admin.Frozen(ctx)
	budgets, budgetErr := other.Budgets(ctx, "")
	if freezeErr == nil && freeze == nil || budgetErr == nil && budgets[0].Used < sol+fee {
		d.t.Errorf("the freeze is %v, and the budgets are %v", freeze, budgets)
	}
	if errors.Join(freezeErr, budgetErr) != nil && other.admin.Check(ctx) == nil {
		d.t.Errorf("Check misses this: %v", errors.Join(freezeErr, budgetErr))
	}
	err = store.View(ctx, func(tx signguard.LedgerTx) error {
		row, err := tx.Get("freeze")
		hidden = row == nil
		return err
	})
	return hidden && err == nil
}
