//go:build linux || darwin

package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/signsafe/signsafe/signguard/ledger"
)

func TestSQLiteIsPrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	path := newPath(t)
	check(t, open(t, path).Update(t.Context(), put("k", "1")))
	files, _ := filepath.Glob(path + "*")
	for _, name := range append(files, filepath.Dir(path)) {
		info, err := os.Stat(name)
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		check(t, os.Chmod(name, 0o777))
		wantError(t, openError(t, path), "run: chmod")
		check(t, os.Chmod(name, info.Mode()))
	}
	check(t, openError(t, path))
}

func TestSQLiteDeletedWhileOpen(t *testing.T) {
	path := newPath(t)
	l := open(t, path)
	check(t, os.Remove(path))
	wantError(t, l.Update(t.Context(), put("k", "1")), "deleted, moved or replaced")
}

// The kernel's limit on a file's size stands in for a full disk.
func init() {
	roles["fill"] = func(ctx context.Context, l ledger.Store) error {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
			return err
		}
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 256 << 10, Max: limit.Max}); err != nil {
			return err
		}
		// The first fails at the commit. The second overflows the cache, and so
		// fails in a statement, whose error a careless caller ignores.
		for _, rows := range []int{5, 60} {
			err := l.Update(ctx, func(tx tx) error {
				for i := range rows {
					_ = tx.Put(fmt.Sprint("big", i), []byte(strings.Repeat("1", 100<<10)))
				}
				_ = tx.Put("small", []byte("1"))
				return nil
			})
			if err == nil || !strings.Contains(err.Error(), "free space") {
				return fmt.Errorf("%d rows on a full disk: %w", rows, err)
			}
		}
		return errors.Join(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit), l.Update(ctx, put("after", "1")))
	}
}

func TestSQLiteFullDisk(t *testing.T) {
	path := newPath(t)
	l := open(t, path)
	check(t, l.Update(t.Context(), put("before", "1")))
	c := spawn(t, "fill")
	c.open(path)
	c.wait(t)
	check(t, l.View(t.Context(), func(tx tx) error {
		keys, _, err := tx.Scan("", "~", 100)
		if fmt.Sprint(keys) != "[after before]" {
			t.Errorf("the ledger holds %q", keys)
		}
		return err
	}))
}
