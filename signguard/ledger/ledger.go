package ledger

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/userdir"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/ledger/postgres"
	"github.com/signsafe/signsafe/signguard/ledger/sqlite"
)

// A Store is an open ledger. String says where it is, without credentials.
type Store interface {
	signguard.Ledger
	io.Closer
	fmt.Stringer
}

// Open opens the ledger at location, and creates it if need be. The location is
// the value of SIGNGUARD_LEDGER: a postgres:// URL, the absolute path of a SQLite
// file, or empty for the file at [DefaultPath].
func Open(ctx context.Context, location configsafe.Secret) (Store, error) {
	where := location.Reveal()
	var err error
	switch {
	case strings.HasPrefix(where, "postgres://"), strings.HasPrefix(where, "postgresql://"):
		return store(postgres.Open(ctx, location))
	case where == "":
		where, err = DefaultPath()
	default:
		if where, err = safefile.Abs(where); errors.Is(err, safefile.ErrRelative) {
			err = errors.New("the location is neither an absolute path nor a postgres:// URL")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("ledger: %w", err)
	}
	return store(sqlite.Open(ctx, where))
}

// store keeps a nil pointer out of the interface.
func store(s Store, err error) (Store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}

// DefaultPath returns signguard/ledger.db in the user's state directory:
// %LocalAppData% on Windows, ~/Library/Application Support on macOS, and
// elsewhere $XDG_STATE_HOME or ~/.local/state. It is never a relative path.
func DefaultPath() (string, error) { return userdir.Ledger() }
