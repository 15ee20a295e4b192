package signguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/settle"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/simulate"
)

// A Guard holds a key, and signs only what its policy allows. It is safe for
// concurrent use, and prints as its address alone.
type Guard struct {
	key      *door.Key
	cluster  simulate.Cluster
	scope    string // of its rows in the ledger
	inForce  atomic.Pointer[ruling]
	changing sync.Mutex // held while the policy is replaced
	approver Approver
	rules    []Rule
	redactor *configsafe.Redactor
	journal  *journal.Journal
	held     held
	lookout  lookout

	// These are nil if it has no node.
	simulator    *simulate.Simulator
	refresher    *stage.Refresher
	settler      *settle.Settler
	node, second *node.Client
}

var errNoRPC = errors.New("the guard has no RPC client, so it can't check transactions")

// New checks the configuration, and that the nodes are on the cluster. It keeps a copy of the policy.
func New(ctx context.Context, c Config) (*Guard, error) {
	if c.Ledger == nil {
		c.Ledger = NewMemoryLedger()
	}
	g := &Guard{approver: c.Approver, rules: slices.Clone(c.Rules)}
	g.redactor = cmp.Or(c.Redactor, new(configsafe.Redactor))
	g.journal = journal.New(c.Ledger, g.redactor, c.Logger)
	err := g.configure(c)
	if err == nil {
		err = g.connect(ctx, c.RPC, c.SecondRPC, c.FallbackRPCs)
	}
	if err != nil {
		return nil, g.redactor.Error(err)
	}
	return g, nil
}

// configure checks all that needs no node. The key comes first, so that the redactor knows it before any other error
// is worded.
func (g *Guard) configure(c Config) (err error) {
	g.key, err = door.New(c.Signer, g.redactor)
	if err != nil {
		return err
	}
	g.cluster, err = simulate.ParseCluster(string(c.Cluster))
	if err != nil {
		return err
	}
	g.scope = rows.Scope(g.cluster, g.Wallet())
	first, err := g.newRuling(c.Policy, c.SecondRPC != nil)
	g.inForce.Store(first)
	return err
}

// connect requires each node that there is to be on the guard's cluster. A fallback is checked when it is needed.
func (g *Guard) connect(ctx context.Context, first, second *rpc.Client, fallbacks []*rpc.Client) (err error) {
	if slices.Contains(fallbacks, nil) || first == nil && len(fallbacks) > 0 {
		return errors.New("fallback RPC clients need a first one, and none may be nil")
	}
	if first != nil {
		first = node.Dependable(g.cluster.Genesis(), first, fallbacks...)
		g.simulator, err = checkedSimulator(ctx, first, g.cluster)
		if err != nil {
			return err
		}
		g.node = node.New(first)
	}
	nodes := []*node.Client{g.node}
	if second != nil {
		if _, err := checkedSimulator(ctx, second, g.cluster); err != nil {
			return fmt.Errorf("second node: %w", err)
		}
		g.second = node.New(node.Dependable(g.cluster.Genesis(), second))
		nodes = append(nodes, g.second)
	}
	if first != nil {
		g.refresher = stage.NewRefresher(g.node)
		g.settler = settle.New(g.journal, g.cluster, g.Wallet(), nodes)
	}
	return nil
}

// checkedSimulator fails unless the node's genesis hash is the cluster's.
func checkedSimulator(ctx context.Context, client *rpc.Client, cluster simulate.Cluster) (*simulate.Simulator, error) {
	simulator, err := simulate.New(client, cluster)
	if err != nil {
		return nil, err
	}
	return simulator, simulator.CheckCluster(ctx)
}

// Close stops sending and following the transactions in flight, and returns once the guard has let go of its ledger.
// A closed guard signs no transaction. Another guard on the same ledger takes them up in [Guard.Settle].
// A guard with nothing in flight runs no goroutine, so it need not be closed.
func (g *Guard) Close() {
	g.lookout.close()
	if g.settler != nil {
		g.settler.Close()
	}
}

// Wallet returns the address that the guard signs for.
func (g *Guard) Wallet() solana.PublicKey { return g.key.Address() }

// Cluster returns the cluster that the guard is pinned to.
func (g *Guard) Cluster() simulate.Cluster { return g.cluster }

// Policy returns a copy of the policy in force, with its defaults filled in.
func (g *Guard) Policy() Policy { return deep.Copy(*g.policy()) }

// Redactor returns the redactor that knows the guard's secrets.
func (g *Guard) Redactor() *configsafe.Redactor { return g.redactor }

// String returns the wallet and the cluster.
func (g *Guard) String() string { return fmt.Sprintf("guard of %s on %s", g.Wallet(), g.cluster) }

// Format writes String for every verb.
func (g *Guard) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(g.String())) }

// MarshalText returns String. JSON and slog use it too.
func (g *Guard) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// Budgets returns what is left of the wallet's budgets, and of one identity's.
func (g *Guard) Budgets(ctx context.Context, identity string) ([]BudgetUse, error) {
	list, err := g.journal.Budgets(ctx, g.scope, g.policy(), identity)
	return list, g.redactor.Error(err)
}

// Note records n, redacted and cut short. Past its quota a note is only counted.
func (g *Guard) Note(ctx context.Context, n Note) error {
	return g.redactor.Error(g.journal.Note(ctx, g.scope, g.policy(), n))
}

// recordFailure makes r the audit record of err, and returns err, redacted.
func (g *Guard) recordFailure(ctx context.Context, r *Record, err error) error {
	return g.journal.RecordFailure(ctx, g.policy(), r, err)
}
