package mcpguard

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard"
)

func TestWordsOfResults(t *testing.T) {
	var book golden.Book
	add := func(heading string, r Result) Result {
		book.Add(heading+" ("+string(r.Status)+")", r.Message)
		return r
	}
	wordsOfApprovals(t, &book, add)
	wordsOfRefusals(t, add)
	for _, status := range []signguard.Status{signguard.StatusUnknown, signguard.StatusSigned} {
		outcome := signguard.Outcome{Status: status, Signature: solana.Signature{1}}
		add("an outcome", *executed(&signguard.Receipt{Status: status, Outcomes: []signguard.Outcome{outcome}}))
	}
	failed := signguard.Outcome{Status: signguard.StatusFailed, Error: "it expired without landing, and cost nothing"}
	landed := signguard.Outcome{Status: signguard.StatusLanded}
	add("it failed", *executed(&signguard.Receipt{Status: failed.Status, Outcomes: []signguard.Outcome{failed}}))
	add("a part failed", *executed(&signguard.Receipt{Status: failed.Status, Outcomes: []signguard.Outcome{landed, failed}}))
	if term := golden.Jargon.FindString(book.String()); term != "" {
		t.Errorf("%q is no plain word", term)
	}
	golden.Check(t, "results.txt", book.String())
}

func wordsOfApprovals(t *testing.T, book *golden.Book, add func(string, Result) Result) {
	one := object{"cents": 1}
	r := newRig(t)
	r.AddCancelTool()
	showForm := func(form string) { book.Add("the form", form) }
	paid := add("approved in the form", r.connect(r.pipes(""), older, person("accept", showForm)).want("landed", "pay", one))
	answering := func(action string) client { return r.connect(r.pipes(""), older, person(action, func(string) {})) }
	denied := add("declined", answering("decline").want("refused", "pay", one))
	closed := add("the form was closed", answering("cancel").want("pending", "pay", one))
	c := r.connect(r.pipes(""), older, nil)
	add("no forms, and no operator", c.want("pending", "pay", one))
	add("the status of a denied one", c.want("refused", statusTool, object{"proposal": denied.Proposal}))
	add("cancelled", c.want("refused", cancelTool, object{"proposal": closed.Proposal}))
	add("the status of a cancelled one", c.want("refused", statusTool, object{"proposal": closed.Proposal}))
	add("too late to cancel", c.want("landed", cancelTool, object{"proposal": paid.Proposal}))

	operator := solana.NewWallet().PrivateKey
	r = newRig(t, withOperator(operator))
	c = r.connect(r.pipes(""), older, nil)
	waiting := add("no forms, with an operator", c.want("pending", "pay", one))
	must(t, r.admin.Approve(t.Context(), waiting.Proposal, operator))
	add("an operator has approved", c.want("pending", statusTool, object{"proposal": waiting.Proposal}))
	add("declined, with an operator", answering("decline").want("refused", "pay", one))
	add("declined again", answering("decline").want("pending", "pay", one))

	r = newRig(t, func(s *setup) { s.Policy.Approval.By = signguard.ByToken })
	add("approval by token", r.connect(r.pipes(""), older, nil).want("pending", "pay", one))
}

func wordsOfRefusals(t *testing.T, add func(string, Result) Result) {
	r := newRig(t, unattended)
	r.addOrderTool()
	AddTool(r.Host, &mcp.Tool{Name: "broken"}, func(context.Context, struct{}) (signguard.Request, error) {
		return signguard.Request{}, errors.New("the quote service is down")
	})
	c := r.connect(r.pipes(""), older, nil)
	add("above the cap", c.want("refused", "pay", object{"cents": 11}))
	add("a missing argument", c.want("refused", "pay", object{}))
	add("an unknown argument", c.want("refused", "pay", object{"cents": 1, "tip": 1}))
	add("the wrong type", c.want("refused", "pay", object{"cents": "many"}))
	add("no address", c.want("refused", "order", object{"to": []string{"alice.sol"}}))
	add("too many recipients", c.want("refused", "order", object{"to": slices.Repeat([]string{r.payee.String()}, 300)}))
	add("a long key", c.want("refused", "order", object{keyArgument: strings.Repeat("k", 300)}))
	add("a handler's error", c.want("refused", "broken", object{}))
	add("no id", c.want("refused", statusTool, object{"proposal": "the last one"}))
	add("an unknown id", c.want("refused", statusTool, object{"proposal": "0123456789"}))
	r.giveUpOn(c, object{"cents": 1})
	eventually(t, "the ledger knows that it landed", func() bool {
		return slices.ContainsFunc(r.records(), func(record signguard.Record) bool { return record.Status == "landed" })
	})
	add("a repeat that adds a key", c.want("pending", "pay", object{"cents": 1, keyArgument: "k"}))
	add("a repeat of a call whose result was lost", c.want("landed", "pay", object{"cents": 1}))
	r.node.FailNext("simulateTransaction", 1, http.StatusForbidden)
	add("the node fails", c.want("refused", "pay", object{"cents": 2}))
}
