package realtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/doctor"
)

func TestDoctorReadsWhatSquadsWrote(t *testing.T) {
	r, err := loadRecording(squads)
	if err != nil {
		t.Fatal(err)
	}
	for title, want := range map[string]struct {
		fact     string
		warnings int
	}{
		"hostile: a thief takes one day's limit": {"can send 10 SOL every 24 hours to anyone, with 10 SOL left", 0},
		// There the wallet is the config authority.
		"honest: a listed vault pays the rent of a friend's account": {"the wallet may propose, vote, execute", 1},
	} {
		report := examineTrial(t, r.Trials[title])
		states := func(f doctor.Fact) bool { return strings.Contains(f.Text, want.fact) }
		if !slices.ContainsFunc(report.Facts, states) || len(report.Warnings) != want.warnings {
			t.Errorf("%s: want %+v, got %+v", title, want, report)
		}
	}
}

// examineTrial runs doctor on a chain that has the accounts which the guard read in a trial.
func examineTrial(t *testing.T, result trial) doctor.Report {
	chain := guardtest.New(t)
	for _, e := range result.Exchanges[guardtest.Newer.String()] {
		if e.Method == "getMultipleAccounts" {
			restoreAccounts(t, chain, e)
		}
	}
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	return doctor.Examine(t.Context(), doctor.Options{Settings: configsafe.Options{Environ: []string{
		"SIGNGUARD_RPC_URL=" + chain.URL(),
		"SIGNGUARD_KEY_FILE=" + write(keyOf(walletLabel).String()),
		"SIGNGUARD_POLICY_FILE=" + write(fmt.Sprintf("programs = [%q]\nvaults = [%q]", squadsID, result.Vaults[0])),
		"SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "ledger.db"),
	}}})
}

// restoreAccounts puts the accounts of one reply on a chain, apart from programs.
func restoreAccounts(t *testing.T, chain *guardtest.Chain, e exchange) {
	addresses, accounts := addressedAccounts(e)
	for i, value := range accounts {
		if account, _ := value.(object); account == nil || isProgram(account) {
			continue
		}
		var a rpc.Account
		if err := json.Unmarshal(must(json.Marshal(value)), &a); err != nil {
			t.Fatal(err)
		}
		address := solana.MustPublicKeyFromBase58(addresses[i].(string))
		chain.SetAccount(address, guardtest.Account{Lamports: a.Lamports, Owner: a.Owner, Data: a.Data.GetBinary()})
	}
}
