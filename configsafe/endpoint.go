package configsafe

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// ErrOffPin reports a URL, request or redirect outside an [Endpoint].
var ErrOffPin = errors.New("not the pinned endpoint")

const maxRedirects = 5

// A Pin describes, in code, the one service that a program may talk to.
type Pin struct {
	// URL is the https base URL, such as "https://api.example.com/v1". Its
	// scheme, host and port are pinned; its path is only a base for Endpoint.URL.
	URL string
	// Subdomains also admits every name below the host.
	Subdomains bool
	// Override names a setting of KindURL with which the operator may replace
	// URL. Only Config.Endpoint reads it.
	Override string
	// Timeout bounds a request, its response included. The default is 30 seconds.
	Timeout time.Duration
	// MaxResponse bounds a response's body after decompression. The default is 1 MiB.
	MaxResponse int64
	// RootCAs replaces the system's certificate authorities.
	RootCAs *x509.CertPool
}

// An Endpoint is a pinned service. It is safe for concurrent use. A nil or
// zero Endpoint admits nothing.
type Endpoint struct {
	scheme, host, port string
	subdomains         bool
	path               Secret // an operator's override may carry a token here
	timeout            time.Duration
	maxResponse        int64
	transport          http.RoundTripper
}

// NewEndpoint returns the endpoint exactly as pinned.
func NewEndpoint(pin Pin) (*Endpoint, error) {
	if !strings.HasPrefix(pin.URL, "https://") {
		return nil, errors.New("pin endpoint: the URL must start with https://")
	}
	e, err := newEndpoint(pin)
	if err != nil {
		return nil, fmt.Errorf("pin endpoint: %w", err)
	}
	return e, nil
}

// Endpoint is [NewEndpoint], unless the operator has set pin.Override. Then it
// writes a warning, and pins exactly that URL's origin instead.
func (c *Config) Endpoint(pin Pin) (*Endpoint, error) {
	pinned, err := NewEndpoint(pin)
	if err != nil || pin.Override == "" {
		return pinned, err
	}
	setting := c.entries[pin.Override]
	if setting == nil || setting.Kind != KindURL {
		return nil, fmt.Errorf("pin endpoint: declare %s in Options.Settings with KindURL", pin.Override)
	}
	if setting.source == "" {
		return pinned, nil
	}
	pin.URL, pin.Subdomains = setting.value.Reveal(), false
	e, err := newEndpoint(pin)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", setting.source, pin.Override, err)
	}
	fmt.Fprintf(c.stderr, "signguard: warning: %s (%s) replaces the pinned endpoint %s with %s\n", pin.Override, setting.source, pinned, e)
	return e, nil
}

func newEndpoint(pin Pin) (*Endpoint, error) {
	u, err := parseServiceURL(pin.URL)
	if err != nil {
		return nil, err
	}
	host, port, ok := splitOrigin(u)
	switch {
	case !ok:
		return nil, errors.New("the URL needs a plain ASCII host, a valid port and no user part")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("a base URL can't have a query or a fragment")
	case pin.Subdomains && (isIP(host) || !strings.Contains(host, ".")):
		return nil, errors.New("subdomains need a host name of at least two labels")
	case pin.Timeout < 0 || pin.MaxResponse < 0:
		return nil, errors.New("the timeout and the response limit can't be negative")
	}
	return &Endpoint{
		scheme: u.Scheme, host: host, port: port, subdomains: pin.Subdomains,
		path:        NewSecret(strings.TrimRight(u.EscapedPath(), "/")),
		timeout:     cmp.Or(pin.Timeout, 30*time.Second),
		maxResponse: cmp.Or(pin.MaxResponse, 1<<20),
		// Not a clone of http.DefaultTransport, which any imported package can loosen.
		transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			TLSClientConfig:        &tls.Config{RootCAs: pin.RootCAs, MinVersion: tls.VersionTLS12},
			ForceAttemptHTTP2:      true,
			IdleConnTimeout:        90 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
		},
	}, nil
}

