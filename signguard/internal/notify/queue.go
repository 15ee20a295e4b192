// Package notify tells an operator what needs a person or went wrong.
//
// The audit chain is the queue, so a payment does nothing for it and never waits for a receiver. One row of the ledger
// says how far the notices have been sent, and who is sending the next. They go out in order, from whichever replica
// comes first. One is sent twice only if its sender dies, or its answer is lost, and then under the same id.
package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/activity"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

const (
	pollPause = 500 * time.Millisecond
	lease     = sendTime + 5*time.Second
	maxPause  = time.Minute
	// maxAge is how long a notice is tried, and maxRejections how often if the receiver finds fault with it.
	maxAge        = 72 * time.Hour
	maxRejections = 5
	// maxUnsaved is how many records without a notice are passed before that is stored.
	maxUnsaved = 4096
)

// A Sender sends one ledger's notices.
type Sender struct {
	hook   *Hook
	ledger signguard.Ledger
	chain  activity.Chain
	logger *slog.Logger
	name   string
	now    func() time.Time
	// passed is a record up to which nothing is left to send.
	passed int64
}

// NewSender starts the ledger's queue at its newest record, unless it has one. logger must redact.
func NewSender(ctx context.Context, hook *Hook, ledger signguard.Ledger, logger *slog.Logger) *Sender {
	s := &Sender{
		hook: hook, ledger: ledger, chain: signguard.NewAdmin(ledger), logger: logger, name: rand.Text(), now: time.Now,
	}
	if err := s.start(ctx); err != nil { // the queue then starts with the last three days
		logger.WarnContext(ctx, "signguard could not start the queue of notices", "error", err)
	}
	return s
}

func (s *Sender) start(ctx context.Context) error {
	head, _, err := s.chain.Head(ctx)
	if err != nil {
		return err
	}
	return s.ledger.Update(ctx, func(tx signguard.LedgerTx) error {
		_, exists, err := load(tx)
		if exists || err != nil {
			return err
		}
		return store(tx, rows.Notices{Sent: head})
	})
}

// Run sends until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	var lastWarning time.Time
	for range (retry.Schedule{Pause: pollPause}).Each(ctx) {
		err := s.sendDue(ctx)
		if err != nil && ctx.Err() == nil && time.Since(lastWarning) >= maxPause {
			lastWarning = time.Now()
			s.logger.WarnContext(ctx, "signguard could not send a notice", "host", s.hook.Host, "error", err)
		}
	}
}

// sendDue sends notices until none is left, one fails, or it is another replica's turn.
func (s *Sender) sendDue(ctx context.Context) error {
	for ctx.Err() == nil {
		queue, err := State(ctx, s.ledger)
		if err != nil || s.isTaken(queue) {
			return err
		}
		n, err := s.next(ctx, queue)
		if err != nil {
			return err
		}
		if n == nil {
			return s.savePassed(ctx, queue)
		}
		isOurs, err := s.change(ctx, queue, func(q *rows.Notices) {
			q.Holder = s.name
			q.NotBefore = s.now().Add(lease)
			queue = *q
		})
		if err != nil || !isOurs {
			return err
		}
		failure := s.hook.send(ctx, n)
		if err := errors.Join(failure, s.finish(ctx, queue, n, failure)); err != nil {
			return err
		}
	}
	return nil
}

// isTaken reports a lease or a pause that is running. One that ends too far away shows a clock that was set back.
func (s *Sender) isTaken(queue rows.Notices) bool {
	wait := queue.NotBefore.Sub(s.now())
	return wait > 0 && wait <= 2*maxPause
}

// next returns the first notice that is still to be sent, or nil.
func (s *Sender) next(ctx context.Context, queue rows.Notices) (found *notice, err error) {
	s.passed = max(s.passed, queue.Sent)
	err = activity.Walk(ctx, s.chain, s.passed+1, func(r *signguard.Record) bool {
		n := noticeOf(r)
		if n != nil && s.now().Sub(r.Time) <= maxAge && !isMuted(queue, n) {
			found = n
			return false
		}
		s.passed = r.Seq
		return true
	})
	return found, err
}

func isMuted(queue rows.Notices, n *notice) bool {
	l, isLimited := limits[n.kind]
	run := queue.Topics[n.topic]
	return isLimited && run.Count >= l.most && n.record.Time.Before(run.Until)
}

// savePassed keeps a restart from reading a long stretch of records again.
func (s *Sender) savePassed(ctx context.Context, queue rows.Notices) error {
	if s.passed-queue.Sent < maxUnsaved && queue.Tries == 0 {
		return nil
	}
	_, err := s.change(ctx, queue, func(q *rows.Notices) { *q = rows.Notices{Sent: s.passed, Topics: q.Topics} })
	return err
}

// finish stores what came of a try, even if the server is stopping.
func (s *Sender) finish(ctx context.Context, queue rows.Notices, n *notice, failure error) error {
	isStopping := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_, err := s.change(ctx, queue, func(q *rows.Notices) {
		switch {
		case failure == nil, errors.Is(failure, errRejected) && q.Tries+1 >= maxRejections:
			*q = rows.Notices{Sent: n.record.Seq, Topics: counted(q.Topics, n)}
		case isStopping:
			q.NotBefore = time.Time{}
		default:
			q.NotBefore = s.now().Add(min(time.Second<<min(q.Tries, 8), maxPause))
			q.Tries++
		}
	})
	return err
}

// counted returns the topics with a notice counted, and without those whose period is over.
func counted(topics map[string]rows.Topic, n *notice) map[string]rows.Topic {
	kept := map[string]rows.Topic{}
	maps.Copy(kept, topics)
	maps.DeleteFunc(kept, func(_ string, run rows.Topic) bool { return !n.record.Time.Before(run.Until) })
	if l, isLimited := limits[n.kind]; isLimited {
		run := kept[n.topic]
		if run.Count == 0 {
			run.Until = n.record.Time.Add(l.period)
		}
		run.Count++
		kept[n.topic] = run
	}
	return kept
}

// change edits the row, unless another replica has since it was seen.
func (s *Sender) change(ctx context.Context, seen rows.Notices, edit func(*rows.Notices)) (isDone bool, err error) {
	err = s.ledger.Update(ctx, func(tx signguard.LedgerTx) error {
		q, _, err := load(tx)
		if err != nil || q.Sent != seen.Sent || q.Holder != seen.Holder || !q.NotBefore.Equal(seen.NotBefore) {
			return err
		}
		edit(&q)
		isDone = true
		return store(tx, q)
	})
	return isDone, err
}

// State returns how far a ledger's notices have been sent.
func State(ctx context.Context, ledger signguard.Ledger) (queue rows.Notices, err error) {
	err = ledger.View(ctx, func(tx signguard.LedgerTx) (err error) {
		queue, _, err = load(tx)
		return err
	})
	return queue, err
}

// load takes a damaged row for none. The last three days' notices are then sent again, which is better than silence.
func load(tx signguard.LedgerTx) (queue rows.Notices, exists bool, _ error) {
	value, err := tx.Get(rows.NoticesKey)
	if err != nil {
		return queue, false, fmt.Errorf("ledger: %w", err)
	}
	if value != nil && json.Unmarshal(value, &queue) != nil {
		queue = rows.Notices{}
	}
	return queue, value != nil, nil
}

func store(tx signguard.LedgerTx, queue rows.Notices) error {
	value, err := json.Marshal(queue)
	if err != nil {
		return err
	}
	return tx.Put(rows.NoticesKey, value)
}
