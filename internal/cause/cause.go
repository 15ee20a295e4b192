// Package cause says in plain words why a transaction failed, in a simulation or on the chain.
//
// The words are ours. What a node or a program wrote appears only escaped and cut short, and only where no
// cause is recognised. Nothing is decided by a cause, since a hostile program can fake most of them.
package cause

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/internal/wire"
)

// A Failure is what is known of a failed transaction. Only Err is required, and each other field adds detail.
type Failure struct {
	// Err and Logs are as the node gave them.
	Err, Logs json.RawMessage
	Tx        *wire.Tx
	// IsFloor reports whether the top-level instruction at an index is one that the guard added to check balances.
	IsFloor func(index int) bool
	// Simulated has the accounts as a simulation found them.
	Simulated *observe.Observation
	Cluster   string
	// LeastBalance is the lamports that an account with no data must hold.
	LeastBalance uint64
	// Clean escapes outside text and cuts it short. Nil is [safetext.Escape].
	Clean func(text string, limit int) string
}

// Reason returns a clause that names the cause and, where there is one, the way out.
func (f Failure) Reason() string {
	var name string
	if json.Unmarshal(f.Err, &name) == nil {
		return f.ofTransaction(name)
	}
	var detailed struct {
		InstructionError         []json.RawMessage
		InsufficientFundsForRent *struct {
			Index int `json:"account_index"`
		}
	}
	_ = json.Unmarshal(f.Err, &detailed) // any other shape is quoted below
	var index uint8
	switch parts := detailed.InstructionError; {
	case detailed.InsufficientFundsForRent != nil:
		return f.belowLeastBalance(detailed.InsufficientFundsForRent.Index)
	case len(parts) == 2 && json.Unmarshal(parts[0], &index) == nil:
		return f.instruction(int(index), parts[1]).reason()
	}
	return f.unrecognised(string(f.Err))
}

// ofTransaction words an error that no instruction caused.
func (f Failure) ofTransaction(name string) string {
	const feePayer = 0
	payer, lamports, known := f.holder(feePayer)
	wayOut := "; send it some first"
	if f.isSponsored() { // whoever built the transaction chose that address
		wayOut = "; that is for its owner to mend, so send it none"
	}
	switch name {
	case "AccountNotFound":
		return payer + " has no SOL to pay the fee with" + wayOut
	case "InsufficientFundsForFee":
		if known {
			return fmt.Sprintf("%s has %s, which is too little for the fee", payer, sol(lamports)) + wayOut
		}
		return payer + " has too little SOL for the fee" + wayOut
	case "InvalidAccountForFee":
		return payer + " is not a plain account, so it can't pay the fee"
	case "ProgramAccountNotFound", "InvalidProgramForExecution":
		return "it calls a program that doesn't exist here; it may have been built for another cluster"
	case "AddressLookupTableNotFound", "InvalidAddressLookupTableIndex":
		return "a lookup table that it uses is missing or too short; build it again"
	case "BlockhashNotFound":
		return "its blockhash has expired, or is another cluster's; build it again"
	case "AlreadyProcessed":
		return "the network has run it already; don't send it again"
	}
	return f.unrecognised(name)
}

// isSponsored reports whether a simulation shows that another party pays the fee.
func (f Failure) isSponsored() bool {
	v := f.Simulated
	return v != nil && len(v.Keys) > 0 && v.Keys[0] != v.Wallet
}

// belowLeastBalance words an account that would end with some SOL, but less than the network demands.
func (f Failure) belowLeastBalance(index int) string {
	who, lamports, known := f.holder(index)
	switch {
	case !known:
		return "an account would be left with less SOL than the network makes it keep"
	case lamports == 0:
		return fmt.Sprintf("%s is new, and needs at least %s", who, sol(f.LeastBalance))
	case f.Simulated.Before[index].Space > 0:
		return who + " would be left with less SOL than the network makes it keep"
	}
	return fmt.Sprintf("after the fee, %s would be left with less than the %s that the network makes it keep",
		who, sol(f.LeastBalance))
}

// holder names the account at an index, and gives its balance if that is known.
func (f Failure) holder(index int) (who string, lamports uint64, known bool) {
	v := f.Simulated
	if v == nil || index < 0 || index >= v.Count || index >= len(v.Before) {
		return "the fee payer", 0, false
	}
	return f.name(v.Keys[index]), v.Before[index].Lamports, true
}

// name needs a simulation.
func (f Failure) name(address solana.PublicKey) string {
	if address == f.Simulated.Wallet {
		return "the wallet"
	}
	return "the address " + address.String()
}

func sol(lamports uint64) string { return amount.Format(lamports, 9) + " SOL" }

func (f Failure) unrecognised(said string) string {
	return "the network rejects it with the error " + f.quote(said)
}

// quote shows outside text between quotes that it can't close.
func (f Failure) quote(text string) string {
	clean := f.Clean
	if clean == nil {
		clean = safetext.Escape
	}
	return `"` + strings.ReplaceAll(clean(text, 160), `"`, "'") + `"`
}
