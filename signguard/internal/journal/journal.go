// Package journal keeps a guard's ledger: proposals, budgets, attempts and the audit chain. Package rows spells
// what it stores, and package books keeps the totals, the chain and the checksums.
//
// It is the only maker of a [Ticket], without which nothing is signed. It holds no key, and talks to no node.
//
// The ledger is trusted to keep what it is given, and no further. Whoever can write it can reset a budget or lift a
// freeze, but can't forge an approval or skip a rule. Terms count only under their digest, and a stored approval only
// by its signature. Every transaction is simulated and judged again before it is reserved.
//
// To review it, read reserve.go and then signed.go.
package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/journal/books"
	"github.com/signsafe/signsafe/signguard/internal/memory"
	"github.com/signsafe/signsafe/signguard/record"
)

// A Journal applies the guard's rules to a ledger. Each method is one atomic view or update of it.
type Journal struct {
	// Now is the clock by which everything expires.
	Now func() time.Time

	ledger   record.Ledger
	volatile bool
	redactor *configsafe.Redactor
	logger   *slog.Logger
	// reached is an audit record that this process knows to be committed. It shows a ledger that goes back in time.
	reached   atomic.Int64
	decisions decisions
}

// New returns the journal of a ledger. logger may be nil.
func New(ledger record.Ledger, redactor *configsafe.Redactor, logger *slog.Logger) *Journal {
	j := &Journal{Now: time.Now, ledger: ledger, redactor: redactor, logger: slog.New(slog.DiscardHandler)}
	if logger != nil {
		j.logger = slog.New(redactor.Handler(logger.Handler()))
	}
	_, j.volatile = ledger.(*memory.Ledger)
	return j
}

// Clean makes outside text fit to store and to show: redacted, escaped and cut to limit.
func (j *Journal) Clean(text string, limit int) string {
	return safetext.Escape(j.redactor.String(text), limit)
}

// Warn logs an error that the caller can do nothing about. A nil error logs nothing.
func (j *Journal) Warn(ctx context.Context, step string, err error) {
	if err != nil {
		j.logger.WarnContext(ctx, "signguard could not "+step, "error", err)
	}
}

// A journalTx is the ledger within one transaction. After the ledger's first error its methods
// do nothing, and the transaction fails with that error, so they return only their own.
type journalTx struct {
	*books.Books
	journal    *Journal
	written    []*record.Record   // to log, once they are committed
	dropped    []*record.Record   // by a quota, and still to count
	lowBudgets []record.Remainder // by the latest check of the budgets
}

// update runs fn alone among all who share the ledger. If fn fails, nothing is kept.
// It also stores any freeze that was made while the disk was full.
func (j *Journal) update(ctx context.Context, fn func(*journalTx) error) error {
	markRemains := false
	run := func(fn func(*journalTx) error) error {
		return j.transact(ctx, j.ledger.Update, false, func(tx *journalTx) error {
			markRemains = tx.takeOverMark()
			return fn(tx)
		})
	}
	err := run(fn)
	if err == nil && markRemains {
		j.Warn(ctx, "remove the file of a freeze that is now stored", run(changeNothing))
	}
	return err
}

// view runs fn on the ledger as it is at one moment. What it reads may be out of date as soon as it returns.
func (j *Journal) view(ctx context.Context, fn func(*journalTx) error) error {
	return j.transact(ctx, j.ledger.View, true, fn)
}

// read is a view that returns a value.
func read[T any](ctx context.Context, j *Journal, fn func(*journalTx) T) (result T, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		result = fn(tx)
		return nil
	})
	return result, err
}

// updateAnyway is for bookkeeping that must be tried even if the caller has given up.
func (j *Journal) updateAnyway(ctx context.Context, fn func(*journalTx) error) error {
	detachedContext, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	return j.update(detachedContext, fn)
}

// tidyUp is updateAnyway where a failure errs on the safe side, and so is only logged.
func (j *Journal) tidyUp(ctx context.Context, step string, fn func(*journalTx)) {
	j.Warn(ctx, step, j.updateAnyway(ctx, func(tx *journalTx) error {
		fn(tx)
		return nil
	}))
}

// A beginFunc is a ledger's Update or View.
type beginFunc func(context.Context, func(record.LedgerTx) error) error

// transact returns fn's own error as it is, and marks any other as the ledger's.
func (j *Journal) transact(ctx context.Context, begin beginFunc, readOnly bool, fn func(*journalTx) error) error {
	tx := &journalTx{journal: j}
	var own error
	reached := j.reached.Load() // before a view fixes its moment
	err := begin(ctx, func(store record.LedgerTx) error {
		settings := books.Books{Now: j.Now().UTC(), Volatile: j.volatile, ReadOnly: readOnly, Reached: reached}
		return settings.Run(store, func(b *books.Books) error {
			tx.Books = b
			own = fn(tx)
			return own
		})
	})
	if own != nil && errors.Is(err, own) {
		return own
	}
	if err != nil {
		return fmt.Errorf("ledger: %w", err)
	}
	j.reach(tx.Reached)
	for _, r := range tx.written {
		j.log(ctx, r)
		j.decisions.count(r)
	}
	for _, r := range tx.dropped {
		j.decisions.count(r)
	}
	return nil
}

// reach raises reached to seq, and never lowers it.
func (j *Journal) reach(seq int64) {
	for known := j.reached.Load(); known < seq; known = j.reached.Load() {
		j.reached.CompareAndSwap(known, seq)
	}
}

// retention is how long attempts, ended proposals and idempotency keys are kept.
func (j *Journal) retention(hasIdempotencyKey bool) time.Duration {
	switch {
	case !j.volatile:
		return 30 * 24 * time.Hour
	case hasIdempotencyKey:
		return 24 * time.Hour
	}
	return 15 * time.Minute
}
