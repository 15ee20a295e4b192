package signguard

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
)

// SignIn is the [Form] of Sign In With Solana. The message's domain and URI must
// be the service's, its address the wallet's, its chain the guard's cluster and
// its times current. The standard makes every field but the domain and the
// address optional; those present are checked, and unknown ones are refused.
type SignIn struct {
	// Endpoint is the service. [Guard.Login] sets it if it is nil.
	Endpoint *configsafe.Endpoint
	// Domain, a host with an optional port, is the domain that the message must
	// name, where that is not Endpoint's. One of the two is required.
	Domain string
	// Nonce, if set, must be in the message. [Guard.Login] sets it.
	Nonce string
	// Statement, if set, must be the message's statement. Otherwise the service
	// may word it freely, so set it if the service gives statements any power.
	Statement string
	// ChainID, if set, is the only Chain ID accepted, for a service that writes
	// the same one on every cluster.
	ChainID string
	// MaxAge is how old Issued At may be. The default is 10 minutes.
	MaxAge time.Duration
	// MaxLifetime, if set, demands an Expiration Time at most this far ahead.
	MaxLifetime time.Duration
}

func (SignIn) isForm() {}

func (f SignIn) validate() error {
	if f.Domain == "" && f.Endpoint.Host() == "" {
		return errors.New("sign-in form: set Endpoint or Domain")
	}
	if strings.Trim(f.Domain, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]") != "" {
		return errors.New("sign-in form: the domain must be an ASCII host with an optional port, such as example.com, and not a URL")
	}
	return nil
}

func (f SignIn) check(text string, c MessageCheck) error {
	if err := f.validate(); err != nil {
		return err
	}
	m, err := parseSignIn(text)
	if err != nil {
		return err
	}
	var all Refusal
	for _, err := range [...]error{
		f.checkDomain(m.domain),
		checkWallet(m.address, c.Wallet),
		f.checkStatement(m.statement),
		f.checkURI(m.fields[fieldURI]),
		checkSignInVersion(m.fields[fieldVersion]),
		f.checkChain(m.fields[fieldChainID], c.Genesis),
		f.checkNonce(m.fields[fieldNonce]),
		f.checkTimes(&m, c.Now),
		checkResources(m.resources),
	} {
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			all.Violations = append(all.Violations, refusal.Violations...)
		} else if err != nil {
			return err
		}
	}
	if all.Violations != nil {
		return &Refusal{Violations: all.Violations}
	}
	return nil
}

func (f SignIn) host() string {
	if f.Domain != "" {
		return f.Domain
	}
	return f.Endpoint.Host()
}

func (f SignIn) checkDomain(domain string) error {
	var ok bool
	switch _, host, hasScheme := strings.Cut(domain, "://"); {
	case hasScheme && strings.ContainsAny(host, "/?#"):
	case hasScheme && f.Domain != "":
		ok = isOnHost(domain, f.Domain)
	case hasScheme:
		ok = f.Endpoint.Check(domain) == nil
	case f.Domain != "":
		ok = isSameHost(domain, f.Domain)
	default:
		ok = f.Endpoint.CheckHost(domain) == nil
	}
	if !ok {
		return messageMismatch("the message signs in to the domain %s, not to %s", quoteMessage(domain), f.host())
	}
	return nil
}

func (f SignIn) checkURI(uri string) error {
	if uri == "" || isURI(uri) && (f.Domain != "" && isOnHost(uri, f.Domain) || f.Endpoint != nil && f.Endpoint.Check(uri) == nil) {
		return nil
	}
	return messageMismatch("the URI %s is not an https address on %s", quoteMessage(uri), f.host())
}

// isSameHost compares with an ASCII host. Equal lengths rule out the Unicode
// letters that fold to ASCII ones.
func isSameHost(got, want string) bool {
	got, want = strings.TrimSuffix(got, ":443"), strings.TrimSuffix(want, ":443")
	return len(got) == len(want) && strings.EqualFold(got, want)
}

// isOnHost reports whether uri is on host over https, or over http on loopback.
func isOnHost(uri, host string) bool {
	scheme, authority, _ := strings.Cut(uri, "://")
	if i := strings.IndexAny(authority, "/?#"); i >= 0 {
		authority = authority[:i]
	}
	if scheme == "http" {
		name := (&url.URL{Host: host}).Hostname()
		addr, err := netip.ParseAddr(name)
		return authority == host && (name == "localhost" || err == nil && addr.IsLoopback())
	}
	return scheme == "https" && isSameHost(authority, host)
}

func isURI(s string) bool {
	return strings.IndexByte(s, ':') > 0 && !strings.ContainsFunc(s, func(r rune) bool { return r == '\\' || unicode.IsSpace(r) })
}

func (f SignIn) checkStatement(statement string) error {
	if f.Statement != "" && statement != f.Statement {
		return messageMismatch("the statement is %s, not %s", quoteMessage(statement), quoteMessage(f.Statement))
	}
	return nil
}

