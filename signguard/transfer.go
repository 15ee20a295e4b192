package signguard

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/internal/transfer"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A Transfer is a payment as a person or a model states it. It can serve as a tool's arguments.
type Transfer struct {
	// To is the recipient's wallet.
	To solana.PublicKey `json:"to" jsonschema:"The recipient's wallet address, not a token account."`
	// Amount is in whole tokens, such as "0.05".
	Amount string `json:"amount" jsonschema:"A decimal string in whole tokens, such as 0.05."`
	// Asset is what [Guard.ParseAsset] reads. Empty is SOL.
	Asset string `json:"asset,omitempty" jsonschema:"SOL (the default), a symbol such as USDC, or a mint's address."`
	// Memo is public text of up to 256 bytes, in UTF-8. No preview shows it.
	Memo string `json:"memo,omitempty" jsonschema:"A note for the recipient, of up to 256 bytes. Anyone can read it."`
}

const mayBeVault = "the recipient's address has no private key, so what is sent may be lost for good " +
	"unless it is a program's vault"

// BuildTransfer returns the request for a payment, to give to [Guard.Propose]. It signs and stores nothing.
//
// A token is paid from the wallet's associated account, or else from its other accounts that are not frozen, into the
// recipient's associated account, which is opened if need be. A transfer hook gets the accounts that it lists, but
// neither the wallet's signature nor a right to change its accounts. SOL is never wrapped or unwrapped.
//
// An error that matches [ErrBadInput] starts with the field's name, as in "to: it is a program". A token account, a
// mint and the wallet itself are no recipients either. Any other address that has no private key sets
// [Request.AskBecause], unless the policy lists it, for everyone or for the identity that mcpguard is serving.
// A token that the wallet can't pay is a [Refusal] with [CodeSimulationFailed].
func (g *Guard) BuildTransfer(ctx context.Context, t Transfer) (Request, error) {
	r, err := g.buildTransfer(ctx, t)
	return r, g.redactor.Error(err)
}

func (g *Guard) buildTransfer(ctx context.Context, t Transfer) (Request, error) {
	if g.node == nil {
		return Request{}, errNoRPC
	}
	asset, err := g.ParseAsset(cmp.Or(t.Asset, "SOL"))
	if err != nil {
		return Request{}, transfer.BadInput{Name: "asset", Problem: err}
	}
	tx, units, err := transfer.Build(ctx, g.node, transfer.Payment{
		Cluster: g.cluster, From: g.Wallet(), To: t.To, Asset: asset, Amount: t.Amount, Memo: t.Memo,
		NeedsFloors: g.needsFloors(ctx),
	})
	intent := Intent{Spend: Amounts{asset: units}, To: []solana.PublicKey{t.To}}
	identity := caller.Of(ctx).Identity
	if _, isBad := errors.AsType[transfer.BadInput](err); isBad {
		return Request{}, badInput{err}
	}
	if why, isUnpayable := errors.AsType[transfer.Unpayable](err); isUnpayable {
		return Request{}, g.refuseUnpayable(intent, identity, string(why))
	}
	if err != nil {
		return Request{}, err
	}
	r := Request{Transactions: []*solana.Transaction{tx}, Intent: intent, PriorityFee: true}
	if !t.To.IsOnCurve() && !slices.Contains(stage.ListedAddresses(g.policy(), identity), t.To) {
		r.AskBecause = mayBeVault
	}
	return r, nil
}

// needsFloors reports whether policy requires floors of whoever is being served.
func (g *Guard) needsFloors(ctx context.Context) bool {
	who := caller.Of(ctx)
	limits, err := policy.NewLimits(g.policy(), Intent{}, who.Identity)
	if err == nil {
		limits, err = limits.For(who.Tool, "")
	}
	return err == nil && limits.Policy.Floors == FloorsRequired
}

// refuseUnpayable refuses as a failed simulation does: what the policy has against the intent comes first.
func (g *Guard) refuseUnpayable(intent Intent, identity, why string) error {
	limits, err := policy.NewLimits(g.policy(), intent, identity)
	if err != nil {
		return err
	}
	limits.Cluster = g.cluster
	return refuse.All(append(limits.CheckIntent(), refuse.Failing(&simulate.Failure{Reason: why}))...)
}
