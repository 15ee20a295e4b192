package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/simulate"
)

// A Quorum demands the approvals of several operators, for an intent that spends more than Above of a named asset.
// One denial still ends it.
type Quorum struct {
	Above     Amounts
	Operators int
}

const (
	// MaxQuorum is the most operators that a [Quorum] can demand.
	MaxQuorum  = 16
	maxDevices = 16 // of one operator
)

// HasOperators reports whether any is listed.
func (a Approval) HasOperators() bool { return len(a.Operators)+len(a.Devices) > 0 }

// OperatorNames lists each operator once, in order.
func (a Approval) OperatorNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.Operators)), maps.Keys(a.Devices))
	slices.Sort(names)
	return slices.Compact(names)
}

// KeysOf returns all of an operator's keys, as a policy file writes them.
func (a Approval) KeysOf(operator string) (keys []string) {
	if address, found := a.Operators[operator]; found {
		keys = append(keys, address.String())
	}
	return append(keys, a.Devices[operator]...)
}

// OperatorOf returns whose a key is, or "". A key that two names share is always the first one's.
func (a Approval) OperatorOf(key string) string {
	for _, name := range a.OperatorNames() {
		if slices.Contains(a.KeysOf(name), key) {
			return name
		}
	}
	return ""
}

// QuorumFor returns how many operators must approve a weight, or zero if no quorum applies. See [Limits.IsAbove].
func (l Limits) QuorumFor(weight Amounts, e *simulate.Effects, isUnbounded bool) (operators int) {
	for _, q := range l.Policy.Approval.Quorums {
		if _, isOver := l.IsAbove(q.Above, weight, e, isUnbounded); isOver {
			operators = max(operators, q.Operators)
		}
	}
	return operators
}

// inOperators refuses a quorum that can never be met, and whatever would let one person count twice.
func (found *problems) inOperators(a *Approval) {
	for _, name := range slices.Sorted(maps.Keys(a.Devices)) {
		found.inName("operator", name)
		quoted := safetext.Quote(name, 64)
		found.require(len(a.Devices[name]) > 0 && len(a.Devices[name]) <= maxDevices,
			"operator %s must have from 1 to %d devices", quoted, maxDevices)
		for _, text := range a.Devices[name] {
			key, err := operatorkey.Parse(text)
			found.require(err == nil, "a key of operator %s: %w", quoted, err)
			found.require(key.Kind != operatorkey.Browser || a.BrowserKeys, "operator %s has a key that a browser "+
				"keeps, which is weaker than a passkey; to allow that, set browser_keys = true", quoted)
		}
	}
	names := a.OperatorNames()
	for i, q := range a.Quorums {
		found.inAmounts(&a.Quorums[i].Above)
		found.require(len(q.Above) > 0, "a quorum needs an amount above which it applies")
		found.require(q.Operators >= 1 && q.Operators <= MaxQuorum, "a quorum is from 1 to %d operators", MaxQuorum)
		found.require(q.Operators <= len(names), "a quorum needs %d operators, and the policy lists %d",
			q.Operators, len(names))
	}
	if len(a.Devices)+len(a.Quorums) > 0 { // the first release let two names share a key
		found.inSharedKeys(a, names)
	}
}

func (found *problems) inSharedKeys(a *Approval, names []string) {
	holders := map[string]string{}
	lowerCase := map[string]bool{}
	for _, name := range names {
		quoted := safetext.Quote(name, 64)
		found.require(!lowerCase[strings.ToLower(name)], "operator %s differs from another only in case; "+
			"list one person's keys under one name", quoted)
		lowerCase[strings.ToLower(name)] = true
		for _, text := range a.KeysOf(name) {
			key, err := operatorkey.Parse(text)
			if err != nil {
				continue
			}
			holder, isTaken := holders[key.Material()]
			found.require(!isTaken, "a key of operator %s is listed for %s already; list each key once", quoted, holder)
			holders[key.Material()] = quoted
		}
	}
}
