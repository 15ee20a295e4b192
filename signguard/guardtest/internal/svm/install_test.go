package svm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Installs that race are tested in npmcache.
func TestAnEmptyCacheGetsAWorkingRuntime(t *testing.T) {
	// npm keeps its own settings and downloads while the user's cache moves.
	for _, setting := range []string{"cache", "userconfig"} {
		value, err := exec.CommandContext(t.Context(), "npm", "config", "get", setting).Output()
		if err != nil {
			t.Fatalf("npm config get %s: %v", setting, err)
		}
		t.Setenv("npm_config_"+setting, strings.TrimSpace(string(value)))
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())

	vm, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	vm.Close()
	cache, _ := os.UserCacheDir()
	if left, err := os.ReadDir(filepath.Join(cache, "signsafe")); err != nil || len(left) != 1 {
		t.Errorf("the cache holds %v (%v), want one installation", left, err)
	}
}
