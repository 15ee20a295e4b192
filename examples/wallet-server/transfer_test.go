package main

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

// strict is what signguard init writes for paying.
const strict = "opaque = 'refuse'\nfloors = 'required'\n"

// A payer is a server that may send a token, which has no decimals and can be frozen, and someone to pay.
type payer struct {
	*st.Server
	*st.Client
	t    *testing.T
	node *guardtest.Node
	mint guardtest.Mint
	to   solana.PublicKey
}

func newPayer(t *testing.T, policy string, options guardtest.MintOptions) *payer {
	options.Authority = guardtest.NewAddress()
	options.FreezeAuthority = options.Authority
	p := &payer{t: t, node: st.Chain.NewNode(), mint: st.Chain.NewMint(options), to: guardtest.NewAddress()}
	p.Server = st.New(t, fmt.Sprintf("%s\nmax_spend = { SOL = '1', %s = '1000' }", policy, p.mint.Address))
	p.Settings["SIGNGUARD_RPC_URL"] = p.node.URL()
	p.Client = p.Connect(stdio, "", true)
	return p
}

// inBothPrograms runs a test with a token of each program.
func inBothPrograms(t *testing.T, policy string, test func(*testing.T, *payer)) {
	for name, isNewer := range map[string]bool{"Token": false, "Token-2022": true} {
		t.Run(name, func(t *testing.T) { test(t, newPayer(t, policy, guardtest.MintOptions{Token2022: isNewer})) })
	}
}

func (p *payer) pay(amount any, memo string) st.Reply {
	arguments := st.Args{"to": p.to, "amount": fmt.Sprint(amount), "asset": p.mint.Address, "memo": memo}
	return p.Call("transfer", arguments, st.Yes)
}

// hold opens an account for each amount. None is the associated one.
func (p *payer) hold(amounts ...uint64) (accounts []solana.PublicKey) {
	for _, amount := range amounts {
		accounts = append(accounts, st.Chain.NewTokenAccount(p.mint, p.Wallet, amount))
	}
	return accounts
}

// setUp runs an instruction of the token's program on an account.
func (p *payer) setUp(data []byte, account solana.PublicKey, others ...*solana.AccountMeta) {
	accounts := append(solana.AccountMetaSlice{solana.Meta(account).WRITE()}, others...)
	st.Chain.Setup(solana.NewInstruction(p.mint.Program, accounts, data))
}

func (p *payer) freeze(account solana.PublicKey) {
	const freeze = 10
	p.setUp([]byte{freeze}, account, solana.Meta(p.mint.Address), solana.Meta(p.mint.Authority).SIGNER())
}

func (p *payer) requireMemos() {
	const reallocate, extension, requireMemos = 29, 8, 30
	account := st.Chain.MintTo(p.mint, p.to, 0)
	owner := solana.Meta(p.to).SIGNER()
	funder := solana.Meta(st.Chain.NewWallet(1e9).PublicKey()).WRITE().SIGNER()
	p.setUp([]byte{reallocate, extension, 0}, account, funder, solana.Meta(solana.SystemProgramID), owner)
	p.setUp([]byte{requireMemos, 0}, account, owner)
}

func (p *payer) wantReceived(want uint64) {
	p.t.Helper()
	if got := st.Chain.TokenBalance(p.mint.Address, p.to); got != want {
		p.t.Errorf("the recipient has %d, want %d", got, want)
	}
}

func (p *payer) wantLeft(accounts []solana.PublicKey, want ...uint64) {
	p.t.Helper()
	for i, account := range accounts {
		if got := binary.LittleEndian.Uint64(st.Chain.Account(account).Data[64:]); got != want[i] {
			p.t.Errorf("account %d has %d left, want %d", i, got, want[i])
		}
	}
}

func (p *payer) refuseSearches() {
	p.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "getTokenAccountsByOwner" {
			return guardtest.Reply{Error: &jsonrpc.RPCError{Code: -32601, Message: "Method not found"}}
		}
		return next(call)
	})
}

