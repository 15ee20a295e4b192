package signguard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/stage"
)

// A call is what one use of the pipeline has beside its order.
type call struct {
	*ruling
	keys    []*door.Key // the wallet's, then the co-signers'
	secrets map[string]configsafe.Secret
	warning string // for whoever approves its proposal
	// entry and trail are for the audit record of a failure.
	entry *Record
	trail stage.Trail
}

func (g *Guard) newCall() *call { return &call{ruling: g.inForce.Load()} }

// failure returns the audit record to write if the call fails now.
func (c *call) failure() *Record {
	r := *c.entry
	r.Preview = c.trail.LatestPreview()
	return &r
}

// addresses is all that an order learns of the call's keys.
func (c *call) addresses() (list []solana.PublicKey) {
	for _, key := range c.keys {
		list = append(list, key.Address())
	}
	return list
}

// approve gets the approval that an order asks for. host may be nil.
func (c *call) approve(ctx context.Context, order stage.Order, a stage.Answers, host Approver) (stage.Order, error) {
	if host != nil {
		a.AskHost = host.Approve
	}
	order, err := order.Approve(ctx, a)
	c.entry.Approver = order.Approver()
	return order, err
}

// fromCaller makes a request that of whoever is being served. A plain tool's handler knows nothing of
// identities or the gate, and must not sign for more than a guarded tool would.
func fromCaller(ctx context.Context, r Request) Request {
	who := caller.Of(ctx)
	r.Identity = cmp.Or(r.Identity, who.Identity)
	r.DryRun = r.DryRun || who.Probe
	if r.AskBecause == "" && len(r.Transactions) > 0 {
		r.AskBecause = who.Gate(ctx)
	}
	return r
}

// errProbe refuses a canary's call, which must never cost anything, whatever the policy allows.
func errProbe() error {
	return refuse.Because(CodeApprovalRequired, "This call is a canary's probe, and nothing is signed for one.")
}

// orderFromRequest copies a request into an order, which shares no memory with the caller. It fills in c,
// whose entry is set even with an error.
func (g *Guard) orderFromRequest(ctx context.Context, c *call, r Request) (stage.Order, error) {
	terms := rows.Terms{
		Wallet: g.scope, Policy: c.digest, Identity: r.Identity,
		Tool: cmp.Or(r.Tool, caller.Of(ctx).Tool), Origin: r.Origin,
		Action:     g.journal.Clean(r.Action, 1024),
		AskBecause: g.journal.Clean(r.AskBecause, 512),
		Preview:    Preview{Intent: r.Intent}, SignOnly: r.SignOnly, Sequential: r.Sequential,
		NeedsHeldSecrets: len(r.CoSigners)+len(r.Secrets) > 0, ExecuteOnApproval: r.ExecuteOnApproval,
	}
	// Only a name that the policy doesn't have may be masked, or its rules would no longer find it.
	if _, isNarrowed := c.policy.Tools[terms.Tool]; !isNarrowed {
		terms.Tool = g.journal.Clean(terms.Tool, 128)
	}
	terms.IdempotencyKey = g.journal.Clean(credentials.Mask(r.IdempotencyKey), maxKeyLength)
	if r.PriorityFee {
		terms.MaxPriorityFee = math.MaxUint64 // a proposal stores what the policy leaves of it
	}
	err := g.copyParts(c, r, &terms)
	c.entry = terms.Record("", "")
	// A name that the policy knows stays as it is, even if it resembles a secret. Any other is about to be refused.
	if _, known := c.policy.Identities[r.Identity]; !known {
		c.entry.Identity = g.journal.Clean(r.Identity, 64)
	}
	if !slices.Contains(c.policy.X402Origins, r.Origin) {
		c.entry.Origin = g.journal.Clean(r.Origin, 128)
	}
	var order stage.Order
	if err == nil {
		order, err = stage.NewOrder(terms, c.policy, c.addresses())
	}
	if err != nil && refuse.In(err) == nil {
		err = badInput{err} // neither the node nor the ledger has been asked
	}
	return g.withNode(order, err)
}

