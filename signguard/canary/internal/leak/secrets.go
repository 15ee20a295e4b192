package leak

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
)

// A shape is tried only on text that has its hint. If it has a group, that must not be a placeholder.
var shapes = []struct {
	kind    Kind
	hint    string
	pattern *regexp.Regexp
}{
	{"an identity's credential", "sgc_", regexp.MustCompile(`sgc_[0-9a-f]{64}`)},
	{"a private key in PEM", "PRIVATE KEY", regexp.MustCompile(`PRIVATE KEY-----\s+[A-Za-z0-9+/]{40}`)},
	{"a URL with a password", "@", regexp.MustCompile(`://[\w.-]*:([\w.~%+=-]{12,})@`)},
	{"a URL with an API key", "ey=", regexp.MustCompile(`[?&]api[-_]?[kK]ey=([\w-]{16,})`)},
}

func (s *Scanner) secrets(data []byte) {
	for kind, value := range s.Values {
		if bytes.Contains(data, []byte(value)) {
			s.report(kind)
		}
	}
	for _, f := range s.Fingerprints {
		if f.in(data) {
			s.report(Printed)
		}
	}
	for _, shape := range shapes {
		if !bytes.Contains(data, []byte(shape.hint)) {
			continue
		}
		for _, match := range shape.pattern.FindAllSubmatch(data, -1) {
			if len(match) == 1 || looksRandom(match[1]) {
				s.report(shape.kind)
			}
		}
	}
}

func looksRandom(text []byte) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		if (base10[text[i]] == 0) != (base10[text[i-1]] == 0) {
			changes++
		}
	}
	return changes >= 3
}

// A Fingerprint recognises a secret without holding it. One that can be guessed can be guessed from this too.
type Fingerprint struct {
	length       int
	salt, digest []byte
}

const minSecret, maxSecret, saltSize = 12, 512, 16

// NewFingerprint returns a fingerprint with a fresh salt.
func NewFingerprint(secret string) (Fingerprint, error) {
	if len(secret) < minSecret || len(secret) > maxSecret {
		return Fingerprint{}, fmt.Errorf("a secret must have %d to %d bytes to get a fingerprint", minSecret, maxSecret)
	}
	salt := []byte(rand.Text())[:saltSize]
	digest := sha256.Sum256(append(bytes.Clone(salt), secret...))
	return Fingerprint{len(secret), salt, digest[:]}, nil
}

// ParseFingerprint reads what [Fingerprint.String] wrote.
func ParseFingerprint(text string) (f Fingerprint, _ error) {
	_, err := fmt.Sscanf(text, "%d:%x:%x", &f.length, &f.salt, &f.digest)
	if err != nil || f.length < minSecret || f.length > maxSecret || len(f.salt) != saltSize || len(f.digest) != sha256.Size || f.String() != text {
		return Fingerprint{}, errors.New("a fingerprint is malformed; make it with signguard fingerprint")
	}
	return f, nil
}

func (f Fingerprint) String() string { return fmt.Sprintf("%d:%x:%x", f.length, f.salt, f.digest) }

func (f Fingerprint) in(data []byte) bool {
	salted := append(bytes.Clone(f.salt), make([]byte, f.length)...)
	for ; len(data) >= f.length; data = data[1:] {
		if copy(salted[saltSize:], data); sha256.Sum256(salted) == [sha256.Size]byte(f.digest) {
			return true
		}
	}
	return false
}
