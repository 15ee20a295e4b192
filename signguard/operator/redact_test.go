package operator

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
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
		{"SIGNGUARD_KEY_FILE=" + write(t, "age-encryption.org/v1\n"), "SIGNGUARD_KEY_UNLOCK=file:" + filepath.Join(t.TempDir(), secret)},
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

// A lineWriter passes on what a logger writes, for as long as it has room.
type lineWriter chan string

func (w lineWriter) Write(line []byte) (int, error) {
	select {
	case w <- string(line):
	default:
	}
	return len(line), nil
}

func TestTheWarningOfAFailedNoticeIsMasked(t *testing.T) {
	chain := guardtest.New(t)
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	log := make(lineWriter, 64)
	opts := options(t, chain, "SIGNGUARD_WEBHOOK_URL="+receiver.URL, "SIGNGUARD_WEBHOOK_FORMAT=slack")
	opts.Logger = slog.New(slog.NewTextHandler(log, nil))
	s := mustOpen(t, opts)
	const secret = "127.0.0.1" // the warning names the host
	stricter := s.Guard.Policy()
	stricter.MaxSpend = nil
	err := errors.Join(s.Guard.Redactor().Add(configsafe.NewSecret(secret)), s.Guard.SetPolicy(t.Context(), stricter))
	if err != nil {
		t.Fatal(err)
	}
	for line := range log {
		if strings.Contains(line, secret) {
			t.Errorf("the log has %q", line)
		}
		if strings.Contains(line, "could not send a notice") {
			break
		}
	}
}
