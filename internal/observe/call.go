package observe

import (
	"bytes"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"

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

	accounts []solana.PublicKey
	parsed   []byte
}

// isTransfer reports whether the call is a plain transfer, which a node's balances are checked against.
func (c *Call) isTransfer() bool { return c.Kind == Pay || c.Kind == Send || c.Kind == MintTo }

// SetsAuthority reports whether the call is a token program's SetAuthority.
func (c *Call) SetsAuthority() bool {
	return layout.IsTokenProgram(c.Program) && len(c.Data) > 0 && c.Data[0] == tokenSetAuthority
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
	case solana.SystemProgramID, solana.TokenProgramID, solana.Token2022ProgramID, solana.SPLAssociatedTokenAccountProgramID,
		solana.MemoProgramID, solana.ComputeBudget, solana.StakeProgramID, solana.AddressLookupTableProgramID:
		return true
	}
	return false
}

// AllStock reports whether none of the programs is a third party's.
func AllStock(programs []solana.PublicKey) bool {
	return !slices.ContainsFunc(programs, func(p solana.PublicKey) bool { return !Stock(p) })
}

// calls lists the transaction's instructions, then the inner ones.
func (v *Observation) calls() ([]Call, error) {
	var calls []Call
	for parent, ix := range v.Tx.Message.Instructions {
		c := Call{Program: v.Tx.Program(ix), Data: ix.Data, Parent: parent, accounts: make([]solana.PublicKey, len(ix.Accounts))}
		for n, i := range ix.Accounts {
			if int(i) >= v.Count {
				return nil, errors.New("malformed transaction: an instruction names an account that it doesn't have")
			}
			c.accounts[n] = v.Keys[i]
		}
		if v.Sim.Inner == nil && !Stock(c.Program) && !v.logsShowNoInnerCall() {
			return nil, errors.New("RPC node: its simulation lacks the inner instructions; use a node of version 1.18 or later")
		}
		calls = appendCompiled(calls, c)
	}
	for _, ix := range v.Sim.Inner {
		if ix.Program == nil || ix.Parsed == nil && ix.Data == nil {
			return nil, inconsistent("an inner instruction lacks its program or its data")
		}
		if ix.Parent < 0 || ix.Parent >= len(v.Tx.Message.Instructions) {
			return nil, inconsistent("an inner instruction belongs to none of the transaction's")
		}
		c := Call{Program: solana.PublicKey(*ix.Program), Inner: true, Parent: ix.Parent}
		if ix.Parsed != nil {
			calls = appendParsed(calls, c, ix.Parsed)
			continue
		}
		for _, key := range ix.Accounts {
			c.accounts = append(c.accounts, solana.PublicKey(key))
		}
		if len(*ix.Data) > maxCallText {
			return nil, inconsistent("an inner instruction is larger than the runtime allows")
		}
		if *ix.Data != "" {
			var err error
			if c.Data, err = base58.Decode(*ix.Data); err != nil {
				return nil, inconsistent("an inner instruction's data is not base58")
			}
		}
		calls = appendCompiled(calls, c)
	}
	return calls, nil
}

// logsShowNoInnerCall goes by the runtime's own lines, which a program can add to but not remove.
func (v *Observation) logsShowNoInnerCall() bool {
	has := func(text string) bool { return bytes.Contains(v.Sim.Logs, []byte(text)) }
	return has(" invoke [1]") && !has(" invoke [2]") && !has("Log truncated")
}

const maxCallText = 14 << 10 // a call's 10 KiB of data, in base58

// appendCompiled decodes a call from its data and accounts.
func appendCompiled(calls []Call, c Call) []Call {
	if layout.IsTokenProgram(c.Program) && len(c.Data) > 0 && c.Data[0] == tokenBatch {
		if parts := unbatch(c); parts != nil {
			for _, part := range parts {
				part.decodeToken()
				calls = append(calls, part)
			}
			return calls
		}
	}
	c.decode()
	return append(calls, c)
}

// unbatch splits a Batch, or returns nil if it is malformed.
func unbatch(batch Call) (parts []Call) {
	for data, accounts := batch.Data[1:], batch.accounts; len(data) > 0; {
		if len(data) < 2 || int(data[0]) > len(accounts) || int(data[1]) > len(data)-2 {
			return nil
		}
		part := batch
		part.accounts, accounts = accounts[:data[0]], accounts[data[0]:]
		part.Data, data = data[2:2+int(data[1])], data[2+int(data[1]):]
		parts = append(parts, part)
	}
	return parts
}
