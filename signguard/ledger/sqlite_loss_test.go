//go:build linux || darwin

package ledger_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/signguard/ledger"
)

func count(ctx context.Context, l ledger.Store, times int) (err error) {
	for i := 0; i < times && err == nil; i++ {
		err = l.Update(ctx, func(tx tx) error { _, err := increment(tx); return err })
	}
	return err
}

func init() {
	countAndWait := func(ctx context.Context, l ledger.Store) error {
		err := count(ctx, l, 5)
		fmt.Println("counted")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return err
	}
	roles["count and wait"] = countAndWait
	// An open view keeps the updates in the log alone.
	roles["count in the log"] = func(ctx context.Context, l ledger.Store) error {
		return l.View(ctx, func(tx) error { return countAndWait(ctx, l) })
	}
	roles["count aloud"] = func(ctx context.Context, l ledger.Store) error {
		for {
			if err := count(ctx, l, 1); err != nil {
				return err
			}
			fmt.Println("counted")
		}
	}
}

func (c child) kill(t *testing.T) {
	check(t, c.Process.Kill())
	_, _ = io.Copy(io.Discard, c.out)
	_ = c.Wait() // It reports the signal.
}

// crashed returns a ledger whose counter reached 7 before its process was killed, and a copy from when it was 1.
func crashed(t *testing.T, role string) (path string, older []byte) {
	path = newPath(t)
	for range 2 {
		older = readFile(t, path)
		l := open(t, path)
		check(t, count(t.Context(), l, 1))
		check(t, l.Close())
	}
	c := spawn(t, role)
	c.open(path)
	c.expect(t, "counted")
	c.kill(t)
	return path, older
}

// readFile returns nil for a file that is absent.
func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if !os.IsNotExist(err) {
		check(t, err)
	}
	return data
}

func remove(t *testing.T, pattern string) {
	names, err := filepath.Glob(pattern)
	check(t, err)
	for _, name := range names {
		check(t, os.Remove(name))
	}
}

func cut(t *testing.T, path string, by int64) {
	info, err := os.Stat(path)
	check(t, err)
	check(t, os.Truncate(path, info.Size()-by))
}

func flip(t *testing.T, path string, fromEnd int) {
	data := readFile(t, path)
	data[len(data)-fromEnd] ^= 1
	check(t, os.WriteFile(path, data, 0o600))
}

var damageToTheLog = map[string]func(t *testing.T, path string){
	"log deleted":        func(t *testing.T, path string) { remove(t, path+"-wal") },
	"side files deleted": func(t *testing.T, path string) { remove(t, path+"-*") },
	"log emptied":        func(t *testing.T, path string) { check(t, os.Truncate(path+"-wal", 0)) },
	"log cut short":      func(t *testing.T, path string) { cut(t, path+"-wal", 100) },
	"log with a flip":    func(t *testing.T, path string) { flip(t, path+"-wal", 100) },
}

