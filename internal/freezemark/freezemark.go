// Package freezemark keeps a freeze that a SQLite ledger had no room to store. The mark is an empty file beside the
// ledger, which takes no space. The ledger shows it as the row [Key], so a guard sees it through any wrapper.
package freezemark

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/signsafe/signsafe/internal/safefile"
)

const (
	// Key is the row that holds the mark's time while there is a mark. Deleting the row removes the mark at once,
	// even if the transaction then fails.
	Key = "_frozen"
	// RecordedKey is an ordinary row. It holds the time of a mark that is in the audit and is not yet removed.
	RecordedKey = "_frozen_recorded"

	// Suffix follows the ledger's path. It has no dash, so that removing ledger.db-* leaves the mark.
	Suffix = ".frozen"
	// SpareSuffix names an empty file of the ledger's, which it can do without and makes again when it is opened.
	SpareSuffix = "-gate"
)

// What stands for the name and the reason, which a mark can't hold.
const (
	By     = "an operator"
	Reason = "the disk was too full to store a name and a reason"
)

// A WriteError is a failure of the disk under the ledger at Path, as when it is full.
type WriteError struct {
	Path string
	Err  error
}

func (e *WriteError) Error() string {
	return fmt.Sprintf("%v; check that the disk has free space", e.Err)
}
func (e *WriteError) Unwrap() error { return e.Err }

// IsFull reports whether the operating system refused a write for want of space, inodes or quota.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// Since returns when the ledger at path was marked. That is zero if it has no mark.
func Since(path string) (time.Time, error) {
	mark, err := os.Lstat(path + Suffix)
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	return mark.ModTime().UTC(), nil
}

// SetAfter takes the error of a freeze. If that is a [WriteError], it marks the ledger and returns nil.
// Otherwise, and if the mark can't be set either, it returns an error.
func SetAfter(failure error) error {
	unwritable, ok := errors.AsType[*WriteError](failure)
	if !ok {
		return failure
	}
	if err := set(unwritable.Path); err != nil {
		return fmt.Errorf("%w\nsigning is NOT frozen (%w); stop the servers, or free some space and try again",
			failure, err)
	}
	return nil
}

func set(path string) error {
	mark, err := os.OpenFile(path+Suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err == nil:
		err = mark.Close()
	case os.Rename(path+SpareSuffix, path+Suffix) == nil: // a disk that is out of inodes can still rename
		now := time.Now()
		_ = os.Chtimes(path+Suffix, now, now) // a wrong time is only shown
		err = nil
	}
	safefile.FlushDir(filepath.Dir(path))
	return err
}

// Remove removes the mark of the ledger at path, if it has one.
func Remove(path string) error {
	err := os.Remove(path + Suffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	safefile.FlushDir(filepath.Dir(path))
	return err
}
