package edge

import (
	"fmt"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// The rate of notes on one party's rejected requests.
const (
	notesPerSecond = 20
	noteBurst      = 1000
)

// A Pacer limits the audit notes on one party's rejected requests, so that a flood can't keep the ledger busy.
// It is safe for concurrent use.
type Pacer struct {
	notes   *rate.Limiter
	skipped atomic.Uint64
}

// NewPacer returns a pacer with its whole burst unused.
func NewPacer() *Pacer { return &Pacer{notes: rate.NewLimiter(notesPerSecond, noteBurst)} }

// Allow reports whether there is room for a note that need not be counted if there is none.
func (p *Pacer) Allow() bool { return p.notes.Allow() }

// Note passes a rejection's reason to record, unless there is a flood. Then the next note has the count.
func (p *Pacer) Note(reason string, record func(detail string)) {
	if !p.notes.Allow() {
		p.skipped.Add(1)
		return
	}
	skipped := p.skipped.Swap(0)
	if skipped > 0 {
		reason += fmt.Sprintf(" (and %d earlier rejections came too fast to record)", skipped)
	}
	record(reason)
}
