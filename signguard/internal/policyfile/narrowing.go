package policyfile

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/origin"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/listed"
	"github.com/signsafe/signsafe/signguard/policy"
)

// onlyOf is listOf for a list that allows nothing when it is empty, which it keeps apart from no list at all.
func onlyOf[T any](read func(*node) T) func(*node) []T {
	return func(n *node) []T { return append([]T{}, listOf(read)(n)...) }
}

// narrowingFields are the keys that an identity, a tool and an origin all have.
func (d *decoder) narrowingFields(n *signguard.Narrowing) fields {
	actions := map[string]signguard.Action{}
	for _, name := range explain.Actions {
		actions[name] = signguard.Action(name)
	}
	return fields{
		"max_spend":   into(&n.MaxSpend, d.amounts),
		"sell_bought": into(&n.SellBought, d.flag),
		"unattended":  into(&n.Unattended, d.amounts),
		"to":          into(&n.To, onlyOf(d.address)),
		"anyone": func(at *node) {
			d.fail(at, "only [approval] has this, since rules here can only narrow the wallet's. To keep this one from "+
				`paying anyone without approval, list whom it may with to = ["ADDRESS"], or write to = []`)
		},
		"operators_above": into(&n.OperatorsAbove, d.amounts),
		"recipients":      into(&n.Recipients, onlyOf(d.address)),
		"programs": func(at *node) {
			n.Programs = append([]signguard.Program{}, slices.Concat(listOf(d.program)(at)...)...)
		},
		"actions": into(&n.Actions, onlyOf(oneOf(d, actions))),
		"floors": into(&n.Floors, oneOf(d, map[string]signguard.FloorMode{
			"possible": signguard.FloorsWherePossible, "required": signguard.FloorsRequired})),
		"budgets": into(&n.Budgets, listOf(d.budget)),
	}
}

func (d *decoder) checkNarrowing(at *node, n signguard.Narrowing) {
	if n.SellBought && n.MaxSpend == nil {
		d.fail(at.byKey["sell_bought"], "here it only keeps the wallet's sell_bought beside a max_spend of this table's "+
			"own; remove it, or add that")
	}
}

// narrowings reads [tools] or [origins]. name checks a key, and returns its one spelling.
func (d *decoder) narrowings(name func(*node) string) func(*node) map[string]signguard.Narrowing {
	return func(at *node) map[string]signguard.Narrowing {
		all := map[string]signguard.Narrowing{}
		for _, item := range d.entries(at, `"*" = { max_spend = { USD = "5" } }`) {
			var n signguard.Narrowing
			d.table(item, d.narrowingFields(&n))
			d.checkNarrowing(item, n)
			key := name(item)
			if _, isTwice := all[key]; isTwice {
				d.check(item, errors.New("an earlier table is for the same one; keep one of them"))
			}
			all[key] = n
		}
		return all
	}
}

func (d *decoder) toolName(n *node) string {
	d.check(n, signguard.Policy{Tools: map[string]signguard.Narrowing{n.key: {}}}.Validate())
	return n.key
}

func (d *decoder) originName(n *node) string {
	if n.key == policy.Others {
		return n.key
	}
	name, err := origin.Parse(n.key)
	d.check(n, err)
	return name
}

func (d *decoder) origin(n *node) string {
	name, err := origin.Parse(d.text(n))
	d.check(n, err)
	return name
}

func (d *decoder) identities(n *node) map[string]signguard.Identity {
	identities := map[string]signguard.Identity{}
	for _, item := range d.entries(n, `NAME = { tools = ["transfer"] }`) {
		d.check(item, signguard.Policy{Identities: map[string]signguard.Identity{item.key: {}}}.Validate())
		identities[item.key] = d.identity(item)
	}
	return identities
}

func (d *decoder) identity(n *node) (id signguard.Identity) {
	known := d.narrowingFields(&id.Narrowing)
	maps.Copy(known, fields{
		"tools":         into(&id.Tools, listOf(d.text)),
		"resources":     into(&id.Resources, listOf(d.text)),
		"prompts":       into(&id.Prompts, listOf(d.text)),
		"assets":        into(&id.Assets, listOf(d.assetOrDollars)),
		"recipients":    into(&id.Recipients, listOf(d.address)),
		"any_recipient": into(&id.AnyRecipient, d.flag),
		"budgets":       into(&id.Budgets, listOf(d.budget)),
		"expires":       into(&id.Expires, d.moment),
		"sign_in_domains": func(at *node) {
			id.SignInDomains = listOf(d.text)(at)
			d.check(at, listed.Validate(signguard.Identity{SignInDomains: id.SignInDomains}))
		},
		"templates": func(at *node) {
			id.Templates = listOf(d.exactText)(at)
			d.check(at, listed.Validate(signguard.Identity{Templates: id.Templates}))
		},
	})
	d.table(n, known)
	d.checkNarrowing(n, id.Narrowing)
	if id.AnyRecipient && len(id.Recipients) > 0 {
		d.fail(n.byKey["any_recipient"],
			"it allows any address, so the list in recipients would limit nothing; keep one of the two")
	}
	return id
}

// exactText keeps white space, and gives a file that was saved on Windows the same line ends as any other.
func (d *decoder) exactText(n *node) string {
	d.text(n)
	return strings.ReplaceAll(n.text, "\r\n", "\n")
}

// moment reads a time with its zone, or a day, which starts at midnight UTC. Quotes are optional.
func (d *decoder) moment(n *node) time.Time {
	text := strings.Replace(strings.TrimSpace(n.text), " ", "T", 1)
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	moment, err := time.Parse(layout, text)
	if err != nil || moment.IsZero() {
		d.check(n, errors.New("it must be a day, such as 2027-03-31, or a time with its zone, "+
			"such as 2027-03-31T18:00:00Z"))
	}
	return moment
}
