package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// A build is the checkout with some files replaced. It is safe for concurrent use.
type build struct {
	dir     string
	environ []string
	// binaries holds a func() (string, error) for each package, which compiles its tests on the first call.
	binaries sync.Map
}

// newBuild keeps its files in a new directory under parent. The keys of sources are absolute paths.
func newBuild(parent string, sources map[string]string) (*build, error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	replacements := map[string]string{}
	for path, source := range sources {
		replacement := filepath.Join(dir, fmt.Sprint(len(replacements), ".go"))
		replacements[path] = replacement
		err = os.WriteFile(replacement, []byte(source), 0o600)
		if err != nil {
			return nil, err
		}
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	if err != nil {
		return nil, err
	}
	overlayFile := filepath.Join(dir, "overlay.json")
	err = os.WriteFile(overlayFile, overlay, 0o600)
	if err != nil {
		return nil, err
	}
	flags := "GOFLAGS=-overlay=" + overlayFile + " " + os.Getenv("GOFLAGS")
	return &build{dir: dir, environ: append(os.Environ(), flags)}, nil
}

// goCommand runs the go command on the build, and returns its output in any error.
func (b *build) goCommand(arguments ...string) error {
	cmd := exec.Command("go", arguments...)
	cmd.Env = b.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("it doesn't compile: %w\n%s", err, out)
	}
	return nil
}

// testBinary compiles a package's tests, once, and returns the binary's path.
func (b *build) testBinary(pkg string) (string, error) {
	compile, _ := b.binaries.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		binary := filepath.Join(b.dir, pkg, "test.exe")
		return binary, b.goCommand("test", "-c", "-vet=off", "-ldflags=-s -w", "-o", binary, pkg)
	}))
	return compile.(func() (string, error))()
}

// test runs a suite in the given environment, and returns the output of a run that failed.
func (b *build) test(s suite, environ []string) (passed bool, output string, err error) {
	binary, err := b.testBinary(s.pkg)
	if err != nil {
		return false, "", err
	}
	_, err = os.Stat(binary)
	if os.IsNotExist(err) {
		return true, "", nil // the package has no tests
	}
	cmd := exec.Command(binary, "-test.run="+s.tests, "-test.failfast", "-test.paniconexit0", "-test.timeout=10m")
	cmd.Dir = s.pkg
	cmd.Env = environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		return false, fmt.Sprint(string(out), err), nil
	}
	return true, "", nil
}
