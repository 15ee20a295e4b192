package settings

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/signguard/internal/witness"
	"github.com/signsafe/signsafe/signguard/ledger"
)

// LedgerFile returns the path of the SQLite ledger, or "" for PostgreSQL, and whether opening it would create it.
// A ledger that was in use and is now gone or empty is not absent: opening it reports the loss.
// Neither is one that was frozen before there was room to create it.
func LedgerFile(config *configsafe.Config) (path string, absent bool, err error) {
	switch path = config.Ledger.Reveal(); {
	case strings.HasPrefix(path, "postgres://"), strings.HasPrefix(path, "postgresql://"):
		return "", false, nil
	case path == "":
		if path, err = ledger.DefaultPath(); err != nil {
			return "", false, err
		}
	}
	info, err := os.Stat(path) // opening reports any other error
	empty := errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0
	frozenSince, _ := freezemark.Since(witness.Resolve(path))
	return path, empty && frozenSince.IsZero() && witness.Vanished(path) == nil, nil
}
