package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"
)

const (
	maxAccounts = 64       // that one transaction may lock
	roomPerKey  = 16 << 10 // of loaded data, for a mint or a built-in program
)

// An Instruction is added by Extend or Surround. It has no privileges of its own: an
// account keeps those that it has, and a new one is read-only.
type Instruction struct {
	Program  solana.PublicKey
	Accounts []solana.PublicKey
	Data     []byte
}

// An Addition is what Surround puts around a transaction's own instructions.
type Addition struct {
	Before, After []Instruction
	// Writable, unless it is zero, is a new account that they write.
	Writable solana.PublicKey
	// Loaded is the bytes of account data that they load, beyond what mints and built-in programs take.
	Loaded uint64
}

// Extend returns the transaction, unsigned, with extra after its own
// instructions, and with a compute limit of units unless that is zero.
// keys are all of its accounts, with its lookup tables resolved.
// The error wraps ErrTooLarge if there is no room.
func (t *Tx) Extend(keys []solana.PublicKey, extra []Instruction, units uint32) (*Tx, error) {
	return t.Surround(keys, Addition{After: extra}, units)
}

// Surround is Extend with instructions before the transaction's own too.
func (t *Tx) Surround(keys []solana.PublicKey, a Addition, units uint32) (*Tx, error) {
	m := t.Copy().Message
	extra := slices.Concat(a.Before, a.After)
	if units > 0 {
		if i := t.budgetInstruction(setUnitLimit, 4); t.IsV1() {
			m.TransactionConfig.ComputeUnitLimit = &units
		} else if i >= 0 {
			binary.LittleEndian.PutUint32(m.Instructions[i].Data[1:], units)
		} else {
			data := binary.LittleEndian.AppendUint32([]byte{setUnitLimit}, units)
			extra = append(extra, Instruction{Program: solana.ComputeBudget, Data: data})
		}
	}

	loaded := slices.Clone(keys[len(m.AccountKeys):])
	if !a.Writable.IsZero() {
		firstReadOnly := len(m.AccountKeys) - int(m.Header.NumReadonlyUnsignedAccounts)
		m.AccountKeys = slices.Insert(m.AccountKeys, firstReadOnly, a.Writable)
	}
	makeStatic := func(key solana.PublicKey) {
		m.AccountKeys = append(m.AccountKeys, key)
		m.Header.NumReadonlyUnsignedAccounts++
	}
	for _, ix := range extra {
		if !m.AccountKeys.Contains(ix.Program) {
			// A top-level program can't come from a table. The runtime makes it read-only, wherever it was.
			if i := slices.Index(loaded, ix.Program); i >= 0 {
				dropLoaded(&m, i)
				loaded = slices.Delete(loaded, i, i+1)
			}
			makeStatic(ix.Program)
		}
		for _, key := range ix.Accounts {
			if !m.AccountKeys.Contains(key) && !slices.Contains(loaded, key) {
				makeStatic(key)
			}
		}
	}
	all := slices.Concat([]solana.PublicKey(m.AccountKeys), loaded)
	if len(all) > max(maxAccounts, len(keys)) {
		return nil, fmt.Errorf("%w: more than %d accounts", ErrTooLarge, maxAccounts)
	}
	t.raiseDataLimit(&m, uint64(len(all)-len(keys))*roomPerKey+a.Loaded)

	index := func(key solana.PublicKey) uint16 { return uint16(slices.Index(all, key)) }
	for n, ix := range m.Instructions {
		m.Instructions[n].ProgramIDIndex = index(keys[ix.ProgramIDIndex])
		for i, old := range ix.Accounts {
			ix.Accounts[i] = index(keys[old])
		}
	}
	var added []solana.CompiledInstruction
	for _, ix := range extra {
		compiled := solana.CompiledInstruction{ProgramIDIndex: index(ix.Program), Data: ix.Data}
		for _, key := range ix.Accounts {
			compiled.Accounts = append(compiled.Accounts, index(key))
		}
		added = append(added, compiled)
	}
	m.Instructions = slices.Concat(added[:len(a.Before)], m.Instructions, added[len(a.Before):])
	if len(m.Instructions) > solana.MaxInstructionsV1 {
		return nil, fmt.Errorf("%w: more than %d instructions", ErrTooLarge, solana.MaxInstructionsV1)
	}
	return From(&solana.Transaction{Message: m})
}

// dropLoaded removes the n-th account that the message loads from its tables, where writable ones come first.
func dropLoaded(m *solana.Message, n int) {
	var lists []*solana.Uint8SliceAsNum
	for i := range m.AddressTableLookups {
		lists = append(lists, &m.AddressTableLookups[i].WritableIndexes)
	}
	for i := range m.AddressTableLookups {
		lists = append(lists, &m.AddressTableLookups[i].ReadonlyIndexes)
	}
	for _, list := range lists {
		if n < len(*list) {
			*list = slices.Delete(*list, n, n+1)
			break
		}
		n -= len(*list)
	}
	m.AddressTableLookups = slices.DeleteFunc(m.AddressTableLookups, func(lookup solana.MessageAddressTableLookup) bool {
		return len(lookup.WritableIndexes)+len(lookup.ReadonlyIndexes) == 0
	})
}

// raiseDataLimit lets m, a copy of t's message, load more bytes of account data.
func (t *Tx) raiseDataLimit(m *solana.Message, more uint64) {
	raised := func(n uint32) uint32 { return uint32(min(uint64(n)+more, math.MaxUint32)) }
	if limit := m.TransactionConfig.LoadedAccountsDataSizeLimit; limit != nil {
		*limit = raised(*limit)
	} else if i := t.budgetInstruction(setDataLimit, 4); i >= 0 && !t.IsV1() {
		value := m.Instructions[i].Data[1:]
		binary.LittleEndian.PutUint32(value, raised(binary.LittleEndian.Uint32(value)))
	}
}
