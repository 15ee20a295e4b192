package signguard

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
)

// An Event is what a [Record] is of.
type Event string

// The events.
const (
	EventProposed Event = "proposed" // a proposal is stored
	EventApproved Event = "approved" // an operator signed a proposal, or an action was released
	EventRefused  Event = "refused"  // see Violations
	EventError    Event = "error"    // it could not be checked; see Detail
	EventReserved Event = "reserved" // all checks passed, and the key is about to sign
	EventSigned   Event = "signed"   // see Signatures
	EventOutcome  Event = "outcome"  // what the chain said; see Status, Amounts and Violations
	EventLogin    Event = "login"    // the key is about to sign a message
	EventFrozen   Event = "frozen"
	EventUnfrozen Event = "unfrozen"
	EventHalted   Event = "halted"   // see [Halt]
	EventReleased Event = "released" // an operator freed the budget of a transaction; see [Admin.Release]
	EventNote     Event = "note"     // written by the host; see [Guard.Note]
)

// A Record is one entry of the audit chain. It holds no secret.
type Record struct {
	// Seq counts from 1. Hash covers the record, and through Prev all before it.
	Seq  int64  `json:"seq,omitempty"`
	Prev string `json:"prev,omitempty"`
	Hash string `json:"hash,omitempty"`

	Time  time.Time `json:"time"`
	Event Event     `json:"event"`
	// Wallet is the cluster and the address, joined by a colon.
	Wallet    string `json:"wallet,omitempty"`
	Identity  string `json:"identity,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"` // redacted, escaped and cut short
	Proposal  string `json:"proposal,omitempty"`
	Policy    string `json:"policy,omitempty"` // its digest
	// Probe is the id that a canary gave its request.
	Probe string `json:"probe,omitempty"`

	Preview    *Preview    `json:"preview,omitempty"`
	Violations []Violation `json:"violations,omitempty"`
	Approver   string      `json:"approver,omitempty"`
	// Messages are the SHA-256 digests of what is signed.
	Messages   []string           `json:"messages,omitempty"`
	Signatures []solana.Signature `json:"signatures,omitempty"`
	// Amounts are what is reserved, or what really left.
	Amounts Amounts `json:"amounts,omitempty"`
	Status  Status  `json:"status,omitempty"`
	Detail  string  `json:"detail,omitempty"`
	// Dropped counts the records that the same quota turned away just before this one.
	Dropped uint64 `json:"dropped,omitempty"`
}

// Records that lead to no transaction's signature have a quota, in bytes a day,
// so that hostile traffic can't fill the disk.
const (
	identityQuota  = 32 << 20
	anonymousQuota = 4 << 20
	rowOverhead    = 256
)

// record appends to the audit chain.
func (p *page) record(r *Record) { p.append(r, "", 0) }

// append reports whether a quota, if one is named, had room for the record.
func (p *page) append(r *Record, quota string, perDay int64) bool {
	r.Time = p.Now
	encoded, _ := json.Marshal(r) // it holds nothing that can fail to encode
	if quota != "" {
		admitted, dropped := p.Admit(quota, len(encoded)+rowOverhead, perDay)
		if !admitted {
			return false
		}
		if r.Dropped = dropped; dropped > 0 {
			encoded, _ = json.Marshal(r)
		}
	}
	p.Append(encoded)
	p.written = append(p.written, r)
	return true
}

// recordLimited appends within the quota of the record's identity.
func (g *Guard) recordLimited(p *page, r *Record) {
	if _, known := g.policy.Identities[r.Identity]; known || r.Identity == "" {
		p.append(r, "identity:"+r.Identity, identityQuota)
	} else {
		p.append(r, "anonymous", anonymousQuota)
	}
}

func (r *Record) log(ctx context.Context, logger *slog.Logger) {
	level := slog.LevelInfo
	if r.Event == EventHalted || r.Event == EventOutcome && len(r.Violations) > 0 {
		level = slog.LevelError
	}
	if !logger.Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{slog.String("event", string(r.Event))}
	for _, field := range [][2]string{
		{"identity", r.Identity}, {"tool", r.Tool}, {"proposal", r.Proposal}, {"approver", r.Approver}, {"status", string(r.Status)}, {"detail", r.Detail},
	} {
		if field[1] != "" {
			attrs = append(attrs, slog.String(field[0], field[1]))
		}
	}
	for _, v := range r.Violations {
		attrs = append(attrs, slog.String("code", string(v.Code)))
	}
	for _, signature := range r.Signatures {
		attrs = append(attrs, slog.String("signature", signature.String()))
	}
	logger.LogAttrs(ctx, level, "signguard", attrs...)
}

// clean makes outside text fit to store and to show.
func (k *keeper) clean(text string, limit int) string {
	return safetext.Escape(k.redactor.String(text), limit)
}

// failed makes r the record of err, and writes it after running first, if that is set.
// It returns err, redacted. A failure to record changes nothing: nothing was signed.
func (g *Guard) failed(ctx context.Context, r *Record, err error, first func(*page)) error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		for i := range refusal.Violations {
			refusal.Violations[i].Message = g.redactor.String(refusal.Violations[i].Message)
		}
		r.Event, r.Violations = EventRefused, refusal.Violations
	} else {
		r.Event, r.Detail = EventError, g.clean(err.Error(), 512)
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	g.warn(ctx, "record a refusal", g.update(ctx, func(p *page) error {
		if first != nil {
			first(p)
		}
		g.recordLimited(p, r)
		return nil
	}))
	return g.redactor.Error(err)
}

// warn logs an error that the caller can do nothing about.
func (k *keeper) warn(ctx context.Context, step string, err error) {
	if err != nil {
		k.logger.WarnContext(ctx, "signguard could not "+step, "error", err)
	}
}

// A Note is a host's own entry for the audit chain, such as a call that was turned away.
type Note struct {
	Identity string
	// Anonymous marks traffic with no valid credential, which has a smaller quota of its own.
	Anonymous       bool
	Tool, Arguments string
	Proposal, Probe string
	Status          Status
	Detail          string
}

// Note records n, redacted and cut short. Past its quota a note is only counted.
func (g *Guard) Note(ctx context.Context, n Note) error {
	r := &Record{
		Event: EventNote, Wallet: g.scope, Identity: g.clean(n.Identity, 64), Tool: g.clean(n.Tool, 128), Arguments: g.clean(n.Arguments, 1024),
		Proposal: g.clean(n.Proposal, 64), Probe: g.clean(n.Probe, 64), Status: Status(g.clean(string(n.Status), 32)), Detail: g.clean(n.Detail, 512),
	}
	if n.Anonymous {
		r.Identity = "(anonymous)"
	}
	return g.redactor.Error(g.update(ctx, func(p *page) error {
		g.recordLimited(p, r)
		return nil
	}))
}
