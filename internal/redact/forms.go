package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mr-tron/base58"
)

// maxBase58 bounds an encoding whose cost is quadratic.
const maxBase58 = 2048

// encodings lists the spellings of secret, each at least minForm bytes long.
func encodings(secret string) []string {
	raw := []byte(secret)
	quoted := strconv.Quote(secret)
	query := url.QueryEscape(secret)
	forms := []string{
		secret, quoted[1 : len(quoted)-1],
		query, strings.ReplaceAll(query, "+", "%20"), lowerEscapes(query), url.PathEscape(secret), url.User(secret).String(),
		hex.EncodeToString(raw), strings.ToUpper(hex.EncodeToString(raw)),
	}
	if utf8.ValidString(secret) {
		if text, err := json.Marshal(secret); err == nil {
			forms = append(forms, string(text[1:len(text)-1]))
		}
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= 2*wordForm {
				forms = append(forms, line)
			}
		}
	}
	if len(raw) <= maxBase58 {
		forms = append(forms, base58.Encode(raw))
	}
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := enc.EncodeToString(raw)
		forms = append(forms, whole, strings.TrimRight(whole, "="), url.QueryEscape(whole))
		// Inside longer data the secret starts at one of three offsets. Take
		// the characters that depend on the secret alone.
		for shift := range 3 {
			text := enc.EncodeToString(append(make([]byte, shift), raw...))
			if inner := text[(shift*8+5)/6 : (shift+len(raw))*8/6]; len(inner) >= wordForm {
				forms = append(forms, inner)
			}
		}
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(f string) bool { return len(f) < minForm })
}

func lowerEscapes(escaped string) string {
	b := []byte(escaped)
	for i, c := range b {
		if c == '%' {
			b[i+1] |= 0x20
			b[i+2] |= 0x20
		}
	}
	return string(b)
}

// findByteLists finds secrets written as numbers: a JSON array with any
// spacing, or a Go slice printed with %v or %#v.
func (s *Set) findByteLists(text string, spans []span) []span {
	var values []byte
	var places []span
	flush := func() {
		if len(values) >= minForm {
			for _, sp := range s.findForms(string(values), nil) {
				spans = append(spans, span{places[sp.start].start, places[sp.end-1].end})
			}
		}
		values, places = values[:0], places[:0]
	}
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case isDigit(c):
			start := i
			for i < len(text) && isAlnum(text[i]) {
				i++
			}
			if v, ok := parseByte(text[start:i]); ok {
				values, places = append(values, v), append(places, span{start, i})
			} else {
				flush()
			}
		case c == ',' || c == ' ' || c == '\n' || c == '\r' || c == '\t':
			i++
		case c == '\\' && i+1 < len(text) && strings.IndexByte("nrt", text[i+1]) >= 0:
			i += 2
		default:
			if len(values) > 0 {
				flush()
			}
			i++
		}
	}
	flush()
	return spans
}

func parseByte(word string) (byte, bool) {
	if len(word) > len("0xff") {
		return 0, false
	}
	base := 10
	if digits, ok := strings.CutPrefix(word, "0x"); ok {
		word, base = digits, 16
	}
	v, err := strconv.ParseUint(word, base, 8)
	return byte(v), err == nil
}
