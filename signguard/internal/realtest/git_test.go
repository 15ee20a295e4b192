package realtest

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A gitFile is a file in a GitHub repository, of which PROGRAM_REPOS holds a clone.
type gitFile struct {
	repository string
	commit     string
	path       string
	sha256     string
}

func (f gitFile) String() string {
	return fmt.Sprintf("%s %s:%s sha256 %s", f.repository, f.commit, f.path, f.sha256)
}

func (f gitFile) read() ([]byte, error) {
	folder := os.Getenv("PROGRAM_REPOS")
	if !filepath.IsAbs(folder) {
		return nil, errors.New("set PROGRAM_REPOS to the absolute path of the clones; see doc.go")
	}
	clone := filepath.Join(folder, strings.Replace(f.repository, "/", "+", 1), "repo")
	var complaint bytes.Buffer
	show := exec.Command("git", "-C", clone, "show", f.commit+":"+f.path)
	show.Stderr = &complaint
	data, err := show.Output()
	if err != nil {
		return nil, fmt.Errorf("read %s from a clone of %s: %w\n%s", f.path, f.repository, err, &complaint)
	}
	return data, checkDigest(f.path, data, f.sha256)
}

func checkDigest(name string, data []byte, want string) error {
	got := fmt.Sprintf("%x", sha256.Sum256(data))
	if got != want {
		return fmt.Errorf("%s has the SHA-256 %s, not the pinned %s", name, got, want)
	}
	return nil
}
