package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"
)

// A Code names the rule that a [Violation] broke. Its spelling never changes.
type Code string

// Codes for a transaction's effects.
const (
	CodeSpendExceeded       Code = "spend_exceeded"        // more leaves than the intent declares
	CodeReceiveShort        Code = "receive_short"         // less arrives than the intent demands
	CodeRecipientNotAllowed Code = "recipient_not_allowed" // value reaches someone who is not listed
	CodeControlChange       Code = "control_change"        // a power over an account changes hands
	CodeProgramNotAllowed   Code = "program_not_allowed"   // a program or instruction is not listed
	CodeActionNotAllowed    Code = "action_not_allowed"    // a program does what the intent doesn't name
	CodeOpaque              Code = "opaque_instruction"    // no profile explains an instruction that is given the wallet
	CodeDurableNonce        Code = "durable_nonce"         // the transaction never expires
	CodeUnmeasurable        Code = "unmeasurable"          // value can move where balances don't show it
	CodeMintPower           Code = "mint_power"            // someone else has a power over a received token
	CodeCapExceeded         Code = "cap_exceeded"          // the intent declares more than policy allows
	CodeSimulationFailed    Code = "simulation_failed"     // the transaction fails on the chain
	CodeBlockhashExpired    Code = "blockhash_expired"     // the transaction is too old to land
	CodeSigners             Code = "signers"               // the wallet, a co-signer or a signature doesn't fit
	CodeFloorsUnavailable   Code = "floors_unavailable"    // policy requires floors, and a bound has none
	CodePriceUnavailable    Code = "price_unavailable"     // a limit in dollars needs a price, and there is no sound one
	CodeOriginNotAllowed    Code = "origin_not_allowed"    // it pays a site that policy doesn't list
	CodeHostRule            Code = "host_rule"             // a rule of the host refused
)

// Codes for approvals, budgets and retries.
const (
	CodeApprovalRequired    Code = "approval_required"    // nobody who may approve has done so
	CodeApprovalDenied      Code = "approval_denied"      // the approver said no
	CodeProposalInvalid     Code = "proposal_invalid"     // unknown, expired, altered, void or already used
	CodeTooManyPending      Code = "too_many_pending"     // the identity has too many open proposals
	CodeBudgetExceeded      Code = "budget_exceeded"      // a rolling budget would be overdrawn
	CodeFrozen              Code = "frozen"               // an operator stopped all signing
	CodeDuplicate           Code = "duplicate"            // these exact bytes were signed before
	CodeIdempotencyConflict Code = "idempotency_conflict" // the key was used with other arguments
	CodeIdentityNotAllowed  Code = "identity_not_allowed" // the identity's own policy doesn't allow it
)

// Codes for messages.
const (
	CodeMessageIsTransaction Code = "message_is_transaction" // the bytes are a transaction
	CodeMessageNotText       Code = "message_not_text"       // the bytes are not printable text
	CodeMessageMismatch      Code = "message_mismatch"       // the text is not the declared form
)

// A Violation is one broken rule. Fields that don't apply to its Code are zero.
type Violation struct {
	Code Code `json:"code"`
	// Message says in sentences what is wrong and what to do. It is safe to print.
	Message string `json:"message"`
	// Asset is the mint, or SOL, that Limit and Actual count in base units.
	Asset  solana.PublicKey `json:"asset,omitzero"`
	Limit  uint64           `json:"limit,omitzero,string"`
	Actual uint64           `json:"actual,omitzero,string"`
	// Account is the account, recipient or program at fault.
	Account solana.PublicKey `json:"account,omitzero"`
}

// A Refusal is the error for something that the guard understood and will not
// sign. Any other error means that it could not check; nothing is signed then either.
type Refusal struct {
	Violations []Violation `json:"violations"`
}

// Error lists every violation.
func (r *Refusal) Error() string {
	parts := make([]string, len(r.Violations))
	for i, v := range r.Violations {
		parts[i] = fmt.Sprintf("[%s] %s", v.Code, v.Message)
	}
	return "refused to sign: " + strings.Join(parts, " ")
}

// Has reports whether any violation has the given code. A nil Refusal has none.
func (r *Refusal) Has(code Code) bool {
	return r != nil && slices.ContainsFunc(r.Violations, func(v Violation) bool { return v.Code == code })
}
