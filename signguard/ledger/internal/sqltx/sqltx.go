// Package sqltx is the part of a ledger transaction that is the same on every
// SQL database.
package sqltx

import (
	"context"
	"errors"
	"fmt"

	"github.com/signsafe/signsafe/internal/ledgerrow"
	"github.com/signsafe/signsafe/signguard"
)

// Version is the only schema version that this code reads and writes.
const Version = 1

// ErrClosed reports the use of a ledger after Close.
var ErrClosed = errors.New("it is closed")

// CheckVersion refuses a store of any other version.
func CheckVersion(found int64) error {
	switch {
	case found > Version:
		return fmt.Errorf("its schema version is %d, and this program knows only version %d; upgrade the program", found, Version)
	case found != Version:
		return errors.New("it records no schema version, so it is damaged or not a signguard ledger")
	}
	return nil
}

// A Statement is an index into [SQL].
type Statement int

// The statements. The first argument of each is a key, and the second of Put is a string.
const (
	Get Statement = iota
	Put
	Remove
	Scan
)

// Writes reports whether the statement can change a row.
func (s Statement) Writes() bool { return s == Put || s == Remove }

// SQL is valid in SQLite and in PostgreSQL. Each statement uses the key's index.
var SQL = [...]string{
	Get:    `SELECT key, value FROM signguard_ledger WHERE key = $1`,
	Put:    `INSERT INTO signguard_ledger (key, value) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = excluded.value`,
	Remove: `DELETE FROM signguard_ledger WHERE key = $1`,
	Scan:   `SELECT key, value FROM signguard_ledger WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3`,
}

// A Query runs a statement in an open transaction and returns its rows, if any.
type Query func(s Statement, args ...any) (keys []string, values [][]byte, err error)

// Run calls fn, and returns nil only if the transaction may be committed.
//
// A statement that fails ends the transaction, even if fn ignores the error.
// SQLite may have rolled back by then, and would commit each later write alone.
func Run(ctx context.Context, query Query, writable bool, fn func(signguard.LedgerTx) error) error {
	t := &tx{ctx: ctx, query: query, writable: writable}
	defer func() { t.err = ledgerrow.ErrDone }()
	if err := fn(t); err != nil {
		return err
	}
	if t.err == nil && writable {
		return ctx.Err()
	}
	return t.err
}

type tx struct {
	ctx      context.Context
	query    Query
	writable bool
	err      error
}

func (t *tx) run(s Statement, args ...any) (keys []string, values [][]byte, err error) {
	if t.err == nil {
		t.err = t.ctx.Err()
	}
	if t.err == nil {
		keys, values, t.err = t.query(s, args...)
	}
	if t.err != nil {
		return nil, nil, t.err
	}
	return keys, values, nil
}

func (t *tx) Get(key string) ([]byte, error) {
	if !ledgerrow.IsKey(key) {
		return nil, t.err
	}
	_, values, err := t.run(Get, key)
	if len(values) == 0 {
		return nil, err
	}
	if values[0] == nil { // a row that was emptied by hand must not read as absent
		return []byte{}, nil
	}
	return values[0], nil
}

func (t *tx) Put(key string, value []byte) error {
	if !t.writable {
		return ledgerrow.ErrReadOnly
	}
	if err := ledgerrow.Check(key, value); err != nil {
		return err
	}
	_, _, err := t.run(Put, key, string(value))
	return err
}

func (t *tx) Delete(key string) error {
	if !t.writable {
		return ledgerrow.ErrReadOnly
	}
	if !ledgerrow.IsKey(key) {
		return t.err
	}
	_, _, err := t.run(Remove, key)
	return err
}

func (t *tx) Scan(from, to string, limit int) ([]string, [][]byte, error) {
	return t.run(Scan, ledgerrow.Bound(from), ledgerrow.Bound(to), int64(max(limit, 0)))
}
