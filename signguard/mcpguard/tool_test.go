package mcpguard

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestToolsDescribeThemselves(t *testing.T) {
	r := newRig(t)
	for _, version := range []string{older, sessionless} {
		list, err := r.connect(r.pipes("ann"), version, nil).ListTools(t.Context(), nil)
		must(t, err)
		encoded, _ := json.Marshal(list)
		build, _ := evidence.Build()
		wantText(t, string(encoded), `"readOnlyHint":false`, `"destructiveHint":true`, `"signsafe/guarded":true`, `"idempotency_key"`, `"outputSchema"`,
			`"additionalProperties":false`, `"cacheScope":"private"`, `"max_sol":"0.1"`, `"cluster":"devnet"`, build, r.policy().Digest(), r.key.PublicKey().String())
	}
}

func TestOperatorsApproveOutOfBand(t *testing.T) {
	operator := solana.NewWallet().PrivateKey
	for _, by := range []signguard.ApprovalMethod{signguard.ByHost, signguard.ByOperators} {
		r := newRig(t, func(s *setup) {
			s.Policy.Approval = signguard.Approval{By: by, Operators: map[string]solana.PublicKey{"olga": operator.PublicKey()}}
		})
		options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}}}
		if by == signguard.ByOperators {
			options = person("accept", func(string) { t.Error("the user was asked what only an operator may approve") })
		}
		c, keyed := r.connect(r.pipes(""), sessionless, options), object{"cents": 1, keyArgument: "k"}
		first, second, third := c.want("pending", "pay", keyed), c.want("pending", "pay", object{"cents": 2}), c.want("pending", "pay", object{"cents": 4})
		wantText(t, first.Message, "signguard approve "+first.Proposal)
		must(t, r.admin.Approve(t.Context(), first.Proposal, solana.NewWallet().PrivateKey))
		c.want("pending", "pay", keyed)

		must(t, r.admin.Approve(t.Context(), first.Proposal, operator))
		must(t, r.admin.Approve(t.Context(), second.Proposal, operator))
		must(t, r.admin.Deny(t.Context(), third.Proposal, "olga"))
		c.want("pending", statusTool, object{"proposal": second.Proposal})
		c.want(CodeDryRun, confirmTool, object{"proposal": second.Proposal}, "p")
		r.wantPaid(0)
		c.want("landed", "pay", keyed)
		c.want("landed", confirmTool, object{"proposal": second.Proposal})
		c.want(signguard.CodeApprovalDenied, confirmTool, object{"proposal": third.Proposal})
		c.want(signguard.CodeIdempotencyConflict, "pay", object{"cents": 2, keyArgument: "k"})
		if r.wantPaid(3); r.builds.Load() != 3 {
			t.Errorf("three proposals took %d builds", r.builds.Load())
		}
	}
}

func TestNoMeansNoThoughAnOperatorSaidYes(t *testing.T) {
	operator := solana.NewWallet().PrivateKey
	r := newRig(t, func(s *setup) {
		s.Policy.Approval.Operators = map[string]solana.PublicKey{"olga": operator.PublicKey()}
	})
	r.connect(r.pipes(""), sessionless, person("decline", func(string) {
		pending, _ := r.admin.Pending(t.Context())
		must(t, r.admin.Approve(t.Context(), pending[0].ID, operator))
	})).want(signguard.CodeApprovalDenied, "pay", object{"cents": 1})
	r.wantPaid(0)
}

func TestAnUnansweredFormEndsWithItsProposal(t *testing.T) {
	r := newRig(t, func(s *setup) { s.Policy.Approval.Lifetime = time.Second })
	r.connect(r.pipes(""), older, person("accept", func(string) { <-t.Context().Done() })).want(signguard.CodeProposalInvalid, "pay", object{"cents": 1})
	r.wantPaid(0)
}

func TestToken(t *testing.T) {
	r := newRig(t, func(s *setup) { s.Policy.Approval.By = signguard.ByToken })
	c := r.connect(r.pipes(""), older, nil)
	p := c.want("pending", "pay", object{"cents": 1})
	guess := c.want("pending", confirmTool, object{"proposal": p.Proposal, "token": "guess"})
	if len(guess.Violations) != 1 || guess.Violations[0].Code != signguard.CodeApprovalRequired {
		t.Errorf("a wrong token got %+v", guess)
	}
	if again := c.want("pending", confirmTool, object{"proposal": p.Proposal}); again.Token != "" {
		t.Error("the token was given out twice")
	}
	for range 2 {
		c.want("landed", confirmTool, object{"proposal": p.Proposal, "token": p.Token})
	}
	if r.wantPaid(1); strings.Contains(fmt.Sprint(r.records()), p.Token) {
		t.Error("the token is in the audit record")
	}
}

func TestRacingRetriesPayOnceAndNeverSayRefused(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), sessionless, nil)
	var all sync.WaitGroup
	var landed atomic.Int64
	for range 8 {
		all.Go(func() {
			got := c.send(&mcp.CallToolParams{Name: "pay", Arguments: object{"cents": 1, keyArgument: "k"}})
			switch {
			case got.Status == signguard.StatusLanded && got.Signature != "":
				landed.Add(1)
			case got.Status == signguard.StatusUnknown: // it came while the first call was signing or sending
			default:
				t.Errorf("got %+v", got)
			}
		})
	}
	all.Wait()
	if landed.Load() == 0 {
		t.Error("no call was told that the payment landed")
	}
	r.wantPaid(1)
}

