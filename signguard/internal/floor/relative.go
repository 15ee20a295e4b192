package floor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/simulate"
)

// relative floors have Lighthouse note each balance before the transaction's own instructions, and check its change
// after them. So neither a deposit nor another transaction of the wallet's widens or breaks them.
//
// An account that the transaction opens idempotently may or may not be there when it lands. The floors open it
// before the notes are taken, and close it again if it is temporary. Then every change is the same either way.
type relative struct {
	notes   lighthouse.Notes
	caution Caution
}

// The compute units that the parts of relative floors are given, or cautiousRelativeUnits times as many.
// Deriving an associated address takes 1,500 for each try.
const (
	notesUnits   = 10_000
	gaugeUnits   = 7000
	controlUnits = 12_000
	openingUnits = 40_000

	cautiousRelativeUnits = 3
)

const (
	notesCalls   = 3       // the inner calls that opening the notes can make
	openingCalls = 6       // the same for an associated account
	programSize  = 2 << 20 // more than Lighthouse's code takes of a limit on loaded data
)

// fits says why a transaction can't have relative floors, whatever room it has.
func (relative) fits(tx *wire.Tx, e *simulate.Effects) error {
	if tx.SignatureCount() > uint64(len(tx.Signatures)) {
		return errors.New("it has the runtime verify signatures, which names instructions by their place")
	}
	const mostNotes = 2 * lighthouse.NoteSize // for each account
	rent := uint64(accountOverhead+mostNotes*len(e.Holdings)) * mostRentPerByte
	canPayRent := false
	for _, h := range e.Holdings {
		o := openingOf(e, h.Account)
		switch {
		case h.Mint.IsZero():
			canPayRent = h.Locked == "" && min(amount.Sub(h.Before, e.Fee), h.After) >= 2*rent // and keep its own
		case h.Gone && h.Asset == simulate.SOL && !o.Temporary:
			return fmt.Errorf("it counts on the wrapped SOL in account %s", h.Account)
		case !h.Gone && h.Started == 0 && !h.Fresh && o.Account.IsZero():
			return fmt.Errorf("account %s can't be opened before the transaction's own instructions", h.Account)
		}
	}
	if !canPayRent {
		return errors.New("the wallet can't pay the rent of Lighthouse's notes")
	}
	return nil
}

// openingOf returns the zero Opening if there is none for the account.
func openingOf(e *simulate.Effects, account solana.PublicKey) simulate.Opening {
	i := slices.IndexFunc(e.Openings, func(o simulate.Opening) bool { return o.Account == account })
	if i < 0 {
		return simulate.Opening{}
	}
	return e.Openings[i]
}

// forgone are the lamports that lie at the addresses of accounts that are opened before the notes. Anyone can put them
// there, and only the first of several transactions gets them.
func (relative) forgone(e *simulate.Effects) (lamports uint64) {
	for _, o := range e.Openings {
		if o.Prefunded {
			lamports = amount.Add(lamports, o.Lamports)
		}
	}
	return lamports
}

// startingLamports returns what lies at the address of a token account before the transaction.
func startingLamports(e *simulate.Effects, h simulate.Holding) uint64 {
	return max(h.Started, openingOf(e, h.Account).Lamports)
}

// whyUnguardable is always empty, since Lighthouse only reads.
func (relative) whyUnguardable(*simulate.Effects, simulate.Holding) string { return "" }

// guardedLamports are all of them for wrapped SOL, whose floor goes by lamports.
func (relative) guardedLamports(f floor) uint64 {
	if f.withLamports || f.Asset == simulate.SOL {
		return f.Excess
	}
	return 0
}

func (k relative) instructions(e *simulate.Effects, floors []floor, _ uint64) addition {
	a := prepare(e)
	var gauges []lighthouse.Gauge
	for _, f := range floors {
		g := f.gauge(e)
		if f.isWallet() {
			gauges = slices.Insert(gauges, 0, g)
		} else {
			gauges = append(gauges, g)
		}
		if f.withLamports && !g.Lamports {
			g.Lamports = true
			g.Least = lamportsChange(e, f.Holding)
			gauges = append(gauges, g)
		}
		a.After = append(a.After, f.keepControl(e)...)
		a.units += f.controlUnits()
	}
	// The last note is taken first, so all the notes' rent is paid before the wallet's lamports are noted.
	for i, g := range slices.Backward(gauges) {
		a.Before = append(a.Before, k.notes.Note(i, g))
		a.After = append(a.After, k.notes.Check(i, g))
		a.units += gaugeUnits
	}
	a.After = append(a.After, k.notes.Close())
	a.Writable = k.notes.Address
	a.Loaded = programSize
	a.innerCalls += notesCalls
	a.units += notesUnits
	if k.caution >= MoreUnits {
		a.units *= cautiousRelativeUnits
	}
	return a
}

