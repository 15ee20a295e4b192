package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/journal/books"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// fill makes one real payment, and copies its audit records, proposal, attempt and charge over the last 24 hours.
// Each copy has a recipient of its own.
func (o *office) fill(payments int) {
	ctx := o.t.Context()
	from, _, err := o.admin.Head(ctx)
	noError(o.t, err)
	id := o.propose(o.payment(o.shop, 1_000_000))
	must(o.execute(id))
	records := must(o.admin.Records(ctx, from+1, 100))
	message := records[len(records)-1].Messages[0]
	start, step := time.Now().Add(-24*time.Hour), 24*time.Hour/time.Duration(payments)
	copyOne := func(b *books.Books, i int) {
		at := start.Add(time.Duration(i) * step)
		renamed := strings.NewReplacer(
			id, digest.Of(fmt.Append(nil, "proposal", i)), message, digest.Of(fmt.Append(nil, "message", i)),
			o.shop.String(), guardtest.NewAddress().String())
		for _, r := range records {
			r.Seq, r.Prev, r.Hash, r.Time = 0, "", "", at
			b.Append([]byte(renamed.Replace(string(must(json.Marshal(r))))))
		}
		for _, key := range []string{rows.ProposalKey(id), rows.AttemptKey(message)} {
			var row json.RawMessage
			equal(o.t, "found", b.Get(key, &row), true)
			b.Put(renamed.Replace(key), json.RawMessage(renamed.Replace(string(row))))
		}
		b.Charge(rows.Meter(records[0].Wallet, "", signguard.SOL), at, 0, 1)
	}
	const batch = 1000
	for first := 0; first < payments; first += batch {
		noError(o.t, o.ledger.Update(ctx, func(tx signguard.LedgerTx) error {
			return books.Books{Now: time.Now()}.Run(tx, func(b *books.Books) error {
				for i := first; i < first+batch; i++ {
					copyOne(b, i)
				}
				return nil
			})
		}))
	}
}

// BenchmarkPages times each page on a ledger of 100,000 payments, while 16 requests to new recipients wait.
func BenchmarkPages(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { timePages(b, filepath.Join(b.TempDir(), "ledger.db")) })
	b.Run("postgres", func(b *testing.B) { timePages(b, pgtest.Start(b).NewDatabase()) })
}

func timePages(b *testing.B, location string) {
	o := newOfficeOn(b, location)
	o.fill(100_000)
	for range 16 {
		o.propose(o.payment(guardtest.NewAddress(), sol))
	}
	started := time.Now()
	o.handler = o.newConsole(origin)
	ann := o.signedIn(o.ann)
	var slowest time.Duration
	for isLoading := true; isLoading; time.Sleep(time.Second) {
		asked := time.Now()
		text := ann.get("/activity").want(http.StatusOK).text()
		slowest = max(slowest, time.Since(asked))
		isLoading = strings.Contains(text, "Reading the ledger's history") || !strings.Contains(text, "Check again")
	}
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.Logf("read and verified in %s, with a page taking at most %s meanwhile; the heap is %d MB",
		time.Since(started).Round(time.Second), slowest.Round(time.Millisecond), memory.HeapAlloc>>20)
	story := ann.get("/activity?before=1000").want(http.StatusOK, "chain is whole", "Paid").find(`href="(/activity/\d+)"`)
	for _, page := range [][2]string{
		{"waiting", "/"}, {"overview", "/overview?period=month&asset=" + signguard.SOL.String()}, {"activity", "/activity"},
		{"oldest", "/activity?before=1000"}, {"no-match", "/activity?kind=failed"}, {"story", story}, {"limits", "/limits"},
	} {
		b.Run(page[0], func(b *testing.B) {
			ann := o.signedIn(o.ann) // each session has a rate of its own
			var times []time.Duration
			for b.Loop() {
				asked := time.Now()
				ann.get(page[1]).want(http.StatusOK)
				times = append(times, time.Since(asked))
			}
			b.ReportMetric(slices.Max(times).Seconds()*1000, "ms-slowest")
		})
	}
}
