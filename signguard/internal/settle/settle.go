// Package settle sends signed transactions, and brings the ledger in line with what the chain says of them.
// A reservation is lowered only on the chain's word or on proof of expiry. An error from a node says nothing.
package settle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// A Settler follows the transactions of one wallet.
type Settler struct {
	journal *journal.Journal
	nodes   []*node.Client // the first is asked first, and is the one that is sent to
	wallet  solana.PublicKey
	scope   string

	lastSecond atomic.Int64 // in which [Settler.Some] ran
}

// New returns the settler of a wallet. It needs at least one node.
func New(j *journal.Journal, cluster simulate.Cluster, wallet solana.PublicKey, nodes []*node.Client) *Settler {
	return &Settler{journal: j, nodes: nodes, wallet: wallet, scope: rows.Scope(cluster, wallet)}
}

// All asks about every attempt that is not settled. It goes on after an error, and returns the first.
func (s *Settler) All(ctx context.Context) error {
	var first error
	var from string
	for ctx.Err() == nil {
		_, next, err := s.page(ctx, from)
		first = cmp.Or(first, err)
		if next == "" {
			break
		}
		from = next
	}
	return errors.Join(first, ctx.Err())
}

// Some asks about the oldest attempts, at most once a second, and reports whether any changed.
func (s *Settler) Some(ctx context.Context) bool {
	now := s.journal.Now().Unix()
	if s.lastSecond.Swap(now) == now {
		return false
	}
	changed, _, err := s.page(ctx, "")
	s.journal.Warn(ctx, "settle", err)
	return changed
}

// page reads attempts and only then asks about them, so no ledger transaction waits for a node.
func (s *Settler) page(ctx context.Context, from string) (changed bool, next string, err error) {
	open, next, err := s.journal.Open(ctx, s.scope, from)
	if err != nil {
		return false, "", err
	}
	changed, err = s.LookAtAll(ctx, open)
	return changed, next, err
}

// LookAtAll asks about attempts, a few at a time, and updates them and the ledger. It reports whether any changed.
func (s *Settler) LookAtAll(ctx context.Context, attempts []*rows.Attempt) (bool, error) {
	changed := make([]bool, len(attempts))
	problems := make([]error, len(attempts))
	places := make(chan struct{}, 4)
	var all sync.WaitGroup
	for i, a := range attempts {
		places <- struct{}{}
		all.Go(func() {
			changed[i], problems[i] = s.lookAt(ctx, a, true)
			<-places
		})
	}
	all.Wait()
	return slices.Contains(changed, true), cmp.Or(problems...)
}

// patience is how long the nodes are asked about a transaction that can't change any more.
const patience = 24 * time.Hour

// lookAt asks the chain about an attempt, and updates it and the ledger. With
// thorough set, it also searches history and tries to prove that it can't land.
func (s *Settler) lookAt(ctx context.Context, a *rows.Attempt, thorough bool) (changed bool, err error) {
	if a.Settled {
		return false, nil
	}
	before := progressOf(a)
	if !a.Signature.IsZero() {
		status, _, err := s.nodes[0].Status(ctx, a.Signature, false)
		if err != nil {
			return false, err
		}
		s.learn(a, status)
	}
	if a.Slot == 0 && thorough && (!a.Nonce || a.Signed) {
		err = s.lookPastExpiry(ctx, a)
	}
	var bought policy.Amounts
	if a.Slot > 0 {
		bought, err = s.learnCost(ctx, a)
	}
	if (a.Slot > 0 || a.Expired) && ctx.Err() == nil && s.journal.Now().Sub(a.Time) > patience {
		a.Settled = true // if its cost is not known by now, it stays as reserved
	}
	if progressOf(a) == before {
		return false, err
	}
	return true, errors.Join(err, s.journal.Save(ctx, a, before.turn, bought))
}

// progress is what asking the chain can change about an attempt.
type progress struct {
	status              record.Status
	settled, expired    bool
	lastValid, searched uint64
	turn                string
}

func progressOf(a *rows.Attempt) progress {
	return progress{a.Status, a.Settled, a.Expired, a.LastValid, a.Searched, a.Turn}
}

// learn takes in a status, if that is confirmed. The attempt then gives up the wallet's turn.
func (s *Settler) learn(a *rows.Attempt, status *node.Status) {
	if !status.Confirmed() {
		return
	}
	a.Slot = max(status.Slot, 1)
	a.Turn = ""
	a.Status = record.StatusLanded
	a.Error = ""
	if status.Failed() {
		a.Status = record.StatusFailed
		a.Error = "it failed on the chain, and cost only its fee: " + s.journal.Clean(string(status.Err), 200)
	}
}

// learnCost settles a landed attempt by the first node that knows what it did, and returns what it bought.
func (s *Settler) learnCost(ctx context.Context, a *rows.Attempt) (bought policy.Amounts, problems error) {
	for _, n := range s.nodes {
		l, err := s.landing(ctx, n, a)
		if err == nil {
			l.compare(a)
			return l.charge(a), nil
		}
		problems = errors.Join(problems, err)
	}
	return nil, problems
}
