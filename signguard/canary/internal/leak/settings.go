package leak

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// A setting with a secretName holds a secret. One with a tokenName may also hold an address or a plain word.
	secretName = regexp.MustCompile(`(?i)(secret|passw(or)?d|passphrase|(api|access|auth|private|secret)[-_]?key|` +
		`(api|access|auth|bot|bearer)[-_]?token)$`)
	tokenName  = regexp.MustCompile(`(?i)(^|[-_])(key|token|credentials?|pass|jwt)$`)
	publicName = regexp.MustCompile(`(?i)pub(lic|lishable)?[-_]?key|idempotency`)
	nodeName   = regexp.MustCompile(`(?i)rpc|endpoint|node`)
	rpcName    = regexp.MustCompile(`(?i)rpc|node_?url`)

	urlInSetting = regexp.MustCompile(`\w+://[^\s,;"']+`)
	// ordinaryWords matches such parts of a URL as "mainnet-beta", "getLatestQuote" and "v1beta2".
	ordinaryWords = regexp.MustCompile(`^((v\d\w{0,7}|[a-z]{1,14}([A-Z][a-z]{1,13})*\d?|\d{1,4})([-_.]|$))+$`)
)

// InSetting returns the texts that give away a setting's secret: its value, or the credentials in its URLs.
func InSetting(name, value string) []string {
	urls := urlInSetting.FindAllString(value, -1)
	if len(urls) == 0 && isSecretValue(name, value) {
		return []string{value}
	}
	var secrets []string
	for _, text := range urls {
		u, err := url.Parse(text)
		if err == nil {
			secrets = slices.Concat(secrets, inUserPart(u), inQuery(u), inPath(u, name))
		}
	}
	return secrets
}

func isSecretValue(name, value string) bool {
	isPath := filepath.IsAbs(value) || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
	switch {
	case isPath || publicName.MatchString(name):
		return false
	case secretName.MatchString(name):
		return len(value) >= minSecret || looksLikePassword(value)
	}
	return tokenName.MatchString(name) && isUncommon(value)
}

// isUncommon reports whether a part of a setting is too long and too odd to be in honest output.
func isUncommon(text string) bool {
	isWords := ordinaryWords.MatchString(text) && !strings.Contains(text, "secret")
	return len(text) >= minSecret && !isWords && !isPublic(text)
}

// inPlace returns a secret alone, or with what surrounds it in the URL if it is so short as to turn up by chance.
func inPlace(before, secret, after string) string {
	if len(secret) >= minSecret {
		return secret
	}
	return before + secret + after
}

func inUserPart(u *url.URL) (secrets []string) {
	name := u.User.Username()
	password, _ := u.User.Password()
	if password != "" {
		secrets = append(secrets, inPlace(":", password, "@"))
	}
	if looksLikeKey(name) || password == "" && isWeb(u) && isUncommon(name) {
		secrets = append(secrets, name)
	}
	return secrets
}

func inQuery(u *url.URL) (secrets []string) {
	for name, values := range u.Query() {
		for _, value := range values {
			named := value != "" && secretName.MatchString(name)
			if named || isWeb(u) && isUncommon(value) {
				secrets = append(secrets, inPlace(name+"=", value, ""))
			}
		}
	}
	return secrets
}

func inPath(u *url.URL, setting string) (secrets []string) {
	if !isWeb(u) {
		return nil
	}
	segments := strings.Split(strings.TrimSuffix(u.Path, "/"), "/")
	for i := 1; i < len(segments); i++ {
		segment := segments[i]
		// A node's URL that ends in "/v2/WORD" has a key there, however plain it looks.
		endsWithKey := nodeName.MatchString(setting) && i == len(segments)-1 && version.MatchString(segments[i-1])
		mayBeKey := endsWithKey || rpcName.MatchString(setting) && isKeysPlace(segments, i)
		if isUncommon(segment) || mayBeKey && !isKnownSegment(segment) {
			secrets = append(secrets, inPlace(u.Host+strings.Join(segments[:i], "/")+"/", segment, ""))
		}
	}
	return secrets
}

func isWeb(u *url.URL) bool { return slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) }
