package spell

import "time"

// Period writes a length of time in the largest unit that is exact, such as "7 days". One day is "24 hours".
func Period(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return Count(int64(d/day), "day", "days")
	case d >= time.Hour && d%time.Hour == 0:
		return Count(int64(d/time.Hour), "hour", "hours")
	case d >= time.Minute && d%time.Minute == 0:
		return Count(int64(d/time.Minute), "minute", "minutes")
	}
	return Count(int64(d.Round(time.Second)/time.Second), "second", "seconds")
}

// Moment writes a time to the minute, with its date unless that is today's.
func Moment(t, now time.Time) string {
	t = t.UTC()
	if t.Format(time.DateOnly) == now.UTC().Format(time.DateOnly) {
		return t.Format("15:04 UTC")
	}
	return t.Format("15:04 UTC on 2 January 2006")
}
