package signguard

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// An Admin is the operator's side of a ledger. It needs no wallet key and no
// node. Never hand one to a tool's handler.
type Admin struct {
	journal  *journal.Journal
	redactor *configsafe.Redactor
}

// NewAdmin returns the operator's side of a ledger, which must be the one in the guard's [Config].
// With a nil ledger every method fails.
func NewAdmin(ledger Ledger) *Admin {
	if ledger == nil {
		ledger = noLedger{}
	}
	redactor := new(configsafe.Redactor)
	return &Admin{journal: journal.New(ledger, redactor, nil), redactor: redactor}
}

// noLedger keeps an Admin from acting on a ledger of its own, which no guard reads.
type noLedger struct{}

func (noLedger) Update(context.Context, func(LedgerTx) error) error {
	return errors.New("there is none; give NewAdmin the ledger that the guard has, such as one from NewMemoryLedger")
}

func (n noLedger) View(ctx context.Context, fn func(LedgerTx) error) error { return n.Update(ctx, fn) }

// Pending lists the proposals that can still be executed, soonest to expire first.
// Each is shown as its ID binds it: an altered one is left out.
func (a *Admin) Pending(ctx context.Context) ([]*Proposal, error) { return a.journal.Pending(ctx) }

// Approve signs a proposal's id with an operator's key, of any type that
// [Config.Signer] takes. The guard honours it only if its policy lists that key,
// and not under the requester's name. The requester then executes the proposal.
func (a *Admin) Approve(ctx context.Context, id string, operatorKey any) error {
	key, err := door.New(operatorKey, a.redactor)
	if err != nil {
		return err
	}
	ticket, err := a.journal.ApprovalTicket(ctx, id)
	if err != nil {
		return err
	}
	signature, err := door.SignText(ctx, ticket, key)
	if err != nil {
		return a.redactor.Error(err)
	}
	return a.journal.Endorse(ctx, id, rows.Endorsement{Key: key.Address(), Signature: signature}, key.Address().String())
}

// AcceptPolicy lets running servers take up their policy file, if it holds p, though that may allow more than the policy
// in force. A server whose policy lists operators demands the key of one. Otherwise operatorKey may be nil.
func (a *Admin) AcceptPolicy(ctx context.Context, p Policy, by string, operatorKey any) error {
	acceptance := rows.Acceptance{Time: a.journal.Now().UTC(), By: by}
	if operatorKey != nil {
		key, err := door.New(operatorKey, a.redactor)
		if err != nil {
			return err
		}
		signature, err := door.SignText(ctx, journal.AcceptanceTicket(p, acceptance.Time), key)
		if err != nil {
			return a.redactor.Error(err)
		}
		acceptance.Endorsement = &rows.Endorsement{Key: key.Address(), Signature: signature}
	}
	return a.journal.Accept(ctx, p.Digest(), acceptance)
}

// Deny ends a pending proposal. by names who did, for the record.
func (a *Admin) Deny(ctx context.Context, id, by string) error {
	return a.journal.Deny(ctx, id, by, "")
}

// DenyBecause is [Admin.Deny] with a reason, of which the requester is told the first 280 characters.
func (a *Admin) DenyBecause(ctx context.Context, id, by, reason string) error {
	return a.journal.Deny(ctx, id, by, reason)
}

// Freeze stops all signing by every guard that shares the ledger, until
// [Admin.Unfreeze]. What is signed already may still land.
// It works on a SQLite ledger whose disk is full too, but by and reason are then not kept.
func (a *Admin) Freeze(ctx context.Context, by, reason string) error {
	return a.journal.Freeze(ctx, by, reason)
}

// Unfreeze lifts a freeze, and every [Halt].
func (a *Admin) Unfreeze(ctx context.Context, by string) error { return a.journal.Unfreeze(ctx, by) }

// Frozen returns the freeze in force, or nil.
func (a *Admin) Frozen(ctx context.Context) (*Freeze, error) { return a.journal.Frozen(ctx) }

