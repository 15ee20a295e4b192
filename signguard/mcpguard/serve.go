package mcpguard

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/internal/safefile"
)

// Listen says how a [Host] meets its clients. The zero value is stdio.
type Listen struct {
	// Identity is whom the client on stdio acts as. Empty is the host's own user.
	Identity string

	// HTTP is the address for Streamable HTTP, such as "127.0.0.1:8402". A bare
	// ":8402" means loopback. Any other address needs Hosts, and TLS or BehindTLSProxy.
	HTTP string
	// CertFile and KeyFile are the absolute paths of a TLS certificate and its key, in PEM.
	CertFile, KeyFile string
	// BehindTLSProxy states that a proxy provides TLS, and that nobody else can reach the address.
	BehindTLSProxy bool
	// Hosts lists the names, with no port, that clients may use besides loopback ones.
	Hosts []string
	// Origins lists the values that an Origin header may have. Clients that are not browsers send none.
	Origins []string
}

// AddFlags lets a command line set l.
func (l *Listen) AddFlags(flags *flag.FlagSet) {
	appendTo := func(list *[]string) func(string) error {
		return func(value string) error { *list = append(*list, value); return nil }
	}
	flags.StringVar(&l.Identity, "identity", l.Identity, "on stdio, act as the identity with this `name`")
	flags.StringVar(&l.HTTP, "http", l.HTTP, "serve HTTP on this `address`, such as 127.0.0.1:8402, in place of stdio")
	flags.StringVar(&l.CertFile, "tls-cert", l.CertFile, "the TLS certificate's absolute `path`")
	flags.StringVar(&l.KeyFile, "tls-key", l.KeyFile, "the TLS key's absolute `path`")
	flags.BoolVar(&l.BehindTLSProxy, "behind-tls-proxy", l.BehindTLSProxy, "state that a proxy provides TLS")
	flags.Func("host", "a `name` that clients use, besides loopback ones (repeatable)", appendTo(&l.Hosts))
	flags.Func("origin", "an `origin` that browsers may call from (repeatable)", appendTo(&l.Origins))
}

// Serve serves until ctx ends or the client on stdio leaves, and lets calls in flight finish.
// On stdio it points os.Stdout at standard error, so that a stray print can't break the protocol.
func (h *Host) Serve(ctx context.Context, l Listen) (err error) {
	switch {
	case l.HTTP != "":
		err = h.serveHTTP(ctx, l)
	case l.CertFile+l.KeyFile != "" || l.BehindTLSProxy || len(l.Hosts)+len(l.Origins) > 0:
		err = errors.New("TLS, hosts and origins are for HTTP; give its address too")
	default:
		stdout := os.Stdout
		os.Stdout = os.Stderr
		defer func() { os.Stdout = stdout }()
		err = h.serveLines(ctx, l.Identity, os.Stdin, stdout)
	}
	return h.redactor.Error(err)
}

// grace is how long calls in flight may hold a shutdown up.
func (h *Host) grace() time.Duration { return h.options.Wait + 5*time.Second }

func awaitZero(count *atomic.Int64, limit time.Duration) {
	for end := time.Now().Add(limit); count.Load() > 0 && time.Now().Before(end); {
		time.Sleep(5 * time.Millisecond)
	}
}

func (h *Host) serveHTTP(ctx context.Context, l Listen) error {
	handler, err := h.Handler(ctx, l)
	if err != nil {
		return err
	}
	listener, scheme, err := l.open()
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(h.logger.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	h.logger.InfoContext(ctx, "serving MCP", "url", fmt.Sprintf("%s://%s%s", scheme, listener.Addr(), mcpPath))
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.grace())
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// open listens, unless that would put credentials on a network in the clear.
func (l Listen) open() (_ net.Listener, scheme string, err error) {
	host, port, err := net.SplitHostPort(l.HTTP)
	if err != nil {
		return nil, "", errors.New("the HTTP address must be a host and a port, such as 127.0.0.1:8402")
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	secure := l.CertFile+l.KeyFile != ""
	switch {
	case isLoopback(host):
	case !secure && !l.BehindTLSProxy:
		return nil, "", errors.New("an address that is not loopback needs TLS; give -tls-cert and -tls-key, or state -behind-tls-proxy")
	case len(l.Hosts) == 0:
		return nil, "", errors.New("an address that is not loopback needs the name that clients use; give -host")
	}
	var certificate tls.Certificate
	if secure {
		if certificate, err = l.certificate(); err != nil {
			return nil, "", err
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil || !secure {
		return listener, "http", err
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}), "https", nil
}

func (l Listen) certificate() (tls.Certificate, error) {
	chain, err := safefile.Read(l.CertFile, 1<<20, safefile.Trusted)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("TLS certificate: %w", err)
	}
	key, err := safefile.Read(l.KeyFile, 1<<20, safefile.Private)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("TLS key: %w", err)
	}
	return tls.X509KeyPair(chain, key)
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
