// Package books keeps JSON rows, rolling totals and a hash chain in an ordered
// key-value store. The cost of each operation doesn't grow with what is stored.
// In a durable store, the rows that limit signing have checksums, and using a damaged one fails.
package books

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/ledgerrow"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/record"
)

// A Store is one transaction of a ledger.
type Store = record.LedgerTx

// Books reads and writes a Store. After the store's first error every call
// does nothing, and Run returns that error, so nothing is committed.
type Books struct {
	Now time.Time
	// Volatile marks a store in memory, which keeps little history.
	Volatile bool
	ReadOnly bool
	// Reached is the number of an audit record that is known to be committed. A durable store that ends before it
	// has lost updates. After Run, it is the last record that the transaction saw or wrote, if that is later.
	Reached int64

	store Store
	err   error
	swept bool
}

// Run calls fn with b on a store.
func (b Books) Run(store Store, fn func(*Books) error) error {
	if b.Volatile {
		return b.run(store, fn)
	}
	raw := &Books{ReadOnly: b.ReadOnly, store: store}
	s := &sealer{raw: raw, groups: map[string]map[string][]byte{}, reached: b.Reached}
	if !b.ReadOnly {
		s.catchUp()
	}
	if raw.err != nil {
		return raw.err
	}
	return b.run(s, func(b *Books) error {
		err := fn(b)
		if err != nil || b.err != nil {
			return err
		}
		s.finish()
		if s.stamp != nil {
			b.Reached = s.stamp.Seq
		}
		return raw.err
	})
}

func (b Books) run(store Store, fn func(*Books) error) error {
	b.store = store
	err := fn(&b)
	if b.err != nil {
		return b.err
	}
	return err
}

// Get reads a row into v, and reports whether there is one.
func (b *Books) Get(key string, v any) bool {
	value := b.raw(key)
	return value != nil && b.Decode(key, value, v)
}

func (b *Books) raw(key string) (value []byte) {
	if b.err == nil {
		value, b.err = b.store.Get(key)
	}
	return value
}

// Decode reads a scanned row into v.
func (b *Books) Decode(key string, value []byte, v any) bool {
	if b.err == nil && json.Unmarshal(value, v) != nil {
		b.failRow(key)
	}
	return b.err == nil
}

// fail keeps the first error.
func (b *Books) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// failRow reports a row that can't be read, with the remedy if [Repair] is one.
func (b *Books) failRow(key string) {
	_, sealed := familyOf(key)
	if sealed || key == rows.HeadKey || key == rows.StampKey || strings.HasPrefix(key, rows.AttemptPrefix) {
		b.fail(damaged("row %q is damaged", key))
	} else {
		b.fail(fmt.Errorf("row %q is damaged", key))
	}
}

// Put writes a row.
func (b *Books) Put(key string, v any) {
	if b.err != nil {
		return
	}
	var value []byte
	value, b.err = json.Marshal(v)
	b.putRaw(key, value)
}

func (b *Books) putRaw(key string, value []byte) {
	if b.err == nil {
		b.err = b.store.Put(key, value)
	}
}

// set writes a row, or removes it if value is nil.
func (b *Books) set(key string, value []byte) {
	if value == nil {
		b.Delete(key)
	} else {
		b.putRaw(key, value)
	}
}

// Delete removes a row.
func (b *Books) Delete(key string) {
	if b.err == nil {
		b.err = b.store.Delete(key)
	}
}

// Scan returns up to limit rows with from ≤ key < to.
func (b *Books) Scan(from, to string, limit int) (keys []string, values [][]byte) {
	if b.err == nil {
		keys, values, b.err = b.store.Scan(from, to, limit)
	}
	if b.err != nil {
		return nil, nil
	}
	return keys, values
}

// Each visits every row with from ≤ key < to. A row whose key is so damaged that no store would take it counts
// as missing, since it can be neither sealed nor removed.
func (b *Books) Each(from, to string, visit func(key string, value []byte)) {
	const page = 512
	for {
		keys, values := b.Scan(from, to, page)
		for i, key := range keys {
			if ledgerrow.IsKey(key) {
				visit(key, values[i])
			}
		}
		if len(keys) < page {
			return
		}
		from = rows.After(keys[page-1])
	}
}

// Keep writes a row that is removed some time after until. Writing such rows
// is what removes the old ones, faster than they are added.
func (b *Books) Keep(key string, v any, until time.Time) {
	if !b.swept {
		b.swept = true
		due, _ := b.Scan(rows.ExpiryPrefix, rows.ExpiryKey("", b.Now), 64)
		for _, entry := range due {
			b.Delete(entry[min(len(entry), len(rows.ExpiryKey("", until))):])
			b.Delete(entry)
		}
	}
	b.Put(key, v)
	b.putRaw(rows.ExpiryKey(key, until), []byte("0"))
}

// Forget removes a row that Keep wrote with the same until.
func (b *Books) Forget(key string, until time.Time) {
	b.Delete(key)
	b.Delete(rows.ExpiryKey(key, until))
}
