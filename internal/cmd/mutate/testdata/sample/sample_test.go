package sample

import (
	"net/url"
	"os/exec"
	"path/filepath"
	"testing"
)

func require(t *testing.T, ok bool) {
	if !ok {
		t.Fail()
	}
}

func TestLimit(t *testing.T)    { require(t, Limit{Most}.Allows("", 5) && !Limit{Most}.Allows("", 6)) }
func TestNegative(t *testing.T) { require(t, !Limit{Most}.Allows("", -1)) }
func TestSecure(t *testing.T)   { require(t, !Secure(&url.URL{Scheme: "http"})) }
func TestRules(t *testing.T)    { require(t, len(rules) == 2 && !rules[0](3) && !rules[1](10)) }

func TestAdd(t *testing.T) {
	var list []int
	Add(&list, 1, 2)
	require(t, len(list) == 2)
}

func TestCatch(t *testing.T) {
	stopped := false
	defer func() { require(t, stopped) }()
	defer Catch(&stopped)
	panic("!")
}

func TestProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "program.exe")
	require(t, exec.Command("go", "build", "-o", path, "./program").Run() == nil)
	program := exec.Command(path)
	program.Env = []string{}
	out, err := program.CombinedOutput()
	require(t, err == nil && string(out) == "[redacted]")
}

func TestAlwaysFails(t *testing.T) { t.Fail() }
