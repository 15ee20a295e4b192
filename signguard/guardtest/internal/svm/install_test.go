package svm

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Installers share nothing but the file system, so goroutines race as processes do.
func TestRacingInstallsAllGetAWorkingRuntime(t *testing.T) {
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

	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			if _, err := install(t.Context(), io.Discard); err != nil {
				t.Error(err)
				return
			}
			vm, err := Start(t.Context())
			if err != nil {
				t.Error(err)
				return
			}
			vm.Close()
		})
	}
	wg.Wait()
	cache, _ := os.UserCacheDir()
	if left, err := os.ReadDir(filepath.Join(cache, "signsafe")); err != nil || len(left) != 1 {
		t.Errorf("the cache holds %v (%v), want one installation", left, err)
	}
}
