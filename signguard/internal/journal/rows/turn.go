package rows

import (
	"time"

	"github.com/signsafe/signsafe/signguard/policy"
)

// A Turn says which of a wallet's transactions may be signed now. A stock floor is an absolute balance, so any other
// transaction can break it. One with stock floors therefore holds the wallet alone, and all others share it.
//
// The turn is held first under a short lease, while the sharers land and the floors are worked out. The signed attempt
// then holds it until it lands or its blockhash expires. Sharers take the turn only to get in between two such holders.
type Turn struct {
	Holder  string    `json:"holder,omitempty"`
	Lease   time.Time `json:"lease,omitzero"`
	Attempt string    `json:"attempt,omitempty"`
	Admits  Admits    `json:"admits,omitempty"`
	// Waiting is who gets the turn next, in order. Each process puts forward one of its waiters at a time.
	Waiting []Waiter `json:"waiting,omitempty"`

	// Slot is where the wallet's latest transaction landed. The next holder must not read older balances. It is
	// only the node's word, so it counts just until any sound node has got that far.
	Slot      uint64    `json:"slot,omitempty"`
	SlotUntil time.Time `json:"slot_until,omitzero"`
	// Claims is the most that the guard's sent transactions can still take from any balance of ClaimsSlot or later.
	Claims     policy.Amounts `json:"claims,omitempty"`
	ClaimsSlot uint64         `json:"claims_slot,omitempty"`
}

// Admits says which sharers may be signed while someone holds the turn.
type Admits string

// The sharers that a holder can admit.
const (
	AdmitsNone Admits = ""
	// AdmitsSent is for a holder that waits for a transaction which someone else sends, perhaps for a minute.
	// Those that the guard sends will have landed long before.
	AdmitsSent Admits = "sent"
	AdmitsAll  Admits = "all"
)

// A Waiter keeps its place for as long as it renews its lease.
type Waiter struct {
	Holder string    `json:"holder"`
	Lease  time.Time `json:"lease"`
}

// Free leaves the turn without a holder.
func (t *Turn) Free() {
	t.Holder = ""
	t.Lease = time.Time{}
	t.Attempt = ""
	t.Admits = AdmitsNone
}
