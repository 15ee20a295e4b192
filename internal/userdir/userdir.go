// Package userdir says where a user's ledger is if no setting names one.
package userdir

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// Ledger returns signguard/ledger.db in the user's state directory. It is never a relative path.
func Ledger() (string, error) {
	home, _ := os.UserHomeDir() // empty if it is not known
	return defaultPath(runtime.GOOS, home, os.Getenv)
}

func defaultPath(goos, home string, getenv func(string) string) (string, error) {
	var dirs []string
	switch goos {
	case "windows":
		dirs = []string{getenv("LocalAppData"), filepath.Join(home, "AppData", "Local")}
	case "darwin":
		dirs = []string{filepath.Join(home, "Library", "Application Support")}
	default:
		dirs = []string{getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")}
	}
	for _, dir := range dirs {
		if filepath.IsAbs(dir) {
			return filepath.Join(dir, "signguard", "ledger.db"), nil
		}
	}
	return "", errors.New("no absolute home directory is set; set SIGNGUARD_LEDGER to an absolute path")
}
