package signguard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/simulate"
)

// Config is what a [Guard] is made of. Only Signer is required.
type Config struct {
	// Signer is a solana.PrivateKey, a *configsafe.Key, any ed25519 crypto.Signer, or a [RemoteSigner].
	Signer any
	// RPC is the node; see [simulate.NewClient]. Without one the guard signs only messages.
	RPC *rpc.Client
	// SecondRPC is an independent node, for [Policy.SecondNode].
	SecondRPC *rpc.Client
	// Cluster is where the nodes must be. Zero is devnet.
	Cluster simulate.Cluster
	Policy  Policy
	// Ledger keeps budgets, proposals and records. Nil keeps them in memory, where a restart resets them.
	Ledger Ledger
	// Approver is asked when policy wants the host's approval.
	Approver Approver
	Rules    []Rule
	// Redactor masks secrets in errors, logs and records. The guard adds its key.
	Redactor *configsafe.Redactor
	// Logger gets a line for each audit record. Nil logs nothing.
	Logger *slog.Logger
}

// A Rule is a check of the host's own. It sees each transaction that the guard's
// rules have passed, when it is proposed and again before it is signed.
// Any error refuses; nothing that it does can allow.
type Rule func(ctx context.Context, r Review) error

// A Review is a copy of what a [Rule] may judge.
type Review struct {
	Identity, Tool string
	Intent         Intent
	Effects        *simulate.Effects
}

// A Guard holds a key, and signs only what its policy allows. It is safe for
// concurrent use, and prints as its address alone.
type Guard struct {
	*keeper
	signer   *signer
	cluster  simulate.Cluster
	scope    string // of its rows in the ledger
	policy   *Policy
	digest   string
	approver Approver
	rules    []Rule

	simulator    *simulate.Simulator
	node, second *node.Client
	held         held
	lastSettled  atomic.Int64
}

var errNoRPC = errors.New("the guard has no RPC client, so it can't check transactions")

// New checks the configuration, and that the nodes are on the cluster. It keeps a copy of the policy.
func New(ctx context.Context, c Config) (_ *Guard, err error) {
	g := &Guard{keeper: newKeeper(c.Ledger, c.Redactor, c.Logger), approver: c.Approver, rules: slices.Clone(c.Rules)}
	defer func() { err = g.redactor.Error(err) }()
	if g.signer, err = newSigner(c.Signer, g.redactor); err != nil {
		return nil, err
	}
	if g.cluster, err = simulate.ParseCluster(string(c.Cluster)); err != nil {
		return nil, err
	}
	policy, err := c.Policy.checked()
	if err != nil {
		return nil, err
	}
	g.policy, g.digest, g.scope = &policy, policy.Digest(), scopeOf(g.cluster, g.Wallet())
	for name, key := range policy.Approval.Operators {
		if key == g.Wallet() {
			return nil, fmt.Errorf("policy: operator %s has the wallet's own key; give each operator another", name)
		}
	}
	if policy.SecondNode != (c.SecondRPC != nil) {
		return nil, errors.New("a second node needs both the policy's SecondNode and a second RPC client")
	}
	if c.RPC != nil {
		if g.simulator, err = connect(ctx, c.RPC, g.cluster); err != nil {
			return nil, err
		}
		g.node = node.New(c.RPC)
	}
	if c.SecondRPC != nil {
		if _, err = connect(ctx, c.SecondRPC, g.cluster); err != nil {
			return nil, fmt.Errorf("second node: %w", err)
		}
		g.second = node.New(c.SecondRPC)
	}
	return g, nil
}

func connect(ctx context.Context, client *rpc.Client, cluster simulate.Cluster) (*simulate.Simulator, error) {
	simulator, err := simulate.New(client, cluster)
	if err != nil {
		return nil, err
	}
	return simulator, simulator.CheckCluster(ctx)
}

// Wallet returns the address that the guard signs for.
func (g *Guard) Wallet() solana.PublicKey { return g.signer.address }

// Cluster returns the cluster that the guard is pinned to.
func (g *Guard) Cluster() simulate.Cluster { return g.cluster }

// Policy returns a copy of the policy in force, with its defaults filled in.
func (g *Guard) Policy() Policy { return copyOf(*g.policy) }

// Redactor returns the redactor that knows the guard's secrets.
func (g *Guard) Redactor() *configsafe.Redactor { return g.redactor }

// String returns the wallet and the cluster.
func (g *Guard) String() string { return fmt.Sprintf("guard of %s on %s", g.Wallet(), g.cluster) }

// Format writes String for every verb.
func (g *Guard) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(g.String())) }

// MarshalText returns String. JSON and slog use it too.
func (g *Guard) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// afterwards returns a context for bookkeeping that must be tried even if the caller has given up.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
}
