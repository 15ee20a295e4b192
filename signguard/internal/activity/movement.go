package activity

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// A Movement is what one transaction took of one asset to one recipient. One that moved nothing has a single movement
// of zero SOL, if it cost a fee or brought something. Its texts are as stored: escape them for where they are shown.
type Movement struct {
	// Record is the number of its reservation in the audit chain.
	Record                                   int64
	Time                                     time.Time
	Wallet, Identity, Tool, Origin, Proposal string
	IdempotencyKey                           string
	// Status is landed or failed if the chain said so. With signed or unknown, the amounts are simulated.
	Status    signguard.Status
	Signature solana.Signature
	// Recipient is as simulated. It is zero for what reached nobody in particular, as when it is burnt.
	Recipient solana.PublicKey
	Left      Quantity
	// Fee, which is network fee and rent, and Arrived are on a transaction's first movement alone.
	Fee     Quantity
	Arrived []Quantity
}

// IsConfirmed reports whether the chain has said what became of the movement.
func (m Movement) IsConfirmed() bool {
	return m.Status == signguard.StatusLanded || m.Status == signguard.StatusFailed
}

// A Quantity is an amount of an asset.
type Quantity struct {
	Asset solana.PublicKey
	// Name is a well-known asset's symbol, or else its address.
	Name     string
	Units    uint64
	Decimals uint8
	// Dollars is its worth when it was signed, in millionths, as budgets counted it. It is valid if IsPriced is set.
	Dollars  uint64
	IsPriced bool
}

// Amount is in whole tokens.
func (q Quantity) Amount() string { return amount.Format(q.Units, q.Decimals) }

func (q Quantity) String() string { return q.Amount() + " " + q.Name }

// A transaction is what the records have said of one message so far.
type transaction struct {
	head      Movement
	simulated simulate.Effects
	// cost is all that left, once the chain has said so.
	cost, arrived signguard.Amounts
}

// keyInArguments finds the idempotency key in a record from before they had a field for it.
var keyInArguments = regexp.MustCompile(`"idempotency_key": ?"([^"]*)"`)

// reserved starts the i-th transaction of a reservation. It keeps only what a movement needs.
func reserved(r *signguard.Record, i int) *transaction {
	t := &transaction{head: Movement{
		Record: r.Seq, Time: r.Time, Wallet: r.Wallet, Identity: r.Identity, Tool: r.Tool, Origin: r.Origin,
		Proposal: r.Proposal, IdempotencyKey: r.IdempotencyKey, Status: signguard.StatusUnknown,
	}}
	if found := keyInArguments.FindStringSubmatch(r.Arguments); found != nil && r.IdempotencyKey == "" {
		t.head.IdempotencyKey = found[1]
	}
	if r.Preview != nil && i < len(r.Preview.Effects) && r.Preview.Effects[i] != nil {
		e := r.Preview.Effects[i]
		t.simulated = simulate.Effects{
			Cluster: e.Cluster, Wallet: e.Wallet, Signers: e.Signers, Changes: e.Changes, Recipients: e.Recipients,
			Controls: e.Controls, Fee: e.Fee, Rent: e.Rent, Mints: e.Mints, Prices: e.Prices, Items: e.Items,
		}
	}
	return t
}

// learn takes in a record whose i-th message is the transaction. It reports whether that is the last word.
func (t *transaction) learn(r *signguard.Record, i int) bool {
	switch r.Event {
	case signguard.EventSigned:
		t.head.Status = signguard.StatusSigned
		signers := t.simulated.Signers
		if i < len(r.Signatures) && len(signers) > 0 && signers[0] == t.simulated.Wallet {
			t.head.Signature = r.Signatures[i] // only the fee payer's is an id
		}
	case signguard.EventOutcome:
		t.head.Status = r.Status
		if len(r.Signatures) > 0 {
			t.head.Signature = r.Signatures[0]
		}
		if t.head.IsConfirmed() && !r.Provisional {
			t.cost = amount.Total(r.Amounts)
			t.arrived = r.Arrived
		}
		return !r.Provisional
	}
	return false
}

// outflows returns the fee and rent, and what left beside them. The chain's word replaces the simulation's,
// except where an allowance is counted in it.
func (t *transaction) outflows() (fee uint64, left signguard.Amounts) {
	e := &t.simulated
	if t.head.Status == signguard.StatusFailed {
		if t.cost != nil && t.cost[simulate.SOL] == 0 { // it never ran, or another party paid
			return 0, nil
		}
		return e.Fee, nil
	}
	fee = e.Fee
	for _, rent := range e.Rent {
		fee = amount.Add(fee, rent.Lamports)
	}
	if t.cost != nil && len(e.Controls) == 0 {
		left = maps.Clone(t.cost)
		left[simulate.SOL] = amount.Sub(left[simulate.SOL], fee)
		return fee, amount.NonZero(left)
	}
	left = signguard.Amounts{}
	for _, c := range e.Changes {
		left[c.Asset] = c.Out
	}
	return fee, amount.NonZero(left)
}

func (t *transaction) movements() (list []Movement) {
	fee, left := t.outflows()
	for _, asset := range assets.Sorted(left) {
		list = append(list, t.share(asset, left[asset])...)
	}
	if len(list) == 0 {
		if fee == 0 && len(t.arrived) == 0 {
			return nil
		}
		list = append(list, t.movement(solana.PublicKey{}, simulate.SOL, 0))
	}
	list[0].Fee = t.quantity(simulate.SOL, fee)
	for _, asset := range assets.Sorted(t.arrived) {
		list[0].Arrived = append(list[0].Arrived, t.quantity(asset, t.arrived[asset]))
	}
	return list
}

// share divides what left of an asset among its recipients, the largest first. A sole recipient gets all of it.
func (t *transaction) share(asset solana.PublicKey, units uint64) (list []Movement) {
	gains := signguard.Amounts{}
	for _, r := range t.simulated.Recipients {
		if r.Asset == asset {
			gains[r.Owner] = amount.Add(gains[r.Owner], amount.Add(r.Amount, r.Fee))
		}
	}
	owners := assets.Sorted(gains)
	if len(owners) == 1 {
		return []Movement{t.movement(owners[0], asset, units)}
	}
	slices.SortStableFunc(owners, func(a, b solana.PublicKey) int { return cmp.Compare(gains[b], gains[a]) })
	for _, owner := range owners {
		part := min(units, gains[owner])
		if part > 0 {
			list = append(list, t.movement(owner, asset, part))
		}
		units -= part
	}
	if units > 0 {
		list = append(list, t.movement(solana.PublicKey{}, asset, units))
	}
	return list
}

func (t *transaction) movement(to, asset solana.PublicKey, units uint64) Movement {
	m := t.head
	m.Recipient = to
	m.Left = t.quantity(asset, units)
	m.Fee = t.quantity(simulate.SOL, 0)
	return m
}

func (t *transaction) quantity(asset solana.PublicKey, units uint64) Quantity {
	cluster, _, _ := strings.Cut(t.head.Wallet, ":")
	known := tokens.Units{Cluster: simulate.Cluster(cluster), Mints: t.simulated.Mints}
	q := Quantity{Asset: asset, Name: known.Name(asset), Units: units}
	decimals, hasDecimals := known.Decimals(asset)
	if !hasDecimals && !slices.Contains(t.simulated.Items, asset) {
		q.Name += " (base units)"
	}
	q.Decimals = decimals
	price, isPriced := t.simulated.Prices[asset]
	q.Dollars = price.Most(units)
	q.IsPriced = isPriced
	return q
}
