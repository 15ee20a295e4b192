package node

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/signsafe/signsafe/internal/retry"
)

const (
	// Timeout bounds a call, retries included, unless the caller's deadline is sooner.
	Timeout = 30 * time.Second
	// maxRefusals is how often in a row a node may be busy. One that is only behind is asked until the timeout.
	maxRefusals = 8

	// These take the place of the two above while another endpoint can take over.
	hastyTimeout  = 5 * time.Second
	hastyRefusals = 3

	firstPause   = 50 * time.Millisecond
	maxBusyPause = time.Second
	maxLagPause  = 400 * time.Millisecond // about a slot
)

// call returns a method's result, which is nil if the node answered null.
func call[T any](ctx context.Context, c *Client, method string, params ...any) (*T, error) {
	return ask(ctx, c, request{method: method, params: params}, func(*T) error { return nil })
}

// must is call for a method that never answers null.
func must[T any](ctx context.Context, c *Client, method string, params ...any) (T, error) {
	result, err := ask(ctx, c, request{method: method, params: params}, notNull[T])
	if err != nil {
		return *new(T), err
	}
	return *result, nil
}

func notNull[T any](result *T) error {
	if result == nil {
		return lacks("a result")
	}
	return nil
}

// slotted is a reply that says which slot it describes.
type slotted[T any] struct {
	Context struct {
		Slot *uint64 `json:"slot"`
	} `json:"context"`
	Value *T `json:"value"`
}

// atSlot calls a method whose reply is slotted, and requires a value no older than minSlot.
func atSlot[T any](ctx context.Context, c *Client, minSlot uint64, method string, params ...any) (*T, uint64, error) {
	reply, err := ask(ctx, c, request{method: method, params: params, minSlot: minSlot}, func(r *slotted[T]) error {
		switch {
		case r == nil:
			return notNull(r)
		case r.Value == nil || r.Context.Slot == nil:
			return lacks("a value or its slot")
		case *r.Context.Slot < minSlot:
			return oldAnswer{slot: *r.Context.Slot, wanted: minSlot}
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	return reply.Value, *reply.Context.Slot, nil
}

// ask returns the first result that accept finds nothing wrong with.
func ask[T any](ctx context.Context, c *Client, r request, accept func(*T) error) (result *T, err error) {
	r.read = func(x exchange) (err error) {
		result, err = resultOf[T](x, valueLimit(r.method))
		if err != nil {
			return err
		}
		return accept(result)
	}
	if err := c.do(ctx, r); err != nil {
		return nil, err
	}
	return result, nil
}

// do makes a request until an endpoint answers it, or none will.
func (c *Client) do(ctx context.Context, r request) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return c.WithOne(ctx, func(one *Client) error {
		var f *failure
		if one.hasty {
			f = one.tryBriefly(ctx, r)
		} else {
			f = one.keepTrying(ctx, r, maxRefusals)
		}
		if f != nil {
			return fmt.Errorf("RPC node: %s: %w", r.method, f)
		}
		return nil
	})
}

// tryBriefly leaves at least half of the call's time to the other endpoints.
func (c *Client) tryBriefly(ctx context.Context, r request) *failure {
	brief, cancel := context.WithTimeout(ctx, min(hastyTimeout, timeLeft(ctx)/2))
	defer cancel()
	f := c.keepTrying(brief, r, hastyRefusals)
	if f != nil && f.cause == ended && ctx.Err() == nil {
		return &failure{error: errors.New("it did not answer in time"), cause: busy}
	}
	return f
}

// keepTrying asks again while the node is busy or behind. It waits at least as long as the node asked,
// and fails at once if ctx would end first.
func (c *Client) keepTrying(ctx context.Context, r request, refusalLimit int) *failure {
	refusals, lags := 0, 0
	for {
		f := c.try(ctx, r)
		var wait time.Duration
		switch {
		case f == nil:
			return nil
		case f.cause == behind:
			wait = pause(lags, maxLagPause)
			lags++
			refusals = 0
		case f.cause == busy && refusals+1 < refusalLimit:
			wait = pause(refusals, maxBusyPause)
			refusals++
		default:
			return f
		}
		wait = max(wait, f.wait)
		if timeLeft(ctx) < wait {
			f.error = fmt.Errorf("%w, and there is no time to wait %s for another try", f.error,
				wait.Round(time.Millisecond))
			return f
		}
		if err := retry.Sleep(ctx, wait); err != nil {
			return &failure{error: err, cause: ended}
		}
	}
}

// pause doubles with each earlier one, up to a limit. Up to half as much again keeps callers out of step.
func pause(earlier int, limit time.Duration) time.Duration {
	length := min(firstPause<<min(earlier, 8), limit)
	return length + rand.N(length/2)
}

func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline() // every call has one
	return time.Until(deadline)
}
