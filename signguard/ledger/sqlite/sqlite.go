// Package sqlite keeps a guard's ledger in one SQLite file, without cgo. Any
// number of processes of one user on one machine can share the file. It must be
// on a local disk: SQLite's locks don't hold on a network file system.
//
// The rows are in the table signguard_ledger (key text, value text).
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/witness"
	"github.com/signsafe/signsafe/signguard/ledger/internal/sqltx"
)

const (
	maxWait  = 30 * time.Second
	maxViews = 16
	// A process that was suspended at the gate holds others up for this long.
	gatePatience = time.Second
)

var errBusy = fmt.Errorf("another process has kept it locked for %s; look for one that is suspended, or for an open sqlite3 shell", maxWait)

// A Ledger is a [signguard.Ledger] in a file. It is safe for concurrent use.
type Ledger struct {
	path           string
	resolved       string // the path without links, beside which the other files are
	file           fs.FileInfo
	log            [len(logSuffixes)]fs.FileInfo
	writer, reader pool
	// bare reads the file as it is on disk: without its log, and on a new connection each time.
	bare *sql.DB
	// SQLite's write lock has no queue, so a busy process could take it again
	// and again. A writer must first hold the gate, which is the write lock of
	// an empty database, and gives that up once it has the real one.
	gate   *sql.DB
	turn   chan struct{} // queues this process's updates
	closed atomic.Bool
}

type pool struct {
	*sql.DB
	version    *sql.Stmt
	statements [len(sqltx.SQL)]*sql.Stmt
}

// Open opens the ledger at path, which must be absolute or start with ~/. It
// creates the file and its directories for the user alone. A file that others
// can use, that is not a ledger or that has a newer schema is refused unchanged.
// So is one that has lost updates, by the count in the file path+".witness".
func Open(ctx context.Context, path string) (*Ledger, error) {
	path, err := safefile.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("ledger: %w", err)
	}
	l := &Ledger{path: path, turn: make(chan struct{}, 1)}
	if err := l.open(ctx); err != nil {
		return nil, errors.Join(l.fail(err), l.Close())
	}
	return l, nil
}

// Close releases the file. Later calls of Update and View fail.
func (l *Ledger) Close() error {
	l.closed.Store(true)
	var errs []error
	for _, db := range []*sql.DB{l.gate, l.bare, l.reader.DB, l.writer.DB} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	return l.fail(errors.Join(errs...))
}

// String returns the file's path.
func (l *Ledger) String() string { return safefile.Name(l.path) }

// Update implements [signguard.Ledger]. It waits for its turn until ctx ends,
// and for another process at most 30 seconds.
func (l *Ledger) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return l.fail(ctx.Err())
	}
	return l.transact(ctx, &l.writer, fn)
}

// View implements [signguard.Ledger]. It neither waits for updates nor holds them up.
func (l *Ledger) View(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	return l.transact(ctx, &l.reader, fn)
}

func (l *Ledger) transact(ctx context.Context, p *pool, fn func(signguard.LedgerTx) error) error {
	if l.closed.Load() {
		return l.fail(sqltx.ErrClosed)
	}
	if err := l.checkInPlace(); err != nil {
		return l.fail(err)
	}
	note, err := witness.Read(l.resolved)
	if err != nil {
		return l.fail(err)
	}
	conn, err := p.Conn(ctx)
	if err != nil {
		return l.fail(err)
	}
	defer conn.Close()
	writable := p == &l.writer
	marked, err := newMarkedTx(l.resolved, writable)
	if err != nil {
		return l.fail(err)
	}
	var tx *sql.Tx
	if writable {
		tx, err = l.lock(ctx, conn)
	} else {
		tx, err = conn.BeginTx(context.Background(), nil)
	}
	if err != nil {
		return l.fail(err)
	}
	defer rollback(tx)
	if err := checkVersion(tx.Stmt(p.version)); err != nil {
		return l.fail(err)
	}
	if err := l.checkWhole(tx, note, writable); err != nil {
		return l.fail(err)
	}
	wrote := false
	var bound [len(sqltx.SQL)]*sql.Stmt
	err = sqltx.Run(ctx, func(s sqltx.Statement, args ...any) ([]string, [][]byte, error) {
		if bound[s] == nil {
			bound[s] = tx.Stmt(p.statements[s])
		}
		wrote = wrote || s.Writes()
		keys, values, err := query(bound[s], args)
		return keys, values, l.fail(err)
	}, writable, func(rows signguard.LedgerTx) error {
		marked.LedgerTx = rows
		return fn(marked)
	})
	if err != nil || !wrote {
		return err
	}
	return l.fail(l.commit(conn, tx))
}

