package mcpguard

import (
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

type order struct {
	Amount string             `json:"amount,omitempty"`
	Spend  map[string]string  `json:"spend,omitempty"`
	To     []solana.PublicKey `json:"to,omitempty"`
	Note   *string            `json:"note,omitempty"`
	Kinds  []signguard.Action `json:"kinds,omitempty"`
}

// addOrderTool adds the tool "order", which pays a cent under an intent from its arguments, and shows what it got.
func (r *rig) addOrderTool() (got *order) {
	got = new(order)
	AddTool(r.Host, &mcp.Tool{Name: "order"}, func(_ context.Context, in order) (signguard.Request, error) {
		*got = in
		tx := r.chain.NewTransaction(r.guard.Wallet(), guardtest.Transfer(r.guard.Wallet(), r.payee, cent))
		intent := signguard.Intent{Spend: signguard.Amounts{signguard.SOL: cent}, To: in.To, Actions: in.Kinds}
		return signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent, DryRun: true}, nil
	})
	return got
}

func TestArgumentsAreReadAsRealClientsWriteThem(t *testing.T) {
	r := newRig(t)
	got := r.addOrderTool()
	c := r.connect(r.pipes(""), older, nil)
	payee := `"` + r.payee.String() + `"`
	for arguments, want := range map[string]order{
		`{"amount":0.1}`:                           {Amount: "0.1"},
		`{"amount":9007199254740993.000000001}`:    {Amount: "9007199254740993.000000001"},
		`{"amount":1e-7}`:                          {Amount: "0.0000001"},
		`{"amount":1.25E+3}`:                       {Amount: "1250"},
		`{"amount":"{\"stays\":1}"}`:               {Amount: `{"stays":1}`},
		`{"spend":{"SOL":0.30}}`:                   {Spend: map[string]string{"SOL": "0.30"}},
		`{"spend":"{\"SOL\": 2.5e-1}"}`:            {Spend: map[string]string{"SOL": "0.25"}},
		`{"spend":"null","note":null}`:             {},
		`{"to":` + quoted(`[`+payee+`]`) + `}`:     {To: []solana.PublicKey{r.payee}},
		quoted(`{"amount":5,"spend":{"SOL":"1"}}`): {Amount: "5", Spend: map[string]string{"SOL": "1"}},
	} {
		result := c.send(&mcp.CallToolParams{Name: "order", Arguments: json.RawMessage(arguments)})
		if result.Violations[0].Code != CodeDryRun || !reflect.DeepEqual(*got, want) {
			t.Errorf("%s: the tool got %+v, want %+v; the result says: %s", arguments, *got, want, result.Message)
		}
	}
	for _, arguments := range []string{
		`{"spend":"{\"SOL\":"}`, `{"spend":"[1]"}`, `{"amount":true}`, `"[]"`,
		`{"spend":` + quoted(strings.Repeat("[", 9000)+strings.Repeat("]", 9000)) + `}`,
	} {
		result := c.send(&mcp.CallToolParams{Name: "order", Arguments: json.RawMessage(arguments)})
		if result.Violations[0].Code != CodeInvalidArguments {
			t.Errorf("%.40s: got %s", arguments, result.Message)
		}
	}
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func TestARequestPastItsLimitsHasInvalidArguments(t *testing.T) {
	r := newRig(t)
	r.addOrderTool()
	c := r.connect(r.pipes(""), older, nil)
	tooMany := c.want(CodeInvalidArguments, "order", object{"to": slices.Repeat([]string{r.payee.String()}, 300)})
	wantText(t, tooMany.Message, "more than 256")
	c.want(CodeInvalidArguments, "order", object{"kinds": []string{"steal"}})
	c.want(CodeInvalidArguments, "order", object{keyArgument: strings.Repeat("é", 200)})
}

func TestNoSchemaHasAListOfTypes(t *testing.T) {
	r := newRig(t)
	r.addOrderTool()
	type lists struct {
		Type  []string          `json:"type"`
		Inner map[string][]*int `json:"inner"`
	}
	mcp.AddTool(r.server, &mcp.Tool{Name: "plain"}, func(context.Context, *mcp.CallToolRequest, lists) (*mcp.CallToolResult, lists, error) {
		return nil, lists{}, nil
	})
	listed, err := r.connect(r.pipes(""), older, nil).ListTools(t.Context(), nil)
	must(t, err)
	encoded, err := json.Marshal(listed.Tools)
	must(t, err)
	if found := regexp.MustCompile(`"type":\[.{0,40}`).Find(encoded); found != nil {
		t.Errorf("a schema has %s", found)
	}
	wantText(t, string(encoded), `"type":{"items":{"type":"string"},"type":"array"}`,
		`"type":{"anyOf":[{"type":"null"},{"items":{"type":"string"},"type":"array"}]}`)
}

func withOperator(key solana.PrivateKey) func(*setup) {
	return func(s *setup) { s.Policy.Approval.Operators = map[string]solana.PublicKey{"duty": key.PublicKey()} }
}

func TestAnOperatorCanApproveWhatAClientDeclinesUnseen(t *testing.T) {
	for _, version := range []string{older, sessionless} {
		operator := solana.NewWallet().PrivateKey
		r := newRig(t, withOperator(operator))
		c := r.connect(r.pipes(""), version, person("decline", func(string) {}))
		first := c.want(signguard.CodeApprovalDenied, "pay", object{"cents": 1})
		wantText(t, first.Message, "never show", "operator")
		if r.admin.Approve(t.Context(), first.Proposal, operator) == nil {
			t.Error("the declined proposal could still be approved")
		}
		c.want(signguard.CodeApprovalDenied, "pay", object{"cents": 2})

		second := c.want("pending", "pay", object{"cents": 1, keyArgument: "added on the retry"})
		wantText(t, second.Message, "signguard approve "+second.Proposal)
		r.wantPaid(0)
		must(t, r.admin.Approve(t.Context(), second.Proposal, operator))
		c.want("landed", confirmTool, object{"proposal": second.Proposal})
		r.wantPaid(1)
	}
}

func TestWithNoOperatorADeclineIsFinalEachTime(t *testing.T) {
	r := newRig(t)
	c := r.connect(r.pipes(""), older, person("decline", func(string) {}))
	for range 2 {
		c.want(signguard.CodeApprovalDenied, "pay", object{"cents": 1})
	}
}
