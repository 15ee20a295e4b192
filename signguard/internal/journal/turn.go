package journal

import (
	"context"
	"slices"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/stage"
)

const (
	turnLease   = 20 * time.Second
	waiterLease = 5 * time.Second
	slotLife    = time.Minute
	// shareLife is far longer than any blockhash lasts, so no older attempt can still share the wallet.
	shareLife = 10 * time.Minute
)

// Busy stops a transaction that must wait for the wallet's turn. Alone says that it needs the wallet to itself.
type Busy struct{ Alone bool }

func (*Busy) Error() string {
	return "other transactions of the wallet's kept taking its turn; try again"
}

// TryTurn puts holder in the queue for the wallet's turn, or keeps it there, and gives it the turn when that is due.
// It returns the turn as it then stands, and attempts that holder waits for. holder may go on once it has the
// turn and there are none.
func (j *Journal) TryTurn(
	ctx context.Context, scope, holder string, alone bool,
) (turn rows.Turn, blockers []*rows.Attempt, err error) {
	err = j.update(ctx, func(tx *journalTx) error {
		if err := tx.checkFreeze(); err != nil {
			return err
		}
		turn, blockers = tx.turn(scope)
		if turn.Holder != holder {
			tx.queue(&turn, holder)
		}
		if turn.Holder == holder {
			blockers = tx.hold(scope, &turn, alone)
		}
		tx.Put(rows.TurnKey(scope), turn)
		return nil
	})
	return turn, blockers, err
}

// queue renews a waiter's place, and makes it the holder if it is first and the turn is free.
func (tx *journalTx) queue(turn *rows.Turn, holder string) {
	place := slices.IndexFunc(turn.Waiting, func(w rows.Waiter) bool { return w.Holder == holder })
	if place < 0 {
		place = len(turn.Waiting)
		turn.Waiting = append(turn.Waiting, rows.Waiter{Holder: holder})
	}
	turn.Waiting[place].Lease = tx.Now.Add(waiterLease)
	if place == 0 && turn.Holder == "" {
		turn.Holder = holder
		turn.Waiting = turn.Waiting[1:]
	}
}

// hold renews the holder's lease. One that needs the wallet alone shuts out new sharers, and waits for the others.
func (tx *journalTx) hold(scope string, turn *rows.Turn, alone bool) (sharers []*rows.Attempt) {
	turn.Lease = tx.Now.Add(turnLease)
	turn.Admits = rows.AdmitsAll
	if !alone {
		return nil
	}
	tx.eachSharer(scope, func(a *rows.Attempt) bool {
		sharers = append(sharers, a)
		return len(sharers) < OpenPage
	})
	turn.Admits = rows.AdmitsNone
	if slices.ContainsFunc(sharers, func(a *rows.Attempt) bool { return a.SignOnly }) {
		turn.Admits = rows.AdmitsSent
	}
	return sharers
}

// eachSharer visits the attempts that share the wallet, oldest first, until visit returns false.
func (tx *journalTx) eachSharer(scope string, visit func(*rows.Attempt) bool) {
	prefix := rows.OpenOf(scope)
	goesOn := true
	tx.Each(prefix+rows.Ordinal(tx.Now.Add(-shareLife).Unix()), prefix+rows.End, func(key string, _ []byte) {
		if !goesOn {
			return
		}
		a := tx.attempt(rows.LastPart(key))
		if a != nil && a.Shares && a.CanLand() {
			goesOn = visit(a)
		}
	})
}

// DropTurn takes holder out of the queue, or gives up its turn, under which no signature with stock floors left.
func (j *Journal) DropTurn(ctx context.Context, scope, holder string) {
	j.tidyUp(ctx, "give up the wallet's turn", func(tx *journalTx) {
		turn, _ := tx.turn(scope)
		turn.Waiting = slices.DeleteFunc(turn.Waiting, func(w rows.Waiter) bool { return w.Holder == holder })
		if turn.Holder == holder {
			turn.Free()
		}
		tx.Put(rows.TurnKey(scope), turn)
	})
}

// turn returns the wallet's turn without all that has lapsed, and the attempt that holds it, if one does.
func (tx *journalTx) turn(scope string) (turn rows.Turn, inFlight []*rows.Attempt) {
	tx.Get(rows.TurnKey(scope), &turn)
	turn.Waiting = slices.DeleteFunc(turn.Waiting, func(w rows.Waiter) bool { return tx.lapsed(w.Lease, waiterLease) })
	if tx.lapsed(turn.SlotUntil, slotLife) {
		turn.Slot = 0
	}
	if turn.Attempt != "" {
		a := tx.attempt(turn.Attempt)
		if a != nil && a.HoldsWallet() {
			return turn, []*rows.Attempt{a}
		}
	}
	if turn.Attempt != "" || tx.lapsed(turn.Lease, turnLease) {
		turn.Free()
	}
	return turn, nil
}

// lapsed reports whether a lease of the given length is over. So is one that ends much further away than that,
// since the clock must have been set back.
func (tx *journalTx) lapsed(end time.Time, length time.Duration) bool {
	return tx.Now.After(end) || end.Sub(tx.Now) > 2*length
}

// admit keeps a request's attempts from failing on the chain because of the wallet's others, or those because of them.
// Its error is a [*Busy] or a [*Short].
func (tx *journalTx) admit(attempts []*rows.Attempt, txs []stage.CheckedTx, holder string) error {
	first := attempts[0]
	turn, _ := tx.turn(first.Wallet)
	for i, a := range attempts {
		if err := enter(&turn, a, txs[i].Alone, holder); err != nil {
			return err
		}
	}
	if !first.SignOnly { // what someone else sends may never be sent
		if err := tx.claimFunds(&turn, attempts, txs); err != nil {
			return err
		}
	}
	if !first.SignOnly || first.Turn != "" {
		tx.Put(rows.TurnKey(first.Wallet), turn)
	}
	return nil
}

// enter lets an attempt hold the wallet alone or share it, if the turn allows that now. One on a durable nonce
// never expires, so others wait for it only if the guard sends it, and only for as long as that goes on.
func enter(turn *rows.Turn, a *rows.Attempt, alone bool, holder string) error {
	isHolder := holder != "" && turn.Holder == holder
	if alone {
		if !isHolder || turn.Attempt != "" {
			return &Busy{Alone: true}
		}
		a.Turn = holder
		turn.Attempt = a.ID
		return nil
	}
	isAdmitted := turn.Admits == rows.AdmitsAll || turn.Admits == rows.AdmitsSent && !a.SignOnly
	isFree := turn.Holder == "" && (!a.SignOnly || len(turn.Waiting) == 0)
	if !isFree && !isHolder && !isAdmitted {
		return &Busy{}
	}
	a.Shares = !a.Nonce || !a.SignOnly
	return nil
}

// noteLetGo ends the turn of an attempt that is stored as having let go, and notes the slot where it landed.
func (tx *journalTx) noteLetGo(a *rows.Attempt, heldTurn bool) {
	turn, _ := tx.turn(a.Wallet)
	isLatest := a.Slot > turn.Slot
	if isLatest {
		turn.Slot = a.Slot
		turn.SlotUntil = tx.Now.Add(slotLife)
	}
	if isLatest || heldTurn {
		tx.Put(rows.TurnKey(a.Wallet), turn)
	}
}