func checkSignInVersion(version string) error {
	if version != "" && version != "1" {
		return messageMismatch("the Version is %s, and only 1 is known", quoteMessage(version))
	}
	return nil
}

func (f SignIn) checkNonce(nonce string) error {
	switch {
	case nonce != "":
		return checkNonce(nonce, f.Nonce)
	case f.Nonce != "":
		return messageMismatch("the message has no Nonce, though one was issued for this login")
	}
	return nil
}

const (
	signInMainnet = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"
	signInTestnet = "4uhcVJyU9pJkvQyS88uRDiswHXSCkY3zQawwpjk2NsNY"
	signInDevnet  = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG"
	caip2Length   = 32 // CAIP-2 names a chain by this much of its genesis hash
)

func (f SignIn) checkChain(id string, genesis solana.Hash) error {
	switch {
	case id == "" || id == f.ChainID:
		return nil
	case f.ChainID != "":
		return messageMismatch("the Chain ID is %s, not %s", quoteMessage(id), quoteMessage(f.ChainID))
	}
	ours := ""
	if !genesis.IsZero() {
		ours = genesis.String()
	}
	named := strings.TrimPrefix(id, "solana:")
	switch strings.ToLower(named) {
	case "mainnet", "mainnet-beta", "1", "101":
		named = signInMainnet
	case "testnet", "2", "102":
		named = signInTestnet
	case "devnet", "3", "103":
		named = signInDevnet
	case "localnet":
		if ours != signInMainnet && ours != signInTestnet && ours != signInDevnet {
			return nil
		}
	default:
		const base58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
		if len(named) < caip2Length || len(named) > len(signInMainnet) || strings.Trim(named, base58) != "" {
			return messageMismatch("the Chain ID %s is not a Solana cluster", quoteMessage(id))
		}
	}
	if ours != "" && !strings.HasPrefix(ours, named) {
		return messageMismatch("the Chain ID %s is not the cluster in use (genesis hash %s); use that cluster, or set SignIn.ChainID", quoteMessage(id), ours)
	}
	return nil
}

func (f SignIn) checkTimes(m *signInText, now time.Time) error {
	if f.MaxLifetime != 0 && m.fields[fieldExpiration] == "" {
		return messageMismatch("the message has no Expiration Time, and must expire within %s", f.MaxLifetime)
	}
	var start time.Time
	for _, field := range [...]int{fieldIssuedAt, fieldNotBefore, fieldExpiration} {
		value := m.fields[field]
		if value == "" {
			continue
		}
		t, err := parseMessageTime(signInFields[field], value)
		switch {
		case err != nil:
		case field == fieldIssuedAt:
			err = checkIssued(t, now, f.MaxAge)
		case field == fieldNotBefore:
			if t.After(now.Add(messageClockSkew)) {
				err = messageMismatch("Not Before is %s, in the future, so the signature would be for later use", value)
			}
		case !t.After(now):
			err = messageMismatch("the message expired at %s; ask for a new challenge", value)
		case t.Before(start):
			err = messageMismatch("the Expiration Time %s comes before the message takes effect", value)
		case f.MaxLifetime != 0 && t.After(now.Add(f.MaxLifetime)):
			err = messageMismatch("the Expiration Time %s is more than %s ahead", value, f.MaxLifetime)
		}
		if err != nil {
			return err
		}
		if t.After(start) {
			start = t
		}
	}
	return nil
}

func checkResources(resources []string) error {
	const recap = "urn:recap:" // ERC-5573: the signature hands capabilities to another key
	for _, r := range resources {
		if !isURI(r) {
			return messageMismatch("the resource %s is not a URI", quoteMessage(r))
		}
		if len(r) >= len(recap) && strings.EqualFold(r[:len(recap)], recap) {
			return messageMismatch("the resource %s delegates capabilities, which is more than signing in", quoteMessage(r))
		}
	}
	return nil
}

// build writes the message, for a service that sends only a nonce.
func (f SignIn) build(c MessageCheck) string {
	const millis = "2006-01-02T15:04:05.000Z"
	uri := f.Endpoint.String()
	if f.Domain != "" {
		uri = "https://" + f.Domain
	}
	text := f.host() + signInGreeting + "\n" + c.Wallet.String() + "\n\n"
	if f.Statement != "" {
		text += f.Statement + "\n\n"
	}
	text += "URI: " + uri + "\nVersion: 1\n"
	if f.ChainID != "" {
		text += "Chain ID: " + f.ChainID + "\n"
	}
	text += "Nonce: " + f.Nonce + "\nIssued At: " + c.Now.UTC().Format(millis)
	if f.MaxLifetime != 0 {
		text += "\nExpiration Time: " + c.Now.Add(f.MaxLifetime).UTC().Format(millis)
	}
	return text
}
