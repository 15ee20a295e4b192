//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/browsertest"
)

func TestTheConsoleIsSetUpAsTheManualSaysAndNeedsNoKey(t *testing.T) {
	b, h := browsertest.New(t), newHome(t, t.TempDir())
	noError(t, os.Remove(h.path("wallet.json")))
	url, stop := h.env().start(t, "signguard", "console", "--listen", "127.0.0.1:0")
	b.Open(url)
	b.Click("main", "Enrol it")
	b.Type("#name", "ann\r")
	h.edit("policy.toml", "#[approval.operators]", "[approval.operators]\n"+b.Await("#line", "ann = "))
	b.Click("main", "Sign in")
	b.Click("main", "Sign in with a passkey")
	b.Await(".said", "The policy in force doesn't list this key.")

	stop(os.Kill)
	h.env().start(t, "signguard", "console", "--listen", strings.Replace(url, "http://localhost", "127.0.0.1", 1))
	b.Click("main", "Sign in with a passkey")
	b.Await("main", "Nothing is waiting")
	b.Look("empty")
	b.Click("header", "Freeze")
	b.Click(".dialog", "Freeze now")
	b.Await(".banner", "Frozen.")
	h.env().run("", "audit", "--event", "frozen", "--long").want(t, 0, "operator ann")
}

func TestTheConsoleListensByTheSameRules(t *testing.T) {
	env := newHome(t, t.TempDir()).env()
	env.run("", "console").want(t, 2, "--listen is required")
	env.run("", "console", "--listen", "0.0.0.0:0").want(t, 2, "TLS")
	env.run("", "console", "--listen", "127.0.0.1:0", "--behind-tls-proxy").want(t, 2, "SIGNGUARD_CONSOLE_URL")
}
