package retry

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// times returns the millisecond at which each try comes, on a fake clock.
func times(t *testing.T, s Schedule, timeout time.Duration) (list []int64) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		start := time.Now()
		for range s.Each(ctx) {
			list = append(list, time.Since(start).Milliseconds())
		}
	})
	return list
}

func TestSchedules(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		schedule Schedule
		timeout  time.Duration
		want     []int64
	}{
		"equal pauses":         {Schedule{Tries: 3, Pause: 10 * ms}, time.Hour, []int64{0, 10, 20}},
		"no pauses":            {Schedule{Tries: 2}, time.Hour, []int64{0, 0}},
		"growing pauses":       {Schedule{Tries: 5, Pause: 10 * ms, MaxPause: 30 * ms}, time.Hour, []int64{0, 10, 30, 60, 90}},
		"until the deadline":   {Schedule{Pause: 10 * ms}, 25 * ms, []int64{0, 10, 20}},
		"a context that ended": {Schedule{Tries: 3}, 0, []int64{0}},
	} {
		got := times(t, c.schedule, c.timeout)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: tries came at %v, want %v", name, got, c.want)
		}
	}
}

func TestJitterStaysWithinHalfAPause(t *testing.T) {
	at := times(t, Schedule{Tries: 100, Pause: time.Second, Jitter: true}, time.Hour)
	pauses := map[int64]bool{}
	for i := 1; i < len(at); i++ {
		pause := at[i] - at[i-1]
		pauses[pause] = true
		if pause < 500 || pause > 1500 {
			t.Errorf("a pause took %d ms", pause)
		}
	}
	if len(pauses) < 2 {
		t.Error("all pauses were equal")
	}
}
