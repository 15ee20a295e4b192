package signguard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestTheCatalogueOnAFrugalProvider(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	chain.SetFaults(guardtest.Faults{CompiledInner: true, MaxAccounts: 5, NoHistory: 1})
	sign := func(t *testing.T, c *guardtest.Case) (*solana.Transaction, error) {
		config, intent := configFor(c, chain.Node)
		return must(signguard.New(t.Context(), config)).Sign(t.Context(), c.Tx, intent, c.CoSigners...)
	}
	for _, s := range guardtest.Honest() {
		t.Run(s.Name, func(t *testing.T) {
			signed, err := sign(t, s.Build(chain))
			noError(t, err)
			noError(t, second(chain.Send(signed)))
		})
	}
	for _, s := range guardtest.Harmful() {
		t.Run(s.Name, func(t *testing.T) { refused(t, second(sign(t, s.Build(chain))), signguard.Code(s.Refusal)) })
	}
}

func TestTheNewerMemoProgramIsTreatedAsMemo(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	// The local runtime lacks the newer program, so the older one's code runs at its address.
	chain.Deploy(layout.NewerMemoProgramID, chain.Account(solana.MemoProgramID).Data)
	pay := func(text string, adjust func(*signguard.Policy)) error {
		d := newDesk(t, chain, func(c *signguard.Config) {
			c.Policy.Opaque = signguard.OpaqueRefuse
			c.Policy.Floors = signguard.FloorsRequired
			adjust(&c.Policy)
		})
		signedBy := solana.AccountMetaSlice{solana.Meta(d.Wallet()).SIGNER()}
		memo := solana.NewInstruction(layout.NewerMemoProgramID, signedBy, []byte(text))
		tx := d.tx(guardtest.Transfer(d.Wallet(), guardtest.NewAddress(), sol), memo)
		return second(d.Sign(t.Context(), tx, spend(sol)))
	}
	noError(t, pay("any text", func(*signguard.Policy) {}))

	narrowed := func(p *signguard.Policy) {
		p.Programs = []signguard.Program{{ID: solana.MemoProgramID, Instructions: [][]byte{[]byte("invoice")}}}
	}
	noError(t, pay("invoice 7", narrowed))
	refused(t, pay("any text", narrowed), signguard.CodeProgramNotAllowed)
	refused(t, pay("any text", func(p *signguard.Policy) {
		p.OnlyListedPrograms = true
		p.Programs = []signguard.Program{{ID: solana.SystemProgramID}, {ID: solana.MemoProgramID}}
	}), signguard.CodeProgramNotAllowed)
}

func TestAGuardStartsAndPaysThroughAFallback(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	elsewhere := guardtest.New(t, guardtest.WithGenesis(solana.Hash{5}))
	down := chain.NewNode()
	down.FailNext("", 1000, http.StatusUnauthorized)
	d := newDesk(t, chain, func(c *signguard.Config) {
		c.RPC, c.FallbackRPCs = down.RPC(), []*rpc.Client{elsewhere.RPC(), c.RPC}
	})
	to := guardtest.NewAddress()
	receipt := must(d.Execute(t.Context(), d.propose(d.payment(to, sol)).ID))
	equal(t, "status", receipt.Status, signguard.StatusLanded)
	equal(t, "paid", chain.Balance(to), sol)
	equal(t, "requests of the other cluster", elsewhere.Calls(""), elsewhere.Calls("getGenesisHash"))

	for want, clients := range map[string][]*rpc.Client{
		"but the cluster is set to devnet": {elsewhere.RPC(), chain.RPC()},
		"no fallback answered":             {down.RPC(), elsewhere.RPC()},
		"need a first one":                 {nil, chain.RPC()},
		"none may be nil":                  {chain.RPC(), nil},
	} {
		config := signguard.Config{Signer: d.key, RPC: clients[0], FallbackRPCs: clients[1:]}
		_, err := signguard.New(t.Context(), config)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}
