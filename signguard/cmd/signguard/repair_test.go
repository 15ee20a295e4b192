package main

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// frozenLedger returns a shell whose ledger was frozen twice, and a copy of the file from between the two.
func frozenLedger(t *testing.T) (sh shell, path string, older []byte) {
	path = filepath.Join(t.TempDir(), "ledger.db")
	key := write(t, chain.NewWallet(1e9).String())
	sh = shell{"SIGNGUARD_LEDGER=" + path, "SIGNGUARD_RPC_URL=" + chain.URL(), "SIGNGUARD_KEY_FILE=" + key}
	sh.run("", "freeze").want(t, 0)
	sh.run("", "freeze", "--lift").want(t, 0)
	older, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sh.run("", "freeze").want(t, 0)
	sh.run("", "doctor").want(t, 0, "SOUND")
	return sh, path, older
}

func TestCommandsStopAtADamagedLedgerUntilItIsRepaired(t *testing.T) {
	for cause, damage := range map[string]func(path string, older []byte) error{
		"the file is empty": func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"the file is gone":  func(path string, _ []byte) error { return os.Remove(path) },
		"an older copy":     func(path string, older []byte) error { return os.WriteFile(path, older, 0o600) },
		"is missing": func(path string, _ []byte) error {
			db, err := sql.Open("sqlite", path)
			if err != nil {
				return err
			}
			_, err = db.Exec("UPDATE signguard_ledger SET key = 'freezd' WHERE key = 'freeze'")
			return errors.Join(err, db.Close())
		},
	} {
		t.Run(cause, func(t *testing.T) {
			sh, path, older := frozenLedger(t)
			if err := damage(path, older); err != nil {
				t.Fatal(err)
			}
			sh.run("", "repair").want(t, 2, "--accept-loss")
			for _, args := range []string{"budget", "freeze --status", "freeze --lift", "freeze"} {
				r := sh.run("", strings.Fields(args)...)
				r.want(t, 2, cause, "signguard repair").without(t, "no ledger", "Not frozen")
			}
			sh.run("", "doctor").want(t, 1, cause, "signguard repair").without(t, "SOUND")

			sh.run("", "repair", "--accept-loss").want(t, 0, cause, "FROZEN")
			sh.run("", "doctor").want(t, 0, "SOUND", "was repaired")
			sh.run("", "audit", "--verify").want(t, 0)
			sh.run("", "freeze", "--lift").want(t, 0, "Not frozen")
		})
	}
}

func TestRepairLeavesAFileThatSQLiteCannotRead(t *testing.T) {
	sh, path, older := frozenLedger(t)
	if err := os.Truncate(path, 5000); err != nil {
		t.Fatal(err)
	}
	sh.run("", "repair", "--accept-loss").want(t, 2, "restore it from a backup")
	sh.run("", "doctor").want(t, 1)
	if err := os.WriteFile(path, older, 0o600); err != nil {
		t.Fatal(err)
	}
	sh.run("", "freeze", "--status").want(t, 2, "an older copy")
	sh.run("", "repair", "--accept-loss").want(t, 0)
	sh.run("", "freeze", "--status").want(t, 1, "was repaired")
}

func TestRepairCreatesNoLedger(t *testing.T) {
	sh := shell{"SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "ledger.db")}
	sh.run("", "repair", "--accept-loss").want(t, 2, "no ledger to repair")
}
