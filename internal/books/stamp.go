package books

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
)

// A stamp says where the audit chain stood when the seals were last in step. A program from before seals leaves
// them and the stamp alone, but whenever it changes a sealed row it adds a record, or counts one that a quota turned
// away. So a stamp that is behind tells that program's work from damage.
type stamp struct {
	Seq     int64  `json:"seq"`
	Hash    string `json:"hash"`
	Dropped uint64 `json:"dropped"`
}

const (
	stampKey  = "_sealed"
	freezeKey = "freeze"

	// firstLookBack is how many records are searched for a freeze when a store gets its first seals.
	firstLookBack = 50_000
)

func currentStamp(raw *Books) stamp {
	var now stamp
	now.Seq, now.Hash = raw.Head()
	raw.Each(quotaPrefix, quotaPrefix+End, func(_ string, value []byte) {
		var q quota
		if json.Unmarshal(value, &q) == nil {
			now.Dropped += q.Dropped
		}
	})
	return now
}

// readStamp returns nil for a store that has never had seals.
func readStamp(raw *Books) *stamp {
	var stored stamp
	if raw.Get(stampKey, &stored) {
		return &stored
	}
	// One damaged key in an index can hide a run of rows from every search, seals and stamp included. A scan from
	// the very start takes no turn by any key, and still finds the first seal.
	seals, _ := raw.Scan("", stampKey, 1)
	if len(seals) > 0 && strings.HasPrefix(seals[0], sealPrefix) {
		raw.fail(damaged("row %q is missing", stampKey))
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
			"signguard repair", s.reached, now.Seq))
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
	for _, k := range kinds {
		if k.shared {
			reseal(s.raw, k)
		}
	}
	s.raw.Put(stampKey, now)
	s.stamp = &now
}

// finish ends an update by moving the stamp past its records.
func (s *sealer) finish() {
	if s.restamp {
		now := currentStamp(s.raw)
		s.raw.Put(stampKey, now)
		s.stamp = &now
	}
}

func reseal(raw *Books, k kind) {
	for _, m := range mismatches(raw, k, k.prefix, k.prefix+End) {
		raw.set(sealPrefix+m.group, m.want)
	}
}

// crossCheck finds the damage that shows without seals.
func crossCheck(raw *Books, stored *stamp, now stamp) (findings []string) {
	if stored != nil && (now.Seq < stored.Seq || !hasLink(raw, *stored) || !hasLink(raw, now)) {
		findings = append(findings, fmt.Sprintf("rows %q and %q don't agree with the audit records", headKey, stampKey))
	}
	if raw.raw(freezeKey) == nil && shouldBeFrozen(raw, stored, now) {
		findings = append(findings, fmt.Sprintf("row %q is missing, though nobody lifted the freeze", freezeKey))
	}
	raw.Each(meterPrefix, meterPrefix+End, func(key string, value []byte) {
		if !addsUp(raw, strings.TrimPrefix(key, meterPrefix), value) {
			findings = append(findings, fmt.Sprintf("row %q is damaged, or the amounts that it adds up are", key))
		}
	})
	return findings
}

func hasLink(raw *Books, at stamp) bool {
	return at == (stamp{Dropped: at.Dropped}) ||
		bytes.HasPrefix(raw.raw(linkPrefix+Ordinal(at.Seq)), []byte(hashOpen+at.Hash+recordOpen))
}

// shouldBeFrozen starts from the freeze's seal, and follows the records that were added since.
func shouldBeFrozen(raw *Books, stored *stamp, now stamp) bool {
	frozen := raw.raw(sealPrefix+freezeKey) != nil
	from := now.Seq - firstLookBack
	if stored != nil {
		from = stored.Seq + 1
	}
	raw.Each(linkPrefix+Ordinal(from), linkPrefix+End, func(_ string, value []byte) {
		var link struct{ Record struct{ Event string } }
		if !bytes.Contains(value, []byte(`frozen"`)) || json.Unmarshal(value, &link) != nil {
			return
		}
		switch link.Record.Event {
		case "frozen":
			frozen = true
		case "unfrozen":
			frozen = false
		}
	})
	return frozen
}

// addsUp reports whether each running total in a meter's row is the sum of the amounts in its window.
func addsUp(raw *Books, meter string, row []byte) bool {
	var list []window
	if json.Unmarshal(row, &list) != nil {
		return false
	}
	for _, w := range list {
		sum := new(big.Int)
		readable := true
		raw.Each(secondKey(meter, w.From), secondKey(meter, endOfTime), func(_ string, value []byte) {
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
