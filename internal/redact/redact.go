// Package redact finds known secrets in text, in the encodings that programs
// commonly give them, and masks them.
package redact

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Mask replaces each secret.
const Mask = "[redacted]"

// Limits of a Set.
const (
	MaxSecret = 16 << 10 // bytes in one secret
	MaxKept   = 1024     // secrets kept for good
	MaxRecent = 256      // short-lived secrets; the oldest is forgotten
)

const (
	minForm   = 4  // anything shorter would mask ordinary text
	wordForm  = 8  // shorter forms match only as whole words
	minPrefix = 20 // this much of a secret that was cut short is still masked
)

// A Set holds secrets and is safe for concurrent use. The zero value is ready,
// and a nil Set masks only the credentials that it recognises in URLs.
type Set struct {
	mu     sync.RWMutex
	kept   []string
	recent []string
	forms  map[string][]string // by their first minForm bytes
	starts [1 << 16 / 8]byte   // a bit for each first two bytes of a form
	// placed holds, for each part of a URL, the texts after which it is masked.
	placed map[placedPart][]string
}

// Keep adds secrets for the life of the set.
func (s *Set) Keep(secrets ...string) error { return s.add(secrets, false) }

// Learn adds a secret that is forgotten after MaxRecent newer ones.
func (s *Set) Learn(secret string) error { return s.add([]string{secret}, true) }

func (s *Set) add(secrets []string, recent bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		switch {
		case len(secret) > MaxSecret:
			return errors.New("a secret is longer than the limit of 16 KiB")
		case len(secret) < minForm || slices.Contains(s.kept, secret):
			continue
		case recent:
			if i := slices.Index(s.recent, secret); i >= 0 {
				s.recent = append(slices.Delete(s.recent, i, i+1), secret)
				continue
			}
			if len(s.recent) == MaxRecent {
				s.unindex(s.recent[0])
				s.recent = slices.Delete(s.recent, 0, 1)
			}
			s.recent = append(s.recent, secret)
		case len(s.kept) == MaxKept:
			return errors.New("the redactor already holds its limit of 1024 secrets; use Learn for short-lived ones")
		default:
			s.kept = append(s.kept, secret)
		}
		s.index(encodings(secret))
	}
	return nil
}

func (s *Set) index(forms []string) {
	if s.forms == nil {
		s.forms = map[string][]string{}
	}
	for _, form := range forms {
		s.forms[form[:minForm]] = append(s.forms[form[:minForm]], form)
		s.starts[int(form[0])<<5|int(form[1]>>3)] |= 1 << (form[1] & 7)
	}
}

// unindex removes one copy of each form, as two secrets can share a form.
func (s *Set) unindex(secret string) {
	for _, form := range encodings(secret) {
		key := form[:minForm]
		i := slices.Index(s.forms[key], form)
		if s.forms[key] = slices.Delete(s.forms[key], i, i+1); len(s.forms[key]) == 0 {
			delete(s.forms, key)
		}
	}
}

type span struct{ start, end int }

// String returns text with every secret masked.
func (s *Set) String(text string) string { return mask(text, s.find(text)) }

func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	at := 0
	for _, sp := range spans {
		b.WriteString(text[at:sp.start])
		b.WriteString(Mask)
		at = sp.end
	}
	b.WriteString(text[at:])
	return b.String()
}

// find returns what to mask, in order. Overlapping finds are joined, so that
// masking one secret never leaves the tail of another.
func (s *Set) find(text string) []span {
	spans := findInURLs(text)
	if s != nil {
		s.mu.RLock()
		if len(s.forms) > 0 {
			spans = s.findByteLists(text, s.findForms(text, spans))
		}
		s.mu.RUnlock()
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := spans[:0]
	for _, sp := range spans {
		if n := len(joined) - 1; n >= 0 && sp.start <= joined[n].end {
			joined[n].end = max(joined[n].end, sp.end)
		} else {
			joined = append(joined, sp)
		}
	}
	return joined
}

func (s *Set) findForms(text string, spans []span) []span {
	for i := 0; i+minForm <= len(text); i++ {
		if s.starts[int(text[i])<<5|int(text[i+1]>>3)]&(1<<(text[i+1]&7)) == 0 {
			continue
		}
		longest := 0
		for _, form := range s.forms[text[i:i+minForm]] {
			n := commonPrefix(text[i:], form)
			if n >= minPrefix || n == len(form) && (n >= wordForm || isWord(text, i, i+n)) {
				longest = max(longest, n)
			}
		}
		if longest > 0 {
			end := i + longest
			for end < len(text) && !utf8.RuneStart(text[end]) && end < i+longest+utf8.UTFMax-1 {
				end++ // a partial match can stop inside a character
			}
			spans = append(spans, span{i, end})
		}
	}
	return s.findPlaced(text, spans)
}

func commonPrefix(a, b string) int {
	if strings.HasPrefix(a, b) {
		return len(b)
	}
	n := 0
	for n < len(a) && a[n] == b[n] {
		n++
	}
	// Stop before an escape rather than inside it, so that JSON stays JSON.
	for n > 0 && a[n-1] == '\\' {
		n--
	}
	return n
}

func isWord(text string, start, end int) bool {
	escaped := start >= 2 && text[start-2] == '\\' // as in \n
	return (start == 0 || escaped || !isAlnum(text[start-1])) && (end == len(text) || !isAlnum(text[end]))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
