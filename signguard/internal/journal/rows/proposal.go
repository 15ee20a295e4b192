package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// MaxParts is how many transactions, co-signers or secrets one request may have.
const MaxParts = 16

// ErrTooManyParts is the error for a request that has more.
var ErrTooManyParts = fmt.Errorf("a request may have at most %d transactions, co-signers and bound secrets", MaxParts)

// Terms are all that a proposal binds. Their digest is its id. Their texts are redacted and escaped.
type Terms struct {
	Nonce        string         `json:"nonce"`
	Wallet       string         `json:"wallet"` // a scope
	Policy       string         `json:"policy"` // its digest
	Identity     string         `json:"identity"`
	Tool         string         `json:"tool"`
	Arguments    string         `json:"arguments"`
	Call         string         `json:"call"` // the digest of the tool and its arguments, as they came
	Transactions [][]byte       `json:"transactions"`
	Preview      record.Preview `json:"preview"`
	SignOnly     bool           `json:"sign_only"`
	Sequential   bool           `json:"sequential"`
	Action       string         `json:"action"`
	Labels       []string       `json:"labels"`
	// NeedsHeldSecrets is set if it can be executed only with secrets that are in one process's memory.
	NeedsHeldSecrets bool                  `json:"holds"`
	AskBecause       string                `json:"ask_because"`
	Approval         policy.ApprovalMethod `json:"approval"`
	Reason           string                `json:"reason"`
	TokenDigest      string                `json:"token_digest"`
	Expires          time.Time             `json:"expires"`
	// MaxPriorityFee is the most that the guard may add to each transaction's fee.
	MaxPriorityFee uint64 `json:"max_priority_fee,omitzero,string"`
	// Warning and Budgets are for the approver to read.
	Warning string             `json:"warning,omitempty"`
	Budgets []record.Remainder `json:"budgets,omitempty"`
	// IdempotencyKey is the request's, cleaned. It is here for the audit records.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	// Origin is the site that it pays for a request.
	Origin string `json:"origin,omitempty"`
	// Renewal is set if its requester may bring it back on a newer blockhash. It is equal for both requests.
	Renewal string `json:"renewal,omitempty"`
	// Quorum is how many operators must approve, if that is more than one.
	Quorum int `json:"quorum,omitempty"`
	// ExecuteOnApproval has a guard execute it as soon as operators have approved it.
	ExecuteOnApproval bool `json:"execute_on_approval,omitempty"`
}

// Validate holds terms to the shapes that a request can have. Whoever can write the ledger can store any others,
// under their true digest, and a form would show them as less than they are.
func (t *Terms) Validate() error {
	switch {
	case (len(t.Transactions) == 0) == (t.Action == ""):
		return errors.New("a request needs either transactions or an action")
	case len(t.Transactions) > MaxParts, len(t.Labels) > MaxParts:
		return ErrTooManyParts
	case t.SignOnly && t.Sequential:
		return errors.New("a sequence is sent as it is signed, so it can't be sign-only")
	case t.Renewal != "" && !t.SignOnly:
		return errors.New("only a sign-only request can be renewed")
	case t.ExecuteOnApproval && (t.SignOnly || t.Action != "" || len(t.Labels) > 0):
		return errors.New("only what the guard itself sends can be executed on approval, since nobody waits for a result")
	case len(t.Labels) > 0 && !t.NeedsHeldSecrets:
		return errors.New("the terms name secrets, and hold none")
	}
	return nil
}

// Proposal returns the terms as they are shown, while they are pending.
func (t *Terms) Proposal(id string) *record.Proposal {
	return &record.Proposal{
		ID: id, Identity: t.Identity, Tool: t.Tool, Arguments: t.Arguments, Action: t.Action, SecretLabels: t.Labels,
		Preview: t.Preview, SignOnly: t.SignOnly, Expires: t.Expires, MaxPriorityFee: t.MaxPriorityFee,
		Approval: t.Approval, Reason: t.Reason, Status: record.StatusPending,
		Origin: t.Origin, Warning: t.Warning, Budgets: slices.Clone(t.Budgets),
		Quorum: t.Quorum, ExecuteOnApproval: t.ExecuteOnApproval,
	}
}

