package signguard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/books"
	"github.com/signsafe/signsafe/simulate"
)

// An Admin is the operator's side of a ledger. It needs no wallet key and no
// node. Never hand one to a tool's handler.
type Admin struct{ *keeper }

// NewAdmin returns the operator's side of a ledger, which must be the one in the guard's [Config].
// With a nil ledger every method fails.
func NewAdmin(ledger Ledger) *Admin {
	if ledger == nil {
		ledger = noLedger{}
	}
	return &Admin{newKeeper(ledger, nil, nil)}
}

// noLedger keeps an Admin from acting on a ledger of its own, which no guard reads.
type noLedger struct{}

func (noLedger) Update(context.Context, func(LedgerTx) error) error {
	return errors.New("there is none; give NewAdmin the ledger that the guard has, such as one from NewMemoryLedger")
}

func (n noLedger) View(ctx context.Context, fn func(LedgerTx) error) error { return n.Update(ctx, fn) }

// Pending lists the proposals that can still be executed, soonest to expire first.
// Each is shown as its ID binds it: an altered one is left out.
func (a *Admin) Pending(ctx context.Context) (list []*Proposal, err error) {
	err = a.view(ctx, func(p *page) error {
		p.eachPending(pendingPrefix, func(row *proposalRow) {
			if p.status(row) == StatusPending {
				list = append(list, p.describe(row))
			}
		})
		return nil
	})
	slices.SortFunc(list, func(x, y *Proposal) int { return x.Expires.Compare(y.Expires) })
	return list, err
}

const maxEndorsements = 16

// Approve signs a proposal's id with an operator's key, of any type that
// [Config.Signer] takes. The guard honours it only if its policy lists that key,
// and not under the requester's name. The requester then executes the proposal.
func (a *Admin) Approve(ctx context.Context, id string, operatorKey any) error {
	key, err := newSigner(operatorKey, a.redactor)
	if err != nil {
		return err
	}
	if err := a.view(ctx, func(p *page) error { _, err := p.pending(id); return err }); err != nil {
		return err
	}
	signature, err := key.sign(ctx, cleared{message: approvalText(id)})
	if err != nil {
		return a.redactor.Error(err)
	}
	return a.update(ctx, func(p *page) error {
		row, err := p.pending(id)
		if err != nil {
			return err
		}
		if e := (endorsement{key.address, signature}); !slices.Contains(row.Endorsements, e) {
			row.Endorsements = append(row.Endorsements[max(0, len(row.Endorsements)+1-maxEndorsements):], e)
		}
		p.Put(proposalKey(id), row)
		p.record(row.record(EventApproved, key.address.String()))
		return nil
	})
}

// Deny ends a pending proposal. by names who did, for the record.
func (a *Admin) Deny(ctx context.Context, id, by string) error {
	return a.update(ctx, func(p *page) error {
		row, err := p.pending(id)
		if err == nil {
			r := row.record(EventRefused, a.clean(by, 64))
			r.Violations = []Violation{{Code: CodeApprovalDenied, Message: "an operator denied the proposal"}}
			p.end(row, StatusDenied)
			p.record(r)
		}
		return err
	})
}

func (row *proposalRow) record(event Event, approver string) *Record {
	return (&job{terms: row.terms, id: row.id, approver: approver}).record(event)
}

// Freeze stops all signing by every guard that shares the ledger, until
// [Admin.Unfreeze]. What is signed already may still land.
func (a *Admin) Freeze(ctx context.Context, by, reason string) error {
	return a.update(ctx, func(p *page) error {
		reason := a.clean(reason, 512)
		p.freeze(by, reason, reason)
		return nil
	})
}

// freeze stores a freeze, and its record with the given detail. The caller cleans reason and detail.
func (p *page) freeze(by, reason, detail string) {
	f := Freeze{p.Now, p.keeper.clean(by, 64), reason}
	p.Put(freezeKey, f)
	p.record(&Record{Event: EventFrozen, Approver: f.By, Detail: detail})
}

// Unfreeze lifts a freeze, and every [Halt].
func (a *Admin) Unfreeze(ctx context.Context, by string) error {
	return a.update(ctx, func(p *page) error {
		p.Delete(freezeKey)
		for _, h := range p.halts() {
			p.Delete(haltPrefix + h.Wallet)
		}
		p.record(&Record{Event: EventUnfrozen, Approver: a.clean(by, 64)})
		return nil
	})
}

// Frozen returns the freeze in force, or nil.
func (a *Admin) Frozen(ctx context.Context) (f *Freeze, err error) {
	err = a.view(ctx, func(p *page) error {
		p.Get(freezeKey, &f)
		return nil
	})
	return f, err
}

// Budgets returns what is left of each of a policy's budgets for a wallet.
func (a *Admin) Budgets(ctx context.Context, cluster simulate.Cluster, wallet solana.PublicKey, policy Policy) (list []BudgetUse, err error) {
	if cluster, err = simulate.ParseCluster(string(cluster)); err != nil {
		return nil, err
	}
	if policy, err = policy.checked(); err != nil {
		return nil, err
	}
	err = a.view(ctx, func(p *page) error {
		list = p.budgetUses(scopeOf(cluster, wallet), &policy, slices.Sorted(maps.Keys(policy.Identities))...)
		return nil
	})
	return list, err
}

// Records returns up to limit audit records, starting with number from. It doesn't verify them.
func (a *Admin) Records(ctx context.Context, from int64, limit int) (list []Record, err error) {
	err = a.view(ctx, func(p *page) error {
		for _, link := range p.Links(from, limit) {
			var r Record
			p.Decode("audit/"+books.Ordinal(from+int64(len(list))), link.Record, &r)
			r.Hash = link.Hash
			list = append(list, r)
		}
		return nil
	})
	return list, err
}

// Head returns the number and hash of the last audit record. Keep the hash where
// the ledger's writers can't reach, and give it to [Admin.Verify] later.
func (a *Admin) Head(ctx context.Context) (seq int64, hash string, err error) {
	err = a.view(ctx, func(p *page) error {
		seq, hash = p.Head()
		return nil
	})
	return seq, hash, err
}

// ErrAuditBroken is wrapped by the error for an audit chain that was tampered with.
var ErrAuditBroken = errors.New("the audit chain is broken")

// Verify finds an edited, deleted or reordered audit record. Whoever can write
// the ledger can also rewrite the whole chain: knownHead, if not empty, is an
// earlier head that must still be in it.
func (a *Admin) Verify(ctx context.Context, knownHead string) error {
	return a.view(ctx, func(p *page) error {
		if err := p.Verify(strings.ToLower(strings.TrimSpace(knownHead))); err != nil {
			return fmt.Errorf("%w: %w", ErrAuditBroken, err)
		}
		return nil
	})
}
