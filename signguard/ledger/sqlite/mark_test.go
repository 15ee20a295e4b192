package sqlite_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/ledger/sqlite"
)

// A markedLedger has a freeze that was made on a full disk.
type markedLedger struct {
	*sqlite.Ledger
	t    *testing.T
	mark string
	// beforeCommit runs at the end of each update, and can make it fail.
	beforeCommit func() error
}

func newMarkedLedger(t *testing.T) *markedLedger {
	path := filepath.Join(t.TempDir(), "ledger.db")
	store, err := sqlite.Open(t.Context(), path)
	l := &markedLedger{Ledger: store, t: t, mark: path + freezemark.Suffix, beforeCommit: func() error { return nil }}
	l.must(err)
	t.Cleanup(func() { l.must(store.Close()) })
	l.must(l.setMark())
	return l
}

func (l *markedLedger) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *markedLedger) setMark() error { return os.WriteFile(l.mark, nil, 0o600) }

func (l *markedLedger) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	return l.Ledger.Update(ctx, func(tx signguard.LedgerTx) error { return errors.Join(fn(tx), l.beforeCommit()) })
}

func (l *markedLedger) freeze() *signguard.Freeze {
	freeze, err := signguard.NewAdmin(l.Ledger).Frozen(l.t.Context())
	l.must(err)
	return freeze
}

func (l *markedLedger) wantEvents(want ...string) {
	l.t.Helper()
	records, err := signguard.NewAdmin(l.Ledger).Records(l.t.Context(), 1, 100)
	l.must(err)
	var got []string
	for _, r := range records {
		got = append(got, string(r.Event))
	}
	if !slices.Equal(got, want) {
		l.t.Errorf("the audit has %q, want %q", got, want)
	}
}

func TestALiftThatFailsAtAnyStepKeepsAMarkedFreeze(t *testing.T) {
	for failFrom, failed := 1, true; failed; failFrom++ {
		l := newMarkedLedger(t)
		updates := 0
		l.beforeCommit = func() error {
			updates++
			if updates >= failFrom {
				return errors.New("the disk is full")
			}
			return nil
		}
		failed = signguard.NewAdmin(l).Unfreeze(t.Context(), "ann") != nil
		if frozen := l.freeze() != nil; frozen != failed {
			t.Errorf("from update %d: the lift failed: %t, and it is frozen: %t", failFrom, failed, frozen)
		}
		if failed {
			l.must(signguard.NewAdmin(l.Ledger).Unfreeze(t.Context(), "ann"))
		}
		if l.freeze() != nil {
			t.Errorf("from update %d: the lift was undone", failFrom)
		}
		l.wantEvents("frozen", "unfrozen")
	}
}

func TestAMarkThatIsSetDuringALiftStays(t *testing.T) {
	l := newMarkedLedger(t)
	l.beforeCommit = l.setMark
	l.must(signguard.NewAdmin(l).Unfreeze(t.Context(), "ann"))
	if l.freeze() == nil {
		t.Error("the later freeze was lost")
	}
}

func TestAMarkIsRecordedBesideAnotherFreeze(t *testing.T) {
	l := newMarkedLedger(t)
	l.must(signguard.NewAdmin(l).Freeze(t.Context(), "ann", "a leak"))
	l.wantEvents("frozen", "frozen")
	if got := l.freeze(); got == nil || got.Reason != "a leak" {
		t.Errorf("got %+v", got)
	}
	l.must(l.setMark())
	l.must(signguard.NewAdmin(l).Unfreeze(t.Context(), "ann"))
	l.wantEvents("frozen", "frozen", "frozen", "unfrozen")
}

func TestAViewKeepsAMarkThatIsStoredMeanwhile(t *testing.T) {
	l := newMarkedLedger(t)
	l.must(l.View(t.Context(), func(tx signguard.LedgerTx) error {
		l.must(signguard.NewAdmin(l).Freeze(t.Context(), "ann", ""))
		mark, err := tx.Get(freezemark.Key)
		if mark == nil {
			t.Error("the view sees neither the mark nor the row that replaced it")
		}
		return err
	}))
}
