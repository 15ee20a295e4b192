// Package textfile turns a text file, as editors and shells save it, into
// UTF-8 with LF line ends. Its errors never quote the file.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode accepts UTF-8 and UTF-16, with or without a byte order mark, and LF,
// CRLF or CR line ends. It does not guess at legacy code pages.
func Decode(data []byte) (string, error) {
	text, err := DecodeLoose(data)
	if err != nil {
		return "", err
	}
	n := 0
	for line := range strings.Lines(text) {
		n++
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", n)
		}
	}
	return text, nil
}

// DecodeLoose is Decode, but leaves bytes that are not UTF-8 in place, for a
// caller that tolerates them in comments and checks the rest itself.
func DecodeLoose(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", errors.New("the text is UTF-32; save the file as UTF-8")
	}
	text := string(data)
	if order := utf16Order(data); order != nil {
		var err error
		if text, err = fromUTF16(data, order); err != nil {
			return "", err
		}
	}
	// Joining files leaves a mark at the start of a later line, and DOS tools end with Ctrl-Z.
	text = lineEnds.Replace(strings.TrimRight(strings.TrimLeft(text, "\ufeff"), "\x1a"))
	if strings.Contains(text, "\n\ufeff") {
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = strings.TrimLeft(lines[i], "\ufeff")
		}
		text = strings.Join(lines, "\n")
	}
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("line %d holds a NUL byte, so the file is binary or mixes encodings; save it as UTF-8", 1+strings.Count(before, "\n"))
	}
	return text, nil
}

// utf16Order returns nil unless data starts with a UTF-16 mark or ASCII character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) (string, error) {
	damaged := errors.New("the text is damaged UTF-16, or mixes encodings; save the file as UTF-8")
	if len(data)%2 != 0 {
		return "", damaged
	}
	out := make([]byte, 0, len(data)/2)
	for i := 0; i < len(data); i += 2 {
		r := rune(order.Uint16(data[i:]))
		if utf16.IsSurrogate(r) {
			if i += 2; i >= len(data) {
				return "", damaged
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data[i:]))); r == utf8.RuneError {
				return "", damaged
			}
		}
		out = utf8.AppendRune(out, r)
	}
	return string(out), nil
}
