package safetext

import "testing"

func TestQuote(t *testing.T) {
	for in, want := range map[string]string{
		"café 東京":              `"café 東京"`,
		"\x1b[2Jok":            `"\x1b[2Jok"`,
		"a\nb\r":               `"a\nb\r"`,
		"\u202egpj":            `"\u202egpj"`,
		"\u2028\u3164":         `"\u2028\u3164"`,
		"\xff":                 `"\xff"`,
		`\" end`:               `"\\\" end"`,
		"0123456789 and so on": `"0123456789…"`,
		"0123456789":           `"0123456789"`,
	} {
		if got := Quote(in, 10); got != want {
			t.Errorf("Quote(%q) = %s, want %s", in, got, want)
		}
	}
}