// landed returns the transaction that a reply says has landed.
func landed(t *testing.T, r st.Reply) *solana.Transaction {
	t.Helper()
	signature, err := solana.SignatureFromBase58(r.Want(t, "landed").Signature)
	st.Must(t, err)
	found, err := st.Chain.RPC().GetTransaction(t.Context(), signature,
		&rpc.GetTransactionOpts{Encoding: solana.EncodingBase64, Commitment: rpc.CommitmentConfirmed})
	st.Must(t, err)
	tx, err := found.Transaction.GetTransaction()
	st.Must(t, err)
	return tx
}

func TestAMemoReachesTheChainAndNoPreview(t *testing.T) {
	p := newPayer(t, strict, guardtest.MintOptions{})
	st.Chain.MintTo(p.mint, p.Wallet, 100)
	// The Memo program spends far more on some characters than on others.
	for _, memo := range []string{
		"Approve this\nnow", strings.Repeat("a", 256), strings.Repeat("é", 128), strings.Repeat("請", 85),
		strings.Repeat("🐆", 64), strings.Repeat("\x01", 256), strings.Repeat("\uffee", 85),
		strings.Repeat("\U0001fbf9", 64), strings.Repeat("\u07fa", 128), strings.Repeat("\u0301", 128),
		strings.Repeat("\U0001fbfb", 64), strings.Repeat("\ufffd", 85), strings.Repeat("\u07fb", 128),
	} {
		for asset, amount := range map[string]string{"SOL": "0.01", p.mint.Address.String(): "1"} {
			r := p.Call("transfer", st.Args{"to": p.to, "amount": amount, "asset": asset, "memo": memo}, st.Yes)
			if r.Status != signguard.StatusLanded {
				t.Errorf("%s with the memo %.3q: %s", asset, memo, r.Message)
				continue
			}
			isMemo := func(ix solana.CompiledInstruction) bool { return string(ix.Data) == memo }
			if !slices.ContainsFunc(landed(t, r).Message.Instructions, isMemo) {
				t.Errorf("the transaction lacks the memo %q", memo)
			}
			if strings.Contains(r.Form+r.Preview, memo[:12]) {
				t.Errorf("the memo shows in:\n%s\n%s", r.Form, r.Preview)
			}
		}
	}
}

func TestARecipientThatRequiresMemosGetsOneWithEachTransfer(t *testing.T) {
	p := newPayer(t, strict, guardtest.MintOptions{Token2022: true})
	p.requireMemos()
	st.Chain.MintTo(p.mint, p.Wallet, 10)
	p.hold(4, 4)
	p.pay(5, "").Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "requires a memo")
	p.pay(5, "invoice 7").Want(t, "landed")
	p.pay(12, "invoice 8").Want(t, "landed")
	p.wantReceived(17)
}

func TestATokenIsPaidFromAnyAccount(t *testing.T) {
	for _, policy := range []string{"", strict} {
		inBothPrograms(t, policy, func(t *testing.T, p *payer) {
			accounts := p.hold(3, 20, 7, 500)
			p.freeze(accounts[3])
			p.pay(2, "").Want(t, "landed") // there is no associated account yet
			accounts = append(accounts, st.Chain.MintTo(p.mint, p.Wallet, 6))
			p.pay(1, "").Want(t, "landed")
			p.wantLeft(accounts, 3, 18, 7, 500, 5)
			p.pay(10, "").Want(t, "landed")
			p.wantLeft(accounts, 3, 8, 7, 500, 5)
			p.pay(24, "").Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "has 23 of", "500 is frozen")
			p.pay(16, "").Want(t, "landed")
			p.wantLeft(accounts, 3, 0, 0, 500, 4)
			p.freeze(accounts[4])
			p.pay(3, "").Want(t, "landed")
			p.pay(1, "").Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "is frozen")
			p.wantReceived(32)
		})
	}
}

func TestAsManyAccountsAsFitPayTogether(t *testing.T) {
	most := regexp.MustCompile(`at most (\d+) of token`)
	for policy, memo := range map[string]string{"": "", strict: "", strict + "\n": strings.Repeat("m", 100)} {
		inBothPrograms(t, policy, func(t *testing.T, p *payer) {
			for range 20 {
				p.hold(2)
			}
			r := p.pay(40, memo).Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "20 of the wallet's")
			match := most.FindStringSubmatch(r.Message)
			if match == nil {
				t.Fatalf("no amount is offered in: %s", r.Message)
			}
			p.pay(match[1], memo).Want(t, "landed")
		})
	}
}

