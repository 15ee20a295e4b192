package activity

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkAnHour counts the records that one hour's report reads, as the chain around it grows.
func BenchmarkAnHour(b *testing.B) {
	for _, length := range []int64{10_000, 10_000_000} {
		b.Run(fmt.Sprint(length, "-records"), func(b *testing.B) {
			chain := &longChain{length: length}
			since := start.Add(time.Duration(length/4) * time.Minute)
			for b.Loop() {
				must(Read(b.Context(), chain, Filter{Since: since, Until: since.Add(time.Hour)}))
			}
			b.ReportMetric(float64(chain.read)/float64(b.N), "records/op")
		})
	}
}
