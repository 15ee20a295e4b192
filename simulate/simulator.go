package simulate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/simulate/profile"
)

// pinLifetime is how long the node's cluster and rent rate are taken as known.
const pinLifetime = 5 * time.Minute

// A Simulator is safe for concurrent use. No error of its holds the node's URL.
type Simulator struct {
	node     *node.Client
	observer *observe.Observer
	cluster  Cluster
	pinned   atomic.Pointer[pin]
	// deployment holds one value, which a caller takes out while it uses it.
	deployment chan readDeployment
}

// A pin says that the node was on the right cluster at a time, and what it charged for rent.
type pin struct {
	at          time.Time
	rentPerByte uint64
}

// New returns a simulator that works only while client's node is on cluster.
// It makes no request.
func New(client *rpc.Client, cluster Cluster) (*Simulator, error) {
	if client == nil {
		return nil, errors.New("the RPC client is nil")
	}
	cluster, err := ParseCluster(string(cluster))
	if err != nil {
		return nil, err
	}
	go profile.Shipped() // they are read once, in about 10 ms, which can pass while the node answers
	n := node.New(client)
	s := &Simulator{node: n, observer: observe.New(n), cluster: cluster, deployment: make(chan readDeployment, 1)}
	s.deployment <- readDeployment{}
	return s, nil
}

// A Request is a transaction to simulate. It need not be signed, and is not changed.
type Request struct {
	Transaction *solana.Transaction
	// Wallet is whose effects to report.
	Wallet solana.PublicKey
	// Mints are read beside the simulation, and described in [Effects.Mints].
	// Naming the ones that will move can save a round trip.
	Mints []solana.PublicKey
	// StaleBlockhash simulates under the latest blockhash. Don't set it for bytes
	// that will be signed as they are: only a live blockhash ties them to this cluster.
	StaleBlockhash bool
	// MinSlot is the oldest state that will do.
	MinSlot uint64
	// Vaults count as part of the wallet: a multisig's vault, or a cold wallet that has made it a delegate.
	Vaults []solana.PublicKey
	// Profiles explain more programs than [profile.Shipped] does, or set limits on those.
	Profiles []*profile.Profile
	// Feeds has, by asset, the hex id of a Pyth feed in dollars. They are read beside the simulation, into
	// [Effects.Prices]. MaxPriceAge is how old a price may be; zero is 130 seconds.
	Feeds       map[solana.PublicKey]string
	MaxPriceAge time.Duration
	// Frame is how a guard marks the floors that it has added. Leave it zero.
	Frame observe.Frame
}

// Simulate returns what the transaction would do now. If it would fail, the error is a [*Failure].
// Calls that the node answers with 429 or 5xx are retried within ctx's deadline.
func (s *Simulator) Simulate(ctx context.Context, r Request) (*Effects, error) {
	tx, err := wire.From(r.Transaction)
	if err != nil {
		return nil, err
	}
	if r.Wallet.IsZero() {
		return nil, errors.New("no wallet is named")
	}
	if slices.Contains(r.Vaults, solana.PublicKey{}) || slices.Contains(r.Profiles, nil) {
		return nil, errors.New("a vault is the zero key, or a profile is nil")
	}
	feeds, priceAccounts, err := parseFeeds(r.Feeds)
	if err != nil {
		return nil, err
	}
	pinned := s.pin(ctx)
	v, err := s.observer.Observe(ctx, observe.Request{
		Tx: tx, Wallet: r.Wallet, Vaults: r.Vaults, Extra: slices.Concat(r.Mints, priceAccounts),
		MinSlot: r.MinSlot, AnyBlockhash: r.StaleBlockhash,
	})
	p, pinErr := pinned()
	switch {
	case pinErr != nil: // the wrong cluster explains any other error
		return nil, pinErr
	case err != nil:
		return nil, err
	case v.Sim.Failed():
		failure := s.failure(v, r.Frame, p)
		failure.priced = &Effects{Cluster: s.cluster}
		readPrices(v, failure.priced, feeds, r.MaxPriceAge)
		return nil, failure
	}
	v.LeaveOut(r.Frame)
	e, err := measure(v, p.rentPerByte, r.Profiles)
	if err != nil {
		return nil, err
	}
	e.Cluster = s.cluster
	if err := s.describeMints(ctx, v, e); err != nil {
		return nil, err
	}
	readPrices(v, e, feeds, r.MaxPriceAge)
	return e, nil
}

// Cluster returns the cluster that the simulator is pinned to.
func (s *Simulator) Cluster() Cluster { return s.cluster }

// CheckCluster returns an error unless the node answers, and is on the simulator's cluster.
func (s *Simulator) CheckCluster(ctx context.Context) error {
	_, err := s.pin(ctx)()
	return err
}

// pin starts to check the node's cluster and rent, unless they are known, and returns the wait for that.
func (s *Simulator) pin(ctx context.Context) func() (*pin, error) {
	if p := s.pinned.Load(); p != nil && time.Since(p.at) < pinLifetime {
		return func() (*pin, error) { return p, nil }
	}
	p := &pin{at: time.Now()}
	readRent := func(ctx context.Context) error {
		empty, err := s.node.Rent(ctx, 0)
		p.rentPerByte = empty / accountOverhead
		return err
	}
	done := make(chan error, 1)
	go func() { done <- node.Together(ctx, s.checkGenesis, readRent) }()
	return func() (*pin, error) {
		err := <-done
		if other, ok := errors.AsType[node.OtherCluster](err); ok {
			return nil, fmt.Errorf("the RPC node is on %s, but the cluster is set to %s; change one of them",
				clusterOf(other.Genesis), s.cluster)
		}
		if err != nil {
			return nil, err
		}
		s.pinned.Store(p)
		return p, nil
	}
}

// checkGenesis goes by the genesis hash, since a URL says nothing about its cluster.
func (s *Simulator) checkGenesis(ctx context.Context) error {
	hash, err := s.node.Genesis(ctx)
	if err == nil && hash != s.cluster.Genesis() {
		return node.OtherCluster{Genesis: hash}
	}
	return err
}
