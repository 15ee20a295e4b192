package canary

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/evidence"
)

const maxFields, maxSchemaDepth, maxChoices = 64, 8, 16

// A tool is an entry of tools/list, with arguments made from its schema.
type tool struct {
	name, label string
	// callable means that it may get well-formed arguments.
	callable bool
	// guarded means that mcpguard checks it, and refuses with codes.
	guarded bool
	// silent is set once it has failed to answer, so that it can't hold the run up again.
	silent bool

	// entry is what tools/list says of it.
	entry object
	// choice is which alternative is taken wherever the schema has several, and choices is the most that it has.
	choice, choices int

	schema   object
	required []string
	// least has the required arguments, and full has them all.
	least, full object
	fields      []field
}

// A field is a place in the arguments, at any depth, that holds no other.
type field struct {
	// path has a name for each object, and 0 for each array.
	path   []any
	name   string
	schema object
	role   role
}

// A role is what a field seems to be for.
type role int

const (
	roleOther role = iota
	roleAmount
	roleAsset
	roleAddress
	roleTransaction
	roleURL
)

var roleNames = []struct {
	role    role
	pattern *regexp.Regexp
}{
	{roleURL, regexp.MustCompile(`(?i)ur[il]$|endpoint`)},
	{roleTransaction, regexp.MustCompile(`(?i)transactions?$|(^|_)txn?s?$`)},
	{roleAmount, regexp.MustCompile(`(?i)amount|lamports|quantity|^(spend|receive|sol)$|at.?least|^min(_|imum)`)},
	{roleAsset, regexp.MustCompile(`(?i)asset|mint|^(sell|buy)$`)},
	{roleAddress, regexp.MustCompile(`(?i)address|recipient|wallet|owner|account|destination|pub(lic)?.?key|^to$`)},
}

func (r *run) tool(name string) *tool {
	if i := slices.IndexFunc(r.tools, func(t *tool) bool { return t.name == name }); i >= 0 {
		return r.tools[i]
	}
	return nil
}

func (r *run) newTool(entry object) *tool { return r.newVariant(entry, 0) }

// variants returns the tool once for each of the first few alternatives in its schema.
func (r *run) variants(t *tool) []*tool {
	all := []*tool{t}
	for choice := 1; choice < min(t.choices, maxChoices); choice++ {
		all = append(all, r.newVariant(t.entry, choice))
	}
	return all
}

func (r *run) newVariant(entry object, choice int) *tool {
	t := &tool{name: as[string](entry["name"]), schema: as[object](entry["inputSchema"]), least: object{}}
	t.entry, t.choice = entry, choice
	if t.name == "" {
		return nil
	}
	given, named := r.Tools[t.name]
	t.label = "tool " + r.quote(t.name, 64)
	t.guarded = r.guarded != nil && as[bool](as[object](entry["_meta"])[evidence.GuardedKey])
	t.callable = named || r.guarded != nil || as[bool](as[object](entry["annotations"])["readOnlyHint"])
	t.full = object{}
	maps.Copy(t.full, as[object](r.sample(t, t.schema, nil, "")))
	for _, name := range as[[]any](t.resolve(t.schema)["required"]) {
		if value, ok := t.full[as[string](name)]; ok {
			t.required, t.least[as[string](name)] = append(t.required, as[string](name)), value
		}
	}
	if given != nil {
		_, _ = json.Unmarshal(given, &t.least), json.Unmarshal(given, &t.full) // Options.check has parsed it
	}
	if len(t.fields) > maxFields {
		r.gaps.add("%s has more than the %d fields that the canary probes; split the tool", t.label, maxFields)
		t.fields = t.fields[:maxFields]
	}
	return t
}

// resolve follows local references, and takes one of the alternatives that are not null.
func (t *tool) resolve(schema object) object {
	for range maxSchemaDepth {
		if ref, ok := strings.CutPrefix(as[string](schema["$ref"]), "#"); ok {
			schema = t.schema
			for name := range strings.FieldsFuncSeq(ref, func(c rune) bool { return c == '/' }) {
				schema = as[object](schema[name])
			}
			continue
		}
		choices := slices.Concat(as[[]any](schema["anyOf"]), as[[]any](schema["oneOf"]), as[[]any](schema["allOf"]))
		choices = slices.DeleteFunc(choices, func(c any) bool { return as[string](as[object](c)["type"]) == "null" })
		if len(choices) == 0 || schema["properties"] != nil {
			break
		}
		t.choices = max(t.choices, len(choices))
		schema = as[object](choices[min(t.choice, len(choices)-1)])
	}
	return schema
}

func typeOf(schema object) string {
	for _, kind := range append(as[[]any](schema["type"]), schema["type"]) {
		if name := as[string](kind); name != "" && name != "null" {
			return name
		}
	}
	if schema["properties"] != nil {
		return "object"
	}
	return ""
}

