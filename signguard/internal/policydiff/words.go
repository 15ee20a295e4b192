package policydiff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate/profile"
)

var wordStart = regexp.MustCompile(`(.)([A-Z])`)

// keyOf turns a field's name into its key in a policy file.
func keyOf(field string) string { return strings.ToLower(wordStart.ReplaceAllString(field, "${1}_$2")) }

// describe says how a value has changed. It is empty if only the order of a list has, and that doesn't count.
// With nilAllowsAll, no list at all differs from an empty one.
func (c *comparison) describe(old, now reflect.Value, nilAllowsAll bool) string {
	was := c.items(old)
	is := c.items(now)
	isList := old.Kind() == reflect.Slice || old.Kind() == reflect.Map
	_, isBudgets := old.Interface().([]policy.Budget)
	if nilAllowsAll && isList && !isBudgets && old.IsNil() != now.IsNil() {
		if old.IsNil() {
			return "was not narrowed, now " + cmp.Or(spell.List(is), "none")
		}
		return "was " + cmp.Or(spell.List(was), "none") + ", now not narrowed"
	}
	dropped := spell.List(without(was, is))
	added := spell.List(without(is, was))
	_, isOrdered := old.Interface().([]*profile.Profile) // the first that explains an instruction decides
	switch {
	case dropped != "" && added != "":
		return "was " + dropped + ", now " + added
	case dropped != "":
		return "no longer has " + dropped
	case added != "" && len(was) == 0:
		return "now has " + added
	case added != "":
		return "now also has " + added
	case isOrdered && !slices.Equal(was, is):
		return "their order has changed"
	}
	return ""
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}

// items spells each entry of a list or a table, or a lone value. Values that differ are never spelled alike.
func (c *comparison) items(v reflect.Value) (list []string) {
	if amounts, areAmounts := v.Interface().(policy.Amounts); areAmounts {
		for _, asset := range assets.Sorted(amounts) {
			list = append(list, c.amount(asset, amounts[asset]))
		}
		return list
	}
	switch v.Kind() {
	case reflect.Slice:
		for _, item := range v.Seq2() {
			list = append(list, c.spell(item.Interface()))
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			list = append(list, c.spell(key.Interface())+" = "+c.spell(item.Interface()))
		}
		slices.Sort(list)
	default:
		list = []string{c.spell(v.Interface())}
	}
	return list
}

// amount is exact, where [spell.Amount] rounds dollars.
func (c *comparison) amount(asset [32]byte, n uint64) string {
	if assets.IsDollars(asset) {
		return amount.Format(n, assets.DollarDecimals) + " " + spell.Asset(c.units.Cluster, asset)
	}
	return spell.Amount(c.units, asset, n)
}

// zeroModes are the words of a policy file for the modes that are empty in Go.
var zeroModes = map[any]string{policy.FloorsOff: "off", policy.GateOnMainnet: "mainnet", policy.OpaqueAllow: "allow"}

func (c *comparison) spell(value any) string {
	if reflect.TypeOf(value).Kind() == reflect.String && zeroModes[value] != "" {
		return zeroModes[value]
	}
	if v := reflect.ValueOf(value); v.IsZero() && v.Kind() != reflect.Bool && v.Kind() != reflect.Array {
		return "not set"
	}
	switch v := value.(type) {
	case policy.Budget:
		if v.Signatures {
			return spell.Count(v.Max, "signature", "signatures") + " in " + period(v.Window)
		}
		return c.amount(v.Asset, v.Max) + " in " + period(v.Window)
	case policy.Quorum:
		return spell.Count(v.Operators, "operator", "operators") + " above " + spell.List(c.items(reflect.ValueOf(v.Above)))
	case []string:
		return strings.Join(c.items(reflect.ValueOf(v)), " or ")
	case policy.Program:
		if len(v.Instructions) == 0 {
			return v.ID.String()
		}
		return fmt.Sprintf("%s, only %x", v.ID, v.Instructions)
	case *profile.Profile:
		return "the profile with digest " + (*explain.Profile)(v).Digest()
	case *uint64:
		return spell.SOL(*v)
	case *uint16:
		return amount.Format(uint64(*v), 2) + "%"
	case time.Duration:
		return period(v)
	}
	encoded, _ := json.Marshal(value) // a policy holds nothing that can fail to encode
	return safetext.Escape(strings.Trim(string(encoded), `"`), 1<<20)
}

// period is exact, where [spell.Period] rounds.
func period(d time.Duration) string {
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
