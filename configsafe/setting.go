package configsafe

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/signsafe/signsafe/internal/loopback"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/typo"
)

// A Kind says how a setting is checked and whether it may be shown.
type Kind int

const (
	// KindSecret is masked, known to the redactor and removed by ScrubEnv.
	KindSecret Kind = iota
	// KindPlain is any text that may be shown.
	KindPlain
	// KindPath is an absolute path; a leading ~/ is expanded.
	KindPath
	// KindURL is an https URL, or an http one on loopback. It is treated as a
	// secret, but the redactor masks only its credentials.
	KindURL

	kindLedger // a path or a PostgreSQL URL
	kindLink   // what KindURL takes, and anyone may see
	kindURLs   // a list of what KindURL takes
)

// A Setting is one of the host program's own.
type Setting struct {
	Name     string
	Kind     Kind
	Required bool
}

const (
	prefix     = "SIGNGUARD_"
	envFileVar = prefix + "ENV_FILE"
	keyFileVar = prefix + "KEY_FILE"
)

var builtin = []Setting{
	{Name: envFileVar, Kind: KindPath},
	{Name: prefix + "RPC_URL", Kind: KindURL},
	{Name: prefix + "FALLBACK_RPC_URLS", Kind: kindURLs},
	{Name: prefix + "SECOND_RPC_URL", Kind: KindURL},
	{Name: prefix + "CLUSTER", Kind: KindPlain},
	{Name: keyFileVar, Kind: KindPath},
	{Name: prefix + "POLICY_FILE", Kind: KindPath},
	{Name: prefix + "LEDGER", Kind: kindLedger},
	{Name: prefix + "IDENTITIES_FILE", Kind: KindPath},
	{Name: prefix + "CANARY_REPORT", Kind: KindPath},
	{Name: prefix + "CREDENTIAL_FILE", Kind: KindPath},
	{Name: prefix + "APPROVER_KEY_FILE", Kind: KindPath},
	{Name: prefix + "KEY_UNLOCK", Kind: KindPlain},
	{Name: prefix + "WALLET", Kind: KindPlain},
	{Name: prefix + "VAULT_URL", Kind: KindURL},
	{Name: prefix + "VAULT_KEY_NAME", Kind: KindPlain},
	{Name: prefix + "VAULT_TOKEN_FILE", Kind: KindPath},
	{Name: prefix + "WEBHOOK_URL", Kind: KindURL},
	{Name: prefix + "WEBHOOK_SECRET", Kind: KindSecret},
	{Name: prefix + "WEBHOOK_FORMAT", Kind: KindPlain},
	{Name: prefix + "CONSOLE_URL", Kind: kindLink},
}

// accept checks value, tells the redactor of any secret in it, and returns it as
// the program should see it. Its errors never quote the value.
func (k Kind) accept(value string, r *Redactor) (string, error) {
	if k == KindSecret {
		return value, r.Add(NewSecret(value))
	}
	value = strings.TrimSpace(value)
	if err := checkCharacters(value); err != nil {
		return "", err
	}
	switch k {
	case KindPath:
		return safefile.Abs(value)
	case KindURL:
		if _, err := parseServiceURL(value); err != nil {
			return "", err
		}
		return value, r.AddURL(value)
	case kindLink:
		u, err := parseServiceURL(value)
		if err == nil && (u.User != nil || strings.ContainsAny(value, "?#")) {
			err = errors.New("the URL is shown to others, so it may have no password, query or fragment")
		}
		return value, err
	case kindURLs:
		return acceptURLs(value, r)
	case kindLedger:
		if isPostgres(value) {
			if err := r.AddURL(value); err != nil {
				return "", fmt.Errorf("%w; percent-encode special characters in the password", err)
			}
			return value, nil
		}
		path, err := safefile.Abs(value)
		if errors.Is(err, safefile.ErrRelative) {
			err = errors.New("the value is neither an absolute path nor a postgres:// URL; give a file's full path")
		}
		return path, err
	}
	return value, nil
}

// acceptURLs takes URLs between commas or spaces, and returns them with one space between each two.
func acceptURLs(value string, r *Redactor) (string, error) {
	const maxURLs = 8
	urls := strings.Fields(strings.ReplaceAll(value, ",", " "))
	if len(urls) == 0 || len(urls) > maxURLs {
		return "", fmt.Errorf("the value must list 1 to %d URLs, with commas between them", maxURLs)
	}
	for i, url := range urls {
		// With any other separator, the next URL and its key would be sent to this one's host as part of the path.
		if strings.Count(url, "://") > 1 {
			return "", fmt.Errorf("URL %d runs into another; put a comma between them", i+1)
		}
		if _, err := KindURL.accept(url, r); err != nil {
			return "", fmt.Errorf("URL %d: %w", i+1, err)
		}
	}
	return strings.Join(urls, " "), nil
}

func (k Kind) isSecret() bool { return k != KindPlain && k != KindPath && k != kindLink }

func isPostgres(value string) bool {
	return strings.HasPrefix(value, "postgres://") || strings.HasPrefix(value, "postgresql://")
}

func parseServiceURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "" || strings.ContainsAny(raw, "\\ \t"):
		return nil, errors.New("the value is not a valid URL; write it as https://host/path")
	case u.Scheme == "https", u.Scheme == "http" && loopback.IsHost(u.Hostname()):
		return u, nil
	}
	return nil, errors.New("the URL must use https; http is accepted only on this machine, as in http://127.0.0.1:8899")
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > 0x7f })
}

// checkUndeclared returns an error if name was meant for this program: it has
// our prefix, or is a slip of the hand away from a name that does. A misspelt
// policy file would otherwise leave the defaults in force without a word.
func checkUndeclared(name string, settings []Setting) error {
	const maxName = 48 // a longer one may be a value that lost its "="
	upper := strings.ToUpper(name)
	ours := strings.HasPrefix(upper, prefix)
	if len(name) > maxName || !isName(name) {
		if ours {
			return errors.New("a name that starts with " + prefix + " is not a setting; write NAME=value")
		}
		return nil
	}
	best, bestCost := "", maxName*2
	for _, s := range settings {
		if !strings.HasPrefix(s.Name, prefix) {
			continue
		}
		cost := typo.Distance(upper, s.Name)
		if ours && cost > 2 && sharesWord(upper, s.Name) {
			cost = 3 + cost/4
		}
		if cost < bestCost {
			best, bestCost = s.Name, cost
		}
	}
	if !ours && bestCost > 2 {
		return nil
	}
	return fmt.Errorf("%s is not a setting; did you mean %s?", name, best)
}

func sharesWord(name, setting string) bool {
	first, _, _ := strings.Cut(setting[len(prefix):], "_")
	return strings.Contains(name[len(prefix):], first)
}
