package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

type schema struct {
	Description string
	Properties  map[string]schema
	Items       *schema
	AnyOf       []schema
}

// describe lists the descriptions of a schema's fields, at any depth.
func (s schema) describe(path string) (text string) {
	if s.Description != "" {
		text = fmt.Sprintf("\n  %s: %s", path, s.Description)
	}
	if s.Items != nil {
		text += s.Items.describe(path)
	}
	for _, choice := range s.AnyOf {
		text += choice.describe(path)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		text += s.Properties[name].describe(path + "." + name)
	}
	return text
}

func checkWords(t *testing.T, name string, book *golden.Book) {
	t.Helper()
	if word := golden.Jargon.FindString(book.String()); word != "" {
		t.Errorf("%s has %q", name, word)
	}
	golden.Check(t, name, book.String())
}

func TestTheWordsOfTheTools(t *testing.T) {
	var answers struct {
		Result struct {
			Instructions string
			Tools        []struct {
				Name, Description         string
				InputSchema, OutputSchema schema
			}
		}
	}
	for line := range bytes.Lines(introduction(t)) {
		st.Must(t, json.Unmarshal(line, &answers))
	}
	var book golden.Book
	book.Add("instructions", answers.Result.Instructions)
	for _, tool := range answers.Result.Tools {
		text := tool.Description + tool.InputSchema.describe("arguments")
		if _, isShared := tool.OutputSchema.Properties["violations"]; !isShared { // mcpguard words that result
			text += tool.OutputSchema.describe("result")
		}
		book.Add(tool.Name, text)
	}
	checkWords(t, "tools.txt", &book)
}

func TestTheWordsOfTheRefusals(t *testing.T) {
	var book golden.Book
	add := func(heading string, r st.Reply) {
		if len(r.Violations) == 0 {
			t.Fatalf("%s is not refused: %s", heading, r.Text)
		}
		var codes []string
		for _, v := range r.Violations {
			codes = append(codes, string(v.Code))
		}
		book.Add(fmt.Sprintf("%s (%s)", heading, strings.Join(codes, ", ")), r.Message)
	}
	p := newPayer(t, "", guardtest.MintOptions{Token2022: true})
	transfer := func(name string, value any) st.Reply {
		arguments := st.Args{"to": p.to, "amount": "0.01"}
		arguments[name] = value
		return p.Call("transfer", arguments, nil)
	}
	add("no address", transfer("to", "alice.sol"))
	add("to a mint", transfer("to", p.mint.Address))
	add("to a program", transfer("to", solana.TokenProgramID))
	add("to wrapped SOL", transfer("to", solana.WrappedSol))
	add("to the wallet", transfer("to", p.Wallet))
	add("no amount", transfer("amount", "0"))
	add("a comma", transfer("amount", "1,5"))
	add("an unknown symbol", transfer("asset", "BONK"))
	add("another network's symbol", transfer("asset", "usdt"))
	add("an asset that is no mint", transfer("asset", p.to))
	add("a long memo", transfer("memo", strings.Repeat("é", 129)))
	add("a token that is neither allowed nor held", transfer("asset", devnetUSDC().Address))

	add("none held", p.pay(5, ""))
	p.freeze(p.hold(9)[0])
	add("all frozen", p.pay(5, ""))
	st.Chain.MintTo(p.mint, p.Wallet, 2)
	add("too little", p.pay(5, ""))
	p.requireMemos()
	add("no memo", p.pay(1, ""))
	p.hold(1, 1, 1, 1)
	add("too many accounts", p.pay(6, strings.Repeat("m", 200)))
	p.refuseSearches()
	add("a node that won't search", p.pay(5, ""))

	h := newHooked(t, "", atList, guardtest.MintOptions{})
	h.setList()
	add("a hook that says no", h.pay(1, ""))
	h.setList(entry(3))
	add("a hook with a broken list", h.pay(1, ""))
	h.setList(make([]listEntry, 40)...)
	add("a hook with a long list", h.pay(1, ""))
	h.setList(entry(fixed, h.hold(1)[0].Bytes()...).writable())
	add("a greedy hook", h.pay(1, ""))

	tx := st.Chain.NewTransaction(p.Wallet, guardtest.Transfer(p.Wallet, p.to, 1e7)).MustToBase64()
	send := func(name string, value any) st.Reply {
		arguments := st.Args{"transaction": tx}
		arguments[name] = value
		return p.Call("send_transaction", arguments, nil)
	}
	add("no transaction", send("transaction", tx[:40]))
	add("one asset by two names", send("spend", st.Args{"USDC": "1", devnetUSDC().Address.String(): "1"}))
	add("300 recipients", send("to", manyRecipients()))

	vault := st.New(t, unattendedPolicy).Connect(stdio, "", true)
	arguments := st.Args{"to": p.mint.Account(guardtest.NewAddress()), "amount": "0.01"}
	book.Add("the form for an address with no key", vault.Call("transfer", arguments, st.Says("decline", nil)).Form)
	checkWords(t, "refusals.txt", &book)
}
