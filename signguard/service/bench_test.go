package service

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/ledger"
)

// BenchmarkSign takes turns with Guard.Sign on the same guard, with a SQLite ledger and the node 50 ms away.
func BenchmarkSign(b *testing.B) {
	for name, spend := range map[string]any{"declared": object{"SOL": "0.1"}, "derived": nil} {
		b.Run(name, func(b *testing.B) {
			store, err := ledger.Open(b.Context(), configsafe.NewSecret(filepath.Join(b.TempDir(), "ledger.db")))
			must(b, err)
			b.Cleanup(func() { _ = store.Close() })
			s := newSite(b, func(c *signguard.Config) { c.Ledger = store })
			s.chain.SetFaults(guardtest.Faults{Latency: 50 * time.Millisecond})
			intent := signguard.Intent{Spend: signguard.Amounts{signguard.SOL: sol / 10}}
			var direct, served time.Duration
			for b.Loop() {
				tx := s.transfer(guardtest.NewAddress(), 1e6)
				body := with(s.payment(guardtest.NewAddress(), 1e6), "spend", spend)
				start := time.Now()
				_, err := s.guard.Sign(b.Context(), tx, intent)
				must(b, err)
				between := time.Now()
				s.expect(s.post("/v1/sign", body), 200, "signed")
				direct += between.Sub(start)
				served += time.Since(between)
			}
			b.ReportMetric(float64(served)/float64(b.N), "ns/op")
			b.ReportMetric(float64(served)/float64(direct), "x-baseline")
		})
	}
}
