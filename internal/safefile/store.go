package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckStore judges a database that a driver will open by name, and the files
// that it keeps beside it, where they exist. They must be regular and private,
// in a directory where no other user can replace them.
func CheckStore(path string, beside ...string) error {
	if err := checkDirectory(filepath.Dir(path)); err != nil {
		return err
	}
	for _, name := range append([]string{path}, beside...) {
		info, err := os.Lstat(name)
		if err == nil && !info.Mode().IsRegular() {
			err = errors.New("is not a regular file; remove it")
		} else if err == nil {
			err = checkStoreFile(name, info)
		}
		switch {
		case err == nil, name != path && errors.Is(err, fs.ErrNotExist):
		case name == path:
			return err
		default:
			return fmt.Errorf("%s: %w", Name(name), err)
		}
	}
	return nil
}

// FlushDir makes a directory's entries outlast a power cut, where the system can do that.
func FlushDir(path string) {
	dir, err := os.Open(path)
	if err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
