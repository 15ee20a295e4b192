package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/jackc/pgx/v5"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/signguard/operator"
)

// A site is a server whose operators are "agent", who is also a requester, and "duty".
type site struct {
	t                *testing.T
	guard            *signguard.Guard
	wallet           solana.PrivateKey
	server, operator shell // the operator has neither the wallet's key nor a node
	keys             map[string]string
	ledger           string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, wallet: chain.NewWallet(5e9), ledger: filepath.Join(t.TempDir(), "ledger.db")}
	agent, duty := solana.NewWallet(), solana.NewWallet()
	s.keys = map[string]string{"agent": write(t, agent.PrivateKey.String()), "duty": write(t, duty.PrivateKey.String()),
		"wallet": write(t, s.wallet.String()), "stranger": write(t, solana.NewWallet().PrivateKey.String())}
	s.operator = shell{"SIGNGUARD_LEDGER=" + s.ledger, "SIGNGUARD_POLICY_FILE=" + write(t, fmt.Sprintf(`
		max_spend.SOL = 1
		budgets = [{ asset = "SOL", max = 2, window = "7d" }]
		approval = { by = "operators", operators = { agent = %q, duty = %q } }
		identities.agent = { assets = "SOL", any_recipient = true, budgets = { signatures = 9, window = "1h" } }`, agent.PublicKey(), duty.PublicKey()))}
	s.server = slices.Concat(s.operator, shell{"SIGNGUARD_RPC_URL=" + chain.URL(), "SIGNGUARD_KEY_FILE=" + s.keys["wallet"]})
	setup, err := operator.Open(t.Context(), operator.Options{Environ: s.server})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = setup.Close() })
	s.guard = setup.Guard
	return s
}

func (s *site) propose(payee solana.PublicKey) (*signguard.Proposal, error) {
	return s.guard.Propose(s.t.Context(), signguard.Request{
		Transactions: []*solana.Transaction{payment(s.wallet.PublicKey(), payee, 5e8)}, Identity: "agent", Tool: "transfer",
		Intent: signguard.Intent{Spend: signguard.Amounts{signguard.SOL: 5e8}},
	})
}

func (s *site) mustPropose(payee solana.PublicKey) string {
	s.t.Helper()
	p, err := s.propose(payee)
	if err != nil {
		s.t.Fatal(err)
	}
	return p.ID
}

func (s *site) execute(id string) error {
	_, err := s.guard.Execute(s.t.Context(), id, signguard.As("agent"))
	return err
}

func wantRefusal(t *testing.T, err error, code signguard.Code) {
	t.Helper()
	if refusal, _ := errors.AsType[*signguard.Refusal](err); !refusal.Has(code) {
		t.Fatalf("want %s, got %v", code, err)
	}
}

func TestApproval(t *testing.T) {
	s, payee := newSite(t), guardtest.NewAddress()
	sh := s.operator
	sh.run("", "pending").want(t, 0, "Nothing is pending")
	id := s.mustPropose(payee)
	sh.exec(t, "", "pending").want(t, 0, id, "0.5 SOL to "+payee.String(), "agent, through the tool transfer")
	sh.run("", "pending", "--json").want(t, 0, `"id":"`+id)

	sh.run("", "approve", id).want(t, 2, "SIGNGUARD_APPROVER_KEY_FILE")
	sh.run("", "approve", id[:7], "--key", s.keys["duty"]).want(t, 2, "first 8")
	sh.run("", "approve", strings.Repeat("0", 64), "--key", s.keys["duty"]).want(t, 1, "no pending proposal")
	for who, want := range map[string]string{"agent": "the requester's", "wallet": "wallet's own key", "stranger": "doesn't list"} {
		sh.run("", "approve", id, "--yes", "--key", s.keys[who]).want(t, 1, want)
	}
	for _, answer := range []string{"", "\n", "n\ny\n", "yesterday\n"} {
		sh.run(answer, "approve", id, "--key", s.keys["duty"]).want(t, 1, "still pending")
	}
	sh[:1].run("", "approve", id, "--yes", "--key", s.keys["stranger"]).want(t, 0, "counts only if")
	wantRefusal(t, s.execute(id), signguard.CodeApprovalRequired)

	append(shell{"SIGNGUARD_APPROVER_KEY_FILE=" + s.keys["duty"]}, sh...).exec(t, "y\r\n", "approve", id[:8]).want(t, 0, payee.String(), "Approved as duty")
	if err := s.execute(id); err != nil || chain.Balance(payee) != 5e8 {
		t.Fatalf("the payment didn't land: %v", err)
	}
	sh.run("", "budget").want(t, 2, "--wallet")
	sh.run("", "budget", "--wallet", s.wallet.PublicKey().String()).want(t, 0, "0.500005 SOL", "1.499995 SOL", "7 days", "8 signatures")
	s.server.run("", "budget", "--json").want(t, 0, `"left":"1499995000"`)
	t.Log(sh.run("", "audit", "--long"))

	denied := s.mustPropose(payee)
	sh.run("", "deny", denied[:12], "--by", "duty").want(t, 0, denied)
	sh.run("", "deny", denied).want(t, 1)
	sh.run("", "approve", denied, "--yes", "--key", s.keys["duty"]).want(t, 1)
	if s.execute(denied) == nil {
		t.Error("a denied proposal was executed")
	}
	sh.run("", "audit", "--proposal", denied[:8], "--event", "refused").want(t, 0, "by=duty", "approval_denied").without(t, id[:12])
}

