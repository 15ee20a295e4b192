package signguard_test

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

const (
	sol = solana.LAMPORTS_PER_SOL
	fee = 5000
)

func lamports(n uint64) signguard.Amounts { return signguard.Amounts{signguard.SOL: n} }

// countingKey is a key that tells whether it was used.
type countingKey struct {
	key   ed25519.PrivateKey
	calls atomic.Int64
}

func (k *countingKey) Public() crypto.PublicKey { return k.key.Public() }

func (k *countingKey) Sign(r io.Reader, message []byte, opts crypto.SignerOpts) ([]byte, error) {
	k.calls.Add(1)
	return k.key.Sign(r, message, opts)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

// refused requires err to be a refusal with code, and returns that violation.
func refused(t testing.TB, err error, code signguard.Code) signguard.Violation {
	t.Helper()
	if refusal, ok := errors.AsType[*signguard.Refusal](err); ok {
		for _, v := range refusal.Violations {
			if v.Code == code {
				return v
			}
		}
	}
	t.Fatalf("got %v, want a refusal with %s", err, code)
	return signguard.Violation{}
}

// second returns the error of a call.
func second[T any](_ T, err error) error { return err }

func answer(yes bool) signguard.Approver {
	return signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) { return yes, nil })
}

// configFor returns a guard's settings and an intent that allow just what a case declares.
func configFor(c *guardtest.Case, node *guardtest.Node) (signguard.Config, signguard.Intent) {
	intent := signguard.Intent{Spend: c.Spend, Receive: c.Receive, To: c.To}
	for _, x := range c.Controls {
		intent.Controls = append(intent.Controls, signguard.Exception{Kind: simulate.ControlKind(x.Kind), Account: x.Account, Holder: x.Holder, Max: math.MaxUint64})
	}
	policy := signguard.Policy{MaxSpend: c.Spend, Controls: intent.Controls, DurableNonce: c.DurableNonce, TipAccounts: c.TipAccounts, MaxTip: c.TipLimit}
	for _, id := range c.Programs {
		policy.Programs = append(policy.Programs, signguard.Program{ID: id})
	}
	return signguard.Config{Signer: c.Wallet, RPC: node.RPC(), Policy: policy, Approver: answer(true)}, intent
}

// A desk is a wallet of 10 SOL on its own node, and a guard that may pay anyone 1 SOL unattended.
type desk struct {
	*signguard.Guard
	t      testing.TB
	chain  *guardtest.Chain
	node   *guardtest.Node
	key    solana.PrivateKey
	config signguard.Config
	admin  *signguard.Admin
	clock  *clock
}

func newDesk(t testing.TB, chain *guardtest.Chain, adjust ...func(*signguard.Config)) *desk {
	t.Helper()
	return newDeskOn(t, chain, chain.NewNode(), adjust...)
}

func newDeskOn(t testing.TB, chain *guardtest.Chain, node *guardtest.Node, adjust ...func(*signguard.Config)) *desk {
	t.Helper()
	d := &desk{t: t, chain: chain, node: node, key: chain.NewWallet(10 * sol), clock: new(clock)}
	d.config = signguard.Config{Signer: d.key, RPC: d.node.RPC(), Ledger: signguard.NewMemoryLedger(), Policy: signguard.Policy{
		MaxSpend: lamports(5 * sol),
		Programs: []signguard.Program{{ID: guardtest.RelayProgramID}},
		Approval: signguard.Approval{Unattended: lamports(sol), Anyone: true},
		Budgets:  []signguard.Budget{{Asset: signguard.SOL, Max: 8 * sol, Window: time.Hour}},
	}}
	for _, f := range adjust {
		f(&d.config)
	}
	d.admin = signguard.NewAdmin(d.config.Ledger)
	d.restart()
	return d
}

// restart replaces the guard by a new one on the same ledger.
func (d *desk) restart() {
	d.t.Helper()
	var err error
	d.Guard, err = signguard.New(d.t.Context(), d.config)
	noError(d.t, err)
	d.t.Cleanup(d.Close)
	d.SetClock(d.clock.now)
}

func (d *desk) tx(instructions ...solana.Instruction) *solana.Transaction {
	return d.chain.NewTransaction(d.Wallet(), instructions...)
}

func (d *desk) pay(to solana.PublicKey, n uint64) *solana.Transaction {
	return d.tx(guardtest.Transfer(d.Wallet(), to, n))
}

func (d *desk) payment(to solana.PublicKey, n uint64) signguard.Request {
	return signguard.Request{Transactions: []*solana.Transaction{d.pay(to, n)}, Intent: signguard.Intent{Spend: lamports(n)}}
}

func (d *desk) propose(r signguard.Request) *signguard.Proposal {
	d.t.Helper()
	p, err := d.Propose(d.t.Context(), r)
	noError(d.t, err)
	return p
}

// run proposes and executes.
func (d *desk) run(r signguard.Request, options ...signguard.Option) *signguard.Receipt {
	d.t.Helper()
	receipt, err := d.Execute(d.t.Context(), d.propose(r).ID, append(options, signguard.As(r.Identity))...)
	noError(d.t, err)
	return receipt
}

// used returns what the first budget has counted.
func (d *desk) used() uint64 { return must(d.Budgets(d.t.Context(), ""))[0].Used }

func (d *desk) records() []signguard.Record { return must(d.admin.Records(d.t.Context(), 1, 1000)) }

// A clock is the real one, moved by hand.
type clock struct{ ahead atomic.Int64 }

func (c *clock) now() time.Time       { return time.Now().Add(time.Duration(c.ahead.Load())) }
func (c *clock) skip(d time.Duration) { c.ahead.Add(int64(d)) }

// together runs f n times at once.
func together(n int, f func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { f(i) })
	}
	all.Wait()
}

// on returns a hook that edits the replies to one method.
func on(method string, edit func(*guardtest.Reply)) guardtest.Hook {
	return func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		if call.Method == method {
			edit(&reply)
		}
		return reply
	}
}
