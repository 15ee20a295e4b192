// Package floor plans floors: instructions that the guard appends to a transaction, and that fail it on the chain
// unless the wallet ends within the intent. They hold where a program or a node lied to the simulation.
//
// A floor is a transfer from one of the wallet's accounts to itself, which changes nothing and fails if the account
// holds less. Planning does no I/O.
package floor

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A Plan is the floors for one transaction, and what they enforce.
type Plan struct {
	original *wire.Tx
	verdict  *policy.Verdict
	effects  *simulate.Effects
	generous bool // with compute units

	floors []floor
	built

	whyNone    string                      // the transaction may not be changed at all
	whyControl string                      // control is not enforced
	whyAsset   map[solana.PublicKey]string // an asset's bounds are not enforced
	whyLeftOut map[solana.PublicKey]string // an account has no floor of its own
}

// A floor is the least that one of the wallet's accounts may end with.
type floor struct {
	simulate.Holding
	least uint64
	// amountOnly leaves out the proof of control, to save room. Such a floor stops a bad price, but a program
	// that takes the account over gets past it, so it enforces no bound.
	amountOnly bool
}

// None is the plan for a transaction that may not be changed, for the given reason. It enforces nothing.
func None(v *policy.Verdict, why string) *Plan {
	return &Plan{verdict: v, effects: v.Effects, whyNone: why}
}

// New plans as many floors as tx has room for. v is its verdict.
// generous gives them many more compute units, for a cluster where the usual number fell short.
func New(tx *wire.Tx, v *policy.Verdict, generous bool) *Plan {
	p := &Plan{original: tx, verdict: v, effects: v.Effects, generous: generous}
	p.whyAsset = map[solana.PublicKey]string{}
	p.whyLeftOut = map[solana.PublicKey]string{}
	var wanted []floor
	for _, h := range p.effects.Holdings {
		if atRisk(p.effects, h) && whyUnguardable(p.effects, h) == "" {
			wanted = append(wanted, floor{Holding: h, least: h.After})
		}
	}
	p.choose(wanted)
	p.shareSlack()
	p.noteReach()
	p.built, _ = p.build(p.floors) // a lower floor never needs more room
	return p
}

// Tx returns the transaction with its floors, or nil if none could be added.
func (p *Plan) Tx() *wire.Tx { return p.tx }

// atRisk reports whether an account can end worse than simulated. One that is
// gone has given up all that it held, and only its own program can touch a token account.
func atRisk(e *simulate.Effects, h simulate.Holding) bool {
	return !h.Gone && (h.Mint.IsZero() || slices.Contains(e.Accounts, h.Program))
}

// whyUnguardable says why no floor can be put on an account, or is empty.
func whyUnguardable(e *simulate.Effects, h simulate.Holding) string {
	switch {
	case h.Locked != "":
		return h.Locked
	case !h.CloseAuthority.IsZero() && h.CloseAuthority != e.Wallet:
		return "another party can close it"
	case h.Mint.IsZero() && h.After == 0:
		return "it ends empty"
	}
	return ""
}

// noteReach gives up the claim on assets that the wallet can draw from accounts that no floor can be put on.
func (p *Plan) noteReach() {
	for asset, accounts := range p.effects.Reach {
		reason := fmt.Sprintf("the wallet controls account %s without owning it", accounts[0])
		isFirst := func(h simulate.Holding) bool { return h.Account == accounts[0] }
		if slices.ContainsFunc(p.effects.VaultHoldings, isFirst) {
			reason = fmt.Sprintf("account %s is a vault's, and only its owner could put a floor on it", accounts[0])
		}
		p.whyAsset[asset] = reason
		if p.whyControl == "" || reason < p.whyControl { // the same one, in whatever order the map is read
			p.whyControl = reason
		}
	}
	for _, c := range p.effects.Changes {
		if c.Inside > c.Withdrawn || c.Apart > 0 && c.In > 0 {
			p.whyAsset[c.Asset] = "part of it is held inside a program"
		}
	}
}
