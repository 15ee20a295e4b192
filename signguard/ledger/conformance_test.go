package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/ledger"
)

type tx = signguard.LedgerTx

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, location string) ledger.Store {
	t.Helper()
	store, err := ledger.Open(t.Context(), configsafe.NewSecret(location))
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "state", "ledger.db") }

func put(key, value string) func(tx) error {
	return func(tx tx) error { return tx.Put(key, []byte(value)) }
}

func wantValue(t testing.TB, l signguard.Ledger, key, want string) {
	t.Helper()
	check(t, l.View(t.Context(), func(tx tx) error {
		got, err := tx.Get(key)
		if err == nil && (string(got) != want || want == "" && got != nil) {
			t.Errorf("%q = %.80q, want %.80q", key, got, want)
		}
		return err
	}))
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// increment adds one to a counter, and returns what it was.
func increment(tx tx) (int, error) {
	value, err := tx.Get("counter")
	if err != nil {
		return 0, err
	}
	n, _ := strconv.Atoi(string(value))
	return n, tx.Put("counter", []byte(strconv.Itoa(n+1)))
}

func TestConformance(t *testing.T) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) {
		conform(t, func(*testing.T) signguard.Ledger { return signguard.NewMemoryLedger() })
	})
	t.Run("sqlite", func(t *testing.T) {
		conform(t, func(t *testing.T) signguard.Ledger { return open(t, newPath(t)) })
	})
	t.Run("postgres", func(t *testing.T) {
		server := pgtest.Start(t)
		conform(t, func(t *testing.T) signguard.Ledger { return open(t, server.NewDatabase()) })
	})
	t.Run("pgbouncer", func(t *testing.T) {
		server := pgtest.Start(t)
		through := server.Bouncer()
		conform(t, func(t *testing.T) signguard.Ledger { return open(t, through(server.NewDatabase())) })
	})
}

func conform(t *testing.T, fresh func(*testing.T) signguard.Ledger) {
	for name, test := range map[string]func(*testing.T, signguard.Ledger){
		"behaves as a sorted map":    behavesAsSortedMap,
		"values come back unchanged": valuesComeBack,
		"limits":                     rowLimits,
		"failure keeps nothing":      failureKeepsNothing,
		"updates run alone":          updatesRunAlone,
		"a view is one moment":       viewIsOneMoment,
		"waiting obeys the context":  waitingObeysContext,
		"a transaction ends with fn": transactionEnds,
	} {
		t.Run(name, func(t *testing.T) { test(t, fresh(t)) })
	}
}

func behavesAsSortedMap(t *testing.T, l signguard.Ledger) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string, least int) string {
		b := make([]byte, least+random.IntN(2))
		for i := range b {
			b[i] = letters[random.IntN(len(letters))]
		}
		return string(b)
	}
	// Locales order these letters differently, and SQL gives some a meaning.
	const letters = ` aB_/%'\09~`
	model, undo := map[string]string{}, errors.New("undo")
	for round := range 40 {
		next := maps.Clone(model)
		err := l.Update(t.Context(), func(tx tx) error {
			for range 25 {
				key := word(letters, 1)
				if random.IntN(3) == 0 {
					delete(next, key)
					check(t, tx.Delete(key))
				} else {
					next[key] = strconv.Itoa(random.Int())
					check(t, tx.Put(key, []byte(next[key])))
				}
				key = word(letters+"\x00\xff", 1)
				if got, err := tx.Get(key); err != nil || string(got) != next[key] {
					t.Fatalf("Get(%q) = %q, %v; want %q", key, got, err, next[key])
				}
				from, to := word(letters+"\x00\xff", random.IntN(2)), word(letters+"\x00\x7f\xff", 1)
				limit := []int{-1, 0, 1, 7, math.MaxInt}[random.IntN(5)]
				want := slices.DeleteFunc(slices.Sorted(maps.Keys(next)), func(k string) bool { return k < from || k >= to })
				want = want[:min(max(limit, 0), len(want))]
				keys, values, err := tx.Scan(from, to, limit)
				if err != nil || !slices.Equal(keys, want) || !slices.EqualFunc(keys, values, func(k string, v []byte) bool { return next[k] == string(v) }) {
					t.Fatalf("Scan(%q, %q, %d) = %q, %q, %v; want %q", from, to, limit, keys, values, err, want)
				}
			}
			if round%4 == 3 {
				return undo
			}
			return nil
		})
		if !errors.Is(err, undo) {
			check(t, err)
			model = next
		}
	}
}

