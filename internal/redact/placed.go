package redact

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A placedPart is a part of a URL with what comes before it: a parameter's name, if any, and one of the delimiters.
type placedPart struct{ name, delimiters, text string }

// delimiterFormats write a character as URLs, JSON and HTML escape it. JSON's `\/` ends in the character itself.
var delimiterFormats = []string{"%c", "%%%02x", "%%25%02x", `\u%04x`, `\x%02x`, "&#x%x;", "&#%d;"}

// leads lists the spellings of what comes before the part.
func (p placedPart) leads() (leads []string) {
	for _, name := range slices.Compact([]string{p.name, url.QueryEscape(p.name)}) {
		for _, delimiter := range p.delimiters {
			for _, format := range delimiterFormats {
				leads = append(leads, name+fmt.Sprintf(format, delimiter))
			}
		}
	}
	return leads
}

// keepPlaced adds parts for the life of the set. Their encodings can't be names, so those are masked anywhere.
func (s *Set) keepPlaced(parts []placedPart) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.placed == nil {
		s.placed = map[placedPart][]string{}
	}
	for _, part := range parts {
		if s.placed[part] != nil {
			continue
		}
		if len(s.placed) == MaxKept {
			return errors.New("the redactor already holds its limit of 1024 parts of URLs")
		}
		s.placed[part] = part.leads()
		s.index(slices.DeleteFunc(encodings(part.text), func(form string) bool { return form == part.text }))
	}
	return nil
}

// findPlaced leaves what comes before a part readable, so that JSON stays JSON.
func (s *Set) findPlaced(text string, spans []span) []span {
	for part, leads := range s.placed {
		for end := 0; ; {
			i := strings.Index(text[end:], part.text)
			if i < 0 {
				break
			}
			start := end + i
			end = start + len(part.text)
			isWhole := len(part.text) >= wordForm || end == len(text) || !isAlnum(text[end])
			if isWhole && endsInAny(text[:start], leads) {
				spans = append(spans, span{start, end})
			}
		}
	}
	return spans
}

// endsInAny ignores case, as escapes do.
func endsInAny(text string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool {
		return strings.EqualFold(text[max(0, len(text)-len(ending)):], ending)
	})
}
