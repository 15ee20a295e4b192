package signguard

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

// choose sets p.floors to all that are wanted or, short of room, to the most important that fit.
func (p *plan) choose(wanted []floor) {
	slices.SortStableFunc(wanted, func(a, b floor) int { return cmp.Compare(p.rank(a), p.rank(b)) })
	p.floors = wanted
	if p.build() == nil {
		return
	}
	p.floors = nil
	for _, f := range wanted {
		err := p.fit(f)
		if err == nil {
			continue
		}
		p.whyLeftOut[f.Account] = err.Error()
		if p.rank(f) == rankReceive {
			f.amountOnly = true
			_ = p.fit(f) // the bound counts as not enforced either way
		}
	}
	_ = p.build() // these floors fitted before
}

// fit adds a floor if the transaction can take it, and otherwise says why not.
func (p *plan) fit(f floor) error {
	p.floors = append(p.floors, f)
	err := p.build()
	if err != nil {
		p.floors = p.floors[:len(p.floors)-1]
	}
	return err
}

func (p *plan) rank(f floor) int {
	isWallet := f.Mint.IsZero()
	gains := p.due[f.Asset] > 0 && f.After > f.Before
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
func (p *plan) programCanPay() bool {
	original := p.leg.tx
	return slices.ContainsFunc(original.Message.Instructions, func(ix solana.CompiledInstruction) bool {
		given := func(key solana.PublicKey) bool {
			return slices.ContainsFunc(ix.Accounts, func(i uint16) bool { return p.e.Accounts[i] == key })
		}
		return !observe.Stock(original.Program(ix)) && given(p.e.Wallet) && given(solana.SystemProgramID)
	})
}