// FreezeIdentity stops all signing for one identity, until [Admin.UnfreezeIdentity]. [Admin.Unfreeze] doesn't lift it.
func (a *Admin) FreezeIdentity(ctx context.Context, identity, by, reason string) error {
	if err := checkIdentityName(identity); err != nil {
		return err
	}
	return a.journal.FreezeIdentity(ctx, identity, by, reason)
}

// UnfreezeIdentity lifts the freeze of one identity.
func (a *Admin) UnfreezeIdentity(ctx context.Context, identity, by string) error {
	if err := checkIdentityName(identity); err != nil {
		return err
	}
	return a.journal.UnfreezeIdentity(ctx, identity, by)
}

func checkIdentityName(name string) error {
	return Policy{Identities: map[string]Identity{name: {}}}.Validate()
}

// FrozenIdentities returns the freeze of each identity that has one.
func (a *Admin) FrozenIdentities(ctx context.Context) (map[string]Freeze, error) {
	return a.journal.FrozenIdentities(ctx)
}

// Halts lists the wallets whose unattended signing has stopped.
func (a *Admin) Halts(ctx context.Context) ([]Halt, error) { return a.journal.Halts(ctx) }

// Budgets returns what is left of each of a policy's budgets for a wallet.
func (a *Admin) Budgets(
	ctx context.Context, cluster simulate.Cluster, wallet solana.PublicKey, p Policy,
) ([]BudgetUse, error) {
	cluster, err := simulate.ParseCluster(string(cluster))
	if err != nil {
		return nil, err
	}
	snapshot, err := policy.Snapshot(p)
	if err != nil {
		return nil, err
	}
	return a.journal.Budgets(ctx, rows.Scope(cluster, wallet), snapshot, snapshot.Holders()...)
}

// Unproven lists what [Admin.Release] can free, oldest first.
func (a *Admin) Unproven(ctx context.Context) ([]Unproven, error) { return a.journal.Unproven(ctx) }

// Release frees the budget of an [Unproven] transaction on an operator's word, and records who said so and why.
// Its status stays [StatusUnknown], and a retry under its idempotency key still pays nothing.
func (a *Admin) Release(ctx context.Context, id, by, reason string) error {
	if reason == "" {
		return errors.New("a release needs a reason, such as where you looked for the transaction")
	}
	return a.journal.Release(ctx, id, by, reason)
}

// Records returns up to limit audit records, starting with number from. It doesn't verify them.
func (a *Admin) Records(ctx context.Context, from int64, limit int) ([]Record, error) {
	return a.journal.Records(ctx, from, limit)
}

// Head returns the number and hash of the last audit record. Keep the hash where
// the ledger's writers can't reach, and give it to [Admin.Verify] later.
func (a *Admin) Head(ctx context.Context) (seq int64, hash string, err error) {
	return a.journal.Head(ctx)
}

// ErrAuditBroken is wrapped by the error for an audit chain that was tampered with.
var ErrAuditBroken = errors.New("the audit chain is broken")

// Verify finds an edited, deleted or reordered audit record. Whoever can write
// the ledger can also rewrite the whole chain: knownHead, if not empty, is an
// earlier head that must still be in it.
func (a *Admin) Verify(ctx context.Context, knownHead string) error {
	broken, err := a.journal.Verify(ctx, strings.ToLower(strings.TrimSpace(knownHead)))
	if err == nil && broken != nil {
		return fmt.Errorf("%w: %w", ErrAuditBroken, broken)
	}
	return err
}

// Check reads all that the ledger holds of budgets and freezes, and returns an error if any of it is damaged. A guard
// checks only the rows that it uses, when it uses them. If the ledger has a method like this one, that runs first.
// The audit chain is left to [Admin.Verify].
func (a *Admin) Check(ctx context.Context) error { return a.journal.Check(ctx) }

// Repair accepts the ledger as it now is, after damage or a restored backup, and returns the damage that it found.
// The budgets then count only the spending that can still be read. A freeze may have been lost too, so the same
// update freezes signing, until [Admin.Unfreeze]. by names who accepted the loss, for the record.
func (a *Admin) Repair(ctx context.Context, by string) (findings []string, err error) {
	return a.journal.Repair(ctx, by)
}
