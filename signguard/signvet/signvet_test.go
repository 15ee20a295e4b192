package signvet_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The built command runs under the real go vet, on code that uses the real libraries.
func TestVetTool(t *testing.T) {
	tool := filepath.Join(t.TempDir(), "signvet.exe")
	if out, err := exec.Command("go", "build", "-o", tool, "./cmd/signvet").CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, out)
	}
	vet := func(args ...string) (string, error) {
		out, err := exec.Command("go", append([]string{"vet", "-vettool=" + tool}, args...)...).CombinedOutput()
		return string(out), err
	}
	if out, err := vet("./testdata/clean"); err != nil {
		t.Errorf("clean code was reported: %v\n%s", err, out)
	}
	if out, err := vet("-tests", "./testdata/clean"); err == nil || !strings.Contains(out, "clean_test.go:5:") {
		t.Errorf("-tests missed the test file: %v\n%s", err, out)
	}

	out, err := vet("./testdata/bypass")
	if err == nil {
		t.Error("go vet succeeded on code that bypasses the guard")
	}
	source, err := os.ReadFile("testdata/bypass/bypass.go")
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(string(source), "\n") {
		_, want, wanted := strings.Cut(line, "// want ")
		_, got, reported := strings.Cut(out, fmt.Sprintf("bypass.go:%d:", i+1))
		got, _, _ = strings.Cut(got, "\n")
		if wanted != reported || !strings.Contains(got, want) {
			t.Errorf("line %d: %s\ngot %q", i+1, strings.TrimSpace(line), got)
		}
	}
}
