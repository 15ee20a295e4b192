package npmcache

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// moveCache gives the test an empty cache, and returns a function that counts what is in it.
func moveCache(t *testing.T) (count func() int) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return func() int {
		entries, _ := os.ReadDir(filepath.Join(cache, "signsafe"))
		return len(entries)
	}
}

func writeFile(dir string) error { return os.WriteFile(filepath.Join(dir, "file"), nil, 0o600) }

// Callers share nothing but the file system, so goroutines race as processes do.
func TestRacingCallersAllGetTheWholeEntry(t *testing.T) {
	const callers = 8
	count := moveCache(t)
	var filling, done sync.WaitGroup
	filling.Add(callers)
	for range callers {
		done.Go(func() {
			dir, err := Entry("name", func(dir string) error {
				filling.Done()
				filling.Wait() // so that every caller has found the entry missing
				return writeFile(dir)
			})
			if err == nil {
				_, err = os.Stat(filepath.Join(dir, "file"))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	if count() != 1 {
		t.Errorf("the cache holds %d entries, want one", count())
	}
}

func TestOnlyASuccessIsKept(t *testing.T) {
	count := moveCache(t)
	failure := errors.New("the digest is wrong")
	fail := func(dir string) error { return errors.Join(writeFile(dir), failure) }
	_, err := Entry("name", fail)
	if !errors.Is(err, failure) || count() != 0 {
		t.Fatalf("got %v, and the cache holds %d entries", err, count())
	}
	_, err = Entry("name", writeFile)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Entry("name", fail)
	if err != nil {
		t.Errorf("an entry that was there was filled again: %v", err)
	}
}
