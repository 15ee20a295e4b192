package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/ledger"
)

func (e *exam) ledger(ctx context.Context) {
	path, absent, err := settings.LedgerFile(e.Config)
	if !e.problem(err) {
		return
	}
	if absent {
		if err := canCreate(path); err != nil {
			e.problem(fmt.Errorf("ledger %s: %w", safefile.Name(path), err))
		} else {
			e.fact("Ledger", "%s doesn't exist yet; a server creates it", safefile.Name(path))
		}
		return
	}
	location := e.Config.Ledger
	if path == "" {
		location = readOnly(location)
	}
	store, err := ledger.Open(ctx, location)
	const readOnlyTransaction = "SQLSTATE 25006"
	if err != nil && strings.Contains(err.Error(), readOnlyTransaction) {
		e.fact("Ledger", "the PostgreSQL database answers, and has no ledger yet; a server creates it")
		return
	}
	if !e.problem(err) {
		return
	}
	defer store.Close()
	admin := signguard.NewAdmin(store)
	if !e.problem(admin.Check(ctx)) {
		return
	}
	records, _, headErr := admin.Head(ctx)
	freeze, err := admin.Frozen(ctx)
	if !e.problem(errors.Join(headErr, err)) {
		return
	}
	e.fact("Ledger", "%s (audit records: %d)", store, records)
	e.halts(ctx, admin)
	if freeze == nil {
		e.fact("Freeze", "none")
		return
	}
	e.fact("Freeze", "frozen since %s by %s: %s", freeze.Since.UTC().Format(time.RFC3339), safetext.Escape(freeze.By, 64), safetext.Quote(freeze.Reason, 200))
	e.warn("signing is frozen; lift that with: signguard freeze --lift")
}

func (e *exam) halts(ctx context.Context, admin *signguard.Admin) {
	halts, err := admin.Halts(ctx)
	e.problem(err)
	for _, h := range halts {
		e.warn("unattended signing is halted, since more left %s than was reserved in transaction %s; "+
			"lift that with: signguard freeze --lift", safetext.Escape(h.Wallet, 100), h.Signature)
	}
}

// readOnly makes the server itself refuse to create the tables.
func readOnly(url configsafe.Secret) configsafe.Secret {
	separator := "?"
	if strings.Contains(url.Reveal(), "?") {
		separator = "&"
	}
	return configsafe.NewSecret(url.Reveal() + separator + "default_transaction_read_only=on")
}

// canCreate tries the nearest directory that exists with a scratch file, which it removes.
func canCreate(path string) error {
	if err := safefile.CheckStore(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		scratch, err := os.CreateTemp(dir, ".signguard-doctor-")
		if err == nil {
			return errors.Join(scratch.Close(), os.Remove(scratch.Name()))
		}
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return fmt.Errorf("this user can't create it in %s (%w); set SIGNGUARD_LEDGER to another path", safefile.Name(dir), errors.Unwrap(err))
		}
	}
}
