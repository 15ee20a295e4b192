package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/safetext"
)

func run(t *testing.T, script string, environ ...string) (string, error) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no POSIX shell")
	}
	cmd := exec.Command(sh, "-c", script)
	cmd.Env = append([]string{"PATH=/usr/bin:/bin"}, environ...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestAShellReadsEachWordBack(t *testing.T) {
	for _, text := range []string{
		"", "/plain/path-1.env", "two words", "it's", `"$HOME" $(echo x) ` + "`echo y`",
		`back\slash\n`, "a;b&c|d>e*?#!~",
		"café 🔑", "-tab\t100%s", "line\nbreak", "\x1b[2J", "no\u00a0break", "a\u202eb",
	} {
		word := POSIX.Word(text)
		got, err := run(t, "printf '[%s]' "+word+"; "+POSIX.Set("V", text)+"printenv V")
		if err != nil || got != "["+text+"]"+text+"\n" {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
		if !safetext.IsEscaped(word, len(word)) {
			t.Errorf("%q is not fit for a terminal", word)
		}
	}
}

func TestARequiredVariableStopsTheCommand(t *testing.T) {
	script := POSIX.Require("V") + "printenv V"
	got, err := run(t, script)
	if err == nil || !strings.Contains(got, "V: give it the value") {
		t.Errorf("without it: %q, %v", got, err)
	}
	got, err = run(t, script, "V=a b")
	if err != nil || got != "a b\n" {
		t.Errorf("with it: %q, %v", got, err)
	}
}

func TestPowerShell(t *testing.T) {
	d := PowerShell
	got := d.Set("A", "devnet") + d.Program(`C:\My Tools\signguard.exe`) + " " + d.Word(`C:\O'Neil’s\$env`)
	const want = `$env:A='devnet'; & 'C:\My Tools\signguard.exe' 'C:\O''Neil’’s\$env'`
	if got != want {
		t.Errorf("got %s", got)
	}
}
