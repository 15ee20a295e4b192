package books_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/books"
)

type store map[string][]byte

func (s store) Get(key string) ([]byte, error)     { return s[key], nil }
func (s store) Put(key string, value []byte) error { s[key] = value; return nil }
func (s store) Delete(key string) error            { delete(s, key); return nil }

func (s store) Scan(from, to string, limit int) (keys []string, values [][]byte, err error) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if from <= key && key < to && len(keys) < limit {
			keys, values = append(keys, key), append(values, s[key])
		}
	}
	return keys, values, nil
}

func at(t *testing.T, s store, now time.Time, fn func(*books.Books)) {
	t.Helper()
	if err := (books.Books{Now: now, Volatile: true}).Run(s, func(b *books.Books) error { fn(b); return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestRunningTotalsAgreeWithAddingUp(t *testing.T) {
	type charge struct {
		at time.Time
		n  uint64
	}
	random, s, now := rand.New(rand.NewPCG(3, 4)), store{}, time.Unix(1_800_000_000, 0)
	spans := []time.Duration{time.Second, time.Minute, time.Hour}
	var charges []charge
	at(t, s, now, func(b *books.Books) { b.Used("m", time.Hour) })
	for step := range 3000 {
		now = now.Add(time.Duration(random.IntN(100)-20) * time.Second / time.Duration(1+random.IntN(20)))
		at(t, s, now, func(b *books.Books) {
			switch n := random.Uint64N(1 << 55); step % 3 {
			case 0:
				charges = append(charges, charge{now, n})
				b.Charge("m", now, 0, n)
			case 1:
				c := &charges[random.IntN(len(charges))]
				b.Charge("m", c.at, c.n, n+1)
				c.n = n + 1
			default:
				span, want := spans[random.IntN(3)], uint64(0)
				for _, c := range charges {
					if c.at.Unix() >= now.Add(-span).Unix() {
						want += c.n
					}
				}
				if got := b.Used("m", span); got != want {
					t.Fatalf("step %d, %s: %d, want %d", step, span, got, want)
				}
			}
		})
	}
	if len(s) > len(charges)/2 {
		t.Errorf("%d rows are left of %d charges", len(s), len(charges))
	}
}

func TestATotalPastTheLargestAmountComesBack(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	at(t, store{}, now, func(b *books.Books) {
		b.Charge("m", now, 0, math.MaxUint64)
		b.Charge("m", now, 0, 7)
		full := b.Used("m", time.Hour)
		if b.Charge("m", now, math.MaxUint64, 0); full != math.MaxUint64 || b.Used("m", time.Hour) != 7 {
			t.Error(full, b.Used("m", time.Hour))
		}
	})
}

func TestKeptRowsGoInTheirTime(t *testing.T) {
	s, now := store{}, time.Unix(1_800_000_000, 0)
	for i := range 500 {
		now = now.Add(time.Second)
		at(t, s, now, func(b *books.Books) { b.Keep(fmt.Sprint("row/", i), i, now.Add(10*time.Second)) })
	}
	if len(s) != 2*11 || s["row/489"] == nil {
		t.Errorf("%d rows", len(s))
	}
}

func TestADamagedRowFailsTheUpdate(t *testing.T) {
	for key, use := range map[string]func(*books.Books){
		"meter/m": func(b *books.Books) { b.Used("m", time.Hour) }, "audit-head": func(b *books.Books) { b.Append([]byte(`{"a":1}`)) },
	} {
		s := store{key: []byte(`"x"`)}
		if err := (books.Books{}).Run(s, func(b *books.Books) error { use(b); return nil }); err == nil || len(s) != 1 {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestMemoryKeepsAChainOfItsLatestRecords(t *testing.T) {
	s := store{}
	at(t, s, time.Now(), func(b *books.Books) {
		for range books.VolatileLinks + 10 {
			b.Append([]byte(`{"a":1}`))
		}
		if _, head := b.Head(); b.Verify(head) != nil || len(s) != books.VolatileLinks+1 {
			t.Error(b.Verify(head), len(s))
		}
	})
}
