package signguard

import (
	"context"
	"time"

	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/settle"
	"github.com/signsafe/signsafe/signguard/internal/stage"
)

// This file is the only path to the signature of a transaction:
//
//	order → simulated → passed → floored → consent → ticket → signed
//
// Propose stops at passed, and Enforce at floored. Sign and Execute go all the way. Each stage can be made only
// from the one before it, so none can be left out or moved: see packages stage, journal and door.
//
// The stages take this package's word for what the operator configured: the policy, the ledger, the nodes and the
// approver. The second node and the host's rules are no stages, but two calls in signOnce. They can only refuse.

// pass simulates an order's next transactions, and holds their effects to the table of rules.
func pass(ctx context.Context, order stage.Order, simulation stage.Simulation) (stage.Passed, error) {
	simulated, err := order.Simulate(ctx, simulation)
	if err != nil {
		return stage.Passed{}, err
	}
	return simulated.Judge()
}

// passWithFloors goes on to the final bytes, which are simulated and judged too if they differ.
func passWithFloors(ctx context.Context, order stage.Order, simulation stage.Simulation) (stage.Floored, error) {
	passed, err := pass(ctx, order, simulation)
	if err != nil {
		return stage.Floored{}, err
	}
	return passed.AddFloors(ctx)
}

// signOnce goes on to the signatures, all or none.
func (g *Guard) signOnce(ctx context.Context, c *call, order stage.Order, place *settle.Place) (journal.Signed, error) {
	passed, err := pass(ctx, order, g.simulation(c))
	if err != nil {
		return journal.Signed{}, err
	}
	passed, err = takeTurn(ctx, passed, place)
	if err != nil {
		return journal.Signed{}, err
	}
	floored, err := passed.AddFloors(ctx)
	if err != nil {
		return journal.Signed{}, err
	}
	if err := g.askSecondNode(ctx, floored.Txs()); err != nil {
		return journal.Signed{}, err
	}
	if err := g.applyHostRules(ctx, order, floored.Txs()); err != nil {
		return journal.Signed{}, err
	}
	if c.digest != g.digest() { // a person or the wallet's turn may have kept it waiting
		return journal.Signed{}, errVoid("the policy changed while this was being checked")
	}
	ticket, err := g.journal.Reserve(ctx, floored, journal.Signing{Turn: place.Holder(), LocalKey: g.key.IsLocal()})
	if err != nil {
		return journal.Signed{}, err
	}
	return door.SignTransactions(ctx, ticket, c.keys)
}

// takeTurn gets the wallet to itself for a transaction that is to have stock floors. Those are worked out from its
// balances, so it goes on only if the simulation shows all that has landed, and there was no wait to age its blockhash.
func takeTurn(ctx context.Context, passed stage.Passed, place *settle.Place) (stage.Passed, error) {
	if !passed.NeedsWalletAlone() || place.Holder() != "" {
		return passed, nil
	}
	asked := time.Now()
	if err := place.TakeAlone(ctx); err != nil {
		return stage.Passed{}, err
	}
	passed, isCurrent := passed.NotBefore(place.Slot())
	if !isCurrent || time.Since(asked) > blockTime {
		return stage.Passed{}, errTurnTaken
	}
	return passed, nil
}

func (g *Guard) simulation(c *call) stage.Simulation {
	return stage.Simulation{Simulator: g.simulator, Trail: &c.trail}
}

// askSecondNode does nothing unless policy asks for a second node. Like the host's rules, it can only refuse.
func (g *Guard) askSecondNode(ctx context.Context, txs []stage.CheckedTx) error {
	if g.second == nil {
		return nil
	}
	for _, tx := range txs {
		if err := tx.AskSecondNode(ctx, g.second); err != nil {
			return err
		}
	}
	return nil
}

// applyHostRules runs the host's rules, each on its own copy.
func (g *Guard) applyHostRules(ctx context.Context, order stage.Order, txs []stage.CheckedTx) error {
	terms := order.Terms()
	var violations []Violation
	for _, tx := range txs {
		review := Review{Identity: terms.Identity, Tool: terms.Tool, Intent: tx.Intent, Effects: tx.Effects}
		for _, rule := range g.rules {
			if err := rule(ctx, deep.Copy(review)); err != nil {
				message := g.journal.Clean(err.Error(), 512)
				violations = append(violations, Violation{Code: CodeHostRule, Message: message})
			}
		}
	}
	return refuse.All(violations...)
}
