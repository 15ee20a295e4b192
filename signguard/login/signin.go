package login

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/loopback"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// SignIn is the [Form] of Sign In With Solana. The message's domain and URI must
// be the service's, its address the wallet's, its chain the guard's cluster and
// its times current. The standard makes every field but the domain and the
// address optional; those present are checked, and unknown ones are refused.
type SignIn struct {
	// Endpoint is the service. A [Login] sets it if it is nil.
	Endpoint *configsafe.Endpoint
	// Domain, a host with an optional port, is the domain that the message must
	// name, where that is not Endpoint's. One of the two is required.
	Domain string
	// Nonce, if set, must be in the message. A [Login] sets it.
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

// validate finds the host's own mistakes. They are errors, and not refusals of the service's text.
func (f SignIn) validate() error {
	if f.Domain == "" && f.Endpoint.Host() == "" {
		return errors.New("sign-in form: set Endpoint or Domain")
	}
	if strings.Trim(f.Domain, alphanumeric+".-_:[]") != "" {
		return errors.New("sign-in form: the domain must be an ASCII host with an optional port, " +
			"such as example.com, and not a URL")
	}
	return nil
}

// check judges every field, so that a refusal names all that is wrong.
func (f SignIn) check(text string, c MessageCheck) error {
	if err := f.validate(); err != nil {
		return err
	}
	m, err := parseSignIn(text)
	if err != nil {
		return err
	}
	var violations []policy.Violation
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
		if refusal := refuse.In(err); refusal != nil {
			violations = append(violations, refusal.Violations...)
		} else if err != nil {
			return err
		}
	}
	return refuse.All(violations...)
}

// Domain returns the host that a [SignIn] form signs in to. It is empty for any other form.
func Domain(form Form) string {
	signIn, _ := plainForm(form).(SignIn)
	return signIn.host()
}

func (f SignIn) host() string {
	return cmp.Or(f.Domain, f.Endpoint.Host())
}

// checkDomain accepts a scheme before the host, as some services write one, and no path after it.
func (f SignIn) checkDomain(domain string) error {
	var ok bool
	_, host, hasScheme := strings.Cut(domain, "://")
	switch {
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
		return mismatch("the message signs in to the domain %s, not to %s", quote(domain), f.host())
	}
	return nil
}

// checkURI holds the URI to the service too, since some verifiers look at it and not at the domain.
func (f SignIn) checkURI(uri string) error {
	if uri == "" {
		return nil
	}
	onDomain := f.Domain != "" && isOnHost(uri, f.Domain)
	onEndpoint := f.Endpoint != nil && f.Endpoint.Check(uri) == nil
	if isURI(uri) && (onDomain || onEndpoint) {
		return nil
	}
	return mismatch("the URI %s is not an https address on %s", quote(uri), f.host())
}

// isSameHost compares with an ASCII host. Equal lengths rule out the Unicode
// letters that fold to ASCII ones.
func isSameHost(got, want string) bool {
	got = strings.TrimSuffix(got, ":443")
	want = strings.TrimSuffix(want, ":443")
	return len(got) == len(want) && strings.EqualFold(got, want)
}

// isOnHost reports whether uri is on host over https, or over http on loopback.
func isOnHost(uri, host string) bool {
	scheme, authority, _ := strings.Cut(uri, "://")
	if i := strings.IndexAny(authority, "/?#"); i >= 0 {
		authority = authority[:i]
	}
	if scheme == "http" {
		return authority == host && loopback.IsHost((&url.URL{Host: host}).Hostname())
	}
	return scheme == "https" && isSameHost(authority, host)
}

