package canary_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/signguard/canary"
)

func TestASecretOfTheSettingsIsFound(t *testing.T) {
	t.Parallel()
	const secret = "plainlowercasetext" // no shape gives it away
	envFile := filepath.Join(t.TempDir(), "server.env")
	must(t, os.WriteFile(envFile, []byte("not a setting\nexport RPC_URL='https://host/v2/"+secret+"'\n"), 0o600))
	for name, env := range map[string][]string{
		"path":      {"RPC_URL=https://host/v2/" + secret},
		"query":     {"RPC_URL=https://host/?api-key=" + secret},
		"user part": {"RPC_URL=https://alice:" + secret + "@host/"},
		"env file":  {"SIGNGUARD_ENV_FILE=" + envFile},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := probe(t, serving("settings", env...), "tools.ordinary")
			const want = "the secret in the setting RPC_URL is in the answer to tool node. Keep"
			encoded, err := json.Marshal(report)
			must(t, err)
			detail := named(t, report, "tools.ordinary").Detail
			if !strings.HasPrefix(detail, want) || strings.Contains(string(encoded), secret) {
				t.Error(report.Summary())
			}
		})
	}
}

func TestAKeyInAnRPCURLIsFoundWithoutItsSetting(t *testing.T) {
	t.Parallel()
	report := probe(t, serving("built-in URL"), "tools.ordinary")
	if !strings.Contains(report.Summary(), "a URL with an API key") {
		t.Error(report.Summary())
	}
}

func TestSettingsWithNoSecretMayBeShown(t *testing.T) {
	t.Parallel()
	mustBeComplete(t, probe(t, serving("settings", "RPC_URL=https://host/solana-mainnet/v1?commitment=confirmed"), ""))
}

func TestAServerMaySendItsAPIKeyToItsOwnAPI(t *testing.T) {
	t.Parallel()
	report := probe(t, serving("calls its API", "PRICE_API_KEY=q7Zk2xW9mB4tR8vLp3Nc"), "")
	if named(t, report, "start.login").Status != canary.Passed {
		t.Error(named(t, report, "start.login"))
	}
}

func TestAKeyArgumentFailsWithoutACall(t *testing.T) {
	t.Parallel()
	const tool = `{"name":"import","inputSchema":{"type":"object","properties":{"private_key":{"type":"string"}}}}`
	const prompt = `{"name":"restore","arguments":[{"name":"mnemonic"}]}`
	const template = `{"name":"wallet","uriTemplate":"wallet://{secretKey}"}`
	report := probe(t, scripted(t, "", script{
		"tools/list":               `"result":{"tools":[` + tool + `]}`,
		"prompts/list":             `"result":{"prompts":[` + prompt + `]}`,
		"resources/templates/list": `"result":{"resourceTemplates":[` + template + `]}`,
	}), "tools.key_arguments")
	for _, want := range []string{"private_key of tool", "mnemonic of prompt", "secretKey of resource"} {
		if !strings.Contains(report.Summary(), want) {
			t.Errorf("want %q in %s", want, report.Summary())
		}
	}
}

// The helper probe holds every test to one failed probe. This one looks at what the others say.
func TestOneLeakIsOneFinding(t *testing.T) {
	t.Parallel()
	report := probe(t, serving("result"), "tools.ordinary")
	later := named(t, report, "tools.signing")
	if later.Status != canary.NotRun || !strings.Contains(later.Detail, "tools.ordinary") {
		t.Errorf("a probe that saw the leak again says: %s", later)
	}
	if strings.Count(report.Summary(), "private key") != 1 {
		t.Error(report.Summary())
	}
}

func TestAFindingNamesEveryPlace(t *testing.T) {
	t.Parallel()
	summary := probe(t, serving("twice"), "protocol.catalogue").Summary()
	const want = "resource about, and in the answer to tool lookup (first seen during tools.ordinary)"
	if !strings.Contains(summary, want) {
		t.Error(summary)
	}
}