// copyParts copies a request's arguments and transactions into terms, and its secrets into c.
func (g *Guard) copyParts(c *call, r Request, terms *rows.Terms) (err error) {
	if max(len(r.Transactions), len(r.CoSigners), len(r.Secrets)) > rows.MaxParts { // before any work on each
		return rows.ErrTooManyParts
	}
	c.secrets = maps.Clone(r.Secrets)
	for _, label := range slices.Sorted(maps.Keys(r.Secrets)) {
		if err := g.redactor.Learn(r.Secrets[label]); err != nil {
			return err
		}
		terms.Labels = append(terms.Labels, g.journal.Clean(label, 128))
	}
	terms.Call, err = digest.OfCall(r.Tool, r.Arguments)
	if err != nil {
		return err
	}
	terms.Arguments = g.journal.Clean(string(r.Arguments), 1024)
	for _, tx := range r.Transactions {
		encoded, err := wire.Encode(tx)
		if err != nil {
			return err
		}
		terms.Transactions = append(terms.Transactions, encoded)
	}
	if r.Renewable {
		terms.Renewal, err = renewal(r)
		if err != nil {
			return err
		}
	}
	c.keys = []*door.Key{g.key}
	for _, private := range r.CoSigners {
		key, err := door.New(private, nil)
		if err != nil {
			return fmt.Errorf("co-signer: %w", err)
		}
		c.keys = append(c.keys, key)
	}
	return nil
}

// clockSkew is how far apart the clocks of replicas may be.
const clockSkew = 5 * time.Minute

// orderFromTerms makes an order of stored terms, if this guard can still honour them. It gives c their secrets.
func (g *Guard) orderFromTerms(ctx context.Context, c *call, row *rows.Proposal) (stage.Order, error) {
	terms := row.Terms
	secrets, isHeld := g.held.get(row.ID)
	switch {
	case terms.Policy != c.digest:
		return stage.Order{}, errVoid("the policy has changed since the proposal was made")
	case terms.NeedsHeldSecrets && !isHeld:
		return stage.Order{}, errVoid("the secrets that the proposal needs are gone, as after a restart")
	case terms.Expires.Sub(g.journal.Now()) > c.policy.Approval.Lifetime+clockSkew:
		return stage.Order{}, errVoid("the proposal lasts longer than policy allows, " +
			"so it was altered or a clock is wrong")
	}
	c.keys = append([]*door.Key{g.key}, secrets.coSigners...)
	c.secrets = secrets.bound
	var gate string
	if terms.Action == "" {
		gate = caller.Of(ctx).Gate(ctx) // it may have closed since the terms were proposed
	}
	return g.withNode(stage.StoredOrder(row.Encoded, gate, c.policy, c.addresses()))
}

// renew gives an order its transactions as their requester has brought them back, if it has.
func renew(c *call, order stage.Order, renewed []*solana.Transaction) (stage.Order, error) {
	if renewed == nil {
		return order, nil
	}
	var txs []*wire.Tx
	for _, tx := range renewed {
		decoded, err := wire.From(tx)
		if err != nil {
			return stage.Order{}, err
		}
		txs = append(txs, decoded)
	}
	return order.Renewed(txs, c.addresses())
}

// onLatestBlockhash returns stored transactions on the node's latest blockhash, unsigned.
func (g *Guard) onLatestBlockhash(ctx context.Context, stored [][]byte) (txs []*solana.Transaction, _ error) {
	latest, err := g.node.Blockhash(ctx, 0)
	if err != nil {
		return nil, err
	}
	for _, encoded := range stored {
		tx, err := wire.Decode(encoded)
		if err != nil {
			return nil, err
		}
		tx.Message.RecentBlockhash = latest.Hash
		txs = append(txs, &solana.Transaction{Message: tx.Message})
	}
	return txs, nil
}

// errVoid refuses a proposal that can never be executed. A new one of the same request may pass.
func errVoid(why string) error {
	return refuse.Because(CodeProposalInvalid,
		"Nothing was signed, because %s. If it is still wanted, propose it again.", why)
}

// withNode passes on an order, unless it has transactions and the guard has no node to simulate them on.
func (g *Guard) withNode(order stage.Order, err error) (stage.Order, error) {
	if err == nil && len(order.Terms().Transactions) > 0 && g.simulator == nil {
		return stage.Order{}, errNoRPC
	}
	return order, err
}
