package redact

import (
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// plainWords make up the parts of RPC URLs that are not credentials.
var plainWords = strings.Fields(`solana sol svm mainnet devnet testnet beta rpc json jsonrpc api http https
	public node main true false confirmed finalized processed v0 v1 v2 v3`)

// URLSecrets returns the parts of an RPC or database URL that may be credentials.
func URLSecrets(raw string) ([]string, error) {
	u, err := url.Parse(raw)
	if err != nil {
		return nil, errors.New("not a valid URL") // the cause quotes it
	}
	web := !strings.HasPrefix(u.Scheme, "postgres")
	var secrets []string
	if u.User != nil {
		name := u.User.Username()
		password, _ := u.User.Password()
		// A database user is an ordinary word, and so is a short name beside a password.
		if len(name) >= 16 || web && password == "" {
			secrets = append(secrets, name)
		}
		secrets = append(secrets, password)
		if web {
			secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
		}
	}
	if web {
		for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
			if !isPlain(segment) {
				decoded, _ := url.PathUnescape(segment)
				secrets = append(secrets, segment, decoded)
			}
		}
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			value = name
		}
		if isCredentialName(name) || web && !isPlain(value) {
			decoded, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, decoded)
		}
	}
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" }), nil
}

func isPlain(part string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(part), func(r rune) bool { return r == '-' || r == '_' }) {
		if !slices.Contains(plainWords, word) {
			return false
		}
	}
	return true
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
