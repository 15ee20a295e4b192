package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
)

const (
	// checkLifetime is how long an endpoint's cluster is taken as known.
	checkLifetime = 5 * time.Minute
	// restTime is how long an endpoint that failed goes to the end of the line.
	restTime = 30 * time.Second
)

// An endpoint is one URL, with what has been learnt of it.
type endpoint struct {
	rpc        *rpc.Client
	genesis    solana.Hash // of the cluster that it must be on; zero if that is not known
	isFallback bool
	alone      *Client // asks only this endpoint, and only while it is on its cluster

	checked, failed moment
	traffic         traffic
	pageLimit       atomic.Pointer[pageLimit]
}

func newEndpoint(client *rpc.Client, genesis solana.Hash, isFallback bool) *endpoint {
	e := &endpoint{rpc: client, genesis: genesis, isFallback: isFallback}
	e.alone = &Client{endpoints: []*endpoint{e}, checks: !genesis.IsZero()}
	return e
}

// A moment is when something last happened. It is safe for concurrent use.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) mark() { m.at.Store(new(time.Now())) }

func (m *moment) within(d time.Duration) bool {
	at := m.at.Load()
	return at != nil && time.Since(*at) < d
}

// OtherCluster is the error for an endpoint that is not on its client's cluster.
type OtherCluster struct{ Genesis solana.Hash }

func (e OtherCluster) Error() string {
	return fmt.Sprintf("it is on another cluster, whose genesis hash is %s", e.Genesis)
}

// try makes a request of c's only endpoint, once.
func (c *Client) try(ctx context.Context, r request) *failure {
	e := c.endpoints[0]
	if c.checks && !e.checked.within(checkLifetime) {
		if f := e.checkCluster(ctx); f != nil {
			return f
		}
	}
	started := time.Now()
	f := e.post(ctx, r)
	e.traffic.count(started, f)
	return f
}

func (e *endpoint) checkCluster(ctx context.Context) *failure {
	var genesis *Key
	f := e.post(ctx, request{method: "getGenesisHash", read: func(x exchange) (err error) {
		genesis, err = resultOf[Key](x, maxValues)
		return cmp.Or(err, notNull(genesis))
	}})
	switch {
	case f != nil && f.cause == refused:
		// The code is dropped, since the caller would take it for the answer to its own method.
		return &failure{error: errors.New("it doesn't name its cluster: " + f.Error()), cause: down}
	case f != nil:
		return f
	case solana.Hash(*genesis) == e.genesis:
		e.checked.mark()
		return nil
	case e.isFallback:
		return &failure{error: OtherCluster{solana.Hash(*genesis)}, cause: down}
	}
	// The first URL and the cluster contradict each other, and no fallback says which of them is meant.
	return &failure{error: OtherCluster{solana.Hash(*genesis)}, cause: refused}
}

// Endpoints returns a client for each URL that c may ask, always the same one, which asks no other.
// A proof that takes several replies must get them all from one of these. Those that failed lately come last.
// If c is [Dependable], each fails unless its URL has shown the cluster's genesis hash in the last five minutes.
func (c *Client) Endpoints() []*Client {
	var clients []*Client
	for _, e := range healthyFirst(c.endpoints) {
		clients = append(clients, e.alone)
	}
	return clients
}

func healthyFirst(endpoints []*endpoint) []*endpoint {
	var healthy, resting []*endpoint
	for _, e := range endpoints {
		if e.failed.within(restTime) {
			resting = append(resting, e)
		} else {
			healthy = append(healthy, e)
		}
	}
	return slices.Concat(healthy, resting)
}

// WithOne runs work with a client that asks only one endpoint. If work returns that endpoint's failure, it runs
// again from the start with the next. Each endpoint gets a brief turn first, and then those that were only busy
// or behind get a full one. If all fail, the error is that of the most preferred.
func (c *Client) WithOne(ctx context.Context, work func(one *Client) error) error {
	if len(c.endpoints) == 1 {
		return work(c)
	}
	var turns []*Client
	for _, one := range c.Endpoints() {
		hasty := *one
		hasty.hasty = true
		turns = append(turns, &hasty)
	}
	var firstErr error
	for i := 0; i < len(turns); i++ {
		turn := turns[i]
		e := turn.endpoints[0]
		err := work(turn)
		f, isFailure := errors.AsType[*failure](err)
		if !isFailure || f.cause == refused || f.cause == ended || ctx.Err() != nil {
			return err
		}
		e.failed.mark()
		if !e.isFallback {
			firstErr = err
		}
		if turn.hasty && f.cause != down {
			turns = append(turns, e.alone)
		}
	}
	return fmt.Errorf("%w; no fallback answered either", firstErr)
}
