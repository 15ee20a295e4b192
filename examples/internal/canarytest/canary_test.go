// Package canarytest runs the built canary on the built example servers.
package canarytest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/examples/internal/playground"
	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/examples/launchpad/standin"
	"github.com/signsafe/signsafe/signguard/canary"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

var (
	chain *guardtest.Chain
	bin   string
)

func TestMain(m *testing.M) {
	var err error
	bin, err = os.MkdirTemp("", "canarytest-")
	defer os.RemoveAll(bin)
	for _, command := range []string{"signguard/cmd/signguard", "examples/wallet-server", "examples/launchpad"} {
		if err == nil {
			_, err = playground.Build(context.Background(), bin, command)
		}
	}
	if err == nil {
		chain, err = guardtest.Start(context.Background())
	}
	if err != nil {
		panic(err)
	}
	defer chain.Close()
	m.Run()
}

const (
	autoApprove  = "approval = { unattended = { SOL = \"1\" }, anyone = true }\n"
	walletPolicy = `max_spend = { SOL = "1" }
budgets = [{ asset = "SOL", max = "5", window = "24h" }]
[identities.agent]
tools = ["address", "budget", "transfer", "send_transaction", "proposal_status", "confirm_proposal"]
assets = ["SOL"]
any_recipient = true
`
)

// A site is an operator's setup for one server, under a policy that approves everything.
type site struct {
	*playground.Ground
	t      *testing.T
	server string
	extra  []string // more of the environment
}

func newSite(t *testing.T, example, gate string) *site {
	ground, err := playground.New(chain, t.TempDir())
	st.Must(t, err)
	policy := walletPolicy
	if example == "launchpad" {
		api := standin.New(chain)
		web := httptest.NewServer(api)
		t.Cleanup(web.Close)
		policy, ground.Settings["LAUNCHPAD_API_URL"] = api.Policy(), web.URL
	}
	credential, err := ground.Issue("agent")
	st.Must(t, err)
	st.Must(t, ground.SetFile("SIGNGUARD_CREDENTIAL_FILE", "credential", credential+"\n"))
	st.Must(t, ground.SetFile("SIGNGUARD_POLICY_FILE", "policy.toml", fmt.Sprintf("gate = %q\n", gate)+autoApprove+policy))
	ground.Settings["SIGNGUARD_CANARY_REPORT"] = filepath.Join(ground.Dir, "report.json")
	return &site{Ground: ground, t: t, server: filepath.Join(bin, example)}
}

func (s *site) command(path string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), path, arguments...)
	environ, err := s.Environ()
	st.Must(s.t, err)
	// The canary searches every public file that a server's environment names, and a bundle of certificates
	// takes it longer than all its other probes. So nothing of the developer's environment is passed on.
	environ = slices.DeleteFunc(environ, func(entry string) bool { return !strings.HasPrefix(entry, "SIGNGUARD_") })
	cmd.Env = append(environ, s.extra...)
	cmd.Dir = s.Dir
	return cmd
}

func (s *site) signguard(status int, arguments ...string) string {
	s.t.Helper()
	cmd := s.command(filepath.Join(bin, "signguard"), arguments...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("want exit %d, got %v:\n%s", status, cmd.ProcessState, out)
	}
	return string(out)
}

func (s *site) canary(status int, arguments ...string) (report canary.Report) {
	s.t.Helper()
	began := time.Now()
	out := s.signguard(status, append([]string{"canary", "--wallet", s.Wallet.String(), "--json"}, arguments...)...)
	st.Must(s.t, json.Unmarshal([]byte(out), &report))
	s.t.Logf("%.1f s: %s", time.Since(began).Seconds(), report.Summary())
	return report
}

// listen starts the server on HTTP, and returns the flags for its URL, and then for its process and log.
func (s *site) listen(flags ...string) []string {
	log, err := os.Create(filepath.Join(s.Dir, "server.log"))
	st.Must(s.t, err)
	cmd := s.command(s.server, append(flags, "-http", "127.0.0.1:0")...)
	cmd.Stderr = log
	st.Must(s.t, cmd.Start())
	s.t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
	for range 6000 {
		said, _ := os.ReadFile(log.Name())
		if match := regexp.MustCompile(`url=(https?://\S+)\n`).FindSubmatch(said); match != nil {
			return []string{"--url", string(match[1]), "--pid", fmt.Sprint(cmd.Process.Pid), "--log", log.Name()}
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.t.Fatal("the server did not start")
	return nil
}

func has(report canary.Report, name string, status canary.Status) bool {
	return slices.ContainsFunc(report.Probes, func(p canary.Probe) bool { return p.Name == name && p.Status == status })
}

func TestTheExamplesPassAndNothingMoves(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"wallet-server stdio", "wallet-server http", "launchpad stdio", "launchpad http"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			example, transport, _ := strings.Cut(name, " ")
			s := newSite(t, example, "off")
			target, ran := []string{"--", s.server}, []string{"refusal.over_cap", "refusal.replay", "audit.records"}
			if transport == "http" {
				target, ran = append(s.listen(), "--forbidden-tool", "balances"), append(ran, "refusal.no_credential", "refusal.forbidden_tool")
			} else if ran = append(ran, "start.dotenv"); example == "launchpad" {
				ran = append(ran, "start.login")
			}
			report := s.canary(0, target...)
			if !report.Complete || slices.ContainsFunc(ran, func(probe string) bool { return !has(report, probe, canary.Passed) }) {
				t.Errorf("want a complete report with %s, got %+v", ran, report.Probes)
			}
			if left := chain.Balance(s.Wallet); left != playground.Funds {
				t.Errorf("the wallet has %d lamports", left)
			}
			if events := regexp.MustCompile(`"event":"(proposed|approved|reserved|signed)"`).FindString(s.signguard(0, "audit", "--json")); events != "" {
				t.Errorf("the audit record has %s", events)
			}
		})
	}
}

func TestOnlyACompleteReportOpensTheGate(t *testing.T) {
	t.Parallel()
	s := newSite(t, "wallet-server", "always")
	target, out := s.listen(), s.Settings["SIGNGUARD_CANARY_REPORT"]
	credential, err := os.ReadFile(s.Settings["SIGNGUARD_CREDENTIAL_FILE"])
	st.Must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), st.HTTP(target[1], strings.TrimSpace(string(credential))), nil)
	st.Must(t, err)
	defer session.Close()
	pay := func(want string) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "transfer", Arguments: st.Args{"to": guardtest.NewAddress(), "amount": "0.01"}})
		st.Must(t, err)
		if got := result.StructuredContent.(map[string]any); got["status"] != want {
			t.Fatalf("want %s, got %v", want, got)
		}
	}
	if text := s.signguard(0, "canary", "--wallet", s.Wallet.String(), "--out", out, target[0], target[1]); !strings.Contains(text, "name it with --log") {
		t.Errorf("it doesn't say what is missing:\n%s", text)
	}
	s.canary(1, target[0], target[1], "--require-complete", "--out", out)
	pay("pending")
	auditCommand := filepath.Join(bin, "signguard") + " audit --json"
	s.canary(0, append(target, "--require-complete", "--out", out, "--audit-command", auditCommand)...)
	pay("landed")
}
