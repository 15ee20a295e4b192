// This file uses everything that the first release of package signguard exported.

package released

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/simulate"
)

// Functions and variables keep their types.

var _ func(signguard.Approver) signguard.Option = signguard.ApprovedBy
var _ func(string) signguard.Option = signguard.As
var _ func(
	context.Context,
	*simulate.Simulator,
	simulate.Request,
	signguard.Intent,
	signguard.Policy,
	...solana.PublicKey,
) (*solana.Transaction, *signguard.Preview, error) = signguard.Enforce
var _ *error = &signguard.ErrAuditBroken
var _ *error = &signguard.ErrBadInput
var _ func(string, json.RawMessage) signguard.Option = signguard.ForCall
var _ func(uint64, uint8) string = signguard.FormatAmount
var _ func([]byte) bool = signguard.IsTransaction
var _ func(*simulate.Effects, signguard.Intent, signguard.Policy) ([]signguard.Violation, error) = signguard.Judge
var _ func(context.Context, signguard.Config) (*signguard.Guard, error) = signguard.New
var _ func(signguard.Ledger) *signguard.Admin = signguard.NewAdmin
var _ func() signguard.Ledger = signguard.NewMemoryLedger
var _ func(func(signguard.Outcome)) signguard.Option = signguard.OnProgress
var _ func(string, uint8) (uint64, error) = signguard.ParseAmount
var _ func(string) (solana.PublicKey, error) = signguard.ParseAsset
var _ *solana.PublicKey = &signguard.SOL
var _ func(string) signguard.Option = signguard.WithToken

// Methods keep their signatures, and a method of a value stays one.

var _ interface {
	Approve(context.Context, string, any) error
	Budgets(context.Context, simulate.Cluster, solana.PublicKey, signguard.Policy) ([]signguard.BudgetUse, error)
	Deny(context.Context, string, string) error
	Freeze(context.Context, string, string) error
	Frozen(context.Context) (*signguard.Freeze, error)
	Head(context.Context) (int64, string, error)
	Pending(context.Context) ([]*signguard.Proposal, error)
	Records(context.Context, int64, int) ([]signguard.Record, error)
	Unfreeze(context.Context, string) error
	Verify(context.Context, string) error
} = new(signguard.Admin)

var _ interface {
	MarshalJSON() ([]byte, error)
} = signguard.Amounts(nil)

var _ interface {
	UnmarshalJSON([]byte) error
} = new(signguard.Amounts)

var _ interface {
	Approve(context.Context, *signguard.Proposal) (bool, error)
} = signguard.ApproverFunc(nil)

var _ interface {
	Budgets(context.Context, string) ([]signguard.BudgetUse, error)
	Cluster() simulate.Cluster
	Execute(context.Context, string, ...signguard.Option) (*signguard.Receipt, error)
	Format(fmt.State, rune)
	Login(context.Context, signguard.Login) (configsafe.Secret, error)
	MarshalText() ([]byte, error)
	Mints(context.Context, ...solana.PublicKey) (map[solana.PublicKey]simulate.Mint, error)
	Note(context.Context, signguard.Note) error
	ParseAmounts(context.Context, map[string]string) (signguard.Amounts, error)
	Policy() signguard.Policy
	Propose(context.Context, signguard.Request) (*signguard.Proposal, error)
	Recall(context.Context, signguard.Request) (*signguard.Proposal, error)
	Redactor() *configsafe.Redactor
	Settle(context.Context) error
	Sign(context.Context, *solana.Transaction, signguard.Intent, ...solana.PrivateKey) (*solana.Transaction, error)
	SignMessage(context.Context, []byte, signguard.Form) (solana.Signature, error)
	Status(context.Context, string, ...signguard.Option) (*signguard.Proposal, error)
	String() string
	Wallet() solana.PublicKey
} = new(signguard.Guard)

var _ interface {
	Get(string, any) error
	Post(string, any, any) error
} = new(signguard.LoginCall)

var _ interface {
	Check([]byte) error
} = signguard.MessageCheck{}

var _ interface {
	Digest() string
	Validate() error
} = signguard.Policy{}

var _ interface {
	String() string
} = signguard.Preview{}

var _ interface {
	String() string
} = new(signguard.Proposal)

