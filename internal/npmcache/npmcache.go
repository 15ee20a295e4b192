// Package npmcache keeps what tests download with npm under "signsafe" in the user's cache directory.
// An entry appears by rename once it is complete and checked, so processes that race never see half of one.
package npmcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Entry returns the path of the directory called name, which must change whenever its content would.
// If it isn't there, fill is called first, with an empty directory that is kept only if fill succeeds.
func Entry(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache directory for %s: %w", name, err)
	}
	root := filepath.Join(cache, "signsafe")
	entry := filepath.Join(root, name)
	if exists(entry) {
		return entry, nil
	}
	err = os.MkdirAll(root, 0o700)
	if err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(root, "staging-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)

	fmt.Fprintf(os.Stderr, "downloading packages into %s; this happens once\n", entry)
	err = fill(staging)
	if err != nil {
		return "", err
	}
	err = os.Rename(staging, entry)
	if err != nil && !exists(entry) { // another process may have come first
		return "", err
	}
	return entry, nil
}

// Install puts into dir exactly the packages that its package-lock.json pins, without those for development.
func Install(ctx context.Context, dir string) error {
	_, err := npm(ctx, dir, "ci", "--omit=dev", "--include=optional", "--no-audit", "--no-fund")
	return err
}

// Pack downloads the archive of one package into dir, without its dependencies, and returns the file's path.
func Pack(ctx context.Context, dir, spec string) (string, error) {
	name, err := npm(ctx, dir, "pack", spec)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, string(bytes.TrimSpace(name))), nil
}

// npm never runs a package's scripts.
func npm(ctx context.Context, dir string, arguments ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "npm", arguments...)
	cmd.Args = append(cmd.Args, "--ignore-scripts", "--prefer-offline", "--loglevel=error")
	cmd.Dir = dir
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("npm %s: %w\n%s", arguments[0], errors.Join(err, ctx.Err()), &complaint)
	}
	return out, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
