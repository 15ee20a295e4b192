package memory

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/signsafe/signsafe/signguard/record"
)

// The rules that every ledger follows are tested in package ledger. This grows and shrinks one across many pages.
func TestPagesHoldWhatAMapHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomKey := func() string { return fmt.Sprintf("%04d", random.IntN(8*maxPage)) }
	ledger := New()
	model := map[string]string{}
	errGivenUp := errors.New("given up")
	mostPages := 0
	for round := range 120 {
		next := maps.Clone(model)
		earlier := &transaction{pages: *ledger.latest.Load()}
		err := ledger.Update(t.Context(), func(tx record.LedgerTx) (err error) {
			for range 100 {
				key := randomKey()
				if round < 40 {
					next[key] = fmt.Sprint(round)
					err = errors.Join(err, tx.Put(key, []byte(next[key])))
					continue
				}
				if keys, _, _ := tx.Scan(key, "~", 1); len(keys) == 1 {
					key = keys[0]
				}
				delete(next, key)
				err = errors.Join(err, tx.Delete(key))
			}
			compare(t, tx, next, randomKey())
			if round%5 == 0 {
				return errors.Join(err, errGivenUp)
			}
			return err
		})
		compare(t, earlier, model, "")
		if err == nil {
			model = next
		} else if err.Error() != errGivenUp.Error() {
			t.Fatal(err)
		}
		pages := *ledger.latest.Load()
		compare(t, &transaction{pages: pages}, model, "")
		mostPages = max(mostPages, len(pages))
	}
	if left := len(*ledger.latest.Load()); mostPages < 5 || left > 1 {
		t.Errorf("the table grew to %d pages and ended with %d, which tests too little", mostPages, left)
	}
}

func compare(t *testing.T, tx record.LedgerTx, model map[string]string, from string) {
	t.Helper()
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(key string) bool { return key < from })
	keys, values, err := tx.Scan(from, "~", len(model)+1)
	if err != nil || !slices.Equal(keys, want) {
		t.Fatalf("a scan from %q has %d keys, want %d (%v)", from, len(keys), len(want), err)
	}
	for i, key := range keys {
		value, err := tx.Get(key)
		if err != nil || string(value) != model[key] || string(values[i]) != model[key] {
			t.Fatalf("%s is %q and scans as %q, want %q (%v)", key, value, values[i], model[key], err)
		}
	}
}
