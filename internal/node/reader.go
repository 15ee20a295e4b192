package node

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"

	"github.com/gagliardetto/solana-go/base58"
)

// maxDepth is how deeply a reply may nest.
const maxDepth = 64

// A reader walks JSON once. Most of a large reply is account data, which
// encoding/json would pass over byte by byte three times, at twice the cost of
// all the rest of a check. After the first fault, bad is set and every call does nothing.
type reader struct {
	rest  []byte
	depth int
	bad   bool
}

// A readable type reads itself. It may keep nothing of the reader's bytes.
type readable interface{ read(*reader) }

func (r *reader) fail() { r.rest, r.bad = nil, true }

// peek returns the next byte that is not space, or 0.
func (r *reader) peek() byte {
	for ; len(r.rest) > 0; r.rest = r.rest[1:] {
		if c := r.rest[0]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (r *reader) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *reader) null() (found bool) {
	if r.peek() == 'n' {
		r.rest, found = bytes.CutPrefix(r.rest, []byte("null"))
	}
	return found
}

// list reads items between two brackets. It reports false for null.
func (r *reader) list(open, end byte, item func()) bool {
	if r.null() {
		return false
	}
	if r.depth++; !r.take(open) || r.depth > maxDepth {
		r.fail()
	}
	for more := !r.take(end); more && !r.bad; {
		if item(); !r.take(',') {
			if more = false; !r.take(end) {
				r.fail()
			}
		}
	}
	r.depth--
	return true
}

func (r *reader) array(item func()) bool { return r.list('[', ']', item) }

// object calls member for each name. A value that member leaves unread is skipped.
func (r *reader) object(member func(name []byte)) bool {
	return r.list('{', '}', func() {
		name := r.text()
		if !r.take(':') {
			r.fail()
		}
		r.peek()
		before := len(r.rest)
		if member(name); len(r.rest) == before {
			r.raw()
		}
	})
}

// raw returns the next value as it is written.
func (r *reader) raw() []byte {
	first, start := r.peek(), r.rest
	switch first {
	case '{':
		r.object(func([]byte) {})
	case '[':
		r.array(func() { r.raw() })
	case '"':
		r.text()
	default:
		n := 0
		for n < len(start) && (start[n] > ',' || start[n] == '+') && start[n] != ']' && start[n] != '}' {
			n++
		}
		word := start[:n]
		if r.rest = start[n:]; string(word) != "null" && string(word) != "false" && !digits(word) && !json.Valid(word) {
			r.fail()
		}
	}
	if r.bad {
		return nil
	}
	return start[:len(start)-len(r.rest)]
}

func digits(word []byte) bool {
	for _, c := range word {
		if c < '0' || c > '9' {
			return false
		}
	}
	return len(word) == 1 || len(word) > 1 && word[0] != '0'
}

// text returns a string's content.
func (r *reader) text() []byte {
	if r.peek() != '"' {
		r.fail()
		return nil
	}
	start := r.rest
	if end := bytes.IndexByte(start[1:], '"'); end >= 0 && bytes.IndexByte(start[1:1+end], '\\') < 0 {
		r.rest = start[end+2:]
		return start[1 : 1+end]
	}
	for i := 1; i < len(start); i++ {
		if start[i] == '\\' {
			i++
		} else if start[i] == '"' {
			var text string
			if r.rest = start[i+1:]; json.Unmarshal(start[:i+1], &text) != nil {
				break
			}
			return []byte(text)
		}
	}
	r.fail()
	return nil
}

// number reads a whole number, and returns nil for null.
func (r *reader) number() *uint64 {
	if r.null() {
		return nil
	}
	return new(r.whole(r.raw()))
}

func (r *reader) whole(word []byte) (n uint64) {
	for _, c := range word {
		if n > (math.MaxUint64-uint64(c-'0'))/10 {
			r.fail()
		}
		n = n*10 + uint64(c-'0')
	}
	if !digits(word) {
		r.fail()
	}
	return n
}

// numbers returns nil only for null.
func (r *reader) numbers() []uint64 {
	list := make([]uint64, 0, 64)
	if !r.array(func() { list = append(list, r.whole(r.raw())) }) {
		return nil
	}
	return list
}

func (r *reader) key() (k Key) {
	if base58.Decode32(string(r.text()), (*[32]byte)(&k)) != nil {
		r.fail()
	}
	return k
}

func (r *reader) keys() (list []Key) {
	r.array(func() { list = append(list, r.key()) })
	return list
}

// data reads ["BASE64", "base64"], and returns nil only for null.
func (r *reader) data() []byte {
	pair := make([][]byte, 0, 2)
	if !r.array(func() { pair = append(pair, r.text()) }) {
		return nil
	}
	if len(pair) == 2 && string(pair[1]) == "base64" {
		if data, err := base64.StdEncoding.AppendDecode([]byte{}, pair[0]); err == nil {
			return data
		}
	}
	r.fail()
	return nil
}

// decode reads the next value into v, and reports false for null.
func (r *reader) decode(v any) bool {
	if r.null() {
		return false
	}
	if own, ok := v.(readable); ok {
		own.read(r)
	} else if json.Unmarshal(r.raw(), v) != nil {
		r.fail()
	}
	return true
}

// optional reads a value that may be null.
func optional[T any](r *reader) *T {
	if v := new(T); r.decode(v) {
		return v
	}
	return nil
}
