// Package retry spaces out the tries of something that may work later.
package retry

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"
)

// A Schedule says how often something is tried, and how long to pause between the tries.
type Schedule struct {
	// Tries is the most that are made. Zero is no limit.
	Tries int
	// Pause follows the first try. Each later pause is twice the one before, up to MaxPause.
	// If MaxPause is zero, all pauses are equal.
	Pause    time.Duration
	MaxPause time.Duration
	// Jitter moves each pause by up to half its length, so that rivals don't keep step.
	Jitter bool
}

// Each yields the number of each try, from 1. The first comes at once, even if ctx has ended.
// The sequence is over when the tries are used up or ctx ends, and ctx.Err tells which.
func (s Schedule) Each(ctx context.Context) iter.Seq[int] {
	return func(yield func(int) bool) {
		pause := s.Pause
		for try := 1; yield(try) && try != s.Tries; try++ {
			wait := pause
			if s.Jitter {
				wait = pause/2 + rand.N(pause)
			}
			if Sleep(ctx, wait) != nil {
				return
			}
			pause = max(s.Pause, min(2*pause, s.MaxPause))
		}
	}
}

// Sleep waits for d. It returns ctx's error if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
