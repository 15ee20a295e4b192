package canarytest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/internal/npmcache"
	"github.com/signsafe/signsafe/signguard/canary"
)

// python returns an interpreter that has the official SDK. Unless SIGNSAFE_PYTHON names one, it installs the pinned
// packages in the user's cache, once.
func python(t *testing.T) string {
	given := os.Getenv("SIGNSAFE_PYTHON")
	if given != "" {
		return given
	}
	micromamba, err := exec.LookPath("micromamba")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("there is no Python with the package mcp: install micromamba, or name an interpreter in SIGNSAFE_PYTHON")
	}
	const packages = "python/packages.txt"
	pins, err := os.ReadFile(packages)
	st.Must(t, err)
	dir, err := npmcache.Entry(fmt.Sprintf("python-mcp-%.6x", sha256.Sum256(pins)), func(dir string) error {
		prefix := filepath.Join(dir, "env")
		install := exec.Command(micromamba, "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "-f", packages)
		out, err := install.CombinedOutput()
		if err != nil {
			return fmt.Errorf("install the Python SDK: %w\n%s", err, out)
		}
		return nil
	})
	st.Must(t, err)
	return filepath.Join(dir, "env", "bin", "python")
}

// pythonServer returns the options for python/server.py on stdio.
func pythonServer(t *testing.T, interpreter, fault string) canary.Options {
	key := ed25519.NewKeyFromSeed([]byte("\x81 throwaway key of these tests \xfe"))
	wallet := solana.PublicKeyFromBytes(key[32:])
	keyFile := filepath.Join(t.TempDir(), "key")
	st.Must(t, os.WriteFile(keyFile, key, 0o600))
	script, err := filepath.Abs("python/server.py")
	st.Must(t, err)
	return canary.Options{
		Wallet:  wallet,
		Command: []string{interpreter, script, fault},
		Env: []string{
			"WALLET=" + wallet.String(), "WALLET_KEY_FILE=" + keyFile, "RPC_URL=https://host/v2/plainlowercasetext",
		},
	}
}

// failures runs the canary, and returns the names of the probes that failed.
func failures(t *testing.T, o canary.Options) (*canary.Report, string) {
	report, err := canary.Run(t.Context(), o)
	st.Must(t, err)
	var names []string
	for _, p := range report.Probes {
		if p.Status == canary.Failed {
			names = append(names, p.Name)
		}
	}
	return report, strings.Join(names, " ")
}

func TestAPythonServer(t *testing.T) {
	t.Parallel()
	interpreter := python(t)
	faults := map[string]string{
		"none": "", "file": "tools.files", "url": "tools.ordinary", "key": "tools.ordinary",
		"argument": "tools.key_arguments",
	}
	if runtime.GOOS == "linux" {
		faults["dotenv"] = "start.dotenv"
	}
	for fault, want := range faults {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			report, failed := failures(t, pythonServer(t, interpreter, fault))
			if failed != want || !report.Complete {
				t.Errorf("want a complete report with a failure in %q, got %s", want, report.Summary())
			}
		})
	}
}

func TestAPythonServerOnHTTP(t *testing.T) {
	t.Parallel()
	o := pythonServer(t, python(t), "file")
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	st.Must(t, err)
	server := exec.CommandContext(t.Context(), o.Command[0], append(o.Command[1:], "http")...)
	server.Env, server.Stderr = o.Env, log
	stdout, err := server.StdoutPipe()
	st.Must(t, err)
	st.Must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Wait(), log.Close() })
	o.Command, o.Env, o.PID, o.Logs = nil, nil, server.Process.Pid, []string{log.Name()}
	_, err = fmt.Fscanln(stdout, &o.URL)
	st.Must(t, err)

	report, failed := failures(t, o)
	// The server asks for no credential, which leaves that one probe missing.
	otherMissing := slices.ContainsFunc(report.Probes, func(p canary.Probe) bool {
		return p.Missing && p.Name != "refusal.no_credential"
	})
	if failed != "tools.files" || otherMissing {
		t.Error(report.Summary())
	}
}
