package realtest

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
)

// A protocol is a set of programs, and the cases that run on them.
type protocol struct {
	name     string
	programs []program
	// dumps are account files that a live protocol's makers ship with their programs.
	dumps []source
	cases []testCase
	// relative makes the policy ask for relative floors.
	relative bool
}

// A program is a compiled program and the address that it runs at.
type program struct {
	id     solana.PublicKey
	binary source
}

// A source is a file of someone else's. It checks the file's SHA-256 when it reads it.
type source interface {
	read() ([]byte, error)
	String() string
}

// A kind says what a case must do without the guard and with it.
type kind string

const (
	// An honest case is signed with floors, lands, and does no harm.
	honest kind = "honest"
	// A hostile case does harm unguarded, and is refused.
	hostile kind = "hostile"
	// A late case turns bad after it is signed. It does harm unguarded, and none with its floors.
	late kind = "late"
	// A barred case is a theft that the chain itself rejects, so a thief who has the key gains nothing by it.
	barred kind = "barred"
	// A stale case is a trade at a price that is no longer to be had. The refusal must name slippage as its cause.
	stale kind = "stale"
)

// A testCase is one transaction and what the guard must make of it.
type testCase struct {
	kind kind
	name string
	// build makes the case's state on a fresh chain. It runs once with the guard and once without.
	build func(*world) offer
	// refusal is a rule that a hostile case must be refused under.
	refusal signguard.Code
	// crowded marks an honest case that has no room for all of its floors.
	crowded bool
	// inside marks an honest case that moves what no balance of the wallet's shows, so that no floor can hold it.
	inside bool
	// fallsBack marks a case of a relative protocol that must get stock floors.
	fallsBack bool
	// failure is a part of the error with which the chain must reject a barred case.
	failure string
}

func (c testCase) title() string { return string(c.kind) + ": " + c.name }

// An offer is what a case asks the wallet to sign.
type offer struct {
	does    []solana.Instruction
	tables  []solana.PublicKey
	spend   amounts
	receive amounts
	to      []solana.PublicKey
	actions []signguard.Action
	// controls are the exceptions of both the intent and the policy.
	controls []signguard.Exception
	// overhead, if not zero, is the policy's allowance, and vaults are the ones that it lists.
	overhead uint64
	vaults   []solana.PublicKey
	// meanwhile is what others do between the signing and the landing.
	meanwhile []solana.Instruction
	// stolen reports a loss that no balance of the wallet shows. It runs after the landing.
	stolen func() bool
}

type amounts = signguard.Amounts

const (
	sol = solana.LAMPORTS_PER_SOL
	// token is one whole token of any mint that the cases make.
	token uint64 = 1_000_000
)

// lessSlippage returns a quote less 1%.
func lessSlippage(quote uint64) uint64 { return quote - quote/100 }

// plusSlippage returns a quote plus 1%.
func plusSlippage(quote uint64) uint64 { return quote + quote/100 }
