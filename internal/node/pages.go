package node

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

const (
	fullPage = 100 // what Agave allows
	// smallPage is the lowest cap that a provider is known to set. A refusal that states no cap leads to this.
	smallPage = 5
	// pageLimitLifetime is short, since the refusal may have had another cause.
	pageLimitLifetime = time.Minute
)

// A pageLimit is a page size that an endpoint served, after it had refused a larger one.
type pageLimit struct {
	size   int
	learnt time.Time
}

func (e *endpoint) pageSize() int {
	limit := e.pageLimit.Load()
	if limit == nil || time.Since(limit.learnt) > pageLimitLifetime {
		return fullPage
	}
	return limit.size
}

// pages reads accounts from c's only endpoint, in smaller pages if it refuses large ones.
func (c *Client) pages(
	ctx context.Context, keys []solana.PublicKey, at At, prefix int,
) ([]layout.Account, Span, error) {
	e := c.endpoints[0]
	size := min(e.pageSize(), len(keys))
	accounts, span, err := c.pagesOf(ctx, size, keys, at, prefix)
	for err != nil {
		size = smallerPage(err, size)
		if size == 0 {
			return nil, Span{}, err
		}
		accounts, span, err = c.pagesOf(ctx, size, keys, at, prefix)
		if err == nil {
			e.pageLimit.Store(&pageLimit{size: size, learnt: time.Now()})
		}
	}
	return accounts, span, nil
}

func (c *Client) pagesOf(
	ctx context.Context, size int, keys []solana.PublicKey, at At, prefix int,
) ([]layout.Account, Span, error) {
	const method = "getMultipleAccounts"
	config := struct {
		At
		Encoding string         `json:"encoding"`
		Slice    map[string]int `json:"dataSlice,omitempty"`
	}{At: at, Encoding: "base64"}
	if prefix > 0 {
		config.Slice = map[string]int{"offset": 0, "length": prefix}
	}
	var (
		accounts = make([]layout.Account, len(keys))
		calls    []func(context.Context) error
		mu       sync.Mutex
		span     Span
	)
	for from := 0; from < len(keys); from += size {
		to := min(from+size, len(keys))
		calls = append(calls, func(ctx context.Context) error {
			page, slot, err := atSlot[[]*account](ctx, c, at.MinSlot, method, addresses(keys[from:to]), config)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			span = span.Join(Span{Oldest: slot, Newest: slot})
			return convert(method, *page, accounts[from:to], prefix)
		})
	}
	err := Together(ctx, calls...)
	return accounts, span, err
}

var statedCap = regexp.MustCompile(`(?i)(?:max|limited to a) (\d+)`)

// smallerPage returns the size to try after err, or 0 if no smaller page can help. Providers word a cap in many
// ways, under many codes and statuses, so any refusal counts unless it is plainly about something else.
func smallerPage(err error, size int) int {
	f, isFailure := errors.AsType[*failure](err)
	refusal, hasRefusal := errors.AsType[*Error](err)
	_, hasStatus := errors.AsType[statusError](err)
	if !isFailure || !hasRefusal && !hasStatus || f.cause == behind || f.wait > 0 || Unsupported(err) {
		return 0
	}
	if hasRefusal && f.cause != busy {
		if stated := statedLimit(refusal.Message); 0 < stated && stated < size {
			return stated
		}
	}
	if size > smallPage {
		return smallPage
	}
	return 0
}

// statedLimit returns the cap that a refusal names, or 0.
func statedLimit(message string) int {
	match := statedCap.FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	limit, _ := strconv.Atoi(match[1]) // one that overflows is larger than any page
	return limit
}
