// Package review judges one transaction against a command line's flags, with no key and no ledger.
package review

import (
	"context"
	"errors"
	"math"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/simulate"
)

// A Verdict allows the transaction if it has no violations.
type Verdict struct {
	// Preview is nil for a transaction that fails in simulation.
	Preview    *signguard.Preview
	Violations []signguard.Violation

	// Floored is the transaction that Enforce made, and Stale says that its blockhash is not live on the node.
	Floored *solana.Transaction
	Stale   bool
	// Alone says that it got stock floors, which any other transaction of the wallet's could break.
	Alone bool
}

// Check judges tx under the latest blockhash. The flags' mints are read beside
// the simulation, so they cost no round trip. An error means that it could not check.
func (t *Terms) Check(ctx context.Context, simulator *simulate.Simulator, tx *solana.Transaction) (*Verdict, error) {
	effects, err := simulator.Simulate(ctx, simulate.Request{
		Transaction: tx, Wallet: t.wallet, Mints: t.mints(), StaleBlockhash: true,
		Vaults: t.policy.Vaults, Profiles: t.policy.Profiles,
	})
	if failure, ok := errors.AsType[*simulate.Failure](err); ok {
		return &Verdict{Violations: []signguard.Violation{refuse.Failing(failure)}}, nil
	}
	if err != nil {
		return nil, err
	}
	if err := t.convert(effects); err != nil {
		return nil, err
	}
	if err := simulator.FindNonWallets(ctx, effects, t.policy.TipAccounts...); err != nil {
		return nil, err
	}
	t.liftCaps(effects)
	violations, err := signguard.Judge(effects, t.intent, t.policy)
	if err != nil {
		return nil, err
	}
	return &Verdict{Preview: &signguard.Preview{Intent: t.intent, Effects: []*simulate.Effects{effects}}, Violations: violations}, nil
}

// liftCaps takes the policy's caps off every asset that can leave. The flags are an intent, which a program's
// payout meets as a forecast; they set no cap on what would leave without it. The preview warns of that.
func (t *Terms) liftCaps(effects *simulate.Effects) {
	t.policy.MaxSpend = signguard.Amounts{signguard.SOL: math.MaxUint64}
	for asset := range t.intent.Spend {
		t.policy.MaxSpend[asset] = math.MaxUint64
	}
	for _, in := range effects.Inflows {
		t.policy.MaxSpend[in.Asset] = math.MaxUint64
	}
}

// Enforce judges tx like Check, and adds its floors.
func (t *Terms) Enforce(ctx context.Context, simulator *simulate.Simulator, tx *solana.Transaction) (*Verdict, error) {
	// Only a simulation has the decimals of a mint that the transaction creates, and the assets that it passes through.
	checked, err := t.Check(ctx, simulator, tx)
	if err != nil || checked.Preview == nil {
		return checked, err
	}
	v, err := t.enforce(ctx, simulator, tx, false)
	if err == nil && (&signguard.Refusal{Violations: v.Violations}).Has(signguard.CodeBlockhashExpired) {
		return t.enforce(ctx, simulator, tx, true)
	}
	return v, err
}

func (t *Terms) enforce(ctx context.Context, simulator *simulate.Simulator, tx *solana.Transaction, stale bool) (v *Verdict, err error) {
	v = &Verdict{Stale: stale}
	request := simulate.Request{Transaction: tx, Wallet: t.wallet, StaleBlockhash: stale}
	v.Floored, v.Preview, err = signguard.Enforce(ctx, simulator, request, t.intent, t.policy, t.coSigners...)
	if refusal, ok := errors.AsType[*signguard.Refusal](err); ok {
		v.Violations = refusal.Violations
	} else if err != nil {
		return nil, err
	}
	if v.Floored != nil && len(v.Floored.Message.Instructions) > len(tx.Message.Instructions) {
		hasNotes := v.Floored.Message.AccountKeys.Contains(lighthouse.NotesOf(t.wallet).Address)
		v.Alone = !t.policy.RelativeFloors || !hasNotes
	}
	return v, nil
}
