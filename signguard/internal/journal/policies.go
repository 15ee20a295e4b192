package journal

import (
	"context"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// maxDifference is how many bytes of a change of policy a record keeps. Both policies are stored whole.
const maxDifference = 8 << 10

// keepPolicy stores a policy under its digest. Profiles are left out, since they are large and only ever compared.
func (tx *journalTx) keepPolicy(p *policy.Policy) {
	bare := *p
	bare.Profiles = nil
	tx.Put(rows.PolicyKey(p.Digest()), bare)
}

// StoredPolicy returns a policy that has been in force, without its profiles, or nil. Whoever can write the ledger can
// have altered it, so whatever relies on it must check its digest.
func (j *Journal) StoredPolicy(ctx context.Context, policyDigest string) (*policy.Policy, error) {
	return read(ctx, j, func(tx *journalTx) *policy.Policy {
		var stored policy.Policy
		if !digest.Is(policyDigest) || !tx.Get(rows.PolicyKey(policyDigest), &stored) {
			return nil
		}
		snapshot, _ := policy.Snapshot(stored) // a later release may allow what this one doesn't
		return snapshot
	})
}

// RecordPolicy records that a wallet's policy is now p, and how that differs. It stores p, and old unless that is nil.
// by names the operator who accepted it, if any.
func (j *Journal) RecordPolicy(ctx context.Context, scope string, old, p *policy.Policy, difference, by string) error {
	return j.update(ctx, func(tx *journalTx) error {
		if old != nil {
			tx.keepPolicy(old)
		}
		tx.keepPolicy(p)
		tx.record(&record.Record{
			Event: record.EventPolicy, Status: record.StatusApproved, Wallet: scope, Policy: p.Digest(),
			Approver: j.Clean(by, 64), Detail: j.Clean(difference, maxDifference),
		})
		return nil
	})
}

// RecordUnusedPolicy records a policy file that is broken, with [record.StatusRefused], or that waits for an operator.
// Whoever can write the file can cause these, so they have a quota.
func (j *Journal) RecordUnusedPolicy(ctx context.Context, scope string, status record.Status, why string) error {
	return j.update(ctx, func(tx *journalTx) error {
		r := &record.Record{Event: record.EventPolicy, Status: status, Wallet: scope, Detail: j.Clean(why, maxDifference)}
		tx.recordWithin(r, rows.PolicyQuota, anonymousQuota)
		return nil
	})
}

// VoidUnder ends a wallet's pending proposals that were made under a policy which is no longer in force.
func (j *Journal) VoidUnder(ctx context.Context, scope, policyDigest string) {
	j.tidyUp(ctx, "end the proposals of the earlier policy", func(tx *journalTx) {
		for _, id := range tx.listPending(rows.PendingPrefix + scope + "/") {
			row, err := tx.pending(id)
			if err != nil || row.Terms.Policy != policyDigest {
				continue
			}
			tx.end(row, record.StatusRefused)
			r := row.Terms.Record(record.EventRefused, id)
			r.Violations = []policy.Violation{{Code: policy.CodeProposalInvalid,
				Message: "The policy changed before this was executed. If it is still wanted, propose it again."}}
			tx.record(r)
		}
	})
}

// Accept stores an operator's acceptance of the policy file with a digest.
func (j *Journal) Accept(ctx context.Context, fileDigest string, a rows.Acceptance) error {
	a.By = j.Clean(a.By, 64)
	return j.update(ctx, func(tx *journalTx) error {
		tx.Put(rows.AcceptedKey(fileDigest), a)
		return nil
	})
}

// Acceptance returns the latest acceptance of a policy file, or nil.
func (j *Journal) Acceptance(ctx context.Context, fileDigest string) (*rows.Acceptance, error) {
	return read(ctx, j, func(tx *journalTx) (a *rows.Acceptance) {
		tx.Get(rows.AcceptedKey(fileDigest), &a)
		return a
	})
}
