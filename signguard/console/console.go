// Package console is the operator's web page: approvals, budgets, activity, limits and the freeze. It needs the ledger
// and the policy, and never the wallet's key. "signguard console" serves it, and a host can mount [Console.Handler].
//
// An approval is an operator's signature, which the guard verifies against its own policy. So whoever takes over the
// console can't approve with a passkey, but can show one payment while asking for a signature on another.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/loopback"
	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/trial"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console/internal/history"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// Config is what a [Console] is made of. Ledger and Policy are required.
type Config struct {
	// Ledger is the one that the guard has.
	Ledger signguard.Ledger
	// Policy returns the policy in force, as [signguard.Guard.Policy] does. Its operators may sign in.
	Policy func() signguard.Policy
	// Cluster is the wallet's. Zero is devnet.
	Cluster simulate.Cluster
	// IdentitiesFile, if set, has the credentials to list and revoke.
	IdentitiesFile string
	// Redactor masks secrets in pages and logs.
	Redactor *configsafe.Redactor
	// Logger gets what goes wrong. Nil writes to standard error.
	Logger *slog.Logger
}

// Listen says where a [Console] meets its operators.
type Listen struct {
	// URL is where their browsers find it, such as https://console.example.com, with a path if it is mounted under one.
	// Passkeys are bound to its origin. [Console.Serve] makes an empty one of Address, or of the first of Hosts.
	URL string
	// Address is a host and a port, or "unix:" and a socket's absolute path. A bare ":8404" means loopback.
	// Any other host needs TLS or BehindTLSProxy.
	Address string
	// CertFile and KeyFile are the absolute paths of a TLS certificate and its key, in PEM.
	CertFile, KeyFile string
	// BehindTLSProxy states that a proxy provides TLS, and that nobody else can reach the address.
	BehindTLSProxy bool
	// Hosts lists the names, with no port, that requests may carry besides the URL's and loopback ones.
	Hosts []string
}

// A Console is safe for concurrent use.
type Console struct {
	config   Config
	admin    *signguard.Admin
	journal  *journal.Journal
	history  *history.Index
	chain    chainCheck
	sessions *sessions
	// units has the decimals of the policy's tokens, as far as they are known before any is paid.
	units  func() tokens.Units
	addKey trial.AddKey // nil outside the local trial

	stop        context.CancelFunc
	workers     sync.WaitGroup
	closeLedger func() error
}

// New returns a console, which reads the ledger's history in the background until [Console.Close].
func New(ctx context.Context, config Config) (*Console, error) {
	if config.Ledger == nil || config.Policy == nil {
		return nil, errors.New("the console needs a ledger and a policy")
	}
	cluster, badCluster := simulate.ParseCluster(string(config.Cluster))
	err := errors.Join(badCluster, config.Policy().Validate())
	if err != nil {
		return nil, err
	}
	config.Cluster = cluster
	config.Redactor = cmp.Or(config.Redactor, new(configsafe.Redactor))
	plain := cmp.Or(config.Logger, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	config.Logger = slog.New(config.Redactor.Handler(plain.Handler()))
	c := &Console{
		config: config, admin: signguard.NewAdmin(config.Ledger), sessions: newSessions(), addKey: trial.Of(ctx),
		journal: journal.New(config.Ledger, config.Redactor, config.Logger),
		chain:   chainCheck{again: make(chan struct{}, 1)},
		units:   func() tokens.Units { return tokens.Units{} }, closeLedger: func() error { return nil },
	}
	c.history = history.New(c.admin)
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.workers.Go(func() { c.checkChain(ctx) })
	c.workers.Go(func() {
		for range (retry.Schedule{Pause: time.Second}).Each(ctx) {
			_ = c.history.CatchUp(ctx) // a page that needs the ledger says so if that is down
		}
	})
	return c, nil
}

// Close stops the background work. It closes the ledger only if [Open] opened it.
func (c *Console) Close() error {
	c.stop()
	c.workers.Wait()
	return c.closeLedger()
}

// Serve serves until ctx ends.
func (c *Console) Serve(ctx context.Context, l Listen) error {
	listener, bound, err := l.rules().Open()
	if err != nil {
		return err
	}
	l.URL = cmp.Or(l.URL, l.ownURL(bound))
	handler, err := c.Handler(l)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	c.config.Logger.InfoContext(ctx, "serving the console", "url", l.URL)
	return edge.Serve(ctx, listener, handler, c.config.Logger, 5*time.Second)
}

// ownURL names a listener as a passkey needs it, which is never by its IP address. A proxy's URL can't be guessed.
func (l Listen) ownURL(bound string) string {
	u, err := url.Parse(bound)
	if err != nil || u.Port() == "" || l.BehindTLSProxy {
		return ""
	}
	host := "localhost"
	if len(l.Hosts) > 0 {
		host = l.Hosts[0]
	}
	return u.Scheme + "://" + net.JoinHostPort(host, u.Port())
}

func (l Listen) rules() edge.Listener {
	rules := edge.Listener{
		Address: l.Address, CertFile: l.CertFile, KeyFile: l.KeyFile, BehindTLSProxy: l.BehindTLSProxy, Hosts: l.Hosts,
	}
	if u, err := url.Parse(l.URL); err == nil && u.Hostname() != "" && !loopback.IsHost(u.Hostname()) {
		rules.Hosts = append(slices.Clone(l.Hosts), u.Hostname())
	}
	return rules
}

// Handler returns what [Console.Serve] serves, for a server of your own. Of l it uses URL, BehindTLSProxy and Hosts.
// Give it requests with their whole paths. Give it an origin of its own too: any page there can ask for a signature.
func (c *Console) Handler(l Listen) (http.Handler, error) {
	const advice = "set SIGNGUARD_CONSOLE_URL to the address that operators open, such as https://console.example.com"
	u, err := url.Parse(l.URL)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("the console doesn't know its own URL; " + advice)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	origin := u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	err = operatorkey.CheckOrigin(origin)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	rules := l.rules()
	rules.Origins = []string{origin}
	return newSite(c, rules, origin, strings.TrimRight(u.Path, "/")), nil
}
