package observe

import (
	"bytes"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// A Kind is what a call plainly does.
type Kind int

// The kinds. Other is the rest, and all of a third-party program's calls.
const (
	Other    Kind = iota
	Inert         // it moves no value; a token program's acts on From, and an approval allows To an Amount
	Pay           // Amount lamports, From → To
	Send          // Amount tokens, From → To
	MintTo        // Amount tokens of the mint From → To
	Burn          // Amount tokens in From, of the mint To
	Withdraw      // Amount lamports out of the nonce, stake, vote or wrapped SOL account From → To
	Close         // all lamports, From → To
	Sweep         // the lamports that the token account From can spare → To
	Collect       // the withheld fees of the mint From → To
	Open          // From becomes a token account of Mint, whose owner is To
)

// A Call is an instruction that ran. Those in a token Batch count one by one.
type Call struct {
	Program solana.PublicKey
	Data    []byte // only the leading tag, or nil, if the node parsed it
	Inner   bool
	Parent  int // the top-level instruction that it is, or that made it

	Kind           Kind
	From, To, Mint solana.PublicKey
	Amount         uint64
	// RentPayer pays whatever rent the token account From lacks. It is set for top-level calls.
	RentPayer solana.PublicKey
	// Base is the key that signs for an address derived from it with a seed.
	Base, Seeded solana.PublicKey

	height uint8 // of an inner call in the stack, or 0 if the node doesn't say

	// A call has one of these: its accounts, or the node's description of it.
	accounts []solana.PublicKey
	parsed   []byte
}

// isTransfer reports whether the call is a plain transfer, which a node's balances are checked against.
func (c *Call) isTransfer() bool { return c.Kind == Pay || c.Kind == Send || c.Kind == MintTo }

// CreatesAccount reports whether the call is the System program's opening of an account.
func (c *Call) CreatesAccount() bool {
	return c.Program == solana.SystemProgramID && (c.tag32() == systemCreate || c.tag32() == systemCreateWithSeed)
}

// SetsAuthority reports whether the call is a token program's SetAuthority.
func (c *Call) SetsAuthority() bool {
	return layout.IsTokenProgram(c.Program) && len(c.Data) > 0 && c.Data[0] == tokenSetAuthority
}

// Freezes reports whether the call is a token program's freeze of an account.
func (c *Call) Freezes(account solana.PublicKey) bool {
	return layout.IsTokenProgram(c.Program) && len(c.Data) > 0 && c.Data[0] == tokenFreeze && c.From == account
}

// OnlySetsUpgrader reports whether a call of the upgradeable loader changes nothing but an authority.
func (c *Call) OnlySetsUpgrader() bool {
	return len(c.Data) > 0 && (c.Data[0] == loaderSetAuthority || c.Data[0] == loaderSetAuthorityChecked)
}

// MayApprove reports whether the call grants an allowance on a token account, or can't be told from one that does.
func (c *Call) MayApprove(account solana.PublicKey) bool {
	switch {
	case !layout.IsTokenProgram(c.Program):
		return false
	case len(c.Data) == 0, c.Data[0] == tokenBatch:
		return c.Names(account)
	}
	return (c.Data[0] == tokenApprove || c.Data[0] == tokenApproveChecked) && c.From == account
}

// Accounts is nil for a call that the node parsed.
func (c *Call) Accounts() []solana.PublicKey { return c.accounts }

// Names reports whether key is among the call's accounts.
func (c *Call) Names(key solana.PublicKey) bool {
	if c.parsed != nil {
		return bytes.Contains(c.parsed, []byte(`"`+key.String()+`"`))
	}
	return slices.Contains(c.accounts, key)
}

// Stock reports whether program is one of Solana's own, whose calls do just what they say.
func Stock(program solana.PublicKey) bool {
	switch program {
	case solana.SystemProgramID, solana.TokenProgramID, solana.Token2022ProgramID,
		solana.SPLAssociatedTokenAccountProgramID, solana.MemoProgramID, layout.NewerMemoProgramID,
		solana.ComputeBudget, solana.StakeProgramID, solana.AddressLookupTableProgramID:
		return true
	}
	return false
}

// AllStock reports whether none of the programs is a third party's.
func AllStock(programs []solana.PublicKey) bool {
	return !slices.ContainsFunc(programs, func(p solana.PublicKey) bool { return !Stock(p) })
}
