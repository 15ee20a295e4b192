package signguard

import (
	"cmp"
	"context"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/login"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// Judge returns every way in which the effects exceed the intent, or the intent the policy. It judges the
// transaction as it is, with no floors. It does no I/O, so it leaves out what needs a ledger: approvals,
// budgets and SellBought. The error is for a faulty intent or policy.
func Judge(effects *simulate.Effects, intent Intent, p Policy) ([]Violation, error) {
	return policy.Judge(effects, intent, p)
}

// IsTransaction reports whether data starts with a Solana transaction or its message, however malformed the runtime
// would find it. A signature on such bytes may be a signature on a transaction. See [login.IsTransaction].
func IsTransaction(data []byte) bool { return login.IsTransaction(data) }

// Enforce returns r's transaction, unsigned, with floors, if its effects are within
// intent and policy as [Judge] sees them. It needs no key. The preview says which
// bounds the floors enforce; it is a refusal if amounts need some, and none can be added. coSigners are
// the other keys that the caller holds. If anybody else is among the signers, the transaction can't be changed,
// and passes only if its bytes fix every amount.
//
// A [Guard] adds floors by itself. Unlike a guard, Enforce can't keep a transaction
// with stock floors alone in flight. See [Policy.RelativeFloors].
func Enforce(
	ctx context.Context, simulator *simulate.Simulator, r simulate.Request,
	intent Intent, p Policy, coSigners ...solana.PublicKey,
) (*solana.Transaction, *Preview, error) {
	snapshot, err := policy.Snapshot(p)
	if err != nil {
		return nil, nil, err
	}
	snapshot.Floors = cmp.Or(snapshot.Floors, FloorsWherePossible)
	snapshot.SellBought = false // there is no ledger to say what was bought
	encoded, err := wire.Encode(r.Transaction)
	if err != nil {
		return nil, nil, err
	}
	order, err := stage.NewKeylessOrder(encoded, intent, snapshot, append([]solana.PublicKey{r.Wallet}, coSigners...))
	if err != nil {
		return nil, nil, err
	}
	r.Frame = observe.Frame{}
	trail := new(stage.Trail)
	floored, err := passWithFloors(ctx, order, stage.Simulation{Simulator: simulator, Request: r, Trail: trail})
	latestPreview := trail.LatestPreview()
	if err != nil {
		return nil, latestPreview, err
	}
	checked := floored.Txs()[0]
	for _, b := range checked.Bounds {
		if !checked.HasFloors && !b.Enforced && !b.Asset.IsZero() {
			return nil, latestPreview, refuse.Because(CodeFloorsUnavailable,
				"The network can't be made to check this transaction, because %s.", b.Why)
		}
	}
	return checked.Tx().Copy(), latestPreview, nil
}
