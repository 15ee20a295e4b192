package signguard_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// as returns the context of a request that an identity makes.
func as(t testing.TB, identity string) context.Context {
	return caller.With(t.Context(), caller.Caller{Identity: identity, Gate: caller.Of(t.Context()).Gate})
}

func (d *desk) submit(r signguard.Request) *signguard.Proposal {
	d.t.Helper()
	p, err := d.Submit(d.t.Context(), r)
	noError(d.t, err)
	return p
}

func undeclared(txs ...*solana.Transaction) signguard.Request {
	return signguard.Request{Transactions: txs, Intent: signguard.Intent{FromSimulation: true}}
}

func TestSubmitGoesAsFarAsItMay(t *testing.T) {
	t.Parallel()
	operator, to := solana.NewWallet().PrivateKey, guardtest.NewAddress()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Approval.Operators = map[string]solana.PublicKey{"ops": operator.PublicKey()}
	})
	signOnly := d.payment(to, sol)
	signOnly.SignOnly = true
	signed := d.submit(signOnly)
	equal(t, "the id of what needs nobody", signed.ID, "")
	must(d.chain.Send(signed.Receipt.Outcomes[0].Transaction))

	large := d.payment(to, 2*sol)
	large.IdempotencyKey = "rent"
	waiting := d.submit(large)
	equal(t, "status", waiting.Status, signguard.StatusPending)
	equal(t, "a retry's id", d.submit(large).ID, waiting.ID)
	noError(t, d.admin.Approve(t.Context(), waiting.ID, operator))
	together(4, func(int) {
		if p, err := d.Submit(t.Context(), large); err != nil || p.Receipt == nil {
			t.Errorf("a racing retry got %v, %v", p, err)
		}
	})
	equal(t, "paid", d.chain.Balance(to), 3*sol)
}

func TestARenewedRequestCollectsItsApprovalOnce(t *testing.T) {
	t.Parallel()
	operator, to := solana.NewWallet().PrivateKey, guardtest.NewAddress()
	d := newDesk(t, guardtest.New(t), withOperator(operator))
	again := func(n uint64) signguard.Request {
		d.chain.ExpireBlockhashes()
		r := undeclared(d.pay(to, n))
		r.SignOnly, r.Renewable = true, true
		return r
	}
	first := d.submit(again(sol))
	equal(t, "the same on a newer blockhash", d.submit(again(sol)).ID, first.ID)
	noError(t, d.admin.Approve(t.Context(), first.ID, operator))
	equal(t, "another amount", d.submit(again(sol+1)).Status, signguard.StatusPending)

	renewed := again(sol)
	outcome := d.submit(renewed).Receipt.Outcomes[0]
	equal(t, "the receipt says so", outcome.NewBlockhash, true)
	equal(t, "the blockhash", outcome.Transaction.Message.RecentBlockhash, renewed.Transactions[0].Message.RecentBlockhash)
	must(d.chain.Send(outcome.Transaction))
	if next := d.submit(again(sol)); next.Status != signguard.StatusPending || next.ID == first.ID {
		t.Errorf("the approval was collected twice: %+v", next)
	}

	keyed := func(n uint64) signguard.Request {
		r := through("sign", again(n))
		r.IdempotencyKey = "same arguments, other bytes"
		return r
	}
	noError(t, d.admin.Approve(t.Context(), d.submit(keyed(sol)).ID, operator))
	refused(t, second(d.Submit(t.Context(), keyed(sol-1))), signguard.CodeProposalInvalid)
}

