package books

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A seal is a row that holds the checksum of a group of other rows. Damage to a row's key or value, or the loss of
// the row or of the seal, leaves the two at odds. Seals notice accidents: whoever can write the store can forge them.
// They sort before every other row, which [readStamp] relies on.
const sealPrefix = "_seal/"

// A kind is a family of sealed rows.
type kind struct {
	prefix string
	// digits is how many of a key's last characters are left out of the name of its group.
	digits int
	// flag marks rows that count by being there, so their seals cover the key alone.
	flag bool
	// shared marks rows that a program from before seals writes too.
	shared bool
}

// kinds lists the rows whose damage or loss could let more be signed.
var kinds = []kind{
	{prefix: "bought/", shared: true},
	{prefix: "cost/"},
	{prefix: freezeKey, flag: true, shared: true},
	{prefix: "halt/", flag: true},
	{prefix: meterPrefix, shared: true},
	{prefix: spentPrefix, digits: 2, shared: true},
}

func kindOf(key string) (kind, bool) {
	for _, k := range kinds {
		if strings.HasPrefix(key, k.prefix) {
			return k, true
		}
	}
	return kind{}, false
}

// group names the rows that share a seal with key. There are at most 100, so reading them all has a bounded cost.
func (k kind) group(key string) string { return key[:max(len(k.prefix), len(key)-k.digits)] }

// A checksum covers a set of rows, in any order.
type checksum [12]byte

func (c checksum) with(k kind, key string, value []byte) checksum {
	if k.flag {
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

const advice = "an operator can restore a backup, or accept the damage with: signguard repair"

func damaged(format string, args ...any) error {
	return fmt.Errorf("%s; %s", fmt.Sprintf(format, args...), advice)
}

// A mismatch is a group whose stored seal is not the one that its rows have.
type mismatch struct {
	kind  kind
	group string
	want  []byte // nil if the group has no rows
}

func (m mismatch) String() string {
	name := m.group + strings.Repeat("?", m.kind.digits)
	if m.want == nil {
		return fmt.Sprintf("row %q is missing", name)
	}
	return fmt.Sprintf("row %q is damaged: it doesn't match its checksum", name)
}

// mismatches compares the groups with from ≤ name < to with their seals.
func mismatches(raw *Books, k kind, from, to string) (list []mismatch) {
	sums := map[string]checksum{}
	raw.Each(from, to, func(key string, value []byte) {
		group := k.group(key)
		sums[group] = sums[group].with(k, key, value)
	})
	raw.Each(sealPrefix+from, sealPrefix+to, func(key string, value []byte) {
		group := strings.TrimPrefix(key, sealPrefix)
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
	stamp    *stamp
	caughtUp bool
	restamp  bool // the transaction has changed what the stamp follows
	reached  int64
}

// trusts reports whether rows of a kind are taken as they are, because an earlier version may have changed them.
func (s *sealer) trusts(k kind) bool {
	s.catchUp()
	return s.stamp == nil && k.shared
}

// load returns the checked rows of key's group.
func (s *sealer) load(k kind, key string) map[string][]byte {
	group := k.group(key)
	rows, loaded := s.groups[group]
	if loaded {
		return rows
	}
	trusted := s.trusts(k)
	rows = map[string][]byte{}
	if k.digits == 0 {
		setOrDelete(rows, key, s.raw.raw(key))
	} else {
		s.raw.Each(group, group+End, func(key string, value []byte) { rows[key] = value })
	}
	want := sealOf(k, rows)
	if !trusted && !bytes.Equal(s.raw.raw(sealPrefix+group), want) {
		s.raw.fail(damaged("%s", mismatch{k, group, want}))
	}
	s.groups[group] = rows
	return rows
}

func setOrDelete(rows map[string][]byte, key string, value []byte) {
	if value == nil {
		delete(rows, key)
	} else {
		rows[key] = value
	}
}

func sealOf(k kind, rows map[string][]byte) []byte {
	var sum checksum
	for key, value := range rows {
		sum = sum.with(k, key, value)
	}
	return sum.seal()
}

func (s *sealer) Get(key string) ([]byte, error) {
	var value []byte
	k, sealed := kindOf(key)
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

func (s *sealer) set(key string, value []byte) error {
	k, sealed := kindOf(key)
	if sealed {
		rows := s.load(k, key)
		setOrDelete(rows, key, value)
		s.raw.set(sealPrefix+k.group(key), sealOf(k, rows))
	}
	s.raw.set(key, value)
	s.restamp = s.restamp || key == headKey || strings.HasPrefix(key, quotaPrefix)
	return s.raw.err
}

func (s *sealer) Scan(from, to string, limit int) ([]string, [][]byte, error) {
	keys, values := s.raw.Scan(from, to, limit)
	k, sealed := kindOf(from)
	if sealed && !s.trusts(k) {
		if len(keys) > 0 && len(keys) == limit {
			to = keys[limit-1]
		}
		first := k.group(strings.TrimSuffix(from, " ")) // A scan's next page starts at its last key and a space.
		for _, m := range mismatches(s.raw, k, first, k.group(to)+End) {
			s.raw.fail(damaged("%s", m))
		}
	}
	if s.raw.err != nil {
		return nil, nil, s.raw.err
	}
	return keys, values, nil
}
