package svm

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/signsafe/signsafe/internal/npmcache"
)

var (
	//go:embed runtime.js
	script []byte
	//go:embed package.json
	manifest []byte
	//go:embed package-lock.json
	lockfile []byte
)

const (
	minNodeMajor = 20
	installNode  = "install Node.js 20 or newer, with npm, from nodejs.org or your package manager"
)

// findNode returns the path of a Node.js that can run the runtime.
func findNode(ctx context.Context) (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("litesvm has no Windows build: run the local chain under WSL")
	}
	node, err := exec.LookPath("node")
	if err != nil {
		return "", fmt.Errorf("the local chain needs node, which is not on PATH: %s", installNode)
	}
	out, err := exec.CommandContext(ctx, node, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("run %s --version: %w", node, errors.Join(err, ctx.Err()))
	}
	version := strings.TrimSpace(string(out))
	major, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	if n, err := strconv.Atoi(major); err != nil || n < minNodeMajor {
		return "", fmt.Errorf("the local chain can't run on node %q: %s", version, installNode)
	}
	return node, nil
}

// install puts the pinned packages and the script in the user's cache, unless they are there,
// and returns the script's path.
func install(ctx context.Context) (string, error) {
	version := sha256.Sum256(slices.Concat(lockfile, script))
	name := fmt.Sprintf("litesvm-%s-%s-%.6x", runtime.GOOS, runtime.GOARCH, version)
	dir, err := npmcache.Entry(name, func(dir string) error { return installInto(ctx, dir) })
	if err != nil {
		return "", fmt.Errorf("install litesvm: %w", err)
	}
	return filepath.Join(dir, "runtime.js"), nil
}

func installInto(ctx context.Context, dir string) error {
	_, err := exec.LookPath("npm")
	if err != nil {
		return fmt.Errorf("the local chain needs npm once, which is not on PATH: %s", installNode)
	}
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "runtime.js"), script, 0o600),
		os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o600),
		os.WriteFile(filepath.Join(dir, "package-lock.json"), lockfile, 0o600),
	)
	if err != nil {
		return err
	}
	err = npmcache.Install(ctx, dir)
	if err != nil {
		return err
	}
	// npm ignores a failed download of the native part, which is "optional".
	if native, _ := os.ReadDir(filepath.Join(dir, "node_modules")); !hasNativePart(native) {
		return fmt.Errorf("npm installed no litesvm binary for %s/%s: the download failed, or there is none", runtime.GOOS, runtime.GOARCH)
	}
	return nil
}

func hasNativePart(packages []os.DirEntry) bool {
	for _, p := range packages {
		if strings.HasPrefix(p.Name(), "litesvm-") {
			return true
		}
	}
	return false
}
