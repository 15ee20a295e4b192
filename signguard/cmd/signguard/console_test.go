//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/browsertest"
)

// startConsole runs the built command until stop is called, and returns the URL that it prints.
func (env shell) startConsole(t *testing.T, address string) (url string, stop func()) {
	cmd := exec.Command(installed(t, "signguard"), "console", "--listen", address)
	cmd.Env = env
	log, err := cmd.StderrPipe()
	noError(t, err)
	noError(t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(stop)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, url, serves := strings.Cut(lines.Text(), "url="); serves {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return url, stop
		}
		t.Log(lines.Text())
	}
	t.Fatal("the console ended")
	return "", nil
}

func TestTheConsoleIsSetUpAsTheManualSaysAndNeedsNoKey(t *testing.T) {
	b, h := browsertest.New(t), newHome(t, t.TempDir())
	noError(t, os.Remove(h.path("wallet.json")))
	url, stop := h.env().startConsole(t, "127.0.0.1:0")
	b.Open(url)
	b.Click("main", "Enrol it")
	b.Type("#name", "ann\r")
	h.edit("policy.toml", "#[approval.operators]", "[approval.operators]\n"+b.Await("#line", "ann = "))
	b.Click("main", "Sign in")
	b.Click("main", "Sign in with a passkey")
	b.Await(".said", "The policy in force doesn't list this key.")

	stop()
	h.env().startConsole(t, strings.Replace(url, "http://localhost", "127.0.0.1", 1))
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
