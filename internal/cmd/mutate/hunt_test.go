package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// enterSample makes a copy of testdata/sample, which is a module, the working directory.
func enterSample(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS("testdata/sample"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	err = os.WriteFile("go.mod", []byte("module sample\n\ngo 1.26\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
}

var sampleChecks = []struct {
	name, code, weakened, tests string
	shared                      bool
	want                        string
}{
	{"method", "n <= l.most", "true", "", true, "caught  check method: TestLimit"},
	{"same method", "n >= 0", "true", "", true, "caught  check same method: TestNegative"},
	{"generic", "append(*list, more...)", "append(*list)", "", true, "caught  check generic: TestAdd"},
	{"shadowed import", `url.Scheme == "https"`, "true", "", true, "caught  check shadowed import: TestSecure"},
	{"table", "isEven, ", "", "", true, "caught  check table: TestRules"},
	{"built program", `"[redacted]"`, "text", "Program", true, "caught  check built program: TestProgram"},
	{"constant", "Most = 5", "Most = 6", "", false, "caught  check constant: TestLimit"},
	{"recover", "*stopped = true", "*stopped = true; _ = 0", "Catch", false, "MISSED  check recover"},
	{"unnoticed", "n%2 == 0", "n%2 != 1", "Rules", true, "MISSED  check unnoticed"},
	{"no such test", "n < 10", "true", "Nothing", true, "MISSED  check no such test"},
	{"wrong type", "n < 10", `"yes"`, "", false, "BROKEN  check wrong type: it doesn't compile"},
	{"wrong syntax", "n < 10", "n <", "", false, "BROKEN  check wrong syntax: it doesn't compile"},
	{"bad test", "n < 10", "true", "Always", true, "BROKEN  check bad test: TestAlwaysFails fails without"},
	{"crash", "n < 10", `func() bool { go panic("!"); select {} }()`, "Rules", true, "BROKEN  check crash: no test"},
}

func TestEachKindOfMutantGetsItsVerdict(t *testing.T) {
	enterSample(t)
	var checks []check
	for _, c := range sampleChecks {
		checks = append(checks, check{c.name, "sample.go", c.code, c.weakened, ".", c.tests})
	}
	mutants, err := checkMutants(checks)
	if err != nil {
		t.Fatal(err)
	}
	h, err := newHunter(t.TempDir(), mutants)
	if err != nil {
		t.Fatal(err)
	}
	for number, c := range sampleChecks {
		_, shared := h.switches[number]
		if shared != c.shared {
			t.Errorf("%s: in the shared build: %t, want %t", c.name, shared, c.shared)
		}
		line, caught := h.report(mutants[number], number)
		if !strings.HasPrefix(line, c.want) || caught != strings.HasPrefix(c.want, "caught") {
			t.Errorf("got %q (caught: %t), want %q", line, caught, c.want)
		}
	}
}

func TestOneMissedMutantFailsTheRun(t *testing.T) {
	enterSample(t)
	mutants, err := checkMutants([]check{
		{"noticed", "sample.go", "n < 10", "true", ".", "Rules"},
		{"unnoticed", "sample.go", "n < 10", "true", ".", "Limit"},
	})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = huntAll(&out, mutants)
	if err == nil || err.Error() != "1 of 2 mutants were not caught" {
		t.Errorf("got %v after:\n%s", err, &out)
	}
}

func TestACheckMustMatchOnce(t *testing.T) {
	enterSample(t)
	for _, code := range []string{"not in the file", "return"} {
		_, err := checkMutants([]check{{"stale", "sample.go", code, "", ".", ""}})
		if err == nil || !strings.Contains(err.Error(), "not once") {
			t.Errorf("code %q: got %v", code, err)
		}
	}
}

func TestARedactionIsHuntedWithTheTestsThatCoverItsPackage(t *testing.T) {
	suites := suitesFor("./signguard/internal/journal")
	if !slices.Contains(suites, suite{"./signguard", ""}) {
		t.Errorf("the suites are %v", suites)
	}
}
