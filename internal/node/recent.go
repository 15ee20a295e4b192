package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/singleflight"

	"github.com/signsafe/signsafe/internal/cache"
)

const (
	// askEvery is how long an answer serves before the node is asked again.
	askEvery = 2 * time.Second
	// blockhashUse is how long a blockhash is handed out. That takes about a tenth off its life.
	blockhashUse = 6 * time.Second
	priceTimeout = 2 * time.Second
	priceSlots   = 32
)

// Recent shares what every sender asks a node just before it signs. It is safe for concurrent use.
type Recent struct {
	node     *Client
	requests singleflight.Group
	prices   cache.Map[string, dated[uint64]]

	mu     sync.Mutex
	hashes []dated[Blockhash] // the oldest first
}

type dated[T any] struct {
	value T
	at    time.Time
}

// NewRecent makes no request.
func NewRecent(c *Client) *Recent {
	r := &Recent{node: c}
	r.prices.Max = 256
	return r
}

// share runs ask once for all who want the same key at a time. It outlives a caller that gives up.
func (r *Recent) share(ctx context.Context, key string, ask func(context.Context) (any, error)) (any, error) {
	answers := r.requests.DoChan(key, func() (any, error) { return ask(context.WithoutCancel(ctx)) })
	select {
	case answer := <-answers:
		return answer.Val, answer.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("RPC node: wait for its %s: %w", key, ctx.Err())
	}
}

// Blockhash returns a blockhash of the last few seconds. It prefers the oldest, which more members of a pool know.
func (r *Recent) Blockhash(ctx context.Context) (Blockhash, error) {
	oldest, isFresh := r.remembered()
	if isFresh {
		return oldest, nil
	}
	answer, err := r.share(ctx, "blockhash", func(ctx context.Context) (any, error) {
		latest, err := r.node.Blockhash(ctx, 0)
		if err != nil {
			return nil, err
		}
		return r.remember(latest), nil
	})
	if err != nil {
		return Blockhash{}, err
	}
	return answer.(Blockhash), nil
}

// remembered returns the oldest blockhash that is still in use, and whether the newest is new enough.
func (r *Recent) remembered() (oldest Blockhash, isFresh bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hashes = slices.DeleteFunc(r.hashes, func(h dated[Blockhash]) bool { return time.Since(h.at) > blockhashUse })
	if len(r.hashes) == 0 {
		return Blockhash{}, false
	}
	return r.hashes[0].value, time.Since(r.hashes[len(r.hashes)-1].at) < askEvery
}

// remember adds the latest blockhash, and returns the one to use. It drops those that the chain has left far behind.
func (r *Recent) remember(latest Blockhash) Blockhash {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hashes = slices.DeleteFunc(r.hashes, func(h dated[Blockhash]) bool {
		return time.Since(h.at) > blockhashUse || h.value.LastValid+BlockhashLife/5 < latest.LastValid
	})
	r.hashes = append(r.hashes, dated[Blockhash]{latest, time.Now()})
	return r.hashes[0].value
}

// Forget stops handing out a blockhash that has turned out to be of no use.
func (r *Recent) Forget(hash solana.Hash) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hashes = slices.DeleteFunc(r.hashes, func(h dated[Blockhash]) bool { return h.value.Hash == hash })
}

// Price returns the micro-lamports a compute unit that would have got a transaction into three quarters of the latest
// blocks, if it writes the given accounts. It is 0 if the node doesn't say in time.
func (r *Recent) Price(ctx context.Context, writes []solana.PublicKey) uint64 {
	key := fmt.Sprint("fees ", writes)
	known, isKnown := r.prices.Get(key)
	if isKnown && time.Since(known.at) < askEvery {
		return known.value
	}
	answer, _ := r.share(ctx, key, func(ctx context.Context) (any, error) {
		price := r.askPrice(ctx, writes)
		r.prices.Put(key, dated[uint64]{price, time.Now()})
		return price, nil
	})
	price, _ := answer.(uint64)
	return price
}

func (r *Recent) askPrice(ctx context.Context, writes []solana.PublicKey) uint64 {
	ctx, cancel := context.WithTimeout(ctx, priceTimeout)
	defer cancel()
	type slotFee struct{ Slot, PrioritizationFee uint64 }
	fees, err := must[[]slotFee](ctx, r.node, "getRecentPrioritizationFees", addresses(writes))
	if err != nil || len(fees) == 0 {
		return 0
	}
	slices.SortFunc(fees, func(a, b slotFee) int { return cmp.Compare(b.Slot, a.Slot) })
	fees = fees[:min(priceSlots, len(fees))]
	slices.SortFunc(fees, func(a, b slotFee) int { return cmp.Compare(a.PrioritizationFee, b.PrioritizationFee) })
	return fees[len(fees)*3/4].PrioritizationFee
}