func TestFreeze(t *testing.T) {
	s := newSite(t)
	broken := shell{s.operator[0], "SIGNGUARD_POLICY_FILE=" + write(t, "nonsense")}
	broken.exec(t, "", "freeze", "--reason", "key leak").want(t, 0, "FROZEN", s.ledger).without(t, "no ledger")
	_, err := s.propose(guardtest.NewAddress())
	wantRefusal(t, err, signguard.CodeFrozen)
	s.operator.run("", "freeze", "--status").want(t, 1, "key leak")
	s.server.run("", "doctor").want(t, 0, "key leak", "freeze --lift")
	s.operator.run("", "freeze", "--lift").want(t, 0, "Not frozen")
	s.mustPropose(guardtest.NewAddress())
}

// rewrite edits the ledger's rows as someone with access to the database could. An empty result deletes the row.
func (s *site) rewrite(edit func(value string) string) {
	store, err := ledger.Open(s.t.Context(), configsafe.NewSecret(s.ledger))
	if err != nil {
		s.t.Fatal(err)
	}
	defer store.Close()
	if err := store.Update(s.t.Context(), func(tx signguard.LedgerTx) error {
		keys, values, err := tx.Scan("", "\xff", 10_000)
		for i, key := range keys {
			if value := edit(string(values[i])); value == "" {
				err = errors.Join(err, tx.Delete(key))
			} else {
				err = errors.Join(err, tx.Put(key, []byte(value)))
			}
		}
		return err
	}); err != nil {
		s.t.Fatal(err)
	}
}

func TestAudit(t *testing.T) {
	s := newSite(t)
	sh := s.operator
	for i := range 300 {
		if err := s.guard.Note(t.Context(), signguard.Note{Tool: fmt.Sprint("tool", i%2), Detail: fmt.Sprintf("<%d>", i)}); err != nil {
			t.Fatal(err)
		}
	}
	numbers := func(args ...string) (list []int64) {
		for line := range strings.Lines(sh.run("", append([]string{"audit", "--json"}, args...)...).want(t, 0).stdout) {
			var r signguard.Record
			if err := json.Unmarshal([]byte(line), &r); err != nil {
				t.Fatal(err)
			}
			list = append(list, r.Seq)
		}
		return list
	}
	for args, want := range map[string][]int64{
		"--last 2": {299, 300}, "--last 2 --tool tool0": {297, 299}, "--from 300 --since 1h": {300}, "--since 2999-01-01": nil, "--identity agent": nil,
	} {
		if got := numbers(strings.Fields(args)...); !slices.Equal(got, want) {
			t.Errorf("%s gives %v", args, got)
		}
	}
	head := strings.TrimSpace(sh.run("", "audit", "--print-head").want(t, 0).stdout)
	sh.run("", "freeze", "--reason", "<0>").want(t, 0)
	sh.run("", "audit", "--verify", "--head", head).want(t, 0, "301 records")
	sh.run("", "audit", "--head", strings.Repeat("0", 64)).want(t, 1, "broken")
	for _, args := range []string{"--head abc", "--event singed", "--since 1M", "--verify --last 1", "--last x"} {
		sh.run("", append([]string{"audit"}, strings.Fields(args)...)...).want(t, 2)
	}

	s.rewrite(func(value string) string {
		if strings.Contains(value, `\u003c7\u003e`) {
			return ""
		}
		return strings.ReplaceAll(value, `\u003c0\u003e`, `\u001b[2J\u202e\u009b\nSOUND`)
	})
	sh.run("", "audit", "--verify").want(t, 1, "broken")
	if got := numbers(); len(got) != 300 || len(slices.Compact(got)) != 300 {
		t.Errorf("with a row gone, it lists %v", got)
	}
	for _, args := range []string{"audit", "audit --json", "freeze", "doctor", "budget"} {
		s.server.run("", strings.Fields(args)...).want(t, 0).without(t, "\x1b", "\u202e", "\u009b", "\nSOUND\n", "\nSOUND\"")
	}
}

