package journal

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// Records that lead to no transaction's signature have a quota, in bytes a day,
// so that hostile traffic can't fill the disk.
const (
	identityQuota  = 32 << 20
	anonymousQuota = 4 << 20
	rowOverhead    = 256
)

// encode dates a record, and returns its JSON.
func (tx *journalTx) encode(r *record.Record) []byte {
	r.Time = tx.Now
	encoded, _ := json.Marshal(r) // it holds nothing that can fail to encode
	return encoded
}

// record appends to the audit chain.
func (tx *journalTx) record(r *record.Record) {
	tx.Append(tx.encode(r))
	tx.written = append(tx.written, r)
}

// recordWithin appends only if a quota has room, and reports whether it had.
func (tx *journalTx) recordWithin(r *record.Record, quota string, perDay int64) bool {
	encoded := tx.encode(r)
	admitted, dropped := tx.Admit(quota, len(encoded)+rowOverhead, perDay)
	if !admitted {
		tx.dropped = append(tx.dropped, r)
		return false
	}
	r.Dropped = dropped
	if dropped > 0 {
		encoded = tx.encode(r)
	}
	tx.Append(encoded)
	tx.written = append(tx.written, r)
	return true
}

// recordLimited appends within the quota of the record's identity. Names that the policy doesn't know share one.
func (tx *journalTx) recordLimited(p *policy.Policy, r *record.Record) {
	if _, known := p.Identities[r.Identity]; known || r.Identity == "" {
		tx.recordWithin(r, rows.IdentityQuota+r.Identity, identityQuota)
	} else {
		tx.recordWithin(r, rows.AnonymousQuota, anonymousQuota)
	}
}

// Note records a host's note, redacted and cut short. Past its quota a note is only counted.
func (j *Journal) Note(ctx context.Context, scope string, p *policy.Policy, n record.Note) error {
	r := &record.Record{
		Event:     record.EventNote,
		Wallet:    scope,
		Identity:  j.Clean(n.Identity, 64),
		Tool:      j.Clean(n.Tool, 128),
		Arguments: j.Clean(n.Arguments, 1024),
		Proposal:  j.Clean(n.Proposal, 64),
		Probe:     j.Clean(n.Probe, 64),
		Status:    record.Status(j.Clean(string(n.Status), 32)),
		Detail:    j.Clean(n.Detail, 512),
	}
	if n.Anonymous {
		r.Identity = "(anonymous)"
	}
	return j.update(ctx, func(tx *journalTx) error {
		tx.recordLimited(p, r)
		return nil
	})
}

// RecordFailure makes r the record of err, and writes it. It returns err, redacted.
// A failure to record changes nothing: nothing was signed.
func (j *Journal) RecordFailure(ctx context.Context, p *policy.Policy, r *record.Record, err error) error {
	return j.recordFailure(ctx, p, r, err, func(*journalTx) {})
}

// recordFailure runs first in the same update.
func (j *Journal) recordFailure(
	ctx context.Context, p *policy.Policy, r *record.Record, err error, first func(*journalTx),
) error {
	if refusal := refuse.In(err); refusal != nil {
		for i, v := range refusal.Violations {
			refusal.Violations[i].Message = j.redactor.String(v.Message)
		}
		r.Event = record.EventRefused
		r.Violations = refusal.Violations
	} else {
		r.Event = record.EventError
		r.Detail = j.Clean(err.Error(), 512)
	}
	j.tidyUp(ctx, "record a refusal", func(tx *journalTx) {
		first(tx)
		tx.recordLimited(p, r)
	})
	return j.redactor.Error(err)
}

// Records returns up to limit audit records, starting with number from. It doesn't verify them.
func (j *Journal) Records(ctx context.Context, from int64, limit int) ([]record.Record, error) {
	return read(ctx, j, func(tx *journalTx) (list []record.Record) {
		for i, link := range tx.Links(from, limit) {
			var r record.Record
			tx.Decode(rows.LinkKey(from+int64(i)), link.Record, &r)
			r.Hash = link.Hash
			list = append(list, r)
		}
		return list
	})
}

// Head returns the number and hash of the last audit record.
func (j *Journal) Head(ctx context.Context) (seq int64, hash string, err error) {
	err = j.view(ctx, func(tx *journalTx) error {
		seq, hash = tx.Head()
		return nil
	})
	return seq, hash, err
}

// Verify returns the first break in the audit chain, apart from any error in reading it.
func (j *Journal) Verify(ctx context.Context, knownHead string) (broken, err error) {
	return read(ctx, j, func(tx *journalTx) error { return tx.Verify(knownHead) })
}

// log writes a line for a committed record. What an operator must act on is logged as an error.
func (j *Journal) log(ctx context.Context, r *record.Record) {
	level := slog.LevelInfo
	if r.Event == record.EventHalted || r.Event == record.EventOutcome && len(r.Violations) > 0 {
		level = slog.LevelError
	}
	if !j.logger.Enabled(ctx, level) {
		return
	}
	var attrs []slog.Attr
	add := func(name, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(name, value))
		}
	}
	add("event", string(r.Event))
	add("identity", r.Identity)
	add("tool", r.Tool)
	add("proposal", r.Proposal)
	add("approver", r.Approver)
	add("status", string(r.Status))
	add("detail", r.Detail)
	for _, v := range r.Violations {
		add("code", string(v.Code))
	}
	for _, signature := range r.Signatures {
		add("signature", signature.String())
	}
	j.logger.LogAttrs(ctx, level, "signguard", attrs...)
}
