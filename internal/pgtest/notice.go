package pgtest

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

const missing = "PostgreSQL is not installed (no initdb on PATH or in /usr/lib/postgresql/*/bin); install it, for example with: apt-get install postgresql"

var noticed sync.Once

func leaveOut(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("SIGNSAFE_REQUIRE_POSTGRES") == "1" {
		t.Fatal(why)
	}
	noticed.Do(func() {
		announce(fmt.Sprintf("NOTICE: %s and the other tests that need this program are LEFT OUT. %s\n", t.Name(), why))
		avoidCache()
	})
	t.Skip(why)
}

// announce writes past "go test ./...", which drops the output of a package that
// passes: to that command's own stderr where the system shows it, or else to the terminal.
func announce(text string) {
	targets := []string{"/dev/tty", "CONOUT$"}
	parent := fmt.Sprint("/proc/", os.Getppid())
	if program, _ := os.Readlink(parent + "/exe"); filepath.Base(program) == "go" {
		targets = append([]string{parent + "/fd/2"}, targets...)
	}
	for _, target := range targets {
		if f, err := os.OpenFile(target, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			// In a file opened with >, the command's next line overwrites the start of ours.
			if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
				text = fmt.Sprintf("%4096s\n%s", "", text)
			}
			_, _ = f.WriteString(text)
			_ = f.Close()
			return
		}
	}
	fmt.Fprint(os.Stderr, text)
}

// avoidCache keeps "go test" from replaying this run, without the notice and
// even after PostgreSQL is installed. A cached result depends on the state of
// each directory that the test entered, and the temporary one changes with every run.
func avoidCache() {
	if dir, err := os.Getwd(); err == nil && os.Chdir(os.TempDir()) == nil {
		_ = os.Chdir(dir)
	}
}
