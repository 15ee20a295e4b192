package svm

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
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

// install puts the pinned packages and the script in the user's cache, unless
// they are there, and returns the script's path. Both appear by rename, so
// processes that race never see half an installation.
func install(ctx context.Context, notices io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache directory for litesvm: %w", err)
	}
	root := filepath.Join(cache, "signsafe")
	dir := filepath.Join(root, fmt.Sprintf("litesvm-%s-%s-%.6x", runtime.GOOS, runtime.GOARCH, sha256.Sum256(lockfile)))
	path := filepath.Join(dir, fmt.Sprintf("runtime-%.6x.js", sha256.Sum256(script)))
	if exists(path) {
		return path, nil
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(root, "staging-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)

	if !exists(dir) {
		fmt.Fprintf(notices, "guardtest: installing the Solana runtime (npm package litesvm) into %s; this happens once\n", dir)
		packages := filepath.Join(staging, "packages")
		if err := npmCI(ctx, packages); err != nil {
			return "", err
		}
		if err := os.Rename(packages, dir); err != nil && !exists(dir) {
			return "", err
		}
	}
	staged := filepath.Join(staging, "runtime.js")
	if err := os.WriteFile(staged, script, 0o600); err != nil {
		return "", err
	}
	return path, os.Rename(staged, path)
}

// npmCI installs exactly what the lock file pins into a new directory.
func npmCI(ctx context.Context, dir string) error {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return fmt.Errorf("the local chain needs npm once, which is not on PATH: %s", installNode)
	}
	if err := errors.Join(
		os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o600),
		os.WriteFile(filepath.Join(dir, "package-lock.json"), lockfile, 0o600),
	); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, npm, "ci", "--omit=dev", "--include=optional", "--ignore-scripts",
		"--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("install litesvm with npm ci: %w\n%s", errors.Join(err, ctx.Err()), out)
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

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
