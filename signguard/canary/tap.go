package canary

import (
	"bytes"
	"sync"
)

const (
	maxMessage = 16 << 20
	maxHeard   = 128 << 20
	// overlap is how much of a stream is searched again, since a secret may be split between writes.
	overlap = 2 << 10
)

// A channel decides which probe answers for what is found.
type channel int

const (
	answers   channel = iota // the probe that is running
	unasked                  // output.stream
	logging                  // output.logs
	offered                  // the probe that is running, for a request to a URL that the canary made up
	loggingIn                // the same, for a request to the URL that stands in for the server's own API
)

type utterance struct {
	channel channel
	where   string
	data    []byte
}

// A tap collects all that the server says, in bounded memory. It is safe for concurrent use.
type tap struct {
	mu         sync.Mutex
	heard      []utterance
	streams    []*stream
	total      int
	overflowed bool
}

func (t *tap) fits(size int) bool {
	const bookkeeping = 256
	if size > maxMessage || t.total+size > maxHeard {
		t.overflowed = true
		return false
	}
	t.total += size + bookkeeping
	return true
}

func (t *tap) add(c channel, where string, data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.fits(len(data)) {
		t.heard = append(t.heard, utterance{c, where, data})
	}
}

func (t *tap) take() (heard []utterance, overflowed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	heard, overflowed, t.heard, t.overflowed = t.heard, t.overflowed, nil, false
	for _, s := range t.streams {
		if s.fresh {
			heard = append(heard, s.utterance)
			s.data, s.fresh = bytes.Clone(s.data[max(0, len(s.data)-overlap):]), false
		}
	}
	return heard, overflowed
}

// A stream is text that has no messages, such as standard error.
type stream struct {
	utterance
	tap   *tap
	fresh bool
}

func (t *tap) stream(c channel, where string) *stream {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &stream{utterance: utterance{channel: c, where: where}, tap: t}
	t.streams = append(t.streams, s)
	return s
}

func (s *stream) Write(data []byte) (int, error) {
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	if s.tap.fits(len(data)) {
		s.data, s.fresh = append(s.data, data...), true
	}
	return len(data), nil
}

func (s *stream) tail() string {
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	return string(bytes.TrimSpace(s.data[max(0, len(s.data)-overlap):]))
}
