package signguard_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A stopwatch adds up the time that a ledger's updates take.
type stopwatch struct {
	signguard.Ledger
	total time.Duration
}

func (s *stopwatch) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	defer func(start time.Time) { s.total += time.Since(start) }(time.Now())
	return s.Ledger.Update(ctx, fn)
}

// BenchmarkReserve times the two durable updates of one signature, in a ledger
// with 10^6 earlier payments in the budget's window and in one with 10^3. Each
// of those has a second of its own, an attempt, an entry in the expiry index and an audit record.
func BenchmarkReserve(b *testing.B) {
	const fill = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO signguard_ledger SELECT * FROM (
			SELECT 'spent/%s/' || substr(CAST(1000000000000 + %d - i AS text), 2) AS key, '1' FROM n UNION ALL
			SELECT 'attempt/' || RANDOM_HEX, '"%[4]s"' FROM n UNION ALL
			SELECT 'expiry/' || substr(CAST(1000000000000 + %[3]d + 86400 + i AS text), 2) || '/attempt/' || RANDOM_HEX, '0' FROM n UNION ALL
			SELECT 'audit/' || substr(CAST(1000000000000 + i AS text), 2), '"%[4]s"' FROM n
		) AS rows ORDER BY key`
	chain := guardtest.New(b)
	run := func(b *testing.B, driver, randomHex string, fresh func() string) {
		prepare := func(payments int) func() time.Duration {
			location, watch := fresh(), new(stopwatch)
			m := newMarket(b, chain, onLedger(b, location), func(c *signguard.Config) {
				watch.Ledger, c.Ledger, c.Policy.Budgets[0].Window = c.Ledger, watch, 30*24*time.Hour
			})
			db := must(sql.Open(driver, location))
			meter := fmt.Sprintf("devnet:%s//%s", m.Wallet(), signguard.SOL)
			must(db.Exec(fmt.Sprintf(strings.ReplaceAll(fill, "RANDOM_HEX", randomHex), payments, meter, time.Now().Unix(), strings.Repeat("x", 300))))
			noError(b, db.Close())
			m.setRow("audit-head", fmt.Appendf(nil, `["%d","%064d"]`, payments, 0))
			equal(b, "counted", m.used(), uint64(payments))
			next := m.offline(0)
			return func() time.Duration {
				watch.total = 0
				m.sign(next())
				return watch.total
			}
		}
		small, large := prepare(1e3), prepare(1e6)
		var r race
		for b.Loop() {
			r.baseline, r.ours = append(r.baseline, small()), append(r.ours, large())
		}
		r.report(b)
	}
	b.Run("sqlite", func(b *testing.B) {
		run(b, "sqlite", "lower(hex(randomblob(32)))", func() string { return newSQLite(b) })
	})
	b.Run("postgres", func(b *testing.B) {
		run(b, "pgx", "md5(random()::text) || md5(random()::text)", pgtest.Start(b).NewDatabase)
	})
}
