// Mutate proves that the tests can fail. It removes each redaction call and each
// main check in turn, through go's -overlay flag, and expects a test to notice.
// No file of the checkout is changed.
//
//	go run ./internal/cmd/mutate [-list] [PATTERN]
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A mutant is one file with one protection taken out.
type mutant struct {
	name, file, source string
	// suites are the arguments of go test, tried in order until one fails.
	suites [][]string
}

func main() {
	log.SetFlags(0)
	list := flag.Bool("list", false, "only list the mutants")
	flag.Parse()
	pattern, err := regexp.Compile(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	mutants, err := allMutants()
	if err != nil {
		log.Fatal(err)
	}
	mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !pattern.MatchString(m.name) })
	missed := 0
	for _, m := range mutants {
		if *list {
			fmt.Println(m.name)
			continue
		}
		test, err := m.hunt()
		switch {
		case err != nil:
			missed++
			fmt.Printf("BROKEN  %s: %v\n", m.name, err)
		case test == "":
			missed++
			fmt.Printf("MISSED  %s\n", m.name)
		default:
			fmt.Printf("caught  %s: %s\n", m.name, test)
		}
	}
	if missed > 0 || len(mutants) == 0 {
		log.Fatalf("%d of %d mutants were not caught", missed, len(mutants))
	}
	fmt.Println(len(mutants), "mutants")
}

func allMutants() ([]mutant, error) {
	checks, err := checkMutants()
	if err != nil {
		return nil, err
	}
	redactions, err := redactionMutants()
	return append(checks, redactions...), err
}

var failedTest = regexp.MustCompile(`--- FAIL: (\w+)`)

// hunt returns the first test that fails on the mutant and passes without it, or "".
func (m mutant) hunt() (string, error) {
	dir, err := os.MkdirTemp("", "mutant-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	original, err := filepath.Abs(m.file)
	changed, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	replacements, _ := json.Marshal(map[string]any{"Replace": map[string]string{original: changed}})
	if err := errors.Join(err, os.WriteFile(changed, []byte(m.source), 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
		return "", err
	}
	for _, suite := range m.suites {
		// Through GOFLAGS, the programs that the tests build are mutated too.
		out, err := test(suite, "-overlay="+overlay, "-count=1")
		if err == nil {
			continue
		}
		name := failedTest.FindStringSubmatch(out)
		if name == nil {
			return "", fmt.Errorf("no test ran to its end:\n%s", out)
		}
		if out, err := test([]string{suite[0], "-run", "^" + name[1] + "$"}); err != nil {
			return "", fmt.Errorf("%s fails without the mutation too:\n%s", name[1], out)
		}
		return name[1], nil
	}
	return "", nil
}

func test(suite []string, flags ...string) (string, error) {
	cmd := exec.Command("go", append([]string{"test", "-failfast", "-vet=off", "-ldflags=-s -w"}, suite...)...)
	cmd.Env = append(os.Environ(), "GOFLAGS="+strings.Join(append(flags, os.Getenv("GOFLAGS")), " "))
	out, err := cmd.CombinedOutput()
	return string(out), err
}
