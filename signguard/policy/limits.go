package policy

import (
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/simulate"
)

// Limits are what one request is held to: its intent, a snapshot of the policy, and the requester's part of that.
type Limits struct {
	Policy *Policy
	Intent Intent
	// Cluster says which tokens are well known, and so have a name and a feed.
	Cluster simulate.Cluster
	// Holders are whose budgets the request draws on, beside the wallet's and its identity's. See [Policy.BudgetsOf].
	Holders  []string
	identity *Identity // nil for the host itself
	parts    []part
}

// NewLimits checks an intent, and keeps a copy of it. snapshot comes from [Snapshot]. identity is a name in it,
// or empty for the host itself: any other gets a [*Refusal].
func NewLimits(snapshot *Policy, intent Intent, identity string) (Limits, error) {
	if snapshot == nil || snapshot.Overhead == nil {
		return Limits{}, errors.New("the policy is not a snapshot; pass it through policy.Snapshot")
	}
	intent, err := intent.checked()
	if err != nil {
		return Limits{}, fmt.Errorf("request: %w", err)
	}
	limits := Limits{Policy: snapshot, Intent: intent}
	if own, known := snapshot.Identities[identity]; known {
		limits.identity = &own
		limits = limits.narrowed(own.Narrowing, "your part of the wallet's policy")
	} else if identity != "" {
		unknown := Violation{Code: CodeIdentityNotAllowed, Message: "The wallet's policy has no such identity."}
		return Limits{}, &Refusal{Violations: []Violation{unknown}}
	}
	return limits, nil
}

// OnlyIfBought reports whether an asset may leave only as far as it was bought. See [Policy.SellBought].
func (l Limits) OnlyIfBought(asset solana.PublicKey) bool {
	_, named := l.Policy.MaxSpend[asset]
	return l.Policy.SellBought && !named && asset != sol && !l.OnlyIfApproved(asset) &&
		!l.isUnderDollars(l.Policy.MaxSpend, asset)
}

// OnlyIfApproved reports whether the intent spends an asset as an item, which a person must approve.
// See [Policy.ItemsWithApproval].
func (l Limits) OnlyIfApproved(asset solana.PublicKey) bool {
	_, named := l.Policy.MaxSpend[asset]
	return l.Policy.ItemsWithApproval && !named && asset != sol && l.Intent.Spend[asset] == 1 &&
		!l.isUnderDollars(l.Policy.MaxSpend, asset)
}

// An Allowance is what remains of a request's limits, after its earlier transactions.
type Allowance struct {
	Spend    Amounts
	Overhead uint64
	receive  Amounts
	tips     uint64

	// Granted adds up what the earlier transactions put in others' reach, and Beyond what can leave through
	// them on top of the intent.
	Granted Amounts
	Beyond  Amounts
	minted  Amounts
}

// Whole returns the allowance of a request's first transaction.
func (l Limits) Whole() Allowance {
	return Allowance{
		Spend:    l.Intent.Spend,
		Overhead: *l.Policy.Overhead,
		receive:  l.Intent.Receive,
		tips:     l.Policy.MaxTip,
	}
}

// Next returns the allowance of the transaction that follows the one that was judged.
func (v *Verdict) Next() Allowance {
	next := Allowance{
		Spend:    Amounts{},
		Overhead: v.SpareOverhead,
		receive:  Amounts{},
		tips:     amount.Sub(v.Remaining.tips, v.tipped(v.Effects.Recipients, nil)),
		Granted:  amount.Total(v.Remaining.Granted, v.Granted),
		Beyond:   v.beyondIntent(),
		minted:   amount.Total(v.Remaining.minted),
	}
	for asset, n := range v.Remaining.Spend {
		next.Spend[asset] = amount.Sub(n, v.Spent[asset])
	}
	for asset, n := range v.Remaining.receive {
		next.receive[asset] = amount.Sub(amount.Add(n, v.Spent[asset]), v.Arrived[asset])
	}
	for _, c := range v.Effects.Controls {
		next.minted[c.Asset] = amount.Add(v.Remaining.minted[c.Asset], v.minted(c.Asset))
	}
	return next
}