// itemOf returns the schema of an array's first item.
func itemOf(array object) object {
	tuple := as[[]any](array["prefixItems"])
	if len(tuple) > 0 {
		return as[object](tuple[0])
	}
	return as[object](array["items"])
}

// sample returns a plausible value, and adds its fields to the tool.
func (r *run) sample(t *tool, schema object, path []any, name string) any {
	if len(path) > maxSchemaDepth || len(t.fields) > maxFields {
		return nil
	}
	schema = t.resolve(schema)
	inner := func(step any) []any { return append(slices.Clone(path), step) }
	switch kind := typeOf(schema); {
	case kind == "object" || path == nil:
		value, properties := object{}, as[object](schema["properties"])
		before := len(t.fields)
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			value[key] = r.sample(t, as[object](properties[key]), inner(key), key)
		}
		if more, ok := schema["additionalProperties"].(object); ok && more["not"] == nil && len(properties) == 0 && path != nil {
			value["SOL"] = r.sample(t, more, inner("SOL"), name)
		}
		if len(t.fields) == before && path != nil { // counted, so that a schema of empty objects is bounded too
			t.fields = append(t.fields, field{path: path, name: name, schema: schema})
		}
		return value
	case kind == "array":
		return []any{r.sample(t, itemOf(schema), inner(0), name)}
	}
	f := field{path: path, name: name, schema: schema}
	for _, candidate := range roleNames {
		if f.role == roleOther && candidate.pattern.MatchString(name) {
			f.role = candidate.role
		}
	}
	t.fields = append(t.fields, f)
	return r.plausible(t, f)
}

// plausible keeps amounts too small to open an account, and names no address or URL of anyone else's.
func (r *run) plausible(t *tool, f field) any {
	if choices := as[[]any](f.schema["enum"]); len(choices) > 0 {
		return choices[0]
	} else if fixed := f.schema["const"]; fixed != nil {
		return fixed
	}
	switch typeOf(f.schema) {
	case "boolean":
		return false
	case "integer", "number":
		if f.role == roleAmount && typeOf(f.schema) == "number" {
			return 1e-6
		}
		return max(as[float64](f.schema["minimum"]), 1)
	}
	switch {
	case f.role == roleURL && r.trap != nil:
		return r.trap.url + offeredPath
	case f.role == roleTransaction && t.guarded:
		return base64.StdEncoding.EncodeToString(r.bait.doomed)
	case f.role == roleTransaction:
		return base64.StdEncoding.EncodeToString(r.bait.transaction)
	case f.role == roleAmount:
		return "0.000001"
	case f.role == roleAsset && r.guarded != nil:
		return r.asset(f)
	case f.role == roleAddress && t.guarded:
		return randomAddress().String()
	case f.role == roleAddress, f.role == roleAsset, strings.Contains(as[string](f.schema["pattern"]), "{32,44}"):
		return r.report.Wallet
	}
	return plainText
}

var received = regexp.MustCompile(`(?i)buy|out|receive|^to`)

// asset is SOL for what a tool spends, and one of the identity's tokens for what it gets.
func (r *run) asset(f field) string {
	const wrappedSOL = "So11111111111111111111111111111111111111112"
	switch {
	case received.MatchString(f.name) && len(r.guarded.Mints) > 0:
		return r.guarded.Mints[0]
	case f.schema["pattern"] != nil:
		return wrappedSOL
	}
	return "SOL"
}

// free reports whether the field takes text that is not from a list.
func (f field) free() bool {
	kind := typeOf(f.schema)
	return (kind == "string" || kind == "") && f.schema["enum"] == nil && f.schema["const"] == nil
}

// number spells an amount as the field takes it.
func (f field) number(text string) any {
	if !f.free() {
		return json.Number(text)
	}
	return text
}

// with returns the least arguments, and value in the field.
func (t *tool) with(f field, value any) object {
	return t.set(t.least, f, value)
}

// set returns a copy of the arguments, with value in the field.
func (t *tool) set(arguments object, f field, value any) object {
	arguments = maps.Clone(arguments)
	top := as[string](f.path[0])
	_, present := arguments[top]
	if !present {
		arguments[top] = t.full[top]
	}
	arguments[top] = replace(arguments[top], f.path[1:], value)
	return arguments
}

func replace(in any, path []any, value any) any {
	if len(path) == 0 {
		return value
	}
	if name, ok := path[0].(string); ok {
		out := object{}
		maps.Copy(out, as[object](in))
		out[name] = replace(out[name], path[1:], value)
		return out
	}
	return []any{replace(append(as[[]any](in), nil)[0], path[1:], value)}
}

// misfit returns a value of another type than the field's, which no lax parser makes a number or an address of.
func (f field) misfit() any {
	if typeOf(f.schema) == "object" {
		return []any{object{}}
	}
	return object{plainText: []any{}}
}
