package userdir

import (
	"path/filepath"
	"testing"
)

func TestDefaultPath(t *testing.T) {
	home, set := t.TempDir(), t.TempDir()
	for _, test := range []struct{ goos, variable, want string }{
		{"linux", "", filepath.Join(home, ".local", "state")},
		{"linux", "XDG_STATE_HOME", set},
		{"darwin", "XDG_STATE_HOME", filepath.Join(home, "Library", "Application Support")},
		{"windows", "", filepath.Join(home, "AppData", "Local")},
		{"windows", "LocalAppData", set},
	} {
		got, err := defaultPath(test.goos, home, func(name string) string { return map[string]string{test.variable: set}[name] })
		if want := filepath.Join(test.want, "signguard", "ledger.db"); err != nil || got != want {
			t.Errorf("%s with %q: got %q, %v; want %q", test.goos, test.variable, got, err, want)
		}
	}
}
