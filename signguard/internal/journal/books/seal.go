package books

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// A seal is a row that holds the checksum of a group of other rows. Damage to a row's key or value, or the loss of
// the row or of the seal, leaves the two at odds. Seals notice accidents: whoever can write the store can forge them.

// familyOf reports whether a row has a seal, and of which kind.
func familyOf(key string) (rows.Family, bool) {
	for _, k := range rows.Sealed {
		if strings.HasPrefix(key, k.Prefix) {
			return k, true
		}
	}
	return rows.Family{}, false
}

// groupOf names the rows that share a seal with key. There are at most 100, so reading them all has a bounded cost.
func groupOf(k rows.Family, key string) string { return key[:max(len(k.Prefix), len(key)-k.Digits)] }

// A checksum covers a set of rows, in any order.
type checksum [12]byte

// with adds a row. The key is covered too, so a value that has moved to another key doesn't match.
func (c checksum) with(k rows.Family, key string, value []byte) checksum {
	if k.Flag {
		value = nil
	}
	sum := sha256.Sum256(slices.Concat([]byte(key), []byte{0}, value))
	for i := range c {
		c[i] ^= sum[i]
	}
	return c
}

// seal returns the value of the seal's row. A group with no rows has no seal.
func (c checksum) seal() []byte {
	if c == (checksum{}) {
		return nil
	}
	return []byte(`"` + hex.EncodeToString(c[:]) + `"`)
}

const advice = "an operator can stop every server, and then restore a backup or accept the damage with: " +
	"signguard repair --accept-loss"

func damaged(format string, args ...any) error {
	return fmt.Errorf("%s; %s", fmt.Sprintf(format, args...), advice)
}

// A mismatch is a group whose stored seal is not the one that its rows have.
type mismatch struct {
	kind  rows.Family
	group string
	want  []byte // nil if the group has no rows
}

func (m mismatch) String() string {
	name := m.group + strings.Repeat("?", m.kind.Digits)
	if m.want == nil {
		return fmt.Sprintf("row %q is missing", name)
	}
	return fmt.Sprintf("row %q is damaged: it doesn't match its checksum", name)
}

// mismatches compares the groups with from ≤ name < to with their seals.
func mismatches(raw *Books, k rows.Family, from, to string) (list []mismatch) {
	sums := map[string]checksum{}
	raw.Each(from, to, func(key string, value []byte) {
		group := groupOf(k, key)
		sums[group] = sums[group].with(k, key, value)
	})
	raw.Each(rows.SealPrefix+from, rows.SealPrefix+to, func(key string, value []byte) {
		group := strings.TrimPrefix(key, rows.SealPrefix)
		want := sums[group].seal()
		if want == nil || !bytes.Equal(value, want) {
			list = append(list, mismatch{k, group, want})
		}
		delete(sums, group)
	})
	for _, group := range slices.Sorted(maps.Keys(sums)) {
		list = append(list, mismatch{k, group, sums[group].seal()})
	}
	return list
}

// A sealer is a durable Store that checks each sealed row before it is read or changed, and keeps the seals in step.
type sealer struct {
	raw *Books // on the store beneath; its err is the sealer's
	// groups holds the rows that this transaction has checked, by group and key.
	groups map[string]map[string][]byte
	// stamp is the stored one, once it is known to be true. It stays nil in a view of rows that are not yet sealed.
	stamp    *rows.Stamp
	caughtUp bool
	restamp  bool // the transaction has changed what the stamp follows
	reached  int64
}

// trusts reports whether rows of a kind are taken as they are, because an earlier version may have changed them.
func (s *sealer) trusts(k rows.Family) bool {
	s.catchUp()
	return s.stamp == nil && k.Shared
}

// load returns the checked rows of key's group.
func (s *sealer) load(k rows.Family, key string) map[string][]byte {
	group := groupOf(k, key)
	members, loaded := s.groups[group]
	if loaded {
		return members
	}
	trusted := s.trusts(k)
	members = map[string][]byte{}
	if k.Digits == 0 {
		setOrDelete(members, key, s.raw.raw(key))
	} else {
		s.raw.Each(group, group+rows.End, func(key string, value []byte) { members[key] = value })
	}
	want := sealOf(k, members)
	if !trusted && !bytes.Equal(s.raw.raw(rows.SealPrefix+group), want) {
		s.raw.fail(damaged("%s", mismatch{k, group, want}))
	}
	s.groups[group] = members
	return members
}

func setOrDelete(members map[string][]byte, key string, value []byte) {
	if value == nil {
		delete(members, key)
	} else {
		members[key] = value
	}
}

func sealOf(k rows.Family, members map[string][]byte) []byte {
	var sum checksum
	for key, value := range members {
		sum = sum.with(k, key, value)
	}
	return sum.seal()
}

// Get fails for a row that doesn't match its checksum, and for a missing row whose seal is there.
func (s *sealer) Get(key string) ([]byte, error) {
	var value []byte
	k, sealed := familyOf(key)
	if sealed {
		value = s.load(k, key)[key]
	} else {
		value = s.raw.raw(key)
	}
	if !holdsItsCheck(key, value) {
		s.raw.fail(damaged("%s", mismatch{group: key, want: value}))
	}
	if s.raw.err != nil {
		return nil, s.raw.err
	}
	return value, nil
}

func (s *sealer) Put(key string, value []byte) error { return s.set(key, withCheck(key, value)) }

func (s *sealer) Delete(key string) error { return s.set(key, nil) }

// set checks a row's group before it changes it, so a write never seals over damage.
func (s *sealer) set(key string, value []byte) error {
	k, sealed := familyOf(key)
	if sealed {
		members := s.load(k, key)
		setOrDelete(members, key, value)
		s.raw.set(rows.SealPrefix+groupOf(k, key), sealOf(k, members))
	}
	s.raw.set(key, value)
	s.restamp = s.restamp || key == rows.HeadKey || strings.HasPrefix(key, rows.QuotaPrefix)
	return s.raw.err
}

// Scan checks every group in the range, so a lost row is noticed even though the scan can't return it.
func (s *sealer) Scan(from, to string, limit int) ([]string, [][]byte, error) {
	keys, values := s.raw.Scan(from, to, limit)
	k, sealed := familyOf(from)
	if sealed && !s.trusts(k) {
		if len(keys) > 0 && len(keys) == limit {
			to = keys[limit-1]
		}
		first := groupOf(k, strings.TrimSuffix(from, " ")) // A scan's next page starts at its last key and a space.
		for _, m := range mismatches(s.raw, k, first, groupOf(k, to)+rows.End) {
			s.raw.fail(damaged("%s", m))
		}
	}
	if s.raw.err != nil {
		return nil, nil, s.raw.err
	}
	return keys, values, nil
}
