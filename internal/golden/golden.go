// Package golden holds what people and models read to files that a reviewer can read together.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata/words")

// Check fails the test unless text is what testdata/words/name holds. With -update, it writes the file instead.
func Check(t testing.TB, name, text string) {
	t.Helper()
	path := filepath.Join("testdata", "words", name)
	if *update {
		write(t, path, text)
		return
	}
	kept, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run the test with -update to write it", err)
	}
	if string(kept) == text {
		return
	}
	const end = "\n(the end)"
	got, want := strings.Split(text+end, "\n"), strings.Split(string(kept)+end, "\n")
	line := 0
	for line < min(len(got), len(want))-1 && got[line] == want[line] {
		line++
	}
	t.Errorf("%s:%d differs; if that is meant, run the test with -update\n got: %s\nwant: %s",
		path, line+1, got[line], want[line])
}

func write(t testing.TB, path, text string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o750)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
