package redact

import (
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// URLSecrets returns the parts of an RPC or database URL that may be credentials. Ordinary words are left out.
func URLSecrets(raw string) ([]string, error) {
	parts, err := splitURL(raw)
	return parts.secrets, err
}

// urlParts are the parts of a URL that should not be shown.
type urlParts struct {
	// secrets are masked wherever they stand.
	secrets []string
	// placed are masked where they stand as in the URL. They include words that might be a key that a person chose.
	placed []placedPart
}

func splitURL(raw string) (parts urlParts, _ error) {
	u, err := url.Parse(raw)
	if err != nil {
		return parts, errors.New("not a valid URL") // the cause quotes it
	}
	web := !strings.HasPrefix(u.Scheme, "postgres")
	if u.User != nil {
		parts.addUser(u.User, web)
	}
	if web {
		for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
			parts.add(placedPart{"", "/", segment}, url.PathUnescape, kindOf(segment))
		}
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, found := strings.Cut(pair, "=")
		part := placedPart{name, "=", value}
		if !found {
			part = placedPart{"", "?&", name}
		}
		switch {
		case isCredentialName(name):
			parts.add(part, url.QueryUnescape, keyLike)
		case web:
			parts.add(part, url.QueryUnescape, kindOfValue(part.name, part.text))
		}
	}
	parts.secrets = slices.DeleteFunc(slices.Compact(parts.secrets), func(s string) bool { return s == "" })
	return parts, nil
}

func (p *urlParts) addUser(user *url.Userinfo, web bool) {
	name := user.Username()
	password, _ := user.Password()
	// A database user is an ordinary word, and so is a short name beside a password.
	if len(name) >= 16 || web && password == "" {
		p.secrets = append(p.secrets, name)
	}
	p.secrets = append(p.secrets, password)
	if web {
		p.secrets = append(p.secrets, base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
	}
}

func (p *urlParts) add(part placedPart, unescape func(string) (string, error), kind partKind) {
	if kind == keyLike {
		decoded, _ := unescape(part.text)
		p.secrets = append(p.secrets, part.text, decoded)
	}
	// A short secret is otherwise masked only as a whole word, which it is not after "%2F".
	isShortKey := kind == keyLike && len(part.text) < wordForm
	if len(part.text) >= minForm && (kind == wordLike || isShortKey) {
		p.placed = append(p.placed, part)
	}
}

// KeepURL adds the credentials of an RPC or database URL for the life of the set. If the URL can't be
// parsed, it keeps the whole of it, and says so.
func (s *Set) KeepURL(raw string) error {
	parts, err := splitURL(raw)
	if err != nil {
		return errors.Join(err, s.Keep(raw))
	}
	return errors.Join(s.Keep(parts.secrets...), s.keepPlaced(parts.placed))
}

// isCredentialName leaves out a bare "token" or "key", which on Solana often names a public address.
func isCredentialName(name string) bool {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "apikey", "xapikey", "accesskey", "accesstoken", "authtoken", "apitoken",
		"secret", "clientsecret", "password", "sslpassword":
		return true
	}
	return false
}

// findInURLs finds credentials by their place in any URL, known or not.
func findInURLs(text string) []span {
	var spans []span
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return spans
		}
		start := at + i + len("://")
		end := start
		for end < len(text) && text[end] > ' ' && strings.IndexByte("\"<>`", text[end]) < 0 && !strings.HasPrefix(text[end:], "://") {
			if text[end] == '\\' && !strings.HasPrefix(text[end:], jsonAmpersand) {
				break
			}
			end++
		}
		rest := text[start:end]
		authority := rest
		if i := strings.IndexAny(rest, "/?#"); i >= 0 {
			authority = rest[:i]
		}
		if i := strings.LastIndexByte(authority, '@'); i > 0 {
			spans = append(spans, span{start, start + i})
		}
		if i := strings.IndexByte(rest, '?'); i >= 0 {
			spans = findInQuery(rest[i+1:], start+i+1, spans)
		}
		at = end
	}
}

// jsonAmpersand is how encoding/json writes "&".
const jsonAmpersand = `\` + "u0026"

func findInQuery(query string, offset int, spans []span) []span {
	for part := range strings.SplitSeq(query, jsonAmpersand) {
		at := offset
		for pair := range strings.SplitSeq(part, "&") {
			if name, value, _ := strings.Cut(pair, "="); value != "" && isCredentialName(name) {
				spans = append(spans, span{at + len(name) + 1, at + len(pair)})
			}
			at += len(pair) + 1
		}
		offset += len(part) + len(jsonAmpersand)
	}
	return spans
}
