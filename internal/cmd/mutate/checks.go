package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

const (
	harmful = "Harmful/newer"
	late    = "FloorsStop/newer"
)

// A check is one of the main ones on the way to the signer: the code that is replaced,
// what replaces it, and the package and tests that should notice.
type check struct{ name, file, code, weakened, pkg, tests string }

func checkMutants() (mutants []mutant, err error) {
	for _, c := range slices.Concat(guardChecks, outerChecks) {
		source, err := os.ReadFile(c.file)
		if err != nil {
			return nil, fmt.Errorf("%w; run this in the module's root", err)
		}
		if n := strings.Count(string(source), c.code); n != 1 {
			return nil, fmt.Errorf("check %q: its code is in %s %d times, not once", c.name, c.file, n)
		}
		mutants = append(mutants, mutant{
			name: "check " + c.name, file: c.file, source: strings.Replace(string(source), c.code, c.weakened, 1),
			suites: [][]string{{"./" + c.pkg, "-run", c.tests}},
		})
	}
	return mutants, nil
}
