package books

import (
	"bytes"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// An attempt says how much its settlement gives back to the budgets, so damage to one can lower them. Its loss
// can't, so it needs no seal: it holds its own checksum, as its last member. A program from before checksums ignores
// that member, and leaves it out when it writes the row.
const checkMember = `,"check":`

func checkEnding(key string, members []byte) []byte {
	return slices.Concat([]byte(checkMember), checksum{}.with(rows.Family{}, key, members).seal(), []byte("}"))
}

// withCheck adds the checksum to an attempt, and leaves other rows as they are.
func withCheck(key string, value []byte) []byte {
	members, isObject := bytes.CutSuffix(value, []byte("}"))
	if !strings.HasPrefix(key, rows.AttemptPrefix) || !isObject || len(members) == len("{") {
		return value
	}
	return slices.Concat(members, checkEnding(key, members))
}

// holdsItsCheck is false only for an attempt that has a checksum and doesn't match it.
func holdsItsCheck(key string, value []byte) bool {
	if !strings.HasPrefix(key, rows.AttemptPrefix) {
		return true
	}
	start := bytes.LastIndex(value, []byte(checkMember))
	return start < 0 || bytes.Equal(value[start:], checkEnding(key, value[:start]))
}
