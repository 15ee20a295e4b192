package record

import "context"

// A Ledger is where a guard keeps its budgets, proposals and audit records.
// It is only an ordered store with transactions: the rules are the guard's, so
// they are the same on every ledger. Guards that share one share its budgets.
//
// Package signguard/ledger opens durable ones. The default is in memory.
type Ledger interface {
	// Update runs fn once, alone among the updates of every process that shares
	// the ledger. If it returns nil, fn's writes are durable. If fn fails, none
	// of them is kept, and its error is returned. After any other error they
	// are kept all or not at all.
	Update(ctx context.Context, fn func(LedgerTx) error) error
	// View runs fn on the ledger as it is at one moment. Writes fail.
	View(ctx context.Context, fn func(LedgerTx) error) error
}

// A LedgerTx reads and writes a [Ledger], and sees its own writes. Keys are
// printable ASCII, ordered byte by byte. Values are JSON text, and come back
// byte for byte. Neither side changes a value that it has passed or been given.
type LedgerTx interface {
	// Get returns nil if key has no value.
	Get(key string) ([]byte, error)
	Put(key string, value []byte) error
	// Delete does nothing if key has no value.
	Delete(key string) error
	// Scan returns the first limit entries with from ≤ key < to, in order.
	Scan(from, to string, limit int) (keys []string, values [][]byte, err error)
}
