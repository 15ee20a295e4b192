package leak

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/internal/redact"
)

// The kinds that a URL is recognised as, when its secret is not known.
const (
	URLWithPassword Kind = "a URL with a password"
	URLWithKey      Kind = "a URL with an API key"
)

// labelReach is how far before a URL its label is looked for, as in RPC_URL=https://… or "rpcUrl": "https://….
const labelReach = 40

var (
	urlText = regexp.MustCompile(`^[\w.~%+=:@/?&#!$*\[\]-]+`)
	// nodeLabel ends where the URL's scheme does.
	nodeLabel = regexp.MustCompile(`(?i)(rpc|endpoint|node_?url)\w*\W{1,8}\w+$`)
	// rpcLabel leaves out a bare "endpoint", which may be any API's.
	rpcLabel = regexp.MustCompile(`(?i)(rpc\w*([ .-](url|endpoint))?|node_?url)[\s"'\\:=[]{1,8}(http|ws)s?$`)
	nodeHost = regexp.MustCompile(`rpc|alchemy|quiknode|quicknode|getblock|chainstack|syndica|infura|blastapi`)
	version  = regexp.MustCompile(`^v\d+$`)
	// keySegment is a segment of a path that says that the next one is a key.
	keySegment = regexp.MustCompile(`(?i)^(api[-_]?)?key$`)
	keyName    = regexp.MustCompile(`(?i)^(x[-_]?)?((api|access|auth|client|rpc|secret|d)[-_]?)?` +
		`(key|token|secret|password|auth)$`)
	placeholder = regexp.MustCompile(`(?i)your|example|password|redacted|changeme|xxx|\*\*\*`)
	// plainSegment leaves out such stand-ins as "$KEY", ":key" and "...".
	plainSegment = regexp.MustCompile(`^[\w-]*[^\W_][\w.=-]*$`)
	// networkName matches the names that public nodes have in their paths, such as "solana_devnet" and "docs-demo".
	networkName = regexp.MustCompile(`(?i)^((sol|solana|svm|(main|dev|test|local)net|beta|rpc|public|free|demo|docs|` +
		`ws|wss|websocket|health|native|archive|blockchain|das|eclipse|eth|ethereum|base|bsc|polygon|arbitrum|` +
		`optimism|sepolia|v\d+((alpha|beta)\d*)?|\d{1,3})([-_.]|$))+$`)
	evmAddress = regexp.MustCompile(`^0x[0-9a-fA-F]{40}$`)
)

// urls finds the URLs that have a credential where providers put one.
func (s *Scanner) urls(data []byte) {
	text := string(data)
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return
		}
		label := text[max(0, at+i-labelReach) : at+i]
		at += i + len("://")
		rest := urlText.FindString(text[at:min(at+maxURL, len(text))])
		if s.holdsValue(rest) {
			continue // it has been reported under its own name
		}
		u, err := url.Parse("//" + strings.TrimRight(rest, ".:!]*"))
		if err != nil {
			continue
		}
		password, _ := u.User.Password()
		switch {
		case looksLikePassword(password):
			s.report(URLWithPassword)
		case looksLikeKey(u.User.Username()), hasKeyInQuery(u), hasKeyInPath(u, nodeLabel.MatchString(label)):
			s.report(URLWithKey)
		case rpcLabel.MatchString(label) && hasWordInKeysPlace(u):
			s.report(URLWithKey)
		}
	}
}

const maxURL = 2 << 10

func hasKeyInQuery(u *url.URL) bool {
	for name, values := range u.Query() {
		if keyName.MatchString(name) && slices.ContainsFunc(values, looksLikeKey) {
			return true
		}
	}
	return false
}

// hasKeyInPath takes a random segment for a key only in a node's URL, or right after "/v2/" or "/api-key/".
// Anywhere else it is as likely to name a picture, a commit or an order.
func hasKeyInPath(u *url.URL, labelledAsNode bool) bool {
	isNode := labelledAsNode || nodeHost.MatchString(u.Hostname())
	segments := strings.Split(u.Path, "/")
	for i := 1; i < len(segments); i++ {
		if (isNode || announcesKey(segments[i-1])) && looksLikeKey(segments[i]) {
			return true
		}
	}
	return false
}

// hasWordInKeysPlace reports whether a node's URL has anything but an ordinary word or a stand-in where keys go.
func hasWordInKeysPlace(u *url.URL) bool {
	segments := strings.Split(u.Path, "/")
	for i := 1; i < len(segments); i++ {
		isStandIn := placeholder.MatchString(segments[i]) || !plainSegment.MatchString(segments[i])
		if isKeysPlace(segments, i) && !isStandIn && !isKnownSegment(segments[i]) {
			return true
		}
	}
	return false
}

// isKeysPlace reports whether a segment follows the host, "/v2/" or "/api-key/", as providers' keys do.
func isKeysPlace(segments []string, i int) bool {
	isAnnouncement := keySegment.MatchString(segments[i]) && i+1 < len(segments)
	return !isAnnouncement && (i == 1 || announcesKey(segments[i-1]))
}

func announcesKey(segment string) bool {
	return version.MatchString(segment) || keySegment.MatchString(segment)
}

// isKnownSegment reports whether a segment is a network's name, an address, or words that are common in APIs.
func isKnownSegment(segment string) bool {
	return networkName.MatchString(segment) || redact.IsOrdinary(segment) || isPublic(segment)
}

var keyText = regexp.MustCompile(`^[\w=+/-]{16,}$`)

func looksLikeKey(text string) bool {
	return keyText.MatchString(text) && looksRandom(text) && !ordinaryWords.MatchString(text) && !isPublic(text)
}

func looksLikePassword(text string) bool {
	if len(text) < 8 || placeholder.MatchString(text) {
		return false
	}
	return strings.ContainsAny(text, digits) || looksRandom(text)
}

// looksRandom reports whether text turns from letters to digits, or from small letters to capitals, more often than
// a name does.
func looksRandom(text string) bool {
	digitTurns, caseTurns := 0, 0
	for i := 1; i < len(text); i++ {
		if (base10[text[i]] == 0) != (base10[text[i-1]] == 0) {
			digitTurns++
		}
		if strings.Contains(lower, text[i-1:i]) && strings.Contains(upper, text[i:i+1]) {
			caseTurns++
		}
	}
	hasPlaceholder := placeholder.MatchString(text)
	return digitTurns >= 3 || !hasPlaceholder && caseTurns*6 > len(text)
}

// isPublic reports whether text is an address or a signature, which explorers and APIs put in their URLs.
func isPublic(text string) bool {
	if len(text) > 88 {
		return false
	}
	decoded, _ := base58.Decode(text) // other text gives nothing
	return len(decoded) == 32 || len(decoded) == 64 || evmAddress.MatchString(text)
}
