package journal

import (
	"context"
	"slices"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// Pending lists every wallet's proposals that can still be executed, soonest to expire first.
func (j *Journal) Pending(ctx context.Context) ([]*record.Proposal, error) {
	return j.PendingUnder(ctx, new(policy.Policy))
}

// PendingUnder also says whose approvals count under a policy.
func (j *Journal) PendingUnder(ctx context.Context, p *policy.Policy) ([]*record.Proposal, error) {
	return read(ctx, j, func(tx *journalTx) (list []*record.Proposal) {
		tx.eachPending(rows.PendingPrefix, func(row *rows.Proposal) { list = append(list, tx.describeUnder(row, p)) })
		slices.SortFunc(list, func(x, y *record.Proposal) int { return x.Expires.Compare(y.Expires) })
		return list
	})
}

func (tx *journalTx) eachPending(prefix string, visit func(*rows.Proposal)) {
	tx.Each(prefix, prefix+rows.End, func(key string, _ []byte) {
		row, err := tx.pending(rows.LastPart(key))
		if err == nil {
			visit(row)
		}
	})
}

// Inspect returns anyone's proposal as it stands under a policy. It is for operators alone.
func (j *Journal) Inspect(ctx context.Context, id string, p *policy.Policy) (proposal *record.Proposal, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		row := tx.proposal(id)
		if row == nil {
			return errNoProposal()
		}
		proposal = tx.describeUnder(row, p)
		return nil
	})
	return proposal, err
}

func (tx *journalTx) describeUnder(row *rows.Proposal, p *policy.Policy) *record.Proposal {
	proposal := tx.describe(row)
	proposal.Approvers = stage.Endorsers(p, row.ID, row.Terms.Identity, row.Endorsements)
	proposal.Approved = len(proposal.Approvers) >= max(row.Terms.Quorum, 1) && row.Terms.Policy == p.Digest()
	return proposal
}

// An Awaited is a pending proposal that is to be executed on its approval.
type Awaited struct {
	ID, Identity                 string
	NeedsHeldSecrets, IsApproved bool
}

// Awaited lists those of a wallet that were made under a policy, which has the given digest.
func (j *Journal) Awaited(ctx context.Context, scope string, p *policy.Policy, digest string) ([]Awaited, error) {
	return read(ctx, j, func(tx *journalTx) (list []Awaited) {
		tx.eachPending(rows.PendingPrefix+scope+"/", func(row *rows.Proposal) {
			t := row.Terms
			if t.ExecuteOnApproval && t.Approval != policy.ByNobody && t.Policy == digest {
				list = append(list, Awaited{row.ID, t.Identity, t.NeedsHeldSecrets, tx.describeUnder(row, p).Approved})
			}
		})
		return list
	})
}

// maxEndorsements is how many are kept of one proposal. A further one pushes out the oldest.
const maxEndorsements = 2 * policy.MaxQuorum

// Endorse adds an operator's signature to a pending proposal. Whether it counts is for the executing guard to say.
// by names the signer, for the record.
func (j *Journal) Endorse(ctx context.Context, id string, e rows.Endorsement, by string) error {
	return j.update(ctx, func(tx *journalTx) error {
		row, err := tx.pending(id)
		if err != nil {
			return err
		}
		isSameKey := func(earlier rows.Endorsement) bool { return earlier.Signer() == e.Signer() }
		all := append(slices.DeleteFunc(row.Endorsements, isSameKey), e)
		row.Endorsements = all[max(0, len(all)-maxEndorsements):]
		tx.Put(rows.ProposalKey(id), row)
		r := row.Terms.Record(record.EventApproved, id)
		r.Approver = j.Clean(by, 80)
		tx.record(r)
		return nil
	})
}

// Deny ends a pending proposal. by names who did, for the record. The requester is told the reason, if any.
func (j *Journal) Deny(ctx context.Context, id, by, reason string) error {
	return j.update(ctx, func(tx *journalTx) error {
		row, err := tx.pending(id)
		if err != nil {
			return err
		}
		row.Denial = j.Clean(reason, maxDenial)
		tx.end(row, record.StatusDenied)
		r := row.Terms.Record(record.EventRefused, id)
		r.Approver = j.Clean(by, 64)
		message := "An operator said no." + spell.Denial(row.Denial)
		r.Violations = []policy.Violation{{Code: policy.CodeApprovalDenied, Message: message}}
		tx.record(r)
		return nil
	})
}

const maxDenial = 280

// denialOf escapes a reason again unless it is as Deny stored it, since whoever can write the ledger can set it.
func denialOf(row *rows.Proposal) string {
	const longestEscape = len(`\U0010ffff`)
	if safetext.IsEscaped(row.Denial, longestEscape*maxDenial) {
		return row.Denial
	}
	return safetext.Escape(row.Denial, maxDenial)
}
