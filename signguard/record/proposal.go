package record

import (
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/safetext"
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
	// SecretLabels name the secrets that the approval is given for.
	SecretLabels []string  `json:"secret_labels,omitempty"`
	Preview      Preview   `json:"preview"`
	SignOnly     bool      `json:"sign_only,omitempty"`
	Expires      time.Time `json:"expires"`
	// MaxPriorityFee is the most lamports that the guard may add to each fee in the preview, if the network is busy.
	MaxPriorityFee uint64 `json:"max_priority_fee,omitzero,string"`

	// Approval is who must agree, and Reason is why.
	Approval policy.ApprovalMethod `json:"approval"`
	Reason   string                `json:"reason,omitempty"`
	// Token confirms a proposal whose Approval is [policy.ByToken]. Only the call that proposed it gets it.
	Token string `json:"-"`
	// Endorsed reports that someone has signed it as an operator. Only executing shows whether that counts.
	Endorsed bool `json:"endorsed,omitempty"`

	// Status is [StatusPending] while it can be executed.
	Status Status `json:"status"`
	// Receipt is set once it has been executed.
	Receipt *Receipt `json:"receipt,omitempty"`
}

// String is the text to show to whoever approves. It leaves out the arguments, which are the model's words.
func (p *Proposal) String() string {
	var s sheet
	if p.Action != "" {
		s.row("Action", plain(p.Action))
	} else {
		s.WriteString(p.Preview.String() + "\n")
	}
	if p.MaxPriorityFee > 0 {
		s.row("If busy", "a priority fee of up to "+amount.Format(p.MaxPriorityFee, 9)+" SOL is added")
	}
	for _, label := range p.SecretLabels {
		s.row("Using", plain(label))
	}
	if p.SignOnly {
		s.row("Sending", "the requester gets the signature, and sends it when it likes")
	}
	if p.Identity+p.Tool != "" {
		s.row("Asked by", plain(strings.Trim(p.Identity+", "+p.Tool, ", ")))
	}
	if p.Reason != "" {
		s.row("Why ask", plain(p.Reason))
	}
	return strings.TrimSuffix(s.String(), "\n")
}

// plain escapes text from the ledger, unless it is as the guard escaped it.
func plain(text string) string {
	if safetext.IsEscaped(text, 4096) {
		return text
	}
	return safetext.Escape(text, 1024)
}
