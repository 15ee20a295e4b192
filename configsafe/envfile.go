package configsafe

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"github.com/signsafe/signsafe/internal/textfile"
)

// The errors in this file never quote the line, which may hold a secret.
var (
	errNotAssignment = errors.New("the line is not NAME=value; mend it, or start it with # to make it a comment")
	errOpenQuote     = errors.New("the quote is not closed; close it on the same line")
	errAfterQuote    = errors.New("text follows the closing quote; put the whole value inside one pair of quotes")
	errExpansion     = errors.New("the value has a $ that reads as a variable, and variables are not expanded; write the value out, in single quotes")
	errEscape        = errors.New("the value has a backslash that reads as an escape; write the value as it is, in single quotes")
	errHash          = errors.New("the # could be part of the secret or start a comment; put the value in single quotes")
	errCurlyQuote    = errors.New("the value is in typographic quotes; use plain ones")
)

// splitLine returns the name on a line and the text after its "=". The name is
// empty for a blank line or a comment.
func splitLine(line string) (name, rest string, err error) {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return "", "", nil
	}
	name, rest, found := strings.Cut(line, "=")
	words := strings.Fields(name)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !found || len(words) != 1 || !isName(words[0]) {
		return "", "", errNotAssignment
	}
	return words[0], rest, nil
}

func isName(s string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return s != "" && strings.Trim(s, letters) == ""
}

// parseValue reads the text after "=". The result is always a run of that
// text's own characters: where godotenv would expand or unescape something, the
// value has two readings and is refused.
func parseValue(rest string, secret bool) (string, error) {
	value, err := unquote(rest, secret)
	if err != nil {
		return "", err
	}
	return value, checkCharacters(value)
}

func unquote(rest string, secret bool) (string, error) {
	text := strings.TrimSpace(rest)
	var literal string
	switch first, _ := utf8.DecodeRuneInString(text); first {
	case '“', '”', '„', '‘', '’':
		return "", errCurlyQuote
	case '"', '\'':
		var after string
		var closed bool
		if literal, after, closed = strings.Cut(text[1:], text[:1]); !closed {
			return "", errOpenQuote
		}
		if tail := strings.TrimSpace(after); tail != "" && (tail[0] != '#' || tail == after && strings.Contains(tail, text[:1])) {
			return "", errAfterQuote
		}
		// These have one sensible reading, though godotenv takes \' or \n in them for an escape.
		if first == '\'' || isWindowsPath(literal) {
			return literal, nil
		}
		text = `"` + literal + `"`
	default:
		var comment string
		literal, comment = cutComment(rest)
		if next, _ := utf8.DecodeRuneInString(comment); secret && comment != "" && !unicode.IsSpace(next) {
			return "", errHash
		}
		if literal = strings.TrimSpace(literal); isWindowsPath(literal) {
			return literal, nil
		}
		text = literal
	}
	if err := checkCharacters(literal); err != nil {
		return "", err
	}
	// godotenv gets one value at a time, and its errors, which print their input, are dropped.
	parsed, err := godotenv.Unmarshal("V=" + text)
	switch {
	case err == nil && parsed["V"] == literal && !strings.Contains(literal, "${"):
		return parsed["V"], nil
	case strings.Contains(literal, "$"):
		return "", errExpansion
	}
	return "", errEscape
}

// cutComment splits at the first # that follows white space.
func cutComment(text string) (value, comment string) {
	space := false
	for i, r := range text {
		if r == '#' && space {
			return text[:i], text[i+1:]
		}
		space = unicode.IsSpace(r)
	}
	return text, ""
}

func isWindowsPath(s string) bool {
	drive := len(s) >= 3 && unicode.IsLetter(rune(s[0])) && s[1:3] == `:\`
	share := strings.HasPrefix(s, `\\`) && strings.Count(s, `\`) > 2
	return drive || share || strings.HasPrefix(s, `~\`)
}

// checkCharacters refuses what an operator can't see in a value.
func checkCharacters(value string) error {
	if textfile.Damaged(value) {
		return errors.New("the value is not UTF-8; save it as UTF-8")
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) }) {
		return errors.New("the value has an invisible or control character; type it again")
	}
	return nil
}
