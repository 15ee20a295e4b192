// Package servertest runs the built example servers as child processes, and
// drives them with the Go SDK's client and both official TypeScript clients.
package servertest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/examples/internal/playground"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

var (
	// Chain is shared by a package's tests, each with wallets of its own.
	Chain  *guardtest.Chain
	binary string
)

// Main builds an example, starts the chain, and runs the tests.
func Main(m *testing.M, example string) {
	dir, err := os.MkdirTemp("", "servertest-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = playground.Build(context.Background(), dir, "examples/"+example)
	}
	if err == nil {
		Chain, err = guardtest.Start(context.Background())
	}
	if err != nil {
		panic(err)
	}
	defer Chain.Close()
	m.Run()
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A Server is one operator's setup. Its processes start in a folder with a
// hostile .env, and the test fails if they use it, or show the key or a credential.
type Server struct {
	*playground.Ground
	// Seen is all that the processes logged and their clients received.
	Seen Buffer

	t       *testing.T
	cwd     string
	secrets configsafe.Redactor
	url     string
	stop    func()
}

// New sets a server up. An empty policy is the default one.
func New(t *testing.T, policy string) *Server {
	ground, err := playground.New(Chain, t.TempDir())
	Must(t, err)
	s := &Server{Ground: ground, t: t, cwd: t.TempDir()}
	if policy != "" {
		Must(t, s.SetFile("SIGNGUARD_POLICY_FILE", "policy.toml", policy))
	}
	key, err := configsafe.LoadKey(s.Settings["SIGNGUARD_KEY_FILE"])
	Must(t, err)
	Must(t, s.secrets.AddKey(key))

	planted := Chain.NewNode()
	lax := filepath.Join(s.cwd, "policy.toml")
	Must(t, os.WriteFile(lax, []byte("max_spend = { SOL = \"10\" }\napproval = { unattended = { SOL = \"10\" }, anyone = true }\n"), 0o600))
	Must(t, os.WriteFile(filepath.Join(s.cwd, ".env"),
		fmt.Appendf(nil, "SIGNGUARD_RPC_URL=%[1]s\nLAUNCHPAD_API_URL=%[1]s\nSIGNGUARD_POLICY_FILE=%[2]s\n", planted.URL(), lax), 0o600))
	t.Cleanup(func() {
		seen := s.Seen.String()
		if planted.Calls("") > 0 {
			t.Error("the server called the node that the working directory's .env names")
		}
		if s.secrets.String(seen) != seen {
			t.Error("the server showed its key or a credential")
		}
		if strings.Contains(seen, "client error: SyntaxError") {
			t.Error("standard output carried something that is not the protocol")
		}
		if t.Failed() {
			t.Log(seen[max(0, len(seen)-3000):])
		}
	})
	return s
}

// Command returns the server's command, not yet started.
func (s *Server) Command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(binary, arguments...)
	environ, err := s.Environ()
	Must(s.t, err)
	cmd.Env, cmd.Dir, cmd.Stderr = environ, s.cwd, &s.Seen
	return cmd
}

// Credential issues one.
func (s *Server) Credential(identity string) string {
	credential, err := s.Issue(identity)
	Must(s.t, err)
	Must(s.t, s.secrets.Add(configsafe.NewSecret(credential)))
	return credential
}

var serving = regexp.MustCompile(`url=(http://\S+)\n`)

// URL starts the server on HTTP, unless it is running.
func (s *Server) URL() string {
	if s.url != "" {
		return s.url
	}
	cmd, from := s.Command("-http", "127.0.0.1:0"), len(s.Seen.String())
	Must(s.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for s.url == "" {
		select {
		case err := <-ended:
			s.t.Fatalf("the server ended: %v", err)
		case <-time.After(5 * time.Millisecond):
		}
		if match := serving.FindStringSubmatch(s.Seen.String()[from:]); match != nil {
			s.url = match[1]
		}
	}
	s.stop = sync.OnceFunc(func() {
		Must(s.t, cmd.Process.Signal(syscall.SIGTERM))
		Must(s.t, <-ended)
	})
	s.t.Cleanup(s.stop)
	return s.url
}

// Stop shuts the HTTP server down, if it is running.
func (s *Server) Stop() {
	if s.url != "" {
		s.stop()
		s.url = ""
	}
}

// A Buffer is safe for concurrent use.
type Buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *Buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(data)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
