package login

import (
	"slices"
	"strings"
	"unicode"
)

const signInGreeting = " wants you to sign in with your Solana account:"

const (
	fieldURI = iota
	fieldVersion
	fieldChainID
	fieldNonce
	fieldIssuedAt
	fieldExpiration
	fieldNotBefore
	fieldRequestID
	fieldResources
)

var signInFields = [...]string{
	"URI", "Version", "Chain ID", "Nonce", "Issued At", "Expiration Time", "Not Before", "Request ID", "Resources",
}

// A signInText is a parsed message. Every byte of the text is in one of its
// fields or is the grammar's own, so nothing goes unjudged.
type signInText struct {
	domain, address, statement string
	fields                     [len(signInFields)]string // "" if absent
	resources                  []string
}

// parseSignIn accepts fields in any order, a statement of several lines, an
// empty statement line, CRLF throughout and a final line break. It refuses
// whatever two verifiers could read differently.
func parseSignIn(text string) (m signInText, err error) {
	if crlf := strings.Count(text, "\r\n"); crlf > 0 {
		if crlf != strings.Count(text, "\n") {
			return m, mismatch("the message mixes CRLF and LF line ends")
		}
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	first, rest, _ := strings.Cut(strings.TrimRight(text, "\n"), "\n")
	domain, greets := strings.CutSuffix(first, signInGreeting)
	if !greets {
		return m, mismatch("the message is not Sign In With Solana: it starts %s, not \"DOMAIN%s\"",
			quote(first), signInGreeting)
	}
	m.domain = domain
	m.address, rest, _ = strings.Cut(rest, "\n")
	if rest == "" {
		return m, nil
	}
	if rest[0] != '\n' {
		return m, mismatch("an empty line must follow the address, not %s", quote(rest))
	}
	err = m.parseBody(strings.TrimLeft(rest, "\n"))
	return m, err
}

// parseBody reads the statement and the fields. The fields are the last paragraph, if it has any.
func (m *signInText) parseBody(body string) error {
	m.statement = body
	var earlier string
	last := body
	if i := strings.LastIndex(body, "\n\n"); i >= 0 {
		earlier = body[:i]
		last = body[i+2:]
	}
	if fieldLineIn(last) != "" || earlier != "" && looksLikeField(last) {
		m.statement = earlier
		if err := m.parseFields(last); err != nil {
			return err
		}
	}
	if name := fieldLineIn(m.statement); name != "" {
		return mismatch("the field %q is inside the statement; "+
			"fields belong together in the last paragraph, once each", name)
	}
	if strings.Contains(m.statement, " wants you to sign in with your ") {
		return mismatch("the statement holds a second sign-in request")
	}
	return nil
}

// parseFields takes each known field once, in its exact spelling. Any other line is refused.
func (m *signInText) parseFields(block string) error {
	inResources := false
	for line := range strings.SplitSeq(block, "\n") {
		if resource, ok := strings.CutPrefix(line, "- "); ok && inResources {
			m.resources = append(m.resources, resource)
			continue
		}
		name, value, _ := strings.Cut(line, ":")
		field := slices.Index(signInFields[:], name)
		inResources = field == fieldResources
		switch {
		case field < 0:
			return mismatch("the message has the unknown field %s", quote(name))
		case m.fields[field] != "":
			return mismatch("the message repeats the field %q", name)
		case inResources && line == "Resources:":
			m.fields[field] = line
		case inResources:
			return mismatch("the field %q must be followed by lines of \"- URI\"", name)
		case len(value) < 2 || value[0] != ' ':
			return mismatch("the field %q needs one space and then a value", name)
		default:
			m.fields[field] = value[1:]
		}
	}
	return nil
}

// fieldLineIn returns the name of the first field that a loose reader would find in text.
func fieldLineIn(text string) string {
	for line := range strings.SplitSeq(text, "\n") {
		if name, _, found := strings.Cut(line, ":"); found {
			name = strings.TrimFunc(name, isBlank)
			for _, field := range signInFields {
				if strings.EqualFold(name, field) {
					return field
				}
			}
		}
	}
	return ""
}

func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

// looksLikeField reports whether text starts as "Name: value" does, with at most three words in the name.
func looksLikeField(text string) bool {
	name, _, found := strings.Cut(text, ": ")
	return found && strings.Count(name, " ") < 3 && !strings.ContainsAny(name, "\n.,")
}
