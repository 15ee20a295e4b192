package mcpguard

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// addPlainTools adds tools that call the guard themselves, and know nothing of identities or the gate.
func (r *rig) addPlainTools() {
	add := func(name string, pay func(context.Context, *solana.Transaction, signguard.Intent) (*signguard.Receipt, error)) {
		mcp.AddTool(r.server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, in payment) (*mcp.CallToolResult, any, error) {
			tx := r.chain.NewTransaction(r.guard.Wallet(), guardtest.Transfer(r.guard.Wallet(), r.payee, in.Cents*cent))
			receipt, err := pay(ctx, tx, signguard.Intent{Spend: signguard.Amounts{signguard.SOL: in.Cents * cent}})
			if err != nil {
				return refusalOf(err, CodeCouldNotCheck).forSDK(), nil, nil
			}
			return executed(receipt).forSDK(), nil, nil
		})
	}
	add("sign", func(ctx context.Context, tx *solana.Transaction, intent signguard.Intent) (*signguard.Receipt, error) {
		signed, err := r.guard.Sign(ctx, tx, intent)
		if err == nil {
			_, err = r.chain.Send(signed)
		}
		return &signguard.Receipt{Status: signguard.StatusLanded}, err
	})
	add("execute", func(ctx context.Context, tx *solana.Transaction, intent signguard.Intent) (*signguard.Receipt, error) {
		p, err := r.guard.Propose(ctx, signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent})
		if err != nil {
			return nil, err
		}
		return r.guard.Execute(ctx, p.ID)
	})
}

func TestAPlainToolSignsAsItsCaller(t *testing.T) {
	for _, tool := range []string{"sign", "execute"} {
		r := newRig(t, unattended, func(s *setup) {
			s.Policy.Gate = signguard.GateAlways
			s.Policy.Identities["ann"] = signguard.Identity{
				Tools: []string{tool}, Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true,
				Budgets: []signguard.Budget{{Asset: signguard.SOL, Max: 2 * cent, Window: 24 * time.Hour}},
			}
		})
		r.addPlainTools()
		ann := r.connect(r.pipes("ann"), sessionless, nil)
		wantText(t, ann.want(signguard.CodeApprovalRequired, tool, object{"cents": 1}).Violations[0].Message, "canary")

		r.writeReport(func(*evidence.Report) {})
		ann.want(signguard.CodeBudgetExceeded, tool, object{"cents": 9})
		if probed := ann.want("refused", tool, object{"cents": 1}, "probe-1"); probed.Signature != "" {
			t.Errorf("%+v", probed)
		}
		r.wantPaid(0)
		ann.want("landed", tool, object{"cents": 1})
		if !slices.ContainsFunc(r.records(), func(record signguard.Record) bool {
			return record.Event == signguard.EventSigned && record.Identity == "ann" && record.Tool == tool
		}) {
			t.Errorf("the signature is not recorded under ann and %s", tool)
		}
		r.connect(r.pipes(""), sessionless, nil).want("landed", tool, object{"cents": 9})
		r.wantPaid(10)
	}
}

// The guard records the name that the client called, and a resource's name is the client's to choose.
func TestATokenInTheNameOfACallIsMasked(t *testing.T) {
	r := newRig(t)
	token := r.issue("bob", 0)
	c := r.connect(r.pipes(""), sessionless, nil) // a server that has such a tool already doesn't start
	mcp.AddTool(r.server, &mcp.Tool{Name: token}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		_, err := r.guard.Propose(ctx, signguard.Request{Action: "rotate the log"})
		return executed(&signguard.Receipt{Status: signguard.StatusLanded}).forSDK(), nil, err
	})
	c.want("landed", token, object{})
	records := r.records()
	i := slices.IndexFunc(records, func(record signguard.Record) bool { return record.Event == signguard.EventProposed })
	if i < 0 || records[i].Tool == "" || strings.Contains(records[i].Tool, token[:40]) {
		t.Errorf("%+v", records)
	}
}

func TestAResultSaysWhatIsKnown(t *testing.T) {
	broken := signguard.Violation{Code: signguard.CodeSpendExceeded, Message: "5 SOL left"}
	landed := executed(&signguard.Receipt{Status: signguard.StatusLanded, Outcomes: []signguard.Outcome{{Violations: []signguard.Violation{broken}}}})
	wantText(t, landed.Message, "did not do what was asked", broken.Message)
	if !slices.Contains(landed.Violations, broken) {
		t.Errorf("%+v", landed)
	}
	unsigned := executed(&signguard.Receipt{Status: signguard.StatusUnknown, Outcomes: []signguard.Outcome{{}}})
	wantText(t, unsigned.Message, "has not sent it")
}
