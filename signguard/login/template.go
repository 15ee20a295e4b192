package login

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// constantText can be given a value outside this package only by an untyped
// constant, so text from the network can't become its own template.
type constantText string

// UnmarshalText keeps encoding/json, and the decoders that follow its rules, from filling it.
func (*constantText) UnmarshalText([]byte) error {
	return errors.New("message template: its text must be a constant in the program, and can't be decoded")
}

// A Template is a [Form] of fixed text with typed slots:
//
//	{wallet}  the wallet's address
//	{nonce}   1 to 128 letters, digits or -_+/=; at most once
//	{time}    the time of issue, in RFC 3339
//	{unix}    the time of issue, in seconds or milliseconds since 1970
//
// Everything else must match byte for byte, but for one final line feed.
type Template struct {
	// Text must be a constant. It needs 8 letters of fixed text, and some fixed
	// text between any two slots. Wording that names the service is best: a
	// signature on it is good wherever the same wording is used.
	Text constantText
	// Nonce, if set, is what {nonce} must be. A [Login] sets it.
	Nonce string
	// MaxAge is how old the time of issue may be. The default is 10 minutes.
	MaxAge time.Duration
}

func (Template) isForm() {}

// A templatePart is fixed text and the slot after it. The last part has no slot.
type templatePart struct{ fixed, slot string }

// parts splits the template, and refuses one that would leave the service free to choose the text.
func (t Template) parts() ([]templatePart, error) {
	const minLetters = 8
	var parts []templatePart
	var nonces, letters int
	rest := string(t.Text)
	for len(parts) == 0 || parts[len(parts)-1].slot != "" {
		var p templatePart
		p.fixed, p.slot, rest = cutSlot(rest)
		switch p.slot {
		case "nonce":
			nonces++
		case "", "wallet", "time", "unix":
		default:
			return nil, fmt.Errorf("message template: {%s} is not a slot; use {wallet}, {nonce}, {time} or {unix}",
				p.slot)
		}
		if p.slot != "" && p.fixed == "" && len(parts) > 0 {
			return nil, errors.New("message template: two slots touch; put fixed text between them")
		}
		for _, r := range p.fixed {
			if unicode.IsLetter(r) {
				letters++
			}
		}
		parts = append(parts, p)
	}
	switch {
	case letters < minLetters:
		return nil, fmt.Errorf("message template: it needs at least %d letters of fixed text, "+
			"or the service would choose what is signed", minLetters)
	case nonces > 1:
		return nil, errors.New("message template: {nonce} may appear only once")
	}
	return parts, nil
}

// cutSlot splits at the first word in braces. Other braces, as in JSON, are fixed text.
func cutSlot(s string) (fixed, slot, rest string) {
	for at := 0; ; {
		i := strings.IndexByte(s[at:], '{')
		if i < 0 {
			return s, "", ""
		}
		at += i + 1
		n := strings.IndexFunc(s[at:], func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
		if n > 0 && s[at+n] == '}' {
			return s[:at-1], s[at : at+n], s[at+n+1:]
		}
	}
}

// check consumes the whole text: each byte must be fixed text, or part of a value that fits its slot's type.
func (t Template) check(text string, c MessageCheck) error {
	parts, err := t.parts()
	if err != nil {
		return err
	}
	if !strings.HasSuffix(string(t.Text), "\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	rest := text
	for i, p := range parts {
		if !strings.HasPrefix(rest, p.fixed) {
			return departsAt(text, rest, p.fixed)
		}
		rest = rest[len(p.fixed):]
		if p.slot == "" {
			break
		}
		end := slotEnd(rest, parts[i+1])
		if err := t.checkSlot(p.slot, rest[:end], c); err != nil {
			return err
		}
		rest = rest[end:]
	}
	if rest != "" {
		return mismatch("the message goes on after the template ends, with %s", quote(rest))
	}
	return nil
}

// slotEnd returns the length of the slot's value at the start of rest.
func slotEnd(rest string, next templatePart) int {
	end := strings.Index(rest, next.fixed)
	if next.slot == "" {
		end = strings.LastIndex(rest, next.fixed)
	}
	// No value holds white space. Stopping there lets the error name the fixed text that differs.
	if space := strings.IndexAny(rest, " \t\r\n"); space >= 0 && (end < 0 || space < end) {
		return space
	}
	if end < 0 {
		return len(rest)
	}
	return end
}

// departsAt says where rest, which is the end of text, stops matching the fixed text.
func departsAt(text, rest, fixed string) error {
	same := 0
	for same < len(rest) && same < len(fixed) && rest[same] == fixed[same] {
		same++
	}
	line := 1 + strings.Count(text[:len(text)-len(rest)+same], "\n")
	return mismatch("line %d of the message has %s where the template has %s; "+
		"if the service changed its wording, change the template", line, quote(rest[same:]), quote(fixed[same:]))
}

// checkSlot gives no slot a type that could carry a sentence. {unix} is told apart by its number of digits.
func (t Template) checkSlot(slot, value string, c MessageCheck) error {
	switch slot {
	case "wallet":
		return checkWallet(value, c.Wallet)
	case "nonce":
		return checkNonce(value, t.Nonce)
	case "time":
		issued, err := parseTime("the time", value)
		if err != nil {
			return err
		}
		return checkIssued(issued, c.Now, t.MaxAge)
	}
	n, err := strconv.ParseUint(value, 10, 63)
	switch {
	case err == nil && len(value) == 10:
		return checkIssued(time.Unix(int64(n), 0).UTC(), c.Now, t.MaxAge)
	case err == nil && len(value) == 13:
		return checkIssued(time.UnixMilli(int64(n)).UTC(), c.Now, t.MaxAge)
	}
	return mismatch("the time is %s, not seconds or milliseconds since 1970", quote(value))
}

// build fills the slots, for a service that sends only a nonce.
func (t Template) build(c MessageCheck) string {
	return strings.NewReplacer(
		"{wallet}", c.Wallet.String(),
		"{nonce}", t.Nonce,
		"{time}", c.Now.UTC().Format(time.RFC3339),
		"{unix}", strconv.FormatInt(c.Now.Unix(), 10),
	).Replace(string(t.Text))
}
