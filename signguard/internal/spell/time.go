package spell

import (
	"cmp"
	"strings"
	"time"
)

// Period writes a length of time in words, such as "7 days" or "1 hour 30 minutes". One day is "24 hours".
func Period(d time.Duration) string {
	const day = 24 * time.Hour
	var parts []string
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"day", day}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}} {
		n := d / unit.size
		if n <= 0 || unit.size == day && n == 1 {
			continue
		}
		parts = append(parts, Count(int64(n), unit.name, unit.name+"s"))
		d -= n * unit.size
	}
	return cmp.Or(strings.Join(parts, " "), "0 seconds")
}

// Moment writes a time to the minute, with its date unless that is today's.
func Moment(t, now time.Time) string {
	t = t.UTC()
	if t.Format(time.DateOnly) == now.UTC().Format(time.DateOnly) {
		return t.Format("15:04 UTC")
	}
	return t.Format("15:04 UTC on 2 January 2006")
}
