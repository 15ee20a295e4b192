package signguard

import (
	"encoding/json"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
)

// A Request asks for transactions to be signed, or for an action to be approved.
type Request struct {
	// Transactions share Intent, whose bounds hold for any of them that land.
	// They are signed all or none, unless Sequential is set. The most is 16.
	Transactions []*solana.Transaction
	Intent       Intent
	// CoSigners are throwaway keys that must sign too, such as a new mint's.
	// They are kept in memory only. Nothing guards what they own.
	CoSigners []solana.PrivateKey
	// SignOnly returns the transactions signed, for someone else to send.
	SignOnly bool
	// Renewable is for a sign-only requester that can't wait for a person. The same request on any blockhash finds its
	// pending proposal, and once that is approved, [Guard.Submit] signs it on the newer blockhash, once.
	Renewable bool
	// Sequential checks, signs and sends each transaction after the one before it has landed.
	Sequential bool
	// PriorityFee lets the guard set a compute limit from the simulation, and a priority fee from recent fees, up to
	// [Policy.MaxPriorityFee]. It applies to transactions that the guard alone signs and sends, and that offer none.
	PriorityFee bool

	// Action, in place of Transactions, describes something else that the host
	// will do once it is approved. The host words it, never the model.
	Action string
	// Secrets holds secrets, by non-secret label, that the approval is given for. They
	// are kept in memory only, and come back once, in [Receipt.Secrets].
	Secrets map[string]configsafe.Secret

	// Identity names the requester in [Policy.Identities]. Empty is the host itself or, in the context of
	// a handler that package mcpguard serves, whoever called that.
	Identity string
	// Tool and Arguments, which is JSON, are the call that led to the request.
	Tool      string
	Arguments json.RawMessage
	// Origin is the site that the request pays, as [Policy.X402Origins] must list it.
	Origin string
	// IdempotencyKey makes a retry return the first request's proposal. Requests
	// are the same if their Tool and Arguments are, or with no Tool their transactions and intent.
	IdempotencyKey string
	// DeliveryKey guards against a retry that has no idempotency key. It keeps the proposal listed under that name,
	// such as a digest of the call, until the requester has been told its outcome. See [Delivery].
	DeliveryKey string
	// AskBecause, if set, is the host's reason to ask a person where policy would not.
	AskBecause string
	// ExecuteOnApproval has the guard execute the proposal as soon as operators have approved it, with no further call.
	// [Guard.Status] then gives its receipt. After a restart, [Guard.Settle] takes that up again.
	// It is for transactions that the guard sends.
	ExecuteOnApproval bool
	// DryRun makes every check of a proposal and stores none. The result has no ID, and can't be executed.
	DryRun bool
}
