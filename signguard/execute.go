package signguard

import (
	"context"
	"crypto/subtle"
	"errors"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/safetext"
)

// lookup returns the caller's own proposal.
func (g *Guard) lookup(p *page, id string, o options) (*proposalRow, error) {
	row := p.proposal(id)
	if row == nil || row.terms.Wallet != g.scope || row.terms.Identity != o.identity {
		return nil, errNoProposal()
	}
	if o.call != nil {
		if call, err := callDigest(*o.call); err != nil || call != row.terms.Call {
			return nil, refuse(CodeProposalInvalid, "the proposal was made for other arguments; propose these ones")
		}
	}
	return row, nil
}

// Execute gets a proposal's approval, simulates and judges it again, signs it,
// and unless it is sign-only sends it until it lands or expires, for up to 90 seconds.
//
// An error means that no signature left the guard. After a refusal the proposal is
// void, unless it only lacks its approval. Otherwise the receipt says what is known;
// if that is [StatusUnknown], ask [Guard.Status] later, and don't pay again.
func (g *Guard) Execute(ctx context.Context, id string, opts ...Option) (*Receipt, error) {
	o := g.options(ctx, opts)
	j := &job{id: g.clean(id, 64), terms: terms{Wallet: g.scope, Identity: g.clean(o.identity, 64)}}
	var (
		row    *proposalRow
		frozen error
	)
	err := g.view(ctx, func(p *page) (err error) {
		frozen = p.checkFreeze()
		if _, err = g.lookup(p, id, o); err == nil {
			row, err = p.pending(id)
		}
		return err
	})
	if err != nil {
		return nil, g.failed(ctx, j.record(""), err, nil)
	}
	j.terms = row.terms
	var receipt *Receipt
	err = frozen // nobody is asked in vain
	if err == nil {
		receipt, err = g.execute(ctx, j, row.Endorsements, o)
	}
	if err == nil {
		g.held.drop(id)
		receipt.Secrets = j.bound
		return receipt, nil
	}

	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || refusal.Has(CodeApprovalRequired) {
		return nil, g.failed(ctx, j.record(""), err, nil)
	}
	g.held.drop(id)
	var overtaken error
	err = g.failed(ctx, j.record(""), refusal, func(p *page) {
		if row, overtaken = p.pending(id); refusal.Has(CodeApprovalDenied) && row != nil {
			p.end(row, StatusDenied)
		} else if row != nil {
			p.end(row, StatusRefused)
		}
	})
	if overtaken != nil { // as by another caller, whose payment may be why this one failed
		return nil, overtaken
	}
	return nil, err
}

func (g *Guard) execute(ctx context.Context, j *job, endorsements []endorsement, o options) (*Receipt, error) {
	if err := g.revive(j); err != nil {
		return nil, err
	}
	c := caller.Of(ctx)
	if c.Probe {
		return nil, errProbe()
	}
	if j.AskBecause == "" && j.Action == "" {
		j.AskBecause = c.Gate(ctx)
	}
	switch operator := j.endorser(endorsements); {
	case operator != "":
		j.approve(ByOperators, operator)
	case j.Approval == ByNobody: // checkApproval doesn't take the proposal's word for that
	case j.method() == ByToken && subtle.ConstantTimeCompare([]byte(digest([]byte(o.token))), []byte(j.TokenDigest)) == 1:
		j.approve(ByToken, string(ByToken))
	default:
		if err := g.askHost(ctx, j, o.approver); err != nil {
			return nil, err
		}
	}
	receipt, err := g.perform(ctx, j, o)
	if lacking, ok := errors.AsType[*need](err); ok {
		return nil, refuse(CodeProposalInvalid, "the proposal needs more approval than when it was made, since %s; propose it again", lacking.reason)
	}
	return receipt, err
}

