package live

import (
	"bytes"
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
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/simulate"
)

const budget = "\nbudgets = [{ asset = 'SOL', max = 5, window = '1d' }]\n"

func capped(sol int) string { return fmt.Sprint("max_spend.SOL = ", sol, budget) }

// A rig is a server whose files are looked at by hand.
type rig struct {
	*Watcher
	t     *testing.T
	key   solana.PrivateKey
	admin *signguard.Admin
	log   bytes.Buffer
	tail  string // of every policy
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t *testing.T, tail string) *rig {
	dir := t.TempDir()
	r := &rig{t: t, key: solana.NewWallet().PrivateKey, tail: tail, Watcher: &Watcher{Config: Config{
		Ledger:   signguard.NewMemoryLedger(),
		Settings: &configsafe.Config{PolicyFile: filepath.Join(dir, "p.toml"), IdentitiesFile: filepath.Join(dir, "i.json")},
	}}}
	r.admin = signguard.NewAdmin(r.Ledger)
	r.write(r.Settings.PolicyFile, capped(2)+tail)
	r.start()
	return r
}

func (r *rig) file() signguard.Policy {
	p, _, err := must(policyfile.Read(r.Settings.PolicyFile, simulate.Devnet)).Resolve(r.t.Context(), nil)
	return must(p, err)
}

func (r *rig) start() {
	c := r.Config
	c.Guard = must(signguard.New(r.t.Context(), signguard.Config{Signer: r.key, Ledger: r.Ledger, Policy: r.file()}))
	c.Logger = slog.New(slog.NewTextHandler(&r.log, nil))
	r.Watcher = Start(r.t.Context(), c)
}

func (r *rig) write(path, text string) { must(0, os.WriteFile(path, []byte(text), 0o600)) }

func (r *rig) save(text string) {
	r.write(r.Settings.PolicyFile, text+r.tail)
	r.Look(r.t.Context())
	r.Look(r.t.Context())
}

func (r *rig) accept(key any) {
	must(0, r.admin.AcceptPolicy(r.t.Context(), r.file(), "ops", key))
	r.Look(r.t.Context())
}

func (r *rig) enforces(sol uint64) {
	r.t.Helper()
	servers := must(Servers(r.t.Context(), r.Ledger))
	shown := servers[len(servers)-1].Enforces.MaxSpend[signguard.SOL]
	if got := r.Guard.Policy().MaxSpend[signguard.SOL]; got != sol*1e9 || shown != got {
		r.t.Fatalf("it enforces %d and shows %d, want %d SOL", got, shown, sol)
	}
}

func (r *rig) recorded(want string) {
	r.t.Helper()
	var all strings.Builder
	for _, record := range must(r.admin.Records(r.t.Context(), 1, 100)) {
		fmt.Fprintln(&all, record.Event, record.Status, record.Identity+record.Approver, record.Detail)
	}
	if n := strings.Count(all.String(), want); n != 1 {
		r.t.Fatalf("%q is recorded %d times in:\n%s", want, n, &all)
	}
}

func TestOnlyAStricterFileIsTakenUp(t *testing.T) {
	r := newRig(t, "")
	r.write(r.Settings.PolicyFile, capped(0))
	r.Look(t.Context())
	r.enforces(2) // one look can't tell that the file is whole
	r.save(capped(1))
	r.enforces(1)
	r.recorded("policy approved  max_spend: was 2 SOL, now 1 SOL (stricter)")

	for _, looser := range []string{capped(2), "max_spend.SOL = 0", "", "durable_nonce = true\n" + capped(0)} {
		r.save(looser)
		r.enforces(1)
	}
	r.recorded("max_spend: was 1 SOL, now 0 SOL (stricter); durable_nonce: was false, now true (may allow more)")
	if !strings.Contains(r.log.String(), "policy --accept") {
		t.Errorf("the log doesn't say what to do:\n%s", &r.log)
	}
}

// The ledger's copy of a policy is what commands show, and what keeps the gate open under a stricter one.
func TestThePolicyInTheLedgerIsTheOneInForce(t *testing.T) {
	for _, tail := range []string{
		"[identities.a]", "[identities.a]\nmax_spend = {}\nexpires = 2099-01-01", "[tools.pay]\nto = []",
		"x402_origins = ['https://a.example']\n[origins.'*']\nunattended = {}",
	} {
		r := newRig(t, tail)
		tested := r.Guard.PolicyDigest()
		r.save(capped(1))
		if !must(r.Guard.IsWithin(t.Context(), tested)) {
			t.Errorf("with %q, a stricter policy is not within the earlier one", tail)
		}
		r.save(capped(3))
		if changes := must(Servers(t.Context(), r.Ledger))[0].Differences(r.file()); len(changes) != 1 {
			t.Errorf("with %q, one change is shown as %q", tail, changes)
		}
	}
}

func TestALooserFileWaitsForAnOperator(t *testing.T) {
	r := newRig(t, "")
	r.save(capped(3))
	r.accept(nil)
	r.enforces(3)
	r.recorded("policy approved ops max_spend: was 2 SOL, now 3 SOL (may allow more)")

	r.save(capped(1))
	r.save(capped(3))
	r.Look(t.Context())
	r.enforces(1) // the earlier acceptance is used up

	must(0, r.admin.AcceptPolicy(t.Context(), r.file(), "ops", nil))
	r.save(capped(4))
	r.Look(t.Context())
	r.enforces(1) // this is not the file that was accepted
}