// splitOrigin returns u's host in lower case and its port, "" for the scheme's
// default. It admits only spellings on which all URL parsers agree.
func splitOrigin(u *url.URL) (host, port string, ok bool) {
	// ASCII comes first: lowering the Kelvin sign gives a plain "k".
	if u.User != nil || u.Opaque != "" || !isASCII(u.Host) || strings.HasSuffix(u.Host, ":") {
		return "", "", false
	}
	host, port = strings.ToLower(u.Hostname()), u.Port()
	if port != "" {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || port[0] == '0' {
			return "", "", false
		}
	}
	if u.Scheme == "https" && port == "443" || u.Scheme == "http" && port == "80" {
		port = ""
	}
	if strings.HasPrefix(u.Host, "[") {
		return host, port, isIP(host) && strings.Contains(host, ":") && !strings.Contains(host, "%")
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", "", false
		}
	}
	return host, port, true
}

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// Host returns the pinned host, with its port unless that is the default.
func (e *Endpoint) Host() string {
	if e == nil {
		return ""
	}
	host := e.host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if e.port != "" {
		host += ":" + e.port
	}
	return host
}

// String returns the pinned origin, such as "https://api.example.com".
func (e *Endpoint) String() string {
	if e == nil || e.host == "" {
		return "(no endpoint)"
	}
	return e.scheme + "://" + e.Host()
}

// URL appends path, which may have a query, to the base URL. No path can change the origin.
func (e *Endpoint) URL(path string) string {
	if e == nil {
		return ""
	}
	return e.String() + e.path.Reveal() + "/" + strings.TrimLeft(path, "/")
}

// Check returns nil if rawURL is on the pin, and otherwise an error that matches [ErrOffPin].
func (e *Endpoint) Check(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil || strings.Contains(rawURL, `\`) {
		return fmt.Errorf("a malformed URL is %w %s", ErrOffPin, e)
	}
	return e.check(u)
}

// CheckHost is Check for a bare host with an optional port.
func (e *Endpoint) CheckHost(host string) error {
	if e == nil || strings.ContainsAny(host, "/?#@") {
		return fmt.Errorf("a malformed host is %w %s", ErrOffPin, e)
	}
	return e.Check(e.scheme + "://" + host)
}

func (e *Endpoint) check(u *url.URL) error {
	host, port, ok := splitOrigin(u)
	if !ok {
		return fmt.Errorf("a URL with a user part or an unusual host is %w %s", ErrOffPin, e)
	}
	if e != nil && e.host != "" && u.Scheme == e.scheme && port == e.port &&
		(host == e.host || e.subdomains && strings.HasSuffix(host, "."+e.host)) {
		return nil
	}
	return fmt.Errorf("%+.100q is %w %s", u.Scheme+"://"+u.Host, ErrOffPin, e)
}

// Client returns a client that reaches only the pin, within its time and size
// limits. These rules live in its Transport, so they hold when a library copies
// that into a client of its own.
func (e *Endpoint) Client() *http.Client {
	client := &http.Client{
		Transport: pinnedTransport{e},
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			req.Header.Del("Referer") // it would carry the query to another subdomain
			return nil
		},
	}
	if e != nil {
		client.Timeout = e.timeout
	}
	return client
}

type pinnedTransport struct{ e *Endpoint }

func (t pinnedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	err := t.e.check(req.URL)
	if err == nil && req.Host != "" {
		err = t.e.CheckHost(req.Host)
	}
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	ctx, cancel := context.WithTimeout(req.Context(), t.e.timeout)
	resp, err := t.e.transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = &limitedBody{http.MaxBytesReader(nil, resp.Body, t.e.maxResponse), cancel}
	return resp, nil
}

type limitedBody struct {
	body   io.ReadCloser
	cancel context.CancelFunc
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = fmt.Errorf("the response is larger than the limit of %d bytes", tooLarge.Limit)
	}
	return n, err
}

func (b *limitedBody) Close() error {
	defer b.cancel()
	return b.body.Close()
}
