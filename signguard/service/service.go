// Package service puts a guard behind HTTP, for a server in another language. That server's process never holds
// the key. openapi.json describes the routes, and "signguard serve" is this package with the operator's settings.
//
// Every caller is one of the policy's identities, and none is the host. No route signs what the guard would not.
package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/internal/watch"
)

// Options adjust a [Service]. Only IdentitiesFile is required.
type Options struct {
	// IdentitiesFile holds the hashes of the callers' credentials. It is read for each request.
	IdentitiesFile string
	// CanaryReport is the report that opens the gate; see [signguard.GateMode].
	CanaryReport string
	// Settings are those that the guard was built from. They give the console's URL, and the log's commands name them.
	Settings *configsafe.Config
	// Logger gets warnings and panics, redacted. Nil writes to standard error.
	Logger *slog.Logger
	// Wait is the longest that a request takes. Then what it has sent is reported as unknown. Zero is 50 seconds.
	Wait time.Duration
}

// Listen says where a [Service] meets its callers.
type Listen struct {
	// Address is a host and a port, or "unix:" and a socket's absolute path. A bare ":8403" means loopback.
	// Any other host needs Hosts, and TLS or BehindTLSProxy.
	Address string
	// CertFile and KeyFile are the absolute paths of a TLS certificate and its key, in PEM.
	CertFile, KeyFile string
	// BehindTLSProxy states that a proxy provides TLS, and that nobody else can reach the address.
	BehindTLSProxy bool
	// Hosts lists the names, with no port, that callers may use besides loopback ones.
	Hosts []string
	// Origins lists the values that an Origin header may have. Callers that are not browsers send none.
	Origins []string
}

// A Service joins HTTP callers to a guard. It is safe for concurrent use.
type Service struct {
	guard    *signguard.Guard
	wait     time.Duration
	settings *configsafe.Config
	logger   *slog.Logger
	gate     *edge.Gate
	screen   *edge.Screen
	watcher  *watch.Watcher
	accounts sync.Map // of *account, by identity
	// bodyTime is how long a request's body may take to arrive.
	bodyTime time.Duration
}

// New fails unless the identities file is sound, and names only the policy's identities.
func New(ctx context.Context, guard *signguard.Guard, options Options) (*Service, error) {
	if guard == nil || options.Wait < 0 {
		return nil, errors.New("the service needs a guard, and a Wait that is not negative")
	}
	redactor := guard.Redactor()
	plain := cmp.Or(options.Logger, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	s := &Service{
		guard: guard, settings: options.Settings, wait: cmp.Or(options.Wait, 50*time.Second), bodyTime: 5 * time.Second,
		logger: slog.New(redactor.Handler(plain.Handler())), watcher: watch.New(guard),
	}
	commands := cmdline.Writer{Config: options.Settings, ForService: true}
	s.screen = edge.NewScreen(edge.Config{
		Policy: edge.Follow(guard), IdentitiesFile: options.IdentitiesFile,
		Gate: func(ctx context.Context) string { return s.gate.WhyShut(ctx) }, Redactor: redactor, Logger: s.logger,
	})
	err := errors.Join(edge.CheckPolicyNames(redactor, guard.Policy()), s.screen.CheckSetup())
	if err == nil {
		s.gate, err = edge.NewGate(ctx, guard, options.CanaryReport, commands, s.logger)
	}
	if err != nil {
		return nil, redactor.Error(commands.Error(err))
	}
	return s, nil
}

// Serve serves until ctx ends, and lets the requests in flight finish.
func (s *Service) Serve(ctx context.Context, l Listen) error {
	listener, url, err := edge.Listener(l).Open()
	if err != nil {
		return s.guard.Redactor().Error(err)
	}
	s.logger.InfoContext(ctx, "serving the signing service", "wallet", s.guard.Wallet().String(), "url", url)
	return edge.Serve(ctx, listener, s.Handler(ctx, l), s.logger, s.wait+5*time.Second)
}

// Handler returns what [Service.Serve] serves, for a server of your own. Of l it uses BehindTLSProxy, Hosts and
// Origins. When ctx ends it answers the long polls, which would keep that server from shutting down.
func (s *Service) Handler(ctx context.Context, l Listen) http.Handler {
	newVisit := func(w http.ResponseWriter, r *http.Request, identity string) *visit {
		return &visit{Service: s, w: w, r: r, identity: identity, lifetime: ctx}
	}
	admitted := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		newVisit(w, r, identityOf(r)).serve()
	})
	rejected := func(w http.ResponseWriter, r *http.Request, why *edge.Rejection) {
		newVisit(w, r, why.Identity).reject(why.Status, why.Reason)
	}
	screened := s.screen.Middleware(edge.Listener(l), admitted, rejected)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server reads what is left of a body that nobody wanted, so the limit is set for every request.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.bodyTime))
		if watch.Asks(r, healthPath) {
			newVisit(w, r, "").health()
			return
		}
		if watch.Asks(r, watch.ReadyPath) {
			newVisit(w, r, "").noteProbe("readiness")
			s.watcher.ServeReady(w, r)
			return
		}
		screened.ServeHTTP(w, withVaultToken(r))
	})
}
