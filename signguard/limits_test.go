package signguard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestHeldSecretsAreBounded(t *testing.T) {
	t.Parallel()
	const identities, each = 64, 64
	policy := signguard.Policy{Approval: signguard.Approval{MaxPending: each}, Identities: map[string]signguard.Identity{}}
	for i := range identities {
		policy.Identities[fmt.Sprint(i)] = signguard.Identity{}
	}
	guard := must(signguard.New(t.Context(), signguard.Config{Signer: solana.NewWallet().PrivateKey, Policy: policy}))
	r := signguard.Request{Action: "act", Secrets: map[string]configsafe.Secret{"label": configsafe.NewSecret("a-credential")}}
	for i := range identities * each {
		r.Identity = fmt.Sprint(i % identities)
		must(guard.Propose(t.Context(), r))
	}
	r.Identity = ""
	if _, err := guard.Propose(t.Context(), r); err == nil || !strings.Contains(err.Error(), "4096 pending proposals") {
		t.Fatal(err)
	}
}

func TestALoginPastItsQuotaIsNotSigned(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Ledger = &faultyLedger{Ledger: c.Ledger} })
	login := []byte(loginText + loginNonce)
	noError(t, second(d.SignMessage(t.Context(), login, loginTemplate)))
	d.setRow("quota/login", fmt.Appendf(nil, `{"used":%d,"at":"2999-01-01T00:00:00Z"}`, 32<<20))
	if signature, err := d.SignMessage(t.Context(), login, loginTemplate); err == nil || !signature.IsZero() || !strings.Contains(err.Error(), "quota") {
		t.Fatal(err)
	}
}
