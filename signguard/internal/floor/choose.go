package floor

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/observe"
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
	p.fee = p.effects.Fee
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
	floors := slices.Concat(p.floors, more)
	result, err := p.build(floors)
	if err == nil {
		p.floors = floors
		p.built = result
	}
	return err
}

func (p *Plan) rank(f floor) int {
	isWallet := f.Mint.IsZero()
	gains := p.verdict.Due[f.Asset] > 0 && f.After > f.Before
	switch {
	case isWallet && (gains || p.programCanPay()):
		return rankExposedWallet
	case isWallet:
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
