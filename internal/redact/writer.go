package redact

import (
	"bytes"
	"io"
	"sync"
)

const (
	maxPending = 1 << 20       // an unfinished line is passed on in parts past this
	overlap    = 8 * MaxSecret // longer than any encoding of a secret
)

// Writer returns a writer that masks what it passes on to w. It holds back an
// unfinished line, so a secret split between writes is still found. Close
// passes on the rest and leaves w open.
func (s *Set) Writer(w io.Writer) io.WriteCloser { return &writer{set: s, w: w} }

type writer struct {
	set     *Set
	w       io.Writer
	mu      sync.Mutex
	pending []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = append(w.pending, p...)
	var err error
	if i := bytes.LastIndexByte(p, '\n'); i >= 0 {
		if n := len(w.pending) - len(p) + i + 1; !inByteList(w.pending[:n]) {
			err = w.pass(n, n)
		}
	}
	if err == nil && len(w.pending) > maxPending {
		err = w.pass(len(w.pending)-overlap, len(w.pending))
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// inByteList reports whether lines stop in the middle of an indented array of numbers.
func inByteList(lines []byte) bool {
	rest, comma := bytes.CutSuffix(bytes.TrimRight(lines, " \r\n"), []byte(","))
	return comma && len(rest) > 0 && isDigit(rest[len(rest)-1])
}

// pass writes the first n pending bytes, and the rest of any secret that starts
// among them and ends within the first seen.
func (w *writer) pass(n, seen int) error {
	text := string(w.pending[:seen])
	spans := w.set.find(text)
	for len(spans) > 0 && spans[len(spans)-1].start >= n {
		spans = spans[:len(spans)-1]
	}
	if len(spans) > 0 {
		n = max(n, spans[len(spans)-1].end)
	}
	w.pending = append(w.pending[:0], w.pending[n:]...)
	_, err := io.WriteString(w.w, mask(text[:n], spans))
	return err
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) == 0 {
		return nil
	}
	return w.pass(len(w.pending), len(w.pending))
}
