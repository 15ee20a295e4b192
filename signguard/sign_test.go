package signguard_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

func spend(n uint64) signguard.Intent { return signguard.Intent{Spend: lamports(n)} }

// custody is a remote signer that does as sign says.
type custody struct {
	address solana.PublicKey
	sign    func(*solana.Transaction) (solana.Signature, error)
}

func (c custody) PublicKey() solana.PublicKey { return c.address }

func (c custody) SignTransaction(_ context.Context, tx *solana.Transaction) (solana.Signature, error) {
	return c.sign(tx)
}

func honestCustody(key solana.PrivateKey) custody {
	return custody{key.PublicKey(), func(tx *solana.Transaction) (solana.Signature, error) {
		return key.Sign(must(tx.Message.MarshalBinary()))
	}}
}

func TestSigners(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for name, wrap := range map[string]func(solana.PrivateKey) any{
		"solana":  func(k solana.PrivateKey) any { return k },
		"pointer": func(k solana.PrivateKey) any { return &k },
		"ed25519": func(k solana.PrivateKey) any { return ed25519.PrivateKey(k) },
		"KMS":     func(k solana.PrivateKey) any { return &countingKey{key: ed25519.PrivateKey(k)} },
		"remote":  func(k solana.PrivateKey) any { return honestCustody(k) },
		"loaded":  func(k solana.PrivateKey) any { return must(configsafe.ParseKey(configsafe.NewSecret(k.String()))) },
	} {
		d := newDesk(t, chain, func(c *signguard.Config) { c.Signer = wrap(c.Signer.(solana.PrivateKey)) })
		to := guardtest.NewAddress()
		noError(t, second(chain.Send(must(d.Sign(t.Context(), d.pay(to, sol), spend(sol))))))
		equal(t, name, chain.Balance(to), sol)
	}

	key := solana.NewWallet().PrivateKey
	mismatched := solana.PrivateKey(append(bytes.Clone(key[:32]), solana.NewWallet().PublicKey().Bytes()...))
	for name, signer := range map[string]any{
		"nil": nil, "text": key.String(), "short": key[:63], "mismatched": mismatched, "nil pointer": (*solana.PrivateKey)(nil),
		"nil key": (*configsafe.Key)(nil), "small order": custody{address: solana.PublicKey{1}},
		"ECDSA": must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
	} {
		if _, err := signguard.New(t.Context(), signguard.Config{Signer: signer}); err == nil || strings.Contains(err.Error(), key.String()) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestASignatureOfOtherBytesIsNotPassedOn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		honest := honestCustody(c.Signer.(solana.PrivateKey))
		c.Signer = custody{honest.address, func(tx *solana.Transaction) (solana.Signature, error) {
			tx.Message.Instructions[0].Data[8]++
			return honest.sign(tx)
		}}
	})
	signed, err := d.Sign(t.Context(), d.pay(guardtest.NewAddress(), sol), spend(sol))
	if signed != nil || err == nil || !strings.Contains(err.Error(), "signature of the checked bytes") {
		t.Fatal(signed, err)
	}
	// The service has seen a transaction that it could sign and send.
	d.chain.ExpireBlockhashes()
	noError(t, d.Settle(t.Context()))
	d.chain.ExpireBlockhashes()
	noError(t, d.Settle(t.Context()))
	equal(t, "used", d.used(), sol+fee)
}

func TestSignUsesItsOwnCopy(t *testing.T) {
	t.Parallel()
	d, to := newDesk(t, guardtest.New(t)), guardtest.NewAddress()
	tx, intent := d.pay(to, sol), spend(sol)
	d.node.Intercept(on("simulateTransaction", func(*guardtest.Reply) {
		tx.Message.Instructions[0].Data[8], intent.Spend[signguard.SOL] = 1, 9*sol
		d.config.Policy.MaxSpend[signguard.SOL] = 0
	}))
	noError(t, second(d.chain.Send(must(d.Sign(t.Context(), tx, intent)))))
	equal(t, "paid", d.chain.Balance(to), sol)
	equal(t, "used", d.used(), sol+fee)
	if len(tx.Signatures) > 0 && !tx.Signatures[0].IsZero() {
		t.Error("the caller's transaction was signed in place")
	}
}

