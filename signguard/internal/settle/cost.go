package settle

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// history is what the nodes have shown of whether they keep any.
type history struct{ answered, refused atomic.Bool }

// refusalsInARow show that no member of a pool keeps history. Only those to one asker count, since a member without
// any answers all that ask at once before the others answer one.
const refusalsInARow = 8

// learnCost settles a landed attempt, unless a node that may know its cost has yet to say. It returns what it bought.
func (s *Settler) learnCost(ctx context.Context, a *rows.Attempt) (policy.Amounts, error) {
	if a.Exact != nil {
		settleUnasked(a)
		return nil, nil
	}
	for try := 1; ; try++ {
		l, isRefused, err := s.askForLanding(ctx, a)
		switch {
		case err == nil:
			s.history.answered.Store(true)
			l.compare(a)
			if a.Status == record.StatusFailed && l.meta.Err != nil && len(l.meta.LandedLogs) > len("null") {
				a.Error = s.whyFailed(a, l.meta.Err, l.meta.LandedLogs)
			}
			return l.charge(a), nil
		case !isRefused || s.history.answered.Load():
			return nil, err
		case try == refusalsInARow || s.history.refused.Load():
			s.history.refused.Store(true)
			settleUnasked(a)
			return nil, nil
		}
	}
}

// askForLanding returns the answer of the first node that knows. isRefused says that all claim to keep no history.
func (s *Settler) askForLanding(ctx context.Context, a *rows.Attempt) (_ *landing, isRefused bool, problems error) {
	isRefused = true
	for _, n := range s.nodes {
		l, err := s.landing(ctx, n, a)
		if err == nil {
			return l, false, nil
		}
		isRefused = isRefused && node.Unsupported(err)
		problems = errors.Join(problems, err)
	}
	return nil, isRefused, problems
}

// settleUnasked settles a landed attempt by its status alone. Where that doesn't tell its cost, it stays as reserved.
func settleUnasked(a *rows.Attempt) {
	a.Settled = true
	switch {
	case a.Status == record.StatusFailed && a.Fee != nil:
		a.Charged = amount.NonZero(policy.Amounts{simulate.SOL: *a.Fee})
	case a.Exact != nil:
		a.Charged = maps.Clone(a.Exact)
		a.Left = maps.Clone(a.Exact)
	case a.Status == record.StatusLanded:
		a.Error = "the node keeps no history, so what it cost is not known, and all that was reserved counts as spent"
	}
}

var costPolls = retry.Schedule{Pause: 50 * time.Millisecond, MaxPause: time.Second}

// AwaitCost gives the node a moment to say what a landed transaction cost. It confirms one before it has
// indexed it. Until then the whole reservation counts as spent, and a broken intent goes unnoticed.
func (s *Settler) AwaitCost(ctx context.Context, a *rows.Attempt, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var err error
	for try := range costPolls.Each(ctx) {
		if try > 1 { // the caller has only just asked
			_, err = s.LookAtAll(ctx, []*rows.Attempt{a})
		}
		if a.Settled {
			break
		}
	}
	s.journal.Warn(ctx, "learn what a transaction cost yet", err)
}