var _ interface {
	Error() string
	Has(signguard.Code) bool
} = new(signguard.Refusal)

// Interfaces neither lose a method, which callers need, nor gain one, which implementations lack.

type approverMethods interface {
	Approve(context.Context, *signguard.Proposal) (bool, error)
}

var (
	_ approverMethods    = signguard.Approver(nil)
	_ signguard.Approver = approverMethods(nil)
)

type ledgerMethods interface {
	Update(context.Context, func(signguard.LedgerTx) error) error
	View(context.Context, func(signguard.LedgerTx) error) error
}

var (
	_ ledgerMethods    = signguard.Ledger(nil)
	_ signguard.Ledger = ledgerMethods(nil)
)

type ledgerTxMethods interface {
	Delete(string) error
	Get(string) ([]byte, error)
	Put(string, []byte) error
	Scan(string, string, int) ([]string, [][]byte, error)
}

var (
	_ ledgerTxMethods    = signguard.LedgerTx(nil)
	_ signguard.LedgerTx = ledgerTxMethods(nil)
)

type remoteSignerMethods interface {
	PublicKey() solana.PublicKey
	SignTransaction(context.Context, *solana.Transaction) (solana.Signature, error)
}

var (
	_ remoteSignerMethods    = signguard.RemoteSigner(nil)
	_ signguard.RemoteSigner = remoteSignerMethods(nil)
)

// Structs keep their fields' names, types, order and tags, so unkeyed literals, conversions and JSON still work.

// Approval has gained fields, so only keyed literals make one.
var (
	_ *signguard.Amounts           = &new(signguard.Approval).Unattended
	_ *[]solana.PublicKey          = &new(signguard.Approval).To
	_ *bool                        = &new(signguard.Approval).Anyone
	_ *signguard.ApprovalMethod    = &new(signguard.Approval).By
	_ *map[string]solana.PublicKey = &new(signguard.Approval).Operators
	_ *signguard.Amounts           = &new(signguard.Approval).OperatorsAbove
	_ *time.Duration               = &new(signguard.Approval).Lifetime
	_ *int                         = &new(signguard.Approval).MaxPending
)

var _ signguard.Bound = struct {
	Kind     signguard.BoundKind `json:"kind"`
	Asset    solana.PublicKey    `json:"asset,omitzero"`
	Enforced bool                `json:"enforced"`
	Why      string              `json:"why,omitempty"`
}{}

var _ signguard.Budget = struct {
	Asset      solana.PublicKey
	Signatures bool
	Max        uint64
	Window     time.Duration
}{}

var _ signguard.BudgetUse = struct {
	signguard.Budget
	Identity string
	Used     uint64
	Left     uint64
}{}

var _ signguard.Challenge = struct {
	Message  string
	Encoding solana.EncodingType
	Nonce    string
}{}

var _ signguard.Exception = struct {
	Kind       simulate.ControlKind `json:"kind"`
	Account    solana.PublicKey     `json:"account,omitzero"`
	AnyAccount bool                 `json:"any_account,omitempty"`
	Holder     solana.PublicKey     `json:"holder,omitzero"`
	Max        uint64               `json:"max,omitzero,string"`
}{}

