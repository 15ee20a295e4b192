package operator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func options(t *testing.T, chain *guardtest.Chain, more ...string) Options {
	return Options{
		Environ: append([]string{
			"SIGNGUARD_RPC_URL=" + chain.URL(), "SIGNGUARD_KEY_FILE=" + write(t, chain.NewWallet(5e9).String()),
			"SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "ledger.db"),
		}, more...),
		Approver: signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) { return true, nil }),
	}
}

func mustOpen(t *testing.T, opts Options) *Setup {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the setup outlives it
	s, err := open(ctx, opts, 10*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func pay(t *testing.T, chain *guardtest.Chain, s *Setup, lamports uint64) error {
	wallet := s.Guard.Wallet()
	tx := chain.NewTransaction(wallet, guardtest.Transfer(wallet, guardtest.NewAddress(), lamports))
	_, err := s.Guard.Sign(t.Context(), tx, signguard.Intent{Spend: signguard.Amounts{signguard.SOL: lamports}})
	return err
}

func wantRefusal(t *testing.T, err error, code signguard.Code) {
	t.Helper()
	if refusal, _ := errors.AsType[*signguard.Refusal](err); !refusal.Has(code) {
		t.Errorf("want %s, got %v", code, err)
	}
}

func TestDefaultsSurviveARestartAndSettle(t *testing.T) {
	chain := guardtest.New(t)
	opts := options(t, chain)
	s := mustOpen(t, opts)
	wantRefusal(t, pay(t, chain, s, 1e8+1), signguard.CodeCapExceeded)
	for range 9 {
		if err := pay(t, chain, s, 1e8); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Close(); err != nil || pay(t, chain, s, 1e7) == nil {
		t.Fatalf("it signs after Close (%v)", err)
	}

	opts.Approver = nil
	s = mustOpen(t, opts)
	wantRefusal(t, pay(t, chain, s, 1e7), signguard.CodeApprovalRequired)
	used := func() uint64 {
		balances, err := s.Guard.Budgets(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		return balances[0].Used
	}
	if used() < 9e8 {
		t.Fatalf("after a restart, %d is used", used())
	}
	// Nothing was sent, so the background work alone must release it all.
	for deadline := time.Now().Add(time.Minute); used() > 0; time.Sleep(10 * time.Millisecond) {
		if chain.ExpireBlockhashes(); time.Now().After(deadline) {
			t.Fatalf("%d is still reserved", used())
		}
	}
}

func TestOptionsReachTheGuard(t *testing.T) {
	chain := guardtest.New(t)
	mint, second := chain.NewMint(guardtest.MintOptions{Decimals: 2}).Address, chain.NewNode()
	policy := write(t, fmt.Sprintf("second_node = true\nmax_spend = { SOL = 1, %s = 2.5 }", mint))
	opts := options(t, chain, "SIGNGUARD_POLICY_FILE="+policy, "SIGNGUARD_SECOND_RPC_URL="+second.URL())
	var log strings.Builder
	opts.EnvFile, opts.Settings = write(t, "SHOP_KEY=hunter2hunter2\n"), []configsafe.Setting{{Name: "SHOP_KEY", Required: true}}
	opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
	opts.Rules = []signguard.Rule{func(context.Context, signguard.Review) error { return errors.New("hunter2hunter2 says no") }}
	s := mustOpen(t, opts)
	err := pay(t, chain, s, 1e8)
	wantRefusal(t, err, signguard.CodeHostRule)
	if strings.Contains(fmt.Sprintf("%v %s %+v", err, &log, s.Config), "hunter2") || !strings.Contains(log.String(), "host_rule") {
		t.Errorf("got %v, and logged %s", err, &log)
	}
	loaded, err := LoadPolicy(t.Context(), policy, "", chain.RPC())
	if err != nil || loaded.MaxSpend[mint] != 250 || loaded.Digest() != s.Guard.Policy().Digest() || second.Calls("") == 0 {
		t.Errorf("got %+v, %v", loaded, err)
	}
}

func TestProblemsComeTogether(t *testing.T) {
	ledger, key := filepath.Join(t.TempDir(), "ledger.db"), solana.NewWallet().PrivateKey.String()
	for setting, want := range map[string]string{
		"SIGNGUARD_CLUSTER=mainet":                     "SIGNGUARD_CLUSTER: the cluster is not",
		"SIGNGUARD_POLICY_FILE=" + write(t, "gat = 1"): ":1: gat: unknown key; did you mean gate?",
		"SIGNGUARD_POLICY_FILE=" + write(t, key):       "not valid TOML",
		"SIGNGUARD_POLICY_FILE=" + ledger:              "policy file",
	} {
		_, err := Open(t.Context(), Options{Environ: []string{setting, "SIGNGUARD_LEDGER=" + ledger}})
		for _, want := range []string{want, "SIGNGUARD_RPC_URL is not set", "SIGNGUARD_KEY_FILE is not set"} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key[:12]) {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	}
}
