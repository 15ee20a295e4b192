package ledger_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
)

// BenchmarkUpdate times one update that reads a row, scans ten and writes one.
// A ledger grows while it is open, so statements are prepared while it is small.
func BenchmarkUpdate(b *testing.B) {
	const value = `{"asset":"SOL","amount":"100000000"}`
	key := func(i int) string { return fmt.Sprintf("row/%07d", i) }
	run := func(b *testing.B, l signguard.Ledger, grow func(rows int)) {
		for _, rows := range []int{1e3, 1e6} {
			grow(rows)
			b.Run(fmt.Sprint(rows), func(b *testing.B) {
				for b.Loop() {
					check(b, l.Update(b.Context(), func(tx tx) error {
						k := key(rand.N(rows))
						_, errGet := tx.Get(k)
						_, _, errScan := tx.Scan("row/", k, 10, true)
						return errors.Join(errGet, errScan, tx.Put(k, fmt.Append(nil, rand.Int())))
					}))
				}
			})
		}
	}
	local := func(b *testing.B, l signguard.Ledger) {
		run(b, l, func(rows int) {
			check(b, l.Update(b.Context(), func(tx tx) (err error) {
				for i := 0; i < rows && err == nil; i++ {
					err = tx.Put(key(i), []byte(value))
				}
				return err
			}))
		})
	}
	b.Run("memory", func(b *testing.B) { local(b, signguard.NewMemoryLedger()) })
	b.Run("sqlite", func(b *testing.B) { local(b, open(b, newPath(b))) })
	b.Run("postgres", func(b *testing.B) {
		url := pgtest.Start(b).NewDatabase()
		run(b, open(b, url), func(rows int) {
			runPostgres(b, url, fmt.Sprintf(`INSERT INTO signguard_ledger SELECT 'row/' || lpad(i::text, 7, '0'), '%s'
				FROM generate_series(0, %d) i ON CONFLICT DO NOTHING`, value, rows-1))
		})
	})
}
