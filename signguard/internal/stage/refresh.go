package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/internal/cache"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/node"
)

// ErrBlockhashLost is no refusal, since the guard chose the blockhash, and can choose another.
var ErrBlockhashLost = errors.New("the node doesn't know a blockhash that it gave out a moment ago")

// A Refresher fits orders to the network as it is now. It is safe for concurrent use.
type Refresher struct {
	recent *node.Recent
	// firsts says which step of which proposal was the first to have a message.
	firsts cache.Map[string, string]
}

// NewRefresher makes no request.
func NewRefresher(n *node.Client) *Refresher {
	r := &Refresher{recent: node.NewRecent(n)}
	r.firsts.Max = 4096
	return r
}

// Refreshes reports whether the transactions get a new blockhash. Only those that we alone sign and send do.
func (o Order) Refreshes() bool { return o.onlyOurs && !o.terms.SignOnly && !o.usesNonce() }

// Refresh returns an order whose transactions are checked and signed on a recent blockhash and with a bid, if they
// may be.
func (r *Refresher) Refresh(ctx context.Context, o Order) (Order, error) {
	if !o.Refreshes() {
		return o, nil
	}
	var price uint64
	err := node.Together(ctx, func(ctx context.Context) (err error) {
		o.blockhash, err = r.recent.Blockhash(ctx)
		return err
	}, r.askPrice(o, &price))
	if err != nil {
		return Order{}, err
	}
	o.bid.price = price
	if o.maxPrice != nil {
		o.bid.price = min(price, *o.maxPrice)
	}
	return r.setApart(o)
}

func (r *Refresher) askPrice(o Order, price *uint64) func(context.Context) error {
	return func(ctx context.Context) error {
		if o.MaxPriorityFee() > 0 {
			*price = r.recent.Price(ctx, o.contested())
		}
		return nil
	}
}

// setApart salts an order whose message another has had. That only saves a try: it is the ledger that refuses a repeat.
func (r *Refresher) setApart(o Order) (Order, error) {
	txs, err := o.nextTxs()
	if err != nil {
		return Order{}, err
	}
	step := fmt.Sprint(o.id, o.next)
	for _, tx := range txs {
		message := digest.Of(tx.MessageBytes())
		first, isTaken := r.firsts.Get(message)
		if !isTaken {
			r.firsts.Put(message, step)
		} else if first != step {
			o = o.Salted()
		}
	}
	return o, nil
}

// Discard keeps an order's blockhash from being used again.
func (r *Refresher) Discard(o Order) { r.recent.Forget(o.blockhash.Hash) }

// RepeatsItself reports a batch that has one message twice, which no blockhash mends.
func (o Order) RepeatsItself() bool {
	txs, _ := o.nextTxs() // it has been simulated
	messages := map[string]bool{}
	for _, tx := range txs {
		messages[string(tx.MessageBytes())] = true
	}
	return len(messages) < len(txs)
}

// NeedsWalletAlone reports whether stock floors are planned.
func (p Passed) NeedsWalletAlone() bool {
	return slices.ContainsFunc(p.txs, func(tx CheckedTx) bool { return tx.Alone })
}

// NotBefore returns a stage that goes on to read no state older than slot. It reports false if it has read some.
func (p Passed) NotBefore(slot uint64) (Passed, bool) {
	p.order = p.order.NotBefore(slot)
	p.simulated.order = p.simulated.order.NotBefore(slot)
	return p, !slices.ContainsFunc(p.txs, func(tx CheckedTx) bool { return tx.Effects.Slot < slot })
}
