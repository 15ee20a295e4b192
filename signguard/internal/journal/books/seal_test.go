package books_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/books"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

var start = time.Unix(1_800_000_000, 0)

// write runs an update with a record. Without seals it acts as a program from before them does.
func write(s store, now time.Time, seals bool, fn func(*books.Books)) error {
	return books.Books{Now: now, Volatile: !seals}.Run(s, func(b *books.Books) error {
		fn(b)
		b.Append([]byte(`{"event":"note"}`))
		return nil
	})
}

func mustWrite(t *testing.T, s store, now time.Time, seals bool, fn func(*books.Books)) {
	t.Helper()
	if err := write(s, now, seals, fn); err != nil {
		t.Fatal(err)
	}
}

func freeze(b *books.Books) {
	b.Put("freeze", map[string]string{"by": "ops"})
	b.Append([]byte(`{"event":"frozen"}`))
}

func filled(t *testing.T, seals bool) store {
	s := store{}
	for i, n := range []uint64{700, 50, 3} {
		mustWrite(t, s, start.Add(time.Duration(i)*70*time.Second), seals, func(b *books.Books) {
			b.Used("m", time.Hour)
			b.Charge("m", b.Now, 0, n)
		})
	}
	mustWrite(t, s, start, seals, func(b *books.Books) {
		freeze(b)
		if seals {
			b.Put("bought/x", 41)
			b.Put("halt/w", 1)
			b.Put("attempt/a", map[string]int{"charged": 50})
		}
	})
	return s
}

// limits spells all that bounds signing, as the window slides over the amounts.
func limits(s store, seals bool) (string, error) {
	var seen []any
	for _, later := range []time.Duration{200 * time.Second, time.Hour + time.Minute} {
		err := write(s, start.Add(later), seals, func(b *books.Books) {
			var bought int
			var attempt struct{ Charged int }
			b.Get("bought/x", &bought)
			if !b.Get("attempt/a", &attempt) {
				attempt.Charged = 50 // It stays charged.
			}
			halts, _ := b.Scan("halt/", "halt/"+rows.End, 10)
			seen = append(seen, b.Used("m", time.Hour), b.Get("freeze", new(any)), halts, bought, attempt)
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprint(seen), nil
}

// eachFlip visits a copy of s for every bit of every key and value, with that bit flipped.
func eachFlip(s store, visit func(name string, damaged store)) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		row := append([]byte(key), s[key]...)
		for bit := range 8 * len(row) {
			flipped := slices.Clone(row)
			flipped[bit/8] ^= 1 << (bit % 8)
			damaged := maps.Clone(s)
			delete(damaged, key)
			damaged[string(flipped[:len(key)])] = flipped[len(key):]
			if !strings.HasPrefix(key, "audit/") {
				visit(fmt.Sprintf("%q", flipped), damaged)
			}
		}
	}
}

func TestNoFlippedBitChangesALimit(t *testing.T) {
	for name, sealed := range map[string]bool{"sealed": true, "written before seals": false} {
		t.Run(name, func(t *testing.T) {
			sound := filled(t, sealed)
			want, err := limits(maps.Clone(sound), true)
			if err != nil || books.Check(sound) != nil {
				t.Fatal(err, books.Check(sound))
			}
			harmful := 0
			eachFlip(sound, func(name string, s store) {
				unguarded, err := limits(maps.Clone(s), false)
				if err == nil && unguarded != want {
					harmful++
				}
				got, err := limits(maps.Clone(s), true)
				movedInWindow := !sealed && strings.Contains(name, "spent/m/") // Only a seal can show that.
				if err == nil && got != want && !movedInWindow {
					t.Errorf("%s: got %s, want %s", name, got, want)
				}
				if err != nil && (books.Check(s) == nil || !strings.Contains(err.Error(), "signguard repair")) {
					t.Errorf("%s: it stops with %q, and Check says %v", name, err, books.Check(s))
				}
				_, err = books.Repair(s)
				if err != nil || books.Check(s) != nil {
					t.Errorf("%s: after a repair: %v, %v", name, err, books.Check(s))
				}
			})
			if harmful < 100 {
				t.Errorf("only %d flips do harm without seals", harmful)
			}
		})
	}
}

func TestProgramsWithAndWithoutSealsShareAStore(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	s := store{}
	var used uint64
	frozen := false
	for step := range 400 {
		now := start.Add(time.Duration(step/3) * 7 * time.Second)
		mustWrite(t, s, now, random.IntN(2) == 0, func(b *books.Books) {
			if b.Used("m", time.Hour) != used || b.Get("freeze", new(any)) != frozen {
				t.Errorf("step %d: the total or the freeze is wrong", step)
			}
			b.Get("attempt/a", new(any))
			b.Put("attempt/a", map[string]int{"step": step})
			switch random.IntN(4) {
			case 0:
				freeze(b)
				frozen = true
			case 1:
				b.Delete("freeze")
				b.Append([]byte(`{"event":"unfrozen"}`))
				frozen = false
			default:
				b.Charge("m", now, 0, 9)
				b.Put("bought/x", step)
				used += 9
			}
		})
		if err := books.Check(s); err != nil {
			t.Fatalf("step %d: %v", step, err)
		}
	}
}

// A program from before seals can move a window and add no record, if the record's quota is used up.
func TestAWindowMovedWithoutARecordIsNoDamage(t *testing.T) {
	s := filled(t, true)
	at(t, s, start.Add(5*time.Minute), func(b *books.Books) { b.Used("m", time.Hour) })
	if books.Check(s) == nil {
		t.Fatal("the window did not move")
	}
	s["quota/identity:"] = []byte(`{"used":33554432,"dropped":1}`)
	if _, err := limits(s, true); err != nil {
		t.Error(err)
	}
}

// A counter is a store that counts the rows that it returns.
type counter struct {
	store
	rows int
}

func (c *counter) Scan(from, to string, limit int) ([]string, [][]byte, error) {
	keys, values, err := c.store.Scan(from, to, limit)
	c.rows += len(keys)
	return keys, values, err
}

func TestAChargeReadsNoMoreOfALargerStore(t *testing.T) {
	read := func(payments int) int {
		c := &counter{store: store{}}
		for i := range payments {
			c.store["spent/m/"+rows.Ordinal(start.Unix()-int64(i))] = []byte("1")
		}
		for second := range 2 {
			c.rows = 0
			err := books.Books{Now: start.Add(time.Duration(second) * time.Second)}.Run(c, func(b *books.Books) error {
				b.Used("m", 20*time.Minute) // It holds more amounts than one scan returns.
				b.Charge("m", b.Now, 0, 1)
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		return c.rows
	}
	small := read(1500)
	large := read(5000)
	if small != large || small == 0 {
		t.Errorf("it reads %d rows of 1500, and %d of 5000", small, large)
	}
}
