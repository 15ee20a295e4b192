package tokens

import (
	"testing"
	"time"
)

func TestParsePeriod(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "24h": day, "7d": 7 * day, "1d 12h": 36 * time.Hour, "1h30m": 90 * time.Minute,
		"": 0, "0s": 0, "24": 0, "1M": 0, "5ms": 0, "-1h": 0, "1.5h": 0, "1 2h": 0, "9999d2562047h": 0,
	} {
		if got, err := ParsePeriod(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func FuzzParsePeriod(f *testing.F) {
	f.Add("1d12h")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParsePeriod(text); err == nil && d <= 366*day {
			if again, err := ParsePeriod(FormatPeriod(d)); err != nil || again != d {
				t.Errorf("%v comes back as %v, %v", d, again, err)
			}
		}
	})
}
