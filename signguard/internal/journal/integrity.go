package journal

import (
	"context"
	"fmt"
	"strings"

	"github.com/signsafe/signsafe/signguard/internal/journal/books"
	"github.com/signsafe/signsafe/signguard/record"
)

// Check returns an error if any row that has a checksum is damaged.
func (j *Journal) Check(ctx context.Context) error {
	err := j.checkStore(ctx)
	if err != nil || j.volatile {
		return err
	}
	if err := j.ledger.View(ctx, books.Check); err != nil {
		return fmt.Errorf("ledger: %w", err)
	}
	return nil
}

// checkStore runs the ledger's own check, if it has one.
func (j *Journal) checkStore(ctx context.Context) error {
	store, canCheck := j.ledger.(interface{ Check(context.Context) error })
	if !canCheck {
		return nil
	}
	return store.Check(ctx)
}

// Repair accepts the ledger as it now is, and returns the damage that it found.
// A freeze may have been lost, so the same update freezes signing.
func (j *Journal) Repair(ctx context.Context, by string) (findings []string, err error) {
	if err := j.checkStore(ctx); err != nil {
		return nil, err
	}
	repairFirst := func(ctx context.Context, fn func(record.LedgerTx) error) error {
		return j.ledger.Update(ctx, func(store record.LedgerTx) (err error) {
			if !j.volatile {
				findings, err = books.Repair(store)
			}
			if err != nil {
				return err
			}
			return fn(store)
		})
	}
	j.reached.Store(0)
	err = j.transact(ctx, repairFirst, false, func(tx *journalTx) error {
		const reason = "the ledger was repaired, and its budgets may lack some spending"
		detail := strings.Join(append([]string{reason}, findings...), "; ")
		tx.freeze(by, reason, j.Clean(detail, 2048))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return findings, nil
}
