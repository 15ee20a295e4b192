package signguard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/signsafe/signsafe/internal/node"
)

// A floor is an absolute balance, so two transactions with floors break each
// other. A wallet's turn is held first under a short lease, while the floors are
// worked out, and then by the signed attempt until it lands or its blockhash expires.
type turnRow struct {
	Holder  string    `json:"holder,omitempty"`
	Lease   time.Time `json:"lease,omitzero"`
	Attempt string    `json:"attempt,omitempty"`
	// Slot is where the last holder landed. The next must not read older balances. It is
	// only the node's word, so it counts just until any sound node has got that far.
	Slot      uint64    `json:"slot,omitempty"`
	SlotUntil time.Time `json:"slot_until,omitzero"`
}

const (
	turnLease = 20 * time.Second
	slotLife  = time.Minute
)

var errTurnLost = errors.New("the check took so long that the wallet's turn passed to another transaction")

func turnKey(scope string) string { return "turn/" + scope }

// takeTurn waits for the wallet's turn, for as long as ctx allows.
func (g *Guard) takeTurn(ctx context.Context) (holder string, minSlot uint64, err error) {
	holder = rand.Text()
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, 300*time.Millisecond) {
		var (
			turn   turnRow
			flying attempt
		)
		err := g.update(ctx, func(p *page) error {
			if err := p.checkFreeze(); err != nil {
				return err
			}
			if p.Get(turnKey(g.scope), &turn); p.Now.After(turn.SlotUntil) {
				turn.Slot = 0
			}
			if inFlight := turn.Attempt != "" && p.Get(attemptKey(turn.Attempt), &flying); !inFlight && p.Now.After(turn.Lease) {
				turn = turnRow{Holder: holder, Lease: p.Now.Add(turnLease), Slot: turn.Slot, SlotUntil: turn.SlotUntil}
				p.Put(turnKey(g.scope), turn)
			}
			return nil
		})
		if err != nil || turn.Holder == holder {
			return holder, turn.Slot, err
		}
		// Its sender may have crashed, or may never ask: any waiter can free the turn.
		if flying.ID != "" && (flying.SignOnly || wait > 100*time.Millisecond) {
			_, err = g.lookAt(ctx, &flying, true)
			if g.warn(ctx, "follow the transaction that holds the turn", err); err == nil && flying.Turn == "" {
				continue
			}
		}
		if err := node.Sleep(ctx, wait/2+mathrand.N(wait)); err != nil {
			return "", 0, fmt.Errorf("wait for an earlier transaction with floors to land: %w", err)
		}
	}
}

// tieTurn passes the turn from its lease to an attempt.
func (p *page) tieTurn(a *attempt, holder string) error {
	var turn turnRow
	if p.Get(turnKey(a.Wallet), &turn); turn.Holder != holder {
		return errTurnLost
	}
	a.Turn, turn.Attempt = holder, a.ID
	p.Put(turnKey(a.Wallet), turn)
	return nil
}

func (p *page) freeTurn(scope, holder string, slot uint64) {
	var turn turnRow
	if p.Get(turnKey(scope), &turn) && turn.Holder == holder {
		if slot > 0 {
			turn.Slot, turn.SlotUntil = slot, p.Now.Add(slotLife)
		}
		p.Put(turnKey(scope), turnRow{Slot: turn.Slot, SlotUntil: turn.SlotUntil})
	}
}

// dropTurn gives up a turn under which no signature with floors left the guard.
func (g *Guard) dropTurn(ctx context.Context, holder string) {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	g.warn(ctx, "give up the wallet's turn", g.update(ctx, func(p *page) error {
		p.freeTurn(g.scope, holder, 0)
		return nil
	}))
}

// freeTurnIfExpired doesn't wait for finality: if the guess is wrong, a floor fails, and no more is lost than a fee.
func (g *Guard) freeTurnIfExpired(ctx context.Context, a *attempt) error {
	if a.Turn == "" {
		return nil
	}
	height, _, err := g.node.Height(ctx, node.Confirmed)
	if err == nil && height > a.LastValid {
		a.Turn = ""
	}
	return err
}
