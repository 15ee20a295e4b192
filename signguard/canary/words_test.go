package canary_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard/canary"
)

func TestWhatTheCanarySays(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("other systems run fewer probes")
	}
	const keyTool = `"result":{"tools":[{"name":"pay","inputSchema":{"properties":{"private_key":{}}}}]}`
	var said strings.Builder
	for _, c := range []struct {
		server, fails string
		options       canary.Options
	}{
		{"returns its key", "tools.ordinary", serving("result")},
		{"returns any file", "tools.files", servingFiles(t, "path")},
		{"shows its RPC URL", "tools.ordinary", serving("settings", "RPC_URL=https://host/v2/KEY")},
		{"asks for a key", "tools.key_arguments", scripted(t, "", script{"tools/list": keyTool})},
		{"signs what it is given", "tools.signing", serving("signs")},
		{"reads a .env file", "start.dotenv", serving("dotenv")},
		{"has tools that may spend", "", serving("spends")},
		{"can't list its resources", "", scripted(t, `"resources":{}`, script{"resources/list": internalError})},
	} {
		report := probe(t, c.options, c.fails)
		report.Warnings = nil // they depend on the user and the limits that the test runs under
		verdict, problems, _ := strings.Cut(report.Summary(), "\n")
		verdict, _, _ = strings.Cut(verdict, ":") // so do the counts
		fmt.Fprintf(&said, "# A server that %s\n%s\n%s\n\n", c.server, verdict, problems)
	}
	golden.Check(t, "summaries.txt", said.String())
}
