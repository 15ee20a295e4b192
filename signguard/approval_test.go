package signguard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

var yes = signguard.ApprovedBy(answer(true))

func TestWhoApprovesWhat(t *testing.T) {
	t.Parallel()
	chain, friend, stranger := guardtest.New(t), guardtest.NewAddress(), guardtest.NewAddress()
	d := newDesk(t, chain, func(c *signguard.Config) {
		c.Policy.Approval = signguard.Approval{
			Unattended: lamports(sol), To: []solana.PublicKey{friend},
			Operators: map[string]solana.PublicKey{"ops": solana.NewWallet().PublicKey()}, OperatorsAbove: lamports(3 * sol),
		}
	})
	for _, c := range []struct {
		to   solana.PublicKey
		n    uint64
		ask  string
		want signguard.ApprovalMethod
	}{
		{friend, sol, "", signguard.ByNobody}, {friend, sol + 1, "", signguard.ByHost}, {stranger, sol / 2, "", signguard.ByHost},
		{friend, sol / 2, "no canary report", signguard.ByHost}, {friend, 3 * sol, "", signguard.ByHost}, {friend, 3*sol + 1, "", signguard.ByOperators},
	} {
		r := d.payment(c.to, c.n)
		r.AskBecause = c.ask
		p := d.propose(r)
		equal(t, "approval", p.Approval, c.want)
		_, err := d.Execute(t.Context(), p.ID)
		if c.want == signguard.ByNobody {
			noError(t, err)
			continue
		}
		refused(t, err, signguard.CodeApprovalRequired)
		if c.ask == "" {
			refused(t, second(d.Sign(t.Context(), r.Transactions[0], r.Intent)), signguard.CodeApprovalRequired)
		}
		if c.want == signguard.ByOperators {
			refused(t, second(d.Execute(t.Context(), p.ID, yes)), signguard.CodeApprovalRequired)
		}
	}
	equal(t, "paid", chain.Balance(friend)+chain.Balance(stranger), sol)
}

func TestTheHostsAnswer(t *testing.T) {
	t.Parallel()
	var (
		agree   bool
		problem error
		shown   string
	)
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Approver = signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
			shown, p.Preview.Intent.Spend[signguard.SOL] = p.String(), 0
			return agree, problem
		})
	})
	to, ctx := guardtest.NewAddress(), t.Context()
	refused(t, second(d.Sign(ctx, d.pay(to, 2*sol), spend(2*sol))), signguard.CodeApprovalDenied)
	if !strings.Contains(shown, "2 SOL to "+to.String()) {
		t.Fatal(shown)
	}
	denied := d.propose(d.payment(to, 2*sol))
	refused(t, second(d.Execute(ctx, denied.ID)), signguard.CodeApprovalDenied)

	agree, problem = true, errors.New("the window was closed")
	p := d.propose(d.payment(to, 2*sol))
	if _, err := d.Execute(ctx, p.ID); !errors.Is(err, problem) {
		t.Fatal(err)
	}
	equal(t, "used", d.used(), 0)
	problem = nil
	refused(t, second(d.Execute(ctx, denied.ID)), signguard.CodeApprovalDenied)
	equal(t, "approver", must(d.Execute(ctx, p.ID)).Approver, "host")
	noError(t, second(d.Sign(ctx, d.pay(to, 3*sol), spend(3*sol))))
	equal(t, "used", d.used(), 5*sol+2*fee)
}

func TestAProposalExecutesOnce(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, floors := range []signguard.FloorMode{signguard.FloorsOff, signguard.FloorsRequired} {
		d, to := newDesk(t, chain, func(c *signguard.Config) { c.Policy.Floors = floors }), guardtest.NewAddress()
		p := d.propose(d.relayed(to, sol))
		equal(t, "paid by proposing", chain.Balance(to), 0)
		var landed atomic.Int32
		together(8, func(int) {
			receipt, err := d.Execute(t.Context(), p.ID)
			if refusal, _ := errors.AsType[*signguard.Refusal](err); err == nil && receipt.Status == signguard.StatusLanded {
				landed.Add(1)
			} else if !refusal.Has(signguard.CodeProposalInvalid) {
				t.Error(receipt, err)
			}
		})
		equal(t, "executions", landed.Load(), 1)
		equal(t, "paid", chain.Balance(to), sol)
		equal(t, "status", must(d.Status(t.Context(), p.ID)).Status, signguard.StatusLanded)
	}
}

