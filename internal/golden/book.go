package golden

import (
	"fmt"
	"regexp"
	"strings"
)

// A Book collects texts under headings. It replaces what differs from run to run, such as addresses, by placeholders.
type Book struct {
	text  strings.Builder
	names []string
}

// Name has the book write name wherever value appears, such as WALLET for an address.
func (b *Book) Name(name string, value any) { b.names = append(b.names, fmt.Sprint(value), name) }

var changing = []struct {
	pattern     *regexp.Regexp
	placeholder string
}{
	{regexp.MustCompile(`\b[0-9a-f]{64}\b`), "ID"},
	{regexp.MustCompile(`\b[1-9A-HJ-NP-Za-km-z]{80,88}\b`), "SIGNATURE"},
	{regexp.MustCompile(`\b[1-9A-HJ-NP-Za-km-z]{32,44}\b`), "ADDRESS"},
	{regexp.MustCompile(`\d\d:\d\d UTC( on \d+ \w+ \d{4})?|\d{4}-\d\d-\d\dT[\d:]{8}Z`), "TIME"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "127.0.0.1:PORT"},
}

// Add appends a text under a heading.
func (b *Book) Add(heading, text string) {
	fmt.Fprintf(&b.text, "## %s\n%s\n\n", heading, b.Steady(text))
}

// Steady returns text with its placeholders.
func (b *Book) Steady(text string) string {
	text = strings.NewReplacer(b.names...).Replace(text)
	for _, c := range changing {
		text = c.pattern.ReplaceAllString(text, c.placeholder)
	}
	return text
}

func (b *Book) String() string { return b.text.String() }

// Jargon matches our own terms, which mean nothing to a person who is asked to approve, and what is meant for machines.
var Jargon = regexp.MustCompile(
	`(?i)\b(floors?|intents?|overhead|controls?|bounds?|opaque|unattended|lamports)\b|InstructionError|\dh\d+m|%!`)
