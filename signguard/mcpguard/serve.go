package mcpguard

import (
	"context"
	"errors"
	"flag"
	"os"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/signguard/internal/edge"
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
		return func(value string) error {
			*list = append(*list, value)
			return nil
		}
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
// It fails at once if the name of a tool, an argument or a prompt holds a secret, and so would be masked.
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
	return h.redactor.Error(cmdline.Writer{Config: h.options.Settings}.Error(err))
}

// grace is how long calls in flight may hold a shutdown up.
func (h *Host) grace() time.Duration { return h.options.Wait + 5*time.Second }

// awaitZero waits until count is zero, or limit has passed.
func awaitZero(count *atomic.Int64, limit time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	for range (retry.Schedule{Pause: 5 * time.Millisecond}).Each(ctx) {
		if count.Load() <= 0 {
			return
		}
	}
}

func (h *Host) serveHTTP(ctx context.Context, l Listen) error {
	handler, err := h.Handler(ctx, l)
	if err != nil {
		return err
	}
	listener, url, err := l.listener().Open()
	if err != nil {
		return err
	}
	h.logger.InfoContext(ctx, "serving MCP", "url", url+mcpPath)
	return edge.Serve(ctx, listener, handler, h.logger, h.grace())
}

func (l Listen) listener() edge.Listener {
	return edge.Listener{
		Address: l.HTTP, CertFile: l.CertFile, KeyFile: l.KeyFile,
		BehindTLSProxy: l.BehindTLSProxy, Hosts: l.Hosts, Origins: l.Origins,
	}
}
