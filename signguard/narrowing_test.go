package signguard_test

import (
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func through(tool string, r signguard.Request) signguard.Request {
	r.Tool = tool
	return r
}

func hourly(n uint64) []signguard.Budget {
	return []signguard.Budget{{Asset: signguard.SOL, Max: n, Window: time.Hour}}
}

func TestAToolsRulesOnlyNarrow(t *testing.T) {
	t.Parallel()
	friend, stranger, ctx := guardtest.NewAddress(), guardtest.NewAddress(), t.Context()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Tools = map[string]signguard.Narrowing{
			"swap": {MaxSpend: lamports(9 * sol), Unattended: lamports(9 * sol), Floors: signguard.FloorsRequired},
			"pay":  {To: []solana.PublicKey{friend}, Programs: []signguard.Program{}, Budgets: hourly(sol)},
			"*":    {Unattended: signguard.Amounts{}},
		}
	})
	who := func(tool string, r signguard.Request) signguard.ApprovalMethod {
		return d.propose(through(tool, r)).Approval
	}
	equal(t, "a swap", who("swap", d.relayed(stranger, sol)), signguard.ByNobody)
	equal(t, "a friend", who("pay", d.payment(friend, sol/2)), signguard.ByNobody)
	equal(t, "a stranger", who("pay", d.payment(stranger, sol/2)), signguard.ByHost)
	equal(t, "any other tool", who("new", d.payment(friend, sol/2)), signguard.ByHost)
	equal(t, "above the wallet's threshold", who("swap", d.payment(friend, 2*sol)), signguard.ByHost)
	refused(t, second(d.Propose(ctx, through("swap", d.payment(friend, 6*sol)))), signguard.CodeCapExceeded)
	refused(t, second(d.Propose(ctx, through("pay", d.relayed(friend, sol/2)))), signguard.CodeProgramNotAllowed)
	equal(t, "the tool's floors", d.run(through("swap", d.relayed(stranger, sol))).Outcomes[0].Floors, true)

	d.run(through("pay", d.payment(friend, sol/2)))
	refused(t, second(d.Propose(ctx, through("pay", d.payment(friend, sol/2)))), signguard.CodeBudgetExceeded)
	plainHandler := caller.With(ctx, caller.Caller{Tool: "pay", Gate: caller.Of(ctx).Gate})
	refused(t, second(d.Sign(plainHandler, d.pay(friend, sol/2), spend(sol/2))), signguard.CodeBudgetExceeded)
}

func TestEachOriginHasItsOwnLimits(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.X402Origins = []string{"https://A.example:443/", "https://b.example"}
		c.Policy.Origins = map[string]signguard.Narrowing{"*": {MaxSpend: lamports(sol / 2), Budgets: hourly(sol)}}
	})
	pay := func(origin string, n uint64) error {
		r := d.payment(guardtest.NewAddress(), n)
		r.Origin = origin
		return second(d.Submit(t.Context(), r))
	}
	refused(t, pay("https://c.example", sol/10), signguard.CodeOriginNotAllowed)
	refused(t, pay("https://a.example", sol), signguard.CodeCapExceeded)
	noError(t, pay("https://a.example", sol/2))
	refused(t, pay("https://a.example", sol/2), signguard.CodeBudgetExceeded)
	noError(t, pay("https://b.example", sol/2))
}

func TestOneIdentityCanBeFrozenOrExpire(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		grant := signguard.Identity{
			Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true, Templates: []string{"Welcome back, {nonce}"},
		}
		c.Policy.Identities = map[string]signguard.Identity{"bob": grant}
		grant.Expires = time.Now().Add(time.Minute)
		c.Policy.Identities["ann"] = grant
	})
	payment := func(identity string) signguard.Request {
		r := d.payment(guardtest.NewAddress(), sol/10)
		r.Identity = identity
		return r
	}
	isStopped := func(earlier *signguard.Proposal, code signguard.Code) {
		t.Helper()
		refused(t, second(d.Submit(ctx, payment("ann"))), code)
		refused(t, second(d.Execute(ctx, earlier.ID, signguard.As("ann"))), code)
		refused(t, second(d.SignListedMessage(as(t, "ann"), []byte("Welcome back, 123"))), code)
		equal(t, "another identity", d.run(payment("bob")).Status, signguard.StatusLanded)
	}
	earlier := d.propose(payment("ann"))
	noError(t, d.admin.FreezeIdentity(ctx, "ann", "ops", "odd payments"))
	noError(t, d.admin.Unfreeze(ctx, "ops"))
	isStopped(earlier, signguard.CodeFrozen)
	noError(t, d.admin.Check(ctx))

	noError(t, d.admin.UnfreezeIdentity(ctx, "ann", "ops"))
	earlier = d.propose(payment("ann"))
	d.clock.skip(time.Minute)
	isStopped(earlier, signguard.CodeIdentityNotAllowed)
}
