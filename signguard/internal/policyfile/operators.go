package policyfile

import (
	"errors"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/policy"
)

// operators reads a key, or a list of keys, for each name. The first address of each is that operator's own.
func (d *decoder) operators(n *node, a *signguard.Approval) {
	lines := map[string]int{}
	for _, entry := range d.entries(n, `NAME = "ADDRESS"`) {
		if d.misplaced(entry) {
			continue
		}
		items := listOf(func(item *node) *node { return item })(entry)
		if len(items) == 0 {
			d.fail(entry, "it lists no key; add one, or remove this operator")
		}
		for _, item := range items {
			key := d.operatorKey(item, entry.key, a)
			if !d.faulty[item] && lines[key] > 0 {
				d.fail(item, "line %d has the same key; give each operator their own", lines[key])
			}
			lines[key] = item.line
		}
	}
	if !a.HasOperators() {
		d.check(n, errors.New("it lists nobody; add an operator, or remove it"))
	}
}

// operatorKey adds one key to a, and returns its text.
func (d *decoder) operatorKey(n *node, name string, a *signguard.Approval) string {
	_, hasAddress := a.Operators[name]
	if !hasAddress && !strings.Contains(n.text, ":") {
		address := d.address(n)
		alone := signguard.Approval{Operators: map[string]solana.PublicKey{name: address}}
		d.check(n, signguard.Policy{Approval: alone}.Validate())
		if a.Operators == nil {
			a.Operators = map[string]solana.PublicKey{}
		}
		a.Operators[name] = address
		return address.String()
	}
	key := d.text(n)
	alone := signguard.Approval{Devices: map[string][]string{name: {key}}, BrowserKeys: a.BrowserKeys}
	d.check(n, signguard.Policy{Approval: alone}.Validate())
	if a.Devices == nil {
		a.Devices = map[string][]string{}
	}
	a.Devices[name] = append(a.Devices[name], key)
	return key
}

// quorum needs the operators to have been read.
func (d *decoder) quorum(n *node, a *signguard.Approval) (q signguard.Quorum) {
	d.table(n, fields{
		"above":     into(&q.Above, d.amounts),
		"operators": func(n *node) { q.Operators = int(d.count(1, policy.MaxQuorum)(n)) },
	}, "above", "operators")
	if listed := len(a.OperatorNames()); q.Operators > listed {
		d.fail(n, "it needs %d operators, and [approval.operators] lists %d; add some, or lower this", q.Operators, listed)
	}
	return q
}
