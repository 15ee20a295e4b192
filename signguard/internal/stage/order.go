// Package stage holds the stages that a request passes on its way to a reservation:
//
//	terms → [Order] → [Simulated] → [Passed] → [Floored] → [Consent]
//
// Each is an immutable value with unexported fields, made only by a method of the one before. So whoever is handed
// a stage knows that all earlier checks have passed, on exactly the bytes that it holds. A zero stage holds no
// transaction. Nothing here holds a key or writes to a ledger.
//
// A transaction leaves a stage only as a copy. The verdicts, effects and limits are handed out to be read, and are
// not copied, so the compiler can't keep this module from writing to them. A host's code gets only copies.
package stage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// An Order is valid terms under one snapshot of the policy. Every key that its transactions need is accounted for.
type Order struct {
	id       string // of its proposal, if it is stored
	terms    rows.Terms
	limits   policy.Limits
	wallet   solana.PublicKey
	txs      []*wire.Tx
	onlyOurs bool // the guard holds every key that the transactions need
	keyless  bool // see [NewKeylessOrder]
	approval approval
	// undeclared is set until the intent has been taken from a simulation.
	undeclared bool
	proposed   []*wire.Tx // see [Order.Renewed]

	// A sequence is signed one transaction at a time. next is its first unsigned one.
	next      int
	remaining policy.Allowance
	minSlot   uint64
	ahead     bool // see [Order.Ahead]

	// See [Refresher.Refresh]. bidding has, by index, the transactions that were simulated with the bid.
	blockhash node.Blockhash
	bid       bid
	maxPrice  *uint64
	bidding   map[int]*wire.Tx
}

// NewOrder makes an order of a request's terms. It belongs to no proposal, so no stored approval counts for it.
// keys are the addresses that the guard can sign for, the wallet first.
func NewOrder(terms rows.Terms, snapshot *policy.Policy, keys []solana.PublicKey) (Order, error) {
	if err := terms.Preview.Intent.CheckUndeclared(); err != nil {
		return Order{}, err
	}
	o, err := admitSigners(terms, snapshot, keys)
	o.undeclared = terms.Preview.Intent.FromSimulation
	return o, err
}

func admitSigners(terms rows.Terms, snapshot *policy.Policy, keys []solana.PublicKey) (Order, error) {
	o, err := admit(terms, snapshot, keys)
	if err != nil {
		return Order{}, err
	}
	if err := o.checkSigners(keys); err != nil {
		return Order{}, err
	}
	return o, nil
}

// StoredOrder makes an order of a proposal's encoded terms. It works out their id itself, so an approval of that id
// is one of exactly these terms. gate is a reason to ask a person that has come up since they were proposed, or "".
func StoredOrder(encoded []byte, gate string, snapshot *policy.Policy, keys []solana.PublicKey) (Order, error) {
	row := rows.Proposal{Encoded: encoded}
	if err := row.Parse(); err != nil {
		return Order{}, err
	}
	row.Terms.AskBecause = cmp.Or(row.Terms.AskBecause, gate)
	o, err := admitSigners(row.Terms, snapshot, keys)
	if err != nil {
		return Order{}, err
	}
	o.id = row.ID
	return o, nil
}

// NewKeylessOrder is for a caller that wants a transaction judged, and will get it signed by itself.
// It never gets past [Floored].
func NewKeylessOrder(tx []byte, intent policy.Intent, snapshot *policy.Policy, keys []solana.PublicKey) (Order, error) {
	o, err := admit(rows.Terms{Transactions: [][]byte{tx}, Preview: record.Preview{Intent: intent}}, snapshot, keys)
	o.keyless = true
	o.undeclared = intent.FromSimulation
	return o, cmp.Or(err, intent.CheckUndeclared())
}

// admit decodes the transactions from their stored bytes, so what is checked can't differ from what the terms bind.
func admit(terms rows.Terms, snapshot *policy.Policy, keys []solana.PublicKey) (Order, error) {
	if err := terms.Validate(); err != nil {
		return Order{}, err
	}
	limits, err := policy.NewLimits(snapshot, terms.Preview.Intent, terms.Identity)
	if err != nil {
		return Order{}, err
	}
	limits, err = limits.For(terms.Tool, terms.Origin)
	if err != nil {
		return Order{}, err
	}
	cluster, _, _ := strings.Cut(terms.Wallet, ":")
	limits.Cluster = simulate.Cluster(cluster)
	terms.Preview.Intent = limits.Intent
	o := Order{terms: terms, limits: limits, wallet: keys[0], onlyOurs: true, remaining: limits.Whole()}
	for _, encoded := range terms.Transactions {
		tx, err := wire.Decode(encoded)
		if err != nil {
			return Order{}, err
		}
		o.txs = append(o.txs, tx)
		for _, signer := range tx.Signers() {
			o.onlyOurs = o.onlyOurs && slices.Contains(keys, signer)
		}
	}
	return o, nil
}

// checkSigners requires every key that must sign to be the guard's, or to have signed, or to sign later.
func (o Order) checkSigners(keys []solana.PublicKey) error {
	for _, coSigner := range keys[1:] {
		needs := func(tx *wire.Tx) bool { return slices.Contains(tx.Signers(), coSigner) }
		if coSigner == o.wallet || !slices.ContainsFunc(o.txs, needs) {
			return refuse.Because(policy.CodeSigners,
				"The co-signer %s is the wallet itself, or is not needed. Leave it out.", coSigner)
		}
	}
	for _, tx := range o.txs {
		for i, key := range tx.Signers() {
			signature := tx.Signatures[i]
			switch {
			case slices.Contains(keys, key):
			case signature.IsZero() && !o.terms.SignOnly:
				return refuse.Because(policy.CodeSigners,
					"%s must sign this too, and has not. Get its signature first, or let it send the transaction.", key)
			case !signature.IsZero() && !key.Verify(tx.MessageBytes(), signature):
				return refuse.Because(policy.CodeSigners,
					"The signature of %s doesn't match the transaction. Ask for it again.", key)
			}
		}
	}
	return nil
}

// ID returns the id of the order's proposal, which is empty if it is not stored.
func (o Order) ID() string { return o.id }

// Terms returns what was asked for.
func (o Order) Terms() rows.Terms { return o.terms }

// Limits returns what the order is held to.
func (o Order) Limits() policy.Limits { return o.limits }

// Next returns how many of the order's transactions were signed before.
func (o Order) Next() int { return o.next }

// Record starts an audit record about the order.
func (o Order) Record(event record.Event) *record.Record {
	r := o.terms.Record(event, o.id)
	r.Approver = o.approval.who
	return r
}

// NotBefore returns an order that reads no state older than slot.
func (o Order) NotBefore(slot uint64) Order {
	o.minSlot = max(o.minSlot, slot)
	return o
}

// Ahead returns an order that looks at all its transactions at once, for a preview. It never gets past [Passed].
func (o Order) Ahead() Order {
	o.ahead = true
	return o
}

// withIntent returns an order that has signed nothing yet, with amounts that the guard has worked out.
func (o Order) withIntent(intent policy.Intent) Order {
	o.limits.Intent = intent
	o.remaining = o.limits.Whole()
	o.undeclared = false
	return o
}

func (o Order) usesNonce() bool { return slices.ContainsFunc(o.txs, (*wire.Tx).UsesNonce) }