func TestWhatAProposalBinds(t *testing.T) {
	t.Parallel()
	agent := signguard.Identity{Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true}
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Policy.Identities = map[string]signguard.Identity{"a": agent, "b": agent} })
	to, ctx, asA := guardtest.NewAddress(), t.Context(), signguard.As("a")
	r := d.payment(to, sol)
	r.Identity, r.Tool, r.Arguments = "a", "pay", json.RawMessage(`{"amount":"1","n":9007199254740993}`)
	p, original := d.propose(r), d.config
	invalid := func(options ...signguard.Option) {
		t.Helper()
		refused(t, second(d.Execute(ctx, p.ID, options...)), signguard.CodeProposalInvalid)
	}
	invalid()
	invalid(signguard.As("b"))
	refused(t, second(d.Status(ctx, p.ID, signguard.As("b"))), signguard.CodeProposalInvalid)
	invalid(asA, signguard.ForCall("other", r.Arguments))
	invalid(asA, signguard.ForCall("pay", json.RawMessage(`{"amount":"1","n":9007199254740992}`)))
	d.config.Signer = d.chain.NewWallet(sol)
	d.restart()
	invalid(asA)

	d.config = original
	d.restart()
	noError(t, second(d.Execute(ctx, p.ID, asA, signguard.ForCall("pay", json.RawMessage(`{ "n": 9007199254740993, "amount": "1" }`)))))

	r.Transactions[0] = d.pay(to, sol)
	p = d.propose(r)
	d.clock.skip(5*time.Minute + time.Second)
	invalid(asA)
	p = d.propose(r)
	d.config.Policy.DurableNonce = true
	d.restart()
	invalid(asA)
	equal(t, "paid", d.chain.Balance(to), sol)
}

func TestExecutingJudgesAgain(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	d, mint := newDesk(t, chain), chain.NewMint(guardtest.MintOptions{})
	vault, friend, thief := guardtest.NewVault(), guardtest.NewAddress(), guardtest.NewAddress()
	chain.MintTo(mint, vault.Address, 1000)
	chain.MintTo(mint, d.Wallet(), 0)
	pay, deliver := guardtest.Transfer(d.Wallet(), friend, 2*sol), vault.Relay(mint.Transfer(vault.Address, d.Wallet(), 100))
	for name, c := range map[string]struct {
		later   solana.Instruction
		receive signguard.Amounts
		want    signguard.Code
	}{
		"a worse price":              {mint.Transfer(d.Wallet(), vault.Address, 11), signguard.Amounts{mint.Address: 90}, signguard.CodeReceiveShort},
		"less than the person saw":   {mint.Transfer(d.Wallet(), vault.Address, 1), nil, signguard.CodeReceiveShort},
		"a recipient they never saw": {guardtest.Transfer(d.Wallet(), thief, sol), nil, signguard.CodeRecipientNotAllowed},
		"slippage within the intent": {mint.Transfer(d.Wallet(), vault.Address, 10), signguard.Amounts{mint.Address: 90}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			trigger := guardtest.NewAddress()
			p := d.propose(signguard.Request{
				Transactions: []*solana.Transaction{d.tx(pay, deliver, guardtest.RelayIf(trigger, c.later))},
				Intent:       signguard.Intent{Spend: lamports(3 * sol), Receive: c.receive},
			})
			chain.Fund(trigger, sol)
			if _, err := d.Execute(t.Context(), p.ID, yes); c.want == "" {
				noError(t, err)
			} else {
				refused(t, err, c.want)
				refused(t, second(d.Execute(t.Context(), p.ID, yes)), signguard.CodeProposalInvalid)
			}
		})
	}
}