var _ signguard.Freeze = struct {
	Since  time.Time `json:"since"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
}{}

// Identity has gained fields, so only keyed literals make one.
var (
	_ *[]string           = &new(signguard.Identity).Tools
	_ *[]string           = &new(signguard.Identity).Resources
	_ *[]string           = &new(signguard.Identity).Prompts
	_ *[]solana.PublicKey = &new(signguard.Identity).Assets
	_ *[]solana.PublicKey = &new(signguard.Identity).Recipients
	_ *bool               = &new(signguard.Identity).AnyRecipient
	_ *[]signguard.Budget = &new(signguard.Identity).Budgets
)

var _ signguard.Login = struct {
	Endpoint  *configsafe.Endpoint
	Form      signguard.Form
	Challenge func(*signguard.LoginCall, solana.PublicKey) (signguard.Challenge, error)
	Exchange  func(*signguard.LoginCall, signguard.LoginProof) (configsafe.Secret, error)
}{}

var _ signguard.LoginProof = struct {
	Wallet    solana.PublicKey
	Message   string
	Nonce     string
	Signature solana.Signature
}{}

var _ signguard.MessageCheck = struct {
	Form    signguard.Form
	Wallet  solana.PublicKey
	Genesis solana.Hash
	Now     time.Time
}{}

var _ signguard.Note = struct {
	Identity  string
	Anonymous bool
	Tool      string
	Arguments string
	Proposal  string
	Probe     string
	Status    signguard.Status
	Detail    string
}{}

var _ signguard.Preview = struct {
	Intent  signguard.Intent    `json:"intent"`
	Effects []*simulate.Effects `json:"effects"`
	Bounds  [][]signguard.Bound `json:"bounds,omitempty"`
}{}

var _ signguard.Program = struct {
	ID           solana.PublicKey
	Instructions [][]byte
}{}

var _ signguard.Receipt = struct {
	Proposal string                       `json:"proposal"`
	Status   signguard.Status             `json:"status"`
	Approver string                       `json:"approver,omitempty"`
	Outcomes []signguard.Outcome          `json:"outcomes,omitempty"`
	Secrets  map[string]configsafe.Secret `json:"-"`
}{}

// Record has gained fields, so only keyed literals make one.
var (
	_ *int64                 = &new(signguard.Record).Seq
	_ *string                = &new(signguard.Record).Prev
	_ *string                = &new(signguard.Record).Hash
	_ *time.Time             = &new(signguard.Record).Time
	_ *signguard.Event       = &new(signguard.Record).Event
	_ *string                = &new(signguard.Record).Wallet
	_ *string                = &new(signguard.Record).Identity
	_ *string                = &new(signguard.Record).Tool
	_ *string                = &new(signguard.Record).Arguments
	_ *string                = &new(signguard.Record).Proposal
	_ *string                = &new(signguard.Record).Policy
	_ *string                = &new(signguard.Record).Probe
	_ **signguard.Preview    = &new(signguard.Record).Preview
	_ *[]signguard.Violation = &new(signguard.Record).Violations
	_ *string                = &new(signguard.Record).Approver
	_ *[]string              = &new(signguard.Record).Messages
	_ *[]solana.Signature    = &new(signguard.Record).Signatures
	_ *signguard.Amounts     = &new(signguard.Record).Amounts
	_ *signguard.Status      = &new(signguard.Record).Status
	_ *string                = &new(signguard.Record).Detail
	_ *uint64                = &new(signguard.Record).Dropped
)

var _ signguard.Refusal = struct {
	Violations []signguard.Violation `json:"violations"`
}{}

var _ signguard.Review = struct {
	Identity string
	Tool     string
	Intent   signguard.Intent
	Effects  *simulate.Effects
}{}

var _ signguard.SignIn = struct {
	Endpoint    *configsafe.Endpoint
	Domain      string
	Nonce       string
	Statement   string
	ChainID     string
	MaxAge      time.Duration
	MaxLifetime time.Duration
}{}

var _ signguard.Violation = struct {
	Code    signguard.Code   `json:"code"`
	Message string           `json:"message"`
	Asset   solana.PublicKey `json:"asset,omitzero"`
	Limit   uint64           `json:"limit,omitzero,string"`
	Actual  uint64           `json:"actual,omitzero,string"`
	Account solana.PublicKey `json:"account,omitzero"`
}{}

// Structs that only a keyed literal can make keep their exported fields.
var (
	_              = signguard.Admin{}
	_              = signguard.Guard{}
	_              = signguard.LoginCall{}
	_ *http.Header = &new(signguard.LoginCall).Header

	// Outcome has gained a field since the release. Its whole layout is among the additions.
	_                      = signguard.Outcome{}
	_ *signguard.Status    = &new(signguard.Outcome).Status
	_ *solana.Signature    = &new(signguard.Outcome).Signature
	_ *uint64              = &new(signguard.Outcome).Slot
	_ *string              = &new(signguard.Outcome).Error
	_ *signguard.Amounts   = &new(signguard.Outcome).Spent
	_ *bool                = &new(signguard.Outcome).NewBlockhash
	_ *bool                = &new(signguard.Outcome).Floors
	_ *[]signguard.Bound   = &new(signguard.Outcome).Bounds
	_ **solana.Transaction = &new(signguard.Outcome).Transaction

	// Config has gained a field too.
	_                       = signguard.Config{}
	_ *any                  = &new(signguard.Config).Signer
	_ **rpc.Client          = &new(signguard.Config).RPC
	_ **rpc.Client          = &new(signguard.Config).SecondRPC
	_ *simulate.Cluster     = &new(signguard.Config).Cluster
	_ *signguard.Policy     = &new(signguard.Config).Policy
	_ *signguard.Ledger     = &new(signguard.Config).Ledger
	_ *signguard.Approver   = &new(signguard.Config).Approver
	_ *[]signguard.Rule     = &new(signguard.Config).Rules
	_ **configsafe.Redactor = &new(signguard.Config).Redactor
	_ **slog.Logger         = &new(signguard.Config).Logger

	// Proposal has gained a field too.
	_                           = signguard.Proposal{}
	_ *string                   = &new(signguard.Proposal).ID
	_ *string                   = &new(signguard.Proposal).Identity
	_ *string                   = &new(signguard.Proposal).Tool
	_ *string                   = &new(signguard.Proposal).Arguments
	_ *string                   = &new(signguard.Proposal).Action
	_ *[]string                 = &new(signguard.Proposal).SecretLabels
	_ *signguard.Preview        = &new(signguard.Proposal).Preview
	_ *bool                     = &new(signguard.Proposal).SignOnly
	_ *time.Time                = &new(signguard.Proposal).Expires
	_ *signguard.ApprovalMethod = &new(signguard.Proposal).Approval
	_ *string                   = &new(signguard.Proposal).Reason
	_ *string                   = &new(signguard.Proposal).Token
	_ *bool                     = &new(signguard.Proposal).Endorsed
	_ *signguard.Status         = &new(signguard.Proposal).Status
	_ **signguard.Receipt       = &new(signguard.Proposal).Receipt

	// Request has gained a field too.
	_                               = signguard.Request{}
	_ *[]*solana.Transaction        = &new(signguard.Request).Transactions
	_ *signguard.Intent             = &new(signguard.Request).Intent
	_ *[]solana.PrivateKey          = &new(signguard.Request).CoSigners
	_ *bool                         = &new(signguard.Request).SignOnly
	_ *bool                         = &new(signguard.Request).Sequential
	_ *string                       = &new(signguard.Request).Action
	_ *map[string]configsafe.Secret = &new(signguard.Request).Secrets
	_ *string                       = &new(signguard.Request).Identity
	_ *string                       = &new(signguard.Request).Tool
	_ *json.RawMessage              = &new(signguard.Request).Arguments
	_ *string                       = &new(signguard.Request).IdempotencyKey
	_ *string                       = &new(signguard.Request).AskBecause
	_ *bool                         = &new(signguard.Request).DryRun

	// Intent has gained fields too.
	_                        = signguard.Intent{}
	_ *signguard.Amounts     = &new(signguard.Intent).Spend
	_ *signguard.Amounts     = &new(signguard.Intent).Receive
	_ *[]solana.PublicKey    = &new(signguard.Intent).To
	_ *[]signguard.Exception = &new(signguard.Intent).Controls
	_ *bool                  = &new(signguard.Intent).Floors

	// Policy has gained fields too.
	_                                = signguard.Policy{}
	_ *signguard.Amounts             = &new(signguard.Policy).MaxSpend
	_ *bool                          = &new(signguard.Policy).SellBought
	_ **uint64                       = &new(signguard.Policy).Overhead
	_ *[]signguard.Program           = &new(signguard.Policy).Programs
	_ *bool                          = &new(signguard.Policy).OnlyListedPrograms
	_ *bool                          = &new(signguard.Policy).InnerCalls
	_ *[]solana.PublicKey            = &new(signguard.Policy).Recipients
	_ *[]solana.PublicKey            = &new(signguard.Policy).TipAccounts
	_ *uint64                        = &new(signguard.Policy).MaxTip
	_ *[]signguard.Exception         = &new(signguard.Policy).Controls
	_ *bool                          = &new(signguard.Policy).DurableNonce
	_ *[]signguard.MintPower         = &new(signguard.Policy).RefuseMintPowers
	_ *[]solana.PublicKey            = &new(signguard.Policy).TrustedMints
	_ *signguard.Approval            = &new(signguard.Policy).Approval
	_ *[]signguard.Budget            = &new(signguard.Policy).Budgets
	_ *map[string]signguard.Identity = &new(signguard.Policy).Identities
	_ *signguard.FloorMode           = &new(signguard.Policy).Floors
	_ *bool                          = &new(signguard.Policy).SecondNode
	_ *signguard.GateMode            = &new(signguard.Policy).Gate
)

// Other types keep their underlying types.
var (
	_ signguard.Amounts      = (map[solana.PublicKey]uint64)(nil)
	_                        = isString[signguard.ApprovalMethod]
	_ signguard.ApproverFunc = (func(context.Context, *signguard.Proposal) (bool, error))(nil)
	_                        = isString[signguard.BoundKind]
	_                        = isString[signguard.Code]
	_                        = isString[signguard.Event]
	_                        = isString[signguard.FloorMode]
	_                        = isString[signguard.GateMode]
	_                        = isString[signguard.MintPower]
	_ signguard.Rule         = (func(context.Context, signguard.Review) error)(nil)
	_                        = isString[signguard.Status]
)

// Comparable structs stay comparable.
var (
	_ map[signguard.Admin]bool
	_ map[signguard.Bound]bool
	_ map[signguard.Budget]bool
	_ map[signguard.BudgetUse]bool
	_ map[signguard.Challenge]bool
	_ map[signguard.Exception]bool
	_ map[signguard.Freeze]bool
	_ map[signguard.LoginProof]bool
	_ map[signguard.MessageCheck]bool
	_ map[signguard.Note]bool
	_ map[signguard.SignIn]bool
	_ map[signguard.Template]bool
	_ map[signguard.Violation]bool
)

// Types stay distinct: a switch with one type in two cases doesn't compile.
func _(value any) {
	switch value.(type) {
	case *signguard.Admin:
	case *signguard.Amounts:
	case *signguard.Approval:
	case *signguard.ApprovalMethod:
	case *signguard.Approver:
	case *signguard.ApproverFunc:
	case *signguard.Bound:
	case *signguard.BoundKind:
	case *signguard.Budget:
	case *signguard.BudgetUse:
	case *signguard.Challenge:
	case *signguard.Code:
	case *signguard.Config:
	case *signguard.Event:
	case *signguard.Exception:
	case *signguard.FloorMode:
	case *signguard.Form:
	case *signguard.Freeze:
	case *signguard.GateMode:
	case *signguard.Guard:
	case *signguard.Identity:
	case *signguard.Intent:
	case *signguard.Ledger:
	case *signguard.LedgerTx:
	case *signguard.Login:
	case *signguard.LoginCall:
	case *signguard.LoginProof:
	case *signguard.MessageCheck:
	case *signguard.MintPower:
	case *signguard.Note:
	case *signguard.Option:
	case *signguard.Outcome:
	case *signguard.Policy:
	case *signguard.Preview:
	case *signguard.Program:
	case *signguard.Proposal:
	case *signguard.Receipt:
	case *signguard.Record:
	case *signguard.Refusal:
	case *signguard.RemoteSigner:
	case *signguard.Request:
	case *signguard.Review:
	case *signguard.Rule:
	case *signguard.SignIn:
	case *signguard.Status:
	case *signguard.Template:
	case *signguard.Violation:
	case *string:
	}
}

// Constants stay constant.
const (
	_ signguard.ApprovalMethod = signguard.ByHost
	_ signguard.ApprovalMethod = signguard.ByNobody
	_ signguard.ApprovalMethod = signguard.ByOperators
	_ signguard.ApprovalMethod = signguard.ByToken

	_ signguard.BoundKind = signguard.BoundControl
	_ signguard.BoundKind = signguard.BoundReceive
	_ signguard.BoundKind = signguard.BoundRecipients
	_ signguard.BoundKind = signguard.BoundSpend
	_ signguard.BoundKind = signguard.BoundUnseen

	_ signguard.Code = signguard.CodeApprovalDenied
	_ signguard.Code = signguard.CodeApprovalRequired
	_ signguard.Code = signguard.CodeBlockhashExpired
	_ signguard.Code = signguard.CodeBudgetExceeded
	_ signguard.Code = signguard.CodeCapExceeded
	_ signguard.Code = signguard.CodeControlChange
	_ signguard.Code = signguard.CodeDuplicate
	_ signguard.Code = signguard.CodeDurableNonce
	_ signguard.Code = signguard.CodeFloorsUnavailable
	_ signguard.Code = signguard.CodeFrozen
	_ signguard.Code = signguard.CodeHostRule
	_ signguard.Code = signguard.CodeIdempotencyConflict
	_ signguard.Code = signguard.CodeIdentityNotAllowed
	_ signguard.Code = signguard.CodeMessageIsTransaction
	_ signguard.Code = signguard.CodeMessageMismatch
	_ signguard.Code = signguard.CodeMessageNotText
	_ signguard.Code = signguard.CodeMintPower
	_ signguard.Code = signguard.CodeProgramNotAllowed
	_ signguard.Code = signguard.CodeProposalInvalid
	_ signguard.Code = signguard.CodeReceiveShort
	_ signguard.Code = signguard.CodeRecipientNotAllowed
	_ signguard.Code = signguard.CodeSigners
	_ signguard.Code = signguard.CodeSimulationFailed
	_ signguard.Code = signguard.CodeSpendExceeded
	_ signguard.Code = signguard.CodeTooManyPending
	_ signguard.Code = signguard.CodeUnmeasurable

	_ signguard.Event = signguard.EventApproved
	_ signguard.Event = signguard.EventError
	_ signguard.Event = signguard.EventFrozen
	_ signguard.Event = signguard.EventLogin
	_ signguard.Event = signguard.EventNote
	_ signguard.Event = signguard.EventOutcome
	_ signguard.Event = signguard.EventProposed
	_ signguard.Event = signguard.EventRefused
	_ signguard.Event = signguard.EventReserved
	_ signguard.Event = signguard.EventSigned
	_ signguard.Event = signguard.EventUnfrozen

	_ signguard.FloorMode = signguard.FloorsOff
	_ signguard.FloorMode = signguard.FloorsRequired
	_ signguard.FloorMode = signguard.FloorsWherePossible

	_ signguard.GateMode = signguard.GateAlways
	_ signguard.GateMode = signguard.GateOff
	_ signguard.GateMode = signguard.GateOnMainnet

	_ signguard.MintPower = signguard.PowerFreeze
	_ signguard.MintPower = signguard.PowerHook
	_ signguard.MintPower = signguard.PowerPause
	_ signguard.MintPower = signguard.PowerPermanentDelegate

	_ signguard.Status = signguard.StatusApproved
	_ signguard.Status = signguard.StatusDenied
	_ signguard.Status = signguard.StatusExpired
	_ signguard.Status = signguard.StatusFailed
	_ signguard.Status = signguard.StatusLanded
	_ signguard.Status = signguard.StatusNotSent
	_ signguard.Status = signguard.StatusPending
	_ signguard.Status = signguard.StatusRefused
	_ signguard.Status = signguard.StatusSigned
	_ signguard.Status = signguard.StatusUnknown

	_ uint64 = signguard.DefaultOverhead

	_ uint16  = signguard.MaxMessageSize // untyped, so it fits any kind of number
	_ float64 = signguard.MaxMessageSize
)

func TestSignguardsConstantsKeepTheirValues(t *testing.T) {
	checkConstants(t, []constant{
		{signguard.ByHost, signguard.ApprovalMethod("host")},
		{signguard.ByNobody, signguard.ApprovalMethod("nobody")},
		{signguard.ByOperators, signguard.ApprovalMethod("operators")},
		{signguard.ByToken, signguard.ApprovalMethod("token")},

		{signguard.BoundControl, signguard.BoundKind("control")},
		{signguard.BoundReceive, signguard.BoundKind("receive")},
		{signguard.BoundRecipients, signguard.BoundKind("recipients")},
		{signguard.BoundSpend, signguard.BoundKind("spend")},
		{signguard.BoundUnseen, signguard.BoundKind("unseen")},

		{signguard.CodeApprovalDenied, signguard.Code("approval_denied")},
		{signguard.CodeApprovalRequired, signguard.Code("approval_required")},
		{signguard.CodeBlockhashExpired, signguard.Code("blockhash_expired")},
		{signguard.CodeBudgetExceeded, signguard.Code("budget_exceeded")},
		{signguard.CodeCapExceeded, signguard.Code("cap_exceeded")},
		{signguard.CodeControlChange, signguard.Code("control_change")},
		{signguard.CodeDuplicate, signguard.Code("duplicate")},
		{signguard.CodeDurableNonce, signguard.Code("durable_nonce")},
		{signguard.CodeFloorsUnavailable, signguard.Code("floors_unavailable")},
		{signguard.CodeFrozen, signguard.Code("frozen")},
		{signguard.CodeHostRule, signguard.Code("host_rule")},
		{signguard.CodeIdempotencyConflict, signguard.Code("idempotency_conflict")},
		{signguard.CodeIdentityNotAllowed, signguard.Code("identity_not_allowed")},
		{signguard.CodeMessageIsTransaction, signguard.Code("message_is_transaction")},
		{signguard.CodeMessageMismatch, signguard.Code("message_mismatch")},
		{signguard.CodeMessageNotText, signguard.Code("message_not_text")},
		{signguard.CodeMintPower, signguard.Code("mint_power")},
		{signguard.CodeProgramNotAllowed, signguard.Code("program_not_allowed")},
		{signguard.CodeProposalInvalid, signguard.Code("proposal_invalid")},
		{signguard.CodeReceiveShort, signguard.Code("receive_short")},
		{signguard.CodeRecipientNotAllowed, signguard.Code("recipient_not_allowed")},
		{signguard.CodeSigners, signguard.Code("signers")},
		{signguard.CodeSimulationFailed, signguard.Code("simulation_failed")},
		{signguard.CodeSpendExceeded, signguard.Code("spend_exceeded")},
		{signguard.CodeTooManyPending, signguard.Code("too_many_pending")},
		{signguard.CodeUnmeasurable, signguard.Code("unmeasurable")},

		{signguard.EventApproved, signguard.Event("approved")},
		{signguard.EventError, signguard.Event("error")},
		{signguard.EventFrozen, signguard.Event("frozen")},
		{signguard.EventLogin, signguard.Event("login")},
		{signguard.EventNote, signguard.Event("note")},
		{signguard.EventOutcome, signguard.Event("outcome")},
		{signguard.EventProposed, signguard.Event("proposed")},
		{signguard.EventRefused, signguard.Event("refused")},
		{signguard.EventReserved, signguard.Event("reserved")},
		{signguard.EventSigned, signguard.Event("signed")},
		{signguard.EventUnfrozen, signguard.Event("unfrozen")},

		{signguard.FloorsOff, signguard.FloorMode("")},
		{signguard.FloorsRequired, signguard.FloorMode("required")},
		{signguard.FloorsWherePossible, signguard.FloorMode("possible")},

		{signguard.GateAlways, signguard.GateMode("always")},
		{signguard.GateOff, signguard.GateMode("off")},
		{signguard.GateOnMainnet, signguard.GateMode("")},

		{signguard.PowerFreeze, signguard.MintPower("freeze")},
		{signguard.PowerHook, signguard.MintPower("hook")},
		{signguard.PowerPause, signguard.MintPower("pause")},
		{signguard.PowerPermanentDelegate, signguard.MintPower("permanent_delegate")},

		{signguard.StatusApproved, signguard.Status("approved")},
		{signguard.StatusDenied, signguard.Status("denied")},
		{signguard.StatusExpired, signguard.Status("expired")},
		{signguard.StatusFailed, signguard.Status("failed")},
		{signguard.StatusLanded, signguard.Status("landed")},
		{signguard.StatusNotSent, signguard.Status("not_sent")},
		{signguard.StatusPending, signguard.Status("pending")},
		{signguard.StatusRefused, signguard.Status("refused")},
		{signguard.StatusSigned, signguard.Status("signed")},
		{signguard.StatusUnknown, signguard.Status("unknown")},

		{signguard.DefaultOverhead, uint64(10000000)},

		{signguard.MaxMessageSize, 8192},
	})
}
