package lighthouse

import (
	"encoding/binary"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/wire"
)

const (
	notesID = 0
	// NoteSize is the bytes that one figure takes in the notes.
	NoteSize = 8
	// amountOffset is where a token account has its amount.
	amountOffset = 64
)

// Notes is a wallet's memory account. The first note opens it, and the wallet pays its rent until it is closed.
type Notes struct {
	Address solana.PublicKey
	wallet  solana.PublicKey
	bump    byte
}

// NotesOf returns a wallet's notes.
func NotesOf(wallet solana.PublicKey) Notes {
	// The search fails only if 255 hashes in a row are on the curve.
	address, bump, _ := solana.FindProgramAddress([][]byte{[]byte("memory"), wallet[:], {notesID}}, ID)
	return Notes{Address: address, wallet: wallet, bump: bump}
}

// AreReachedBy reports whether a transaction could change or close the notes. keys are all its accounts.
// A top-level write needs no more than the wallet's signature, and so does a close at any depth.
func (n Notes) AreReachedBy(tx *wire.Tx, keys []solana.PublicKey) bool {
	writes := func(ix solana.CompiledInstruction) bool {
		return tx.Program(ix) == ID && len(ix.Data) > 0 && (ix.Data[0] == memoryWrite || ix.Data[0] == memoryClose)
	}
	return slices.Contains(keys, n.Address) || slices.ContainsFunc(tx.Message.Instructions, writes)
}

// A Gauge is a figure that must not change by less than Least, which is negative for a loss.
type Gauge struct {
	Account  solana.PublicKey
	Lamports bool // or else it is the token amount
	FromZero bool // the account is not there yet
	Least    amount.Sum
}

// Note writes down a gauge's figure as the i-th.
func (n Notes) Note(i int, g Gauge) wire.Instruction {
	const accountData, accountField, constant = 0, 1, 2
	const lamportsField = 1
	data := binary.AppendUvarint([]byte{memoryWrite, notesID, n.bump}, uint64(i*NoteSize))
	switch {
	case g.FromZero:
		data = binary.LittleEndian.AppendUint64(append(data, constant, valueU64), 0)
	case g.Lamports:
		data = append(data, accountField, lamportsField)
	default:
		data = append(data, accountData, amountOffset, 0, NoteSize, 0) // two numbers of 16 bits
	}
	return call(data, ID, solana.SystemProgramID, n.wallet, n.Address, g.Account)
}

// Check fails unless a gauge's figure, less the i-th note, is at least g.Least.
func (n Notes) Check(i int, g Gauge) wire.Instruction {
	const ofAccountField, ofAccountData = 0, 1
	const lamportsChange, u64Change = 0, 6
	note := binary.AppendUvarint(nil, uint64(i*NoteSize))
	figure := slices.Concat([]byte{ofAccountData}, note, []byte{amountOffset, u64Change})
	if g.Lamports {
		figure = slices.Concat([]byte{ofAccountField}, note, []byte{lamportsChange})
	}
	data := slices.Concat([]byte{assertChange, silent}, figure, g.Least.Bytes(), []byte{atLeast})
	return call(data, n.Address, g.Account)
}

// Close returns the notes' rent to the wallet.
func (n Notes) Close() wire.Instruction {
	return call([]byte{memoryClose, notesID, n.bump}, ID, n.wallet, n.Address)
}
