package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	codes "modernc.org/sqlite/lib"

	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard/internal/witness"
	"github.com/signsafe/signsafe/signguard/ledger/internal/sqltx"
)

const (
	applicationID = 0x53474c44 // "SGLD"
	gateSuffix    = freezemark.SpareSuffix

	// fullfsync makes macOS flush the drive's cache, as other systems do.
	writerOptions = "mode=rw&_txlock=immediate&_pragma=trusted_schema(0)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=journal_size_limit(16777216)"
	readerOptions = "mode=rw&_pragma=busy_timeout(5000)&_pragma=trusted_schema(0)&_pragma=query_only(1)"
	// An immutable database is read without its journal, and leaves no trace.
	// writable_schema tolerates a header that is ahead of a running checkpoint.
	bareOptions = "mode=ro&immutable=1&_pragma=writable_schema(1)"
	gateOptions = "mode=rw&_txlock=immediate&_pragma=journal_mode(OFF)"
)

var errForeign = errors.New("the file is not a signguard ledger, and was left as it is; name a ledger, or a file that does not exist yet")

func (l *Ledger) open(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	if err := witness.Vanished(l.path); err != nil {
		return err
	}
	if err := create(l.path); err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(l.path)
	if err != nil {
		return err
	}
	l.resolved = path
	if l.file, err = os.Stat(path); err != nil {
		return err
	}
	if !l.file.Mode().IsRegular() {
		return errors.New("it is not a regular file; name a file, such as ledger.db in that directory")
	}
	// Windows reads a file's identity only at the first comparison.
	os.SameFile(l.file, l.file)
	note, err := witness.Read(path)
	if err != nil {
		return err
	}
	if err := l.inspect(ctx, path, note); err != nil {
		return err
	}
	if err := create(path + gateSuffix); err != nil {
		return err
	}
	if l.gate, err = connect(path+gateSuffix, gateOptions, 1); err != nil {
		return err
	}
	if l.writer.DB, err = connect(path, writerOptions, 1); err != nil {
		return err
	}
	if l.reader.DB, err = connect(path, readerOptions, maxViews); err != nil {
		return err
	}
	l.bare, err = connect(path, bareOptions, 1)
	if err != nil {
		return err
	}
	l.bare.SetMaxIdleConns(0)
	err = whileBusy(ctx, func(time.Duration) error {
		if err := initialize(l.writer.DB); err != nil {
			return err
		}
		if err := l.writer.prepare(); err != nil {
			return err
		}
		if err := l.reader.prepare(); err != nil {
			return err
		}
		// A read opens the log, if the switch to WAL has not.
		if err := checkVersion(l.writer.version); err != nil {
			return err
		}
		return l.checkLength(l.writer, note)
	})
	if err != nil {
		return err
	}
	return l.rememberLog()
}

// Closing any descriptor of a file drops all of the process's POSIX locks on
// it. So only SQLite opens a file that exists, and not before create is done.
var creating sync.Mutex

func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// inspect decides whether the file may be opened for writing, and changes nothing.
func (l *Ledger) inspect(ctx context.Context, path string, note witness.Note) error {
	// If the log is gone by now, every update that the note counts must be in the file.
	logged := witness.HasLog(path)
	inFile := note.Commits
	if logged {
		inFile = note.InFile
	}
	if l.file.Size() > 0 {
		err := probe(ctx, path, bareOptions, inFile)
		if err != nil && code(err) != codes.SQLITE_CANTOPEN {
			return err
		}
	}
	beside := []string{path + "-wal", path + "-shm", path + "-journal", path + gateSuffix, path + witness.Suffix}
	if err := safefile.CheckStore(path, beside...); err != nil {
		return err
	}
	// A newer version may be only in the log so far, and a damaged log may undo updates that the file holds.
	// A connection that can write would copy the log into the file when it closes.
	if logged && l.file.Size() > 0 {
		return probe(ctx, path, "mode=ro", note.Commits)
	}
	return nil
}

// probe checks that the file is a ledger, and holds at least so many updates.
func probe(ctx context.Context, path, options string, commits int64) error {
	db, err := connect(path, options, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	return whileBusy(ctx, func(time.Duration) error {
		if err := identify(db); err != nil {
			return err
		}
		return checkCount(db, commits)
	})
}

type rowQuerier interface {
	QueryRow(query string, args ...any) *sql.Row
}

func identify(db rowQuerier) error {
	var id, version int64
	err := db.QueryRow("PRAGMA application_id").Scan(&id)
	if code(err) == codes.SQLITE_NOTADB || err == nil && id != applicationID {
		return errForeign
	} else if err != nil {
		return err
	}
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	return sqltx.CheckVersion(version)
}

// initialize gives an empty file its schema. That comes before the switch to
// WAL, so that a ledger's own header always says what it is.
func initialize(db *sql.DB) error {
	err := identify(db)
	if errors.Is(err, errForeign) {
		err = createSchema(db)
	}
	if err != nil {
		return err
	}
	var mode string
	if err := db.QueryRow("PRAGMA journal_mode = WAL").Scan(&mode); err != nil {
		return err
	}
	if mode != "wal" {
		return errors.New("its file system can't hold a write-ahead log; use a local disk")
	}
	return nil
}

func createSchema(db *sql.DB) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer rollback(tx)
	var objects int
	if err := tx.QueryRow("SELECT count(*) FROM sqlite_schema").Scan(&objects); err != nil {
		return err
	}
	if objects > 0 { // another process was first
		return identify(tx)
	}
	if _, err := tx.Exec(fmt.Sprintf(`
		CREATE TABLE signguard_ledger (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
		PRAGMA application_id = %d;
		PRAGMA user_version = %d`, applicationID, sqltx.Version)); err != nil {
		return err
	}
	return tx.Commit()
}

func connect(path, options string, conns int) (*sql.DB, error) {
	uri := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options}
	if !strings.HasPrefix(uri.Path, "/") { // a Windows drive
		uri.Path = "/" + uri.Path
	}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(conns)
	db.SetMaxIdleConns(conns)
	return db, nil
}

func (p *pool) prepare() (err error) {
	for i, text := range sqltx.SQL {
		if p.statements[i], err = p.Prepare(text); err != nil {
			return err
		}
	}
	p.version, err = p.Prepare("PRAGMA user_version")
	return err
}
