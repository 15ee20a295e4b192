package signguard

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/simulate"
)

// A BoundKind is what a [Bound] limits.
type BoundKind string

// The kinds. The last two are never enforced.
const (
	BoundSpend   BoundKind = "spend"   // of Asset; for SOL, with the overhead allowance on top
	BoundReceive BoundKind = "receive" // of Asset
	BoundControl BoundKind = "control" // over the accounts that the wallet owns or controls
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

func (b Bound) name(cluster simulate.Cluster) string {
	switch kind := safetext.Escape(string(b.Kind), 16); {
	case b.Kind == BoundUnseen:
		return "what comes later"
	case b.Asset.IsZero():
		return kind
	default:
		return kind + " of " + assetName(cluster, b.Asset)
	}
}

func (b Bound) enforceable() bool { return b.Kind != BoundRecipients && b.Kind != BoundUnseen }
