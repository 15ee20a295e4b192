package signguard

import (
	"github.com/signsafe/signsafe/signguard/login"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// These names are defined and described in packages policy, record, login and simulate.
// They are here so that a program needs only one import.

// What may be signed, and why something was not.
type (
	// Amounts maps assets to base units, such as lamports.
	Amounts = policy.Amounts
	// An Intent is what the caller declares for a transaction. The zero Intent spends only the overhead.
	Intent = policy.Intent
	// An Exception names a control effect that is not refused.
	Exception = policy.Exception
	// A Policy is what the operator allows at all. The zero Policy is the strictest.
	Policy = policy.Policy
	// A Program is an allowed program.
	Program = policy.Program
	// An Action is a kind of thing that a program does with the wallet's signature.
	Action = simulate.Action
	// An OpaqueMode is how a policy treats an instruction that no profile explains.
	OpaqueMode = policy.OpaqueMode
	// A MintPower is a power that a token's issuer can keep over its holders.
	MintPower = policy.MintPower
	// Approval says who must agree before a signature.
	Approval = policy.Approval
	// An ApprovalMethod is a way to approve.
	ApprovalMethod = policy.ApprovalMethod
	// A Quorum demands the approvals of several operators above an amount.
	Quorum = policy.Quorum
	// A Budget bounds what leaves in any period of a given length.
	Budget = policy.Budget
	// An Identity is what one requester may do, within the rest of the policy.
	Identity = policy.Identity
	// A Narrowing makes the policy stricter for one identity, tool or origin.
	Narrowing = policy.Narrowing
	// A FloorMode says when the guard appends instructions that make the chain enforce the intent.
	FloorMode = policy.FloorMode
	// A GateMode says where an MCP server needs a passing canary report to spend unattended.
	GateMode = policy.GateMode
	// A Refusal is the error for something that the guard understood and will not sign.
	Refusal = policy.Refusal
	// A Violation is one broken rule.
	Violation = policy.Violation
	// A Code names the rule that a [Violation] broke.
	Code = policy.Code
)

// What a guard shows and keeps.
type (
	// A Preview is what a person needs to approve a request. It is made from the simulation alone.
	Preview = record.Preview
	// A Bound says whether the chain enforces one limit, or it was only simulated.
	Bound = record.Bound
	// A BoundKind is what a [Bound] limits.
	BoundKind = record.BoundKind
	// A Proposal is a checked request that waits to be executed, at most once.
	Proposal = record.Proposal
	// A Remainder is what would be left of one budget after a proposal.
	Remainder = record.Remainder
	// A Receipt says what became of an executed proposal.
	Receipt = record.Receipt
	// An Outcome is what became of one transaction.
	Outcome = record.Outcome
	// A Status says how far a proposal or a transaction has come.
	Status = record.Status
	// A Record is one entry of the audit chain.
	Record = record.Record
	// An Event is what a [Record] is of.
	Event = record.Event
	// A Note is a host's own entry for the audit chain.
	Note = record.Note
	// A BudgetUse is the state of one budget.
	BudgetUse = record.BudgetUse
	// A Freeze stops all signing by every guard that shares a ledger.
	Freeze = record.Freeze
	// A Halt stops a wallet's unattended signing, because more left it than was reserved.
	Halt = record.Halt
	// An Unproven is a signed transaction that counts as spent, because nothing proves what became of it.
	Unproven = record.Unproven
	// A Ledger is where a guard keeps its budgets, proposals and audit records.
	Ledger = record.Ledger
	// A LedgerTx reads and writes a [Ledger].
	LedgerTx = record.LedgerTx
)

// Texts and logins.
type (
	// A Form declares what text a host is willing to sign. It is a [Template] or a [SignIn].
	Form = login.Form
	// A Template is a [Form] of fixed text with typed slots.
	Template = login.Template
	// SignIn is the [Form] of Sign In With Solana.
	SignIn = login.SignIn
	// A MessageCheck judges a message as [Guard.SignMessage] does, with no key.
	MessageCheck = login.MessageCheck
	// A Login describes a service's wallet login, for [Guard.Login].
	Login = login.Login
	// A LoginCall makes one request to the pinned endpoint of a [Login].
	LoginCall = login.LoginCall
	// A Challenge is what a service sent to be signed.
	Challenge = login.Challenge
	// A LoginProof is a signed challenge.
	LoginProof = login.LoginProof
)

// DefaultOverhead is the overhead allowance of a policy that sets none: 0.01 SOL.
const DefaultOverhead = policy.DefaultOverhead

// DefaultMaxPriorityFee is the highest priority fee that the guard adds under a policy that sets none: 0.001 SOL.
const DefaultMaxPriorityFee = policy.DefaultMaxPriorityFee

// USD stands for dollars in a policy's limits, and USDLost for what a budget of losses counts.
var USD, USDLost = policy.USD, policy.USDLost

// Dollar is one dollar, in the base units of [USD].
const Dollar = policy.Dollar

// MaxMessageSize is the length, in bytes, of the longest text that is signed as a message.
const MaxMessageSize = login.MaxMessageSize

// The choices of a policy.
const (
	PowerPermanentDelegate = policy.PowerPermanentDelegate
	PowerFreeze            = policy.PowerFreeze
	PowerHook              = policy.PowerHook
	PowerPause             = policy.PowerPause

	ByNobody    = policy.ByNobody
	ByHost      = policy.ByHost
	ByOperators = policy.ByOperators
	ByToken     = policy.ByToken

	FloorsOff           = policy.FloorsOff
	FloorsWherePossible = policy.FloorsWherePossible
	FloorsRequired      = policy.FloorsRequired

	OpaqueAllow  = policy.OpaqueAllow
	OpaqueAsk    = policy.OpaqueAsk
	OpaqueRefuse = policy.OpaqueRefuse

	GateOnMainnet = policy.GateOnMainnet
	GateAlways    = policy.GateAlways
	GateOff       = policy.GateOff
)

// The actions that an intent can name.
const (
	ActionSwap     = simulate.ActionSwap
	ActionLaunch   = simulate.ActionLaunch
	ActionMint     = simulate.ActionMint
	ActionDeposit  = simulate.ActionDeposit
	ActionWithdraw = simulate.ActionWithdraw
	ActionClaim    = simulate.ActionClaim
	ActionTransfer = simulate.ActionTransfer
	ActionBurn     = simulate.ActionBurn
	ActionManage   = simulate.ActionManage
)

// ProgramsNamed returns the production addresses of programs that the library has a profile for, such as "jupiter".
func ProgramsNamed(names ...string) ([]Program, error) { return policy.ProgramsNamed(names...) }

// The codes of violations; see [policy.Code].
const (
	CodeSpendExceeded        = policy.CodeSpendExceeded
	CodeReceiveShort         = policy.CodeReceiveShort
	CodeRecipientNotAllowed  = policy.CodeRecipientNotAllowed
	CodeControlChange        = policy.CodeControlChange
	CodeProgramNotAllowed    = policy.CodeProgramNotAllowed
	CodeActionNotAllowed     = policy.CodeActionNotAllowed
	CodeOpaque               = policy.CodeOpaque
	CodeDurableNonce         = policy.CodeDurableNonce
	CodeUnmeasurable         = policy.CodeUnmeasurable
	CodeMintPower            = policy.CodeMintPower
	CodeCapExceeded          = policy.CodeCapExceeded
	CodeSimulationFailed     = policy.CodeSimulationFailed
	CodeBlockhashExpired     = policy.CodeBlockhashExpired
	CodeSigners              = policy.CodeSigners
	CodeFloorsUnavailable    = policy.CodeFloorsUnavailable
	CodePriceUnavailable     = policy.CodePriceUnavailable
	CodeOriginNotAllowed     = policy.CodeOriginNotAllowed
	CodeHostRule             = policy.CodeHostRule
	CodeApprovalRequired     = policy.CodeApprovalRequired
	CodeApprovalDenied       = policy.CodeApprovalDenied
	CodeProposalInvalid      = policy.CodeProposalInvalid
	CodeTooManyPending       = policy.CodeTooManyPending
	CodeBudgetExceeded       = policy.CodeBudgetExceeded
	CodeFrozen               = policy.CodeFrozen
	CodeDuplicate            = policy.CodeDuplicate
	CodeIdempotencyConflict  = policy.CodeIdempotencyConflict
	CodeIdentityNotAllowed   = policy.CodeIdentityNotAllowed
	CodeMessageIsTransaction = policy.CodeMessageIsTransaction
	CodeMessageNotText       = policy.CodeMessageNotText
	CodeMessageMismatch      = policy.CodeMessageMismatch
)

// The kinds of bound, the statuses and the events.
const (
	BoundSpend      = record.BoundSpend
	BoundReceive    = record.BoundReceive
	BoundControl    = record.BoundControl
	BoundRecipients = record.BoundRecipients
	BoundUnseen     = record.BoundUnseen

	StatusPending  = record.StatusPending
	StatusRefused  = record.StatusRefused
	StatusDenied   = record.StatusDenied
	StatusExpired  = record.StatusExpired
	StatusApproved = record.StatusApproved
	StatusSigned   = record.StatusSigned
	StatusLanded   = record.StatusLanded
	StatusFailed   = record.StatusFailed
	StatusUnknown  = record.StatusUnknown
	StatusNotSent  = record.StatusNotSent

	EventProposed   = record.EventProposed
	EventApproved   = record.EventApproved
	EventRefused    = record.EventRefused
	EventError      = record.EventError
	EventReserved   = record.EventReserved
	EventSigned     = record.EventSigned
	EventOutcome    = record.EventOutcome
	EventLogin      = record.EventLogin
	EventFrozen     = record.EventFrozen
	EventUnfrozen   = record.EventUnfrozen
	EventHalted     = record.EventHalted
	EventReleased   = record.EventReleased
	EventPolicy     = record.EventPolicy
	EventCredential = record.EventCredential
	EventNote       = record.EventNote
)
