package console_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console"
)

const secret = "k7Qx9mZ2vB4nR8tW"

// A leaky ledger, once it fails, quotes its password.
type leaky struct {
	signguard.Ledger
	fails atomic.Bool
}

func (l *leaky) View(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	if l.fails.Load() {
		return errors.New("the password " + secret + " was refused")
	}
	return l.Ledger.View(ctx, fn)
}

func TestNoSecretReachesAPageOrTheLog(t *testing.T) {
	t.Parallel()
	o, redactor := newOffice(t), new(configsafe.Redactor)
	noError(t, redactor.Add(configsafe.NewSecret(secret)))
	identities := filepath.Join(t.TempDir(), secret)
	noError(t, os.WriteFile(identities, []byte("broken"), 0o600))
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	store := &leaky{Ledger: o.ledger}
	c := must(console.New(t.Context(), console.Config{
		Ledger: store, Policy: o.Policy, IdentitiesFile: identities, Redactor: redactor,
		Logger: slog.New(slog.NewTextHandler(log, nil)),
	}))
	defer c.Close()
	ann := &client{t: t, handler: must(c.Handler(console.Listen{URL: origin})), key: o.ann}
	ann.signIn().want(http.StatusOK)
	ann.get("/limits").want(http.StatusOK, "The credentials can't be listed").without(secret)

	credential, _, err := new(credentials.File).Issue("agent", time.Now(), 0)
	noError(t, errors.Join(err, o.admin.Freeze(t.Context(), "bob", "someone posted "+credential)))
	ann.get("/").want(http.StatusOK, "someone posted").without(credential)

	store.fails.Store(true)
	ann.get("/").want(http.StatusServiceUnavailable, "was refused").without(secret)
	ann.submit("/activity/check", "").want(http.StatusSeeOther)
	store.fails.Store(false)
	ann.get("/activity").want(http.StatusOK, "could not be checked").without(secret)
	logged := string(must(os.ReadFile(log.Name())))
	equal(t, "logged", strings.Contains(logged, "the password [redacted] was refused"), true)
}

func TestOpenMasksItsErrors(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "policy.toml")
	noError(t, os.WriteFile(path, []byte(secret+" = 1"), 0o600))
	settings := must(configsafe.Load(configsafe.Options{WithoutKey: true, Stderr: io.Discard, Environ: []string{
		"SIGNGUARD_POLICY_FILE=" + path, "SIGNGUARD_RPC_URL=https://node.example.com/?api-key=" + secret,
	}}))
	_, err := console.Open(t.Context(), settings, quiet)
	equal(t, "masked", err != nil && strings.Contains(err.Error(), "[redacted]"), true)
}
