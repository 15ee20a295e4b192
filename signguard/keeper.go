package signguard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/simulate"
)

// A keeper is the part of a guard that needs no key: it keeps the ledger.
type keeper struct {
	ledger   Ledger
	volatile bool
	redactor *configsafe.Redactor
	logger   *slog.Logger
	now      func() time.Time
	// reached is an audit record that this process knows to be committed. It shows a ledger that goes back in time.
	reached atomic.Int64
}

func newKeeper(ledger Ledger, redactor *configsafe.Redactor, logger *slog.Logger) *keeper {
	k := &keeper{ledger: ledger, redactor: redactor, logger: slog.New(slog.DiscardHandler), now: time.Now}
	if ledger == nil {
		k.ledger = NewMemoryLedger()
	}
	if redactor == nil {
		k.redactor = new(configsafe.Redactor)
	}
	if logger != nil {
		k.logger = slog.New(k.redactor.Handler(logger.Handler()))
	}
	_, k.volatile = k.ledger.(*memoryLedger)
	return k
}

// A page is the ledger within one transaction.
type page struct {
	*books.Books
	keeper  *keeper
	written []*Record
}

// update runs fn alone among all who share the ledger. If fn fails, nothing is kept.
func (k *keeper) update(ctx context.Context, fn func(*page) error) error {
	return k.open(ctx, k.ledger.Update, false, fn)
}

func (k *keeper) view(ctx context.Context, fn func(*page) error) error {
	return k.open(ctx, k.ledger.View, true, fn)
}

func (k *keeper) open(ctx context.Context, begin func(context.Context, func(LedgerTx) error) error, readOnly bool, fn func(*page) error) error {
	p := page{keeper: k}
	var own error
	reached := k.reached.Load() // before a view fixes its moment
	err := begin(ctx, func(tx LedgerTx) error {
		b := books.Books{Now: k.now().UTC(), Volatile: k.volatile, ReadOnly: readOnly, Reached: reached}
		return b.Run(tx, func(b *books.Books) error {
			p.Books = b
			own = fn(&p)
			return own
		})
	})
	switch {
	case err == nil:
		k.reach(p.Reached)
		for _, r := range p.written {
			r.log(ctx, k.logger)
		}
		return nil
	case own != nil && errors.Is(err, own):
		return own
	}
	return fmt.Errorf("ledger: %w", err)
}

// reach raises reached to seq, and never lowers it.
func (k *keeper) reach(seq int64) {
	for known := k.reached.Load(); known < seq; known = k.reached.Load() {
		k.reached.CompareAndSwap(known, seq)
	}
}

// retention is how long attempts, ended proposals and idempotency keys are kept.
func (k *keeper) retention(keyed bool) time.Duration {
	switch {
	case !k.volatile:
		return 30 * 24 * time.Hour
	case keyed:
		return 24 * time.Hour
	}
	return 15 * time.Minute
}

// scopeOf names a wallet in the ledger's keys.
func scopeOf(cluster simulate.Cluster, wallet solana.PublicKey) string {
	return string(cluster) + ":" + wallet.String()
}

// A Freeze stops all signing by every guard that shares a ledger.
type Freeze struct {
	Since  time.Time `json:"since"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
}

const freezeKey = "freeze"

func (p *page) checkFreeze() error {
	var f Freeze
	if p.Get(freezeKey, &f) {
		return refuse(CodeFrozen, "an operator stopped all signing at %s; only an operator can lift that", f.Since.Format(time.RFC3339))
	}
	return nil
}
