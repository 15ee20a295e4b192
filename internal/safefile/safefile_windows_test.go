package safefile

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAccessList(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	const everyone = "*S-1-1-0"
	for _, c := range []struct {
		args             []string
		private, trusted bool
	}{
		{[]string{"/inheritance:r", "/grant:r", os.Getenv("USERNAME") + ":F"}, true, true},
		{[]string{"/grant", everyone + ":R"}, false, true},
		{[]string{"/grant", everyone + ":W"}, false, false},
	} {
		if out, err := exec.Command("icacls", append([]string{file}, c.args...)...).CombinedOutput(); err != nil {
			t.Fatalf("icacls: %v\n%s", err, out)
		}
		_, errPrivate := Read(file, 1, Private)
		_, errTrusted := Read(file, 1, Trusted)
		if (errPrivate == nil) != c.private || (errTrusted == nil) != c.trusted {
			t.Errorf("after %v: private %v, trusted %v", c.args, errPrivate, errTrusted)
		}
	}
}
