//go:build unix

package cmdline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/shell"
	"github.com/signsafe/signsafe/internal/userdir"
)

func writer(t *testing.T, environ ...string) Writer {
	options := configsafe.Options{Environ: append([]string{}, environ...), WithoutKey: true, Stderr: io.Discard}
	config, err := configsafe.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return Writer{Config: config}
}

func TestACommandNamesWhatItNeedsAndNoMore(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	usual, _ := userdir.Ledger()
	file := filepath.Join(t.TempDir(), "my.env")
	if err := os.WriteFile(file, []byte("SIGNGUARD_LEDGER=/from/file"), 0o600); err != nil {
		t.Fatal(err)
	}
	withFile := "signguard approve --env-file " + shell.Word(file) + " ID"
	for want, environ := range map[string][]string{
		withFile: {"SIGNGUARD_ENV_FILE=" + file},

		"SIGNGUARD_LEDGER='/a b' " + withFile: {"SIGNGUARD_ENV_FILE=" + file, "SIGNGUARD_LEDGER=/a b"},

		"SIGNGUARD_LEDGER=" + shell.Word(usual) + " SIGNGUARD_POLICY_FILE=/p signguard approve ID": {
			"SIGNGUARD_POLICY_FILE=/p", "SIGNGUARD_KEY_FILE=/wallet", "SIGNGUARD_APPROVER_KEY_FILE=/operator",
			"SIGNGUARD_RPC_URL=https://rpc.example/hunter22",
		},
		shell.POSIX.Require(ledger) + "signguard approve ID": {"SIGNGUARD_LEDGER=postgres://ann:hunter22@db/ledger"},
	} {
		got := writer(t, environ...).Command("approve", "ID")
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAnErrorsAdviceIsCompleted(t *testing.T) {
	w := writer(t, "SIGNGUARD_LEDGER=/l")
	cause := errors.New("signguard: it is lost; run: signguard repair --accept-loss\nsee signguard repair")
	err := w.Error(fmt.Errorf("ledger: %w", cause))
	const want = "ledger: signguard: it is lost; run: SIGNGUARD_LEDGER=/l signguard repair --accept-loss\n" +
		"see signguard repair"
	if err.Error() != want || !errors.Is(err, cause) || w.Error(nil) != nil {
		t.Errorf("got %v", err)
	}
}
