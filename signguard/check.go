package signguard

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/simulate"
)

// A leg is one transaction with the verdict on exactly its bytes.
type leg struct {
	*verdict
	index     int // in the job
	tx        *wire.Tx
	bounds    []Bound
	floored   bool
	refreshed bool
	lastValid uint64 // the block height that its blockhash lasts to, if known
}

// A simulation runs a transaction. One that fails on the chain is a *Refusal.
type simulation func(ctx context.Context, tx *wire.Tx) (*simulate.Effects, error)

func simulateWith(simulator *simulate.Simulator, r simulate.Request) simulation {
	return func(ctx context.Context, tx *wire.Tx) (*simulate.Effects, error) {
		r := r
		r.Transaction = &tx.Transaction
		for try := 0; ; try++ {
			e, err := simulator.Simulate(ctx, r)
			failure, failed := errors.AsType[*simulate.Failure](err)
			switch {
			case !failed:
				return e, err
			case failure.Cause == "AlreadyProcessed":
				return nil, errDuplicate()
			case failure.Cause != "BlockhashNotFound":
				return nil, refuse(CodeSimulationFailed, "%s", failure)
			case try == 2:
				return nil, refuse(CodeBlockhashExpired, "the node doesn't know the transaction's blockhash: it has expired, or is another cluster's; build the transaction again")
			}
			// The blockhash may come from a node that is a block ahead.
			if err := node.Sleep(ctx, 200*time.Millisecond); err != nil {
				return nil, err
			}
		}
	}
}

func errDuplicate() error {
	return refuse(CodeDuplicate, "these exact bytes were signed before, and the chain pays them only once; to pay again, build the transaction on a newer blockhash")
}

func (g *Guard) simulation(j *job, minSlot uint64, staleBlockhash bool) simulation {
	return simulateWith(g.simulator, simulate.Request{Wallet: g.Wallet(), Mints: j.intent.mints(), MinSlot: minSlot, StaleBlockhash: staleBlockhash})
}

// examine simulates and judges txs, which are the job's from index first on.
// With tentative set, a later step of a sequence may fail, and then has no leg.
func (j *job) examine(ctx context.Context, run simulation, txs []*wire.Tx, first int, had purse, tentative bool) ([]*leg, error) {
	effects := make([]*simulate.Effects, len(txs))
	calls := make([]func(context.Context) error, len(txs))
	for i, tx := range txs {
		calls[i] = func(ctx context.Context) (err error) {
			effects[i], err = run(ctx, tx)
			if refusal, _ := errors.AsType[*Refusal](err); tentative && i > 0 && refusal.Has(CodeSimulationFailed) {
				return nil
			}
			return err
		}
	}
	if err := node.Together(ctx, calls...); err != nil {
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			refusal.Violations = append(j.caps(&simulate.Effects{}), refusal.Violations...)
		}
		return nil, err
	}
	j.seen = &Preview{Intent: j.intent, Effects: effects}

	var (
		legs     []*leg
		verdicts []*verdict
	)
	floored := allFloors // until the floors are planned, and the legs judged again
	if j.whyNoFloors() != "" {
		floored = noFloors
	}
	for i, e := range effects {
		if e != nil {
			last := first+i == len(j.txs)-1 && !slices.Contains(effects, nil)
			v := j.judgeLeg(e, first+i, had, last, floored)
			if shown := j.shown(first + i); shown != nil {
				v.checkSameTransaction(shown)
			}
			had, legs, verdicts = v.left(), append(legs, &leg{verdict: v, index: first + i, tx: txs[i]}), append(verdicts, v)
		}
	}
	if !j.Sequential {
		checkSweeps(verdicts)
	}
	return legs, refusalOf(verdicts...)
}

// judgeLeg is the verdict on the job's index-th transaction.
func (j *job) judgeLeg(e *simulate.Effects, index int, had purse, last bool, floored cover) *verdict {
	v := j.judge(e, had, last, floored)
	if shown := j.shown(index); shown != nil {
		v.checkDrift(shown)
	}
	return v
}

// shown returns the effects that someone approved for the index-th transaction, if anyone did.
func (j *job) shown(index int) *simulate.Effects {
	if j.approver == "" || index >= len(j.Preview.Effects) {
		return nil
	}
	return j.Preview.Effects[index]
}

// refusalOf gathers the violations, each once. It is nil if there are none.
func refusalOf(verdicts ...*verdict) error {
	var all []Violation
	for _, v := range verdicts {
		for _, violation := range v.violations {
			if !slices.Contains(all, violation) {
				all = append(all, violation)
			}
		}
	}
	if all == nil {
		return nil
	}
	return &Refusal{Violations: all}
}

// applyRules runs the host's rules, each on its own copy.
func (g *Guard) applyRules(ctx context.Context, j *job, legs []*leg) error {
	var found verdict
	for _, l := range legs {
		for _, rule := range g.rules {
			if err := rule(ctx, Review{j.Identity, j.Tool, copyOf(j.intent), cloneEffects(l.e)}); err != nil {
				found.add(Violation{Code: CodeHostRule}, "%s", g.clean(err.Error(), 512))
			}
		}
	}
	return refusalOf(&found)
}

func cloneEffects(e *simulate.Effects) *simulate.Effects {
	c := copyOf(e)
	c.Calls, c.Accounts, c.Holdings = slices.Clone(e.Calls), slices.Clone(e.Accounts), slices.Clone(e.Holdings)
	c.Reach, c.Closes, c.Residue = maps.Clone(e.Reach), slices.Clone(e.Closes), e.Residue
	for i := range c.Calls {
		c.Calls[i].Data = bytes.Clone(c.Calls[i].Data)
	}
	for asset, accounts := range c.Reach {
		c.Reach[asset] = slices.Clone(accounts)
	}
	return c
}