// isURI refuses backslashes and white space, which parsers of URLs read in different ways.
func isURI(s string) bool {
	return strings.IndexByte(s, ':') > 0 && !strings.Contains(s, `\`) && !strings.ContainsFunc(s, unicode.IsSpace)
}

func (f SignIn) checkStatement(statement string) error {
	if f.Statement != "" && statement != f.Statement {
		return mismatch("the statement is %s, not %s", quote(statement), quote(f.Statement))
	}
	return nil
}

func checkSignInVersion(version string) error {
	if version != "" && version != "1" {
		return mismatch("the Version is %s, and only 1 is known", quote(version))
	}
	return nil
}

// checkNonce lets the field be absent only if no nonce was issued.
func (f SignIn) checkNonce(nonce string) error {
	switch {
	case nonce != "":
		return checkNonce(nonce, f.Nonce)
	case f.Nonce != "":
		return mismatch("the message has no Nonce, though one was issued for this login")
	}
	return nil
}

// chainNames are what services call the public clusters, in lower case.
var chainNames = map[string]simulate.Cluster{
	"mainnet": simulate.Mainnet, "1": simulate.Mainnet, "101": simulate.Mainnet, "mainnet-beta": simulate.Mainnet,
	"testnet": simulate.Testnet, "2": simulate.Testnet, "102": simulate.Testnet,
	"devnet": simulate.Devnet, "3": simulate.Devnet, "103": simulate.Devnet,
}

// genesisPrefix matches a genesis hash, or as much of one as CAIP-2 names a chain by.
var genesisPrefix = regexp.MustCompile(`^[1-9A-HJ-NP-Za-km-z]{32,44}$`)

// checkChain keeps a signature for one cluster from logging in on another.
func (f SignIn) checkChain(id string, genesis solana.Hash) error {
	switch {
	case id == "" || id == f.ChainID:
		return nil
	case f.ChainID != "":
		return mismatch("the Chain ID is %s, not %s", quote(id), quote(f.ChainID))
	}
	name := strings.TrimPrefix(id, "solana:")
	cluster, isPublic := chainNames[strings.ToLower(name)]
	var isOurs bool
	switch {
	case isPublic:
		isOurs = cluster.Genesis() == genesis
	case strings.ToLower(name) == "localnet":
		isOurs = genesis != simulate.Mainnet.Genesis() && genesis != simulate.Testnet.Genesis() &&
			genesis != simulate.Devnet.Genesis()
	case genesisPrefix.MatchString(name):
		isOurs = strings.HasPrefix(genesis.String(), name)
	default:
		return mismatch("the Chain ID %s is not a Solana cluster", quote(id))
	}
	if !isOurs && !genesis.IsZero() {
		return mismatch("the Chain ID %s is not the cluster in use (genesis hash %s); "+
			"use that cluster, or set SignIn.ChainID", quote(id), genesis)
	}
	return nil
}

// checkTimes requires the message to be in force now, and for no longer than the form allows.
func (f SignIn) checkTimes(m *signInText, now time.Time) error {
	if f.MaxLifetime != 0 && m.fields[fieldExpiration] == "" {
		return mismatch("the message has no Expiration Time, and must expire within %s", f.MaxLifetime)
	}
	var start time.Time
	for _, field := range [...]int{fieldIssuedAt, fieldNotBefore, fieldExpiration} {
		value := m.fields[field]
		if value == "" {
			continue
		}
		t, err := parseTime(signInFields[field], value)
		switch {
		case err != nil:
		case field == fieldIssuedAt:
			err = checkIssued(t, now, f.MaxAge)
		case field == fieldNotBefore:
			if t.After(now.Add(clockSkew)) {
				err = mismatch("Not Before is %s, in the future, so the signature would be for later use", value)
			}
		case !t.After(now):
			err = mismatch("the message expired at %s; ask for a new challenge", value)
		case t.Before(start):
			err = mismatch("the Expiration Time %s comes before the message takes effect", value)
		case f.MaxLifetime != 0 && t.After(now.Add(f.MaxLifetime)):
			err = mismatch("the Expiration Time %s is more than %s ahead", value, f.MaxLifetime)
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

// checkResources refuses what would make the signature more than a login.
func checkResources(resources []string) error {
	const recap = "urn:recap:" // ERC-5573: the signature hands capabilities to another key
	for _, r := range resources {
		if !isURI(r) {
			return mismatch("the resource %s is not a URI", quote(r))
		}
		if len(r) >= len(recap) && strings.EqualFold(r[:len(recap)], recap) {
			return mismatch("the resource %s delegates capabilities, which is more than signing in", quote(r))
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
