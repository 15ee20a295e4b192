package mcpguard

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
)

func TestOnlyALocalCallerLearnsWhereTheSettingsAre(t *testing.T) {
	environ := []string{"SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "private-place.db")}
	settings, err := configsafe.Load(configsafe.Options{Environ: environ, Stderr: io.Discard})
	must(t, err)
	r := newRig(t, func(s *setup) {
		s.Settings = settings
		s.Policy.Approval.By = signguard.ByOperators
		s.Policy.Approval.Operators = map[string]solana.PublicKey{"duty": solana.NewWallet().PublicKey()}
	})
	tellsThePlace := func(identity string) bool {
		result := r.connect(r.pipes(identity), older, nil).want("pending", "pay", object{"cents": 1})
		wantText(t, result.Message, "signguard approve "+result.Proposal)
		return strings.Contains(result.Message, "private-place.db")
	}
	if !tellsThePlace("") || !tellsThePlace("ann") {
		t.Error("on stdio, the command doesn't name the ledger")
	}
	r.issue("ann", 0)
	r.handler(Listen{})
	if !tellsThePlace("") || tellsThePlace("ann") {
		t.Error("once it serves HTTP, only the host's own user should learn the ledger's path")
	}
}
