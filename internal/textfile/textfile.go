// Package textfile turns a text file, as editors and shells save it, into
// UTF-8 with LF line ends. Its errors never quote the file.
package textfile

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode accepts UTF-8, and UTF-16 that starts with a byte order mark, with LF, CRLF or CR line ends.
// It guesses at no other encoding, and refuses text that is [Damaged].
func Decode(data []byte) (string, error) {
	text, err := DecodeLoose(data)
	if err != nil {
		return "", err
	}
	if i := strings.IndexRune(text, utf8.RuneError); i >= 0 {
		return "", fmt.Errorf("line %d is not UTF-8, or is damaged; save the file as UTF-8", lineAt(text, i))
	}
	return text, nil
}

// DecodeLoose is Decode for a caller that tolerates damage in comments. It must refuse each value that is [Damaged].
func DecodeLoose(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	if err != nil {
		return "", err
	}
	// DOS tools end a file with Ctrl-Z, and joining files leaves a mark at the start of a later line.
	lines := strings.Split(lineEnds.Replace(strings.TrimRight(text, "\x1a")), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimLeft(line, "\ufeff")
	}
	text = strings.Join(lines, "\n")
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", fmt.Errorf("line %d holds a NUL byte, so the file is binary, UTF-32, "+
			"or UTF-16 with no byte order mark, or mixes encodings; save it as UTF-8", lineAt(text, i))
	}
	return text, nil
}

// Damaged reports whether text has bytes that are not UTF-8, or the U+FFFD that a decoder puts in their place.
func Damaged(text string) bool { return strings.ContainsRune(text, utf8.RuneError) }

func lineAt(text string, i int) int { return 1 + strings.Count(text[:i], "\n") }
