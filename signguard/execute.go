package signguard

import (
	"context"
	"errors"
	"time"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
)

// Execute gets a proposal's approval, simulates and judges it again, signs it,
// and unless it is sign-only sends it until it lands or expires. It waits up to 90 seconds
// for that. If ctx ends first, the guard goes on sending.
//
// An error means that no signature left the guard. After a refusal the proposal is void, unless it only lacks its
// approval. After any other error it can be executed again: call [Guard.Cancel] before you tell anyone that it won't be
// paid. Otherwise the receipt says what is known; if that is [StatusUnknown], ask [Guard.Status] later, and don't pay
// again.
func (g *Guard) Execute(ctx context.Context, id string, opts ...Option) (*Receipt, error) {
	return g.executeAs(ctx, id, g.options(ctx, opts))
}

func (g *Guard) executeAs(ctx context.Context, id string, o options) (*Receipt, error) {
	c := g.newCall()
	row, frozen, err := g.journal.Load(ctx, id, o.asker, c.policy)
	if err != nil {
		failure := &Record{Wallet: g.scope, Identity: g.journal.Clean(o.asker.Identity, 64)}
		failure.Proposal = g.journal.Clean(id, 64)
		return nil, g.recordFailure(ctx, failure, err)
	}
	c.entry = row.Terms.Record("", id)
	var receipt *Receipt
	err = frozen // nobody is asked in vain
	if err == nil {
		receipt, err = g.execute(ctx, c, row, o)
	}
	refusal := refuse.In(err)
	if err != nil && (refusal == nil || refusal.Has(CodeApprovalRequired)) {
		return nil, g.recordFailure(ctx, c.failure(), err)
	}
	g.held.drop(id)
	if refusal != nil {
		return nil, g.journal.Void(ctx, id, c.policy, c.failure(), refusal)
	}
	receipt.Secrets = c.secrets
	return receipt, nil
}

// execute takes a pending proposal through the pipeline. Nothing that the row says is taken on trust: the policy in
// force decides who must approve, and the transactions are simulated again. An error means that nothing was signed,
// even with a receipt beside it.
func (g *Guard) execute(ctx context.Context, c *call, row *rows.Proposal, o options) (*Receipt, error) {
	order, err := g.orderFromTerms(ctx, c, row)
	if err != nil {
		return nil, err
	}
	if caller.Of(ctx).Probe {
		return nil, errProbe()
	}
	order, err = c.approve(ctx, order, stage.Answers{Endorsements: row.Endorsements, Token: o.token}, o.approver)
	if err != nil {
		return nil, err
	}
	if row.Terms.Action != "" {
		return journal.NewReceipt(row.ID, order.Approver(), 0, nil, ""), g.journal.UseApproval(ctx, order)
	}
	if o.onLatest && row.Terms.Renewal != "" && row.Terms.Approval != ByNobody {
		o.renewed, err = g.onLatestBlockhash(ctx, row.Terms.Transactions)
		if err != nil {
			return nil, err
		}
	}
	order, err = renew(c, order, o.renewed)
	if err != nil {
		return nil, err
	}
	signed, err := g.sign(ctx, c, order)
	if unapproved, ok := errors.AsType[*stage.Unapproved](err); ok {
		return nil, errVoid("the proposal needs more approval than when it was made: " + unapproved.Reason)
	}
	if err != nil {
		return nil, err
	}
	attempts, stopped := g.follow(ctx, c, signed, o.progress)
	if stopped != "" {
		g.journal.StopSequence(ctx, row.ID, stopped)
	}
	return journal.NewReceipt(row.ID, order.Approver(), len(row.Terms.Transactions), attempts, stopped), nil
}

// stepCostTimeout is longer than the usual wait for a transaction's cost, since a sequence's next step depends on it.
const stepCostTimeout = 10 * time.Second

// follow sends what is signed, and signs each further step of a sequence once the one before has landed.
// A signature exists by now, so a failure is no error: stopped says why the sequence ended early.
func (g *Guard) follow(
	ctx context.Context, c *call, signed journal.Signed, progress func(Outcome),
) (attempts []*rows.Attempt, stopped string) {
	terms := signed.Consent().Given().Order().Terms()
	if terms.SignOnly {
		return signed.Attempts(), ""
	}
	for {
		attempts = append(attempts, g.settler.Deliver(ctx, signed, progress)...)
		if len(attempts) == len(terms.Transactions) {
			return attempts, ""
		}
		latest := attempts[len(attempts)-1]
		if latest.Status != StatusLanded {
			return attempts, "an earlier transaction didn't land"
		}
		g.settler.AwaitCost(ctx, latest, stepCostTimeout)
		next, err := g.sign(ctx, c, signed.Consent().Rest(latest))
		if err != nil {
			return attempts, safetext.Escape(g.recordFailure(ctx, c.failure(), err).Error(), 1024)
		}
		signed = next
	}
}

// Cancel ends a proposal, so that it can never be executed. It returns a [*Refusal] if it has been executed already.
// It is tried even if ctx has ended.
func (g *Guard) Cancel(ctx context.Context, id string, opts ...Option) error {
	err := g.journal.Cancel(ctx, id, g.options(ctx, opts).asker, g.policy())
	if err == nil {
		g.held.drop(id)
	}
	return g.redactor.Error(err)
}

// Status returns a proposal as it stands, with its receipt if it was executed. The first 8 characters of its id
// will do. It asks the chain about transactions whose outcome is not yet known.
func (g *Guard) Status(ctx context.Context, id string, opts ...Option) (*Proposal, error) {
	asker := g.options(ctx, opts).asker
	proposal, attempts, err := g.journal.Status(ctx, id, asker, g.policy())
	if err == nil && g.settler != nil {
		changed, problem := g.settler.LookAtAll(ctx, attempts)
		g.journal.Warn(ctx, "settle a proposal", problem)
		if changed {
			proposal, _, err = g.journal.Status(ctx, id, asker, g.policy())
		}
	}
	if err != nil {
		return nil, g.redactor.Error(err)
	}
	return proposal, nil
}

// Settle asks the chain about every signed transaction whose cost is not yet known,
// and brings the budgets in line. A reservation is released only on proof that its
// transaction can't land. Soon after a transaction expires one reply proves that; later it takes
// a request for each of some 150 blocks. What a guard was sending when it stopped is sent again,
// if it can still land. Call it at start, and every ten seconds or so.
func (g *Guard) Settle(ctx context.Context) error {
	if g.settler == nil {
		return errNoRPC
	}
	g.watchForApprovals()
	return g.redactor.Error(g.settler.All(ctx))
}