func TestLookingCreatesNoLedger(t *testing.T) {
	dir, wallet := t.TempDir(), chain.NewWallet(15e8)
	sh := shell{"SIGNGUARD_ENV_FILE=" + write(t, fmt.Sprintf("SIGNGUARD_RPC_URL=%s\nSIGNGUARD_KEY_FILE=%s\nSIGNGUARD_LEDGER=%s\n",
		chain.URL(), write(t, wallet.String()), filepath.Join(dir, "state", "ledger.db")))}
	sh.exec(t, "", "doctor").want(t, 0, wallet.PublicKey().String(), "1.5 SOL", "devnet", "at most 0.1 SOL", "1 SOL in any 24 hours", "doesn't exist yet", "SOUND").without(t, wallet.String())
	for args, status := range map[string]int{"pending": 0, "budget": 0, "audit": 0, "audit --verify": 2, "freeze --status": 0, "freeze --lift": 0} {
		sh.run("", strings.Fields(args)...).want(t, status, "no ledger")
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("left %v, %v", left, err)
	}
	sh.run("", "freeze").want(t, 0, "no ledger", "FROZEN")
	before, _ := os.ReadFile(filepath.Join(dir, "state", "ledger.db"))
	sh.run("", "doctor", "--json").want(t, 0, "audit records: 1")
	if after, _ := os.ReadFile(filepath.Join(dir, "state", "ledger.db")); len(before) == 0 || !bytes.Equal(before, after) {
		t.Error("doctor changed the ledger")
	}
}

func TestDoctorOnPostgres(t *testing.T) {
	doctorOnPostgres(t, pgtest.Start(t).NewDatabase())
}

func TestDoctorBehindPgBouncer(t *testing.T) {
	server := pgtest.Start(t)
	doctorOnPostgres(t, server.Bouncer()(server.NewDatabase()))
}

func doctorOnPostgres(t *testing.T, url string) {
	sh := shell{"SIGNGUARD_LEDGER=" + url, "SIGNGUARD_RPC_URL=" + chain.URL(), "SIGNGUARD_KEY_FILE=" + write(t, chain.NewWallet(1e9).String())}
	sh.run("", "doctor").want(t, 0, "no ledger yet")
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var tables int
	if err := conn.QueryRow(t.Context(), `SELECT count(*) FROM pg_tables WHERE tablename LIKE 'signguard%'`).Scan(&tables); err != nil || tables != 0 {
		t.Errorf("%d tables, %v", tables, err)
	}
	createLedger(t, url)
	sh.run("", "freeze").want(t, 0)
	sh.run("", "doctor").want(t, 0, "frozen since")
}

// createLedger does what a server's first start does.
func createLedger(t *testing.T, url string) {
	store, err := ledger.Open(t.Context(), configsafe.NewSecret(url))
	if err != nil {
		t.Fatal(err)
	}
	_ = store.Close()
}

func TestDoctorFindsProblems(t *testing.T) {
	wallet, down := chain.NewWallet(1e9), chain.NewNode()
	down.FailNext("", 100, 401)
	open := write(t, wallet.String())
	if err := os.Chmod(open, 0o644); err != nil {
		t.Fatal(err)
	}
	sound := shell{"SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "l.db"), "SIGNGUARD_RPC_URL=" + chain.URL(), "SIGNGUARD_KEY_FILE=" + write(t, wallet.String())}
	policy := func(text string) string { return "SIGNGUARD_POLICY_FILE=" + write(t, text) }
	for want, settings := range map[string]shell{
		"chmod 600|is on devnet|:2: flors":      {"SIGNGUARD_KEY_FILE=" + open, "SIGNGUARD_CLUSTER=testnet", policy("\nflors = 1")},
		"RPC_URL is not set|at most 0.1 SOL":    {"SIGNGUARD_RPC_URL="},
		"401|API key":                           {"SIGNGUARD_RPC_URL=" + down.URL() + "?api-key=hunter22"},
		"did you mean SIGNGUARD_CLUSTER":        {"SIGNGUARD_CLUSTR=devnet"},
		"SIGNGUARD_CLUSTER: the cluster is not": {"SIGNGUARD_CLUSTER=hunter22"},
		"not a signguard ledger":                {"SIGNGUARD_LEDGER=" + write(t, strings.Repeat("text", 999))},
		"not a directory":                       {"SIGNGUARD_LEDGER=" + filepath.Join(open, "l.db")},
		"SIGNGUARD_SECOND_RPC_URL":              {policy("second_node = true")},
		"wallet's own key":                      {policy(fmt.Sprintf("approval.operators.a = %q", wallet.PublicKey()))},
		":1: max_spend.|is not a token mint":    {policy(fmt.Sprintf("max_spend.%s = 1", wallet.PublicKey()))},
	} {
		env := slices.Concat(sound, settings)
		env.run("", "doctor").want(t, 1, strings.Split(want, "|")...).without(t, "hunter22", wallet.String(), "SOUND")
		if setup, err := operator.Open(t.Context(), operator.Options{Environ: env, Stderr: io.Discard}); err == nil {
			t.Errorf("a server starts despite %q", want)
			_ = setup.Close()
		}
	}
	sound.run("", "doctor", "--env-file", ".env").want(t, 1, "not absolute")
	append(sound, policy("approval = { by = 'token', anyone = true, unattended.SOL = 1 }")).run("", "doctor").want(t, 0, "to anyone", "holds the token", "no budget")
}
