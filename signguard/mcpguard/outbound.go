package mcpguard

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/safetext"
)

const maxErrorText = 1024

// mask hides the secrets that the redactor knows, and any identity's credential.
func (h *Host) mask(text string) string { return credentials.Mask(h.redactor.String(text)) }

// scrub returns a line as it may leave. JSON is masked value by value, so it stays JSON.
// If the line can be the SDK's answer to a visit, answered is that visit.
func (h *Host) scrub(line []byte, answered *visit) []byte {
	var message map[string]any
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	err := decoder.Decode(&message)
	if err != nil || len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
		return []byte(h.errorText(string(line)))
	}
	s := scrubber{host: h}
	if failure, ok := message["error"].(map[string]any); ok {
		said, _ := failure["message"].(string)
		if code, ok := failure["code"].(json.Number); ok && answered != nil {
			said = answered.reword(code, said)
		}
		failure["message"] = h.errorText(said)
		s.changed = true
	}
	s.value(message)
	if !s.changed {
		return line
	}
	encoded, _ := json.Marshal(message) // it came from JSON
	return encoded
}

// errorText masks before it cuts, since the redactor may not know a part of a secret.
func (h *Host) errorText(said string) string { return safetext.Escape(h.mask(said), maxErrorText) }

// A scrubber masks one message, and remembers whether that changed it.
type scrubber struct {
	host    *Host
	changed bool
}

func (s *scrubber) text(text string) string {
	masked := s.host.mask(text)
	s.changed = s.changed || masked != text
	return masked
}

// value masks decoded JSON in place, and returns it.
func (s *scrubber) value(value any) any {
	switch value := value.(type) {
	case string:
		return s.text(value)
	case map[string]any:
		for name, inner := range value {
			masked := s.text(name)
			if masked != name {
				delete(value, name)
			}
			value[masked] = s.value(inner)
		}
	case []any:
		return s.list(value)
	}
	return value
}

// list also looks at the numbers together, since the Solana CLI writes a key as a list of them.
func (s *scrubber) list(list []any) any {
	numbers := 0
	for i, item := range list {
		list[i] = s.value(item)
		if _, ok := item.(json.Number); ok {
			numbers++
		}
	}
	if numbers > 1 {
		encoded, _ := json.Marshal(list)
		if s.text(string(encoded)) != string(encoded) {
			return "[redacted]"
		}
	}
	return list
}

// A scrubWriter passes the response to a visit on line by line, through [Host.scrub].
// It has no Unwrap method, so no handler can write around it.
type scrubWriter struct {
	http.ResponseWriter
	visit   *visit
	fromSDK bool // the response is the SDK's, and not a rejection of ours
	status  int
	rest    []byte // the start of a line
}

func (w *scrubWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Write holds back an unfinished line, so that a secret can't slip out in two parts.
func (w *scrubWriter) Write(data []byte) (int, error) {
	w.rest = append(w.rest, data...)
	for {
		line, rest, whole := bytes.Cut(w.rest, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		w.rest = rest
		if err := w.pass(line, "\n"); err != nil {
			return 0, err
		}
	}
}

// pass sends one line. That of an event stream keeps its prefix.
func (w *scrubWriter) pass(line []byte, end string) error {
	payload := bytes.TrimPrefix(line, []byte("data: "))
	prefix := line[:len(line)-len(payload)]
	var answered *visit
	if w.fromSDK {
		answered = w.visit
		// An older client is told in plain text that the SDK doesn't know its method, which that text quotes.
		if w.status == http.StatusBadRequest && w.visit.namesUnknownMethod() && !json.Valid(payload) {
			payload = []byte(unknownMethod)
		}
	}
	w.extendDeadline()
	_, err := w.ResponseWriter.Write(slices.Concat(prefix, w.visit.host.scrub(payload, answered), []byte(end)))
	return err
}

func (w *scrubWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

// finish sends a last line that has no end.
func (w *scrubWriter) finish() {
	w.extendDeadline()
	if len(w.rest) > 0 {
		_ = w.pass(w.rest, "")
	}
}

func (w *scrubWriter) extendDeadline() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(transferTime))
}