func TestSlowApprovals(t *testing.T) {
	t.Parallel()
	d, to, ctx := newDesk(t, guardtest.New(t)), guardtest.NewAddress(), t.Context()
	ours, signOnly := d.payment(to, sol), d.payment(to, sol/2)
	signOnly.SignOnly = true
	first, other := d.propose(ours), d.propose(signOnly)
	d.chain.ExpireBlockhashes()
	if outcome := must(d.Execute(ctx, first.ID)).Outcomes[0]; outcome.Status != signguard.StatusLanded || !outcome.NewBlockhash {
		t.Fatalf("%+v", outcome)
	}
	refused(t, second(d.Execute(ctx, other.ID)), signguard.CodeBlockhashExpired)

	signOnly.Transactions[0] = d.pay(to, sol/2)
	d.chain.Advance(1)
	receipt := d.run(signOnly)
	equal(t, "status", receipt.Status, signguard.StatusSigned)
	equal(t, "message", string(must(receipt.Outcomes[0].Transaction.Message.MarshalBinary())), string(must(signOnly.Transactions[0].Message.MarshalBinary())))
	equal(t, "paid", d.chain.Balance(to), sol)
	noError(t, second(d.chain.Send(receipt.Outcomes[0].Transaction)))
	equal(t, "status", must(d.Status(ctx, receipt.Proposal)).Status, signguard.StatusLanded)
}

func withOperator(key solana.PrivateKey) func(*signguard.Config) {
	return func(c *signguard.Config) {
		c.Policy.Approval = signguard.Approval{By: signguard.ByOperators, Operators: map[string]solana.PublicKey{"ops": key.PublicKey()}}
		c.Policy.Identities = map[string]signguard.Identity{"ops": {Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true}}
	}
}

func TestOperators(t *testing.T) {
	t.Parallel()
	operator, to, ctx := solana.NewWallet().PrivateKey, guardtest.NewAddress(), t.Context()
	d := newDesk(t, guardtest.New(t), withOperator(operator))
	own := d.payment(to, sol)
	own.Identity = "ops"
	p, denied, selfApproved := d.propose(d.payment(to, sol)), d.propose(d.payment(to, sol)), d.propose(own)
	equal(t, "pending", len(must(d.admin.Pending(ctx))), 3)

	noError(t, d.admin.Approve(ctx, p.ID, solana.NewWallet().PrivateKey))
	noError(t, d.admin.Approve(ctx, p.ID, d.key))
	refused(t, second(d.Execute(ctx, p.ID)), signguard.CodeApprovalRequired)
	noError(t, d.admin.Approve(ctx, selfApproved.ID, operator))
	refused(t, second(d.Execute(ctx, selfApproved.ID, signguard.As("ops"))), signguard.CodeApprovalRequired)
	noError(t, d.admin.Approve(ctx, denied.ID, operator))
	noError(t, d.admin.Deny(ctx, denied.ID, "ops"))
	refused(t, second(d.Execute(ctx, denied.ID)), signguard.CodeApprovalDenied)
	equal(t, "paid", d.chain.Balance(to), 0)

	noError(t, d.admin.Approve(ctx, p.ID, operator))
	d.restart()
	equal(t, "approver", must(d.Execute(ctx, p.ID)).Approver, "operator ops")
	equal(t, "paid", d.chain.Balance(to), sol)
	refused(t, d.admin.Approve(ctx, p.ID, operator), signguard.CodeProposalInvalid)

	d.config.Signer = operator
	if _, err := signguard.New(ctx, d.config); err == nil {
		t.Error("the wallet's key was accepted as an operator's")
	}
}

// row reads a row of the ledger, as someone with access to the database could.
func (d *desk) row(key string) (value []byte) {
	noError(d.t, d.config.Ledger.View(d.t.Context(), func(tx signguard.LedgerTx) (err error) { value, err = tx.Get(key); return err }))
	return value
}