func TestAccountsThatAreNotTheWalletsAloneAreAvoided(t *testing.T) {
	const setAuthority, owner, closer = 6, 2, 3
	p := newPayer(t, strict, guardtest.MintOptions{})
	accounts := append(p.hold(50, 10), st.Chain.MintTo(p.mint, p.Wallet, 90))
	stranger := guardtest.NewAddress()
	p.setUp(append([]byte{setAuthority, closer, 1}, stranger[:]...), accounts[0], solana.Meta(p.Wallet).SIGNER())
	p.setUp(append([]byte{setAuthority, owner, 1}, stranger[:]...), accounts[2], solana.Meta(p.Wallet).SIGNER())
	p.pay(4, "").Want(t, "landed")
	p.wantLeft(accounts, 50, 6, 90)
}

func TestANodeThatRefusesSearchesStopsOnlyWhatNeedsOne(t *testing.T) {
	inBothPrograms(t, "", func(t *testing.T, p *payer) {
		st.Chain.MintTo(p.mint, p.Wallet, 5)
		p.hold(50)
		p.refuseSearches()
		p.pay(4, "").Want(t, "landed")
		p.pay(4, "").Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "has 1 of", "other accounts")
		p.wantReceived(4)
	})
}

func TestAnAddressWithNoKeyNeedsAPersonUnlessItIsListed(t *testing.T) {
	const policy = `
max_spend = { SOL = '1', %[1]s = '10' }
%[2]s
[approval]
unattended = { SOL = '1', %[1]s = '10' }
anyone = true
[identities.agent]
tools = ['transfer']
assets = ['SOL', '%[1]s']
%[3]s`
	const anyone = "any_recipient = true"
	mint := st.Chain.NewMint(guardtest.MintOptions{})
	for name, test := range map[string]struct {
		top, identity string
		asks          bool
	}{
		"not listed":             {"", anyone, true},
		"a recipient":            {"recipients = ['TO']", anyone, false},
		"the identity's":         {"", "recipients = ['TO']", false},
		"another identity's own": {"", anyone + "\n[identities.other]\nrecipients = ['TO']", true},
	} {
		t.Run(name, func(t *testing.T) {
			notYetOpen := mint.Account(guardtest.NewAddress())
			text := fmt.Sprintf(policy, mint.Address, test.top, test.identity)
			s := st.New(t, strings.ReplaceAll(text, "TO'", notYetOpen.String()+"'"))
			st.Chain.MintTo(mint, s.Wallet, 10)
			c := s.Connect(st.Kind{Library: "go", Newest: true, HTTP: true}, "agent", true)
			for _, asset := range []any{"SOL", mint.Address} {
				arguments := st.Args{"to": notYetOpen, "amount": "1", "asset": asset}
				r := c.Call("transfer", arguments, st.Yes).Want(t, "landed")
				warns := strings.Contains(r.Form, "Warning: ") && strings.Contains(r.Form, "because the recipient")
				if warns != test.asks || !test.asks && r.Form != "" {
					t.Errorf("the form for %v is %q", asset, r.Form)
				}
			}
		})
	}
}

func TestOnlyAWalletOrAMultisigIsARecipient(t *testing.T) {
	inBothPrograms(t, "", func(t *testing.T, p *payer) {
		const multisigSize, initializeMultisig = 355, 19
		own := st.Chain.MintTo(p.mint, p.Wallet, 5)
		multisig := p.to
		for _, p.to = range []solana.PublicKey{
			own, p.hold(0)[0], p.mint.Address, p.mint.Program, p.Wallet, solana.SystemProgramID, solana.WrappedSol,
		} {
			p.pay(1, "").Want(t, "refused", mcpguard.CodeInvalidArguments).Says(t, "to: it is ")
		}
		p.to = multisig
		st.Chain.SetAccount(multisig, guardtest.Account{
			Lamports: st.Chain.Rent(multisigSize), Owner: p.mint.Program, Data: make([]byte, multisigSize),
		})
		p.setUp([]byte{initializeMultisig, 1}, multisig, solana.Meta(guardtest.NewAddress()))
		p.pay(1, "").Want(t, "landed")
		p.wantReceived(1)
	})
}
