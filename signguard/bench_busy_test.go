package signguard_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const (
	busyCallers = 64
	busyAmount  = sol / 10_000
)

var (
	soundNode   = guardtest.Faults{Latency: 20 * time.Millisecond}
	laggingPool = guardtest.Faults{Latency: 20 * time.Millisecond, Spread: 8}
	badDay      = guardtest.Faults{Latency: 20 * time.Millisecond, Spread: 8, RateLimited: 0.1, Failed: 0.05, Dropped: 0.3}
)

// A rush is what some callers got done, each paying again as soon as its last payment had landed.
type rush struct {
	asked, landed, requests float64
	took                    time.Duration
}

func (r rush) pace() float64 { return r.landed / r.took.Seconds() }

// rush requires the chain to hold exactly the payments that were reported as landed, and the budget to be exact.
func (d *busyDesk) rush(replicas []*signguard.Guard, each int, request func() signguard.Request) rush {
	var landed atomic.Int64
	requests := d.node.Calls("")
	start := time.Now()
	together(busyCallers, func(i int) {
		for n := range each {
			r := request()
			r.IdempotencyKey = fmt.Sprint(i, n)
			receipt, err := try(d.t.Context(), replicas[i%len(replicas)], r)
			if err == nil && receipt.Status == signguard.StatusLanded {
				landed.Add(1)
			}
		}
	})
	result := rush{
		asked: float64(busyCallers * each), landed: float64(landed.Load()),
		requests: float64(d.node.Calls("") - requests), took: time.Since(start),
	}
	noError(d.t, d.Settle(d.t.Context()))
	d.wantLanded(int(landed.Load()))
	return result
}

// BenchmarkBusy has 64 callers make equal payments on a network with 400 ms blocks, on the real clock.
// Each iteration is one payment by each caller, first with floors off and then with the default.
func BenchmarkBusy(b *testing.B) {
	chain := guardtest.New(b)
	for _, c := range []struct {
		name     string
		faults   guardtest.Faults
		replicas int
		location func(*testing.B) string // of its ledger
	}{
		{"memory", soundNode, 1, nil},
		{"sqlite", soundNode, 1, func(b *testing.B) string { return newSQLite(b) }},
		{"postgres", soundNode, 2, func(b *testing.B) string { return pgtest.Start(b).NewDatabase() }},
		{"lagging", laggingPool, 1, nil},
		{"bad day", badDay, 2, func(b *testing.B) string { return pgtest.Start(b).NewDatabase() }},
	} {
		var off rush
		for _, floors := range []signguard.FloorMode{signguard.FloorsOff, signguard.FloorsWherePossible} {
			b.Run(fmt.Sprintf("%s/floors=%t", c.name, floors != signguard.FloorsOff), func(b *testing.B) {
				d := newBusyDesk(b, chain, 1, func(config *signguard.Config) { config.Policy.Floors = floors })
				var location string
				if c.location != nil {
					location = c.location(b)
				}
				var replicas []*signguard.Guard
				for range c.replicas {
					if location != "" {
						onLedger(b, location)(&d.config)
					}
					d.restart()
					replicas = append(replicas, d.Guard)
				}
				d.network.SetFaults(c.faults)
				r := d.rush(replicas, b.N, func() signguard.Request { return urgent(d.payment(d.payee, busyAmount)) })
				r.report(b)
				if floors == signguard.FloorsOff {
					off = r
				} else if off.landed > 0 {
					b.ReportMetric(r.pace()/off.pace(), "of-floors-off")
				}
			})
		}
	}
}

func (r rush) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.pace(), "payments/s")
	b.ReportMetric(r.requests/r.landed, "requests/payment")
	b.ReportMetric(100*r.landed/r.asked, "%landed")
}

// BenchmarkStockFloors is the same for transactions that each hold the wallet alone.
func BenchmarkStockFloors(b *testing.B) {
	d := newBusyDesk(b, guardtest.New(b), 1)
	var count atomic.Uint64
	request := func() signguard.Request { return d.relayed(d.payee, busyAmount+count.Add(1)) }
	d.rush([]*signguard.Guard{d.Guard}, b.N, request).report(b)
}

// BenchmarkSettle settles 20,000 signatures that were never sent, at once and after the status cache has moved on.
func BenchmarkSettle(b *testing.B) {
	for name, blocks := range map[string]int{"just expired": justExpired, "long expired": longExpired} {
		b.Run(name, func(b *testing.B) {
			d := newDesk(b, guardtest.New(b), onLedger(b, newSQLite(b)))
			requests := 0
			for b.Loop() {
				b.StopTimer()
				d.signMany(20_000)
				b.StartTimer()
				requests -= d.node.Calls("")
				noError(b, d.Settle(b.Context()))
				d.chain.Advance(blocks)
				noError(b, d.Settle(b.Context()))
				requests += d.node.Calls("")
				equal(b, "used", d.used(), 0)
			}
			b.ReportMetric(float64(requests)/float64(b.N), "requests")
		})
	}
}
