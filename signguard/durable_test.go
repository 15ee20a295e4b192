package signguard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/simulate"
)

// An errand is what a replica in a process of its own is to do.
type errand struct {
	Ledger, URL string
	Key         []byte
	Policy      signguard.Policy
	Execute     []string
	DieAt       int64 // the ledger update, counted before and after each commit
}

func TestMain(m *testing.M) {
	if os.Getenv("SIGNSAFE_REPLICA") == "" {
		defer pgtest.RemoveShared()
		m.Run()
		return
	}
	var e errand
	must(0, json.NewDecoder(os.Stdin).Decode(&e))
	ctx := context.Background()
	store := &mortalLedger{Ledger: must(ledger.Open(ctx, configsafe.NewSecret(e.Ledger))), dieAt: e.DieAt}
	guard := must(signguard.New(ctx, signguard.Config{Signer: solana.PrivateKey(e.Key), RPC: simulate.NewClient(e.URL), Policy: e.Policy, Ledger: store}))
	for _, id := range e.Execute {
		receipt, err := guard.Execute(ctx, id)
		if refusal, ok := errors.AsType[*signguard.Refusal](err); ok {
			fmt.Println(id, refusal.Violations[0].Code)
		} else {
			fmt.Println(id, must(receipt, err).Status)
		}
	}
}

type mortalLedger struct {
	signguard.Ledger
	dieAt int64
	steps atomic.Int64
}

func (l *mortalLedger) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	age := func() {
		if l.steps.Add(1) == l.dieAt {
			_ = must(os.FindProcess(os.Getpid())).Kill()
			select {}
		}
	}
	defer age()
	return l.Ledger.Update(ctx, func(tx signguard.LedgerTx) error { defer age(); return fn(tx) })
}

// replica runs an errand in another process, and returns its lines and whether it lived.
func (d *desk) replica(e errand) (lines []string, lived bool) {
	e.URL, e.Key, e.Policy = d.node.URL(), d.key, d.config.Policy
	cmd := exec.CommandContext(d.t.Context(), os.Args[0])
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "SIGNSAFE_REPLICA=1"), bytes.NewReader(must(json.Marshal(e))), os.Stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() > 0 {
		d.t.Errorf("a replica failed: %v", err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n"), err == nil
}

func onLedger(t testing.TB, location string) func(*signguard.Config) {
	store, err := ledger.Open(t.Context(), configsafe.NewSecret(location))
	noError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return func(c *signguard.Config) { c.Ledger = store }
}

func newSQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "state", "ledger.db") }

// onDurableLedgers runs a test with a source of fresh ledgers of each kind.
func onDurableLedgers(t *testing.T, test func(t *testing.T, fresh func() string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, func() string { return newSQLite(t) }) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, pgtest.Shared(t)) })
}

func TestEightProcessesRaceForOneBudget(t *testing.T) {
	onDurableLedgers(t, func(t *testing.T, fresh func() string) {
		const each, fits, proposed = sol / 10, 5, 12
		chain := guardtest.New(t)
		for _, floors := range []signguard.FloorMode{signguard.FloorsOff, signguard.FloorsRequired} {
			location := fresh()
			d := newDesk(t, chain, onLedger(t, location), withBudget((fits+1)*(each+fee)-1), func(c *signguard.Config) { c.Policy.Floors = floors })
			var ids []string
			for range proposed {
				ids = append(ids, d.propose(d.relayed(guardtest.NewAddress(), each)).ID)
			}
			said := make([][]string, 8)
			together(8, func(i int) {
				said[i], _ = d.replica(errand{Ledger: location, Execute: slices.Concat(ids[i/2:], ids[:i/2])})
			})
			all := slices.Concat(said...)
			landed := slices.DeleteFunc(slices.Clone(all), func(line string) bool { return !strings.HasSuffix(line, " landed") })
			if slices.Sort(landed); len(all) != 8*proposed || len(landed) != fits || len(slices.Compact(landed)) != fits {
				t.Fatalf("floors %q:\n%s", floors, strings.Join(all, "\n"))
			}
			equal(t, "left the wallet", 10*sol-chain.Balance(d.Wallet()), fits*(each+fee))
			equal(t, "used", d.used(), fits*(each+fee))
			noError(t, d.admin.Verify(t.Context(), ""))
		}
	})
}

func TestAKillAtEveryStep(t *testing.T) {
	onDurableLedgers(t, func(t *testing.T, fresh func() string) {
		chain, location, ctx := guardtest.New(t), fresh(), t.Context()
		shared, outcomes := onLedger(t, location), map[signguard.Status]int{}
		for step, lived := 1, false; !lived; step++ {
			d, to := newDesk(t, chain, shared, withFloors), guardtest.NewAddress()
			r := d.relayed(to, sol/2)
			r.Intent = spend(sol)
			p := d.propose(r)
			d.node.Intercept(on("sendTransaction", func(reply *guardtest.Reply) {
				recorded := slices.ContainsFunc(d.records(), func(r signguard.Record) bool {
					return r.Event == signguard.EventSigned && r.Signatures[0].String() == fmt.Sprint(reply.Result)
				})
				if !recorded || d.used() == 0 {
					t.Errorf("step %d: a signature is out without its record and reservation", step)
				}
			}))
			_, lived = d.replica(errand{Ledger: location, Execute: []string{p.ID}, DieAt: int64(step)})
			if spent := 10*sol - chain.Balance(d.Wallet()); d.used() < spent {
				t.Fatalf("step %d: %d left, and %d is reserved", step, spent, d.used())
			}

			chain.ExpireBlockhashes()
			d.clock.skip(time.Minute)
			noError(t, errors.Join(d.Settle(ctx), d.admin.Verify(ctx, "")))
			equal(t, "used after step "+strconv.Itoa(step), d.used(), 10*sol-chain.Balance(d.Wallet()))
			status := must(d.Status(ctx, p.ID)).Status
			equal(t, "landed", status == signguard.StatusLanded, chain.Balance(to) > 0)
			outcomes[status]++
			equal(t, "the next payment", d.run(d.relayed(to, sol/4)).Status, signguard.StatusLanded)
		}
		if len(outcomes) != 3 || min(outcomes[signguard.StatusPending], outcomes[signguard.StatusFailed], outcomes[signguard.StatusLanded]) < 2 {
			t.Errorf("the kills did not reach every step: %v", outcomes)
		}
	})
}

func TestALostDatabase(t *testing.T) {
	t.Parallel()
	server, to, ctx := pgtest.Start(t), guardtest.NewAddress(), t.Context()
	d := newDesk(t, guardtest.New(t), onLedger(t, server.NewDatabase()))
	r := d.payment(to, sol/2)
	r.Intent = spend(sol)
	receipt := d.run(r, signguard.OnProgress(func(signguard.Outcome) { server.Stop() }))
	equal(t, "status", receipt.Status, signguard.StatusLanded)
	if signed, err := d.Sign(ctx, d.pay(to, sol), spend(sol)); signed != nil || !strings.Contains(err.Error(), "ledger") || strings.Contains(err.Error(), server.Password) {
		t.Fatal(signed, err)
	}
	server.Restart()
	equal(t, "reserved", d.used(), sol+fee)
	noError(t, d.Settle(ctx))
	equal(t, "settled", d.used(), sol/2+fee)
}
