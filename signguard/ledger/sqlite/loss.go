package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/signsafe/signsafe/signguard/internal/witness"
)

// The table signguard_commits counts the updates, for the witness to be compared with. The first update creates it.
// A program from before it ignores it, so the count never falls behind the witness without a loss.
const (
	hasCounter    = `SELECT count(*) FROM sqlite_schema WHERE name = 'signguard_commits'`
	readCounter   = `SELECT coalesce(max(commits), 0) FROM signguard_commits`
	createCounter = `CREATE TABLE IF NOT EXISTS signguard_commits (id INTEGER PRIMARY KEY, commits INTEGER NOT NULL)`
	raiseCounter  = `INSERT INTO signguard_commits VALUES (1, 1)
		ON CONFLICT (id) DO UPDATE SET commits = commits + 1 RETURNING commits`
)

const restoreAdvice = "stop every server, restore it from a backup, and run: signguard repair --accept-loss"

var errCutShort = errors.New("the file was cut short; " + restoreAdvice)

// checkCount refuses a database that holds fewer updates than it is known to have had.
func checkCount(db rowQuerier, least int64) error {
	if least == 0 {
		return nil
	}
	var tables, commits int64
	err := db.QueryRow(hasCounter).Scan(&tables)
	if err == nil && tables > 0 {
		err = db.QueryRow(readCounter).Scan(&commits)
	}
	if err == nil && commits < least {
		return fmt.Errorf("it holds %d updates of %d, so it is an older copy, or its log was lost or damaged: %w",
			commits, least, witness.ErrLost)
	}
	return err
}

// checkLength refuses a file that has shrunk, unless the database has too, as it does in a VACUUM. SQLite itself
// reads a part of a page as if zeros followed, and misses no page that it has cached.
func (l *Ledger) checkLength(db rowQuerier, note witness.Note) error {
	file, err := os.Stat(l.resolved)
	if err != nil {
		return err
	}
	if file.Size() == note.Size {
		return nil
	}
	var pages, pageSize int64
	err = errors.Join(db.QueryRow("PRAGMA page_count").Scan(&pages), db.QueryRow("PRAGMA page_size").Scan(&pageSize))
	if err != nil {
		return err
	}
	shrunk := file.Size() < note.Size && note.Size <= pages*pageSize
	// A full disk can stop a checkpoint within a page, but then the log still holds that page.
	ragged := file.Size()%pageSize != 0 && !witness.HasLog(l.resolved)
	if shrunk || ragged {
		return errCutShort
	}
	return nil
}

// checkWhole runs first in each transaction. The note must have been read before that began.
func (l *Ledger) checkWhole(tx *sql.Tx, note witness.Note, writable bool) error {
	err := checkCount(tx, note.Commits)
	if err == nil {
		err = l.checkLength(tx, note)
	}
	if err != nil || !writable {
		return err
	}
	// The log and the cache would lend their newer count to an older copy that was written over the file.
	return checkCount(l.bare, note.InFile)
}

// countCommit adds the transaction to the count, and returns the new count.
func countCommit(tx *sql.Tx) (commits int64, err error) {
	_, err = tx.Exec(createCounter)
	if err == nil {
		err = tx.QueryRow(raiseCounter).Scan(&commits)
	}
	return commits, err
}

// secure follows a commit. It copies the log into the file, so that losing the log loses nothing, and then tells the
// witness. The copy waits for nobody, so a view that is open can leave it unfinished, and so can a full disk. The
// commit is then in the log alone until a later one, and the witness shows if it is lost.
func (l *Ledger) secure(conn *sql.Conn, commits int64) error {
	note := witness.Note{Commits: commits}
	var busy, logged, copied int64
	row := conn.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint(PASSIVE)")
	err := row.Scan(&busy, &logged, &copied)
	if err == nil && busy == 0 && copied == logged {
		note.InFile = commits
	}
	file, err := os.Stat(l.resolved)
	if err != nil {
		return err
	}
	note.Size = file.Size()
	return witness.Advance(l.resolved, note)
}

var logSuffixes = [...]string{"-wal", "-shm"}

// rememberLog notes which files hold the log and its index. SQLite keeps both while any connection is open.
func (l *Ledger) rememberLog() error {
	for i, suffix := range logSuffixes {
		file, err := os.Stat(l.resolved + suffix)
		if err != nil {
			return err
		}
		os.SameFile(file, file) // Windows reads a file's identity only at the first comparison.
		l.log[i] = file
	}
	return nil
}

// checkLogInPlace keeps this process from using a log of its own, in which it would miss another's freeze.
func (l *Ledger) checkLogInPlace() error {
	for i, suffix := range logSuffixes {
		now, err := os.Stat(l.resolved + suffix)
		if err != nil || !os.SameFile(now, l.log[i]) {
			return errors.New("its -wal or -shm file was deleted or replaced while in use; " +
				"stop every program that uses it, then start them again")
		}
	}
	return nil
}

// Check has SQLite read the whole file, and returns an error if its pages or its index are damaged.
// [signguard.Admin.Check] calls it, and then checks the rows.
func (l *Ledger) Check(ctx context.Context) error {
	var verdict string
	err := l.reader.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("the file is damaged (%q); %s", verdict, restoreAdvice)
	}
	return l.fail(err)
}