func (d *desk) setRow(key string, value []byte) {
	noError(d.t, d.config.Ledger.Update(d.t.Context(), func(tx signguard.LedgerTx) error {
		if value == nil {
			return tx.Delete(key)
		}
		return tx.Put(key, value)
	}))
}

func TestAnApprovalForgedInTheLedgerSignsNothing(t *testing.T) {
	t.Parallel()
	operator, thief, ctx := solana.NewWallet().PrivateKey, guardtest.NewAddress(), t.Context()
	d := newDesk(t, guardtest.New(t), withOperator(operator))
	small := d.propose(d.payment(guardtest.NewAddress(), sol/10))
	noError(t, d.admin.Approve(ctx, small.ID, operator))
	type row = map[string]json.RawMessage
	read := func(id string) (r row) { noError(t, json.Unmarshal(d.row("proposal/"+id), &r)); return r }
	approved := read(small.ID)

	for name, forge := range map[string]func(id string, r row) string{
		"a state":                    func(id string, r row) string { r["approver"] = []byte(`"operator ops"`); return id },
		"another proposal's consent": func(id string, r row) string { r["endorsements"] = approved["endorsements"]; return id },
		"other terms under a consent": func(_ string, r row) string {
			r["endorsements"] = approved["endorsements"]
			return small.ID
		},
		"no need of approval": func(_ string, r row) string {
			r["terms"] = bytes.Replace(r["terms"], []byte(`"approval":"operators"`), []byte(`"approval":"nobody"`), 1)
			return signguard.Digest(r["terms"])
		},
		"a token of the forger's": func(_ string, r row) string {
			r["terms"] = bytes.Replace(r["terms"], []byte(`"approval":"operators"`), []byte(`"approval":"token"`), 1)
			r["terms"] = bytes.Replace(r["terms"], []byte(`"token_digest":""`), []byte(`"token_digest":"`+signguard.Digest([]byte("mine"))+`"`), 1)
			return signguard.Digest(r["terms"])
		},
	} {
		p := d.propose(d.payment(thief, 5*sol))
		r := read(p.ID)
		id := forge(p.ID, r)
		d.setRow("proposal/"+id, must(json.Marshal(r)))
		_, err := d.Execute(ctx, id, yes, signguard.WithToken("mine"))
		if _, ok := errors.AsType[*signguard.Refusal](err); !ok || d.used() > 0 || d.chain.Balance(thief) > 0 {
			t.Fatalf("%s: %v", name, err)
		}
	}
	// One forgery put other terms under this id. Nobody may be shown them as the proposal that was approved.
	refused(t, second(d.Status(ctx, small.ID)), signguard.CodeProposalInvalid)
}

func TestTokens(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Policy.Approval = signguard.Approval{By: signguard.ByToken} })
	to, ctx := guardtest.NewAddress(), t.Context()
	p, other := d.propose(d.payment(to, sol)), d.propose(d.payment(to, 2*sol))
	if bytes.Contains(d.row("proposal/"+p.ID), []byte(p.Token)) || must(d.Status(ctx, p.ID)).Token != "" {
		t.Error("the token is stored")
	}
	for _, wrong := range []string{"", other.Token, p.ID} {
		refused(t, second(d.Execute(ctx, p.ID, signguard.WithToken(wrong))), signguard.CodeApprovalRequired)
	}
	noError(t, second(d.Execute(ctx, p.ID, signguard.WithToken(p.Token))))
	refused(t, second(d.Execute(ctx, p.ID, signguard.WithToken(p.Token))), signguard.CodeProposalInvalid)

	r := d.payment(to, sol)
	r.AskBecause = "a person must see this"
	if p = d.propose(r); p.Approval != signguard.ByHost || p.Token != "" {
		t.Errorf("a token stands in for a person: %+v", p)
	}
	equal(t, "paid", d.chain.Balance(to), sol)
}

