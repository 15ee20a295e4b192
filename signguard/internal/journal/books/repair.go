package books

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// Check reads every row that has a checksum, and returns the first damage that it finds. It changes nothing.
func Check(store Store) error {
	return Books{ReadOnly: true}.run(store, func(raw *Books) error {
		findings := examine(raw)
		switch len(findings) {
		case 0:
			return nil
		case 1:
			return damaged("%s", findings[0])
		}
		return damaged("%s (findings in all: %d)", findings[0], len(findings))
	})
}

// examine lists all the damage that seals, checksums and the stamp can show. It changes nothing.
func examine(raw *Books) (findings []string) {
	// Damage to the stamp or the head is a finding like any other, so it must not end the transaction.
	ends := *raw
	stored := readStamp(&ends)
	now := currentStamp(&ends)
	if ends.err != nil {
		findings = append(findings, strings.TrimSuffix(ends.err.Error(), "; "+advice))
	}
	inStep := ends.err != nil || stored != nil && *stored == now
	for _, k := range rows.Sealed {
		if inStep || !k.Shared {
			for _, m := range mismatches(raw, k, k.Prefix, k.Prefix+rows.End) {
				findings = append(findings, m.String())
			}
		}
	}
	if ends.err == nil {
		findings = append(findings, crossCheck(raw, stored, now)...)
	}
	for _, key := range unreadable(raw) {
		findings = append(findings, fmt.Sprintf("row %q is damaged", key))
	}
	return findings
}

// unreadable lists the rows that are damaged on the face of it.
func unreadable(raw *Books) (keys []string) {
	prefixes := []string{rows.AttemptPrefix}
	for _, k := range rows.Sealed {
		prefixes = append(prefixes, k.Prefix)
	}
	for _, prefix := range prefixes {
		raw.Each(prefix, prefix+rows.End, func(key string, value []byte) {
			sound := json.Valid(value) && holdsItsCheck(key, value)
			if sound && prefix == rows.SpentPrefix {
				_, sound = parseAmount(value)
			}
			if !sound {
				keys = append(keys, key)
			}
		})
	}
	return keys
}

// Repair accepts whatever damage there is, so that the store can be used again, and returns what it found. Amounts
// that can still be read are believed, and the running totals are counted afresh from them. A damaged attempt is
// removed and so stays charged, and a damaged count of bought tokens is removed. A lost freeze is not brought back.
func Repair(store Store) (findings []string, err error) {
	err = Books{}.run(store, func(raw *Books) error {
		findings = examine(raw)
		for _, key := range unreadable(raw) {
			raw.Delete(key)
		}
		raw.Each(rows.MeterPrefix, rows.MeterPrefix+rows.End, func(key string, _ []byte) { raw.Delete(key) })
		ends := *raw
		stored := readStamp(&ends)
		inStep := stored != nil && *stored == currentStamp(&ends)
		for _, k := range rows.Sealed {
			if inStep && k.Digits == 0 {
				for _, m := range mismatches(raw, k, k.Prefix, k.Prefix+rows.End) {
					raw.Delete(m.group)
				}
			}
			reseal(raw, k)
		}
		mendHead(raw)
		raw.Put(rows.StampKey, currentStamp(raw))
		return nil
	})
	return findings, err
}

// mendHead points a head that names no record at the last record, so that the chain can grow again.
func mendHead(raw *Books) {
	ends := *raw
	head := currentStamp(&ends)
	if ends.err == nil && head.Seq > 0 && hasLink(raw, head) {
		return
	}
	var row []byte
	raw.Each(rows.LinkPrefix, rows.LinkPrefix+rows.End, func(key string, value []byte) {
		var link rows.Link
		seq, err := strconv.ParseInt(strings.TrimPrefix(key, rows.LinkPrefix), 10, 64)
		if err == nil && json.Unmarshal(value, &link) == nil && len(link.Hash) == hashLen {
			row = headRow(seq, link.Hash)
		}
	})
	raw.set(rows.HeadKey, row)
}
