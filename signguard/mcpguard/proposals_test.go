package mcpguard

import (
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

func TestStatusSaysWhenAListedOperatorHasApproved(t *testing.T) {
	operator := solana.NewWallet().PrivateKey
	r := newRig(t, withOperator(operator))
	c := r.connect(r.pipes(""), older, nil)
	id := c.want("pending", "pay", object{"cents": 1}).Proposal
	must(t, r.admin.Approve(t.Context(), id, solana.NewWallet().PrivateKey))
	if c.want("pending", statusTool, object{"proposal": id}).Approved {
		t.Error("a stranger's signature shows as an approval")
	}
	must(t, r.admin.Approve(t.Context(), id, operator))
	status := c.want("pending", statusTool, object{"proposal": id})
	wantText(t, status.Message, "has approved", confirmTool)
	if !status.Approved || strings.Contains(status.Message, "signguard approve") {
		t.Errorf("the approved proposal is described as %+v", status)
	}
}

func TestTheStartOfAnIDWillDo(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), older, nil)
	paid := c.want("landed", "pay", object{"cents": 1})
	for _, start := range []string{paid.Proposal[:8], strings.ToUpper(paid.Proposal[:13]), " " + paid.Proposal} {
		for _, tool := range []string{statusTool, confirmTool} {
			if got := c.want("landed", tool, object{"proposal": start}); got.Proposal != paid.Proposal {
				t.Errorf("%s of %q describes %s", tool, start, got.Proposal)
			}
		}
	}
	r.wantPaid(1)
	wantText(t, c.want(signguard.CodeProposalInvalid, statusTool, object{"proposal": paid.Proposal[:7]}).Message, "first 8")
	r.connect(r.pipes("bob"), older, nil).want(signguard.CodeProposalInvalid, statusTool, object{"proposal": paid.Proposal[:8]})
}

func TestARequesterCancelsOnlyItsOwnPendingProposal(t *testing.T) {
	operator := solana.NewWallet().PrivateKey
	r := newRig(t, withOperator(operator), func(s *setup) {
		s.Policy.Identities["bob"] = signguard.Identity{Tools: []string{cancelTool}}
	})
	r.AddCancelTool()
	c := r.connect(r.pipes(""), older, nil)
	cancel := func(id string) (failed bool) {
		result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: cancelTool, Arguments: object{"proposal": id}})
		must(t, err)
		return result.IsError
	}
	id := c.want("pending", "pay", object{"cents": 1}).Proposal
	must(t, r.admin.Approve(t.Context(), id, operator))
	r.connect(r.pipes("bob"), older, nil).want(signguard.CodeProposalInvalid, cancelTool, object{"proposal": id})
	c.want(CodeDryRun, cancelTool, object{"proposal": id}, "a-probe")
	c.want("pending", statusTool, object{"proposal": id})
	if cancel(id[:8]) || cancel(id) {
		t.Error("cancelling is reported as an error")
	}
	c.want(signguard.CodeProposalInvalid, confirmTool, object{"proposal": id})
	r.wantPaid(0)

	id = c.want("pending", "pay", object{"cents": 2}).Proposal
	must(t, r.admin.Approve(t.Context(), id, operator))
	c.want("landed", confirmTool, object{"proposal": id})
	wantText(t, c.want("landed", cancelTool, object{"proposal": id}).Message, "could not be cancelled")
	if !cancel(id) {
		t.Error("cancelling a payment that has landed is reported as done")
	}
	must(t, CheckTools(t.Context(), r.pipes(""), "pay", statusTool, confirmTool))
	must(t, CheckTools(t.Context(), r.pipes(""), "pay", statusTool, confirmTool, cancelTool))
}
