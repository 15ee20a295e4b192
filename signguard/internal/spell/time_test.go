package spell

import (
	"testing"
	"time"
)

func TestPeriod(t *testing.T) {
	for period, want := range map[time.Duration]string{
		-time.Second: "0 seconds", time.Second: "1 second", 90 * time.Minute: "1 hour 30 minutes",
		24 * time.Hour: "24 hours", 36 * time.Hour: "36 hours",
		168 * time.Hour: "7 days", 49 * time.Hour: "2 days 1 hour",
	} {
		got := Period(period)
		if got != want {
			t.Errorf("%s is %q, want %q", period, got, want)
		}
	}
}
