package record

import (
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/policy"
)

// A Proposal is a checked request that has not been signed by being proposed.
// It executes at most once.
type Proposal struct {
	// ID is the digest of all that the proposal binds: the exact messages, the intent
	// and preview, the call, the identity, the wallet, the cluster and the policy.
	ID       string `json:"id"`
	Identity string `json:"identity,omitempty"`
	Tool     string `json:"tool,omitempty"`
	// Arguments are the call's, redacted, escaped and cut short. A model may have written them.
	Arguments string `json:"arguments,omitempty"`
	Action    string `json:"action,omitempty"`
	// Origin is the site that it pays for a request.
	Origin string `json:"origin,omitempty"`
	// SecretLabels name the secrets that the approval is given for.
	SecretLabels []string  `json:"secret_labels,omitempty"`
	Preview      Preview   `json:"preview"`
	SignOnly     bool      `json:"sign_only,omitempty"`
	Expires      time.Time `json:"expires"`
	// MaxPriorityFee is the most lamports that the guard may add to each fee in the preview, if the network is busy.
	MaxPriorityFee uint64 `json:"max_priority_fee,omitzero,string"`
	// Budgets has the tightest budget of each asset that it spends, if it needs approval.
	Budgets []Remainder `json:"budgets,omitempty"`

	// Approval is who must agree, and Reason is why.
	Approval policy.ApprovalMethod `json:"approval"`
	Reason   string                `json:"reason,omitempty"`
	// Warning is set if it may repeat an earlier request. See [Delivery].
	Warning string `json:"warning,omitempty"`
	// Token confirms a proposal whose Approval is [policy.ByToken]. Only the call that proposed it gets it.
	Token string `json:"-"`
	// Endorsed reports that someone has signed it as an operator. Approved adds that the signature counts under
	// the policy in force. Only a guard can tell that, when it is asked for the proposal's status.
	Endorsed bool `json:"endorsed,omitempty"`
	Approved bool `json:"approved,omitempty"`
	// Approvers names the operators whose signatures count. Quorum is how many must, if that is more than one.
	Approvers []string `json:"approvers,omitempty"`
	Quorum    int      `json:"quorum,omitempty"`
	// ExecuteOnApproval means that a guard executes it as soon as it is Approved.
	ExecuteOnApproval bool `json:"execute_on_approval,omitempty"`
	// Denial is the reason that an operator gave for denying it, escaped.
	Denial string `json:"denial,omitempty"`

	// Status is [StatusPending] while it can be executed.
	Status Status `json:"status"`
	// Receipt is set once it has been executed.
	Receipt *Receipt `json:"receipt,omitempty"`
}

// A Remainder is what would be left of one budget after a proposal.
type Remainder struct {
	// Asset is zero for a budget of signatures, and Identity is as in [BudgetUse].
	Asset    solana.PublicKey `json:"asset,omitzero"`
	Identity string           `json:"identity,omitempty"`
	Window   time.Duration    `json:"window"`
	// Max is the budget, Need is what the proposal takes of it, and Left is what then remains.
	Max  uint64 `json:"max,string"`
	Need uint64 `json:"need,string"`
	Left uint64 `json:"left,string"`
}
