package record

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// A BoundKind is what a [Bound] limits.
type BoundKind string

// The kinds. The last two are enforced only where the bytes fix every amount and recipient.
const (
	BoundSpend   BoundKind = "spend"   // of Asset; for SOL, with the overhead allowance on top
	BoundReceive BoundKind = "receive" // of Asset
	// BoundControl is over the stock programs' accounts that the wallet owns or controls. With an Asset, it is the
	// wallet's place as the owner, or in a role, in that account of a third party's.
	BoundControl BoundKind = "control"
	// BoundRecipients is who gets what leaves.
	BoundRecipients BoundKind = "recipients"
	// BoundUnseen is whatever the simulation didn't show as the wallet's: accounts
	// and deposits that come later, addresses derived by seed, and positions inside programs.
	BoundUnseen BoundKind = "unseen"
)

// A Bound says whether the chain enforces one limit, or it was only simulated.
type Bound struct {
	Kind     BoundKind        `json:"kind"`
	Asset    solana.PublicKey `json:"asset,omitzero"`
	Enforced bool             `json:"enforced"`
	// Why says why not.
	Why string `json:"why,omitempty"`
}

// NameOf words what a bound limits, for the transaction that has the effects e.
func NameOf(b Bound, e *simulate.Effects) string {
	switch {
	case b.Kind == BoundSpend:
		return "how much " + spell.Asset(e.Cluster, b.Asset) + " leaves"
	case b.Kind == BoundReceive:
		return "how much " + spell.Asset(e.Cluster, b.Asset) + " arrives"
	case b.Kind == BoundControl && !b.Asset.IsZero():
		return "the wallet's ownership or role in account " + b.Asset.String()
	case b.Kind == BoundControl:
		return "who has power over the wallet's SOL and token accounts"
	case b.Kind == BoundRecipients:
		return "who is paid"
	case b.Kind == BoundUnseen:
		return "what reaches the wallet later, and what is inside programs"
	}
	return safetext.Escape(string(b.Kind), 16)
}

// IsEnforced reports whether the chain enforces one of the bounds.
func IsEnforced(bounds []Bound, kind BoundKind, asset solana.PublicKey) bool {
	return slices.ContainsFunc(bounds, func(b Bound) bool { return b.Enforced && b.Kind == kind && b.Asset == asset })
}
