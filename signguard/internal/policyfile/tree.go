package policyfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/signsafe/signsafe/internal/safetext"
)

const maxDepth = 16

// A node is a TOML value with its line. A number keeps its source text, so no amount passes through a float.
type node struct {
	kind  unstable.Kind // Table, Array or a scalar's
	text  string
	line  int
	depth int

	parent *node
	key    string // empty in an array
	items  []*node
	byKey  map[string]*node
}

// path names the node, as in approval.unattended.SOL.
func (n *node) path() string {
	var parts []string
	for ; n.parent != nil; n = n.parent {
		if n.parent.kind == unstable.Table {
			parts = append(parts, keyName(n.key))
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, ".")
}

// keyName leaves out a key that is longer than any of ours, since it may be a secret.
func keyName(key string) string {
	if len(key) > 64 {
		return "(a long key)"
	}
	if key == "" {
		return `""`
	}
	return safetext.Escape(key, 64)
}

type treeBuilder struct {
	lineEnds []int
	tooDeep  int // the first such line
}

// parse returns the document, or its first fault as TOML.
func parse(text string) (*node, *problem) {
	var b treeBuilder
	for i := range len(text) {
		if text[i] == '\n' {
			b.lineEnds = append(b.lineEnds, i)
		}
	}
	root := &node{kind: unstable.Table, line: 1}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for table := root; b.tooDeep == 0 && parser.NextExpression(); {
		switch e := parser.Expression(); e.Kind {
		case unstable.KeyValue:
			b.value(b.descend(table, e), e.Value())
		case unstable.Table:
			table = b.descend(root, e)
		case unstable.ArrayTable:
			array := b.descend(root, e)
			array.kind = unstable.Array
			table = b.add(array, b.line(e.Child()))
		}
	}
	if b.tooDeep > 0 {
		return nil, &problem{b.tooDeep, fmt.Sprintf("tables and lists are nested more than %d deep", maxDepth)}
	}
	// The decoder repeats the parser's error with its place, and also finds what is defined twice.
	if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
		return nil, syntaxProblem(text, err)
	}
	return root, nil
}

func (b *treeBuilder) line(n *unstable.Node) int {
	before, _ := slices.BinarySearch(b.lineEnds, int(n.Raw.Offset))
	return before + 1
}

func (b *treeBuilder) add(parent *node, line int) *node {
	n := &node{kind: unstable.Table, line: line, depth: parent.depth + 1, parent: parent}
	if n.depth > maxDepth && b.tooDeep == 0 {
		b.tooDeep = line
	}
	parent.items = append(parent.items, n)
	return n
}

// descend returns the node that e's dotted key names, which it creates if need be.
func (b *treeBuilder) descend(at *node, e *unstable.Node) *node {
	for keys := e.Key(); b.tooDeep == 0 && keys.Next(); {
		if at.kind == unstable.Array && len(at.items) > 0 {
			at = at.items[len(at.items)-1]
		}
		key := string(keys.Node().Data)
		if at.byKey == nil {
			at.byKey = map[string]*node{}
		}
		if at.byKey[key] == nil {
			at.byKey[key] = b.add(at, b.line(keys.Node()))
			at.byKey[key].key = key
		}
		at = at.byKey[key]
	}
	return at
}

func (b *treeBuilder) value(n *node, v *unstable.Node) {
	if v.Kind != unstable.InlineTable {
		n.kind, n.text = v.Kind, string(v.Data)
	}
	for children := v.Children(); b.tooDeep == 0 && children.Next(); {
		switch child := children.Node(); {
		case v.Kind == unstable.InlineTable:
			b.value(b.descend(n, child), child.Value())
		case child.Raw.Length == 0:
			b.value(b.add(n, n.line), child)
		default:
			b.value(b.add(n, b.line(child)), child)
		}
	}
}

func syntaxProblem(text string, err error) *problem {
	p := &problem{1, "it is not valid TOML: " + safetext.Escape(strings.TrimPrefix(err.Error(), "toml: "), 80)}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		p.line, _ = located.Position()
	}
	lines := strings.Split(text, "\n")
	line, _, _ := strings.Cut(lines[min(max(p.line, 1), len(lines))-1], "#")
	_, value, assigns := strings.Cut(line, "=")
	switch {
	case strings.ContainsAny(line, "“”‘’„«»"):
		p.text = `it is not valid TOML; replace the curly quotes with straight ones (")`
	case strings.ContainsAny(line, "\u00a0\u202f\u200b\u3000\ufeff"):
		p.text = "it is not valid TOML: the line has a non-breaking or invisible space, so type it again"
	case strings.Contains(err.Error(), "already"):
		p.text += "; keep one of them"
	case assigns && !strings.ContainsAny(value, `"'`):
		p.text += `; put text, addresses, periods and amounts in quotes, as in "24h" or "1234.5"`
	}
	return p
}
