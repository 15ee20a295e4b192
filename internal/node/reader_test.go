package node

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzReader holds the reader to encoding/json. It is laxer in one way: it lets
// control characters pass inside a string, where they can't change the structure.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e+3,true,false,null,{}],"b\n":"c\"\\"}`, ` [ [ ] , "\u00e9\/" ] `, `18446744073709551615`, `18446744073709551616`,
		`01`, `[1,]`, `{"a"}`, `{"a":}`, `nullx`, `"\x"`, `1"a"`, strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		whole := func(r *reader) bool { return r.peek() == 0 && len(r.rest) == 0 && !r.bad }
		r := &reader{rest: data}
		r.raw()
		tame := !bytes.ContainsFunc(data, func(c rune) bool { return c < ' ' })
		shallow := bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth
		if ours, valid := whole(r), json.Valid(data); ours && !valid && tame || valid && !ours && shallow {
			t.Fatalf("%q: ours %v, encoding/json %v", data, ours, valid)
		}

		r = &reader{rest: data}
		want, err := strconv.ParseUint(strings.TrimSpace(string(data)), 10, 64)
		if got := r.number(); whole(r) && got != nil && (err != nil || *got != want) {
			t.Fatalf("%q was read as %d", data, *got)
		}
		var text string
		r = &reader{rest: data}
		if got := r.text(); whole(r) && tame && utf8.Valid(data) && (json.Unmarshal(data, &text) != nil || string(got) != text) {
			t.Fatalf("%q was read as %q", data, got)
		}
	})
}

func TestRepliesPastALimit(t *testing.T) {
	many := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	for limit, reply := range map[int]func(n int) string{
		maxDepth - 1: func(n int) string { return `{"x":` + strings.Repeat("[", n) + strings.Repeat("]", n) + "}" },
		maxAccounts:  func(n int) string { return `{"accounts":` + many("null", n) + "}" },
		maxInner:     func(n int) string { return `{"innerInstructions":[{"instructions":` + many("{}", n) + "}]}" },
	} {
		for _, n := range []int{limit, limit + 1} {
			r := &reader{rest: []byte(reply(n))}
			if new(Simulation).read(r); r.bad != (n > limit) {
				t.Errorf("with %d where the limit is %d: bad is %v", n, limit, r.bad)
			}
		}
	}
}
