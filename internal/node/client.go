package node

import (
	"context"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"golang.org/x/sync/errgroup"
)

// A Client is safe for concurrent use.
type Client struct {
	endpoints []*endpoint // in order of preference
	hasty     bool        // another endpoint can take over, so this client soon gives up
	checks    bool        // it asks an endpoint only once that has shown its cluster
}

// New wraps a solana-go client. For one that [Dependable] made, it returns the client behind that,
// so that requests are retried once over, and the endpoints can still be told apart.
func New(client *rpc.Client) *Client {
	if c := behindDependable(client); c != nil {
		return c
	}
	return newEndpoint(client, solana.Hash{}, false).alone
}

// Together runs calls at once. The first error cancels the others, and is returned.
func Together(ctx context.Context, calls ...func(context.Context) error) error {
	if len(calls) == 1 {
		return calls[0](ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, call := range calls {
		group.Go(func() error { return call(ctx) })
	}
	return group.Wait()
}
