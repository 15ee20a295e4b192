package record

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/policy"
)

// A Status says how far a proposal or a transaction has come.
type Status string

// The statuses.
const (
	StatusPending Status = "pending" // it waits to be approved or executed
	StatusRefused Status = "refused" // the guard would not sign it
	StatusDenied  Status = "denied"  // the approver said no
	StatusExpired Status = "expired" // nobody executed it in time

	StatusApproved Status = "approved" // the host may do its action
	StatusSigned   Status = "signed"   // for someone else to send, and not seen on the chain
	StatusLanded   Status = "landed"   // the chain has confirmed its success
	StatusFailed   Status = "failed"   // it failed on the chain, or provably can't land
	StatusUnknown  Status = "unknown"  // it may have landed, or may yet; its budget stays reserved
	StatusNotSent  Status = "not_sent" // a step of a sequence that was never signed
)

// A Delivery says whether a requester has been told its proposal's outcome.
type Delivery int

// The states. Until it is Delivered, a request that pays the same needs a person, unless both have idempotency keys.
const (
	NotDelivered Delivery = iota
	// MaybeDelivered is for an answer that was written to a client that may have stopped waiting.
	// After ten minutes it counts as Delivered.
	MaybeDelivered
	Delivered
)

// A Receipt says what became of an executed proposal.
type Receipt struct {
	Proposal string `json:"proposal"`
	// Status is [StatusLanded] only if every transaction has landed. If it is
	// [StatusFailed], some of a batch may have: see Outcomes.
	Status   Status    `json:"status"`
	Approver string    `json:"approver,omitempty"`
	Outcomes []Outcome `json:"outcomes,omitempty"`
	// Secrets are the request's. Only the call that executed the proposal gets them.
	Secrets map[string]configsafe.Secret `json:"-"`
}

// An Outcome is what became of one transaction.
type Outcome struct {
	Status Status `json:"status"`
	// Signature is the transaction's id. It is zero while a fee payer has yet to sign.
	Signature solana.Signature `json:"signature,omitzero"`
	Slot      uint64           `json:"slot,omitempty"`
	Error     string           `json:"error,omitempty"`
	// Spent is what the budgets count: the reservation, until the chain says what really left.
	Spent policy.Amounts `json:"spent,omitempty"`
	// NewBlockhash, ComputeLimit, PriorityFee and Floors say how the signed message differs from the proposed one.
	// ComputeLimit is set if the guard chose one for a priority fee, or to tell equal payments apart.
	// PriorityFee is the lamports that this added to the fee.
	NewBlockhash bool    `json:"new_blockhash,omitempty"`
	ComputeLimit uint32  `json:"compute_limit,omitempty"`
	PriorityFee  uint64  `json:"priority_fee,omitzero,string"`
	Floors       bool    `json:"floors,omitempty"`
	Bounds       []Bound `json:"bounds,omitempty"`
	// Violations say how a transaction that landed broke its intent.
	// They are known once the node says what it cost.
	Violations []policy.Violation `json:"violations,omitempty"`
	// Transaction is the signed transaction of a sign-only proposal.
	Transaction *solana.Transaction `json:"-"`
}
