package signguard

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/internal/safetext"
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
	// SecretLabels are the keys of [Request.Secrets].
	SecretLabels []string  `json:"secret_labels,omitempty"`
	Preview      Preview   `json:"preview"`
	SignOnly     bool      `json:"sign_only,omitempty"`
	Expires      time.Time `json:"expires"`

	// Approval is who must agree, and Reason is why.
	Approval ApprovalMethod `json:"approval"`
	Reason   string         `json:"reason,omitempty"`
	// Token confirms a proposal whose Approval is [ByToken]. Only [Guard.Propose] returns it.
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
	if without := strings.ReplaceAll(text, `\`, ""); safetext.Escape(without, 4096) == without {
		return text
	}
	return safetext.Escape(text, 1024)
}

// terms are all that a proposal binds. Their digest is its id.
type terms struct {
	Nonce        string         `json:"nonce"`
	Wallet       string         `json:"wallet"`
	Policy       string         `json:"policy"`
	Identity     string         `json:"identity"`
	Tool         string         `json:"tool"`
	Arguments    string         `json:"arguments"`
	Call         string         `json:"call"` // see callDigest
	Transactions [][]byte       `json:"transactions"`
	Preview      Preview        `json:"preview"`
	SignOnly     bool           `json:"sign_only"`
	Sequential   bool           `json:"sequential"`
	Action       string         `json:"action"`
	Labels       []string       `json:"labels"`
	Holds        bool           `json:"holds"` // it needs secrets that are in one process's memory
	AskBecause   string         `json:"ask_because"`
	Approval     ApprovalMethod `json:"approval"`
	Reason       string         `json:"reason"`
	TokenDigest  string         `json:"token_digest"`
	Expires      time.Time      `json:"expires"`
}

func (t terms) proposal(id string) *Proposal {
	return &Proposal{
		ID: id, Identity: t.Identity, Tool: t.Tool, Arguments: t.Arguments, Action: t.Action, SecretLabels: t.Labels, Preview: t.Preview,
		SignOnly: t.SignOnly, Expires: t.Expires, Approval: t.Approval, Reason: t.Reason, Status: StatusPending,
	}
}

// A proposalRow is a stored proposal.
type proposalRow struct {
	Terms        json.RawMessage `json:"terms"`
	Until        time.Time       `json:"until"` // when the row goes
	Key          string          `json:"key,omitempty"`
	Endorsements []endorsement   `json:"endorsements,omitempty"`
	Ended        Status          `json:"ended,omitempty"` // with nothing signed

	Executed bool     `json:"executed,omitempty"`
	Approver string   `json:"approver,omitempty"`
	Attempts []string `json:"attempts,omitempty"`
	// BusyUntil is how long its executor may go on to the next step of a sequence, and Stopped is why it didn't.
	BusyUntil time.Time `json:"busy_until,omitzero"`
	Stopped   string    `json:"stopped,omitempty"`

	id    string
	terms terms
}

func proposalKey(id string) string { return "proposal/" + id }

const pendingPrefix = "pending/"

func (t *terms) pendingKey(id string) string {
	return pendingPrefix + t.Wallet + "/" + t.Identity + "/" + id
}

// proposal returns nil unless id names a row whose terms have that digest.
func (p *page) proposal(id string) *proposalRow {
	row := &proposalRow{id: id}
	if len(id) != 64 || strings.Trim(id, "0123456789abcdef") != "" || !p.Get(proposalKey(id), row) ||
		digest(row.Terms) != id || json.Unmarshal(row.Terms, &row.terms) != nil {
		return nil
	}
	return row
}

func (p *page) status(row *proposalRow) Status {
	switch {
	case row.Executed:
		return p.receipt(row).Status
	case row.Ended != "":
		return row.Ended
	case p.Now.After(row.terms.Expires):
		return StatusExpired
	}
	return StatusPending
}

func (p *page) describe(row *proposalRow) *Proposal {
	proposal := row.terms.proposal(row.id)
	if proposal.Status, proposal.Endorsed = p.status(row), len(row.Endorsements) > 0; row.Executed {
		proposal.Receipt = p.receipt(row)
	}
	return proposal
}

// pending returns the proposal if it can still be approved and executed.
func (p *page) pending(id string) (*proposalRow, error) {
	row := p.proposal(id)
	switch {
	case row == nil:
		return nil, errNoProposal()
	case row.Executed:
		return nil, refuse(CodeProposalInvalid, "the proposal has been executed already; ask for its status")
	case row.Ended == StatusDenied:
		return nil, refuse(CodeApprovalDenied, "the proposal was denied")
	case p.status(row) != StatusPending:
		return nil, refuse(CodeProposalInvalid, "the proposal has expired or is void; propose it again")
	}
	return row, nil
}

func errNoProposal() error {
	return refuse(CodeProposalInvalid, "there is no such proposal, or it was altered; propose it again")
}

// end closes a proposal for which nothing was signed.
func (p *page) end(row *proposalRow, status Status) {
	p.Forget(row.terms.pendingKey(row.id), row.terms.Expires)
	row.Ended = status
	p.Put(proposalKey(row.id), row)
	if !p.Volatile {
		return
	}
	// Ending proposals costs a requester nothing, so memory keeps only the latest.
	var (
		count  int64
		oldest string
		key    keyRow
	)
	p.Get("ended-count", &count)
	slot := "ended/" + books.Ordinal(count%volatileEnded)
	p.Get(slot, &oldest)
	p.Put(slot, row.id)
	p.Put("ended-count", count+1)
	if old := p.proposal(oldest); old != nil {
		if p.Forget(proposalKey(oldest), old.Until); old.Key != "" && p.Get(old.Key, &key) && key.Proposal == oldest {
			p.Forget(old.Key, key.Until)
		}
	}
}

const volatileEnded = 256

// eachPending visits the rows that are listed as pending under a prefix, expired ones too.
func (p *page) eachPending(prefix string, visit func(*proposalRow)) {
	p.Each(prefix, prefix+books.End, func(key string, _ []byte) {
		if row := p.proposal(key[strings.LastIndexByte(key, '/')+1:]); row != nil && !row.Executed && row.Ended == "" {
			visit(row)
		}
	})
}

// held is the secrets of pending proposals. They never reach the ledger.
type held struct {
	mu      sync.Mutex
	entries map[string]heldSecrets
}

type heldSecrets struct {
	coSigners []*signer
	bound     map[string]configsafe.Secret
	expires   time.Time
}

const maxHeld = 4096

func (h *held) put(j *job, now time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, s := range h.entries {
		if now.After(s.expires) {
			delete(h.entries, id)
		}
	}
	if len(h.entries) >= maxHeld {
		return fmt.Errorf("%d pending proposals hold secrets already", maxHeld)
	}
	if h.entries == nil {
		h.entries = map[string]heldSecrets{}
	}
	h.entries[j.id] = heldSecrets{j.coSigners, j.bound, j.Expires}
	return nil
}

func (h *held) get(id string) (heldSecrets, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s, ok := h.entries[id]
	return s, ok
}

func (h *held) drop(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.entries, id)
}
