// Package memory is the ledger that lasts as long as the process.
package memory

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/signsafe/signsafe/internal/ledgerrow"
	"github.com/signsafe/signsafe/signguard/record"
)

// A Ledger is a sorted table that never changes once it is shared. An update works on a copy,
// so a view keeps the table that it started with, and an update that fails has nothing to undo.
type Ledger struct {
	turn   chan struct{}
	latest atomic.Pointer[table]
}

// A table is rows in key order. They are cut into pages, so that a write copies
// one page and the list of pages, and not every row. No page is empty.
type table [][]*row

type row struct {
	key   string
	value []byte
}

// maxPage weighs the cost of copying a page, on each write, against that of copying the list, on each update.
const maxPage = 256

// New returns an empty ledger.
func New() *Ledger {
	l := &Ledger{turn: make(chan struct{}, 1)}
	l.latest.Store(new(table))
	return l
}

// Update implements [record.Ledger].
func (l *Ledger) Update(ctx context.Context, fn func(record.LedgerTx) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tx := &transaction{pages: slices.Clone(*l.latest.Load()), writable: true}
	if err := cmp.Or(tx.run(ctx, fn), ctx.Err()); err != nil {
		return err
	}
	l.latest.Store(new(tx.pages))
	return nil
}

// View implements [record.Ledger].
func (l *Ledger) View(ctx context.Context, fn func(record.LedgerTx) error) error {
	tx := &transaction{pages: *l.latest.Load()}
	return tx.run(ctx, fn)
}

// A transaction owns its list of pages if it is writable. The pages themselves are shared, and never written.
type transaction struct {
	pages          table
	writable, done bool
}

func (tx *transaction) run(ctx context.Context, fn func(record.LedgerTx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer func() { tx.done = true }()
	return fn(tx)
}

// find returns where key is, or where it would go.
func (t table) find(key string) (page, index int, found bool) {
	if len(t) == 0 {
		return 0, 0, false
	}
	page = sort.Search(len(t)-1, func(i int) bool { return t[i+1][0].key > key })
	index, found = sort.Find(len(t[page]), func(i int) int { return cmp.Compare(key, t[page][i].key) })
	return page, index, found
}

func (tx *transaction) Get(key string) ([]byte, error) {
	if tx.done {
		return nil, ledgerrow.ErrDone
	}
	page, index, found := tx.pages.find(key)
	if !found {
		return nil, nil
	}
	return tx.pages[page][index].value, nil
}

func (tx *transaction) Scan(from, to string, limit int) (keys []string, values [][]byte, err error) {
	if tx.done {
		return nil, nil, ledgerrow.ErrDone
	}
	first, skip, _ := tx.pages.find(from)
	for _, page := range tx.pages[first:] {
		for _, r := range page[skip:] {
			if r.key >= to || len(keys) >= limit {
				return keys, values, nil
			}
			keys = append(keys, r.key)
			values = append(values, r.value)
		}
		skip = 0
	}
	return keys, values, nil
}

func (tx *transaction) Put(key string, value []byte) error {
	if err := cmp.Or(tx.checkWritable(), ledgerrow.Check(key, value)); err != nil {
		return err
	}
	tx.replace(key, &row{key, value})
	return nil
}

func (tx *transaction) Delete(key string) error {
	if err := tx.checkWritable(); err != nil {
		return err
	}
	tx.replace(key)
	return nil
}

func (tx *transaction) checkWritable() error {
	switch {
	case tx.done:
		return ledgerrow.ErrDone
	case !tx.writable:
		return ledgerrow.ErrReadOnly
	}
	return nil
}

// replace puts one row or none in key's place. The page is copied, and then dropped if empty or split if too long.
func (tx *transaction) replace(key string, with ...*row) {
	page, index, found := tx.pages.find(key)
	if len(tx.pages) == 0 {
		tx.pages = table{nil}
	}
	after := index
	if found {
		after++
	}
	old := tx.pages[page]
	fresh := slices.Concat(old[:index], with, old[after:])
	switch {
	case len(fresh) == 0:
		tx.pages = slices.Delete(tx.pages, page, page+1)
	case len(fresh) > maxPage:
		tx.pages[page] = slices.Clone(fresh[:maxPage/2])
		tx.pages = slices.Insert(tx.pages, page+1, slices.Clone(fresh[maxPage/2:]))
	default:
		tx.pages[page] = fresh
	}
}
