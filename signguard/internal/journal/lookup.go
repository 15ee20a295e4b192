package journal

import (
	"strings"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
)

// An Asker is who wants a proposal. To any other wallet or identity than its own, a proposal doesn't exist.
type Asker struct {
	Wallet, Identity string
	// IsCall, if set, reports whether a call's digest is that of the call which the asker means.
	IsCall func(digest string) bool
}

func (tx *journalTx) lookup(id string, asker Asker) (*rows.Proposal, error) {
	row := tx.proposal(id)
	if row == nil || row.Terms.Wallet != asker.Wallet || row.Terms.Identity != asker.Identity {
		return nil, errNoProposal()
	}
	if asker.IsCall != nil && !asker.IsCall(row.Terms.Call) {
		return nil, refuse.Because(policy.CodeProposalInvalid,
			"That proposal was made for other arguments. Ask for its status before you make a new one.")
	}
	return row, nil
}

// maxAlike is how many ids that start alike are looked at. Making that many takes billions of proposals.
const maxAlike = 16

// lookupByPrefix also takes the start of an id. Only the asker's own proposals can make that ambiguous.
func (tx *journalTx) lookupByPrefix(prefix string, asker Asker) (found *rows.Proposal, err error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	switch {
	case digest.Is(prefix):
		return tx.lookup(prefix, asker)
	case !digest.IsStart(prefix):
		return nil, refuse.Because(policy.CodeProposalInvalid, "That is no proposal's id. "+
			"Give the id from the earlier result, or at least its first %d characters.", digest.MinStart)
	}
	keys, _ := tx.Scan(rows.ProposalKey(prefix), rows.ProposalKey(prefix)+rows.End, maxAlike)
	for _, key := range keys {
		row, err := tx.lookup(rows.LastPart(key), asker)
		if err != nil {
			continue
		}
		if found != nil {
			return nil, refuse.Because(policy.CodeProposalInvalid,
				"More than one of your ids starts so. Give more of it.")
		}
		found = row
	}
	if found == nil {
		return nil, errNoProposal()
	}
	return found, nil
}
