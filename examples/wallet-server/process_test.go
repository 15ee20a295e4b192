package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

func TestTwoIdentitiesAtOnce(t *testing.T) {
	s := st.New(t, `
max_spend = { SOL = "0.1" }
[identities.ann]
tools = ["transfer", "budget", "address", "proposal_status", "confirm_proposal"]
assets = ["SOL"]
any_recipient = true
budgets = [{ asset = "SOL", max = "0.035", window = "1h" }]
[identities.bob]
tools = ["transfer", "budget", "proposal_status", "confirm_proposal"]
assets = ["SOL"]
any_recipient = true
budgets = [{ asset = "SOL", max = "0.055", window = "2h" }]
`)
	ann := s.Connect(st.Kind{Library: "go", Newest: true, HTTP: true}, "ann", true)
	bob := s.Connect(st.Kind{Library: "ts1", HTTP: true}, "bob", true)
	st.Must(t, mcpguard.CheckTools(t.Context(), st.HTTP(s.URL(), s.Credential("bob")), "transfer", "budget", "proposal_status", "confirm_proposal"))
	bob.Call("address", nil, nil).Says(t, "unknown tool")

	to := guardtest.NewAddress()
	pay := st.Args{"to": to, "amount": "0.01"}
	open := ann.Call("transfer", pay, func(string) *mcp.ElicitResult { return nil })
	bob.CallApproved("transfer", pay, open.State).Want(t, "refused", signguard.CodeProposalInvalid)
	pending := st.Args{"proposal": ann.Call("transfer", pay, st.Says("cancel", nil)).Want(t, "pending").Proposal}
	bob.Call("proposal_status", pending, nil).Want(t, "refused", signguard.CodeProposalInvalid)
	bob.Call("confirm_proposal", pending, nil).Want(t, "refused", signguard.CodeProposalInvalid)
	ann.CallApproved("transfer", pay, open.State).Want(t, "landed")
	ann.Call("confirm_proposal", pending, st.Yes).Want(t, "landed")

	var both sync.WaitGroup
	for c, room := range map[*st.Client]int{ann: 1, bob: 5} {
		both.Go(func() {
			to := guardtest.NewAddress()
			for i := range room { // the keys are the same, and the payments are not
				c.Call("transfer", st.Args{"to": to, "amount": "0.01", "idempotency_key": fmt.Sprint(i)}, st.Yes).Want(t, "landed")
			}
			c.Call("transfer", pay, nil).Want(t, "refused", signguard.CodeBudgetExceeded)
			if got := st.Chain.Balance(to); got != uint64(room)*1e7 {
				t.Errorf("the recipient has %d lamports, want %d payments", got, room)
			}
		})
	}
	both.Wait()
	if r := bob.Call("budget", nil, nil).Says(t, `"left":"0.004975"`); strings.Contains(r.Text, "0.035") {
		t.Errorf("one identity sees the other's budget: %s", r.Text)
	}
}

func TestStdoutIsOnlyProtocol(t *testing.T) {
	cmd := st.New(t, "").Command()
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
not JSON
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"balances"}}
`)
	out, err := cmd.Output()
	st.Must(t, err)
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	for _, line := range lines {
		var message struct{ JSONRPC string }
		if json.Unmarshal([]byte(line), &message) != nil || message.JSONRPC != "2.0" {
			t.Errorf("not protocol: %s", line)
		}
	}
	if len(lines) != 3 {
		t.Errorf("want three answers, got:\n%s", out)
	}
}

func TestStopsBeforeServing(t *testing.T) {
	for says, arguments := range map[string][]string{
		"SIGNGUARD_IDENTITIES_FILE": {"-http", "127.0.0.1:0"},
		"no such identity":          {"-identity", "stranger"},
		"only flags":                {"wallet.key"},
		"SIGNGUARD_RPC_URL":         nil, // though the working directory's .env has one
	} {
		s := st.New(t, agentPolicy)
		if arguments == nil {
			delete(s.Settings, says)
		}
		cmd := s.Command(arguments...)
		if out, _ := cmd.Output(); cmd.ProcessState.ExitCode() != 2 || len(out) > 0 || !strings.Contains(s.Seen.String(), says) {
			t.Errorf("%v: %v, want %q in: %s", arguments, cmd.ProcessState, says, s.Seen.String())
		}
	}
}

func TestLocal(t *testing.T) {
	local := exec.Command("go", "run", "./local", "-identity", "agent")
	st.Must(t, mcpguard.CheckTools(t.Context(), &mcp.CommandTransport{Command: local},
		"address", "balances", "budget", "transfer", "send_transaction", "proposal_status", "confirm_proposal",
		"cancel_proposal"))
}
