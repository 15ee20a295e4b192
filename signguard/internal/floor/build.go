package floor

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/simulate"
)

// floorUnits are the compute units that one account's floor is given. If these fall short,
// as on a cluster with the older Token program, they are multiplied by generousUnits.
var floorUnits = map[solana.PublicKey]uint64{
	solana.SystemProgramID:    300,
	solana.TokenProgramID:     800,
	solana.Token2022ProgramID: 7000,
}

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

// built is a transaction with floors.
type built struct {
	tx       *wire.Tx // nil if there are no floors
	appended int      // instructions
	fee      uint64   // what the wallet will pay for it
}

// build appends floors to the original transaction, or says why they don't fit.
func (p *Plan) build(floors []floor) (built, error) {
	result := built{fee: p.effects.Fee}
	if len(floors) == 0 {
		return result, nil
	}
	var extra []wire.Instruction
	for _, f := range floors {
		extra = append(extra, f.instructions(p.effects)...)
	}
	units := p.unitLimit(floors)
	tx, err := p.original.Extend(p.effects.Accounts, extra, uint32(units))
	if errors.Is(err, wire.ErrTooLarge) {
		return result, errNoRoom
	}
	if err != nil {
		return result, err
	}
	appended := len(tx.Message.Instructions) - len(p.original.Message.Instructions)
	if len(p.effects.Calls)+appended > maxCalls {
		return result, errNoRoom
	}
	fee := p.feeFor(units)
	if fee > p.effects.Fee && (exposure{}).room(p.verdict, simulate.SOL, fee-p.effects.Fee).Loss() > 0 {
		return result, errTooDear
	}
	return built{tx, appended, fee}, nil
}

// unitLimit returns the compute limit that the transaction needs with its floors, or 0 if it need set none.
func (p *Plan) unitLimit(floors []floor) uint64 {
	var need uint64
	for _, f := range floors {
		need += floorUnits[f.Program]
	}
	if p.generous {
		need *= generousUnits
	}
	budget := p.original.Budget()
	used := p.effects.ComputeUnits
	var units uint64
	switch {
	case budget.HasUnits:
		// The original instructions keep a tenth to spare, if they had it.
		units = max(budget.Units, min(budget.Units, used+used/10)+need)
	case budget.Price > 0:
		// Each added instruction would raise the default limit, and the fee with it.
		units = used + used/5 + need + floorUnits[solana.SystemProgramID]
	}
	return min(units, wire.MaxUnits)
}

// feeFor returns what the wallet pays under a compute limit.
func (p *Plan) feeFor(units uint64) uint64 {
	if p.effects.Signers[0] != p.effects.Wallet || units == 0 {
		return p.effects.Fee
	}
	budget := p.original.Budget()
	base := lamportsPerSignature * p.original.SignatureCount()
	if budget.HasUnits {
		base = amount.Sub(p.effects.Fee, budget.PriorityFee(budget.Units))
	}
	return amount.Add(base, budget.PriorityFee(units))
}

// keepsDelegate reports an allowance that is meant to stay, which a floor must therefore not revoke.
func keepsDelegate(e *simulate.Effects, h simulate.Holding) bool {
	return !h.Delegate.IsZero() && h.Delegate != e.Wallet
}

// The tags of the instructions that floors are made of.
const (
	systemTransfer       = 2
	tokenTransfer        = 3
	tokenRevoke          = 5
	tokenSetAuthority    = 6
	tokenTransferChecked = 12

	closeAuthority = 3 // the kind of authority that tokenSetAuthority clears
)

// instructions fail unless the account holds f.least, and the wallet alone still controls it.
func (f floor) instructions(e *simulate.Effects) []wire.Instruction {
	least := binary.LittleEndian.AppendUint64(nil, f.least)
	call := func(data []byte, accounts ...solana.PublicKey) wire.Instruction {
		return wire.Instruction{Program: f.Program, Accounts: accounts, Data: data}
	}
	if f.Mint.IsZero() {
		return []wire.Instruction{call(append([]byte{systemTransfer, 0, 0, 0}, least...), e.Wallet, e.Wallet)}
	}
	toItself := call(append([]byte{tokenTransfer}, least...), f.Account, f.Account, e.Wallet)
	mint, knowsDecimals := e.Mints[f.Mint]
	if f.Asset == simulate.SOL {
		mint.Decimals = 9
		knowsDecimals = true
	}
	// Any address but the associated one can be opened again for a worthless mint, so its floor names the mint.
	if !f.Associated || knowsDecimals && f.Program == solana.Token2022ProgramID {
		data := slices.Concat([]byte{tokenTransferChecked}, least, []byte{mint.Decimals})
		toItself = call(data, f.Account, f.Mint, f.Account, e.Wallet)
	}
	noDelegate := call([]byte{tokenRevoke}, f.Account, e.Wallet)
	noCloser := call([]byte{tokenSetAuthority, closeAuthority, 0}, f.Account, e.Wallet)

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
