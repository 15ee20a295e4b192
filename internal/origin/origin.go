// Package origin gives each web origin one spelling, so that a list of them can be matched by equality.
package origin

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/signsafe/signsafe/internal/loopback"
)

var validHost = regexp.MustCompile(`^([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(:[1-9][0-9]{0,4})?$`)

// Of returns a URL's scheme and host in lower case, without a default port. Its errors never repeat the URL.
func Of(u *url.URL) (string, error) {
	scheme := strings.ToLower(u.Scheme)
	isLocal := scheme == "http" && loopback.IsHost(u.Hostname())
	switch {
	case scheme != "https" && !isLocal:
		return "", errors.New("the address must start with https://, or with http:// on this machine")
	case u.User != nil:
		return "", errors.New("the address may not hold a user name or a password")
	case !validHost.MatchString(u.Host):
		return "", errors.New("the address needs one ASCII host, such as api.example.com, with no wildcard")
	}
	defaultPort := ":443"
	if isLocal {
		defaultPort = ":80"
	}
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort), nil
}

// Parse reads an origin as an operator writes it. A path is an error, since it would seem to limit something.
func Parse(text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return "", errors.New("it is not an origin, such as https://api.example.com")
	}
	canonical, err := Of(u)
	if err == nil && (strings.TrimPrefix(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "") {
		return "", errors.New("an origin ends after its host and port, and covers every path; remove the rest")
	}
	return canonical, err
}