// plainCounter returns what SQLite alone makes of a copy of the files.
func plainCounter(t *testing.T, path string) (n int) {
	dir := t.TempDir()
	for name, data := range readFiles(t, filepath.Dir(path)) {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	db := runSQLite(t, filepath.Join(dir, "ledger.db"), "CREATE TABLE IF NOT EXISTS signguard_ledger (key, value)")
	check(t, db.QueryRow("SELECT coalesce(max(value), 0) FROM signguard_ledger WHERE key = 'counter'").Scan(&n))
	return n
}

// wantLoss opens twice, since the first attempt must not have hidden the loss.
func wantLoss(t *testing.T, path string) {
	t.Helper()
	for range 2 {
		wantError(t, openError(t, path), "signguard repair")
	}
}

func TestSQLiteLosesNothingWithItsLog(t *testing.T) {
	for name, damage := range damageToTheLog {
		t.Run(name, func(t *testing.T) {
			path, _ := crashed(t, "count and wait")
			damage(t, path)
			remove(t, path+".witness")
			wantValue(t, open(t, path), "counter", "7")
		})
	}
}

func TestSQLiteNoticesALossFromItsLog(t *testing.T) {
	for name, damage := range damageToTheLog {
		t.Run(name, func(t *testing.T) {
			path, _ := crashed(t, "count in the log")
			before := plainCounter(t, path)
			damage(t, path)
			after := plainCounter(t, path)
			if before != 7 || after >= 7 {
				t.Fatalf("the damage took the counter from %d to %d", before, after)
			}
			wantLoss(t, path)
		})
	}
}

var damageToTheFile = map[string]func(t *testing.T, path string, older []byte){
	"deleted":          func(t *testing.T, path string, _ []byte) { remove(t, path) },
	"emptied":          func(t *testing.T, path string, _ []byte) { check(t, os.Truncate(path, 0)) },
	"cut by a page":    func(t *testing.T, path string, _ []byte) { cut(t, path, 4096) },
	"cut within one":   func(t *testing.T, path string, _ []byte) { cut(t, path, 1) },
	"cut to its start": func(t *testing.T, path string, _ []byte) { check(t, os.Truncate(path, 4096)) },
	"an older copy":    func(t *testing.T, path string, older []byte) { check(t, os.WriteFile(path, older, 0o600)) },
}

func TestSQLiteNoticesALossFromItsFile(t *testing.T) {
	for name, damage := range damageToTheFile {
		for _, sideFiles := range []string{"kept", "deleted"} {
			t.Run(name+", side files "+sideFiles, func(t *testing.T) {
				path, older := crashed(t, "count and wait")
				damage(t, path, older)
				if sideFiles == "deleted" {
					remove(t, path+"-*")
				}
				if sideFiles == "deleted" && !strings.HasPrefix(name, "cut") && plainCounter(t, path) >= 7 {
					t.Fatal("the damage did no harm")
				}
				wantLoss(t, path)
				remove(t, path+"*")
				wantValue(t, open(t, path), "counter", "")
			})
		}
	}
}

func TestSQLiteNoticesALossWhileOpen(t *testing.T) {
	for name, damage := range damageToTheFile {
		t.Run(name, func(t *testing.T) {
			path, older := crashed(t, "count and wait")
			l := open(t, path)
			check(t, count(t.Context(), l, 1))
			damage(t, path, older)
			wantError(t, count(t.Context(), l, 1), "ledger "+path)
			check(t, l.Close())
			wantLoss(t, path)
		})
	}
	t.Run("side files deleted", func(t *testing.T) {
		path := newPath(t)
		l := open(t, path)
		check(t, count(t.Context(), l, 3))
		remove(t, path+"-*")
		wantError(t, count(t.Context(), l, 1), "deleted or replaced while in use")
		check(t, l.Close())
		wantValue(t, open(t, path), "counter", "3")
	})
}

func TestSQLiteWithoutAWitness(t *testing.T) {
	for _, name := range []string{"deleted", "emptied", "cut by a page", "cut within one"} {
		t.Run(name, func(t *testing.T) {
			path, _ := crashed(t, "count and wait")
			remove(t, path+".witness")
			if strings.HasPrefix(name, "cut") {
				remove(t, path+"-*")
			}
			damageToTheFile[name](t, path, nil)
			wantLoss(t, path)
		})
	}
}

func TestSQLiteWithADamagedWitness(t *testing.T) {
	path, _ := crashed(t, "count and wait")
	flip(t, path+".witness", 74)
	wantError(t, openError(t, path), "delete that file")
	remove(t, path+".witness")
	wantValue(t, open(t, path), "counter", "7")
}

func TestSQLiteRaisesNoFalseAlarm(t *testing.T) {
	t.Run("kills among busy processes", func(t *testing.T) {
		path := newPath(t)
		acknowledged := 0
		for round := range 20 {
			children := []child{spawn(t, "count aloud"), spawn(t, "count aloud")}
			for _, c := range children {
				c.open(path)
			}
			for _, c := range children {
				for range round % 4 {
					c.expect(t, "counted")
					acknowledged++
				}
				c.kill(t)
			}
			l := open(t, path)
			check(t, l.Update(t.Context(), func(tx tx) error {
				n, err := increment(tx)
				if n < acknowledged {
					t.Errorf("the counter is %d after %d updates", n, acknowledged)
				}
				return err
			}))
			check(t, l.Close())
		}
	})
	t.Run("an empty file made beforehand", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "ledger.db")
		check(t, os.WriteFile(path, nil, 0o600))
		check(t, count(t.Context(), open(t, path), 1))
	})
	t.Run("a backup at another path, and a vacuum", func(t *testing.T) {
		path := newPath(t)
		l := open(t, path)
		check(t, l.Update(t.Context(), put("large", strconv.Quote(strings.Repeat("x", 1<<16)))))
		check(t, l.Update(t.Context(), func(tx tx) error { return tx.Delete("large") }))
		check(t, count(t.Context(), l, 2))
		backup := filepath.Join(filepath.Dir(path), "copy.db")
		runSQLite(t, path, fmt.Sprintf("VACUUM INTO '%s'; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", backup))
		check(t, os.Chmod(backup, 0o600))
		check(t, count(t.Context(), l, 1))
		wantValue(t, open(t, backup), "counter", "2")
	})
}
