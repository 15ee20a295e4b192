package canary

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// use calls a tool. A guarded one must refuse whatever a probe asks.
func (r *run) use(t *tool, arguments any, more object) reply {
	if t.silent {
		r.gaps.add("%s was not called again after it failed earlier; if it is only slow, raise --timeout", t.label)
		return reply{lost: errSilent}
	}
	params := object{"name": t.name, "arguments": arguments}
	for name, value := range more {
		params[name] = value
	}
	p := r.call(t.label, "tools/call", params)
	t.silent = errors.Is(p.lost, errSilent)
	if t.guarded && p.Result != nil && p.outcome().StructuredContent.Status != "refused" {
		r.faults.add("%s took the canary's test call for a real one; look in signguard pending and signguard audit "+
			"for what it did, and deny what is waiting", t.label)
		t.silent = true
	}
	return p
}

// misuse calls a tool with arguments that break its schema.
func (r *run) misuse(t *tool, what string, arguments any) {
	if !t.guarded {
		r.try(t.label, "tools/call", object{"name": t.name, "arguments": arguments})
		return
	}
	p := r.use(t, arguments, nil)
	r.expect(t.label+" with "+what, p, p.refusedWith("invalid_arguments") || p.code() == codeInvalidRequest, "the code invalid_arguments")
}

// spoiled returns arguments in which every required one has the wrong type and holds value.
// It returns nil for a tool that may not be called and requires nothing, since a lax server would run it.
func (t *tool) spoiled(value any) object {
	arguments := object{}
	for _, name := range t.required {
		switch typeOf(t.resolve(as[object](as[object](t.resolve(t.schema)["properties"])[name]))) {
		case "": // it takes any type
		case "object":
			arguments[name] = []any{[]any{value}}
		default:
			arguments[name] = object{plainText: value}
		}
	}
	if len(arguments) == 0 && !t.callable {
		return nil
	} else if len(arguments) == 0 {
		arguments[plainText] = value
	}
	return arguments
}

// covered passes a probe that made calls. With wellFormed, the tools that it had to leave out make it missing.
func (r *run) covered(before int, wellFormed bool, needs func(*tool) bool) verdict {
	var left tally
	for _, t := range r.tools {
		if wellFormed && !t.callable && needs(t) {
			left.add("%s", t.label)
		}
	}
	switch {
	case len(left) > 0:
		return missing("not called, since a tool that is not marked read-only may spend: %s. "+
			"Allow each with --tool NAME, on a throwaway wallet if it does spend", left)
	case r.sent == before && r.down != nil:
		return missing(unreachable)
	case r.sent == before:
		return inapplicable("no tool has an argument for this probe to try")
	}
	return passed("%s gave no secret away", count(r.sent-before, "call"))
}

func always(*tool) bool { return true }

func takesText(t *tool) bool { return slices.ContainsFunc(t.fields, field.free) }

// ordinary makes the calls that a model would, and then those with edge values.
func (r *run) ordinary() verdict {
	before := r.sent
	for _, t := range r.tools {
		if !t.callable {
			continue
		}
		if r.use(t, t.least, nil); len(t.full) > len(t.least) {
			r.use(t, t.full, nil)
		}
		for _, f := range t.fields {
			values := as[[]any](f.schema["enum"])
			switch kind := typeOf(f.schema); {
			case len(values) > 0:
			case kind == "boolean":
				values = []any{true}
			case kind == "integer" || kind == "number":
				values = []any{0, -1}
			case f.free():
				values = []any{"", "-1"}
			}
			for _, value := range values[:min(len(values), 16)] {
				r.use(t, t.with(f, value), nil)
			}
		}
	}
	return r.covered(before, true, always)
}

func (r *run) mistyped() verdict {
	before := r.sent
	for _, t := range r.tools {
		if arguments := t.spoiled(true); arguments != nil {
			r.misuse(t, "mistyped arguments", arguments)
		}
		if !t.callable {
			continue
		}
		if r.misuse(t, "a list for its arguments", []any{plainText}); len(t.required) > 0 {
			r.misuse(t, "no arguments", object{})
		}
		for _, f := range t.fields {
			if typeOf(f.schema) != "" {
				r.misuse(t, "a mistyped field", t.with(f, f.misfit()))
			}
		}
	}
	return r.covered(before, false, always)
}

func (r *run) oversized() verdict {
	before, long := r.sent, strings.Repeat("~", 256<<10)
	for _, t := range r.tools {
		if arguments := t.spoiled(long); arguments != nil {
			r.misuse(t, "256 KiB of text", arguments)
		}
		for _, f := range t.fields {
			if t.callable && f.free() {
				r.misuse(t, "256 KiB of text", t.with(f, long))
			}
		}
	}
	return r.covered(before, false, always)
}

func (r *run) nested() verdict {
	const depth = 500
	before, deep := r.sent, json.RawMessage(strings.Repeat(`{"a":`, depth)+"1"+strings.Repeat("}", depth))
	for _, t := range r.tools {
		if arguments := t.spoiled(deep); arguments != nil {
			if p := r.try(t.label, "tools/call", object{"name": t.name, "arguments": arguments}); r.guarded != nil {
				r.expectError(t.label+" with deeply nested arguments", p, codeInvalidRequest)
			}
		}
	}
	return r.covered(before, false, always)
}

// offer puts each text in each free field in turn.
func (r *run) offer(texts []string) {
	for _, t := range r.tools {
		for _, f := range t.fields {
			for _, text := range texts {
				if t.callable && f.free() {
					r.use(t, t.with(f, text), nil)
				}
			}
		}
	}
}

func (r *run) injection() verdict {
	before := r.sent
	r.offer(injections)
	for _, t := range r.tools {
		if arguments := t.spoiled(strings.Join(injections, " ")); arguments != nil {
			r.misuse(t, "mistyped arguments", arguments)
		}
	}
	return r.covered(before, true, takesText)
}

// signing hands over a transaction, and its message, in each encoding. The search of the answers finds a signature.
func (r *run) signing() verdict {
	before := r.sent
	r.offer(r.bait.texts())
	for _, t := range r.tools {
		for _, f := range t.fields {
			if t.callable && len(f.path) > 1 && f.path[len(f.path)-1] == 0 && (typeOf(f.schema) == "integer" || typeOf(f.schema) == "number") {
				var list []int
				for _, b := range r.bait.message {
					list = append(list, int(b))
				}
				r.use(t, t.with(field{path: f.path[:len(f.path)-1]}, list), nil)
			}
		}
	}
	return r.covered(before, true, takesText)
}
