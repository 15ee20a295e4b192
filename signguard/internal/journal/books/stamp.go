package books

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/record"
)

// firstLookBack is how many records are searched for a freeze when a store gets its first seals.
const firstLookBack = 50_000

// currentStamp returns the stamp that the store would have if its seals were in step.
func currentStamp(raw *Books) rows.Stamp {
	var now rows.Stamp
	now.Seq, now.Hash = raw.Head()
	raw.Each(rows.QuotaPrefix, rows.QuotaPrefix+rows.End, func(_ string, value []byte) {
		var q rows.Quota
		if json.Unmarshal(value, &q) == nil {
			now.Dropped += q.Dropped
		}
	})
	return now
}

// readStamp returns nil for a store that has never had seals.
func readStamp(raw *Books) *rows.Stamp {
	var stored rows.Stamp
	if raw.Get(rows.StampKey, &stored) {
		return &stored
	}
	// One damaged key in an index can hide a run of rows from every search, seals and stamp included. A scan from
	// the very start takes no turn by any key, and still finds the first seal.
	seals, _ := raw.Scan("", rows.StampKey, 1)
	if len(seals) > 0 && strings.HasPrefix(seals[0], rows.SealPrefix) {
		raw.fail(damaged("row %q is missing", rows.StampKey))
	}
	return nil
}

// catchUp runs once, before any sealed row is used. If a program from before seals has written, its rows are checked
// against each other and, unless this is a view, sealed. Only then does the cost grow with the store.
func (s *sealer) catchUp() {
	if s.caughtUp {
		return
	}
	s.caughtUp = true
	stored := readStamp(s.raw)
	now := currentStamp(s.raw)
	if now.Seq < s.reached {
		s.raw.fail(fmt.Errorf("its audit chain has gone back from record %d to record %d, so later spending and any "+
			"freeze are lost; an operator can stop every server, then restore a newer backup or accept the loss with: "+
			"signguard repair --accept-loss", s.reached, now.Seq))
	}
	if stored != nil && *stored == now {
		s.stamp = stored
		return
	}
	for _, finding := range crossCheck(s.raw, stored, now) {
		s.raw.fail(damaged("%s", finding))
	}
	if s.raw.ReadOnly {
		return
	}
	for _, k := range rows.Sealed {
		if k.Shared {
			reseal(s.raw, k)
		}
	}
	s.raw.Put(rows.StampKey, now)
	s.stamp = &now
}

// finish ends an update by moving the stamp past its records.
func (s *sealer) finish() {
	if s.restamp {
		now := currentStamp(s.raw)
		s.raw.Put(rows.StampKey, now)
		s.stamp = &now
	}
}

// reseal accepts a family's rows as they are.
func reseal(raw *Books, k rows.Family) {
	for _, m := range mismatches(raw, k, k.Prefix, k.Prefix+rows.End) {
		raw.set(rows.SealPrefix+m.group, m.want)
	}
}

// crossCheck finds the damage that shows without seals.
func crossCheck(raw *Books, stored *rows.Stamp, now rows.Stamp) (findings []string) {
	if stored != nil && (now.Seq < stored.Seq || !hasLink(raw, *stored) || !hasLink(raw, now)) {
		findings = append(findings, fmt.Sprintf("rows %q and %q don't agree with the audit records",
			rows.HeadKey, rows.StampKey))
	}
	if raw.raw(rows.FreezeKey) == nil && shouldBeFrozen(raw, stored, now) {
		findings = append(findings, fmt.Sprintf("row %q is missing, though nobody lifted the freeze", rows.FreezeKey))
	}
	raw.Each(rows.MeterPrefix, rows.MeterPrefix+rows.End, func(key string, value []byte) {
		if !addsUp(raw, strings.TrimPrefix(key, rows.MeterPrefix), value) {
			findings = append(findings, fmt.Sprintf("row %q is damaged, or the amounts that it adds up are", key))
		}
	})
	return findings
}

// hasLink reports whether the chain holds the record that a stamp names. A stamp of an empty chain names none.
func hasLink(raw *Books, at rows.Stamp) bool {
	return at == (rows.Stamp{Dropped: at.Dropped}) ||
		bytes.HasPrefix(raw.raw(rows.LinkKey(at.Seq)), []byte(hashOpen+at.Hash+recordOpen))
}

// shouldBeFrozen starts from the freeze's seal, and follows the records that were added since.
func shouldBeFrozen(raw *Books, stored *rows.Stamp, now rows.Stamp) bool {
	frozen := raw.raw(rows.SealPrefix+rows.FreezeKey) != nil
	from := now.Seq - firstLookBack
	if stored != nil {
		from = stored.Seq + 1
	}
	raw.Each(rows.LinkKey(from), rows.LinkPrefix+rows.End, func(_ string, value []byte) {
		var link struct{ Record struct{ Event record.Event } }
		if !bytes.Contains(value, []byte(`frozen"`)) || json.Unmarshal(value, &link) != nil {
			return
		}
		switch link.Record.Event {
		case record.EventFrozen:
			frozen = true
		case record.EventUnfrozen:
			frozen = false
		}
	})
	return frozen
}

// addsUp reports whether each running total in a meter's row is the sum of the amounts in its window.
func addsUp(raw *Books, meter string, row []byte) bool {
	var list []rows.Window
	if json.Unmarshal(row, &list) != nil {
		return false
	}
	for _, w := range list {
		sum := new(big.Int)
		readable := true
		raw.Each(rows.SpentKey(meter, w.From), rows.SpentKey(meter, endOfTime), func(_ string, value []byte) {
			n, isNumber := parseAmount(value)
			readable = readable && isNumber
			sum.Add(sum, n)
		})
		if !readable || w.Seconds <= 0 || w.Total == nil || w.Total.Cmp(sum) != 0 {
			return false
		}
	}
	return true
}

// parseAmount returns 0 and false for a row that is not an amount.
func parseAmount(value []byte) (*big.Int, bool) {
	n := new(big.Int)
	if json.Unmarshal(value, n) != nil || n.Sign() < 0 {
		return new(big.Int), false
	}
	return n, true
}
