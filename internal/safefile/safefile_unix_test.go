//go:build unix

package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRead(t *testing.T) {
	dir := t.TempDir()
	file, link, fifo := filepath.Join(dir, "my file"), filepath.Join(dir, "link"), filepath.Join(dir, "fifo")
	if err := errors.Join(os.WriteFile(file, []byte("four"), 0o600), os.Symlink(file, link), syscall.Mkfifo(fifo, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path    string
		mode    fs.FileMode
		limit   int64
		access  Access
		mention string
	}{
		{file, 0o400, 4, Private, ""},
		{link, 0o644, 4, Trusted, ""},
		{file, 0o600, 3, Private, "limit of 3 bytes"},
		{file, 0o604, 4, Private, "others can read it (mode 0604); run: chmod 600 '" + file + "'"},
		{file, 0o620, 4, Private, "others can write"},
		{link, 0o646, 4, Trusted, "others can write"},
		{dir, 0o600, 4, Trusted, dir + ": is a directory"},
		{fifo, 0o600, 4, Trusted, "is a FIFO"},
		{os.DevNull, 0o600, 4, Trusted, "is a device"},
		{"link", 0o600, 4, Trusted, "not absolute"},
		{"~root/x", 0o600, 4, Trusted, "not absolute"},
	} {
		if err := os.Chmod(file, c.mode); err != nil {
			t.Fatal(err)
		}
		data, err := Read(c.path, c.limit, c.access)
		if c.mention == "" && string(data) != "four" || c.mention != "" && (err == nil || !strings.Contains(err.Error(), c.mention)) {
			t.Errorf("%+v: got %q, %v", c, data, err)
		}
	}
	if _, err := Read(file+"\x1b", 4, Trusted); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("missing file: %q", err)
	}
	t.Setenv("HOME", ".")
	if path, err := Abs("~/x"); err == nil {
		t.Errorf("a relative home gave %s", path)
	}
}
