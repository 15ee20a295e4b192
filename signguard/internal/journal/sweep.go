package journal

import (
	"fmt"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A FillSweepConflict stops a transaction that would complete a theft with others that were signed before.
// Moving lamports into the wallet's own token account spends nothing, and neither does closing an empty account to
// a stranger. Landed in that order, the two empty the wallet. So both are never signed and able to land at once.
type FillSweepConflict struct {
	Others  []*rows.Attempt
	account solana.PublicKey
}

func (c *FillSweepConflict) Error() string { return c.Unwrap().Error() }

func (c *FillSweepConflict) Unwrap() error {
	return refuse.All(policy.Violation{
		Code: policy.CodeUnmeasurable, Account: c.account,
		Message: fmt.Sprintf("Blocked: together with a signed transaction that may still land, this would "+
			"fill account %s and empty it to someone else. Wait until that one has landed or expired.", c.account),
	})
}

// markFillsAndSweeps notes which accounts an attempt fills or sweeps. It refuses one whose
// opposite can still land, or has landed since the simulation.
func (tx *journalTx) markFillsAndSweeps(a *rows.Attempt, e *simulate.Effects) error {
	var own []string
	mark := func(account solana.PublicKey, prefix, opposite string) error {
		own = append(own, prefix+a.ID)
		conflict := &FillSweepConflict{account: account}
		tx.Each(opposite, opposite+rows.End, func(key string, _ []byte) {
			other := tx.attempt(rows.LastPart(key))
			if other != nil && (other.Slot > e.Slot || other.CanLand()) {
				conflict.Others = append(conflict.Others, other)
			}
		})
		if conflict.Others != nil {
			return conflict
		}
		return nil
	}
	for _, h := range slices.Concat(e.Holdings, e.VaultHoldings) {
		if !h.Filled {
			continue
		}
		if err := mark(h.Account, rows.FillsOf(a.Wallet, h.Account), rows.SweepsOf(a.Wallet, h.Account)); err != nil {
			return err
		}
	}
	for _, account := range e.Closes {
		if err := mark(account, rows.SweepsOf(a.Wallet, account), rows.FillsOf(a.Wallet, account)); err != nil {
			return err
		}
	}
	a.Marks = own
	for _, key := range own {
		tx.Keep(key, 0, a.Until)
	}
	return nil
}

// markLife is how long a mark outlives its attempt's settlement, for checks that began before that.
const markLife = 10 * time.Minute

// retireMarks lets the marks of a settled attempt go.
func (tx *journalTx) retireMarks(a *rows.Attempt) {
	for _, key := range a.Marks {
		tx.Forget(key, a.Until)
		tx.Keep(key, 0, tx.Now.Add(markLife))
	}
}
