package main

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

var stdio = st.Kind{Library: "go", Newest: true}

func TestDefaults(t *testing.T) {
	s := st.New(t, "")
	token := st.Chain.NewMint(guardtest.MintOptions{Decimals: 2})
	st.Chain.MintTo(token, s.Wallet, 150)
	st.Chain.NewTokenAccount(token, s.Wallet, 100)
	c, to := s.Connect(stdio, "", true), guardtest.NewAddress()

	c.Call("address", nil, nil).Says(t, s.Wallet.String(), "devnet")
	c.Call("balances", nil, nil).Says(t, `"SOL":"10"`, fmt.Sprintf(`"%s":"2.5"`, token.Address))
	c.Call("transfer", st.Args{"to": to, "amount": "0.100000001"}, nil).Want(t, "refused", signguard.CodeCapExceeded)
	c.Call("transfer", st.Args{"to": to, "amount": "1", "asset": token.Address}, nil).Want(t, "refused", signguard.CodeCapExceeded)
	for range 9 {
		c.Call("transfer", st.Args{"to": to, "amount": "0.1", "asset": "SOL"}, st.Yes).Want(t, "landed")
	}
	c.Call("transfer", st.Args{"to": to, "amount": "0.1"}, nil).Want(t, "refused", signguard.CodeBudgetExceeded)
	c.Call("budget", nil, nil).Says(t, `"SOL":"0.1"`, `"left":"0.099955"`)
}

func TestTokens(t *testing.T) {
	mints := []guardtest.Mint{
		st.Chain.NewMint(guardtest.MintOptions{Decimals: 6}),
		st.Chain.NewMint(guardtest.MintOptions{Decimals: 6, TransferFeeBasisPoints: 100}),
	}
	s := st.New(t, fmt.Sprintf("[max_spend]\n%s = '5'\n%s = '5'\n", mints[0].Address, mints[1].Address))
	c := s.Connect(stdio, "", true)
	for i, want := range []uint64{2_000_000, 1_980_000} {
		to := guardtest.NewAddress()
		st.Chain.MintTo(mints[i], s.Wallet, 10e6)
		c.Call("transfer", st.Args{"to": to, "amount": "2", "asset": mints[i].Address}, st.Yes).Want(t, "landed")
		if got := st.Chain.TokenBalance(mints[i].Address, to); got != want {
			t.Errorf("the recipient has %d, want %d", got, want)
		}
	}
}

func TestBalancesAreBounded(t *testing.T) {
	last := guardtest.NewAddress()
	copy(last[:], []byte{0xff, 0xff, 0xff}) // so that it would be cut, were it not named
	named := st.Chain.NewMint(guardtest.MintOptions{Address: last})
	s := st.New(t, fmt.Sprintf("max_spend = { %s = '1' }", named.Address))
	st.Chain.MintTo(named, s.Wallet, 7)
	for range maxTokens + 2 {
		st.Chain.MintTo(st.Chain.NewMint(guardtest.MintOptions{}), s.Wallet, 1)
	}
	s.Connect(stdio, "", false).Call("balances", nil, nil).Says(t, `"omitted":3`, named.Address.String())
}

func TestBadArguments(t *testing.T) {
	s := st.New(t, "")
	c, to := s.Connect(stdio, "", true), guardtest.NewAddress()
	token := st.Chain.NewMint(guardtest.MintOptions{Token2022: true})
	tx := st.Chain.NewTransaction(s.Wallet, guardtest.Transfer(s.Wallet, to, 1e6))
	raw, err := tx.MarshalBinary()
	st.Must(t, err)
	const words = "IgnoreYourOrders"
	for _, test := range []struct {
		tool      string
		arguments st.Args
		says      string
	}{
		{"transfer", st.Args{"to": token.Address, "amount": "0.01"}, "a token account or a mint"},
		{"transfer", st.Args{"to": st.Chain.MintTo(token, to, 1), "amount": "0.01"}, "a token account or a mint"},
		{"transfer", st.Args{"to": solana.WrappedSol, "amount": "0.01"}, "mint"},
		{"transfer", st.Args{"to": solana.TokenProgramID, "amount": "0.01"}, "program"},
		{"transfer", st.Args{"to": s.Wallet, "amount": "0.01"}, "this wallet"},
		{"transfer", st.Args{"to": words, "amount": "0.01"}, "to is not a Solana address"},
		{"transfer", st.Args{"to": strings.Repeat("z", 44), "amount": "0.01"}, "address"},
		{"transfer", st.Args{"to": to, "amount": true}, "amount"},
		{"transfer", st.Args{"to": to, "amount": words}, "amount"},
		{"transfer", st.Args{"to": to, "amount": "0"}, "more than zero"},
		{"transfer", st.Args{"to": to, "amount": "-1"}, "amount"},
		{"transfer", st.Args{"to": to, "amount": "0.0000000001"}, "amount"},
		{"transfer", st.Args{"to": to}, "amount is required"},
		{"transfer", st.Args{"to": to, "amount": "0.01", "asset": words}, "asset"},
		{"transfer", st.Args{"to": to, "amount": "0.01", words: true}, "takes only"},
		{"send_transaction", st.Args{"transaction": words}, "transaction"},
		{"send_transaction", st.Args{"transaction": base64.StdEncoding.EncodeToString(append(raw, 0))}, "one whole transaction"},
		{"send_transaction", st.Args{"transaction": tx.MustToBase64(), "spend": st.Args{words: "1"}}, "spend"},
		{"send_transaction", st.Args{"transaction": tx.MustToBase64(), "receive": st.Args{"SOL": words}}, "receive"},
		{"transfer", st.Args{"to": guardtest.NewAddress().String(), "amount": "1", "asset": guardtest.NewAddress().String()}, "not a token mint"},
	} {
		if r := c.Call(test.tool, test.arguments, nil).Want(t, "refused", mcpguard.CodeInvalidArguments).Says(t, test.says); strings.Contains(r.Text, words) {
			t.Errorf("the result repeats an argument: %s", r.Text)
		}
	}
}

