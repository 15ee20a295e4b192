package servicetest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/signsafe/signsafe/examples/internal/playground"
	"github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/internal/npmcache"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const (
	manual     = "../../../docs/service.md"
	npmPackage = "../../../signguard/service/npm"
	example    = "../../typescript-server"
)

var (
	command string
	must    = servertest.Must
)

func TestMain(m *testing.M) {
	if runtime.GOOS == "windows" {
		return // these tests use signals, symbolic links and a shell
	}
	dir, err := os.MkdirTemp("", "servicetest-")
	if err == nil {
		defer os.RemoveAll(dir)
		command, err = playground.Build(context.Background(), dir, "signguard/cmd/signguard")
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

const policy = `
max_spend = { SOL = "1", USDC = "1" }
budgets = [{ asset = "SOL", max = "5", window = "24h" }]
floors = "possible"
programs = [{ id = "Re1ay11111111111111111111111111111111111111" }]
%s

[approval]
unattended = { SOL = "0.1", USDC = "1" }
anyone = true
operators = { ann = "%s" }

`

// A site is an operator's setup, with the manual's identity.
type site struct {
	*playground.Ground
	t                    *testing.T
	usdc                 guardtest.Mint
	url, credential, log string
}

func newSite(t *testing.T, morePolicy string) *site {
	chain := guardtest.New(t)
	ground, err := playground.New(chain, t.TempDir())
	must(t, err)
	s := &site{Ground: ground, t: t, usdc: chain.NewMint(guardtest.MintOptions{Address: devnetUSDC, Decimals: 6})}
	s.credential = filepath.Join(s.Dir, "trader.credential")
	s.log = filepath.Join(s.Dir, "service.log")
	operator := chain.NewWallet(1e9)
	text := fmt.Sprintf(policy, morePolicy, operator.PublicKey()) + blockOf(t, "toml", "identities")
	must(t, s.SetFile("SIGNGUARD_POLICY_FILE", "policy.toml", text))
	must(t, s.SetFile("SIGNGUARD_APPROVER_KEY_FILE", "operator.key", operator.String()))
	s.Settings["SIGNGUARD_IDENTITIES_FILE"] = filepath.Join(s.Dir, "identities.json")
	s.Settings["SIGNGUARD_CANARY_REPORT"] = filepath.Join(s.Dir, "canary.json")
	run(t, s.signguard("identity", "issue", "trader", "--out", s.credential))
	return s
}

func (s *site) signguard(arguments ...string) *exec.Cmd {
	cmd := exec.Command(command, arguments...)
	environ, err := s.Environ()
	must(s.t, err)
	cmd.Env = environ
	return cmd
}

var serving = regexp.MustCompile(`url=(\S+)\n`)

// serve starts the service, and returns its process id.
func (s *site) serve(arguments ...string) int {
	log, err := os.Create(s.log)
	must(s.t, err)
	defer log.Close()
	cmd := s.signguard(append([]string{"serve"}, arguments...)...)
	cmd.Stderr = log
	must(s.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for s.url == "" {
		select {
		case err := <-ended:
			s.t.Fatalf("the service ended: %v\n%s", err, read(s.t, s.log))
		case <-time.After(10 * time.Millisecond):
		}
		if match := serving.FindStringSubmatch(read(s.t, s.log)); match != nil {
			s.url = match[1]
		}
	}
	s.t.Cleanup(func() {
		must(s.t, cmd.Process.Signal(syscall.SIGTERM))
		must(s.t, <-ended)
	})
	return cmd.Process.Pid
}

// client returns a command whose environment has the service's address and a credential, and no setting of the guard's.
func (s *site) client(program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "RPC_URL=" + s.Chain.URL(),
		"SIGNSAFE_URL=" + s.url, "SIGNSAFE_CREDENTIAL_FILE=" + s.credential,
	}
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func runIn(t *testing.T, dir, program string, arguments ...string) string {
	t.Helper()
	cmd := exec.Command(program, arguments...)
	cmd.Dir = dir
	return run(t, cmd)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// blockOf returns the manual's block of code, in that language, that has a word.
func blockOf(t *testing.T, language, word string) string {
	blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, manual), -1)
	i := slices.IndexFunc(blocks, func(match []string) bool { return strings.Contains(match[1], word) })
	if i < 0 {
		t.Fatalf("the manual has no %s with %s", language, word)
	}
	return blocks[i][1]
}

// newProject returns a directory with some of a project's files, and our package installed from its archive.
// Node finds the project's other packages one directory up, where they are linked from the user's cache.
func newProject(t *testing.T, source string, files ...string) string {
	root := t.TempDir()
	must(t, os.Symlink(filepath.Join(packagesOf(t, source), "node_modules"), filepath.Join(root, "node_modules")))
	dir := filepath.Join(root, "project")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o600))
	for _, name := range files {
		content := read(t, filepath.Join(source, name))
		must(t, os.WriteFile(filepath.Join(dir, filepath.Base(name)), []byte(content), 0o600))
	}
	ours, err := filepath.Abs(npmPackage)
	must(t, err)
	archive, err := npmcache.Pack(t.Context(), root, ours)
	must(t, err)
	runIn(t, dir, "npm", "install", "--offline", "--legacy-peer-deps", "--ignore-scripts", "--no-audit", archive)
	return dir
}

// packagesOf installs, once, all that a project pins but our own package.
func packagesOf(t *testing.T, source string) string {
	var manifest struct {
		Dependencies    map[string]string `json:"dependencies,omitempty"`
		DevDependencies map[string]string `json:"devDependencies,omitempty"`
	}
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(source, "package.json"))), &manifest))
	delete(manifest.Dependencies, "signsafe")
	lock := []byte(read(t, filepath.Join(source, "package-lock.json")))
	dir, err := npmcache.Entry(fmt.Sprintf("service-clients-%.6x", sha256.Sum256(lock)), func(dir string) error {
		encoded, err := json.Marshal(manifest)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "package.json"), encoded, 0o600))
		must(t, os.WriteFile(filepath.Join(dir, "package-lock.json"), lock, 0o600))
		runIn(t, dir, "npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
		return nil
	})
	must(t, err)
	return dir
}
