// Package safefile reads the files that an operator names. It opens first and
// checks the opened file, so nothing can be swapped in between.
package safefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Access says who besides the owner may use a file.
type Access int

const (
	// Private files can be neither read nor written by others. Root may share a read-only one with this process,
	// through a group or an access list that admits no other ordinary user.
	Private Access = iota
	// Trusted files can be read by others, but not written.
	Trusted
)

// ErrRelative reports a path whose meaning depends on the working directory.
var ErrRelative = errors.New("the path is not absolute; give the full path, or start it with ~/")

// Abs expands a leading ~/ and refuses any other path that is not absolute.
// Its errors leave the path out, since it may be a secret in the wrong place.
func Abs(path string) (string, error) {
	if len(path) >= 2 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		home, err := os.UserHomeDir()
		if err != nil || !filepath.IsAbs(home) {
			return "", errors.New("the path starts with ~/ but no absolute home directory is set; give the full path")
		}
		path = strings.TrimRight(home, `/\`) + path[1:]
	}
	if !filepath.IsAbs(path) {
		return "", ErrRelative
	}
	return path, nil
}

// Read returns the content of the regular file at path, which must satisfy Abs
// and hold at most limit bytes. It follows symbolic links, judges their target
// and never blocks on a FIFO. It does not judge the directories above the file.
// Errors name the file and the remedy; a missing file matches fs.ErrNotExist.
func Read(path string, limit int64, access Access) ([]byte, error) {
	path, err := Abs(path)
	if err != nil {
		return nil, err
	}
	data, err := read(path, limit, access)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("%s: %w", Name(path), err)
	}
	return data, nil
}

// Name returns path as it is safe to print on a terminal.
func Name(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) || !utf8.ValidString(path) {
		return strconv.Quote(path)
	}
	return path
}

func read(path string, limit int64, access Access) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	tooLarge := fmt.Errorf("is larger than the limit of %s; check that it is the right file", size(limit))
	switch mode := info.Mode(); {
	case mode.IsDir():
		return nil, errors.New("is a directory; name a file")
	case mode&fs.ModeNamedPipe != 0:
		return nil, errors.New("is a FIFO (named pipe); name a regular file")
	case !mode.IsRegular():
		return nil, errors.New("is a device or socket; name a regular file")
	case info.Size() > limit:
		return nil, tooLarge
	}
	if err := checkAccess(f, info, access); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, nil
}

func size(n int64) string {
	switch {
	case n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}