// revive makes a job of stored terms.
func (g *Guard) revive(j *job) error {
	secrets, held := g.held.get(j.id)
	switch {
	case j.Policy != g.digest:
		return refuse(CodeProposalInvalid, "the policy has changed since the proposal was made; propose it again")
	case j.Holds && !held:
		return refuse(CodeProposalInvalid, "the secrets that the proposal is bound to are gone, as after a restart, so its approval is void; propose it again")
	case j.Expires.Sub(g.now()) > g.policy.Approval.Lifetime+clockSkew:
		return refuse(CodeProposalInvalid, "the proposal lasts longer than policy allows, so it was altered or a clock is wrong; propose it again")
	}
	j.coSigners, j.bound = secrets.coSigners, secrets.bound
	return g.admit(j, j.Identity)
}

// clockSkew is how far apart the clocks of replicas may be.
const clockSkew = 5 * time.Minute

func (g *Guard) perform(ctx context.Context, j *job, o options) (*Receipt, error) {
	if len(j.txs) == 0 {
		return g.release(ctx, j)
	}
	var (
		done    []*attempt
		stopped string
		minSlot uint64
		had     = j.whole()
		size    = len(j.txs)
	)
	if j.Sequential {
		size = 1
	}
	for len(done) < len(j.txs) && stopped == "" {
		attempts, legs, err := g.step(ctx, j, len(done), len(done)+size, had, minSlot)
		if err != nil && done == nil {
			return nil, err
		}
		if err != nil {
			stopped = safetext.Escape(g.failed(ctx, j.record(""), err, nil).Error(), 1024)
			break
		}
		if done = append(done, attempts...); !j.SignOnly {
			g.deliver(ctx, attempts, o.progress)
		}
		if a := attempts[0]; j.Sequential && a.Status != StatusLanded {
			stopped = "an earlier transaction didn't land"
		} else if j.Sequential && len(done) < len(j.txs) {
			g.awaitCost(ctx, a, stepCostTimeout)
			had, minSlot = legs[0].leftAfter(a), a.Slot
		}
	}
	if len(done) < len(j.txs) {
		g.stop(ctx, j.id, stopped)
	}
	return newReceipt(j.id, j.approver, len(j.txs), done, stopped), nil
}

// leftAfter is left, less whatever more really left than the simulation showed.
func (l *leg) leftAfter(a *attempt) purse {
	p := l.left()
	for asset, n := range a.Charged {
		n = amount.Sub(n, a.Granted[asset])
		if asset == SOL {
			n = amount.Sub(n, l.overhead)
		}
		p.spend[asset] = min(p.spend[asset], amount.Sub(l.had.spend[asset], n))
	}
	return p
}

// stop notes why a sequence ended early.
func (g *Guard) stop(ctx context.Context, id, why string) {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	g.warn(ctx, "record the end of a sequence", g.update(ctx, func(p *page) error {
		if row := p.proposal(id); row != nil {
			row.Stopped, row.BusyUntil = why, time.Time{}
			p.Put(proposalKey(id), row)
		}
		return nil
	}))
}

// release uses up the approval of an action.
func (g *Guard) release(ctx context.Context, j *job) (*Receipt, error) {
	if j.approver == "" {
		return nil, errNoProposal()
	}
	err := g.update(ctx, func(p *page) error {
		p.record(j.record(EventApproved))
		if err := p.checkFreeze(); err != nil {
			return err
		}
		_, err := p.claim(j, 0, nil)
		return err
	})
	return newReceipt(j.id, j.approver, 0, nil, ""), err
}

// Status returns a proposal as it stands, with its receipt if it was executed.
// It asks the chain about transactions whose outcome is not yet known.
func (g *Guard) Status(ctx context.Context, id string, opts ...Option) (proposal *Proposal, err error) {
	var open []*attempt
	read := func(p *page) error {
		row, err := g.lookup(p, id, g.options(ctx, opts))
		if err == nil {
			proposal, open = p.describe(row), p.attempts(row)
		}
		return err
	}
	if err = g.view(ctx, read); err == nil && g.node != nil {
		changed, lookErr := g.lookAtAll(ctx, open)
		if g.warn(ctx, "settle a proposal", lookErr); changed > 0 {
			err = g.view(ctx, read)
		}
	}
	if err != nil {
		return nil, g.redactor.Error(err)
	}
	return proposal, nil
}
