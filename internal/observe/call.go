package observe

import (
	"bytes"
	"encoding/binary"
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
	Other  Kind = iota
	Inert       // it moves no value
	Pay         // Amount lamports, From → To
	Send        // Amount tokens, From → To
	MintTo      // Amount tokens of the mint From → To
	Close       // the token account From
)

// A Call is an instruction that ran. Those in a token Batch count one by one.
type Call struct {
	Program solana.PublicKey
	Data    []byte // only the leading tag, or nil, if the node parsed it
	Inner   bool

	Kind     Kind
	From, To solana.PublicKey
	Amount   uint64
	// Sweeps marks a call that moves lamports From a token account To another, and states no amount.
	Sweeps bool
	// Base is the key that signs for an address derived from it with a seed.
	Base, Seeded solana.PublicKey

	accounts []solana.PublicKey
	parsed   []byte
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

// calls lists the transaction's instructions, then the inner ones.
func (v *Observation) calls() ([]Call, error) {
	var calls []Call
	for _, ix := range v.Tx.Message.Instructions {
		c := Call{Program: v.Tx.Program(ix), Data: ix.Data, accounts: make([]solana.PublicKey, len(ix.Accounts))}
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
		c := Call{Program: solana.PublicKey(*ix.Program), Inner: true}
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

const (
	batchTag    = 255
	maxCallText = 14 << 10 // a call's 10 KiB of data, in base58
)

// appendCompiled decodes a call from its data and accounts.
func appendCompiled(calls []Call, c Call) []Call {
	if layout.IsTokenProgram(c.Program) && len(c.Data) > 0 && c.Data[0] == batchTag {
		if parts := unbatch(c); parts != nil {
			for _, part := range parts {
				part.decodeToken()
				calls = append(calls, part)
			}
			return calls
		}
	}
	switch c.Program {
	case solana.SystemProgramID:
		c.decodeSystem()
	case solana.TokenProgramID, solana.Token2022ProgramID:
		c.decodeToken()
	case solana.StakeProgramID:
		if tag := c.tag32(); tag == 8 || tag == 11 { // Authorize(Checked)WithSeed
			c.Base = c.account(1)
		}
	case solana.VoteProgramID:
		if tag := c.tag32(); tag == 10 || tag == 11 { // Authorize(Checked)WithSeed
			c.Base = c.account(2)
		}
	case solana.MemoProgramID, solana.ComputeBudget:
		c.Kind = Inert
	}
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

func (c *Call) decodeSystem() {
	switch c.tag32() {
	case 0, 2: // CreateAccount, Transfer
		c.moves(Pay, 0, 1, 4)
	case 3: // CreateAccountWithSeed: base, seed, lamports
		if len(c.Data) >= 44 {
			c.moves(Pay, 0, 1, 44+int(min(binary.LittleEndian.Uint64(c.Data[36:]), 1<<10)))
		}
	case 9, 10: // AllocateWithSeed, AssignWithSeed
		if c.Kind = Inert; len(c.Data) >= 36 {
			c.Base, c.Seeded = solana.PublicKey(c.Data[4:36]), c.account(0)
		}
	case 11: // TransferWithSeed
		c.moves(Pay, 0, 2, 4)
		c.Base, c.Seeded = c.account(1), c.account(0)
	case 13: // CreateAccountAllowPrefund
		c.moves(Pay, 1, 0, 4)
	case 1, 4, 6, 7, 8: // Assign, Allocate, and a nonce's upkeep
		c.Kind = Inert
	}
}

func (c *Call) decodeToken() {
	if len(c.Data) == 0 {
		return
	}
	switch tag := c.Data[0]; {
	case tag == 3:
		c.moves(Send, 0, 1, 1)
	case tag == 12:
		c.moves(Send, 0, 2, 1)
	case tag == 26 && len(c.Data) > 1 && c.Data[1] == 1: // TransferCheckedWithFee
		c.moves(Send, 0, 2, 2)
	case tag == 7 || tag == 14:
		c.moves(MintTo, 0, 1, 1)
	case tag == 9:
		c.Kind, c.From, c.To, c.Sweeps = Close, c.account(0), c.account(1), true
	case tag == 38 || tag == 45 && len(c.Data) > 1 && c.Data[1] == 0: // WithdrawExcessLamports, UnwrapLamports of all
		c.From, c.To, c.Sweeps = c.account(0), c.account(1), true
	case inertToken(tag):
		c.Kind = Inert
	}
}

// inertToken reports whether a token instruction only sets up or sets powers.
func inertToken(tag byte) bool {
	return bytes.IndexByte([]byte{0, 4, 5, 6, 10, 11, 13, 20, 21, 22}, tag) >= 0
}

// moves marks a call as a transfer between two of its accounts, of the amount at an offset.
func (c *Call) moves(kind Kind, from, to, offset int) {
	if max(from, to) < len(c.accounts) && offset+8 <= len(c.Data) {
		c.Kind, c.From, c.To, c.Amount = kind, c.accounts[from], c.accounts[to], binary.LittleEndian.Uint64(c.Data[offset:])
	}
}

func (c *Call) account(i int) solana.PublicKey {
	if i < len(c.accounts) {
		return c.accounts[i]
	}
	return solana.PublicKey{}
}

func (c *Call) tag32() int64 {
	if len(c.Data) < 4 {
		return -1
	}
	return int64(binary.LittleEndian.Uint32(c.Data))
}