func TestAnIntentFromTheSimulation(t *testing.T) {
	t.Parallel()
	chain, thief, ctx := guardtest.New(t), guardtest.NewAddress(), t.Context()
	token, nft := chain.NewMint(guardtest.MintOptions{Decimals: 6}), chain.NewMint(guardtest.MintOptions{})
	d := newDesk(t, chain, withFloors, func(c *signguard.Config) { c.Policy.MaxSpend[nft.Address] = 1 })
	pool := chain.NewPool(guardtest.WrappedSOL, 100*sol, token, 1e9)
	for _, m := range []guardtest.Mint{token, nft} {
		chain.MintTo(m, d.Wallet(), 1)
		chain.MintTo(m, thief, 0)
	}
	swap := func() *solana.Transaction { return d.tx(pool.Swap(d.Wallet(), guardtest.WrappedSOL, sol, 1000)...) }
	done := d.submit(undeclared(swap()))
	equal(t, "status", done.Status, signguard.StatusLanded)
	equal(t, "spend", done.Preview.Intent.Spend[signguard.SOL], sol)
	equal(t, "receive", done.Preview.Intent.Receive[token.Address], 990)
	equal(t, "floors", done.Receipt.Outcomes[0].Floors, true)

	for code, tx := range map[signguard.Code]*solana.Transaction{
		signguard.CodeCapExceeded:   d.pay(thief, 6*sol),
		signguard.CodeControlChange: d.tx(token.Approve(d.Wallet(), thief, 1)),
		signguard.CodeSpendExceeded: d.tx(nft.Transfer(d.Wallet(), thief, 1)),
	} {
		refused(t, second(d.Submit(ctx, undeclared(tx))), code)
	}
	batch := d.propose(undeclared(swap(), d.pay(thief, sol)))
	equal(t, "a batch's spend", batch.Preview.Intent.Spend[signguard.SOL], 2*sol)

	both := undeclared(swap())
	both.Intent.Spend = lamports(1)
	equal(t, "declared too", errors.Is(second(d.Submit(ctx, both)), signguard.ErrBadInput), true)
}

func TestOnlyListedLoginsAreSigned(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Identities = map[string]signguard.Identity{
			"ann": {SignInDomains: []string{"app.example"}, Templates: []string{"Welcome back, {nonce}"}}, "bob": {},
		}
	})
	signIn := "app.example wants you to sign in with your Solana account:\n" + d.Wallet().String()
	for _, text := range []string{signIn, "Welcome back, 123"} {
		signature, err := d.SignListedMessage(as(t, "ann"), []byte(text))
		noError(t, err)
		equal(t, "valid", d.Wallet().Verify([]byte(text), signature), true)
		for _, other := range []string{"bob", ""} {
			refused(t, second(d.SignListedMessage(as(t, other), []byte(text))), signguard.CodeMessageMismatch)
		}
	}
	elsewhere := strings.Replace(signIn, "app.", "evil.", 1)
	refused(t, second(d.SignListedMessage(as(t, "ann"), []byte(elsewhere))), signguard.CodeMessageMismatch)
	message := must(d.pay(guardtest.NewAddress(), sol).Message.MarshalBinary())
	refused(t, second(d.SignListedMessage(as(t, "ann"), message)), signguard.CodeMessageIsTransaction)
}

func TestANewPolicyStopsWhatWasBeingAsked(t *testing.T) {
	t.Parallel()
	var d *desk
	stricter := func(ctx context.Context, _ *signguard.Proposal) (bool, error) {
		p := d.Policy()
		p.MaxSpend = lamports(sol)
		return true, d.SetPolicy(ctx, p)
	}
	d = newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Approver = signguard.ApproverFunc(stricter) })
	first, waiting := d.PolicyDigest(), d.propose(d.payment(guardtest.NewAddress(), 2*sol))
	refused(t, second(d.Sign(t.Context(), d.pay(guardtest.NewAddress(), 2*sol), spend(2*sol))), signguard.CodeProposalInvalid)
	equal(t, "the earlier proposal", must(d.Status(t.Context(), waiting.ID)).Status, signguard.StatusRefused)
	equal(t, "within the first policy", must(d.IsWithin(t.Context(), first)), true)

	stricterOne := d.PolicyDigest()
	noError(t, d.SetPolicy(t.Context(), d.config.Policy))
	equal(t, "within the stricter one", must(d.IsWithin(t.Context(), stricterOne)), false)
	noError(t, d.config.Ledger.Update(t.Context(), func(tx signguard.LedgerTx) error {
		return tx.Put("policy/"+stricterOne, must(tx.Get("policy/"+first)))
	}))
	equal(t, "within a forged one", must(d.IsWithin(t.Context(), stricterOne)), false)
}