func (l *Ledger) commit(conn *sql.Conn, tx *sql.Tx) error {
	commits, err := countCommit(tx)
	if err != nil {
		return err
	}
	if err := l.checkInPlace(); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		_, _ = conn.ExecContext(context.Background(), "ROLLBACK") // in case SQLite has not done so
		return err
	}
	return l.secure(conn, commits)
}

func rollback(tx *sql.Tx) { _ = tx.Rollback() }

// checkInPlace keeps SQLite from writing to a deleted file, where nobody else would see it.
func (l *Ledger) checkInPlace() error {
	now, err := os.Stat(l.path)
	if err != nil || !os.SameFile(now, l.file) {
		return errors.New("the file was deleted, moved or replaced while in use; put it back, then restart the program")
	}
	if now.Size() == 0 {
		return fmt.Errorf("the file was emptied while in use: %w", witness.ErrLost)
	}
	return l.checkLogInPlace()
}

// checkVersion also makes a view's first read, which fixes its moment.
func checkVersion(version *sql.Stmt) error {
	var found int64
	if err := version.QueryRow().Scan(&found); err != nil {
		return err
	}
	return sqltx.CheckVersion(found)
}

func query(stmt *sql.Stmt, args []any) (keys []string, values [][]byte, err error) {
	rows, err := stmt.Query(args...)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var key string
		var value []byte
		if err := rows.Scan(&key, &value); err != nil {
			return nil, nil, err
		}
		keys, values = append(keys, key), append(values, value)
	}
	return keys, values, rows.Err()
}

// lock begins a write transaction. It is not tied to ctx, so that a
// cancellation can't interrupt a commit.
func (l *Ledger) lock(ctx context.Context, conn *sql.Conn) (tx *sql.Tx, err error) {
	var gate *sql.Tx
	defer func() {
		if gate != nil {
			rollback(gate)
		}
	}()
	err = whileBusy(ctx, func(waited time.Duration) (err error) {
		if gate == nil {
			if gate, err = l.gate.Begin(); isBusy(err) && waited < gatePatience {
				return err
			}
		}
		tx, err = conn.BeginTx(context.Background(), nil)
		return err
	})
	return tx, err
}

// whileBusy repeats try while it meets a lock. Unlike SQLite's busy handler it
// obeys ctx, and does not back off: that would favour the latest arrival.
func whileBusy(ctx context.Context, try func(waited time.Duration) error) error {
	start := time.Now()
	for range (retry.Schedule{Pause: time.Millisecond, Jitter: true}).Each(ctx) {
		if ctx.Err() != nil {
			break
		}
		waited := time.Since(start)
		if err := try(waited); !isBusy(err) {
			return err
		}
		if waited > maxWait {
			return errBusy
		}
	}
	return ctx.Err()
}

func isBusy(err error) bool { return code(err) == codes.SQLITE_BUSY }

func code(err error) int {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return e.Code() & 0xff
	}
	return codes.SQLITE_OK
}

// mayBeFullDisk includes a file that SQLite can't open, since that is all it says when it can't create its log.
func mayBeFullDisk(err error) bool {
	switch code(err) {
	case codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_CANTOPEN:
		return true
	}
	return freezemark.IsFull(err)
}

// fail names the file and, where there is one, the remedy.
func (l *Ledger) fail(err error) error {
	if err == nil {
		return nil
	}
	switch {
	case mayBeFullDisk(err):
		err = &freezemark.WriteError{Path: cmp.Or(l.resolved, witness.Resolve(l.path)), Err: err}
	case code(err) == codes.SQLITE_CORRUPT, code(err) == codes.SQLITE_NOTADB:
		err = fmt.Errorf("%w; %s", err, restoreAdvice)
	}
	return fmt.Errorf("ledger %s: %w", l, err)
}
