package signguard_test

import (
	"sync/atomic"
	"testing"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// An older node's reading can fail by chance, so one payment may be turned away.
func TestAnOlderNodeServesABusyWalletOnABadDay(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		const callers, each = 32, 3
		d.node.SetKind(guardtest.Older)
		d.network.SetFaults(badDay)
		var landed atomic.Int64
		together(callers, func(int) {
			for range each {
				receipt, err := try(t.Context(), d.Guard, d.payment(d.payee, cent))
				if err == nil && receipt.Status == signguard.StatusLanded {
					landed.Add(1)
				}
			}
		})
		d.wantLanded(int(landed.Load()))
		if landed.Load() < callers*each-1 {
			t.Errorf("%d of %d landed", landed.Load(), callers*each)
		}
	})
}
