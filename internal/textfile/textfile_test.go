package textfile

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func TestDecodeNamesTheCause(t *testing.T) {
	for data, mention := range map[string]string{
		"ok\ncaf\xe9":                   "line 2 is not UTF-8",
		"ok\r\nA\x00=\x00":              "line 2 holds a NUL",
		"\xff\xfeA\x00B":                "damaged",
		"\ufeffok\ncaf\xe9":             "line 2 is not UTF-8",
		"A\x00=\x00":                    "no byte order mark",
		"\x00\x00\xfe\xff\x00\x00\x00A": "UTF-32",
		"\xff\xfe\x00\xd8A\x00":         "damaged",
		"\xff\xfe\x00\x00A\x00\x00\x00": "UTF-32",
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%q: got %v, want %q", data, err, mention)
		}
	}
}

// Decoded text is clean, and the same when the file is saved as UTF-16.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("\ufeffa=é\r\n\ufeffb=🔑\rc\x1a"))
	f.Add([]byte("\xfe\xff\x00a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(data)
		if err != nil {
			return
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\ufeff") {
			t.Errorf("got %q", text)
		}
		wide := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(text + "\n")) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		if again, err := Decode(wide); err != nil || again != text+"\n" {
			t.Errorf("%q as UTF-16: %q, %v", text, again, err)
		}
	})
}
