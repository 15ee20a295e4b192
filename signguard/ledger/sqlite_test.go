package ledger_test

import (
	"bytes"
	"database/sql"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/signguard/ledger/internal/sqltx"
)

func openError(t *testing.T, location string) error {
	store, err := ledger.Open(t.Context(), configsafe.NewSecret(location))
	if store != nil {
		check(t, store.Close())
	}
	return err
}

func runSQLite(t *testing.T, path, script string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.Exec(script)
	check(t, err)
	return db
}

func readFiles(t *testing.T, dir string) map[string][]byte {
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string][]byte{}
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
	}
	return files
}

func TestSQLiteRefusesOtherFilesUntouched(t *testing.T) {
	const foreign, newer = "not a signguard ledger", "schema version is 2"
	for name, test := range map[string]struct {
		ours, crashed   bool
		text, sql, want string
	}{
		"text":                  {text: strings.Repeat("notes\n", 900), want: foreign},
		"one byte":              {text: "\n", want: foreign},
		"another database":      {sql: "CREATE TABLE t (x); PRAGMA user_version = 1", want: foreign},
		"one with a log":        {sql: "PRAGMA journal_mode = WAL; CREATE TABLE t (x)", crashed: true, want: foreign},
		"newer":                 {ours: true, sql: "PRAGMA user_version = 2", want: newer},
		"newer in the log only": {ours: true, sql: "PRAGMA user_version = 2", crashed: true, want: newer},
	} {
		t.Run(name, func(t *testing.T) {
			source, dir := t.TempDir(), t.TempDir()
			path := filepath.Join(source, "db")
			check(t, os.WriteFile(path, []byte(test.text), 0o600))
			if test.ours {
				check(t, openError(t, path))
			}
			if test.sql != "" {
				if db := runSQLite(t, path, test.sql); !test.crashed {
					check(t, db.Close())
				}
			}
			// A copy of an open database is what a crash leaves. The -shm file is only a cache.
			before := readFiles(t, source)
			delete(before, "db-shm")
			for name, data := range before {
				check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
			}
			wantError(t, openError(t, filepath.Join(dir, "db")), test.want)
			after := readFiles(t, dir)
			if test.ours && test.crashed {
				delete(after, "db-shm")
			}
			if !maps.EqualFunc(before, after, bytes.Equal) {
				t.Error("the directory changed")
			}
		})
	}
}

func TestSQLiteUpgradedWhileOpen(t *testing.T) {
	path := newPath(t)
	l := open(t, path)
	check(t, l.Update(t.Context(), put("k", "1")))
	runSQLite(t, path, "PRAGMA user_version = 2")
	wantError(t, l.Update(t.Context(), put("k", "2")), "schema version is 2")
}

func TestSQLiteIsPlainAndIndexed(t *testing.T) {
	path := newPath(t)
	check(t, open(t, path).Update(t.Context(), put("k", `{"a":7}`)))
	db := runSQLite(t, path, "SELECT 1")
	var a int
	var mode string
	check(t, db.QueryRow("SELECT value ->> 'a', journal_mode FROM signguard_ledger, pragma_journal_mode WHERE key = 'k'").Scan(&a, &mode))
	if a != 7 || mode != "wal" {
		t.Errorf("got %d in mode %q", a, mode)
	}
	for _, statement := range sqltx.SQL {
		rows, err := db.Query("EXPLAIN QUERY PLAN "+statement, []any{"a", "b", 1}[:strings.Count(statement, "$")]...)
		check(t, err)
		defer rows.Close()
		for rows.Next() {
			var step string
			check(t, rows.Scan(&a, &a, &a, &step))
			if !strings.HasPrefix(step, "SEARCH") {
				t.Errorf("%s: %s", statement, step)
			}
		}
		check(t, rows.Err())
	}
}

// A process that updates without pause must let a waiting one in.
func TestSQLiteTakesTurns(t *testing.T) {
	path := newPath(t)
	busy, polite := open(t, path), open(t, path)
	started, done := make(chan struct{}), make(chan error)
	enough := errors.New("enough")
	go func() {
		for n := 0; ; n++ {
			err := busy.Update(t.Context(), func(tx tx) error {
				if stop, _ := tx.Get("stop"); stop != nil {
					return enough
				}
				_, err := increment(tx)
				return err
			})
			if n == 0 {
				close(started)
			}
			if err != nil {
				done <- err
				return
			}
		}
	}()
	<-started
	for range 20 {
		check(t, polite.Update(t.Context(), func(tx tx) error { _, err := increment(tx); return err }))
	}
	check(t, polite.Update(t.Context(), put("stop", "1")))
	if err := <-done; !errors.Is(err, enough) {
		t.Error(err)
	}
}

func TestLocations(t *testing.T) {
	work, home := t.TempDir(), t.TempDir()
	t.Chdir(work)
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, home)
	}
	t.Setenv("XDG_STATE_HOME", "relative")
	t.Setenv("LocalAppData", "relative")
	for _, location := range []string{"", "~/l.db", filepath.Join(home, "é #%41 &mode=ro.db")} {
		store := open(t, location)
		check(t, store.Update(t.Context(), put("k", "1")))
		if info, err := os.Stat(store.String()); err != nil || info.Size() == 0 || !strings.HasPrefix(store.String(), home) {
			t.Errorf("%q opened %s: %v", location, store, err)
		}
		check(t, store.Close())
		wantError(t, store.Update(t.Context(), put("k", "2")), "closed")
		wantValue(t, open(t, location), "k", "1")
	}
	for _, location := range []string{"ledger.db", ":memory:", "file:x.db", "mysql://u:hunter22@db/x", "host=db password=hunter22"} {
		if err := openError(t, location); err == nil || err.Error() != "ledger: the location is neither an absolute path nor a postgres:// URL" {
			t.Errorf("%q: %v", location, err)
		}
	}
	wantError(t, openError(t, home), "not a regular file")
	t.Setenv("HOME", ".")
	t.Setenv("USERPROFILE", ".")
	wantError(t, openError(t, ""), "set SIGNGUARD_LEDGER")
	if files := readFiles(t, work); len(files) > 0 {
		t.Errorf("%d files appeared in the working directory", len(files))
	}
}
