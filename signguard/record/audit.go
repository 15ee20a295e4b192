package record

import (
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// An Event is what a [Record] is of.
type Event string

// The events.
const (
	EventProposed   Event = "proposed" // a proposal is stored; its Status is pending if it waits for a person
	EventApproved   Event = "approved" // an operator signed a proposal, or an action was released
	EventRefused    Event = "refused"  // see Violations
	EventError      Event = "error"    // it could not be checked; see Detail
	EventReserved   Event = "reserved" // all checks passed, and the key is about to sign
	EventSigned     Event = "signed"   // see Signatures
	EventOutcome    Event = "outcome"  // what the chain said; see Status, Amounts and Violations
	EventLogin      Event = "login"    // the key is about to sign a message
	EventFrozen     Event = "frozen"
	EventUnfrozen   Event = "unfrozen"
	EventHalted     Event = "halted"     // see [Halt]
	EventReleased   Event = "released"   // an operator freed the budget of a transaction
	EventPolicy     Event = "policy"     // a server's policy changed, or its file can't be used; see Status and Detail
	EventCredential Event = "credential" // a server saw that a credential was issued or revoked
	EventNote       Event = "note"       // written by the host; see [Note]
)

// A Record is one entry of the audit chain. It holds no secret.
type Record struct {
	// Seq counts from 1. Hash covers the record, and through Prev all before it.
	Seq  int64  `json:"seq,omitempty"`
	Prev string `json:"prev,omitempty"`
	Hash string `json:"hash,omitempty"`

	Time  time.Time `json:"time"`
	Event Event     `json:"event"`
	// Wallet is the cluster and the address, joined by a colon.
	Wallet    string `json:"wallet,omitempty"`
	Identity  string `json:"identity,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"` // redacted, escaped and cut short
	Proposal  string `json:"proposal,omitempty"`
	Policy    string `json:"policy,omitempty"` // its digest
	// IdempotencyKey is redacted and escaped.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	// Origin is the site that is paid for a request.
	Origin string `json:"origin,omitempty"`
	// Probe is the id that a canary gave its request.
	Probe string `json:"probe,omitempty"`

	Preview    *Preview           `json:"preview,omitempty"`
	Violations []policy.Violation `json:"violations,omitempty"`
	Approver   string             `json:"approver,omitempty"`
	// Messages are the SHA-256 digests of what is signed.
	Messages   []string           `json:"messages,omitempty"`
	Signatures []solana.Signature `json:"signatures,omitempty"`
	// Amounts are what is reserved, or what really left.
	Amounts policy.Amounts `json:"amounts,omitempty"`
	Status  Status         `json:"status,omitempty"`
	Detail  string         `json:"detail,omitempty"`
	// Dollars is what Amounts were worth when they were signed, in millionths, as far as they had a price.
	// An outcome has those Prices, and a reservation has them in its Preview.
	Dollars uint64                              `json:"dollars,omitzero,string"`
	Prices  map[solana.PublicKey]simulate.Price `json:"prices,omitempty"`
	// Arrived is what the chain says that the wallet gained. Provisional marks an outcome that another will follow.
	Arrived     policy.Amounts `json:"arrived,omitempty"`
	Provisional bool           `json:"provisional,omitempty"`
	// LowBudgets are those that a reservation takes down to a fifth or less.
	LowBudgets []Remainder `json:"low_budgets,omitempty"`
	// Dropped counts the records that the same quota turned away just before this one.
	Dropped uint64 `json:"dropped,omitempty"`
}

// A Note is a host's own entry for the audit chain, such as a call that was turned away.
type Note struct {
	Identity string
	// Anonymous marks traffic with no valid credential, which has a smaller quota of its own.
	Anonymous       bool
	Tool, Arguments string
	Proposal, Probe string
	Status          Status
	Detail          string
}
