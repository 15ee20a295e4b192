package observe

import (
	"bytes"
	"errors"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

const maxCallText = 14 << 10 // a call's 10 KiB of data, in base58

// calls lists the transaction's instructions, then the inner ones. It fails if a third party's program
// may have made calls that the node doesn't show.
func (v *Observation) calls() ([]Call, error) {
	var calls []Call
	for parent, ix := range v.Tx.Message.Instructions {
		c := Call{Program: v.Tx.Program(ix), Data: ix.Data, Parent: parent}
		c.accounts = make([]solana.PublicKey, len(ix.Accounts))
		for n, i := range ix.Accounts {
			if int(i) >= v.Count {
				return nil, errors.New("malformed transaction: an instruction names an account that it doesn't have")
			}
			c.accounts[n] = v.Keys[i]
		}
		if v.Sim.Inner == nil && !Stock(c.Program) && !v.logsShowNoInnerCall() {
			return nil, errors.New("RPC node: its simulation lacks the inner instructions; " +
				"use a node of version 1.18 or later")
		}
		calls = appendCompiled(calls, c)
	}
	for _, ix := range v.Sim.Inner {
		var err error
		calls, err = v.appendInner(calls, ix)
		if err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// Attempted lists the calls of a failed simulation, as far as they can be read.
func (v *Observation) Attempted() []Call {
	calls, _ := v.calls() // they serve only to word the failure
	return calls
}

// logsShowNoInnerCall goes by the runtime's own lines, which a program can add to but not remove.
func (v *Observation) logsShowNoInnerCall() bool {
	has := func(text string) bool { return bytes.Contains(v.Sim.Logs, []byte(text)) }
	return has(" invoke [1]") && !has(" invoke [2]") && !has("Log truncated")
}

// appendInner decodes an inner instruction, in whichever form the node gave it.
func (v *Observation) appendInner(calls []Call, ix node.Inner) ([]Call, error) {
	program, accounts, ok := ix.Resolve(v.Keys[:v.Count])
	if !ok || ix.Parsed == nil && ix.Data == nil {
		return nil, inconsistent("an inner instruction lacks its program or its data, or names an unknown account")
	}
	if ix.Parent < 0 || ix.Parent >= len(v.Tx.Message.Instructions) {
		return nil, inconsistent("an inner instruction belongs to none of the transaction's")
	}
	c := Call{Program: program, Inner: true, Parent: ix.Parent, height: ix.Height}
	if ix.Parsed != nil {
		return appendParsed(calls, c, ix.Parsed), nil
	}
	c.accounts = accounts
	if len(*ix.Data) > maxCallText { // base58 takes quadratic time
		return nil, inconsistent("an inner instruction is larger than the runtime allows")
	}
	if *ix.Data != "" {
		data, err := base58.Decode(*ix.Data)
		if err != nil {
			return nil, inconsistent("an inner instruction's data is not base58")
		}
		c.Data = data
	}
	return appendCompiled(calls, c), nil
}

// appendCompiled decodes a call from its data and accounts. A Batch that can't be split stays one call, of kind Other.
func appendCompiled(calls []Call, c Call) []Call {
	var parts []Call
	if layout.IsTokenProgram(c.Program) && len(c.Data) > 0 && c.Data[0] == tokenBatch {
		parts = unbatch(c)
	}
	if parts == nil {
		parts = []Call{c}
	}
	for _, part := range parts {
		part.decode()
		calls = append(calls, part)
	}
	return calls
}

// unbatch splits a Batch, or returns nil if it is malformed. Each part is a byte for the number of its accounts,
// a byte for the size of its data, and that data.
func unbatch(batch Call) (parts []Call) {
	data := batch.Data[1:]
	accounts := batch.accounts
	for len(data) > 0 {
		if len(data) < 2 {
			return nil
		}
		count := int(data[0])
		end := 2 + int(data[1])
		if count > len(accounts) || end > len(data) {
			return nil
		}
		part := batch
		part.accounts = accounts[:count]
		part.Data = data[2:end]
		parts = append(parts, part)
		accounts = accounts[count:]
		data = data[end:]
	}
	return parts
}

// Beneath returns the places in v.Calls of the calls that the n-th one made, at any depth. If the node gives no
// heights, that is every later call of its top-level instruction.
func (v *Observation) Beneath(n int) (made []int) {
	caller := &v.Calls[n]
	for i := n + 1; i < len(v.Calls); i++ {
		c := &v.Calls[i]
		if !c.Inner || c.Parent != caller.Parent {
			continue
		}
		if caller.Inner && c.height != 0 && c.height <= caller.height {
			break
		}
		made = append(made, i)
	}
	return made
}
