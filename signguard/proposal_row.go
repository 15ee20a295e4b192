package signguard

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/books"
)

// A proposalRow is a stored proposal.
type proposalRow struct {
	Terms        json.RawMessage `json:"terms"`
	Until        time.Time       `json:"until"` // when the row goes
	Key          string          `json:"key,omitempty"`
	Endorsements []endorsement   `json:"endorsements,omitempty"`
	Ended        Status          `json:"ended,omitempty"` // with nothing signed

	Executed bool     `json:"executed,omitempty"`
	Approver string   `json:"approver,omitempty"`
	Attempts []string `json:"attempts,omitempty"`
	// BusyUntil is how long its executor may go on to the next step of a sequence, and Stopped is why it didn't.
	BusyUntil time.Time `json:"busy_until,omitzero"`
	Stopped   string    `json:"stopped,omitempty"`

	id    string
	terms terms
}

func proposalKey(id string) string { return "proposal/" + id }

const pendingPrefix = "pending/"

func (t *terms) pendingKey(id string) string {
	return pendingPrefix + t.Wallet + "/" + t.Identity + "/" + id
}

// proposal returns nil unless id names a row whose terms are valid, and have that digest.
func (p *page) proposal(id string) *proposalRow {
	row := &proposalRow{id: id}
	if !isDigest(id) || !p.Get(proposalKey(id), row) || digest(row.Terms) != id {
		return nil
	}
	var err error
	row.terms, err = parseTerms(row.Terms)
	if err != nil {
		return nil
	}
	return row
}

func (p *page) status(row *proposalRow) Status {
	switch {
	case row.Executed:
		return p.receipt(row).Status
	case row.Ended != "":
		return row.Ended
	case p.Now.After(row.terms.Expires):
		return StatusExpired
	}
	return StatusPending
}

func (p *page) describe(row *proposalRow) *Proposal {
	proposal := row.terms.proposal(row.id)
	if proposal.Status, proposal.Endorsed = p.status(row), len(row.Endorsements) > 0; row.Executed {
		proposal.Receipt = p.receipt(row)
	}
	return proposal
}

// pending returns the proposal if it can still be approved and executed.
func (p *page) pending(id string) (*proposalRow, error) {
	row := p.proposal(id)
	switch {
	case row == nil:
		return nil, errNoProposal()
	case row.Executed:
		return nil, refuse(CodeProposalInvalid, "the proposal has been executed already; ask for its status")
	case row.Ended == StatusDenied:
		return nil, refuse(CodeApprovalDenied, "the proposal was denied")
	case p.status(row) != StatusPending:
		return nil, refuse(CodeProposalInvalid, "the proposal has expired or is void; propose it again")
	}
	return row, nil
}

func errNoProposal() error {
	return refuse(CodeProposalInvalid, "there is no such proposal, or it was altered; propose it again")
}

// end closes a proposal for which nothing was signed.
func (p *page) end(row *proposalRow, status Status) {
	p.Forget(row.terms.pendingKey(row.id), row.terms.Expires)
	row.Ended = status
	p.Put(proposalKey(row.id), row)
	if !p.Volatile {
		return
	}
	// Ending proposals costs a requester nothing, so memory keeps only the latest.
	var (
		count  int64
		oldest string
		key    keyRow
	)
	p.Get("ended-count", &count)
	slot := "ended/" + books.Ordinal(count%volatileEnded)
	p.Get(slot, &oldest)
	p.Put(slot, row.id)
	p.Put("ended-count", count+1)
	if old := p.proposal(oldest); old != nil {
		if p.Forget(proposalKey(oldest), old.Until); old.Key != "" && p.Get(old.Key, &key) && key.Proposal == oldest {
			p.Forget(old.Key, key.Until)
		}
	}
}

const volatileEnded = 256

// eachPending visits the rows that are listed as pending under a prefix, expired ones too.
func (p *page) eachPending(prefix string, visit func(*proposalRow)) {
	p.Each(prefix, prefix+books.End, func(key string, _ []byte) {
		if row := p.proposal(key[strings.LastIndexByte(key, '/')+1:]); row != nil && !row.Executed && row.Ended == "" {
			visit(row)
		}
	})
}
