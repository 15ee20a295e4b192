package journal

import (
	"context"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// Freeze stops all signing by every guard that shares the ledger. On a full disk it leaves only a mark.
func (j *Journal) Freeze(ctx context.Context, by, reason string) error {
	reason = j.Clean(reason, 512)
	return freezemark.SetAfter(j.update(ctx, func(tx *journalTx) error {
		tx.freeze(by, reason, reason)
		return nil
	}))
}

// freeze stores a freeze, and its record with the given detail. The caller cleans reason and detail.
func (tx *journalTx) freeze(by, reason, detail string) {
	f := record.Freeze{Since: tx.Now, By: tx.journal.Clean(by, 64), Reason: reason}
	tx.Put(rows.FreezeKey, f)
	tx.record(&record.Record{Event: record.EventFrozen, Approver: f.By, Detail: detail})
}

// mark returns the freeze that was made while the disk was full, or nil.
func (tx *journalTx) mark() *record.Freeze {
	f := &record.Freeze{By: freezemark.By, Reason: freezemark.Reason}
	if !tx.Get(freezemark.Key, &f.Since) {
		return nil
	}
	return f
}

// takeOverMark turns a mark into a stored freeze, and reports whether another update must follow to finish that.
// One update stores the freeze and its record. The next removes the mark, which can't be rolled back. So a failure
// at any point leaves signing frozen, and no mark is left to undo a lift.
func (tx *journalTx) takeOverMark() (unfinished bool) {
	mark := tx.mark()
	if mark == nil {
		return false
	}
	var recorded time.Time
	tx.Get(freezemark.RecordedKey, &recorded)
	stored := tx.Get(rows.FreezeKey, new(record.Freeze))
	if stored && recorded.Equal(mark.Since) {
		tx.Delete(freezemark.Key)
		tx.Delete(freezemark.RecordedKey)
		return false
	}
	if !stored {
		tx.Put(rows.FreezeKey, mark)
	}
	tx.Put(freezemark.RecordedKey, mark.Since)
	detail := "signing has been frozen since " + mark.Since.Format(time.RFC3339) + ", when " + mark.Reason
	tx.record(&record.Record{Event: record.EventFrozen, Approver: mark.By, Detail: detail})
	return true
}

func changeNothing(*journalTx) error { return nil }

// Unfreeze lifts a freeze, and every halt.
func (j *Journal) Unfreeze(ctx context.Context, by string) error {
	// A mark can go only after an update has stored it, and it would outlast a lift in that same update.
	if err := j.update(ctx, changeNothing); err != nil {
		return err
	}
	return j.update(ctx, func(tx *journalTx) error {
		tx.Delete(rows.FreezeKey)
		for _, h := range tx.halts() {
			tx.Delete(rows.HaltPrefix + h.Wallet)
		}
		tx.record(&record.Record{Event: record.EventUnfrozen, Approver: j.Clean(by, 64)})
		return nil
	})
}

// Frozen returns the freeze in force, or nil.
func (j *Journal) Frozen(ctx context.Context) (*record.Freeze, error) {
	return read(ctx, j, (*journalTx).frozen)
}

// frozen returns a freeze if its row is there, whatever that says, or if there is a mark.
func (tx *journalTx) frozen() *record.Freeze {
	var f record.Freeze
	if tx.Get(rows.FreezeKey, &f) {
		return &f
	}
	return tx.mark()
}

func (tx *journalTx) checkFreeze() error {
	if f := tx.frozen(); f != nil {
		return refuse.Because(policy.CodeFrozen,
			"An operator froze this wallet at %s, so nothing is signed until they lift that. Tell the user.",
			f.Since.Format(time.RFC3339))
	}
	return nil
}

// Halts lists the wallets whose unattended signing has stopped.
func (j *Journal) Halts(ctx context.Context) ([]record.Halt, error) {
	return read(ctx, j, (*journalTx).halts)
}

func (tx *journalTx) halts() (list []record.Halt) {
	tx.Each(rows.HaltPrefix, rows.HaltPrefix+rows.End, func(key string, value []byte) {
		var h record.Halt
		if tx.Decode(key, value, &h) {
			list = append(list, h)
		}
	})
	return list
}

// halt returns the wallet's halt, or nil.
func (tx *journalTx) halt(scope string) (h *record.Halt) {
	tx.Get(rows.HaltPrefix+scope, &h)
	return h
}

// haltAfter halts the attempt's wallet. An earlier halt stays as it is.
func (tx *journalTx) haltAfter(a *rows.Attempt) {
	if tx.halt(a.Wallet) == nil {
		tx.Put(rows.HaltPrefix+a.Wallet, record.Halt{Wallet: a.Wallet, Since: tx.Now, Signature: a.Signature})
	}
	tx.record(&record.Record{
		Event: record.EventHalted, Wallet: a.Wallet, Proposal: a.Proposal, Signatures: []solana.Signature{a.Signature},
		Detail: "more left than was reserved, so nothing is signed unattended until an operator lifts this",
	})
}

// standing reads what bears on the approval of an order that can spend the given amounts.
func (tx *journalTx) standing(order stage.Order, txs []stage.CheckedTx, mostSpent policy.Amounts) stage.Standing {
	s := stage.Standing{Halt: tx.halt(order.Terms().Wallet)}
	s.Cost, s.CostUnknown = tx.costOf(order, mostSpent)
	s.Budgets = func() []record.Remainder { return tx.remainders(order, txs) }
	return s
}
