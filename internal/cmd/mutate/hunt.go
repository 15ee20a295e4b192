package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"
)

var (
	failedTest = regexp.MustCompile(`--- FAIL: (\w+)`)
	brokenTwin = regexp.MustCompile(`\bmutant-(\d+):`)
)

// A hunter looks for the test that notices a mutant. It is safe for concurrent use.
type hunter struct {
	dir string
	// shared holds the mutants in switches. With none of them on, it behaves as the checkout does.
	shared   *build
	switches map[int]switched // by the mutant's number, which is its index in the list
	// controls holds a func() error for each test, which runs it with no mutant on the first call.
	controls sync.Map
}

// huntAll writes a line about each mutant to w, and fails unless all were caught. It hunts one on each processor.
func huntAll(w io.Writer, mutants []mutant) error {
	dir, err := os.MkdirTemp("", "mutants-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	h, err := newHunter(dir, mutants)
	if err != nil {
		return err
	}

	type report struct {
		line   string
		caught bool
	}
	numbers := make(chan int, len(mutants))
	for number := range mutants {
		numbers <- number
	}
	close(numbers)
	reports := make(chan report)
	for range runtime.GOMAXPROCS(0) {
		go func() {
			for number := range numbers {
				line, caught := h.report(mutants[number], number)
				reports <- report{line, caught}
			}
		}()
	}
	missed := 0
	for range mutants {
		r := <-reports
		fmt.Fprintln(w, r.line)
		if !r.caught {
			missed++
		}
	}
	if missed > 0 {
		return fmt.Errorf("%d of %d mutants were not caught", missed, len(mutants))
	}
	return nil
}

// newHunter puts into one build every mutant that can be switched and that compiles there.
func newHunter(dir string, mutants []mutant) (*hunter, error) {
	switches := map[int]switched{}
	packages := map[string]bool{}
	for number, m := range mutants {
		s, ok := switchFor(m, number)
		if ok {
			switches[number] = s
		}
		packages[filepath.Dir(m.file)] = true
	}
	compile := slices.AppendSeq([]string{"build", "-o", os.DevNull}, maps.Keys(packages))
	for {
		shared, err := newBuild(dir, sourcesWith(switches))
		if err != nil {
			return nil, err
		}
		err = shared.goCommand(compile...)
		if err == nil {
			return &hunter{dir: dir, shared: shared, switches: switches}, nil
		}
		before := len(switches)
		for _, match := range brokenTwin.FindAllStringSubmatch(err.Error(), -1) {
			number, _ := strconv.Atoi(match[1])
			delete(switches, number)
		}
		if len(switches) == before {
			return nil, fmt.Errorf("the build of all mutants: %w", err)
		}
	}
}

func (h *hunter) report(m mutant, number int) (line string, caught bool) {
	began := time.Now()
	test, err := h.hunt(m, number)
	switch {
	case err != nil:
		return fmt.Sprintf("BROKEN  %s: %v", m.name, err), false
	case test == "":
		return "MISSED  " + m.name, false
	default:
		return fmt.Sprintf("caught  %s: %s (%.1f s)", m.name, test, time.Since(began).Seconds()), true
	}
}

// hunt returns the first test that fails on the mutant and passes without it, or "".
func (h *hunter) hunt(m mutant, number int) (string, error) {
	alone, err := newBuild(h.dir, map[string]string{m.file: m.apply(0, len(m.source))})
	if err != nil {
		return "", err
	}
	// A program that a test builds gets this mutant alone, with no switch: it may run in an empty environment.
	environ := append(slices.Clone(alone.environ), fmt.Sprint(switchVariable, "=", number))
	// The tests themselves need a build of their own only if the mutant has no switch, as when it changes a constant.
	tests := alone
	_, isShared := h.switches[number]
	if isShared {
		tests = h.shared
	}
	for _, s := range m.suites {
		passed, output, err := tests.test(s, environ)
		if err != nil {
			return "", err
		}
		if passed {
			continue
		}
		failure := failedTest.FindStringSubmatch(output)
		if failure == nil {
			return "", fmt.Errorf("no test ran to its end:\n%s", output)
		}
		return failure[1], h.checkUnmutated(s.pkg, failure[1])
	}
	return "", nil
}

// checkUnmutated fails unless the test passes with no mutant on. Each test is run so only once.
func (h *hunter) checkUnmutated(pkg, test string) error {
	alone := suite{pkg, "^" + test + "$"}
	control, _ := h.controls.LoadOrStore(alone, sync.OnceValue(func() error {
		passed, output, err := h.shared.test(alone, os.Environ())
		if err == nil && !passed {
			return fmt.Errorf("%s fails without the mutation too:\n%s", test, output)
		}
		return err
	}))
	return control.(func() error)()
}
