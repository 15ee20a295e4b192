package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
)

// A mutant takes one protection out: it puts text in the place of source[start:end].
type mutant struct {
	name       string
	file       string // an absolute path
	source     string // the whole file, as it is in the checkout
	start, end int
	text       string
	suites     []suite // tried in order until one fails
}

// A suite is the tests of a package whose names match a pattern. The empty pattern matches all.
type suite struct{ pkg, tests string }

// apply returns source[from:to] with the mutation, which must lie in that range.
func (m mutant) apply(from, to int) string {
	return m.source[from:m.start] + m.text + m.source[m.end:to]
}

func main() {
	log.SetFlags(0)
	list := flag.Bool("list", false, "only list the mutants")
	flag.Parse()
	mutants, err := findMutants(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	if *list {
		for _, m := range mutants {
			fmt.Println(m.name)
		}
		return
	}
	err = huntAll(os.Stdout, mutants)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(mutants), "mutants")
}

// findMutants returns those whose names match pattern, and fails if there is none.
func findMutants(pattern string) ([]mutant, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	checks, err := checkMutants(slices.Concat(
		guardChecks, outerChecks, serviceChecks, paymentChecks, limitChecks, consoleChecks))
	if err != nil {
		return nil, err
	}
	redactions, err := redactionMutants()
	if err != nil {
		return nil, err
	}
	mutants := slices.Concat(checks, redactions)
	mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !wanted.MatchString(m.name) })
	if len(mutants) == 0 {
		return nil, fmt.Errorf("no mutant's name matches %q; -list shows the names", pattern)
	}
	return mutants, nil
}
