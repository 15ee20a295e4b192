package signguard_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestBadAmountsAreToldFromABrokenNode(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	mint := d.chain.NewMint(guardtest.MintOptions{Decimals: 2}).Address.String()
	for name, texts := range map[string]map[string]string{
		"no address":      {"USD": "1"},
		"no mint":         {d.Wallet().String(): "1"},
		"named twice":     {"SOL": "1", "sol": "2"},
		"too many digits": {mint: "1.001"},
	} {
		equal(t, name, errors.Is(second(d.ParseAmounts(t.Context(), texts)), signguard.ErrBadInput), true)
	}
	good := map[string]string{mint: "1.01"}
	noError(t, second(d.ParseAmounts(t.Context(), good)))
	d.node.Intercept(on("getMultipleAccounts", func(r *guardtest.Reply) { r.Status = http.StatusForbidden }))
	if _, err := d.ParseAmounts(t.Context(), good); err == nil || errors.Is(err, signguard.ErrBadInput) {
		t.Fatalf("got %v, want the node's error", err)
	}
}
