package console_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/operatorkey/keytest"
	"github.com/signsafe/signsafe/signguard/console"
	"github.com/signsafe/signsafe/signguard/operator"
)

func TestWritingThePolicyFileMakesNobodyAnOperator(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		noError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	list := func(clients ...*client) string {
		text := "[approval.operators]\n"
		for i, c := range clients {
			text += fmt.Sprintf("operator%d = %q\n", i, c.key.String())
		}
		return write("policy.toml", text)
	}
	ann, cy := &client{t: t, key: keytest.New(origin)}, &client{t: t, key: keytest.New(origin)}
	environ := []string{
		"SIGNGUARD_POLICY_FILE=" + list(ann), "SIGNGUARD_LEDGER=" + filepath.Join(dir, "ledger.db"),
		"SIGNGUARD_RPC_URL=" + chain.URL(), "SIGNGUARD_KEY_FILE=" + write("key", chain.NewWallet(sol).String()),
	}
	startServer := func() *operator.Setup {
		return must(operator.Open(t.Context(), operator.Options{Environ: environ, Stderr: io.Discard}))
	}
	server := startServer()
	defer func() { _ = server.Close() }()
	settings := must(configsafe.Load(configsafe.Options{Environ: environ[:2], WithoutKey: true, Stderr: io.Discard}))
	c := must(console.Open(t.Context(), settings, quiet))
	defer c.Close()
	ann.handler = must(c.Handler(console.Listen{URL: origin}))
	cy.handler = ann.handler
	ann.signIn().want(http.StatusOK)

	list(ann, cy)
	ann.eventually("/overview", "That waits for signguard policy --accept")
	time.Sleep(time.Second) // after which the console has seen the file too
	cy.signIn().want(http.StatusForbidden)
	write("policy.toml", "[approval")
	ann.eventually("/overview", "Its policy file can't be used")

	list(ann, cy)
	noError(t, server.Close())
	server = startServer()
	ann.eventually("/limits", "operator1 has a passkey")
	time.Sleep(time.Second)
	cy.signIn().want(http.StatusOK)
	list(ann)
	cy.eventually("/", "Sign in with a passkey")
	ann.get("/").want(http.StatusOK)
}