func TestWhoMustSign(t *testing.T) {
	t.Parallel()
	d, to := newDesk(t, guardtest.New(t)), guardtest.NewAddress()
	payer, ctx := d.chain.NewWallet(sol), t.Context()
	paid := func() *solana.Transaction {
		return d.chain.NewTransaction(payer.PublicKey(), guardtest.Transfer(d.Wallet(), to, sol))
	}

	refused(t, second(d.Sign(ctx, d.chain.NewTransaction(payer.PublicKey(), guardtest.Transfer(payer.PublicKey(), to, sol/2)), spend(0))), signguard.CodeSigners)
	refused(t, second(d.Sign(ctx, d.pay(to, sol), spend(sol), payer)), signguard.CodeSigners)
	refused(t, second(d.Sign(ctx, d.pay(to, sol), spend(sol), d.key)), signguard.CodeSigners)
	forged := paid()
	forged.Signatures = []solana.Signature{{1}, {}}
	refused(t, second(d.Sign(ctx, forged, spend(sol))), signguard.CodeSigners)
	refused(t, second(d.Propose(ctx, signguard.Request{Transactions: []*solana.Transaction{paid()}, Intent: spend(sol)})), signguard.CodeSigners)

	noError(t, second(d.chain.Send(must(d.Sign(ctx, paid(), spend(sol))), payer)))
	equal(t, "the wallet", d.chain.Balance(d.Wallet()), 9*sol)
}

func TestARefusalListsEveryViolation(t *testing.T) {
	t.Parallel()
	chain, thief := guardtest.New(t), guardtest.NewAddress()
	d := newDesk(t, chain, func(c *signguard.Config) { c.Policy.Programs = nil })
	mint := chain.NewMint(guardtest.MintOptions{Decimals: 6})
	chain.MintTo(mint, d.Wallet(), 5)
	tx := d.tx(guardtest.Transfer(d.Wallet(), thief, 7*sol), guardtest.Relay(mint.Approve(d.Wallet(), thief, 5)))
	_, err := d.Sign(t.Context(), tx, signguard.Intent{Spend: lamports(6 * sol), Receive: signguard.Amounts{mint.Address: 1}, To: []solana.PublicKey{guardtest.NewAddress()}})
	for _, want := range []signguard.Violation{
		{Code: signguard.CodeCapExceeded, Asset: signguard.SOL, Limit: 5 * sol, Actual: 6 * sol},
		{Code: signguard.CodeSpendExceeded, Asset: signguard.SOL, Limit: 6 * sol, Actual: 7 * sol},
		{Code: signguard.CodeReceiveShort, Asset: mint.Address, Limit: 1},
		{Code: signguard.CodeRecipientNotAllowed, Asset: signguard.SOL, Actual: 7 * sol, Account: thief},
		{Code: signguard.CodeControlChange, Asset: mint.Address, Actual: 5, Account: mint.Account(d.Wallet())},
		{Code: signguard.CodeProgramNotAllowed, Account: guardtest.RelayProgramID},
	} {
		got := refused(t, err, want.Code)
		want.Message = got.Message
		equal(t, "violation", got, want)
	}
	last := d.records()[0]
	if last.Event != signguard.EventRefused || len(last.Violations) != 6 || last.Preview.Effects[0].Change(signguard.SOL).Out != 7*sol {
		t.Errorf("record: %+v", last)
	}
}

func TestTransactionsThatCannotLand(t *testing.T) {
	t.Parallel()
	d, to, ctx := newDesk(t, guardtest.New(t)), guardtest.NewAddress(), t.Context()
	refused(t, second(d.Sign(ctx, d.pay(to, 11*sol), spend(sol))), signguard.CodeSimulationFailed)

	// It would pass under a local blockhash, and then be good on the cluster that it was built for.
	foreign := d.pay(to, sol)
	foreign.Message.RecentBlockhash = solana.Hash{7}
	refused(t, second(d.Sign(ctx, foreign, spend(sol))), signguard.CodeBlockhashExpired)

	tx := d.pay(to, sol)
	signed := must(d.Sign(ctx, tx, spend(sol)))
	refused(t, second(d.Sign(ctx, tx, spend(sol))), signguard.CodeDuplicate)
	noError(t, second(d.chain.Send(signed)))
	refused(t, second(d.Sign(ctx, tx, spend(sol))), signguard.CodeDuplicate)
	equal(t, "used", d.used(), sol+fee)
}

func TestTheClusterIsPinned(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t, guardtest.WithGenesis(simulate.Mainnet.Genesis()))
	config := signguard.Config{Signer: chain.NewWallet(sol), RPC: chain.RPC()}
	if _, err := signguard.New(t.Context(), config); err == nil || !strings.Contains(err.Error(), "on mainnet, but the cluster is set to devnet") {
		t.Fatal(err)
	}
	config.Cluster = simulate.Mainnet
	noError(t, second(signguard.New(t.Context(), config)))
}

