package signguard

import (
	"context"
	"errors"
	"time"

	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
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

// signOnce goes on to the signatures, all or none. turn is empty unless the order may get floors.
func (g *Guard) signOnce(ctx context.Context, c *call, order stage.Order, turn string) (journal.Signed, error) {
	order, err := order.Refresh(ctx, g.node)
	if err != nil {
		return journal.Signed{}, err
	}
	floored, err := passWithFloors(ctx, order, g.simulation(c))
	if err != nil {
		return journal.Signed{}, err
	}
	if err := g.askSecondNode(ctx, floored.Txs()); err != nil {
		return journal.Signed{}, err
	}
	if err := g.applyHostRules(ctx, order, floored.Txs()); err != nil {
		return journal.Signed{}, err
	}
	ticket, err := g.journal.Reserve(ctx, floored, journal.Signing{Turn: turn, LocalKey: g.key.IsLocal()})
	if err != nil {
		return journal.Signed{}, err
	}
	return door.SignTransactions(ctx, ticket, c.keys)
}

// signInTurn is signOnce under the wallet's turn, if the order needs that.
// The turn stays with a signed transaction that has floors, and is otherwise given up.
func (g *Guard) signInTurn(ctx context.Context, c *call, order stage.Order) (signed journal.Signed, err error) {
	if !order.MayGetFloors() {
		return g.signOnce(ctx, c, order, "")
	}
	turn, err := g.settler.TakeTurn(ctx)
	if err != nil {
		return journal.Signed{}, err
	}
	defer func() {
		attempts := signed.Attempts()
		if len(attempts) == 0 || attempts[0].Turn == "" {
			g.journal.DropTurn(ctx, g.scope, turn.Holder)
		}
	}()
	return g.signOnce(ctx, c, order.NotBefore(turn.Slot), turn.Holder)
}

// blockTime is how long to wait for a new blockhash, or for the slower of two nodes.
const blockTime = 250 * time.Millisecond

var signTries = retry.Schedule{Tries: 6}

// sign is signInTurn, tried again from the start where the obstacle may have passed. Every try makes every check.
func (g *Guard) sign(ctx context.Context, c *call, order stage.Order) (journal.Signed, error) {
	hasSettled := false
	for try := range signTries.Each(ctx) {
		signed, err := g.signInTurn(ctx, c, order)
		conflict, isConflict := errors.AsType[*journal.FillSweepConflict](err)
		refusal := refuse.In(err)
		again := false
		switch {
		case try == signTries.Tries:
		case isConflict:
			slot, over := g.settler.Outlast(ctx, conflict)
			order = order.NotBefore(slot)
			again = over
		case errors.Is(err, journal.ErrTurnLost):
			again = true
		case errors.Is(err, stage.ErrNodesDisagree), refusal.Has(CodeDuplicate) && order.Refreshes():
			again = retry.Sleep(ctx, blockTime) == nil
		case refusal.Has(CodeBudgetExceeded) && !hasSettled:
			hasSettled = true
			again = g.settler.Some(ctx)
		}
		if !again {
			return signed, err
		}
	}
	return journal.Signed{}, ctx.Err() // the obstacle has passed, so it is no reason to void a proposal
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
