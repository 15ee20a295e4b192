package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestOnlyTheGuardedWalletHasALimit(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	want := "before asked for 0.05 SOL, paid 0.05\nbefore asked for 9 SOL, paid 9\n" +
		"after  asked for 0.05 SOL, paid 0.05\nafter  asked for 9 SOL, paid 0\n       refused to sign: [cap_exceeded]"
	if !strings.HasPrefix(out.String(), want) {
		t.Errorf("got:\n%s", &out)
	}
}

func TestTheChangeIsAtMostTenLines(t *testing.T) {
	read := func(path string) []string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(string(text), "\n")
	}
	before, added := read("before/wallet.go"), 0
	for _, line := range read("after/wallet.go") {
		if i := slices.Index(before, line); i >= 0 {
			before = slices.Delete(before, i, i+1)
		} else {
			added++
		}
	}
	if added == 0 || added > 10 || len(before) > 2 {
		t.Errorf("%d lines are added or changed, and %d removed", added, len(before))
	}
}
