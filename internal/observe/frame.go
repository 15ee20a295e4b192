package observe

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
)

// A Frame is the instructions that the guard has put around a transaction's own. The zero Frame is none.
type Frame struct {
	Before, After int // how many there are
	// Notes is the account that they open for the length of the transaction, and close to the wallet. It may be zero.
	Notes solana.PublicKey
}

// Holds reports whether the n-th of count top-level instructions is the frame's.
func (f Frame) Holds(n, count int) bool { return n < f.Before || n >= count-f.After }

// LeaveOut takes a frame's notes, and its calls of the program that keeps them, out of the observation. That program
// is the guard's choice, and only checks. The frame's calls of stock programs stay, since they move lamports.
func (v *Observation) LeaveOut(f Frame) {
	notes := v.Index(f.Notes)
	if f.Notes.IsZero() || notes < 0 || v.Index(v.Wallet) < 0 {
		return
	}
	instructions := v.Tx.Message.Instructions
	v.Calls = slices.DeleteFunc(v.Calls, func(c Call) bool {
		return f.Holds(c.Parent, len(instructions)) && !Stock(v.Tx.Program(instructions[c.Parent]))
	})
	// Anyone can send lamports to the address. The wallet gets them, but not from the transaction's own instructions.
	wallet := &v.After[v.Index(v.Wallet)]
	wallet.Lamports = amount.Sub(wallet.Lamports, v.Before[notes].Lamports)
	v.Before[notes] = layout.Account{}
	v.After[notes] = layout.Account{}
}