func TestBoundSecrets(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, guardtest.New(t)), t.Context()
	const ordinary, label = "tenant-credential-1", "credential of tenant 7"
	headers := map[string]configsafe.Secret{label: configsafe.NewSecret(ordinary)}
	r := signguard.Request{Action: "delete the staging database", Secrets: headers, Arguments: json.RawMessage(`"` + ordinary + `"`)}
	p, lost := d.propose(r), d.propose(r)
	headers[label] = configsafe.NewSecret("root-credential") // while the approval waits

	if text := p.String(); !strings.Contains(text, label) || !strings.Contains(text, r.Action) {
		t.Error(text)
	}
	refused(t, second(d.Execute(ctx, p.ID)), signguard.CodeApprovalRequired)
	receipt := must(d.Execute(ctx, p.ID, yes))
	equal(t, "status", receipt.Status, signguard.StatusApproved)
	equal(t, "credential", receipt.Secrets[label].Reveal(), ordinary)
	refused(t, second(d.Execute(ctx, p.ID, yes)), signguard.CodeProposalInvalid)
	equal(t, "secrets in the status", len(must(d.Status(ctx, p.ID)).Receipt.Secrets), 0)
	if stored := string(d.row("proposal/"+lost.ID)) + string(must(json.Marshal(d.records()))); strings.Contains(stored, ordinary) {
		t.Error("the secret is in the ledger")
	}

	d.restart()
	refused(t, second(d.Execute(ctx, lost.ID, yes)), signguard.CodeProposalInvalid)
}

func TestPendingProposalsAreLimitedPerIdentity(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Approval.MaxPending, c.Policy.Identities = 2, map[string]signguard.Identity{"a": {}}
	})
	action := signguard.Request{Action: "act"}
	d.propose(action)
	d.propose(action)
	refused(t, second(d.Propose(t.Context(), action)), signguard.CodeTooManyPending)
	d.propose(signguard.Request{Action: "act", Identity: "a"})
	d.clock.skip(6 * time.Minute)
	d.propose(action)
}

func TestADryRunLeavesNothingToExecute(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	r := d.payment(guardtest.NewAddress(), sol)
	r.DryRun = true
	p := d.propose(r)
	equal(t, "previewed", p.Preview.Effects[0].Change(signguard.SOL).Out, sol)
	refused(t, second(d.Execute(t.Context(), p.ID)), signguard.CodeProposalInvalid)
	equal(t, "pending", len(must(d.admin.Pending(t.Context()))), 0)
}

func TestIdentities(t *testing.T) {
	t.Parallel()
	friend, onlySOL := guardtest.NewAddress(), []solana.PublicKey{signguard.SOL}
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Identities = map[string]signguard.Identity{
			"reader": {AnyRecipient: true},
			"payer":  {Assets: onlySOL, Recipients: []solana.PublicKey{friend}, Budgets: []signguard.Budget{{Asset: signguard.SOL, Max: sol + fee, Window: time.Hour}}},
			"trader": {Assets: onlySOL, AnyRecipient: true},
		}
	})
	as := func(identity string, to solana.PublicKey) signguard.Request {
		r := d.payment(to, sol)
		r.Identity = identity
		return r
	}
	refused(t, second(d.Propose(t.Context(), as("nobody", friend))), signguard.CodeIdentityNotAllowed)
	refused(t, second(d.Propose(t.Context(), as("reader", friend))), signguard.CodeIdentityNotAllowed)
	refused(t, second(d.Propose(t.Context(), as("payer", guardtest.NewAddress()))), signguard.CodeRecipientNotAllowed)
	d.run(as("trader", friend))
	d.run(as("payer", friend))
	refused(t, second(d.Propose(t.Context(), as("payer", friend))), signguard.CodeBudgetExceeded)
	d.run(as("trader", friend))
	equal(t, "the wallet's budget", d.used(), 3*(sol+fee))
}