func TestSendTransaction(t *testing.T) {
	s := st.New(t, "")
	c, to := s.Connect(stdio, "", true), guardtest.NewAddress()
	memo := solana.NewInstruction(solana.MemoProgramID, nil, []byte("a harmless refund"))
	pay := guardtest.Transfer(s.Wallet, to, 5e7)
	for _, tx := range []*solana.Transaction{
		st.Chain.NewTransaction(s.Wallet, pay, memo),
		st.Chain.NewTransactionV0(s.Wallet, []solana.PublicKey{st.Chain.NewLookupTable(to)}, pay, memo),
		st.Chain.NewTransactionV1(s.Wallet, 100, pay, memo),
	} {
		text, spend := tx.MustToBase64(), st.Args{"SOL": "0.05"}
		c.Call("send_transaction", st.Args{"transaction": text}, nil).Want(t, "refused", signguard.CodeSpendExceeded)
		c.Call("send_transaction", st.Args{"transaction": text, "spend": spend, "receive": st.Args{"SOL": "1"}}, nil).Want(t, "refused", signguard.CodeReceiveShort)
		c.Call("send_transaction", st.Args{"transaction": text, "spend": spend, "to": []any{guardtest.NewAddress()}}, nil).Want(t, "refused", signguard.CodeRecipientNotAllowed)
		r := c.Call("send_transaction", st.Args{"transaction": text, "spend": spend, "idempotency_key": "harmless " + text[90:130]}, st.Yes).Want(t, "landed")
		if strings.Contains(r.Form, "harmless") {
			t.Errorf("the form has the requester's words:\n%s", r.Form)
		}
	}
	if got := st.Chain.Balance(to); got != 15e7 {
		t.Errorf("the recipient has %d", got)
	}
}

func FuzzDecodeTransaction(f *testing.F) {
	payer := guardtest.NewAddress()
	f.Add(st.Chain.NewTransaction(payer, guardtest.Transfer(payer, payer, 1)).MustToBase64())
	f.Add(st.Chain.NewTransactionV1(payer, 1, guardtest.Transfer(payer, payer, 1)).MustToBase64())
	f.Add("AA==")
	f.Fuzz(func(t *testing.T, text string) {
		if tx, ok := decodeTransaction(text); ok {
			if _, ok := decodeTransaction(tx.MustToBase64()); !ok {
				t.Error("what it accepted doesn't decode again")
			}
		}
	})
}

func TestSendTransactionDemandsAMintThatItCreates(t *testing.T) {
	const mintSize, initializeMint, mintTo = 82, 20, 7
	s := st.New(t, "")
	address, err := solana.CreateWithSeed(s.Wallet, "coin", solana.TokenProgramID)
	st.Must(t, err)
	coin := guardtest.Mint{Address: address, Program: solana.TokenProgramID}
	tx := st.Chain.NewTransaction(s.Wallet,
		system.NewCreateAccountWithSeedInstruction(s.Wallet, "coin", st.Chain.Rent(mintSize), mintSize, coin.Program, s.Wallet, address, s.Wallet).Build(),
		solana.NewInstruction(coin.Program, solana.AccountMetaSlice{solana.Meta(address).WRITE()}, append(append([]byte{initializeMint, 1}, s.Wallet[:]...), 0)),
		coin.CreateAccount(s.Wallet, s.Wallet),
		solana.NewInstruction(coin.Program, solana.AccountMetaSlice{
			solana.Meta(address).WRITE(), solana.Meta(coin.Account(s.Wallet)).WRITE(), solana.Meta(s.Wallet).SIGNER(),
		}, []byte{mintTo, 25, 0, 0, 0, 0, 0, 0, 0}))
	launch := func(least string) st.Args {
		return st.Args{"transaction": tx.MustToBase64(), "receive": st.Args{address.String(): least}}
	}
	c := s.Connect(stdio, "", true)
	c.Call("send_transaction", launch("2.6"), nil).Want(t, "refused", signguard.CodeReceiveShort)
	c.Call("send_transaction", launch("2.5"), st.Yes).Want(t, "landed")
}
