package main

import (
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/golden"
)

func TestDemo(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	if term := golden.Jargon.FindString(out.String()); term != "" {
		t.Errorf("%q is no plain word", term)
	}
	golden.Check(t, "demo.txt", new(golden.Book).Steady(out.String()))
}
