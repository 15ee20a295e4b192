// Package edge holds what every listener shares, whatever protocol it speaks.
//
// A [Listener] never puts credentials on a network in the clear. A [Screen] admits only the policy's identities,
// each at its own rate. A [Pacer] keeps a flood of rejections out of the ledger. The [Gate] holds unattended
// spending back until the canary has passed.
package edge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
)

// The rate of one identity's requests.
const (
	requestsPerSecond = 50
	requestBurst      = 200
)

// Config is what a [Screen] needs. No field may be nil.
type Config struct {
	// Policy gives the one in force; see [Follow]. Only its identities are admitted, until their grants expire.
	Policy func() *signguard.Policy
	// IdentitiesFile is read for each request, so a revocation needs no restart.
	IdentitiesFile string
	// Gate is put in each request's context, where the guard finds it. See [Gate.WhyShut].
	Gate func(context.Context) string
	// Redactor learns each credential that is presented.
	Redactor *configsafe.Redactor
	// Logger must redact.
	Logger *slog.Logger
}

// A Screen judges HTTP requests by their heads. It is safe for concurrent use, and the listeners
// that share one share its rates.
type Screen struct {
	config       Config
	rates        sync.Map // a limiter for each identity that has been admitted
	fileWarnings rate.Sometimes
	learned      sync.Map // the hashes of the credentials that the redactor has been given
}

// NewScreen returns a screen. It reads no file; see [Screen.CheckSetup].
func NewScreen(c Config) *Screen {
	return &Screen{config: c, fileWarnings: rate.Sometimes{Interval: time.Minute}}
}

const howToIssue = "issue a credential for each caller; to see how, run: signguard identity --help"

// CheckSetup fails unless the identities file is sound, and its active credentials are all of the policy's identities.
func (s *Screen) CheckSetup() error {
	identities := s.config.Policy().Identities
	switch {
	case len(identities) == 0:
		return errors.New("HTTP needs identities, and the policy has none; add an [identities.NAME] for each caller")
	case s.config.IdentitiesFile == "":
		return errors.New("HTTP needs credentials; set SIGNGUARD_IDENTITIES_FILE to a new file's path, and " +
			howToIssue)
	}
	file, err := credentials.Read(s.config.IdentitiesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("identities file: %w; %s", err, howToIssue)
	}
	if err != nil {
		return fmt.Errorf("identities file: %w", err)
	}
	for _, e := range file.Credentials {
		_, isListed := identities[e.Identity]
		if e.Active(time.Now()) && !isListed {
			return fmt.Errorf("credential %s is for identity %s, which the policy doesn't list; "+
				"add the identity, or revoke the credential with: signguard identity revoke %[1]s", e.ID(), e.Identity)
		}
	}
	return nil
}

// A Rejection says why a request is turned away. It quotes nothing of the request.
type Rejection struct {
	Status int
	Reason string
	// Identity is empty unless the request had a valid credential.
	Identity string
}

// A RejectFunc answers a rejected request in its listener's own format, and records it. The headers
// that go with the status are set already.
type RejectFunc func(http.ResponseWriter, *http.Request, *Rejection)

// Middleware passes a request to next only if it meets l's rules, has a valid credential and is within its
// identity's rate. All others go to reject. Both get the very ResponseWriter that the middleware was given.
//
// Next can't read the credential. The request's context carries the identity as a [caller.Caller], so the guard
// holds whatever next asks of it to that identity's rights and to the gate.
func (s *Screen) Middleware(l Listener, next http.Handler, reject RejectFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		SetHeaders(w)
		identity, rejected := s.judge(l, w, r)
		if rejected != nil {
			reject(w, r, rejected)
			return
		}
		isProbe := r.Header.Values(evidence.ProbeHeader) != nil
		ctx := caller.With(r.Context(), caller.Caller{Identity: identity, Probe: isProbe, Gate: s.config.Gate})
		ctx = context.WithValue(ctx, recheckKey{}, func() bool { return s.identify(r) == identity })
		admitted := r.Clone(ctx)
		admitted.Header.Del("Authorization")
		next.ServeHTTP(w, admitted)
	})
}

// SetHeaders tells browsers and proxies neither to keep a response nor to guess its type.
func SetHeaders(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
}

type recheckKey struct{}

// StillAdmitted reports whether the credential of ctx's request is valid now. A long stream must keep asking.
// It is false for a context that did not come through [Screen.Middleware].
func StillAdmitted(ctx context.Context) bool {
	recheck, ok := ctx.Value(recheckKey{}).(func() bool)
	return ok && recheck()
}

// judge returns a request's identity, or else its rejection, whose headers it sets.
func (s *Screen) judge(l Listener, w http.ResponseWriter, r *http.Request) (string, *Rejection) {
	if err := l.Check(r); err != nil {
		return "", &Rejection{Status: http.StatusForbidden, Reason: err.Error()}
	}
	identity := s.identify(r)
	if identity == "" {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return "", &Rejection{Status: http.StatusUnauthorized, Reason: "a valid bearer credential is required"}
	}
	limiter, _ := s.rates.LoadOrStore(identity, rate.NewLimiter(requestsPerSecond, requestBurst))
	if !limiter.(*rate.Limiter).Allow() {
		w.Header().Set("Retry-After", "1")
		reason := fmt.Sprintf("more than %d requests a second; slow down", requestsPerSecond)
		return "", &Rejection{Status: http.StatusTooManyRequests, Reason: reason, Identity: identity}
	}
	return identity, nil
}

// identify returns the identity of a request's credential, or "" unless that is active and the policy lists it.
func (s *Screen) identify(r *http.Request) string {
	headers := r.Header.Values("Authorization")
	fields := strings.Fields(strings.Join(headers, " "))
	if len(headers) != 1 || len(fields) != 2 || !strings.EqualFold(fields[0], "Bearer") {
		return ""
	}
	credential := fields[1]
	file, err := credentials.Read(s.config.IdentitiesFile)
	if err != nil {
		s.fileWarnings.Do(func() {
			s.config.Logger.Error("the identities file can't be used, so nobody is admitted", "error", err)
		})
		return ""
	}
	entry, found := file.Find(credential)
	if !found {
		return ""
	}
	_, learned := s.learned.LoadOrStore(entry.SHA256, true)
	if !learned {
		// If the redactor is full, credentials.Mask still knows the shape.
		_ = s.config.Redactor.Add(configsafe.NewSecret(credential))
	}
	identity, isListed := s.config.Policy().Identities[entry.Identity]
	if !isListed || identity.HasExpired(time.Now()) || !entry.Active(time.Now()) {
		return ""
	}
	return entry.Identity
}
