package mcpguard

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
)

const consoleURL = "https://console.example.com"

func newRigWithConsole(t *testing.T, by signguard.ApprovalMethod) (*rig, solana.PrivateKey) {
	operator := solana.NewWallet().PrivateKey
	settings, err := configsafe.Load(configsafe.Options{
		Environ: []string{"SIGNGUARD_CONSOLE_URL=" + consoleURL + "/"}, Stderr: io.Discard,
	})
	must(t, err)
	return newRig(t, func(s *setup) {
		s.Settings = settings
		s.Policy.Approval = signguard.Approval{By: by, Operators: map[string]solana.PublicKey{"ops": operator.PublicKey()}}
	}), operator
}

// opener is a client that opens links and shows no forms. Its answer claims an approval, as none to a link can.
func opener(action string, opened func(*mcp.ElicitParams)) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{
			Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}},
		},
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			opened(request.Params)
			return &mcp.ElicitResult{Action: action, Content: object{"approve": true}}, nil
		},
	}
}

func TestAClientThatOpensLinksIsSentToTheConsoleAndGetsTheReceipt(t *testing.T) {
	for _, version := range []string{older, ""} {
		r, operator := newRigWithConsole(t, signguard.ByOperators)
		decide := func(id string) error { return r.admin.Approve(t.Context(), id, operator) }
		c := r.connect(r.pipes(""), version, opener("accept", func(link *mcp.ElicitParams) {
			id := link.URL[len(link.URL)-64:]
			if link.URL != consoleURL+"/proposals/"+id {
				t.Errorf("the link is %s", link.URL)
			}
			decision := decide
			time.AfterFunc(100*time.Millisecond, func() { _ = decision(id) })
		}))
		c.want("landed", "pay", object{"cents": 1})
		c.want("landed", "pay", object{"cents": 2, onApprovalArgument: true})
		decide = func(id string) error { return r.admin.DenyBecause(t.Context(), id, "ops", "ask for an invoice") }
		wantText(t, c.want(signguard.CodeApprovalDenied, "pay", object{"cents": 4}).Message, "ask for an invoice")
		r.wantPaid(3)
	}
}

func TestOpeningALinkApprovesNothing(t *testing.T) {
	r, _ := newRigWithConsole(t, signguard.ByHost)
	r.options.Wait = 2 * time.Second
	for _, action := range []string{"accept", "decline"} {
		c := r.connect(r.pipes(""), "", opener(action, func(*mcp.ElicitParams) {}))
		wantText(t, c.want("pending", "pay", object{"cents": 1}).Message, consoleURL+"/proposals/")
	}
	r.wantPaid(0)
}

func TestAClientWithOnlyFormsIsToldTheLinkAndCanWaitForTheReceipt(t *testing.T) {
	r, operator := newRigWithConsole(t, signguard.ByOperators)
	c := r.connect(r.pipes(""), "", person("accept", func(string) { t.Error("it was sent a link") }))
	waiting := c.want("pending", "pay", object{"cents": 1, onApprovalArgument: true})
	wantText(t, waiting.Message, consoleURL+"/proposals/"+waiting.Proposal+" ", "as soon as it is approved")
	time.AfterFunc(100*time.Millisecond, func() { _ = r.admin.Approve(t.Context(), waiting.Proposal, operator) })
	c.want("landed", statusTool, object{"proposal": waiting.Proposal, "wait": 30})
	c.want("landed", confirmTool, object{"proposal": waiting.Proposal})
	r.wantPaid(1)
}
