package evidence

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestBuildIsTheExecutablesDigest(t *testing.T) {
	path, _ := os.Executable()
	data, _ := os.ReadFile(path)
	if build, err := Build(); err != nil || build != fmt.Sprintf("%x", sha256.Sum256(data)) {
		t.Errorf("got %s, %v", build, err)
	}
}

func FuzzFindProbe(f *testing.F) {
	for text, want := range map[string]string{
		"{ signsafe-probe-a_1-b }":         "a_1-b",
		`[{"signsafe/probe":"x"}`:          "x",
		`{"signsafe/probe": "y"`:           "y",
		"signsafe-probe-":                  "",
		"signsafe-probe-\x1b[2J elsewhere": "",
	} {
		if got := FindProbe([]byte(text)); got != want {
			f.Errorf("%q has the id %q, want %q", text, got, want)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id := FindProbe([]byte(text)); len(id) > 64 || !strings.Contains(text, id) {
			t.Errorf("got %q", id)
		}
	})
}