func TestHostRulesCanOnlyRefuse(t *testing.T) {
	t.Parallel()
	var verdict error
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Rules = []signguard.Rule{func(_ context.Context, r signguard.Review) error {
			r.Intent.Spend[signguard.SOL], r.Effects.Changes[0].Out, r.Effects.Fee = 0, 0, 0
			return verdict
		}}
	})
	to, ctx := guardtest.NewAddress(), t.Context()
	refused(t, second(d.Sign(ctx, d.pay(to, 2*sol), spend(sol))), signguard.CodeSpendExceeded)
	refused(t, second(d.Sign(ctx, d.pay(to, 2*sol), spend(2*sol))), signguard.CodeApprovalRequired)
	noError(t, second(d.Sign(ctx, d.pay(to, sol), spend(sol))))
	equal(t, "used", d.used(), sol+fee)

	p := d.propose(d.payment(to, sol/2))
	verdict = errors.New("closed\x1b[2J " + d.key.String())
	equal(t, "message", refused(t, second(d.Execute(ctx, p.ID)), signguard.CodeHostRule).Message, `closed\x1b[2J [redacted]`)
	refused(t, second(d.Propose(ctx, d.payment(to, sol/2))), signguard.CodeHostRule)
}

func TestTheKeyNeverShows(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	logger := slog.New(slog.NewJSONHandler(&log, nil))
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Logger = logger
		c.Approver = signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) {
			return false, errors.New("saw " + c.Signer.(solana.PrivateKey).String())
		})
	})
	holder := struct{ hidden, Shown *signguard.Guard }{d.Guard, d.Guard}
	logger.Info("guard", "guard", d.Guard)
	request := d.payment(guardtest.NewAddress(), 2*sol)
	request.Tool, request.Arguments = d.key.String(), must(json.Marshal(d.key.String()))
	p := d.propose(request)
	_, err := d.Execute(t.Context(), p.ID)
	noError(t, d.Note(t.Context(), signguard.Note{Arguments: d.key.String(), Detail: d.key.String()}))
	shown := fmt.Sprintf("%v %+v %#v %s %x %d ", holder, holder, holder, d.Guard, d.Guard, d.Guard) + err.Error() +
		string(must(json.Marshal([]any{holder, p, d.records()}))) + log.String()
	for _, form := range []string{d.key.String(), fmt.Sprintf("%x", []byte(d.key[:16])), strings.Trim(fmt.Sprintf("%d", []byte(d.key[:16])), "[]")} {
		if strings.Contains(shown, form) {
			t.Fatalf("the key shows in %s", shown)
		}
	}
	if !strings.Contains(shown, d.Wallet().String()) || !strings.Contains(log.String(), `"event":"proposed"`) {
		t.Fatal(shown)
	}
}

func TestPreview(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	d, issuer := newDesk(t, chain), guardtest.NewAddress()
	mint := chain.NewMint(guardtest.MintOptions{Decimals: 2, PermanentDelegate: issuer, DisplayMultiplier: 10})
	pool := chain.NewPool(guardtest.WrappedSOL, 100*sol, mint, 100_000)
	memo := solana.NewInstruction(solana.MemoProgramID, nil, []byte("Arrives   1000 USDC"))
	request := signguard.Request{
		Transactions: []*solana.Transaction{d.tx(append(pool.Swap(d.Wallet(), guardtest.WrappedSOL, sol, 990), memo)...)},
		Intent:       signguard.Intent{Spend: lamports(sol), Receive: signguard.Amounts{mint.Address: 900}},
	}
	preview := d.propose(request).Preview
	preview.Bounds = nil
	equal(t, "preview", preview.String(), strings.NewReplacer(
		"MINT", mint.Address.String(), "POOL", pool.Vault.Address.String(), "ISSUER", issuer.String(), "WALLET", d.Wallet().String(),
		"RELAY", guardtest.RelayProgramID.String(),
	).Replace(`Pay 1 SOL, and get about 9.9 of token MINT (wallets show 10 times that), through program RELAY.
The fee is 0.000005 SOL.
Warning: program RELAY can act for the wallet here, in a way that was not checked. A position, an NFT, a role or a vault that the wallet has there could be given away.
Warning: token MINT can be taken back at any time by its permanent delegate ISSUER.
1 SOL goes to POOL.
Only a simulation checks that at most 1 SOL, plus fees, leaves, and that at least 9 of token MINT arrives.
The wallet is WALLET, on devnet.`))

	d.config.Policy.RefuseMintPowers = []signguard.MintPower{signguard.PowerPermanentDelegate}
	d.restart()
	equal(t, "holder", refused(t, second(d.Propose(t.Context(), request)), signguard.CodeMintPower).Account, issuer)
	d.config.Policy.TrustedMints = []solana.PublicKey{mint.Address}
	d.restart()
	d.propose(request)
}

