package signguard

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/simulate"
)

// Settle asks the chain about every signed transaction whose cost is not yet known,
// and brings the budgets in line. A reservation is released only on proof that its
// transaction can't land. Call it at start, and every ten seconds or so. Soon after a transaction
// expires one reply proves that; later it takes a request for each of some 150 blocks.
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
		bought, err = g.learnCost(ctx, a)
	}
	if (a.Slot > 0 || a.Expired) && ctx.Err() == nil && g.now().Sub(a.Time) > patience {
		a.Settled = true // if its cost is not known by now, it stays as reserved
	}
	if a.progress() == was.progress() {
		return false, err
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	return true, errors.Join(err, g.update(ctx, func(p *page) error {
		p.save(a, &was, bought, g.cluster)
		return nil
	}))
}

// patience is how long the nodes are asked about a transaction that can't change any more.
const patience = 24 * time.Hour

// progress is what asking the chain can change about an attempt.
type progress struct {
	status              Status
	settled, expired    bool
	lastValid, searched uint64
	turn                string
}

func (a *attempt) progress() progress {
	return progress{a.Status, a.Settled, a.Expired, a.LastValid, a.Searched, a.Turn}
}

// learnCost settles a landed attempt by the first node that knows what it did, and returns what it bought.
func (g *Guard) learnCost(ctx context.Context, a *attempt) (bought Amounts, err error) {
	for _, n := range g.nodes() {
		meta, problem := n.Landed(ctx, a.Signature)
		var l *landing
		if problem == nil {
			l, problem = a.landing(meta, g.Wallet())
		}
		if problem == nil {
			a.compare(l, g.cluster)
			return a.settleTo(l), nil
		}
		err = errors.Join(err, problem)
	}
	return nil, err
}

func (g *Guard) learn(a *attempt, status *node.Status) {
	if !status.Confirmed() {
		return
	}
	if a.Status, a.Slot, a.Error, a.Turn = StatusLanded, max(status.Slot, 1), "", ""; status.Failed() {
		a.Status, a.Error = StatusFailed, "it failed on the chain, and cost only its fee: "+g.clean(string(status.Err), 200)
	}
}

// save stores what was learnt about an attempt since it was as in was, unless another process has got further.
func (p *page) save(a, was *attempt, bought Amounts, cluster simulate.Cluster) {
	var stored attempt
	if !p.Get(attemptKey(a.ID), &stored) || stored.Settled || stored.Signed != a.Signed || stored.Slot > 0 && a.Slot == 0 {
		return
	}
	if was.Turn != "" && a.Turn == "" {
		p.freeTurn(a.Wallet, was.Turn, a.Slot)
	}
	if a.Settled {
		p.compareBatch(a, cluster)
		p.close(a, stored.Charged)
		for _, mint := range bought.assets() {
			p.addPurchase(a, mint, bought[mint])
		}
	} else {
		p.Put(attemptKey(a.ID), a)
	}
	if a.Settled || a.Status != stored.Status || a.Expired != stored.Expired {
		p.record(a.record(EventOutcome))
	}
	if a.Overran {
		p.haltAfter(a)
	}
}

// close stores an attempt as settled, and replaces what was reserved for it by what it is charged.
func (p *page) close(a *attempt, reserved Amounts) {
	a.Settled = true
	p.Put(attemptKey(a.ID), a)
	p.Forget(a.openKey(), a.Until)
	p.retireMarks(a)
	p.charge(a, reserved, a.Charged)
}
