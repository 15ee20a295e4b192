//go:build unix

package edge

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASocketReplacesOnlyADeadOne(t *testing.T) {
	dir, err := os.MkdirTemp("", "s") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	open := func(path, want string) net.Listener {
		t.Helper()
		listener, _, err := Listener{Address: "unix:" + path}.Open()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, and not %q", err, want)
		}
		return listener
	}
	path := filepath.Join(dir, "socket")
	first := open(path, "")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != socketMode {
		t.Errorf("the socket is %v: %v", info, err)
	}
	open(path, "another server")
	first.(*net.UnixListener).SetUnlinkOnClose(false)
	_ = first.Close()
	_ = open(path, "").Close()
	open(dir, "not a socket")
	open("socket", "absolute path")
}
