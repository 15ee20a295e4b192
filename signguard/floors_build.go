package signguard

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/simulate"
)

// The compute units that one account's floor is given. If these fall short,
// as on a cluster with the older Token program, they are multiplied by generousUnits.
var floorUnits = map[solana.PublicKey]uint64{solana.SystemProgramID: 300, solana.TokenProgramID: 800, solana.Token2022ProgramID: 7000}

const (
	generousUnits        = 16
	lamportsPerSignature = 5000
	maxCalls             = 64 // that the runtime runs in one transaction, inner ones included
)

// Why a transaction can't take its floors. Each ends the sentence "The account has no floor, as".
var (
	errNoRoom  = errors.New("there is no room")
	errTooDear = errors.New("it would raise the fee past what is allowed")
)

// build appends p.floors to the transaction, or says why they don't fit.
func (p *plan) build() error {
	p.tx, p.fee = nil, p.e.Fee
	if len(p.floors) == 0 {
		return nil
	}
	var (
		extra []wire.Instruction
		need  uint64
	)
	for _, f := range p.floors {
		extra, need = append(extra, f.instructions(p.e)...), need+floorUnits[f.Program]
	}
	if p.generous {
		need *= generousUnits
	}
	original := p.leg.tx
	budget, used := original.Budget(), p.e.ComputeUnits
	var units uint64
	switch {
	case budget.HasUnits:
		// The original instructions keep a tenth to spare, if they had it.
		units = max(budget.Units, min(budget.Units, used+used/10)+need)
	case budget.Price > 0:
		// Each added instruction would raise the default limit, and the fee with it.
		units = used + used/5 + need + floorUnits[solana.SystemProgramID]
	}
	units = min(units, wire.MaxUnits)
	tx, err := original.Extend(p.e.Accounts, extra, uint32(units))
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return errNoRoom
	case err != nil:
		return err
	}
	p.appended = len(tx.Message.Instructions) - len(original.Message.Instructions)
	if len(p.e.Calls)+p.appended > maxCalls {
		return errNoRoom
	}
	if p.e.Signers[0] != p.e.Wallet || units == 0 {
		p.tx = tx
		return nil
	}
	base := amount.Sub(p.e.Fee, budget.PriorityFee(budget.Units))
	if !budget.HasUnits {
		base = lamportsPerSignature * original.SignatureCount()
	}
	fee := amount.Add(base, budget.PriorityFee(units))
	if fee > p.e.Fee && p.room(p.verdict, SOL, nil, 0, fee-p.e.Fee).Loss() > 0 {
		return errTooDear
	}
	p.tx = tx
	p.fee = fee
	return nil
}

func keepsDelegate(e *simulate.Effects, h simulate.Holding) bool {
	return !h.Delegate.IsZero() && h.Delegate != e.Wallet
}

// instructions fail unless the account holds f.least, and the wallet alone still controls it.
func (f floor) instructions(e *simulate.Effects) []wire.Instruction {
	const systemTransfer, transfer, revoke, setAuthority, transferChecked, closeAccount = 2, 3, 5, 6, 12, 3
	least := binary.LittleEndian.AppendUint64(nil, f.least)
	call := func(data []byte, accounts ...solana.PublicKey) wire.Instruction {
		return wire.Instruction{Program: f.Program, Accounts: accounts, Data: data}
	}
	if f.Mint.IsZero() {
		return []wire.Instruction{call(append([]byte{systemTransfer, 0, 0, 0}, least...), e.Wallet, e.Wallet)}
	}
	toItself := call(append([]byte{transfer}, least...), f.Account, f.Account, e.Wallet)
	mint, read := e.Mints[f.Mint]
	if f.Asset == SOL {
		mint.Decimals, read = 9, true
	}
	// Any address but the associated one can be opened again for a worthless mint, so its floor names the mint.
	if !f.Associated || read && f.Program == solana.Token2022ProgramID {
		toItself = call(slices.Concat([]byte{transferChecked}, least, []byte{mint.Decimals}), f.Account, f.Mint, f.Account, e.Wallet)
	}
	noDelegate := call([]byte{revoke}, f.Account, e.Wallet)
	noCloser := call([]byte{setAuthority, closeAccount, 0}, f.Account, e.Wallet)

	// A thief who takes the account can make the wallet its delegate and close authority,
	// and so let it run any one of these. Revoking first, or clearing twice, takes an owner.
	switch {
	case f.amountOnly:
		return []wire.Instruction{toItself}
	case keepsDelegate(e, f.Holding):
		return []wire.Instruction{toItself, noCloser, noCloser}
	case f.least == 0:
		return []wire.Instruction{noDelegate, noCloser, noCloser}
	}
	return []wire.Instruction{noDelegate, toItself, noCloser}
}
