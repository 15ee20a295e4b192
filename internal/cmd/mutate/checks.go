package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	harmful = "Harmful/newer"
	late    = "FloorsStop/newer"
)

// A check is one of the main ones on the way to the signer: the code that is replaced,
// what replaces it, and the package and tests that should notice.
type check struct{ name, file, code, weakened, pkg, tests string }

// checkMutants fails, and names them all, if any checks no longer apply to the source.
func checkMutants(checks []check) ([]mutant, error) {
	var mutants []mutant
	var problems []error
	for _, c := range checks {
		m, err := c.mutant()
		if err != nil {
			problems = append(problems, fmt.Errorf("check %q: %w", c.name, err))
			continue
		}
		mutants = append(mutants, m)
	}
	return mutants, errors.Join(problems...)
}

func (c check) mutant() (mutant, error) {
	path, err := filepath.Abs(c.file)
	if err != nil {
		return mutant{}, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return mutant{}, fmt.Errorf("%w; run this in the module's root", err)
	}
	source := string(content)
	matches := strings.Count(source, c.code)
	if matches != 1 {
		return mutant{}, fmt.Errorf("its code is in %s %d times, not once", c.file, matches)
	}
	start := strings.Index(source, c.code)
	return mutant{
		name:   "check " + c.name,
		file:   path,
		source: source,
		start:  start,
		end:    start + len(c.code),
		text:   c.weakened,
		suites: []suite{{"./" + c.pkg, c.tests}},
	}, nil
}
