package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/witness"
	"github.com/signsafe/signsafe/signguard/ledger"
)

// ledger leaves the store open if it is sound.
func (e *exam) ledger(ctx context.Context) {
	path, absent, err := settings.LedgerFile(e.Config)
	if !e.problem(err) {
		return
	}
	location := e.Config.Ledger
	if path == "" {
		location = readOnly(location)
	} else {
		e.room(path, absent)
	}
	if absent {
		return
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
	defer func() {
		if e.store == nil {
			_ = store.Close()
		}
	}()
	admin := signguard.NewAdmin(store)
	if !e.problem(admin.Check(ctx)) || path != "" && !e.problem(tryWrite(ctx, store)) {
		return
	}
	records, _, err := admin.Head(ctx)
	if !e.problem(err) {
		return
	}
	e.fact("Ledger", "%s (audit records: %d)", store, records)
	e.stops(ctx, admin)
	e.undelivered(ctx, store)
	e.findServers(ctx, store)
	e.store = store
}

// room checks that a server could write to the SQLite ledger's directory.
func (e *exam) room(path string, absent bool) {
	var err error
	if absent {
		err = canCreate(path)
	}
	if err == nil {
		err = tryDisk(filepath.Dir(witness.Resolve(path)))
	}
	switch {
	case err != nil:
		e.problem(fmt.Errorf("ledger %s: %w", safefile.Name(path), err))
	case absent:
		e.fact("Ledger", "%s doesn't exist yet; a server creates it", safefile.Name(path))
	}
}

// stops states the freeze and the halts in force.
func (e *exam) stops(ctx context.Context, admin *signguard.Admin) {
	freeze, freezeErr := admin.Frozen(ctx)
	halts, err := admin.Halts(ctx)
	if !e.problem(errors.Join(freezeErr, err)) {
		return
	}
	lift := e.commands.Command("freeze", "--lift")
	for _, h := range halts {
		e.warn("every payment needs approval (a halt), because transaction %s took more from %s than its simulation "+
			"showed; find out why, then lift that with: %s", h.Signature, safetext.Escape(h.Wallet, 100), lift)
	}
	identities, err := admin.FrozenIdentities(ctx)
	e.problem(err)
	for _, name := range slices.Sorted(maps.Keys(identities)) {
		name = safetext.Escape(name, 64)
		e.warn("identity %s is frozen; lift that with: %s", name, e.commands.Command("freeze", "--identity", name, "--lift"))
	}
	if freeze == nil {
		e.fact("Freeze", "none")
		return
	}
	since := freeze.Since.UTC().Format(time.RFC3339)
	e.fact("Freeze", "frozen since %s by %s: %s",
		since, safetext.Escape(freeze.By, 64), safetext.Quote(freeze.Reason, 200))
	e.warn("signing is frozen, so every payment and login is refused; lift that with: %s", lift)
}

// tryWrite starts an update and abandons it, which shows a file that can only be read.
func tryWrite(ctx context.Context, store ledger.Store) error {
	abandoned := errors.New("abandoned")
	err := store.Update(ctx, func(tx signguard.LedgerTx) error {
		return cmp.Or(tx.Put("doctor", []byte("0")), abandoned)
	})
	if errors.Is(err, abandoned) {
		return nil
	}
	return fmt.Errorf("%w; a server must be able to write to it", err)
}

// readOnly makes the server itself refuse to create the tables.
func readOnly(url configsafe.Secret) configsafe.Secret {
	separator := "?"
	if strings.Contains(url.Reveal(), "?") {
		separator = "&"
	}
	return configsafe.NewSecret(url.Reveal() + separator + "default_transaction_read_only=on")
}

// canCreate refuses what a server would refuse about a ledger's place.
func canCreate(path string) error {
	err := safefile.CheckStore(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name := path; name != filepath.Dir(name); name = filepath.Dir(name) {
		_, linkErr := os.Lstat(name)
		_, targetErr := os.Stat(name)
		if linkErr == nil && targetErr != nil {
			return fmt.Errorf("%s is a link to nothing; mend it, or set SIGNGUARD_LEDGER to another path",
				safefile.Name(name))
		}
	}
	return nil
}

// leastRoom is about what one payment needs in the ledger and its log.
const leastRoom = 256 << 10

// tryDisk writes a scratch file to dir, or to the nearest directory above that exists, and removes it.
// Unlike a count of free blocks, that also meets a quota, a lack of inodes and a read-only mount.
func tryDisk(dir string) error {
	scratch, err := os.CreateTemp(dir, ".signguard-doctor-")
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return tryDisk(filepath.Dir(dir))
	}
	if err != nil && !freezemark.IsFull(err) {
		return fmt.Errorf("this user can't create files in %s (%w); set SIGNGUARD_LEDGER to another path",
			safefile.Name(dir), errors.Unwrap(err))
	}
	if err == nil {
		defer os.Remove(scratch.Name())
		defer scratch.Close()
		_, err = io.CopyN(scratch, rand.Reader, leastRoom) // zeros might be compressed away
	}
	if err == nil {
		err = scratch.Sync()
	}
	if err != nil {
		return errors.New("its disk is full or failing, and nothing is signed that can't be recorded; free some space")
	}
	return nil
}
