// Package ledgerrow says what a ledger stores, so that every store accepts and
// refuses the same rows.
package ledgerrow

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// Limits in bytes. PostgreSQL can't index a much longer key.
const (
	MaxKey   = 1 << 10
	MaxValue = 16 << 20
)

// Errors for a transaction that is used wrongly.
var (
	ErrReadOnly = errors.New("ledger: a view can't write")
	ErrDone     = errors.New("ledger: the transaction has ended")
)

// IsKey reports whether key can have a value.
func IsKey(key string) bool {
	return len(key) <= MaxKey && key != "" && Bound(key) == key && key[len(key)-1] != 0x7f
}

// Check returns an error unless the row can be stored and read back unchanged.
func Check(key string, value []byte) error {
	switch {
	case !IsKey(key):
		return errors.New("ledger: a key must be 1 to 1024 printable ASCII characters")
	case len(value) == 0 || len(value) > MaxValue || !utf8.Valid(value) || bytes.IndexByte(value, 0) >= 0:
		return errors.New("ledger: a value must be 1 byte to 16 MiB of UTF-8 text")
	}
	return nil
}

// Bound returns ASCII text without NUL that every key compares to as it does to
// s, so that a scan can start at key+"\x00" or end at prefix+"\xff" in SQL too.
func Bound(s string) string {
	for i := range len(s) {
		switch {
		case s[i] < ' ':
			return s[:i] + " "
		case s[i] > '~':
			return s[:i] + "\x7f"
		}
	}
	return s
}
