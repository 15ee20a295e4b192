package signguard

import (
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/simulate"
)

// Moving lamports into the wallet's own token account spends nothing, and neither
// does closing an empty account to a stranger. Landed in that order, the two empty
// the wallet, with stock programs alone. So both are never signed and able to land at once.

func fills(e *simulate.Effects) (accounts []solana.PublicKey) {
	for _, h := range e.Holdings {
		if h.Filled {
			accounts = append(accounts, h.Account)
		}
	}
	return accounts
}

// checkSweeps refuses a batch that holds such a pair.
func checkSweeps(batch []*verdict) {
	for _, filler := range batch {
		for _, account := range fills(filler.e) {
			for _, closer := range batch {
				if closer != filler && slices.Contains(closer.e.Closes, account) {
					closer.add(Violation{Code: CodeUnmeasurable, Account: account},
						"one transaction of the batch fills account %s and another empties it, so they can't be judged apart; send them as a sequence", account)
				}
			}
		}
	}
}

// entangled stops a transaction that forms such a pair with others that were signed before.
type entangled struct {
	account solana.PublicKey
	others  []*attempt
}

func (e *entangled) Error() string { return e.Unwrap().Error() }

func (e *entangled) Unwrap() error {
	var v verdict
	v.add(Violation{Code: CodeUnmeasurable, Account: e.account},
		"of this transaction and one that is signed and may still land, one fills account %s and the other empties it to someone else; wait until that one has landed or expired", e.account)
	return refusalOf(&v)
}

// markLife is how long a mark outlives its attempt's settlement, for checks that began before that.
const markLife = 10 * time.Minute

func markPrefix(kind, scope string, account solana.PublicKey) string {
	return kind + "/" + scope + "/" + account.String() + "/"
}

// checkSweeps refuses an attempt that forms such a pair with one that its
// simulation didn't see land. Otherwise it leaves the attempt's own marks.
func (p *page) checkSweeps(a *attempt, e *simulate.Effects) error {
	a.Marks = nil
	for _, side := range []struct {
		kind, opposite string
		accounts       []solana.PublicKey
	}{{"fill", "sweep", fills(e)}, {"sweep", "fill", e.Closes}} {
		for _, account := range side.accounts {
			found, prefix := &entangled{account: account}, markPrefix(side.opposite, a.Wallet, account)
			p.Each(prefix, prefix+books.End, func(key string, _ []byte) {
				if other := new(attempt); p.Get(attemptKey(key[len(prefix):]), other) && (other.Slot > e.Slot || other.canLand()) {
					found.others = append(found.others, other)
				}
			})
			if found.others != nil {
				return found
			}
			a.Marks = append(a.Marks, markPrefix(side.kind, a.Wallet, account)+a.ID)
		}
	}
	for _, key := range a.Marks {
		p.Keep(key, 0, a.Until)
	}
	return nil
}

// retireMarks lets the marks of a settled attempt go.
func (p *page) retireMarks(a *attempt) {
	for _, key := range a.Marks {
		p.Forget(key, a.Until)
		p.Keep(key, 0, p.Now.Add(markLife))
	}
}

// over reports whether none of the others can still land, and the last slot at which one did.
func (e *entangled) over() (over bool, slot uint64) {
	for _, a := range e.others {
		if a.canLand() {
			return false, 0
		}
		slot = max(slot, a.Slot)
	}
	return true, slot
}
