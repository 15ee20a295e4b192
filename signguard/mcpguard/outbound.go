package mcpguard

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/safetext"
)

// mask hides the secrets that the redactor knows, and any identity's credential.
func (h *Host) mask(text string) string { return credentials.Mask(h.redactor.String(text)) }

// scrub returns a line as it may leave. JSON is masked value by value, so it stays JSON.
func (h *Host) scrub(line []byte) []byte {
	var message map[string]any
	decoder := json.NewDecoder(bytes.NewReader(line))
	if decoder.UseNumber(); decoder.Decode(&message) != nil || len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
		return []byte(h.errorText(string(line)))
	}
	s := scrubber{host: h}
	if failure, ok := message["error"].(map[string]any); ok {
		said, _ := failure["message"].(string)
		failure["message"], s.changed = h.errorText(said), true
	}
	if s.value(message); !s.changed {
		return line
	}
	encoded, _ := json.Marshal(message) // it came from JSON
	return encoded
}

// quotingErrors replaces the SDK's errors that quote the request, by how they start.
var quotingErrors = [][2]string{
	{"handling '", "the params don't fit the method"},
	{"unknown tool", unknownTool},
	{"unknown prompt", "not found"},
	{"JSON RPC not handled", "method not found"},
	{"method not found", "method not found"},
	{`method "`, "the session is not initialized"},
}

func (h *Host) errorText(said string) string {
	for _, e := range quotingErrors {
		if strings.HasPrefix(said, e[0]) {
			return e[1]
		}
	}
	return safetext.Escape(h.mask(said), 1024)
}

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
		numbers := 0
		for i, inner := range value {
			if value[i] = s.value(inner); isNumber(inner) {
				numbers++
			}
		}
		if numbers > 1 { // a key, as the Solana CLI writes it
			if encoded, _ := json.Marshal(value); s.text(string(encoded)) != string(encoded) {
				return "[redacted]"
			}
		}
	}
	return value
}

func isNumber(value any) bool {
	_, ok := value.(json.Number)
	return ok
}
