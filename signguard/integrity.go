package signguard

import (
	"context"
	"fmt"
	"strings"

	"github.com/signsafe/signsafe/internal/books"
)

// Check reads all that the ledger holds of budgets and freezes, and returns an error if any of it is damaged. A guard
// checks only the rows that it uses, when it uses them. If the ledger has a method like this one, that runs first.
// The audit chain is left to [Admin.Verify].
func (a *Admin) Check(ctx context.Context) error {
	err := a.checkStore(ctx)
	if err != nil || a.volatile {
		return err
	}
	err = a.ledger.View(ctx, func(tx LedgerTx) error { return books.Check(tx) })
	if err != nil {
		return fmt.Errorf("ledger: %w", err)
	}
	return nil
}

func (k *keeper) checkStore(ctx context.Context) error {
	store, canCheck := k.ledger.(interface{ Check(context.Context) error })
	if !canCheck {
		return nil
	}
	return store.Check(ctx)
}

// Repair accepts the ledger as it now is, after damage or a restored backup, and returns the damage that it found.
// The budgets then count only the spending that can still be read. A freeze may have been lost too, so the same
// update freezes signing, until [Admin.Unfreeze]. by names who accepted the loss, for the record.
func (a *Admin) Repair(ctx context.Context, by string) (findings []string, err error) {
	err = a.checkStore(ctx)
	if err != nil {
		return nil, err
	}
	repairFirst := func(ctx context.Context, fn func(LedgerTx) error) error {
		return a.ledger.Update(ctx, func(tx LedgerTx) (err error) {
			if !a.volatile {
				findings, err = books.Repair(tx)
			}
			if err != nil {
				return err
			}
			return fn(tx)
		})
	}
	a.reached.Store(0)
	err = a.open(ctx, repairFirst, false, func(p *page) error {
		const reason = "the ledger was repaired, and its budgets may lack some spending"
		detail := strings.Join(append([]string{reason}, findings...), "; ")
		p.freeze(by, reason, a.clean(detail, 2048))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return findings, nil
}