// prepare returns the instructions that make the start the same, whatever has landed since the simulation.
func prepare(e *simulate.Effects) (a addition) {
	for _, o := range e.Openings {
		a.Before = append(a.Before, wire.Instruction{
			Program:  solana.SPLAssociatedTokenAccountProgramID,
			Accounts: []solana.PublicKey{e.Wallet, o.Account, e.Wallet, o.Mint, solana.SystemProgramID, o.Program},
			Data:     []byte{createIdempotent},
		})
		if o.Temporary {
			accounts := []solana.PublicKey{o.Account, e.Wallet, e.Wallet}
			closing := wire.Instruction{Program: o.Program, Accounts: accounts, Data: []byte{tokenClose}}
			a.Before = append(a.Before, closing)
		}
		a.units += openingUnits
		a.innerCalls += openingCalls
	}
	// The wallet's other transactions could open and fill an account that no floor watches.
	for _, address := range e.Vacant {
		if !openingOf(e, address).Temporary {
			a.Before = append(a.Before, lighthouse.AssertBare(address))
			a.units += pinUnits
		}
	}
	// An account that is there at only one end has no change to check. So it must not start with more than simulated.
	for _, h := range e.Holdings {
		switch {
		case h.Fresh:
			a.Before = append(a.Before, lighthouse.AssertBare(h.Account))
			a.units += pinUnits
		case h.Gone && !openingOf(e, h.Account).Temporary:
			a.Before = append(a.Before, lighthouse.AssertToken(h.Account, lighthouse.HoldsAtMost(h.Before)))
			a.units += pinUnits
		}
	}
	return a
}

// gauge goes by lamports for wrapped SOL, since anyone can add to those and leave it to the transaction to sync them.
func (f floor) gauge(e *simulate.Effects) lighthouse.Gauge {
	return lighthouse.Gauge{
		Account: f.Account, Lamports: f.Asset == simulate.SOL, FromZero: f.Fresh,
		Least: change(e, f.Holding).Sub(f.slack),
	}
}

// change returns how an account's gauge moves in a simulation, between the notes and the end.
func change(e *simulate.Effects, h simulate.Holding) amount.Sum {
	switch {
	case h.Asset == simulate.SOL:
		return lamportsChange(e, h)
	case h.Fresh:
		return amount.Of(h.After)
	}
	return amount.Of(h.After).Sub(h.Before)
}

// lamportsChange leaves out the fee and what [prepare] moves, since both come before the notes.
func lamportsChange(e *simulate.Effects, h simulate.Holding) amount.Sum {
	if !h.Mint.IsZero() {
		end := amount.Of(h.Spare)
		if h.Asset == simulate.SOL {
			end = end.Add(h.After)
		}
		if h.Fresh {
			return end
		}
		return end.Sub(startingLamports(e, h)).Sub(openingOf(e, h.Account).Rent)
	}
	moved := amount.Of(h.After).Sub(h.Before).Add(e.Fee)
	for _, o := range e.Openings {
		moved = moved.Add(o.Rent)
		if o.Temporary {
			moved = moved.Sub(o.Lamports)
		}
	}
	return moved
}

func (relative) margin(p *Plan, f floor, e *simulate.Effects, h simulate.Holding) uint64 {
	return change(e, h).Plus(f.gauge(p.effects).Least.Neg()).Gain()
}

// keepControl returns instructions that fail unless the same parties control the account as in the simulation.
func (f floor) keepControl(e *simulate.Effects) []wire.Instruction {
	if f.isWallet() {
		return []wire.Instruction{lighthouse.AssertBare(f.Account)}
	}
	facts := []lighthouse.Fact{lighthouse.IsAssociated()}
	if !f.Associated {
		facts = []lighthouse.Fact{lighthouse.HasOwner(e.Wallet), lighthouse.HasMint(f.Mint)}
	}
	facts = append(facts, lighthouse.HasCloser(f.CloseAuthority))
	if !keepsDelegate(e, f.Holding) { // one that spends its allowance meanwhile stops being the delegate
		facts = append(facts, lighthouse.HasDelegate(f.Delegate))
	}
	if f.Locked == "" {
		facts = append(facts, lighthouse.IsThawed())
	}
	instructions := []wire.Instruction{lighthouse.AssertToken(f.Account, facts...)}
	if f.Locked == "" && f.Program == solana.Token2022ProgramID {
		// Lighthouse reads no extension. This fails if the account now requires memos, or its mint is paused.
		instructions = append(instructions, f.toItself(e, 0))
	}
	return instructions
}

func (f floor) controlUnits() uint64 {
	if f.isWallet() {
		return pinUnits
	}
	return controlUnits + stockUnits[f.Program]
}
