package edge

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/loopback"
	"github.com/signsafe/signsafe/internal/safefile"
)

const maxPEM = 1 << 20

// A Listener says where a server listens, and by which names it may be called. Zero values are the strict ones.
type Listener struct {
	// Address is a host and a port. A bare ":8402" means loopback.
	// A Unix socket is its absolute path, with or without "unix:" before it.
	Address string
	// CertFile and KeyFile are the absolute paths of a TLS certificate and its key, in PEM.
	CertFile, KeyFile string
	// BehindTLSProxy states that a proxy provides TLS, and that nobody else can reach the address.
	BehindTLSProxy bool
	// Hosts lists the names, with no port, that clients may use besides loopback ones.
	Hosts []string
	// Origins lists the values that an Origin header may have.
	Origins []string
}

// Check refuses a request that crossed a network in the clear, or that a web page may have made a browser send.
// It goes by the request's own connection, so it also holds in a server that [Listener.Open] did not open.
func (l Listener) Check(r *http.Request) error {
	local, overTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if overTCP && !local.IP.IsLoopback() && r.TLS == nil && !l.BehindTLSProxy {
		return errors.New("the connection needs TLS")
	}
	// No browser can reach a Unix socket, and its clients make a host up.
	_, overSocket := r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr)
	// A page can point its own name at loopback, but its requests still carry that name.
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	listed := slices.ContainsFunc(l.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
	if !listed && !overSocket && !loopback.IsHost(host) {
		return errors.New("the Host header is not allowed")
	}
	origins := r.Header.Values("Origin")
	if len(origins) > 1 || len(origins) == 1 && !slices.Contains(l.Origins, origins[0]) {
		return errors.New("the Origin header is not allowed")
	}
	return nil
}

// Open listens, unless that would put credentials on a network in the clear. It also returns the server's URL.
func (l Listener) Open() (net.Listener, string, error) {
	if path, isSocket := loopback.SocketPath(l.Address); isSocket {
		return l.openSocket(path)
	}
	address, err := l.address()
	if err != nil {
		return nil, "", err
	}
	config, err := l.tlsConfig()
	if err != nil {
		return nil, "", err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", err
	}
	if config == nil {
		return listener, "http://" + listener.Addr().String(), nil
	}
	return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
}

func (l Listener) hasTLS() bool { return l.CertFile != "" || l.KeyFile != "" }

// address returns where to listen. No resolver gets to say what localhost means.
func (l Listener) address() (string, error) {
	host, port, err := net.SplitHostPort(l.Address)
	switch {
	case err != nil:
		return "", errors.New("the HTTP address must be a host and a port, such as 127.0.0.1:8402")
	case host == "", strings.EqualFold(host, "localhost"):
		return net.JoinHostPort("127.0.0.1", port), nil
	case loopback.IsHost(host):
		return l.Address, nil
	case !l.hasTLS() && !l.BehindTLSProxy:
		return "", errors.New("an address that is not loopback needs TLS; " +
			"give -tls-cert and -tls-key, or state -behind-tls-proxy")
	case len(l.Hosts) == 0:
		return "", errors.New("an address that is not loopback needs the name that clients use; give -host")
	}
	return l.Address, nil
}

// tlsConfig returns nil for a listener without TLS.
func (l Listener) tlsConfig() (*tls.Config, error) {
	if !l.hasTLS() {
		return nil, nil
	}
	chain, err := safefile.Read(l.CertFile, maxPEM, safefile.Trusted)
	if err != nil {
		return nil, fmt.Errorf("TLS certificate: %w", err)
	}
	key, err := safefile.Read(l.KeyFile, maxPEM, safefile.Private)
	if err != nil {
		return nil, fmt.Errorf("TLS key: %w", err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// Serve serves until ctx ends, and then gives the requests in flight as long as grace to finish.
// A client that is slow with its headers, or idle, can't hold a connection for long.
func Serve(ctx context.Context, l net.Listener, handler http.Handler, logger *slog.Logger, grace time.Duration) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(finishing) != nil {
		return server.Close()
	}
	return nil
}
