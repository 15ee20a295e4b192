package servicetest

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// The service has HTTPS on loopback here, from the manual's own command.
func TestTheRealLibrariesUseThePackage(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	makeCertificate, _, _ := strings.Cut(blockOf(t, "sh", "openssl"), "signguard serve")
	runIn(t, s.Dir, "sh", "-c", makeCertificate)
	certificate := filepath.Join(s.Dir, "tls.crt")
	s.serve("--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", filepath.Join(s.Dir, "tls.key"))

	approve, err := json.Marshal([]string{command, "approve", "--yes", "--env-file", filepath.Join(s.Dir, "server.env")})
	must(t, err)
	node := s.client("node", "libraries.js")
	node.Dir = newProject(t, npmPackage, "test/libraries.js")
	node.Env = append(node.Env, "NODE_EXTRA_CA_CERTS="+certificate, "APPROVE="+string(approve))
	if out := run(t, node); !strings.Contains(out, " pass 10") {
		t.Errorf("not all of the script's tests ran:\n%s", out)
	}
}

// pay sends SOL with the manual's Python, and returns the result's status.
func (s *site) pay(to solana.PublicKey, lamports uint64) string {
	recipe := blockOf(s.t, "python", "urllib")
	if lines := strings.Count(recipe, "\n"); lines > 10 {
		s.t.Errorf("the recipe has %d lines", lines)
	}
	tx := s.Chain.NewTransaction(s.Wallet, guardtest.Transfer(s.Wallet, to, lamports))
	const call = `import sys; print(guard("send", transaction=sys.argv[1], spend={"SOL": "0.05"})["status"])`
	python := cmp.Or(os.Getenv("SIGNSAFE_PYTHON"), "python3")
	return strings.TrimSpace(run(s.t, s.client(python, "-c", recipe+call, tx.MustToBase64())))
}

func TestThePythonRecipePaysOnceTheCanaryHasOpenedTheGate(t *testing.T) {
	t.Parallel()
	s := newSite(t, `gate = "always"`)
	s.serve("--listen", "127.0.0.1:0")
	to := guardtest.NewAddress()
	if status := s.pay(to, 4e7); status != "pending" {
		t.Errorf("with the gate shut, a payment is %s", status)
	}
	advice, _ := s.signguard("doctor").CombinedOutput()
	if !strings.Contains(string(advice), "--url SERVICE_URL") || !strings.Contains(read(t, s.log), "--url SERVICE_URL") {
		t.Errorf("doctor or the log doesn't say how to test a service:\n%s", advice)
	}

	t.Log(s.canary())
	if status := s.pay(to, 5e7); status != "landed" {
		t.Errorf("with the gate open, a payment is %s", status)
	}
	if status := s.pay(to, 6e7); status != "refused" {
		t.Errorf("a payment over its intent is %s", status)
	}
	if paid := s.Chain.Balance(to); paid != 5e7 {
		t.Errorf("%d lamports were paid", paid)
	}
}

func (s *site) canary(more ...string) string {
	return run(s.t, s.signguard(append([]string{
		"canary", "--require-complete", "--wallet", s.Wallet.String(), "--url", s.url, "--log", s.log,
		"--credential-file", s.credential, "--out", s.Settings["SIGNGUARD_CANARY_REPORT"],
	}, more...)...))
}

func TestTheCanaryProbesAUnixSocket(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	pid := s.serve("--listen", "unix:"+filepath.Join(shortDir(t), "socket"))
	s.canary("--pid", strconv.Itoa(pid))
}

// shortDir leaves room within the length that a socket's path may have.
func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
