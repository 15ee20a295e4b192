package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/signsafe/signsafe/internal/safefile"
)

// ownPath returns the path of this program, or "" if a shell finds it as signguard.
func ownPath() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	found, _ := exec.LookPath("signguard") // empty if there is none
	foundFile, foundErr := os.Stat(found)
	selfFile, selfErr := os.Stat(self)
	if foundErr == nil && selfErr == nil && os.SameFile(foundFile, selfFile) {
		return ""
	}
	return self
}

// findWalletServer returns the absolute path of wallet-server, beside this program or on the PATH, or else "".
func findWalletServer() string {
	const name = "wallet-server"
	self, _ := os.Executable() // empty if it is not known
	for _, place := range []string{filepath.Join(filepath.Dir(self), name), name} {
		path, err := exec.LookPath(place)
		if err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// programAt checks the path of a program that the user named. An empty one stays empty.
func programAt(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	path, err := safefile.Abs(path)
	if err != nil {
		return "", err
	}
	path, err = exec.LookPath(path)
	if err != nil {
		return "", errors.New("there is no program at that path")
	}
	return path, nil
}
