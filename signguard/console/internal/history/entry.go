package history

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard"
)

// A Kind says how far a request has come, by its records alone.
type Kind uint8

// The kinds. A proposal that expires writes no record, so it stays Proposed.
const (
	Proposed Kind = iota
	Refused
	Denied
	Unchecked
	Allowed // an action that has nothing to sign
	LoggedIn
	Frozen
	Unfrozen
	// The rest have a signature, or may have.
	Signed
	Unknown
	Landed
	Failed
)

// An Entry is one request, or one act of an operator. What its slices hold is never changed.
type Entry struct {
	// First is the number of its first record, which names it.
	First                    int64
	Time                     time.Time
	Identity, Tool, Proposal string
	Kind                     Kind
	// Records are the numbers of all its records. Previewed is the last with a preview, or else the first.
	// Decided is the one that gave it its Kind.
	Records            []int64
	Previewed, Decided int64
	// Spent is what budgets count of it, fees included, and that again as [signguard.USD] if it had a price.
	Spent []Charge

	statuses []signguard.Status // of its transactions
}

// A Charge is an amount in base units.
type Charge struct {
	Asset solana.PublicKey
	Units uint64
}

// maxRecords keeps a requester that asks again and again from making a story endless.
const maxRecords = 96

// A reservation counts as it was made until each of its transactions has an outcome.
type reservation struct {
	counted  signguard.Amounts
	outcomes []signguard.Amounts
}

// A message is a transaction of which more may be said.
type message struct {
	entry *Entry
	*reservation
	inEntry, inReservation int
	recipients             []solana.PublicKey
}

func (k *known) learn(r *signguard.Record) {
	switch r.Event {
	case signguard.EventProposed:
		k.byProposal[r.Proposal] = k.start(r, Proposed)
		k.wallet = r.Wallet
	case signguard.EventReserved:
		k.reserve(r)
	case signguard.EventSigned, signguard.EventOutcome, signguard.EventReleased:
		k.follow(r)
	case signguard.EventApproved:
		if e := k.proposalOf(r); e != nil {
			e.add(r)
			if isRelease := r.Preview != nil && len(r.Preview.Effects) == 0; isRelease {
				e.decide(r, Allowed)
			}
		}
	case signguard.EventRefused, signguard.EventError:
		k.refuse(r)
	case signguard.EventLogin:
		k.start(r, LoggedIn)
	case signguard.EventFrozen, signguard.EventHalted:
		k.start(r, Frozen)
	case signguard.EventUnfrozen:
		k.start(r, Unfrozen)
	case signguard.EventPolicy, signguard.EventCredential:
		k.changes = append(k.changes[max(0, len(k.changes)+1-maxChanges):], *r)
	case signguard.EventNote:
		isStranger := strings.HasPrefix(r.Identity, "(")
		if r.Status == signguard.StatusRefused && r.Probe == "" && r.Tool != "" && !isStranger {
			k.start(r, Refused)
		}
	}
}

func (k *known) start(r *signguard.Record, kind Kind) *Entry {
	e := &Entry{
		First: r.Seq, Time: r.Time, Proposal: r.Proposal, Kind: kind, Previewed: r.Seq, Decided: r.Seq,
		Identity: unique.Make(r.Identity).Value(), Tool: unique.Make(r.Tool).Value(), Records: []int64{r.Seq},
	}
	k.entries = append(k.entries, e)
	const maxIdentities = 256
	if e.Identity != "" && len(k.identities) < maxIdentities {
		k.identities[e.Identity] = true
	}
	return e
}

// proposalOf returns nil for a record of another identity's, since anyone can ask about any id, and be refused.
func (k *known) proposalOf(r *signguard.Record) *Entry {
	e := k.byProposal[r.Proposal]
	if e == nil || e.Identity != r.Identity {
		return nil
	}
	return e
}

func (e *Entry) add(r *signguard.Record) {
	isRepetitive := r.Event == signguard.EventRefused || r.Event == signguard.EventError
	if e.Records[len(e.Records)-1] != r.Seq && (len(e.Records) < maxRecords || !isRepetitive) {
		e.Records = append(e.Records, r.Seq)
	}
}

