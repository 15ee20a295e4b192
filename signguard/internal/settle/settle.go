package settle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/signsafe/signsafe/internal/cause"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// A Settler follows the transactions of one wallet. It runs goroutines only while some are in flight.
type Settler struct {
	journal *journal.Journal
	nodes   []*node.Client // the first is asked first, and is the one that is sent to
	wallet  solana.PublicKey
	scope   string

	lastSecond atomic.Int64 // in which [Settler.Some] ran
	history    history
	rounds     rounds
	line       line
	// nudge tells whoever is first in line that the wallet's turn may be free.
	nudge chan struct{}
	// sentAdmitted tells a waiting sharer that the turn's holder lets in what the guard sends.
	sentAdmitted chan struct{}

	// life ends with Close, and running is the goroutines that it bounds.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex // guards the rest, and the start of goroutines
	flights map[flightKey]*flight
	party   *party // that sharers can still join
}

// New returns the settler of a wallet. It needs at least one node.
func New(j *journal.Journal, cluster simulate.Cluster, wallet solana.PublicKey, nodes []*node.Client) *Settler {
	s := &Settler{
		journal: j, nodes: nodes, wallet: wallet, scope: rows.Scope(cluster, wallet),
		nudge: make(chan struct{}, 1), sentAdmitted: make(chan struct{}), flights: map[flightKey]*flight{},
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close stops sending and following, and returns when no goroutine is left to use the ledger.
func (s *Settler) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
}

// IsClosed reports whether Close was called.
func (s *Settler) IsClosed() bool { return s.life.Err() != nil }

// backgroundLimit outlasts any blockhash, and the wait for finality after it.
const backgroundLimit = 3 * time.Minute

// background runs work for nobody in particular, and then done. Once s is closed it only runs done. s.mu must be held.
func (s *Settler) background(work func(context.Context), done func()) {
	if s.IsClosed() {
		go done()
		return
	}
	s.running.Go(func() {
		defer done()
		ctx, cancel := context.WithTimeout(s.life, backgroundLimit)
		defer cancel()
		work(ctx)
	})
}

// All asks about every attempt that is not settled. It goes on after an error, and returns the first.
func (s *Settler) All(ctx context.Context) error {
	var first error
	var from string
	blocks := newMemo()
	for ctx.Err() == nil {
		_, next, err := s.page(ctx, from, blocks)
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
	changed, _, err := s.page(ctx, "", newMemo())
	s.journal.Warn(ctx, "settle", err)
	return changed
}

// page reads attempts and only then asks about them, so no ledger transaction waits for a node.
func (s *Settler) page(ctx context.Context, from string, blocks *memo) (changed bool, next string, err error) {
	open, next, err := s.journal.Open(ctx, s.scope, from)
	if err != nil {
		return false, "", err
	}
	changed, err = s.lookAtPage(ctx, open, blocks)
	return changed, next, err
}

// LookAtAll asks about attempts, and updates them and the ledger. It reports whether any changed.
// Those that the guard sends, and that can still land, are from then on sent again in the background.
func (s *Settler) LookAtAll(ctx context.Context, attempts []*rows.Attempt) (anyChanged bool, first error) {
	blocks := newMemo()
	for page := range slices.Chunk(attempts, node.MaxStatuses) {
		changed, err := s.lookAtPage(ctx, page, blocks)
		anyChanged = anyChanged || changed
		first = cmp.Or(first, err)
	}
	return anyChanged, first
}

func (s *Settler) lookAtPage(ctx context.Context, attempts []*rows.Attempt, blocks *memo) (bool, error) {
	v := newSurvey(blocks)
	for _, a := range attempts {
		v.add(a)
	}
	news := make([][]journal.News, len(attempts))
	var looks errgroup.Group
	looks.SetLimit(4)
	for i, a := range attempts {
		looks.Go(func() (err error) {
			news[i], err = s.lookAt(ctx, v, a, true)
			return err
		})
	}
	problem := looks.Wait()
	all := slices.Concat(news...)
	problem = errors.Join(problem, s.save(ctx, all))
	for _, a := range attempts {
		s.resume(a)
	}
	return len(all) > 0, problem
}

func (s *Settler) save(ctx context.Context, news []journal.News) error {
	if len(news) == 0 {
		return nil
	}
	defer s.nudgeLine()
	return s.journal.Save(ctx, news...)
}

const (
	// patience is how long the nodes are asked about a transaction that can't change any more.
	patience = 24 * time.Hour
	// nonceSending is how long a transaction on a durable nonce is sent, since no expiry ends that.
	nonceSending = confirmTimeout
)

// lookAt asks the chain about one of a survey's attempts, updates it, and returns it as news if it has changed.
// With thorough set, it also searches history and tries to prove that it can't land.
func (s *Settler) lookAt(ctx context.Context, v *survey, a *rows.Attempt, thorough bool) (_ []journal.News, err error) {
	if a.Settled {
		return nil, nil
	}
	before := progressOf(a)
	if a.Nonce && s.journal.Now().Sub(a.Time) > nonceSending {
		a.LetGo()
	}
	if a.Slot == 0 && !a.Signature.IsZero() {
		status, _, err := v.status(ctx, s.nodes[0], a, false)
		if err != nil {
			return nil, err
		}
		s.learn(a, status)
	}
	if a.Slot == 0 && thorough {
		_ = s.findAmongMentions(ctx, v, s.nodes[0], a) // the blocks tell in the end, whatever this misses
	}
	if a.Slot == 0 && thorough && (!a.Nonce || a.Signed) {
		err = s.lookPastExpiry(ctx, v, a)
	}
	var bought policy.Amounts
	if a.Slot > 0 {
		bought, err = s.learnCost(ctx, a)
	}
	if (a.Slot > 0 || a.Expired) && ctx.Err() == nil && s.journal.Now().Sub(a.Time) > patience {
		a.Settled = true // if its cost is not known by now, it stays as reserved
	}
	if progressOf(a) == before {
		return nil, err
	}
	return []journal.News{{Attempt: a, Bought: bought}}, err
}

// progress is what asking the chain can change about an attempt.
type progress struct {
	status                        record.Status
	settled, expired, holdsWallet bool
	lastValid, searched           uint64
}

func progressOf(a *rows.Attempt) progress {
	return progress{a.Status, a.Settled, a.Expired, a.HoldsWallet(), a.LastValid, a.Searched}
}

// learn takes in a status, if that is confirmed. The attempt then lets go of the wallet.
func (s *Settler) learn(a *rows.Attempt, status *node.Status) {
	if !status.Confirmed() {
		return
	}
	a.Slot = max(status.Slot, 1)
	a.Status = record.StatusLanded
	a.Error = ""
	if status.Failed() {
		a.Status = record.StatusFailed
		a.Error = s.whyFailed(a, status.Err, nil)
	}
	a.LetGo()
}

// whyFailed words an attempt's failure on the chain. logs may be nil.
func (s *Settler) whyFailed(a *rows.Attempt, problem, logs json.RawMessage) string {
	tx, _ := wire.Decode(a.Sending) // only a transaction that the guard sends is kept
	reason := cause.Failure{Err: problem, Logs: logs, Tx: tx, IsFloor: a.IsFloor, Clean: s.journal.Clean}.Reason()
	return "it failed on the chain, and cost only its fee: " + reason
}
