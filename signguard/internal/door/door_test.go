package door_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/tools/go/packages"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/memory"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/login"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// shortcuts are the ways in which a change to package signguard might try to get past a stage, with what the
// compiler says to each.
var shortcuts = map[string]string{
	`_ = journal.Ticket{text: text}`:                       "unexported field",
	`ticket.text = text`:                                   "ticket.text undefined",
	`_ = journal.Ticket(struct{ text []byte }{text})`:      "cannot convert",
	`_ = journal.Signed{ticket: ticket}`:                   "unexported field",
	`_ = stage.Consent{given: floored}`:                    "unexported field",
	`_ = stage.Consent(floored)`:                           "cannot convert",
	`_ = stage.Floored(passed)`:                            "cannot convert",
	`_ = stage.Passed(simulated)`:                          "cannot convert",
	`_ = stage.Simulated(order)`:                           "cannot convert",
	`order.approval.who = "host"`:                          "unexported field",
	`floored.Txs()[0].tx = nil`:                            "tx undefined",
	`_ = login.Text{text: "anything"}`:                     "unexported field",
	`g.journal.Reserve(ctx, passed, journal.Signing{})`:    "cannot use passed",
	`g.journal.LoginTicket(ctx, text, nil, nil)`:           "cannot use text",
	`door.SignText(ctx, text, g.key)`:                      "cannot use text",
	`door.SignTransactions(ctx, floored, []*door.Key{})`:   "cannot use floored",
	`g.key.sign(ctx, text, nil)`:                           "unexported method",
	`g.key.call(ctx, text, nil)`:                           "unexported field",
	`door.SignTransactions(ctx, ticket, []*door.Key{nil})`: "", // the way that there is
}

const shortcutsHead = `package signguard
import (
	"context"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/login"
)
func _(ctx context.Context, g *Guard, text []byte, order stage.Order, simulated stage.Simulated,
	passed stage.Passed, floored stage.Floored, ticket journal.Ticket) {
`

func TestTheCompilerRefusesEveryShortcut(t *testing.T) {
	file, err := filepath.Abs("../../shortcuts.go")
	if err != nil {
		t.Fatal(err)
	}
	source := shortcutsHead
	lineOf := map[string]int{}
	for statement := range shortcuts {
		source += statement + "\n"
		lineOf[statement] = strings.Count(source, "\n")
	}
	config := &packages.Config{Mode: packages.LoadSyntax, Overlay: map[string][]byte{file: []byte(source + "}\n")}}
	loaded, err := packages.Load(config, "../..")
	if err != nil {
		t.Fatal(err)
	}
	for statement, want := range shortcuts {
		var got string
		for _, problem := range loaded[0].Errors {
			if strings.HasPrefix(problem.Pos, fmt.Sprintf("%s:%d:", file, lineOf[statement])) {
				got += problem.Msg
			}
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: the compiler says %q, want %q", statement, got, want)
		}
	}
}

// countingCustody tells whether it was asked for a signature.
type countingCustody struct {
	address solana.PublicKey
	asked   int
}

func (c *countingCustody) PublicKey() solana.PublicKey { return c.address }

func (c *countingCustody) SignTransaction(ctx context.Context, _ *solana.Transaction) (solana.Signature, error) {
	return c.SignMessage(ctx, nil)
}

func (c *countingCustody) SignMessage(context.Context, []byte) (solana.Signature, error) {
	c.asked++
	return solana.Signature{}, errors.New("asked")
}

// Go lets any package write a struct's zero value, so that must lead nowhere.
func TestZeroStagesSignNothing(t *testing.T) {
	ctx := t.Context()
	custody := &countingCustody{address: solana.NewWallet().PublicKey()}
	key, err := door.New(custody, nil)
	if err != nil {
		t.Fatal(err)
	}
	j := journal.New(memory.New(), new(configsafe.Redactor), nil)
	emptyText, err := j.LoginTicket(ctx, login.Text{}, new(policy.Policy), new(record.Record))
	if err != nil {
		t.Fatal(err)
	}
	problems := map[string]error{}
	_, problems["floors for nothing"] = stage.Passed{}.AddFloors(ctx)
	_, problems["a reservation of nothing"] = j.Reserve(ctx, stage.Floored{}, journal.Signing{})
	_, problems["the approval of no proposal"] = j.ApprovalTicket(ctx, "any text")
	_, problems["no ticket for a text"] = door.SignText(ctx, journal.Ticket{}, key)
	_, problems["a ticket for no text"] = door.SignText(ctx, emptyText, key)
	_, problems["no ticket for transactions"] = door.SignTransactions(ctx, journal.Ticket{}, []*door.Key{key})
	for name, err := range problems {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	if custody.asked > 0 {
		t.Errorf("the key was asked %d times", custody.asked)
	}
}
