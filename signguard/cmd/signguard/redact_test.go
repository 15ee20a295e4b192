package main

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
)

const planted = "planted-secret-5521"

type talkativeWriter struct{}

func (talkativeWriter) Write([]byte) (int, error) { return 0, errors.New(planted) }

func TestNoErrorHoldsASecretOfTheSettings(t *testing.T) {
	settings := func(ledger string) shell {
		return shell{"SIGNGUARD_RPC_URL=" + chain.URL() + "?api-key=" + planted, "SIGNGUARD_KEY_FILE=" + write(t, chain.NewWallet(1e9).String()), "SIGNGUARD_LEDGER=" + ledger}
	}
	broken, sound := settings(filepath.Join(write(t, ""), planted)), settings(filepath.Join(t.TempDir(), "ledger.db"))
	broken.run("", "doctor").want(t, 1, "[redacted]").without(t, planted)
	broken.run("", "freeze").want(t, 2, "[redacted]").without(t, planted)

	sound.run("", "freeze").want(t, 0)
	for _, env := range []shell{broken, sound} {
		config, err := configsafe.Load(configsafe.Options{Environ: env, Stderr: io.Discard})
		if err == nil {
			err = exportAudit(t.Context(), config, talkativeWriter{})
		}
		if err == nil || !strings.Contains(err.Error(), "[redacted]") || strings.Contains(err.Error(), planted) {
			t.Error(err)
		}
	}
}

func TestTheWarningOfAKeyOutOfReachIsMasked(t *testing.T) {
	const secret = "918273645" // the warning names the descriptor
	shell{
		"SIGNGUARD_RPC_URL=" + chain.URL() + "?api-key=" + secret, "SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "ledger.db"),
		"SIGNGUARD_KEY_FILE=" + write(t, "age-encryption.org/v1\n"), "SIGNGUARD_KEY_UNLOCK=fd:" + secret,
	}.run("", "doctor").want(t, 0, "the key was not opened").without(t, secret)
}
