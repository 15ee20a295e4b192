// Package policydiff says how two policies differ, and whether the newer allows anything that the older didn't.
//
// It errs one way: a change is looser unless a rule here shows that it isn't. So a field that has no rule, such as
// one that is added later, can't loosen a running server.
package policydiff

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A Change is one setting that differs. Text names it as a policy file does.
type Change struct {
	Text     string `json:"text"`
	IsLooser bool   `json:"looser,omitempty"`
}

// Changes are all the differences between two policies.
type Changes []Change

// AreLooser reports whether any of them may allow more.
func (c Changes) AreLooser() bool {
	return slices.ContainsFunc(c, func(change Change) bool { return change.IsLooser })
}

// Lines has a line for each.
func (c Changes) Lines() (lines []string) {
	for _, change := range c {
		direction := " (stricter)"
		if change.IsLooser {
			direction = " (may allow more)"
		}
		lines = append(lines, change.Text+direction)
	}
	return lines
}

func (c Changes) String() string { return strings.Join(c.Lines(), "; ") }

type comparison struct {
	old, now *policy.Policy
	units    *simulate.Effects // names the cluster, for spelling amounts
	changes  Changes
}

// Between compares two snapshots of a policy.
func Between(old, now *policy.Policy, cluster simulate.Cluster) Changes {
	c := &comparison{old: old, now: now, units: &simulate.Effects{Cluster: cluster}}
	c.fields("", *old, *now, c.policyRules(), "Approval", "Identities", "Tools", "Origins")
	c.fields("approval.", old.Approval, now.Approval, c.approvalRules())
	for _, name := range keysOf(old.Identities, now.Identities) {
		c.identity(name)
	}
	c.narrowings("tools", old.Tools, now.Tools)
	c.narrowings("origins", old.Origins, now.Origins)
	return c.changes
}

// A ruleSet says, by a field's name, that its new value allows no more than its old one.
type ruleSet map[string]bool

// fields adds a change for each field in which two structs differ, but for those that are compared apart.
func (c *comparison) fields(path string, old, now any, noLooser ruleSet, apart ...string) {
	for field, was := range reflect.ValueOf(old).Fields() {
		is := reflect.ValueOf(now).FieldByIndex(field.Index)
		if slices.Contains(apart, field.Name) || reflect.DeepEqual(was.Interface(), is.Interface()) {
			continue
		}
		_, isNarrowing := old.(policy.Narrowing)
		text := c.describe(was, is, isNarrowing)
		if text != "" {
			c.changes = append(c.changes, Change{path + keyOf(field.Name) + ": " + text, !noLooser[field.Name]})
		}
	}
}

func (c *comparison) identity(name string) {
	path := "identities." + name
	was, existed := c.old.Identities[name]
	is, exists := c.now.Identities[name]
	if !exists {
		c.changes = append(c.changes, Change{Text: path + ": removed"})
		return
	}
	if !existed {
		c.changes = append(c.changes, Change{path + ": added", true})
	}
	c.fields(path+".", was, is, c.identityRules(was, is), "Narrowing")
	c.fields(path+".", was.Narrowing, is.Narrowing, c.narrowingRules(was.Narrowing, is.Narrowing))
}

// narrowings compares what applies to each name, which is the entry for others where it has none of its own.
func (c *comparison) narrowings(table string, old, now map[string]policy.Narrowing) {
	applying := func(all map[string]policy.Narrowing, name string) policy.Narrowing {
		if own, found := all[name]; found {
			return own
		}
		return all[policy.Others]
	}
	for _, name := range keysOf(old, now) {
		was := applying(old, name)
		is := applying(now, name)
		isUnpaid := table == "origins" && name != policy.Others && !slices.Contains(c.now.X402Origins, name)
		if !isUnpaid {
			c.fields(table+"."+name+".", was, is, c.narrowingRules(was, is))
		}
	}
}

func keysOf[T any](old, now map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	slices.Sort(keys)
	return slices.Compact(keys)
}
