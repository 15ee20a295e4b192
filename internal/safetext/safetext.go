// Package safetext makes outside text harmless to show in a terminal, a log
// or a prompt.
package safetext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape returns s on one line, with control characters, bidi marks, invisible
// characters and invalid bytes spelled out. Text past limit runes becomes "…".
func Escape(s string, limit int) string {
	var b strings.Builder
	for n := 0; s != ""; n++ {
		if n == limit {
			b.WriteString("…")
			break
		}
		r, size := utf8.DecodeRuneInString(s)
		if visible(r) {
			b.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return b.String()
}

// Lines returns a document as it is, except that what [Escape] spells out as a control character, a bidi mark, an
// invisible character or an invalid byte becomes U+FFFD. Line ends, tabs, spaces and the joiners of emoji stay.
func Lines(s string) string {
	return strings.Map(func(r rune) rune {
		if visible(r) || unicode.Is(unicode.Zs, r) || strings.ContainsRune("\\\n\r\t\u200c\u200d\ufe0f", r) {
			return r
		}
		return utf8.RuneError
	}, s)
}

// IsEscaped reports whether s is harmless as it is: [Escape] would change nothing in it but its backslashes,
// which an earlier Escape may have written.
func IsEscaped(s string, limit int) bool {
	without := strings.ReplaceAll(s, `\`, "")
	return Escape(without, limit) == without
}

// Quote is Escape between double quotes that the text cannot close.
func Quote(s string, limit int) string {
	return `"` + strings.ReplaceAll(Escape(s, limit), `"`, `\"`) + `"`
}

func visible(r rune) bool {
	return r != utf8.RuneError && r != '\\' && unicode.IsPrint(r) &&
		!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