func valuesComeBack(t *testing.T, l signguard.Ledger) {
	for _, value := range []string{`{"b": 1,  "a":2, "a":3}`, `1.10`, `007`, `18446744073709551615`, `"\u0000 \\x41 é 日本 🙂"`, "[\r\n]\n", `"'); DROP TABLE signguard_ledger; --"`} {
		check(t, l.Update(t.Context(), put("k", value)))
		wantValue(t, l, "k", value)
	}
	// These mean something in the text of a PostgreSQL array.
	for _, text := range []string{"null", "NULL", " 1 ", "{}", `a,"b\`} {
		check(t, l.Update(t.Context(), put(text, text)))
		wantValue(t, l, text, text)
	}
}

func rowLimits(t *testing.T, l signguard.Ledger) {
	longest, largest := strings.Repeat("k", 1024), strings.Repeat("1", 16<<20)
	check(t, l.Update(t.Context(), put(longest, largest)))
	wantValue(t, l, longest, largest)
	for _, key := range []string{"", longest + "k", "a\x00", "a\n", "a\x7f", "é"} {
		wantError(t, l.Update(t.Context(), put(key, "1")), "a key must be")
	}
	for _, value := range []string{"", largest + "1", "\x00", "\"\xff\""} {
		wantError(t, l.Update(t.Context(), put("k", value)), "a value must be")
	}
}

func failureKeepsNothing(t *testing.T, l signguard.Ledger) {
	check(t, l.Update(t.Context(), put("old", "1")))
	own := errors.New("fn's own error")
	for want, end := range map[error]func(cancel func()) error{
		own:                   func(func()) error { return own },
		context.Canceled:      func(cancel func()) error { cancel(); return nil },
		errors.ErrUnsupported: func(func()) error { panic(errors.ErrUnsupported) },
	} {
		err := func() (err error) {
			defer func() {
				if r := recover(); r != nil {
					err = r.(error)
				}
			}()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			return l.Update(ctx, func(tx tx) error {
				check(t, errors.Join(tx.Put("new", []byte("2")), tx.Delete("old")))
				return end(cancel)
			})
		}()
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		wantValue(t, l, "old", "1")
		wantValue(t, l, "new", "")
		check(t, l.Update(t.Context(), put("later", "3")))
	}
}

func updatesRunAlone(t *testing.T, l signguard.Ledger) {
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			for range 5 {
				err := l.Update(t.Context(), func(tx tx) error { _, err := increment(tx); return err })
				if err = errors.Join(err, l.View(t.Context(), func(tx tx) error { _, err := tx.Get("counter"); return err })); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	wantValue(t, l, "counter", "100")
}

func viewIsOneMoment(t *testing.T, l signguard.Ledger) {
	check(t, l.Update(t.Context(), put("k", "1")))
	check(t, l.View(t.Context(), func(view tx) error {
		check(t, l.Update(t.Context(), func(update tx) error {
			err := update.Put("k", []byte("2"))
			wantValue(t, l, "k", "1")
			return err
		}))
		wantError(t, view.Put("k", []byte("3")), "can't write")
		wantError(t, view.Delete("k"), "can't write")
		got, err := view.Get("k")
		if string(got) != "1" {
			t.Errorf("the view saw the later value %q", got)
		}
		return err
	}))
	wantValue(t, l, "k", "2")
}

func waitingObeysContext(t *testing.T, l signguard.Ledger) { waitsFor(t, l, l) }

// waitsFor shows that waiter can't update while holder does, and can afterwards.
func waitsFor(t *testing.T, holder, waiter signguard.Ledger) {
	check(t, holder.Update(t.Context(), func(tx) error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if err := waiter.Update(ctx, put("k", "1")); !errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("a second update did not wait until its deadline: %w", err)
		}
		return nil
	}))
	wantValue(t, waiter, "k", "")
	check(t, waiter.Update(t.Context(), put("k", "2")))
}

func transactionEnds(t *testing.T, l signguard.Ledger) {
	var kept tx
	check(t, l.Update(t.Context(), func(tx tx) error { kept = tx; return nil }))
	wantError(t, kept.Put("k", []byte("1")), "has ended")
	_, err := kept.Get("k")
	wantError(t, err, "has ended")
	wantValue(t, l, "k", "")
}
