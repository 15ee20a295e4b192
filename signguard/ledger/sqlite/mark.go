package sqlite

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/signguard"
)

// A markedTx shows the mark of a freeze, which is a file beside the ledger, as if it were a row.
type markedTx struct {
	signguard.LedgerTx
	path string
	// earlier is the time of the mark that was there before a view began. An update may since have replaced that mark
	// with a row, which the view can't see.
	earlier time.Time
}

// newMarkedTx must be called before the transaction begins.
func newMarkedTx(path string, writable bool) (*markedTx, error) {
	if writable {
		return &markedTx{path: path}, nil
	}
	earlier, err := freezemark.Since(path)
	return &markedTx{path: path, earlier: earlier}, err
}

func (tx *markedTx) Get(key string) ([]byte, error) {
	if key != freezemark.Key {
		return tx.LedgerTx.Get(key)
	}
	since, err := freezemark.Since(tx.path)
	since = cmp.Or(since, tx.earlier)
	if err != nil || since.IsZero() {
		return nil, err
	}
	return json.Marshal(since)
}

// Delete removes a mark while the write lock is held, so that no other update sees it afterwards.
func (tx *markedTx) Delete(key string) error {
	err := tx.LedgerTx.Delete(key)
	if err != nil || key != freezemark.Key {
		return err
	}
	return freezemark.Remove(tx.path)
}
