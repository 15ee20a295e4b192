// This file uses what has been exported since the first release.

package released

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/ledger/sqlite"
	"github.com/signsafe/signsafe/signguard/operator"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

var _ func(...string) ([]signguard.Program, error) = signguard.ProgramsNamed

// Methods keep their signatures, and a method of a value stays one.

var _ interface {
	Check(context.Context) error
	Halts(context.Context) ([]signguard.Halt, error)
	Release(context.Context, string, string, string) error
	Repair(context.Context, string) ([]string, error)
	Unproven(context.Context) ([]signguard.Unproven, error)
} = new(signguard.Admin)

var _ interface {
	Check(context.Context) error
} = new(sqlite.Ledger)

var _ interface {
	Cancel(context.Context, string, ...signguard.Option) error
	Close()
	SetDelivery(context.Context, string, signguard.Delivery, ...signguard.Option) error
	Undelivered(context.Context, signguard.Request) (*signguard.Proposal, error)
} = new(signguard.Guard)

// Structs keep their fields' names, types, order and tags, so unkeyed literals, conversions and JSON still work.

var _ signguard.Config = struct {
	Signer       any
	RPC          *rpc.Client
	FallbackRPCs []*rpc.Client
	SecondRPC    *rpc.Client
	Cluster      simulate.Cluster
	Policy       signguard.Policy
	Ledger       signguard.Ledger
	Approver     signguard.Approver
	Rules        []signguard.Rule
	Redactor     *configsafe.Redactor
	Logger       *slog.Logger
}{}

var _ signguard.Halt = struct {
	Wallet    string           `json:"wallet"`
	Since     time.Time        `json:"since"`
	Signature solana.Signature `json:"signature"`
}{}

// Intent has gained fields, so only keyed literals make one.
var (
	_ *signguard.Amounts     = &new(signguard.Intent).Spend
	_ *signguard.Amounts     = &new(signguard.Intent).Receive
	_ *[]solana.PublicKey    = &new(signguard.Intent).To
	_ *[]signguard.Exception = &new(signguard.Intent).Controls
	_ *[]signguard.Action    = &new(signguard.Intent).Actions
	_ *bool                  = &new(signguard.Intent).Floors
)

var _ signguard.Outcome = struct {
	Status       signguard.Status      `json:"status"`
	Signature    solana.Signature      `json:"signature,omitzero"`
	Slot         uint64                `json:"slot,omitempty"`
	Error        string                `json:"error,omitempty"`
	Spent        signguard.Amounts     `json:"spent,omitempty"`
	NewBlockhash bool                  `json:"new_blockhash,omitempty"`
	ComputeLimit uint32                `json:"compute_limit,omitempty"`
	PriorityFee  uint64                `json:"priority_fee,omitzero,string"`
	Floors       bool                  `json:"floors,omitempty"`
	Bounds       []signguard.Bound     `json:"bounds,omitempty"`
	Violations   []signguard.Violation `json:"violations,omitempty"`
	Transaction  *solana.Transaction   `json:"-"`
}{}

// Proposal has gained fields, so only keyed literals make one.
var (
	_ *string                   = &new(signguard.Proposal).ID
	_ *string                   = &new(signguard.Proposal).Identity
	_ *string                   = &new(signguard.Proposal).Tool
	_ *string                   = &new(signguard.Proposal).Arguments
	_ *string                   = &new(signguard.Proposal).Action
	_ *[]string                 = &new(signguard.Proposal).SecretLabels
	_ *signguard.Preview        = &new(signguard.Proposal).Preview
	_ *bool                     = &new(signguard.Proposal).SignOnly
	_ *time.Time                = &new(signguard.Proposal).Expires
	_ *uint64                   = &new(signguard.Proposal).MaxPriorityFee
	_ *[]signguard.Remainder    = &new(signguard.Proposal).Budgets
	_ *signguard.ApprovalMethod = &new(signguard.Proposal).Approval
	_ *string                   = &new(signguard.Proposal).Reason
	_ *string                   = &new(signguard.Proposal).Warning
	_ *string                   = &new(signguard.Proposal).Token
	_ *bool                     = &new(signguard.Proposal).Endorsed
	_ *bool                     = &new(signguard.Proposal).Approved
	_ *signguard.Status         = &new(signguard.Proposal).Status
	_ **signguard.Receipt       = &new(signguard.Proposal).Receipt
)

// Request has gained fields, so only keyed literals make one.
var (
	_ *[]*solana.Transaction        = &new(signguard.Request).Transactions
	_ *signguard.Intent             = &new(signguard.Request).Intent
	_ *[]solana.PrivateKey          = &new(signguard.Request).CoSigners
	_ *bool                         = &new(signguard.Request).SignOnly
	_ *bool                         = &new(signguard.Request).Sequential
	_ *bool                         = &new(signguard.Request).PriorityFee
	_ *string                       = &new(signguard.Request).Action
	_ *map[string]configsafe.Secret = &new(signguard.Request).Secrets
	_ *string                       = &new(signguard.Request).Identity
	_ *string                       = &new(signguard.Request).Tool
	_ *json.RawMessage              = &new(signguard.Request).Arguments
	_ *string                       = &new(signguard.Request).IdempotencyKey
	_ *string                       = &new(signguard.Request).DeliveryKey
	_ *string                       = &new(signguard.Request).AskBecause
	_ *bool                         = &new(signguard.Request).DryRun
)

var _ signguard.Unproven = struct {
	ID        string            `json:"id"`
	Wallet    string            `json:"wallet"`
	Identity  string            `json:"identity,omitempty"`
	Time      time.Time         `json:"time"`
	Signature solana.Signature  `json:"signature,omitzero"`
	Reserved  signguard.Amounts `json:"reserved"`
	Why       string            `json:"why"`
}{}

// Fields that a struct has gained keep their types.
var (
	_ *bool                 = &new(signguard.Policy).ItemsWithApproval
	_ *[]solana.PublicKey   = &new(signguard.Policy).Vaults
	_ *[]*profile.Profile   = &new(signguard.Policy).Profiles
	_ *signguard.OpaqueMode = &new(signguard.Policy).Opaque
	_ **uint64              = &new(signguard.Policy).MaxPriorityFee
	_ *bool                 = &new(signguard.Policy).RelativeFloors
	_ *uint64               = &new(signguard.Policy).LighthouseSlot
	_ *[]*profile.Profile   = &new(operator.Options).Profiles
)

// Comparable structs stay comparable.
var (
	_ map[signguard.Halt]bool
)

// Types stay distinct: a switch with one type in two cases doesn't compile.
func _(value any) {
	switch value.(type) {
	case *signguard.Halt:
	case *signguard.Unproven:
	}
}

// Constants stay constant.
const (
	_ signguard.Event = signguard.EventHalted
	_ signguard.Event = signguard.EventReleased
	_ uint64          = signguard.DefaultMaxPriorityFee
)

func TestAddedConstantsKeepTheirValues(t *testing.T) {
	checkConstants(t, []constant{
		{signguard.EventHalted, signguard.Event("halted")},
		{signguard.EventReleased, signguard.Event("released")},
	})
}