func (e *Entry) decide(r *signguard.Record, kind Kind) {
	e.Kind = kind
	e.Decided = r.Seq
}

// refuse ends a proposal's entry only if the proposal itself has ended.
func (k *known) refuse(r *signguard.Record) {
	refusal := &signguard.Refusal{Violations: r.Violations}
	kind := Refused
	switch {
	case r.Event == signguard.EventError:
		kind = Unchecked
	case refusal.Has(signguard.CodeApprovalDenied):
		kind = Denied
	}
	e := k.proposalOf(r)
	if e == nil {
		k.start(r, kind).Proposal = ""
		return
	}
	e.add(r)
	if e.Kind == Proposed && kind != Unchecked && !refusal.Has(signguard.CodeApprovalRequired) {
		e.decide(r, kind)
	}
}

func (k *known) reserve(r *signguard.Record) {
	e := k.proposalOf(r)
	if e == nil {
		e = k.start(r, Unknown)
	}
	e.add(r)
	e.decide(r, Unknown)
	e.Previewed = r.Seq
	k.wallet = r.Wallet
	reserved := &reservation{counted: chargedIn(r), outcomes: make([]signguard.Amounts, len(r.Messages))}
	e.recount(nil, reserved.counted)
	for i, id := range r.Messages {
		m := message{entry: e, reservation: reserved, inEntry: len(e.statuses), inReservation: i}
		if r.Preview != nil && i < len(r.Preview.Effects) && r.Preview.Effects[i] != nil {
			effects := r.Preview.Effects[i]
			m.recipients = Recipients(effects)
			maps.Copy(k.mints, effects.Mints)
		}
		e.statuses = append(e.statuses, signguard.StatusUnknown)
		k.inFlight[id] = m
	}
}

// follow takes in what became of transactions. One whose outcome is unknown stays listed, since it may be released.
func (k *known) follow(r *signguard.Record) {
	status := r.Status
	if r.Event == signguard.EventSigned {
		status = signguard.StatusSigned
	}
	for _, id := range r.Messages {
		m, found := k.inFlight[id]
		if !found {
			continue
		}
		e := m.entry
		if status == signguard.StatusLanded && e.statuses[m.inEntry] != status {
			k.pay(m.recipients, r.Time)
		}
		e.statuses[m.inEntry] = status
		e.add(r)
		e.decide(r, kindOf(e.statuses))
		if r.Event == signguard.EventSigned {
			continue
		}
		m.outcomes[m.inReservation] = chargedIn(r)
		if !slices.ContainsFunc(m.outcomes, func(a signguard.Amounts) bool { return a == nil }) {
			total := amount.Total(m.outcomes...)
			e.recount(m.counted, total)
			m.counted = total
		}
		if !r.Provisional && (status == signguard.StatusLanded || status == signguard.StatusFailed) {
			delete(k.inFlight, id)
		}
	}
}

// kindOf gives a batch the least certain of its statuses.
func kindOf(statuses []signguard.Status) Kind {
	switch {
	case slices.Contains(statuses, signguard.StatusUnknown):
		return Unknown
	case slices.Contains(statuses, signguard.StatusSigned):
		return Signed
	case slices.Contains(statuses, signguard.StatusFailed):
		return Failed
	case slices.Contains(statuses, signguard.StatusLanded):
		return Landed
	}
	return Unknown
}

func chargedIn(r *signguard.Record) signguard.Amounts {
	charged := signguard.Amounts{signguard.USD: r.Dollars}
	maps.Copy(charged, r.Amounts)
	return charged
}

// recount replaces a part of what the entry has spent.
func (e *Entry) recount(was, now signguard.Amounts) {
	total := signguard.Amounts{}
	for _, c := range e.Spent {
		total[c.Asset] = amount.Sub(c.Units, was[c.Asset])
	}
	total = amount.NonZero(amount.Total(total, now))
	e.Spent = make([]Charge, 0, len(total))
	for asset, units := range total {
		e.Spent = append(e.Spent, Charge{asset, units})
	}
}

// SpentOf returns what the entry has spent of an asset.
func (e Entry) SpentOf(asset solana.PublicKey) uint64 {
	for _, c := range e.Spent {
		if c.Asset == asset {
			return c.Units
		}
	}
	return 0
}
