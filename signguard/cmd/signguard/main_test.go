package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

var (
	chain   *guardtest.Chain
	scratch string
)

func TestMain(m *testing.M) {
	var err error
	if chain, err = guardtest.Start(context.Background()); err == nil {
		defer chain.Close()
		scratch, err = os.MkdirTemp("", "signguard")
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

type result struct {
	status         int
	stdout, stderr string
}

func (r result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.status, r.stdout, r.stderr) }

// want checks the status, and that each text is in the output.
func (r result) want(t testing.TB, status int, texts ...string) result {
	t.Helper()
	if r.status != status {
		t.Fatalf("want exit %d, got %s", status, r)
	}
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			t.Errorf("want %q, got %s", text, r)
		}
	}
	return r
}

func (r result) without(t testing.TB, texts ...string) result {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout+r.stderr, text) {
			t.Errorf("found %q in %s", text, r)
		}
	}
	return r
}

// A shell is an environment to run commands in.
type shell []string

// run runs a command in this process.
func (env shell) run(stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	status := run(context.Background(), args, &cli{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr, environ: append([]string{}, env...)})
	return result{status, stdout.String(), stderr.String()}
}

var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "signguard.exe")
	out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, ".").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// exec runs the built program, in a folder whose .env must not be used.
func (env shell) exec(t testing.TB, stdin string, args ...string) result {
	t.Helper()
	path, err := binary()
	if err == nil {
		err = os.WriteFile(filepath.Join(scratch, ".env"), []byte("SIGNGUARD_CLUSTER=mainnet\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = scratch, append([]string{}, env...), strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func write(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func payment(from, to solana.PublicKey, lamports uint64) *solana.Transaction {
	return chain.NewTransaction(from, guardtest.Transfer(from, to, lamports))
}

func TestHelp(t *testing.T) {
	for _, cmd := range commands {
		for _, args := range [][]string{{cmd.name, "--help"}, {"help", cmd.name}, {"--help"}} {
			if r := (shell{}).run("", args...).want(t, 0, cmd.summary); r.stderr != "" {
				t.Errorf("%v wrote to stderr: %s", args, r)
			}
		}
	}
	shell{}.run("").want(t, 2, "Usage")
	shell{}.run("", "chek").want(t, 2, "did you mean check?")
	shell{}.exec(t, "", "--version").want(t, 0, "signguard ")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsAnError(t *testing.T) {
	var stderr strings.Builder
	if status := run(t.Context(), []string{"version"}, &cli{stdout: fullDisk{}, stderr: &stderr}); status != 2 {
		t.Errorf("exit %d: %s", status, &stderr)
	}
}

func TestCheckMessage(t *testing.T) {
	wallet := chain.NewWallet(1e9).PublicKey()
	drain, err := payment(wallet, guardtest.NewAddress(), 1).Message.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	signIn := fmt.Sprintf("example.com wants you to sign in with your Solana account:\n%s\n\nChain ID: mainnet\nNonce: abcdef123456", wallet)
	form := func(domain string, more ...string) []string {
		return append([]string{"check-message", "-", "--domain", domain, "--wallet", wallet.String()}, more...)
	}
	sh := shell{}
	sh.exec(t, "", "check-message", write(t, string(drain))).want(t, 1, "message_is_transaction")
	sh.run("héllo\n", "check-message", "-").want(t, 0, "ALLOWED")
	sh.run("a\x1b[2J", "check-message", "--json", "-").want(t, 1, `"message_not_text"`).without(t, "\x1b")
	sh.run(strings.Repeat("a", 1<<20), "check-message", "-").want(t, 1, "limit is 8192")
	sh.run(signIn, form("example.com", "--nonce", "abcdef123456")...).want(t, 0)
	sh.run("\ufeff"+signIn, form("example.com")...).want(t, 1)
	sh.run(signIn, form("example.org")...).want(t, 1, "message_mismatch")
	sh.run(signIn, form("example.com", "--cluster", "devnet")...).want(t, 1, "message_mismatch")
	sh.run(signIn, form("https://example.com")...).want(t, 2, "not a URL")
	sh.run(signIn, "check-message", "--domain", "example.com", "-").want(t, 2, "both --domain and --wallet")
}
