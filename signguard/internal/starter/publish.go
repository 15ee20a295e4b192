package starter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/signsafe/signsafe/internal/safefile"
)

type file struct {
	name    string
	content []byte
}

// publish adds private files to dir, which it creates if need be. Each appears whole, and none replaces another.
// If it fails, it removes what it made.
func publish(dir string, files ...file) (err error) {
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if _, err := os.Lstat(path); err == nil {
			return exists(path)
		}
	}
	made := missingDirs(dir)
	defer func() {
		if err != nil {
			removeAll(made)
		}
	}()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return unwritable(dir, err)
	}
	// A server holds its ledger's directory to this.
	if err := safefile.CheckStore(filepath.Join(dir, ledgerName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("nothing was written, since a server would refuse its ledger in %s: %w",
			safefile.Name(dir), err)
	}
	drafts, err := os.MkdirTemp(dir, ".init-")
	if err != nil {
		return unwritable(dir, err)
	}
	defer os.RemoveAll(drafts)
	for _, f := range files {
		if err := f.write(drafts); err != nil {
			return unwritable(dir, err)
		}
	}
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		err := os.Link(filepath.Join(drafts, f.name), path) // a rename would replace a file that has appeared since
		if errors.Is(err, fs.ErrExist) {
			return exists(path)
		}
		if err != nil {
			return unwritable(dir, err)
		}
		made = append(made, path)
	}
	safefile.FlushDir(dir)
	return nil
}

func (f file) write(dir string) error {
	out, err := os.OpenFile(filepath.Join(dir, f.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(f.content)
	return errors.Join(err, out.Sync(), out.Close())
}

// missingDirs returns dir and those above it, as far as they don't exist, from the top down.
func missingDirs(dir string) []string {
	_, err := os.Lstat(dir)
	if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return nil
	}
	return append(missingDirs(filepath.Dir(dir)), dir)
}

// removeAll removes the last path first. A directory stays if someone else has put a file in it.
func removeAll(paths []string) {
	for _, path := range slices.Backward(paths) {
		_ = os.Remove(path)
	}
}

func exists(path string) error {
	return fmt.Errorf("nothing was written, since %s exists already; "+
		"to set up another wallet, name another directory with --dir", safefile.Name(path))
}

func unwritable(dir string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("nothing was written, since files can't be created in %s (%w); "+
		"mend that, or name another directory with --dir", safefile.Name(dir), err)
}
