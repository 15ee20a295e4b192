package signguard

import (
	"context"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
)

// reserve does in one atomic, durable step all that must precede a signature: it
// checks the freeze and the approval, uses up the proposal, charges the budgets and writes the record.
func (g *Guard) reserve(ctx context.Context, j *job, legs []*leg, turn string) (attempts []*attempt, passes []cleared, err error) {
	record, costs := j.record(EventReserved), charges(legs)
	for n, charge := range costs {
		a := g.newAttempt(j, legs[n], sum(charge, legs[n].granted()))
		a.Promise = newPromise(legs[n], legs[len(legs)-1], charge)
		attempts, passes = append(attempts, a), append(passes, cleared{legs[n].tx.MessageBytes(), legs[n].tx})
		record.Messages = append(record.Messages, a.ID)
		record.Amounts = sum(record.Amounts, a.Charged)
	}
	err = g.update(ctx, func(p *page) error {
		if err := p.checkFreeze(); err != nil {
			return err
		}
		until, err := p.claim(j, legs[0].index, record.Messages)
		if err != nil {
			return err
		}
		if err := g.checkBudgets(p, j, legs); err != nil {
			return err
		}
		if err := j.checkApproval(legs, p.standing(j, legs)); err != nil {
			return err
		}
		for n, a := range attempts {
			if p.Get(attemptKey(a.ID), new(attempt)) {
				return errDuplicate()
			}
			if a.Time, a.Until = p.Now, until; a.Floors {
				if err := p.tieTurn(a, turn); err != nil {
					return err
				}
			}
			if err := p.checkSweeps(a, legs[n].e); err != nil {
				return err
			}
			if len(a.Buys) > 0 {
				a.Price = p.priceOf(j, legs[n].had.spend)
			}
			p.charge(a, nil, a.Charged)
			p.countSignature(a, 0, 1)
			p.Keep(attemptKey(a.ID), a, a.Until)
			p.Keep(a.openKey(), 0, a.Until)
		}
		p.record(record)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return attempts, passes, nil
}

// charges returns the most that can leave through each leg: what its simulation shows or can turn into,
// and for the last one also all that the intent would still allow.
func charges(legs []*leg) []Amounts {
	list := make([]Amounts, len(legs))
	for n, l := range legs {
		spend := l.spent
		if n == len(legs)-1 {
			spend = l.had.spend
		}
		most := positive(spend)
		for asset, risk := range positive(l.risk) {
			most[asset] = max(most[asset], risk)
		}
		list[n] = sum(most, Amounts{SOL: amount.Add(l.overhead, l.rentAtRisk)})
	}
	return list
}

func (g *Guard) newAttempt(j *job, l *leg, charge Amounts) *attempt {
	a := &attempt{
		ID: digest(l.tx.MessageBytes()), Wallet: g.scope, Identity: j.Identity, Proposal: j.id, Charged: charge, Unseen: Amounts{},
		WalletIndex: slices.Index(l.tx.Signers(), g.Wallet()), LocalKey: g.signer.local, Nonce: l.tx.UsesNonce(),
		Simulated: l.e.Slot, LastValid: l.lastValid, Floors: l.floored, NewBlockhash: l.refreshed, SignOnly: j.SignOnly, Status: StatusUnknown,
	}
	if a.OneID = a.WalletIndex == 0; j.id != "" {
		a.Bounds = l.bounds
	}
	a.Granted = l.granted()
	for _, h := range l.e.Holdings {
		if !h.Mint.IsZero() && !h.Gone {
			a.TokenAccounts = append(a.TokenAccounts, slices.Index(l.e.Accounts, h.Account))
		}
	}
	pays := false
	for _, c := range l.e.Changes {
		if pays = pays || c.Out > 0; c.Drawn > 0 || c.Shared > 0 {
			a.Unseen[c.Asset] = amount.Add(c.Drawn, c.Shared)
		}
	}
	for _, asset := range charge.assets() {
		if g.policy.bought(asset) && charge[asset] > a.Granted[asset] {
			a.Sells = append(a.Sells, asset)
		}
	}
	for _, asset := range j.intent.Receive.assets() {
		if pays && g.policy.bought(asset) {
			a.Buys = append(a.Buys, asset)
		}
	}
	return a
}

// sequenceLease is how long after one step of a sequence the next may be signed.
const sequenceLease = 5 * time.Minute

// claim uses up the job's proposal, if it has one, for the messages that start
// at index first. It returns how long their attempts are kept.
func (p *page) claim(j *job, first int, messages []string) (until time.Time, err error) {
	if j.id == "" {
		return p.Now.Add(p.keeper.retention(false)), nil
	}
	var row *proposalRow
	if first == 0 {
		if row, err = p.pending(j.id); err != nil {
			return until, err
		}
		p.Forget(row.terms.pendingKey(j.id), row.terms.Expires)
	} else if row = p.proposal(j.id); row == nil || len(row.Attempts) != first || p.Now.After(row.BusyUntil) {
		return until, refuse(CodeProposalInvalid, "the sequence took too long; propose the rest again")
	}
	row.Executed, row.Approver, row.Attempts, row.BusyUntil = true, j.approver, append(row.Attempts, messages...), p.Now.Add(sequenceLease)
	p.Put(proposalKey(j.id), row)
	return row.Until, nil
}

const custodyFailed = "the guard sent nothing, but the custody service that failed had seen the transaction, so it counts as spent"

// unsigned deals with an attempt for which the signer failed. If no signature can be abroad, all is as before
// its reservation, and its proposal can be executed again.
func (p *page) unsigned(id string) {
	var a attempt
	if !p.Get(attemptKey(id), &a) || a.Settled {
		return
	}
	if !a.LocalKey {
		a.Error = custodyFailed
		p.Put(attemptKey(id), a)
		return
	}
	reserved := a.Charged
	a.fail("the signer failed, so nothing was signed")
	p.record(a.record(EventOutcome))
	p.close(&a, reserved)
	p.countSignature(&a, 1, 0)
	p.Forget(attemptKey(id), a.Until)

	row := p.proposal(a.Proposal)
	if row == nil {
		return
	}
	row.Attempts = slices.DeleteFunc(row.Attempts, func(other string) bool { return other == id })
	if len(row.Attempts) == 0 {
		row.Executed = false
		row.Approver = ""
		p.Keep(row.terms.pendingKey(row.id), row.terms.Expires, row.terms.Expires)
	}
	p.Put(proposalKey(row.id), row)
}
