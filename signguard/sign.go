package signguard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
)

// Sign returns a signed copy of tx if its simulated effects are within intent
// and the policy, and a [*Refusal] if they are not. It leaves tx as it is, keeps
// other parties' signatures, and sends nothing. coSigners are throwaway keys that
// must sign too, such as a new mint's.
//
// Where policy wants the host's approval, Sign asks [Config.Approver]. Where it
// wants an operator's or a token, use [Guard.Propose].
//
// In the context of a handler that package mcpguard serves, Sign signs as whoever called that, and obeys the gate.
func (g *Guard) Sign(ctx context.Context, tx *solana.Transaction, intent Intent, coSigners ...solana.PrivateKey) (*solana.Transaction, error) {
	r := fromCaller(ctx, Request{Transactions: []*solana.Transaction{tx}, Intent: intent, CoSigners: coSigners, SignOnly: true})
	j, err := g.newJob(ctx, r)
	if err == nil && r.DryRun {
		err = errProbe()
	}
	var signed []*attempt
	if err == nil {
		signed, _, err = g.step(ctx, j, 0, 1, j.whole(), 0)
	}
	if wanted, ok := errors.AsType[*need](err); ok {
		j.Preview, j.Approval, j.Reason = *j.seen, wanted.by, wanted.reason
		if err = g.askHost(ctx, j, g.approver); err == nil {
			signed, _, err = g.step(ctx, j, 0, 1, j.whole(), 0)
		}
	}
	if err != nil {
		return nil, g.failed(ctx, j.record(""), err, nil)
	}
	return signed[0].tx.Copy(), nil
}

// step takes the job's transactions from first up to end through every check to
// their signatures, all or none. It tries again where the obstacle may have passed.
func (g *Guard) step(ctx context.Context, j *job, first, end int, had purse, minSlot uint64) ([]*attempt, []*leg, error) {
	const maxTries = 6
	for try, settled := 1, false; ; try++ {
		attempts, legs, err := g.tryStep(ctx, j, first, end, had, minSlot)
		refusal, _ := errors.AsType[*Refusal](err)
		pair, _ := errors.AsType[*entangled](err)
		switch {
		case try == maxTries:
		case pair != nil:
			_, lookErr := g.lookAtAll(ctx, pair.others)
			g.warn(ctx, "settle", lookErr)
			if over, slot := pair.over(); over {
				minSlot = max(minSlot, slot)
				continue
			}
		case errors.Is(err, errTurnLost):
			continue
		case errors.Is(err, errNodesDisagree), refusal.Has(CodeDuplicate) && j.refreshes():
			if node.Sleep(ctx, 250*time.Millisecond) == nil { // until the next block
				continue
			}
		case refusal.Has(CodeBudgetExceeded) && !settled:
			if settled = true; g.settleSome(ctx) {
				continue
			}
		}
		return attempts, legs, err
	}
}

func (g *Guard) tryStep(ctx context.Context, j *job, first, end int, had purse, minSlot uint64) (attempts []*attempt, legs []*leg, err error) {
	var turn string
	if j.whyNoFloors() == "" {
		var after uint64
		if turn, after, err = g.takeTurn(ctx); err != nil {
			return nil, nil, err
		}
		minSlot = max(minSlot, after)
		defer func() {
			if attempts == nil || !legs[0].floored {
				g.dropTurn(ctx, turn)
			}
		}()
	}
	txs, lastValid, err := g.refresh(ctx, j, j.txs[first:end], minSlot)
	if err != nil {
		return nil, nil, err
	}
	run := g.simulation(j, minSlot, false)
	if legs, err = j.examine(ctx, run, txs, first, had, false); err != nil {
		return nil, nil, err
	}
	if err = j.planFloors(legs); err != nil {
		return nil, nil, err
	}
	if turn != "" {
		if legs[0], err = j.addFloors(ctx, run, legs[0]); err != nil {
			return nil, nil, err
		}
	}
	for _, l := range legs {
		l.lastValid, l.refreshed = lastValid, txs[l.index-first] != j.txs[l.index]
		if err = g.askSecondNode(ctx, l); err != nil {
			return nil, nil, err
		}
	}
	if err = g.applyRules(ctx, j, legs); err != nil {
		return nil, nil, err
	}
	reserved, passes, err := g.reserve(ctx, j, legs, turn)
	if err != nil {
		return nil, nil, err
	}
	if err = g.signAll(ctx, j, reserved, passes); err != nil {
		return nil, nil, err
	}
	return reserved, legs, nil
}

// refresh puts transactions on the latest blockhash, if the job allows that.
func (g *Guard) refresh(ctx context.Context, j *job, txs []*wire.Tx, minSlot uint64) (_ []*wire.Tx, lastValid uint64, err error) {
	if !j.refreshes() {
		return txs, 0, nil
	}
	hash, lastValid, err := g.node.Blockhash(ctx, minSlot)
	txs = slices.Clone(txs)
	for i := 0; i < len(txs) && err == nil; i++ {
		if txs[i].Message.RecentBlockhash != hash {
			txs[i], err = txs[i].WithBlockhash(hash)
		}
	}
	return txs, lastValid, err
}

// signAll signs, and records the signatures. None leaves the process before that record is durable.
func (g *Guard) signAll(ctx context.Context, j *job, attempts []*attempt, passes []cleared) error {
	record := j.record(EventSigned)
	record.Preview, record.Arguments = nil, ""
	signed := make([]*wire.Tx, len(passes))
	for n, c := range passes {
		tx, err := g.signOne(ctx, j, c)
		if err != nil {
			return g.signerFailed(ctx, attempts, err)
		}
		signed[n] = tx
		record.Messages = append(record.Messages, attempts[n].ID)
		record.Signatures = append(record.Signatures, tx.Signatures[attempts[n].WalletIndex])
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	return g.update(ctx, func(p *page) error {
		for n, a := range attempts {
			var stored attempt
			if !p.Get(attemptKey(a.ID), &stored) || stored.Settled {
				return errors.New("the signer took so long that the transaction has expired; nothing was sent")
			}
			a.signedAs(signed[n], j.id != "" && j.SignOnly)
			p.Put(attemptKey(a.ID), a)
		}
		p.record(record)
		return nil
	})
}

func (g *Guard) signOne(ctx context.Context, j *job, c cleared) (*wire.Tx, error) {
	signatures := slices.Clone(c.tx.Signatures)
	for i, address := range c.tx.Signers() {
		key := g.keyOf(j, address)
		if key == nil {
			continue
		}
		signature, err := key.sign(ctx, c)
		if err != nil {
			return nil, err
		}
		signatures[i] = signature
	}
	return c.tx.WithSignatures(signatures)
}

// signerFailed undoes a reservation whose signature never came, and returns the error to report. A custody service
// that was given the whole transaction may have signed and sent it, so then the reservation stays.
func (g *Guard) signerFailed(ctx context.Context, attempts []*attempt, cause error) error {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	g.warn(ctx, "record that the signer failed", g.update(ctx, func(p *page) error {
		for _, a := range slices.Backward(attempts) {
			p.unsigned(a.ID)
		}
		return nil
	}))
	if g.signer.local {
		return fmt.Errorf("%w; nothing was signed, so it is safe to try again", cause)
	}
	return fmt.Errorf("%w; %s", cause, custodyFailed)
}
