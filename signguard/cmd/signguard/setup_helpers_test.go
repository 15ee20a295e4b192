//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	noError(t, err)
	return string(data)
}

// installDir holds signguard and wallet-server, as go install would leave them.
var installDir = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(scratch, "bin")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/", ".", "../../../examples/wallet-server")
	out, err := build.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return dir, nil
})

func installed(t testing.TB, name string) string {
	dir, err := installDir()
	noError(t, err)
	return filepath.Join(dir, name)
}

// paste runs a line in a new terminal, which has only the given variables.
func (env shell) paste(t testing.TB, stdin, line string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.Env = append([]string{"PATH=" + installed(t, ""), "HOME=" + t.TempDir()}, env...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.TempDir(), strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// printed returns the command of that name that the output gives after a colon, or on a line of its own.
func (r result) printed(t testing.TB, name string) string {
	t.Helper()
	pattern := regexp.MustCompile(`(?m)(?:run: |with: |^ +)((?:SIGNGUARD_.* )?\S*signguard\S* ` + name + `\b.*)$`)
	match := pattern.FindStringSubmatch(r.stdout + r.stderr)
	if match == nil {
		t.Fatalf("there is no command %s in %s", name, r)
	}
	return match[1]
}

// awkwardDir returns a path that doesn't exist yet, and that a shell would misread.
func awkwardDir(t testing.TB) string {
	return filepath.Join(t.TempDir(), "Ann's (new) wallet; #1 & é")
}

// A home is what init wrote, with a funded wallet.
type home struct {
	t      *testing.T
	dir    string
	wallet solana.PublicKey
	output result
}

func newHome(t *testing.T, dir string, flags ...string) *home {
	h := &home{t: t, dir: dir}
	h.output = shell{}.run("", append([]string{"init", "--dir", dir, "--rpc", chain.URL()}, flags...)...).want(t, 0)
	key, err := configsafe.LoadKey(h.path("wallet.json"))
	noError(t, err)
	h.wallet = key.Address()
	chain.Fund(h.wallet, oneSOL)
	return h
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

func (h *home) env() shell { return shell{"SIGNGUARD_ENV_FILE=" + h.path("signguard.env")} }

func (h *home) edit(name string, oldAndNew ...string) {
	edited := strings.NewReplacer(oldAndNew...).Replace(contentOf(h.t, h.path(name)))
	noError(h.t, os.WriteFile(h.path(name), []byte(edited), 0o600))
}

// A walletClient is the MCP client of a running wallet-server.
type walletClient struct {
	*mcp.ClientSession
	t *testing.T
}

// agreeing is a client whose user approves every form.
var agreeing = &mcp.ClientOptions{
	ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
	},
}

func (env shell) serve(t *testing.T, program string, options *mcp.ClientOptions) walletClient {
	t.Helper()
	cmd := exec.Command(program)
	cmd.Env, cmd.Dir = env, t.TempDir()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
	noError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return walletClient{session, t}
}

func (c walletClient) call(status, tool string, arguments map[string]any) (r mcpguard.Result) {
	c.t.Helper()
	answer, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	noError(c.t, err)
	encoded, _ := json.Marshal(answer.StructuredContent)
	noError(c.t, json.Unmarshal(encoded, &r))
	if string(r.Status) != status {
		c.t.Fatalf("want %s, got %s", status, encoded)
	}
	return r
}

func (c walletClient) pay(status string, to solana.PublicKey) mcpguard.Result {
	c.t.Helper()
	return c.call(status, "transfer", map[string]any{"to": to.String(), "amount": "0.01"})
}

// start runs a built program until stop is called or the test ends, and returns the URL that it logs.
func (env shell) start(t *testing.T, program string, args ...string) (url string, stop func(os.Signal)) {
	cmd := exec.Command(installed(t, program), args...)
	cmd.Env = env
	log, err := cmd.StderrPipe()
	noError(t, err)
	noError(t, cmd.Start())
	stop = func(signal os.Signal) {
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
	}
	t.Cleanup(func() { stop(syscall.SIGTERM) })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, url, serves := strings.Cut(lines.Text(), "url="); serves {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return url, stop
		}
		t.Log(lines.Text())
	}
	t.Fatal(program, "ended")
	return "", nil
}
