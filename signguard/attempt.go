package signguard

import (
	"maps"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/internal/wire"
)

// An attempt is the ledger's row for one message, from before it is signed until its cost is known.
type attempt struct {
	ID       string    `json:"id"` // the message's digest
	Wallet   string    `json:"wallet"`
	Identity string    `json:"identity,omitempty"`
	Proposal string    `json:"proposal,omitempty"`
	Time     time.Time `json:"time"`
	Until    time.Time `json:"until"` // when the row goes

	Charged Amounts `json:"charged"`
	// Unseen is spend that a landed transaction's balances won't show: what it draws or shares.
	Unseen Amounts            `json:"unseen,omitempty"`
	Sells  []solana.PublicKey `json:"sells,omitempty"` // the mints in Charged that draw on what was bought
	Buys   []solana.PublicKey `json:"buys,omitempty"`
	// Granted is the part of Charged that its control effects put in others' reach.
	Granted Amounts `json:"granted,omitempty"`
	// Price is the most that it pays for Buys. It is empty if that is not known.
	Price Amounts `json:"price,omitempty"`
	// Marks are its rows that say which accounts it fills or sweeps.
	Marks []string `json:"marks,omitempty"`

	WalletIndex int `json:"wallet_index"`
	// TokenAccounts are the indexes of the wallet's token accounts.
	TokenAccounts []int `json:"token_accounts,omitempty"`
	// OneID is set if it can land under no other id than Signature. Another fee payer can sign twice.
	OneID     bool   `json:"one_id,omitempty"`
	LocalKey  bool   `json:"local_key,omitempty"`
	Nonce     bool   `json:"nonce,omitempty"`
	Simulated uint64 `json:"simulated"`            // the slot
	LastValid uint64 `json:"last_valid,omitempty"` // a block height that it can't land after
	Turn      string `json:"turn,omitempty"`       // set while it has floors and holds the wallet's turn

	Floors       bool    `json:"floors,omitempty"`
	NewBlockhash bool    `json:"new_blockhash,omitempty"`
	Bounds       []Bound `json:"bounds,omitempty"`
	SignOnly     bool    `json:"sign_only,omitempty"`

	Signed      bool             `json:"signed,omitempty"`
	Signature   solana.Signature `json:"signature,omitzero"`
	Transaction []byte           `json:"transaction,omitempty"` // of a sign-only proposal, for a retry to get

	Status Status `json:"status"`
	Slot   uint64 `json:"slot,omitempty"`
	Error  string `json:"error,omitempty"`
	// Expired is set while it can't land any more, and nothing proves that it didn't.
	// Searched is the slot up to which no block holds it.
	Expired  bool   `json:"expired,omitempty"`
	Searched uint64 `json:"searched,omitempty"`

	// Promise is nil in the rows of the first release. Once the attempt has landed, Left is what left the wallet's
	// own accounts, Violations say how that broke the promise, and Overran that it was more than was reserved.
	Promise    *promise    `json:"promise,omitempty"`
	Left       Amounts     `json:"left,omitempty"`
	Violations []Violation `json:"violations,omitempty"`
	Overran    bool        `json:"overran,omitempty"`

	// Settled is set once the chain has no more to say.
	Settled bool `json:"settled,omitempty"`

	tx *wire.Tx // signed
}

func attemptKey(id string) string { return "attempt/" + id }

func openPrefix(scope string) string { return "open/" + scope + "/" }

// openKey lists the attempt among those to settle, oldest first.
func (a *attempt) openKey() string {
	return openPrefix(a.Wallet) + books.Ordinal(a.Time.Unix()) + "/" + a.ID
}

func (a *attempt) signedAs(tx *wire.Tx, keep bool) {
	if a.tx, a.Signed, a.Signature = tx, true, tx.Signatures[0]; keep {
		a.Transaction = tx.Bytes()
	}
	if a.SignOnly {
		a.Status = StatusSigned
	}
}

// fail settles an attempt that provably never ran.
func (a *attempt) fail(why string) {
	a.Status = StatusFailed
	a.Settled = true
	a.Charged = Amounts{}
	a.Error = why
}

// canLand reports whether the chain may yet take the attempt.
func (a *attempt) canLand() bool { return a.Slot == 0 && !a.Settled && !a.Expired }

func (a *attempt) record(event Event) *Record {
	r := &Record{
		Event: event, Wallet: a.Wallet, Identity: a.Identity, Proposal: a.Proposal, Messages: []string{a.ID},
		Status: a.Status, Detail: a.Error, Amounts: a.Charged, Violations: a.Violations,
	}
	if !a.Signature.IsZero() {
		r.Signatures = []solana.Signature{a.Signature}
	}
	return r
}

func (a *attempt) outcome() Outcome {
	o := Outcome{
		Status: a.Status, Signature: a.Signature, Slot: a.Slot, Error: a.Error, Spent: maps.Clone(a.Charged),
		NewBlockhash: a.NewBlockhash, Floors: a.Floors, Bounds: slices.Clone(a.Bounds), Violations: slices.Clone(a.Violations),
	}
	if tx, err := wire.Decode(a.Transaction); err == nil {
		o.Transaction = tx.Copy()
	}
	return o
}
