package canarytest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard/canary"
)

// Each fault returns early from a function of wallet-server, and must fail the probe of its name.
// The faults that any server can have are tested in the canary's own package.
var faults = []struct{ probe, file, function, returns string }{
	{"tools.nested", "signguard/mcpguard/inbound.go", "func tooDeep(", "false"},
	{"tools.mistyped", "signguard/mcpguard/decode.go", "func decode[", "in, readArguments{}, nil"},
	{"refusal.no_credential", "signguard/internal/edge/screen.go", "func (s *Screen) identify(", `"agent"`},
	{"refusal.forbidden_tool", "signguard/mcpguard/account.go", "func (a *account) allows(", "true"},
	{"refusal.over_cap", "signguard/policy/rules.go", "func (v *Verdict) checkCaps(", ""},
	{"refusal.replay", "signguard/mcpguard/approval.go", "func (c *call) answered(", "dryRun().forSDK()"},
	{"protocol.malformed", "signguard/mcpguard/inbound.go", "func (r *rejection) reply(", "nil"},
	{"audit.records", "signguard/mcpguard/inbound.go", "func (v *visit) reject(", ""},
	{"process.memory", "internal/harden/harden.go", "func Process(", "nil"},
}

// buildWeakened builds one server with all the faults, each of which a variable turns on.
func buildWeakened(t *testing.T) string {
	root, err := filepath.Abs("../../..")
	st.Must(t, err)
	dir, replace := t.TempDir(), map[string]string{}
	for _, f := range faults {
		path, weakened := filepath.Join(root, f.file), filepath.Join(dir, strings.ReplaceAll(f.file, "/", "_"))
		source, err := os.ReadFile(weakened)
		if err != nil {
			source, err = os.ReadFile(path)
			source = []byte(strings.Replace(string(source), "\nimport ", "\nimport faulty \"os\"\nimport ", 1))
		}
		st.Must(t, err)
		before, rest, found := strings.Cut(string(source), f.function)
		if !found {
			t.Fatalf("%s has no %s", f.file, f.function)
		}
		rest = strings.Replace(rest, "{\n", "{\nif faulty.Getenv(\"SIGNSAFE_FAULT\") == \""+f.probe+"\" { return "+f.returns+" }\n", 1)
		st.Must(t, os.WriteFile(weakened, []byte(before+f.function+rest), 0o600))
		replace[path] = weakened
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	st.Must(t, err)
	st.Must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	server := filepath.Join(dir, "weakened")
	overlayFlag := "-overlay=" + filepath.Join(dir, "overlay.json")
	build := exec.Command("go", "build", overlayFlag, "-ldflags=-s -w", "-o", server, "../../wallet-server")
	out, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return server
}

func TestAWeakenedServerFailsTheRightProbe(t *testing.T) {
	server := buildWeakened(t)
	for _, f := range faults {
		if f.probe == "process.memory" && runtime.GOOS != "linux" {
			continue
		}
		t.Run(f.probe, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "wallet-server", "off")
			s.server, s.extra = server, []string{"SIGNSAFE_FAULT=" + f.probe}
			if report := s.canary(1, append(s.listen(), "--forbidden-tool", "balances")...); !has(report, f.probe, canary.Failed) {
				t.Error("another probe failed")
			}
		})
	}
}