// Record starts an audit record about the terms. id is empty unless they are stored.
func (t *Terms) Record(event record.Event, id string) *record.Record {
	return &record.Record{
		Event: event, Wallet: t.Wallet, Identity: t.Identity, Tool: t.Tool, Arguments: t.Arguments,
		Proposal: id, Policy: t.Policy, Detail: t.Action, Origin: t.Origin, IdempotencyKey: t.IdempotencyKey,
	}
}

// A Proposal is stored terms, and what became of them. It is pending until it is Executed, has Ended or expires.
type Proposal struct {
	Encoded      json.RawMessage `json:"terms"`
	Until        time.Time       `json:"until"`         // when the row goes
	RetryKey     string          `json:"key,omitempty"` // of the row that ties an idempotency key to it
	Endorsements []Endorsement   `json:"endorsements,omitempty"`
	Ended        record.Status   `json:"ended,omitempty"`  // with nothing signed
	Denial       string          `json:"denial,omitempty"` // the reason that an operator gave
	// Undelivered are the prefixes under which it is listed until its requester has been told its outcome.
	Undelivered []string `json:"undelivered,omitempty"`

	Executed bool     `json:"executed,omitempty"`
	Approver string   `json:"approver,omitempty"` // for the receipt; no stored name is ever taken as an approval
	Attempts []string `json:"attempts,omitempty"`
	// BusyUntil is how long its executor may go on to the next step of a sequence, and Stopped is why it didn't.
	BusyUntil time.Time `json:"busy_until,omitzero"`
	Stopped   string    `json:"stopped,omitempty"`

	// ID and Terms are set by Parse.
	ID    string `json:"-"`
	Terms Terms  `json:"-"`
}

// Parse reads the encoded terms. Every proposal is made through it, a new one too,
// so each that is shown, approved or executed is valid and has a preview of all that it would sign.
func (p *Proposal) Parse() error {
	p.ID = digest.Of(p.Encoded)
	t := &p.Terms
	if err := json.Unmarshal(p.Encoded, t); err != nil {
		return err
	}
	if err := t.Validate(); err != nil {
		return err
	}
	if len(t.Preview.Effects) != len(t.Transactions) {
		return errors.New("the preview is not of the proposal's transactions")
	}
	for i, e := range t.Preview.Effects {
		if e == nil && (i == 0 || !t.Sequential) {
			return errors.New("the preview leaves out a transaction")
		}
	}
	return nil
}

// PendingKey lists the proposal among its identity's pending ones.
func (p *Proposal) PendingKey() string { return PendingOf(p.Terms.Wallet, p.Terms.Identity) + p.ID }

// UndeliveredKeys returns the keys of the proposal's [Undelivered] rows.
func (p *Proposal) UndeliveredKeys() (keys []string) {
	kind := WithoutKey
	if p.RetryKey != "" {
		kind = withKey
	}
	for _, prefix := range p.Undelivered {
		keys = append(keys, prefix+kind+p.ID)
	}
	return keys
}

// An Undelivered lists a proposal whose requester has not been told its outcome. If it perhaps has, the row counts
// only until DoubtUntil.
type Undelivered struct {
	DoubtUntil time.Time `json:"doubt_until,omitzero"`
}

// An Endorsement is an operator's signature on a proposal's [ApprovalText].
type Endorsement struct {
	Key       solana.PublicKey `json:"key"`
	Signature solana.Signature `json:"signature"`
	// Device and Proof take their place for a passkey or a browser's key, as the policy writes that.
	Device string            `json:"device,omitempty"`
	Proof  operatorkey.Proof `json:"proof,omitzero"`
}

// Signer returns the key that the endorsement claims to be of, as a policy writes it.
func (e Endorsement) Signer() string {
	if e.Device != "" {
		return e.Device
	}
	return e.Key.String()
}

// Signs reports whether that key signed text.
func (e Endorsement) Signs(text []byte) bool {
	proof := e.Proof
	if e.Device == "" {
		proof = operatorkey.Plain(e.Signature)
	}
	key, err := operatorkey.Parse(e.Signer())
	return err == nil && key.Verify(text, proof)
}

// ApprovalText is what an operator signs. It is neither a transaction nor any login's form.
func ApprovalText(id string) []byte { return []byte("\xffsignsafe approval v1\n" + id) }

// A Retry ties an idempotency key to its proposal. Fingerprint tells a retry from another request under that key.
type Retry struct {
	Proposal    string    `json:"proposal"`
	Fingerprint string    `json:"fingerprint"`
	Until       time.Time `json:"until"`
}
