package signguard

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/internal/node"
)

// Settle asks the chain about every signed transaction whose cost is not yet known,
// and brings the budgets in line. A reservation is released only on proof that its
// transaction can't land. Call it at start, and every minute or so: nodes forget old history.
func (g *Guard) Settle(ctx context.Context) error {
	if g.node == nil {
		return errNoRPC
	}
	var first error
	for from := openPrefix(g.scope); from != "" && ctx.Err() == nil; {
		var err error
		if _, from, err = g.settlePage(ctx, from); first == nil {
			first = err
		}
	}
	return g.redactor.Error(errors.Join(first, ctx.Err()))
}

// settleSome settles the oldest attempts, at most once a second, and reports whether any changed.
func (g *Guard) settleSome(ctx context.Context) bool {
	now := g.now().Unix()
	if g.lastSettled.Swap(now) == now {
		return false
	}
	changed, _, err := g.settlePage(ctx, openPrefix(g.scope))
	g.warn(ctx, "settle", err)
	return changed > 0
}

// settlePage returns the key to go on from, or "" at the end.
func (g *Guard) settlePage(ctx context.Context, from string) (changed int, next string, err error) {
	const size = 32
	var open []*attempt
	err = g.view(ctx, func(p *page) error {
		keys, _ := p.Scan(from, openPrefix(g.scope)+books.End, size)
		for _, key := range keys {
			if a := new(attempt); p.Get(attemptKey(key[max(0, len(key)-64):]), a) {
				open = append(open, a)
			}
		}
		if len(keys) == size {
			next = keys[size-1] + " "
		}
		return nil
	})
	if err != nil {
		return 0, "", err
	}
	changed, err = g.lookAtAll(ctx, open)
	return changed, next, err
}

func (g *Guard) lookAtAll(ctx context.Context, attempts []*attempt) (changed int, first error) {
	var (
		all   sync.WaitGroup
		mu    sync.Mutex
		slots = make(chan struct{}, 4)
	)
	for _, a := range attempts {
		slots <- struct{}{}
		all.Go(func() {
			news, err := g.lookAt(ctx, a, true)
			<-slots
			mu.Lock()
			defer mu.Unlock()
			if first == nil {
				first = err
			}
			if news {
				changed++
			}
		})
	}
	all.Wait()
	return changed, first
}

// lookAt asks the chain about an attempt, and updates it and the ledger. With
// thorough set, it also searches history and tries to prove that it can't land.
func (g *Guard) lookAt(ctx context.Context, a *attempt, thorough bool) (changed bool, err error) {
	if a.Settled {
		return false, nil
	}
	was := *a
	var bought Amounts
	if !a.Signature.IsZero() {
		status, _, err := g.node.Status(ctx, a.Signature, false)
		if err != nil {
			return false, err
		}
		g.learn(a, status)
	}
	if a.Slot == 0 && thorough && (!a.Nonce || a.Signed) {
		err = g.lookPastExpiry(ctx, a)
	}
	if a.Slot > 0 {
		var meta *node.Meta
		if meta, err = g.node.Landed(ctx, a.Signature); err == nil {
			bought, err = a.cost(meta, g.Wallet())
		} else if ctx.Err() == nil && g.now().Sub(a.Time) > 24*time.Hour {
			a.Settled = true // its cost stays as reserved
		}
	}
	if a.Status == was.Status && a.Settled == was.Settled && a.LastValid == was.LastValid && a.Turn == was.Turn {
		return false, err
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	return true, errors.Join(err, g.update(ctx, func(p *page) error {
		p.save(a, &was, bought)
		return nil
	}))
}

func (g *Guard) learn(a *attempt, status *node.Status) {
	if !status.Confirmed() {
		return
	}
	if a.Status, a.Slot, a.Error, a.Turn = StatusLanded, max(status.Slot, 1), "", ""; status.Failed() {
		a.Status, a.Error = StatusFailed, "it failed on the chain, and cost only its fee: "+g.clean(string(status.Err), 200)
	}
}

// lookPastExpiry settles an attempt that has run out of time.
func (g *Guard) lookPastExpiry(ctx context.Context, a *attempt) (err error) {
	var final, finalSlot uint64
	if !a.Nonce { // one that never expires can only be found
		if a.LastValid == 0 {
			// The simulation knew its blockhash, so no later one expires sooner.
			if _, a.LastValid, err = g.node.Blockhash(ctx, a.Simulated); err != nil {
				return err
			}
		}
		if final, finalSlot, err = g.node.Height(ctx, node.Finalized); err != nil || final <= a.LastValid {
			return errors.Join(err, g.freeTurnIfExpired(ctx, a))
		}
		a.Turn = ""
	}
	switch {
	case !a.Signed && a.LocalKey:
		// No signature leaves the process before it is recorded.
		a.Status, a.Settled, a.Charged, a.Error = StatusFailed, true, Amounts{}, "its signature was never recorded, so it was never sent"
		return nil
	case a.Signature.IsZero():
		a.Settled, a.Error = true, "its id is not known, so it counts as spent"
		return nil
	}
	status, slot, err := g.node.Status(ctx, a.Signature, true)
	if g.learn(a, status); err != nil || status != nil || a.Nonce || slot < finalSlot {
		return err
	}
	start, err := g.node.HistoryStart(ctx)
	if node.Unsupported(err) && g.now().Sub(a.Time) < recentHistory {
		start, err = 0, nil
	}
	switch {
	case err != nil:
		return err
	case start > a.Simulated:
		a.Settled, a.Error = true, "the node no longer has the history of that time, so it counts as spent"
	case !a.OneID:
		a.Settled, a.Error = true, "its fee payer may have sent it under another id, so it counts as spent"
	default:
		a.Status, a.Settled, a.Charged, a.Error = StatusFailed, true, Amounts{}, "it expired without landing, and cost nothing"
	}
	return nil
}

// recentHistory is how far back a node that doesn't say is trusted to search.
const recentHistory = 10 * time.Minute

// save stores what was learnt about an attempt since it was as in was, unless another process has got further.
func (p *page) save(a, was *attempt, bought Amounts) {
	var stored attempt
	if !p.Get(attemptKey(a.ID), &stored) || stored.Settled || stored.Signed != a.Signed || stored.Slot > 0 && a.Slot == 0 {
		return
	}
	if was.Turn != "" && a.Turn == "" {
		p.freeTurn(a.Wallet, was.Turn, a.Slot)
	}
	p.Put(attemptKey(a.ID), a)
	if a.Settled {
		p.Forget(a.openKey(), a.Until)
		p.retireMarks(a)
		p.charge(a, stored.Charged, a.Charged)
		for _, mint := range bought.assets() {
			p.addBought(a, mint, amount.Of(bought[mint]))
		}
	}
	if a.Settled || a.Status != stored.Status {
		r := &Record{Event: EventOutcome, Wallet: a.Wallet, Identity: a.Identity, Proposal: a.Proposal, Messages: []string{a.ID}, Status: a.Status, Detail: a.Error, Amounts: a.Charged}
		if !a.Signature.IsZero() {
			r.Signatures = []solana.Signature{a.Signature}
		}
		p.record(r)
	}
}
