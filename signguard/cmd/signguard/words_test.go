//go:build unix

package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A transcript is what commands printed, less what changes from run to run.
type transcript struct {
	*home
	text strings.Builder
}

var changing = []struct {
	pattern *regexp.Regexp
	with    string
}{
	// Previews have golden files of their own.
	{regexp.MustCompile(`(?s)(Proposal  \w+\n).*?(\nApproval  )`), "${1}(the preview)$2"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`), "TIME"},
	{regexp.MustCompile(`\(in \d+ minutes[^)]*\)`), "(in N minutes)"},
	{regexp.MustCompile(`\b[0-9a-f]{64}\b`), "HASH"},
	{regexp.MustCompile(`\b[0-9a-f]{12}\b`), "SHORT_HASH__"},
	{regexp.MustCompile(`\b[1-9A-HJ-NP-Za-km-z]{80,88}\b`), "SIGNATURE"},
	{regexp.MustCompile(`\b[1-9A-HJ-NP-Za-km-z]{42,44}\b`), "ADDRESS"},
	{regexp.MustCompile(`(Why       |records: ).*[^)\n]`), "${1}…"},
}

func (s *transcript) note(args []string, r result) {
	fmt.Fprintf(&s.text, "$ signguard %s\n%s%s(exit %d)\n\n", strings.Join(args, " "), r.stdout, r.stderr, r.status)
}

func (s *transcript) run(stdin string, args ...string) { s.note(args, s.env().run(stdin, args...)) }

func (s *transcript) check(name string) {
	text := strings.NewReplacer(s.dir, "/DIR", installed(s.t, ""), "/BIN").Replace(s.text.String())
	for _, c := range changing {
		text = c.pattern.ReplaceAllString(text, c.with)
	}
	golden.Check(s.t, name, text)
}

func newTranscript(t *testing.T, flags ...string) *transcript {
	t.Setenv("PATH", installed(t, ""))
	return &transcript{home: newHome(t, t.TempDir(), flags...)}
}

func TestWordsOfInit(t *testing.T) {
	for _, purpose := range []string{"paying", "trading"} {
		s := newTranscript(t, "--for", purpose)
		s.note([]string{"init", "--for", purpose}, s.output)
		s.run("", "doctor")
		s.run("", "init", "--dir", s.dir)
		fmt.Fprintf(&s.text, "$ cat policy.toml\n%s", contentOf(t, s.path("policy.toml")))
		s.check("init-" + purpose + ".txt")
	}
}

func TestWordsOfDoctor(t *testing.T) {
	s := newTranscript(t)
	policy := fmt.Sprintf(`
		max_spend = { SOL = 2, USDC = 100 }
		max_priority_fee = "0.0002"
		items_with_approval = true
		durable_nonce = true
		relative_floors = true
		gate = "always"
		programs = ["jupiter", %[1]q]
		recipients = [%[1]q]
		vaults = [%[2]q]
		controls = { kind = "mint_authority", any_account = true }
		budgets = [{ asset = "USDC", max = 500, window = "7d" }, { asset = "USDC", max = 50, window = "90m" }]
		approval = { by = "token", unattended.SOL = 0.1, operators_above.SOL = 1, operators.duty = %[2]q }
		identities.payroll = { tools = "transfer", assets = ["SOL", "USDC"] }`,
		guardtest.NewAddress(), chain.NewWallet(oneSOL).PublicKey())
	noError(t, os.WriteFile(s.path("policy.toml"), []byte(policy), 0o600))
	s.env().run("", "freeze", "--by", "duty", "--reason", "odd payments").want(t, 0)
	s.run("", "doctor")

	noError(t, os.WriteFile(s.path("policy.toml"), []byte("floors = 'off'\nmax_priority_fee = 0"), 0o600))
	noError(t, os.Chmod(s.path("wallet.json"), 0o644))
	noError(t, os.Truncate(s.path("ledger.db"), 0))
	s.run("", "doctor")
	s.check("doctor.txt")
}

func TestWordsOfTheOperatorsCommands(t *testing.T) {
	operator := chain.NewWallet(oneSOL)
	s := newTranscript(t, "--operator", operator.PublicKey().String())
	noError(t, os.WriteFile(s.path("operator.key"), []byte(operator.String()), 0o600))
	s.run("", "pending")
	client := s.env().serve(t, installed(t, "wallet-server"), nil)
	id := client.pay("pending", guardtest.NewAddress()).Proposal
	s.run("", "pending")
	s.run("", "approve", "12")
	s.run("", "approve", id, "--yes")
	s.run("", "approve", id, "--key", s.path("wallet.json"))
	s.run("", "approve", id, "--key", s.path("operator.key"))
	s.run("", "approve", id, "--key", s.path("operator.key"), "--yes")
	s.run("", "deny", id, "--by", "duty")
	s.run("", "deny", id)
	noError(t, client.Close())
	for _, line := range []string{
		"budget", "release", "release 12345678", "release 12345678 --reason gone",
		"freeze --by duty --reason leak", "freeze --lift", "freeze --lift --status", "identity list", "repair",
	} {
		s.run("", strings.Fields(line)...)
	}
	noError(t, os.Truncate(s.path("ledger.db"), 0))
	s.run("", "budget")
	s.run("", "repair", "--accept-loss")
	s.run("", "audit", "--verify")

	s.edit("signguard.env", "SIGNGUARD_CANARY_REPORT", "SIGNGUARD_IDENTITIES_FILE")
	s.run("", "identity", "issue", "ann", "--out", s.path("ann"))
	s.run("", "identity", "revoke", "bob")
	s.run("", "identity", "revoke", "ann")
	s.check("operator.txt")
}
