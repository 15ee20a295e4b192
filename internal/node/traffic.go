package node

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// traffic counts the requests to one endpoint.
type traffic struct {
	requests, failures atomic.Uint64
	time               atomic.Int64
}

// count takes neither a request that was refused for what it asked, nor one that its caller gave up, for a failure.
func (t *traffic) count(started time.Time, f *failure) {
	t.requests.Add(1)
	t.time.Add(int64(time.Since(started)))
	if f != nil && f.cause != refused && !errors.Is(f, context.Canceled) {
		t.failures.Add(1)
	}
}

// Traffic returns how many requests c's endpoints were sent, how many of those failed, and how long all took.
func (c *Client) Traffic() (requests, failures uint64, spent time.Duration) {
	for _, e := range c.endpoints {
		requests += e.traffic.requests.Load()
		failures += e.traffic.failures.Load()
		spent += time.Duration(e.traffic.time.Load())
	}
	return requests, failures, spent
}
