package sqlite

import (
	"encoding/json"

	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/signguard"
)

// A markedTx shows the mark of a freeze, which is a file beside the ledger, as if it were a row.
type markedTx struct {
	signguard.LedgerTx
	path string
	// lifted says that the row was deleted. The file goes only once the transaction has committed.
	lifted bool
}

func (tx *markedTx) Get(key string) ([]byte, error) {
	if key != freezemark.Key || tx.lifted {
		return tx.LedgerTx.Get(key)
	}
	since, err := freezemark.Since(tx.path)
	if err != nil || since.IsZero() {
		return nil, err
	}
	return json.Marshal(since)
}

func (tx *markedTx) Delete(key string) error {
	err := tx.LedgerTx.Delete(key)
	if err == nil && key == freezemark.Key {
		tx.lifted = true
	}
	return err
}