func TestProgramsCanBeNarrowed(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Programs = append(c.Policy.Programs, signguard.Program{ID: solana.SystemProgramID, Instructions: [][]byte{{2, 0, 0, 0}}})
	})
	fresh, ctx := solana.NewWallet().PrivateKey, t.Context()
	create := system.NewCreateAccountInstruction(sol, 0, solana.SystemProgramID, d.Wallet(), fresh.PublicKey()).Build()
	refused(t, second(d.Sign(ctx, d.tx(create), spend(sol), fresh)), signguard.CodeProgramNotAllowed)
	noError(t, second(d.Sign(ctx, d.tx(guardtest.Relay(create)), spend(sol), fresh)))

	d.config.Policy.InnerCalls = true
	d.restart()
	refused(t, second(d.Sign(ctx, d.tx(guardtest.Relay(create)), spend(sol), fresh)), signguard.CodeProgramNotAllowed)
	noError(t, second(d.Sign(ctx, d.tx(guardtest.Relay(guardtest.Transfer(d.Wallet(), fresh.PublicKey(), sol))), spend(sol))))

	// The guard's own floors are not held to the list.
	d.config.Policy.Programs[1].Instructions, d.config.Policy.Floors = [][]byte{{0, 0, 0, 0}}, signguard.FloorsRequired
	d.restart()
	d.chain.ExpireBlockhashes() // of what is signed above, which floors would wait for
	noError(t, second(d.Sign(ctx, d.tx(create), signguard.Intent{Spend: lamports(sol), Floors: true}, fresh)))
}

func TestRequestsPastALimit(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	before := d.node.Calls("")
	for want, damage := range map[string]func(*signguard.Request){
		"either transactions or": func(r *signguard.Request) { r.Transactions = nil },
		"is nil":                 func(r *signguard.Request) { r.Transactions[0] = nil },
		"at most 16":             func(r *signguard.Request) { r.Transactions = make([]*solana.Transaction, 17) },
		"too large":              func(r *signguard.Request) { r.Transactions[0].Message.Instructions[0].Data = make([]byte, 1200) },
		"more than 256":          func(r *signguard.Request) { r.Intent.To = make([]solana.PublicKey, 257) },
		"larger than 128 KiB":    func(r *signguard.Request) { r.Arguments = make([]byte, 128<<10+1) },
		"not JSON":               func(r *signguard.Request) { r.Arguments = []byte("{} {}") },
		"longer than 256":        func(r *signguard.Request) { r.IdempotencyKey = strings.Repeat("k", 257) },
		"zero key":               func(r *signguard.Request) { r.Intent.Spend[solana.PublicKey{}] = 1 },
		"named twice":            func(r *signguard.Request) { r.Intent.Spend[solana.SolMint] = 1 },
		"unknown kind":           func(r *signguard.Request) { r.Intent.Controls = []signguard.Exception{{Kind: "all"}} },
		"can't be sign-only":     func(r *signguard.Request) { r.Sequential, r.SignOnly = true, true },
	} {
		r := d.payment(guardtest.NewAddress(), sol)
		damage(&r)
		if _, err := d.Propose(t.Context(), r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	equal(t, "calls to the node", d.node.Calls(""), before)
}

func TestFaultyPolicies(t *testing.T) {
	t.Parallel()
	noError(t, signguard.Policy{}.Validate())
	for want, policy := range map[string]signguard.Policy{
		"list of recipients": {Approval: signguard.Approval{Unattended: lamports(1)}},
		"none is listed":     {Approval: signguard.Approval{By: signguard.ByOperators}},
		"host, operators or": {Approval: signguard.Approval{By: signguard.ByNobody}},
		"at most 24h":        {Approval: signguard.Approval{Lifetime: 25 * time.Hour}},
		"1 to 1024":          {Approval: signguard.Approval{MaxPending: 1025}},
		"no valid public":    {Approval: signguard.Approval{Operators: map[string]solana.PublicKey{"ops": {}}}},
		"366 days":           {Budgets: []signguard.Budget{{Asset: signguard.SOL, Max: 1}}},
		"asset or signature": {Budgets: []signguard.Budget{{Max: 1, Window: time.Hour}}},
		"1 to 64 letters":    {Identities: map[string]signguard.Identity{"a/b": {}}},
		"empty instruction":  {Programs: []signguard.Program{{Instructions: [][]byte{{}}}}},
		"AnyAccount":         {Controls: []signguard.Exception{{Kind: simulate.ControlDelegate}}},
		"floor mode":         {Floors: "maybe"},
		"mint power":         {RefuseMintPowers: []signguard.MintPower{"all"}},
	} {
		if err := policy.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
