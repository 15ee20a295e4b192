package main

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

// introduction returns the server's answers to initialize and tools/list, as it writes them.
func introduction(t *testing.T) []byte {
	cmd := st.New(t, `x402_origins = ["https://a.example"]`).Command()
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize",` +
		`"params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`)
	out, err := cmd.Output()
	st.Must(t, err)
	return out
}

func TestNoSchemaHasAListOfTypes(t *testing.T) {
	out := introduction(t)
	if !bytes.Contains(out, []byte(`"type":"array"`)) {
		t.Fatalf("no schema has an array: %s", out)
	}
	if found := regexp.MustCompile(`.{0,80}"type":\s*\[.{0,40}`).Find(out); found != nil {
		t.Errorf("a schema has %s", found)
	}
}

func TestArgumentsThatClientsBendAreRead(t *testing.T) {
	s := st.New(t, unattendedPolicy)
	c, to := s.Connect(stdio, "", false), guardtest.NewAddress()
	for _, number := range []json.Number{"0.100000001", "1", "1e-3"} {
		c.Call("transfer", st.Args{"to": to, "amount": number}, nil).Want(t, "landed")
	}
	c.Call("transfer", st.Args{"to": to, "amount": "0.01", "memo": 104729}, nil).Want(t, "landed")
	tx := st.Chain.NewTransaction(s.Wallet, guardtest.Transfer(s.Wallet, to, 5e7)).MustToBase64()
	c.Call("send_transaction", st.Args{"transaction": tx, "spend": `{"SOL": "0.04"}`}, nil).
		Want(t, "refused", signguard.CodeSpendExceeded)
	c.Call("send_transaction", st.Args{"transaction": tx, "spend": `{"SOL": 0.05}`}, nil).Want(t, "landed")
	if got := st.Chain.Balance(to); got != 1_161_000_001 {
		t.Errorf("the recipient has %d", got)
	}
}

func manyRecipients() (to []solana.PublicKey) {
	for range 300 {
		to = append(to, guardtest.NewAddress())
	}
	return to
}

func TestTooManyRecipientsAreInvalidArguments(t *testing.T) {
	s, to := st.New(t, ""), manyRecipients()
	tx := st.Chain.NewTransaction(s.Wallet, guardtest.Transfer(s.Wallet, to[0], 5e7)).MustToBase64()
	arguments := st.Args{"transaction": tx, "spend": st.Args{"SOL": "0.05"}, "to": to}
	c := s.Connect(stdio, "", true)
	c.Call("send_transaction", arguments, nil).Want(t, "refused", mcpguard.CodeInvalidArguments)
}

func TestACancelledProposalNeverPays(t *testing.T) {
	s, to := st.New(t, ""), guardtest.NewAddress()
	c := s.Connect(stdio, "", true)
	id := c.Call("transfer", st.Args{"to": to, "amount": "0.01"}, st.Says("cancel", nil)).Want(t, "pending").Proposal
	r := c.Call("cancel_proposal", st.Args{"proposal": id[:8]}, nil).Says(t, "is cancelled")
	if r.IsError {
		t.Errorf("the result is an error: %s", r.Text)
	}
	c.Call("confirm_proposal", st.Args{"proposal": id}, nil).Want(t, "refused", signguard.CodeProposalInvalid)

	paid := c.Call("transfer", st.Args{"to": to, "amount": "0.02"}, st.Yes).Want(t, "landed").Proposal
	c.Call("cancel_proposal", st.Args{"proposal": paid}, nil).Says(t, "could not be cancelled", `"status":"landed"`)
	if got := st.Chain.Balance(to); got != 2e7 {
		t.Errorf("the recipient has %d", got)
	}
}

func TestARepeatAfterACrashGetsTheFirstResult(t *testing.T) {
	s, node, to := st.New(t, unattendedPolicy), st.Chain.NewNode(), guardtest.NewAddress()
	s.Settings["SIGNGUARD_RPC_URL"] = node.URL()
	first := s.Connect(stdio, "", false)
	var (
		kill sync.Once
		sent = make(chan any, 1)
	)
	node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		if call.Method == "sendTransaction" {
			kill.Do(func() {
				if err := first.Kill(); err != nil {
					t.Error(err)
				}
				sent <- reply.Result
			})
		}
		return reply
	})
	payment := st.Args{"to": to, "amount": "0.25", "memo": "rent"}
	lost := first.Call("transfer", payment, nil)
	if lost.Status != "" {
		t.Fatalf("the killed server answered: %s", lost.Text)
	}

	second := s.Connect(stdio, "", false)
	r := second.Call("transfer", payment, nil).Want(t, "landed").Says(t, "no new payment")
	signature, paid := <-sent, st.Chain.Balance(to)
	if r.Signature != signature || paid != 25e7 {
		t.Errorf("%v was sent, the result has %s, and the recipient has %d", signature, r.Signature, paid)
	}
	second.Call("transfer", payment, nil).Want(t, "landed") // the caller has the result now, so this one is meant
	if got := st.Chain.Balance(to); got != 50e7 {
		t.Errorf("the recipient has %d after a second payment", got)
	}
}
