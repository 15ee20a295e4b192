package main

import (
	"cmp"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestMain(m *testing.M) { st.Main(m, "wallet-server") }

const agentPolicy = `
max_spend = { SOL = "0.1" }
[identities.agent]
tools = ["transfer", "proposal_status", "confirm_proposal"]
assets = ["SOL"]
any_recipient = true
`

func TestApprovalWithEveryClient(t *testing.T) {
	st.EachKind(t, func(t *testing.T, kind st.Kind) {
		s := st.New(t, agentPolicy)
		c := s.Connect(kind, "agent", true)
		to := guardtest.NewAddress()
		pay := st.Args{"to": to, "amount": "0.01"}
		paid := func(times uint64, after string) {
			t.Helper()
			if got := st.Chain.Balance(to); got != times*solana.LAMPORTS_PER_SOL/100 {
				t.Fatalf("after %s the recipient has %d lamports, want %d payments", after, got, times)
			}
		}
		abandon := func(string) *mcp.ElicitResult { return nil }
		// An older client never sees a state. The best that it can offer is the proposal's id.
		stateOf := func(r st.Reply) string {
			t.Helper()
			if (r.State != "") != kind.Newest {
				t.Fatalf("state %q, on the newest protocol: %v; %s", r.State, kind.Newest, r.Text)
			}
			return cmp.Or(r.State, r.Proposal)
		}

		c.Call("transfer", pay, st.Says("decline", nil)).Want(t, "refused", signguard.CodeApprovalDenied)
		c.Call("transfer", pay, st.Says("accept", false)).Want(t, "refused", signguard.CodeApprovalDenied)
		c.Call("transfer", pay, st.Says("accept", "true"))
		c.Call("transfer", pay, st.Says("accept", nil))
		cancelled := c.Call("transfer", pay, st.Says("cancel", true)).Want(t, "pending")
		paid(0, "answers that are not yes")

		c.CallApproved("transfer", pay, "MADEUP").Want(t, "refused", signguard.CodeProposalInvalid)
		c.CallApproved("transfer", pay, cancelled.Proposal).Want(t, "refused", signguard.CodeProposalInvalid)
		c.CallApproved("transfer", pay, stateOf(cancelled)).Want(t, "refused", signguard.CodeProposalInvalid)
		open := stateOf(c.Call("transfer", pay, abandon))
		c.CallApproved("transfer", st.Args{"to": to, "amount": "0.02"}, open).Want(t, "refused", signguard.CodeProposalInvalid)
		paid(0, "made-up states and changed arguments")

		accepted := c.Call("transfer", pay, st.Yes).Want(t, "landed")
		if !strings.Contains(accepted.Form, "Send 0.01 SOL to "+to.String()) || accepted.Signature == "" {
			t.Errorf("form:\n%s\nresult: %s", accepted.Form, accepted.Text)
		}
		c.CallApproved("transfer", pay, stateOf(accepted)).Want(t, "refused", signguard.CodeProposalInvalid)
		paid(1, "an approval and its replay")

		once := st.Args{"to": to, "amount": "0.01", "idempotency_key": "rent"}
		first := c.Call("transfer", once, st.Yes).Want(t, "landed")
		open = stateOf(c.Call("transfer", pay, abandon))
		c.Close()
		s.Stop()

		c = s.Connect(kind, "agent", false)
		c.CallApproved("transfer", pay, open).Want(t, "refused", signguard.CodeProposalInvalid)
		c.Call("transfer", once, nil).Want(t, "landed").Says(t, first.Signature)
		c.Call("proposal_status", st.Args{"proposal": accepted.Proposal}, nil).Want(t, "landed").Says(t, accepted.Signature)
		waiting := c.Call("transfer", pay, nil).Want(t, "pending").Says(t, "can't show an approval form", "list an operator")
		c.Call("confirm_proposal", st.Args{"proposal": waiting.Proposal, "token": waiting.Proposal}, nil).Want(t, "pending")
		if waiting.Token != "" {
			t.Error("a client that shows no forms got a token")
		}
		paid(2, "a restart, and a client that shows no forms")
	})
}
