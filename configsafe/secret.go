package configsafe

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/signsafe/signsafe/internal/redact"
)

// A Secret is a string that shows as "[redacted]" through fmt, JSON, text and
// slog, and can't be reached by a struct dump. The zero Secret is empty.
type Secret struct {
	// Reflection can follow a pointer, but it can't look inside a closure.
	reveal func() string
}

// NewSecret wraps value.
func NewSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return Secret{func() string { return value }}
}

// Reveal returns the value. Call it where the value is used, and keep no copy.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

// IsZero reports whether the value is empty.
func (s Secret) IsZero() bool { return s.reveal == nil }

// Equal compares the values without revealing, by its timing, where they differ.
func (s Secret) Equal(other Secret) bool {
	a, b := sha256.Sum256([]byte(s.Reveal())), sha256.Sum256([]byte(other.Reveal()))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// String returns the mask.
func (Secret) String() string { return redact.Mask }

// Format writes the mask for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redact.Mask) }

// LogValue returns the mask.
func (Secret) LogValue() slog.Value { return slog.StringValue(redact.Mask) }

// MarshalText returns the mask. JSON and XML use it too.
func (Secret) MarshalText() ([]byte, error) { return []byte(redact.Mask), nil }

// UnmarshalJSON reads a JSON string, so that a credential in a response can be
// decoded straight into a Secret. It refuses the mask, which means that a
// Secret was encoded where its value was meant.
func (s *Secret) UnmarshalJSON(data []byte) error {
	var value string
	if json.Unmarshal(data, &value) != nil {
		return errors.New("a secret must be a JSON string")
	}
	if value == redact.Mask {
		return errors.New("got the mask of a secret, not its value")
	}
	*s = NewSecret(value)
	return nil
}