func TestAStricterPolicyOutdatesAnAcceptanceThatWasNeverUsed(t *testing.T) {
	r := newRig(t, "")
	r.write(r.Settings.PolicyFile, capped(3))
	must(0, r.admin.AcceptPolicy(t.Context(), r.file(), "ops", nil))
	r.save(capped(1))
	r.save(capped(3))
	r.Look(t.Context())
	r.enforces(1)
}

func TestASecretInABrokenFileIsMasked(t *testing.T) {
	const secret = "planted-secret-5521"
	r := newRig(t, "")
	must(0, r.Guard.Redactor().Add(configsafe.NewSecret(secret)))
	r.save(secret + " = 1")
	r.recorded("[redacted]")
	for _, text := range []string{r.log.String(), must(Servers(t.Context(), r.Ledger))[0].Problem} {
		if strings.Contains(text, secret) || !strings.Contains(text, "[redacted]") {
			t.Errorf("the secret is not masked in %q", text)
		}
	}
}

func TestAnAcceptanceFromAFastClockCountsOnce(t *testing.T) {
	r := newRig(t, "")
	r.save(capped(3))
	must(0, r.journal.Accept(t.Context(), r.file().Digest(), rows.Acceptance{Time: time.Now().Add(5 * time.Minute)}))
	r.Look(t.Context())
	r.enforces(3)
	r.save(capped(1))
	r.save(capped(3))
	r.Look(t.Context())
	r.enforces(1)

	r.save(capped(4))
	r.accept(nil)
	r.enforces(4)
}

func TestWithOperatorsAnAcceptanceIsASignature(t *testing.T) {
	operator, intruder := solana.NewWallet().PrivateKey, solana.NewWallet().PrivateKey
	r := newRig(t, fmt.Sprintf("[approval.operators]\nann = '%s'\n", operator.PublicKey()))
	r.tail += fmt.Sprintf("eve = '%s'\n", intruder.PublicKey())
	r.save(capped(3))
	r.accept(nil)
	r.accept(intruder)
	r.enforces(2)
	r.accept(operator)
	r.enforces(3)
	r.recorded("policy approved operator ann")
}

func TestAFileCannotDropTheNeedOfAnOperatorsSignature(t *testing.T) {
	operator := solana.NewWallet().PrivateKey
	r := newRig(t, fmt.Sprintf("[approval.operators]\nann = '%s'\n", operator.PublicKey()))
	r.tail = ""
	r.save(capped(2))
	r.save(capped(3))
	r.accept(nil)
	r.enforces(2)
}

func TestAnyOfAnOperatorsAddressesAccepts(t *testing.T) {
	first, second := solana.NewWallet().PrivateKey, solana.NewWallet().PrivateKey
	r := newRig(t, fmt.Sprintf("[approval.operators]\nann = ['%s', '%s']\n", first.PublicKey(), second.PublicKey()))
	r.save(capped(3))
	r.accept(second)
	r.enforces(3)
	r.recorded("policy approved operator ann")
}

func TestABrokenFileKeepsTheOldPolicyLoudly(t *testing.T) {
	r := newRig(t, "")
	r.save("max_spend.SOL = 'one")
	r.judgedAt = time.Time{}
	r.Look(t.Context())
	r.enforces(2)
	r.recorded("policy refused")
	if strings.Count(r.log.String(), "level=ERROR") != 1 || must(Servers(t.Context(), r.Ledger))[0].Problem == "" {
		t.Errorf("it isn't said once:\n%s", &r.log)
	}
	must(0, os.Remove(r.Settings.PolicyFile))
	r.Look(t.Context())
	r.Look(t.Context())
	r.enforces(2)
	r.save(capped(1))
	r.enforces(1)
	if problem := must(Servers(t.Context(), r.Ledger))[0].Problem; problem != "" {
		t.Errorf("the problem stays: %s", problem)
	}
}

func TestARestartUnderAnotherFileIsRecordedAndVoids(t *testing.T) {
	r := newRig(t, "")
	must(r.Guard.Propose(t.Context(), signguard.Request{Action: "refund"}))
	r.start()
	if len(must(r.admin.Pending(t.Context()))) != 1 {
		t.Fatal("a restart under the same file voids a proposal")
	}
	r.write(r.Settings.PolicyFile, capped(3))
	r.start()
	r.start()
	r.recorded("a server started under another policy: max_spend: was 2 SOL, now 3 SOL")
	if len(must(r.admin.Pending(t.Context()))) != 0 {
		t.Error("a void proposal is listed as pending")
	}
	if changes := must(Servers(t.Context(), r.Ledger))[0].Differences(r.file()); !changes.AreLooser() {
		t.Errorf("the first replica's difference is %q", changes)
	}
}

func TestCredentialsAreRecordedAsTheyAreSeen(t *testing.T) {
	r := newRig(t, "")
	list := func(entries ...string) {
		r.write(r.Settings.IdentitiesFile, `{"credentials": [`+strings.Join(entries, ",")+`]}`)
		r.Look(t.Context())
	}
	entry := func(name, digit, more string) string {
		return fmt.Sprintf(`{"identity": %q, "sha256": %q, "issued": "2026-01-01T00:00:00Z"%s}`,
			name, strings.Repeat(digit, 64), more)
	}
	list(entry("ann", "1", ""), entry("bob", "2", ""))
	r.start()
	list(entry("ann", "1", `, "revoked": "2026-01-02T00:00:00Z"`))
	list()
	r.recorded("ann credential 111111111111 was issued")
	r.recorded("ann credential 111111111111 was revoked")
	r.recorded("bob credential 222222222222 was revoked, by its removal")
}
