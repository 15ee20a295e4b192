package history

import (
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/simulate"
)

// A Payee is an owner that landed transactions have paid.
type Payee struct {
	Address  string
	Payments int
	Last     time.Time
}

// Recipients returns the other owners that a transaction pays or credits, each once.
func Recipients(e *simulate.Effects) (owners []solana.PublicKey) {
	all := slices.Clone(e.Credited)
	for _, r := range e.Recipients {
		all = append(all, r.Owner)
	}
	for _, owner := range all {
		if owner != e.Wallet && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	return owners
}

func (k *known) pay(owners []solana.PublicKey, at time.Time) {
	for _, owner := range owners {
		i, isKnown := k.payeeAt[owner]
		if !isKnown && len(k.payees) == maxEntries {
			continue
		}
		if !isKnown {
			i = len(k.payees)
			k.payeeAt[owner] = i
			k.payees = append(k.payees, Payee{Address: owner.String()})
		}
		k.payees[i].Payments++
		k.payees[i].Last = at
	}
}

// Payee returns an owner's payments, which may be none, and an earlier payee or a listed address that it could be taken
// for. A thief can have a small payment made to a look-alike first, so being known clears nobody of that.
func (x *Index) Payee(owner solana.PublicKey, listed []solana.PublicKey) (p Payee, lookAlike string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	p.Address = owner.String()
	earlier := x.payees
	if i, isKnown := x.payeeAt[owner]; isKnown {
		p, earlier = x.payees[i], x.payees[:i]
	}
	if slices.Contains(listed, owner) {
		return p, ""
	}
	for _, address := range listed {
		if sharedEnds(p.Address, address.String()) >= enoughToMislead(len(listed)) {
			return p, address.String()
		}
	}
	most := enoughToMislead(len(earlier)) - 1
	for i := range earlier {
		if shared := sharedEnds(p.Address, earlier[i].Address); shared > most {
			most, lookAlike = shared, earlier[i].Address
		}
	}
	return p, lookAlike
}

// enoughToMislead is how many characters two addresses must share at their ends, which is all that people compare.
// Among more addresses more are shared by chance, and a warning that always shows is never read.
func enoughToMislead(among int) int {
	switch {
	case among < 500:
		return 4
	case among < 15_000:
		return 5
	}
	return 6
}

// sharedEnds counts the characters that two addresses have in common at their starts and at their ends, in any case.
func sharedEnds(a, b string) int {
	const lowerCase = 0x20 // digits have this bit already
	length := min(len(a), len(b))
	var start, end int
	for start < length && a[start]|lowerCase == b[start]|lowerCase {
		start++
	}
	for start+end < length && a[len(a)-1-end]|lowerCase == b[len(b)-1-end]|lowerCase {
		end++
	}
	return start + end
}
