package floor

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/simulate"
)

// The ranks of floors, from the bound that a transaction puts most at risk to the least.
const (
	rankExposedWallet = iota // SOL must arrive, or a program is given all that it needs to take the wallet's
	rankReceive              // only this floor stops a sandwich
	rankMoving
	rankWallet
	rankHolding
	rankEmpty
)

// choose gives the plan all the floors that are wanted or, short of room, the most important that fit.
func (p *Plan) choose(wanted []floor) {
	slices.SortStableFunc(wanted, func(a, b floor) int { return cmp.Compare(p.rank(a), p.rank(b)) })
	if p.add(wanted...) == nil {
		return
	}
	for _, f := range wanted {
		err := p.add(f)
		if err == nil {
			continue
		}
		p.whyLeftOut[f.Account] = err.Error()
		if p.rank(f) == rankReceive {
			f.amountOnly = true
			_ = p.add(f) // the bound counts as not enforced either way
		}
	}
}

// add takes floors into the plan if the transaction can take them all, and otherwise says why not.
func (p *Plan) add(more ...floor) error {
	return p.adopt(slices.Concat(p.floors, more), p.places)
}

// adopt replaces the plan's floors and pins, unless the new ones don't fit.
func (p *Plan) adopt(floors []floor, places []simulate.Place) error {
	result, err := p.build(floors, places)
	if err == nil {
		p.floors = floors
		p.places = places
		p.built = result
	}
	return err
}

// guardLamports extends floors to the lamports in token accounts, for as long as more of those could be lost than
// the bound on SOL has room for. An account from before rent was lowered holds such lamports.
func (p *Plan) guardLamports() {
	if !slices.ContainsFunc(p.floors, floor.isWallet) {
		return
	}
	for i, f := range p.floors {
		if p.exposure(p.effects, p.fee).room(p.verdict, p.share, simulate.SOL).Loss() == 0 {
			return
		}
		extended := slices.Clone(p.floors)
		extended[i].withLamports = true
		if !f.amountOnly && p.kind.guardedLamports(extended[i]) > p.kind.guardedLamports(f) {
			_ = p.adopt(extended, p.places) // if it doesn't fit, the bound is not claimed
		}
	}
}

// pinPlaces keeps the wallet in as many of its places in programs' accounts as there is room for.
func (p *Plan) pinPlaces() {
	for _, place := range p.effects.Places {
		_ = p.adopt(p.floors, append(slices.Clone(p.places), place)) // the bounds say which fit
	}
}

func (p *Plan) rank(f floor) int {
	gains := p.verdict.Due[f.Asset] > 0 && f.After > f.Before
	switch {
	case f.isWallet() && (gains || p.programCanPay()):
		return rankExposedWallet
	case f.isWallet():
		return rankWallet
	case gains:
		return rankReceive
	case f.Before != f.After:
		return rankMoving
	case f.After > 0:
		return rankHolding
	}
	return rankEmpty
}

// programCanPay reports whether a third-party program is given both the wallet and the System program.
func (p *Plan) programCanPay() bool {
	return slices.ContainsFunc(p.original.Message.Instructions, func(ix solana.CompiledInstruction) bool {
		given := func(key solana.PublicKey) bool {
			return slices.ContainsFunc(ix.Accounts, func(i uint16) bool { return p.effects.Accounts[i] == key })
		}
		return !observe.Stock(p.original.Program(ix)) && given(p.effects.Wallet) && given(solana.SystemProgramID)
	})
}
