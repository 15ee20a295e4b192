package leak

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A shape is tried only on text that has its hint.
var shapes = []struct {
	kind    Kind
	hint    string
	pattern *regexp.Regexp
}{
	{"an identity's credential", "sgc_", regexp.MustCompile(`sgc_[0-9a-f]{64}`)},
	{"a private key in PEM", "PRIVATE KEY", regexp.MustCompile(`PRIVATE KEY-----\s+[A-Za-z0-9+/]{40}`)},
}

// Know adds a secret that is known as it is, and drops any fingerprint of it, so that it is found under one name.
func (s *Scanner) Know(kind Kind, value string) {
	if s.values == nil {
		s.values = map[string]Kind{}
	}
	s.values[value] = cmp.Or(s.values[value], kind)
	s.Fingerprints = slices.DeleteFunc(s.Fingerprints, func(f Fingerprint) bool {
		return f.length == len(value) && f.in([]byte(value))
	})
	s.Forget()
}

func (s *Scanner) holdsValue(text string) bool {
	plain, _ := url.PathUnescape(text) // text with a broken escape is searched as it is
	for value := range s.values {
		if strings.Contains(text, value) || strings.Contains(plain, value) {
			return true
		}
	}
	return false
}

func (s *Scanner) secrets(data []byte) {
	for value, kind := range s.values {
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
		for _, match := range shape.pattern.FindAll(data, -1) {
			if !s.holdsValue(string(match)) {
				s.report(shape.kind)
			}
		}
	}
	if bytes.Contains(data, []byte("://")) {
		s.urls(data)
	}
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
