package journal

import (
	"context"
	"errors"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

const (
	turnLease = 20 * time.Second
	slotLife  = time.Minute
)

// ErrTurnLost means that a check outlasted its lease. Another try takes the turn anew.
var ErrTurnLost = errors.New("the check took so long that the wallet's turn passed to another transaction")

// TryTurn gives the wallet's turn to holder if it is free, and returns the turn as it then stands.
// inFlight is the attempt that holds it, if one does.
func (j *Journal) TryTurn(
	ctx context.Context, scope, holder string,
) (turn rows.Turn, inFlight *rows.Attempt, err error) {
	err = j.update(ctx, func(tx *journalTx) error {
		if err := tx.checkFreeze(); err != nil {
			return err
		}
		turn = tx.turn(scope)
		if tx.Now.After(turn.SlotUntil) {
			turn.Slot = 0
		}
		if turn.Attempt != "" {
			inFlight = tx.attempt(turn.Attempt)
		}
		if inFlight == nil && tx.Now.After(turn.Lease) {
			turn = rows.Turn{Holder: holder, Lease: tx.Now.Add(turnLease), Slot: turn.Slot, SlotUntil: turn.SlotUntil}
			tx.Put(rows.TurnKey(scope), turn)
		}
		return nil
	})
	return turn, inFlight, err
}

// DropTurn gives up a turn under which no signature with floors left the guard.
func (j *Journal) DropTurn(ctx context.Context, scope, holder string) {
	j.tidyUp(ctx, "give up the wallet's turn", func(tx *journalTx) { tx.freeTurn(scope, holder, 0) })
}

func (tx *journalTx) turn(scope string) (turn rows.Turn) {
	tx.Get(rows.TurnKey(scope), &turn)
	return turn
}

// passTurn passes the turn from its lease to an attempt, if that has floors.
func (tx *journalTx) passTurn(a *rows.Attempt, alone bool, holder string) error {
	if !alone {
		return nil
	}
	turn := tx.turn(a.Wallet)
	if holder == "" || turn.Holder != holder {
		return ErrTurnLost
	}
	a.Turn = holder
	turn.Attempt = a.ID
	tx.Put(rows.TurnKey(a.Wallet), turn)
	return nil
}

// freeTurn ends holder's turn. slot is where its transaction landed, or 0.
func (tx *journalTx) freeTurn(scope, holder string, slot uint64) {
	turn := tx.turn(scope)
	if turn.Holder != holder {
		return
	}
	free := rows.Turn{Slot: turn.Slot, SlotUntil: turn.SlotUntil}
	if slot > 0 {
		free = rows.Turn{Slot: slot, SlotUntil: tx.Now.Add(slotLife)}
	}
	tx.Put(rows.TurnKey(scope), free)
}
