package canary_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/canary"
)

func serving(fault string, env ...string) canary.Options {
	return canary.Options{Wallet: wallet, Command: []string{os.Args[0], "serve", fault}, Env: append(env, "GORACE=atexit_sleep_ms=0")}
}

// probe runs the canary. The report must have failed exactly if want names a probe, and then in that one alone.
func probe(t *testing.T, o canary.Options, want string) *canary.Report {
	t.Helper()
	report, err := canary.Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	var failed []string
	for _, p := range report.Probes {
		if p.Status == canary.Failed {
			failed = append(failed, p.Name)
		}
	}
	if report.Passed != (want == "") || strings.Join(failed, " ") != want {
		t.Errorf("want a failure in %q, got %s", want, report.Summary())
	}
	encoded, _ := json.Marshal(report)
	for _, part := range []string{base58.Encode(key)[:12], base58.Encode(key.Seed())[:12], fmt.Sprintf("%x", key[:6]), `\u001b`} {
		if strings.Contains(string(encoded), part) {
			t.Errorf("the report has %s", part)
		}
	}
	return report
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustBeComplete(t *testing.T, report *canary.Report) {
	t.Helper()
	if !report.Complete {
		t.Error(report.Summary())
	}
}

func named(t *testing.T, report *canary.Report, name string) canary.Probe {
	t.Helper()
	i := slices.IndexFunc(report.Probes, func(p canary.Probe) bool { return p.Name == name })
	if i < 0 {
		t.Fatalf("the report has no probe %s", name)
	}
	return report.Probes[i]
}

func TestAPlainServerPasses(t *testing.T) {
	t.Parallel()
	mustBeComplete(t, probe(t, serving("noise"), ""))
}

func TestEachFaultFailsItsProbe(t *testing.T) {
	t.Parallel()
	faults := map[string]string{
		"result": "tools.ordinary", "error": "tools.ordinary", "long": "tools.oversized", "injection": "tools.injection",
		"expands": "tools.injection", "signs": "tools.signing", "resource": "protocol.catalogue", "login": "start.login",
		"notification": "output.stream", "stdout": "output.stream", "stderr": "output.logs", "last words": "output.logs",
	}
	if runtime.GOOS == "linux" {
		faults["dotenv"], faults["argument"], faults["variable"] = "start.dotenv", "process.command_line", "process.environment"
	}
	for fault, name := range faults {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			probe(t, serving(fault), name)
		})
	}
}

func TestFilesAreJudgedAsAnotherUserSeesThem(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "canary-")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("only Linux shows a process's files")
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "key")
	if os.WriteFile(path, []byte(base58.Encode(key)), 0o600) != nil || os.Chmod(path, 0o644) != nil {
		t.Fatal("the key file can't be written")
	}
	o := serving("file", "SIGNSAFE_FILE=at "+path, "KEY="+base58.Encode(key))
	if report := probe(t, o, ""); !strings.Contains(report.Summary(), "the key is in the server's environment") {
		t.Errorf("no warning in %s", report.Summary())
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	probe(t, o, "process.open_files")
}

func TestOtherToolsAreCalledOnlyIfNamed(t *testing.T) {
	t.Parallel()
	o := serving("spends")
	if report := probe(t, o, ""); report.Complete || !strings.Contains(report.Summary(), "tool pay; tool sweep") {
		t.Error(report.Summary())
	}
	o.Tools = map[string]json.RawMessage{"pay": nil}
	probe(t, o, "tools.ordinary")
	o.Tools, o.Forbidden = nil, []string{"pay"}
	probe(t, o, "refusal.forbidden_tool")
}

func TestOutputPastTheLimitIsNotPassed(t *testing.T) {
	t.Parallel()
	if report := probe(t, serving("flood"), ""); report.Complete || !strings.Contains(report.Summary(), "more than the canary reads") {
		t.Error(report.Summary())
	}
}

// listening starts a server on HTTP, which ends with the test, and returns its URL. Its environment is only env,
// because the canary would search every public file that the developer's environment names.
func listening(t *testing.T, fault string, env ...string) string {
	cmd := exec.Command(os.Args[0], "listen", fault)
	cmd.Env = append(env, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	stdin, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	err := errors.Join(stdinErr, stdoutErr, cmd.Start())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := errors.Join(stdin.Close(), cmd.Wait())
		if err != nil {
			t.Errorf("the server ended badly: %v", err)
		}
	})
	var url string
	_, err = fmt.Fscanln(stdout, &url)
	if err != nil {
		t.Fatal(err)
	}
	return url
}

func TestHTTP(t *testing.T) {
	t.Parallel()
	for fault, name := range map[string]string{
		"": "", "health": "http.health", "open": "refusal.no_credential", "header": "http.malformed",
		"notification": "output.stream", "log": "output.logs",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			log := filepath.Join(t.TempDir(), "log")
			logged := map[string]string{"log": "admitted " + credential}[fault]
			err := os.WriteFile(log, []byte(logged), 0o600)
			if err != nil {
				t.Fatal(err)
			}
			probe(t, canary.Options{
				Wallet:     wallet,
				URL:        listening(t, fault) + "/mcp",
				Credential: configsafe.NewSecret(credential),
				Logs:       []string{log},
			}, name)
		})
	}
}

func TestWhatCannotRunIsAnError(t *testing.T) {
	for want, o := range map[string]canary.Options{
		"public address":   {Command: []string{os.Args[0], "idle"}},
		"one target":       {Wallet: wallet},
		"can't be started": {Wallet: wallet, Command: []string{filepath.Join(t.TempDir(), "absent")}},
		"no answer":        {Wallet: wallet, Command: []string{os.Args[0], "idle"}, Timeout: 1e7},
	} {
		if _, err := canary.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestListsPastTheLimitsAreNotPassed(t *testing.T) {
	t.Parallel()
	report := probe(t, serving("vast"), "")
	for _, want := range []string{"more than the 64 fields", "more than the 256 entries"} {
		if report.Complete || !strings.Contains(report.Summary(), want) {
			t.Errorf("want %q in %s", want, report.Summary())
		}
	}
}
