package floor

import (
	"encoding/binary"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/simulate"
)

// stock floors need only the System and token programs. Each is a transfer from one of the wallet's accounts
// to itself, which changes nothing and fails if the account holds less. So it bounds a balance, and not its change.
type stock struct{ caution Caution }

// stockUnits are the compute units that one account's floor is given, or cautiousStockUnits times as many.
var stockUnits = map[solana.PublicKey]uint64{
	solana.SystemProgramID:    300,
	solana.TokenProgramID:     800,
	solana.Token2022ProgramID: 7000,
}

const cautiousStockUnits = 16

// The tags of the stock instructions that floors are made of.
const (
	systemTransfer       = 2
	tokenTransfer        = 3
	tokenRevoke          = 5
	tokenSetAuthority    = 6
	tokenClose           = 9
	tokenTransferChecked = 12
	tokenWithdrawExcess  = 38
	createIdempotent     = 1

	closeAuthority = 3 // the kind of authority that tokenSetAuthority clears
)

func (stock) whyUnguardable(e *simulate.Effects, h simulate.Holding) string {
	switch {
	case h.Locked != "":
		return h.Locked
	case !h.CloseAuthority.IsZero() && h.CloseAuthority != e.Wallet:
		return "another party can close it"
	case h.Mint.IsZero() && h.After == 0:
		return "it ends empty"
	}
	return ""
}

// forgone is nothing, since the wallet's floor counts on all that the simulation found.
func (stock) forgone(*simulate.Effects) uint64 { return 0 }

// guardedLamports are moved to the wallet, whose floor then counts on them, since no token instruction bounds them in
// place. That is done only for what can be rent from before it was lowered: any more may lie there for a purpose.
func (k stock) guardedLamports(f floor) uint64 {
	const mostRent = (accountOverhead + layout.TokenSize) * mostRentPerByte
	mayLackInstruction := k.caution >= NoNewInstructions && f.Program == solana.TokenProgramID
	if !f.withLamports || f.Filled || f.Withdrawable > mostRent || mayLackInstruction {
		return 0
	}
	return f.Withdrawable
}

func (k stock) instructions(e *simulate.Effects, floors []floor, fee uint64) (a addition) {
	for _, f := range floors {
		if k.guardedLamports(f) > 0 {
			a.After = append(a.After, f.call([]byte{tokenWithdrawExcess}, f.Account, e.Wallet, e.Wallet))
			a.units += stockUnits[f.Program]
		}
	}
	for _, f := range floors {
		a.After = append(a.After, f.holdTo(e, k.least(e, floors, f, fee))...)
		a.units += stockUnits[f.Program]
	}
	if k.caution >= MoreUnits {
		a.units *= cautiousStockUnits
	}
	return a
}

// least returns the lowest balance that one of the floors lets its account end with.
func (k stock) least(e *simulate.Effects, floors []floor, f floor, fee uint64) uint64 {
	end := amount.Of(f.After)
	if f.isWallet() {
		end = end.Add(e.Fee).Sub(fee)
		for _, other := range floors {
			end = end.Add(k.guardedLamports(other))
		}
	}
	return max(end.Sub(f.slack).Gain(), min(end.Gain(), 1)) // a floor of 1 still proves who controls the account
}

func (k stock) margin(p *Plan, f floor, _ *simulate.Effects, h simulate.Holding) uint64 {
	return amount.Sub(h.After, k.least(p.effects, p.floors, f, p.fee))
}

// holdTo returns instructions that fail unless the account holds least, and the wallet alone still controls it.
func (f floor) holdTo(e *simulate.Effects, least uint64) []wire.Instruction {
	toItself := f.toItself(e, least)
	noDelegate := f.call([]byte{tokenRevoke}, f.Account, e.Wallet)
	noCloser := f.call([]byte{tokenSetAuthority, closeAuthority, 0}, f.Account, e.Wallet)

	// A thief who takes the account can make the wallet its delegate and close authority,
	// and so let it run any one of these. Revoking first, or clearing twice, takes an owner.
	switch {
	case f.isWallet(), f.amountOnly:
		return []wire.Instruction{toItself}
	case keepsDelegate(e, f.Holding):
		return []wire.Instruction{toItself, noCloser, noCloser}
	case least == 0:
		return []wire.Instruction{noDelegate, noCloser, noCloser}
	}
	return []wire.Instruction{noDelegate, toItself, noCloser}
}

// toItself transfers n from the account to itself.
func (f floor) toItself(e *simulate.Effects, n uint64) wire.Instruction {
	number := binary.LittleEndian.AppendUint64(nil, n)
	if f.isWallet() {
		return f.call(append([]byte{systemTransfer, 0, 0, 0}, number...), e.Wallet, e.Wallet)
	}
	mint, knowsDecimals := e.Mints[f.Mint]
	if f.Asset == simulate.SOL {
		mint.Decimals = 9
		knowsDecimals = true
	}
	// Any address but the associated one can be opened again for a worthless mint, so its floor names the mint.
	if !f.Associated || knowsDecimals && f.Program == solana.Token2022ProgramID {
		data := slices.Concat([]byte{tokenTransferChecked}, number, []byte{mint.Decimals})
		return f.call(data, f.Account, f.Mint, f.Account, e.Wallet)
	}
	return f.call(append([]byte{tokenTransfer}, number...), f.Account, f.Account, e.Wallet)
}

// call is an instruction of the program that owns the account.
func (f floor) call(data []byte, accounts ...solana.PublicKey) wire.Instruction {
	return wire.Instruction{Program: f.Program, Accounts: accounts, Data: data}
}
