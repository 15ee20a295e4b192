package record

import (
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/policy"
)

// A Freeze stops all signing by every guard that shares a ledger.
type Freeze struct {
	Since  time.Time `json:"since"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
}

// A Halt stops a wallet's unattended signing, because more left it than was reserved. A person can still approve.
// Lifting a freeze lifts it too.
type Halt struct {
	// Wallet is the cluster and the address, joined by a colon.
	Wallet string    `json:"wallet"`
	Since  time.Time `json:"since"`
	// Signature is the transaction that caused it.
	Signature solana.Signature `json:"signature"`
}

// A BudgetUse is the state of one budget.
type BudgetUse struct {
	policy.Budget
	// Identity is empty for a budget of the whole wallet.
	// For a tool's it is "tool:" and the name, and for an origin's "origin:" and the origin.
	Identity   string
	Used, Left uint64
}

// An Unproven is a signed transaction that counts as spent, because nothing proves what became of it.
type Unproven struct {
	// ID is the SHA-256 of its message, as in [Record.Messages].
	ID       string    `json:"id"`
	Wallet   string    `json:"wallet"`
	Identity string    `json:"identity,omitempty"`
	Time     time.Time `json:"time"`
	// Signature is what to look for in an explorer. It is zero if the guard never learnt it.
	Signature solana.Signature `json:"signature,omitzero"`
	Reserved  policy.Amounts   `json:"reserved"`
	Why       string           `json:"why"`
}