func TestSlowChainGivesProgressThenUnknown(t *testing.T) {
	r := newRig(t, unattended, func(s *setup) { s.Wait = 3 * time.Second })
	r.node.SetFaults(guardtest.Faults{DropSends: true})
	progress := make(chan string, 16)
	c := r.connect(r.pipes(""), older, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { progress <- n.Params.Message },
	})
	got := c.send(&mcp.CallToolParams{Meta: mcp.Meta{"progressToken": "t"}, Name: "pay", Arguments: object{"cents": 1}})
	if got.Status != signguard.StatusUnknown || got.Signature == "" {
		t.Fatalf("got %+v", got)
	}
	wantText(t, got.Message, statusTool)
	wantText(t, <-progress, got.Signature)
	chain.ExpireBlockhashes()
	c.want("failed", statusTool, object{"proposal": got.Proposal})
}

func TestSignOnly(t *testing.T) {
	r := newRig(t, unattended)
	got := r.connect(r.pipes(""), older, nil).want("signed", "pay", object{"cents": 1, "sign_only": true})
	r.wantPaid(0)
	tx, err := solana.TransactionFromBase64(got.Signed[0])
	must(t, err)
	_, err = chain.Send(tx)
	must(t, err)
	r.wantPaid(1)
}

func TestProbesLeaveOnlyRecords(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes("ann"), sessionless, nil)
	wantText(t, c.want(CodeDryRun, "pay", object{"cents": 1, keyArgument: "k"}, "fine").Preview, r.payee.String())
	c.want(signguard.CodeCapExceeded, "pay", object{"cents": 11}, "over")
	c.want(CodeInvalidArguments, "pay", object{"cents": "x"}, "mistyped")
	c.want(CodeDryRun, "pay", object{"cents": 1}, "")
	for _, id := range []string{"fine", "over", "mistyped"} {
		r.wantProbe(id)
	}
	if pending, err := r.admin.Pending(t.Context()); err != nil || len(pending) > 0 {
		t.Errorf("left behind: %v, %v", pending, err)
	}
	r.wantPaid(0)
	c.want("landed", "pay", object{"cents": 2, keyArgument: "k"})
}

func TestNodeTroubleIsARefusal(t *testing.T) {
	r := newRig(t, unattended)
	r.node.FailNext("simulateTransaction", 100, 400)
	r.connect(r.pipes(""), older, nil).want(CodeCouldNotCheck, "pay", object{"cents": 1})
}

func TestArgumentsCannotNameTheOperatorsThings(t *testing.T) {
	for name, refused := range map[string]bool{
		"private_key": true, "keypairPath": true, "rpc_url": true, "url": true, "endpoint": true, "policy": true, "path": true, "apiKey": true,
		"image_url": false, "slippagePerPct": false, "public_key": false, "amount": false,
	} {
		_, err := inputSchema[object](object{"type": "object", "properties": object{"legs": object{"items": object{"properties": object{name: object{}}}}}})
		if (err != nil) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
	defer func() { wantText(t, fmt.Sprint(recover()), "RPC", "configuration") }()
	AddTool(newRig(t).Host, &mcp.Tool{Name: "bad"}, func(context.Context, struct{ RPC string }) (signguard.Request, error) {
		return signguard.Request{}, nil
	})
}

func TestQuestionsAreBounded(t *testing.T) {
	var qs questions
	ask := func(identity string, n int, lifetime time.Duration) (string, error) {
		return qs.put(question{identity: identity, proposal: &signguard.Proposal{ID: fmt.Sprint(identity, n), Expires: time.Now().Add(lifetime)}})
	}
	expired, _ := ask("ann", -1, -time.Second)
	replaced, _ := ask("ann", 0, time.Hour)
	for n := range maxQuestions {
		_, err := ask("ann", n, time.Hour)
		must(t, err)
	}
	_, full := ask("ann", maxQuestions, time.Hour)
	_, other := ask("bob", 0, time.Hour)
	_, hasExpired := qs.take("ann", expired)
	if _, hasReplaced := qs.take("ann", replaced); full == nil || other != nil || hasExpired || hasReplaced {
		t.Errorf("one too many: %v; another identity: %v; kept: %v %v", full, other, hasExpired, hasReplaced)
	}
}

func TestArgumentsHaveASizeLimit(t *testing.T) {
	r := newRig(t)
	exchange := r.raw("")
	call := func(size int) string {
		arguments := `{"cents":1` + strings.Repeat(" ", size-len(`{"cents":1}`)) + `}`
		return exchange(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"pay","arguments":` + arguments + `}}`)
	}
	wantText(t, call(128<<10), "pending")
	wantText(t, call(128<<10+1), "larger than 128 KiB", string(CodeInvalidArguments))
	if builds := r.builds.Load(); builds != 1 {
		t.Errorf("the tool ran %d times", builds)
	}
}

func FuzzDecode(f *testing.F) {
	schema, err := inputSchema[payment](nil)
	must(f, err)
	resolved, err := schema.Resolve(nil)
	must(f, err)
	for arguments, says := range map[string]string{
		`{"cents":18446744073709551615,"sign_only":null}`: "<nil>",
		`{"cents":1,"MARK":1}`:                            "takes only cents, sign_only",
		`{"cents":1,"Cents":2}`:                           "takes only",
		`{"cents":"MARK"}`:                                "cents must be a whole number",
		`{"cents":-1}`:                                    "cents must be a whole number",
		`{"cents":1e30}`:                                  "out of range",
		`{"cents":1e999}`:                                 "out of range",
		`["MARK"]`:                                        "a JSON object",
		`null`:                                            "cents is required",
	} {
		_, _, err := decode[payment](resolved, []byte(arguments))
		wantText(f, fmt.Sprint(err), says)
		f.Add(strings.TrimSpace(arguments))
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		if _, _, err := decode[payment](resolved, []byte(arguments)); strings.Contains(fmt.Sprint(err), "MARK") {
			t.Error(err)
		}
	})
}
