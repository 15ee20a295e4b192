package realtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A tree is decoded JSON: an object, a []any, a json.Number, a string, a bool or nil.
type object = map[string]any

// decode is json.Unmarshal that keeps every digit of a number.
func decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func toTree(value any) (any, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var tree any
	err = decode(text, &tree)
	return tree, err
}

// walk visits a tree's values from the top, and enters those for which visit returns true.
func walk(tree any, visit func(any) bool) {
	if !visit(tree) {
		return
	}
	switch tree := tree.(type) {
	case object:
		for _, child := range tree {
			walk(child, visit)
		}
	case []any:
		for _, child := range tree {
			walk(child, visit)
		}
	}
}

// at follows names and indexes into a tree. It returns nil if they lead nowhere.
func at(tree any, path ...any) any {
	for _, step := range path {
		members, _ := tree.(object)
		items, _ := tree.([]any)
		switch step := step.(type) {
		case string:
			tree = members[step]
		case int:
			if step >= len(items) {
				return nil
			}
			tree = items[step]
		}
	}
	return tree
}

// mapChildren returns a copy of an object or array with change applied to each member.
func mapChildren(tree any, change func(any) any) any {
	switch tree := tree.(type) {
	case object:
		changed := object{}
		for name, child := range tree {
			changed[name] = change(child)
		}
		return changed
	case []any:
		changed := []any{}
		for _, child := range tree {
			changed = append(changed, change(child))
		}
		return changed
	}
	return tree
}

const (
	referencePrefix = "#"
	// leastShared is the size of the shortest JSON that is stored only once. An address is shorter, and stays in view.
	leastShared = 56
)

// reference names a value by its content, so that the name survives a remake. It is empty for a short value.
func reference(tree any) string {
	text := must(json.Marshal(tree))
	if len(text) < leastShared {
		return ""
	}
	return fmt.Sprintf("%s%.4x", referencePrefix, sha256.Sum256(text))
}

// share replaces each long value that occurs more than once with a reference, and returns those values by reference.
// Replies repeat most of their accounts, calls and logs, so this makes a recording several times smaller.
func share(tree any) (any, object) {
	count := map[string]int{}
	walk(tree, func(value any) bool {
		name := reference(value)
		count[name]++
		return name != "" && count[name] == 1
	})
	shared := object{}
	var replace func(any) any
	replace = func(value any) any {
		name := reference(value)
		if name == "" || count[name] == 1 {
			return mapChildren(value, replace)
		}
		if shared[name] == nil {
			shared[name] = mapChildren(value, replace)
		}
		return name
	}
	return replace(tree), shared
}

// expand undoes share.
func expand(tree any, shared object) any {
	name, _ := tree.(string)
	if strings.HasPrefix(name, referencePrefix) && shared[name] != nil {
		tree = shared[name]
	}
	return mapChildren(tree, func(child any) any { return expand(child, shared) })
}

// format writes a tree as JSON, with a line for each member down to the given depth.
func format(tree any, depth int, indent string) string {
	var lines []string
	inner := indent + " "
	members, _ := tree.(object)
	items, _ := tree.([]any)
	switch {
	case depth > 0 && len(members) > 0:
		for _, name := range slices.Sorted(maps.Keys(members)) {
			lines = append(lines, inner+format(name, 0, "")+": "+format(members[name], depth-1, inner))
		}
		return "{\n" + strings.Join(lines, ",\n") + "\n" + indent + "}"
	case depth > 0 && len(items) > 0:
		for _, item := range items {
			lines = append(lines, inner+format(item, depth-1, inner))
		}
		return "[\n" + strings.Join(lines, ",\n") + "\n" + indent + "]"
	}
	return string(must(json.Marshal(tree)))
}
