package operator

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestNoErrorOfOpenHoldsASecret(t *testing.T) {
	const secret = "planted-secret-5521"
	chain := guardtest.New(t)
	talkative := chain.NewNode()
	talkative.Intercept(func(guardtest.Call, func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		return guardtest.Reply{Error: &jsonrpc.RPCError{Code: -1, Message: secret}}
	})
	for _, settings := range [][]string{
		{"SIGNGUARD_POLICY_FILE=" + filepath.Join(t.TempDir(), secret)},
		{"SIGNGUARD_LEDGER=" + filepath.Join(write(t, ""), secret)},
		{"SIGNGUARD_RPC_URL=" + talkative.URL(), "SIGNGUARD_POLICY_FILE=" + write(t, fmt.Sprintf("max_spend.%s = 1", guardtest.NewAddress()))},
	} {
		opts := options(t, chain, append(settings, "API_TOKEN="+secret)...)
		opts.Settings = []configsafe.Setting{{Name: "API_TOKEN"}}
		if _, err := Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "[redacted]") || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v", settings[0], err)
		}
	}
}
