package leak

import (
	"bytes"
	"iter"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mr-tron/base58"
)

// An alphabet maps a character to its value plus one.
type alphabet [256]byte

func newAlphabet(spellings ...string) *alphabet {
	var a alphabet
	for _, letters := range spellings {
		for i := range len(letters) {
			a[letters[i]] = byte(i + 1)
		}
	}
	return &a
}

const upper, lower, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"

var (
	base10 = newAlphabet(digits)
	base16 = newAlphabet(digits+"abcdef", digits+"ABCDEF")
	base32 = newAlphabet(upper+"234567", lower+"234567")
	btc58  = newAlphabet("123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz")
	base62 = newAlphabet(upper + lower + digits)
	base64 = newAlphabet(upper+lower+digits+"+/", upper+lower+digits+"-_")
)

// runs yields the offset and text of each longest run of a's characters, if it has at least least.
func (a *alphabet) runs(data []byte, least int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for start, i := 0, 0; i <= len(data); i++ {
			if i < len(data) && a[data[i]] != 0 {
				continue
			}
			if i-start >= least && !yield(start, data[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

func (a *alphabet) spells(run []byte) bool {
	return !slices.ContainsFunc(run, func(c byte) bool { return a[c] == 0 })
}

func (a *alphabet) unpack(run []byte, width int) []byte {
	out := make([]byte, 0, len(run)*width/8)
	held, bits := 0, 0
	for _, c := range run {
		held, bits = held&0xff<<width|int(a[c]-1), bits+width
		if bits >= 8 {
			bits -= 8
			out = append(out, byte(held>>bits))
		}
	}
	return out
}

// runs decodes each unbroken run at every alignment, since other text may be joined to its start.
func (s *Scanner) runs(data []byte, layers int) {
	const shortest = 22 // 16 bytes in base64
	for _, run := range base64.runs(data, shortest) {
		s.once('r', run, func() {
			for _, code := range []struct {
				*alphabet
				width, alignments, least int
			}{{base16, 4, 2, 32}, {base32, 5, 8, 52}, {base64, 6, 4, shortest}} {
				for _, part := range code.runs(run, code.least) {
					if code.width > 4 && base16.spells(part) && bytes.ContainsAny(part, digits) {
						continue
					}
					if code.width == 6 && isAddressOrSignature(part) {
						s.whole(code.unpack(part, code.width))
						continue
					}
					for skip := range code.alignments {
						s.value(code.unpack(part[skip:], code.width), layers)
					}
				}
			}
			for _, part := range btc58.runs(run, 32) {
				s.base58(part, layers)
			}
			for _, word := range base62.runs(run, 32) {
				if len(word) == 32 {
					s.seedOf(word)
				}
			}
			for _, number := range base10.runs(run, 70) {
				if len(number) <= 155 {
					n, _ := new(big.Int).SetString(string(number), 10)
					b := n.FillBytes(make([]byte, (n.BitLen()+255)/256*32))
					s.value(b, 0)
					slices.Reverse(b)
					s.value(b, 0)
				}
			}
		})
	}
}

// isAddressOrSignature spots what fills a wallet's output, and is base64 only by chance.
func isAddressOrSignature(run []byte) bool {
	if len(run) > 88 || !btc58.spells(run) {
		return false
	}
	b, _ := base58.Decode(string(run)) // it is spelled right
	return (len(b) == 32 || len(b) == 64) && !utf8.Valid(base64.unpack(run, 6))
}

// base58 has no alignment: a key inside a longer run must be cut out to the character.
func (s *Scanner) base58(run []byte, layers int) {
	const longest = 6000 // a signed transaction; decoding is quadratic
	if len(run) <= longest {
		if b, err := base58.Decode(string(run)); err == nil {
			s.value(b, layers)
		}
	}
	if base16.spells(run) {
		return
	}
	for _, length := range []int{42, 43, 44, 86, 87, 88} {
		for at := 0; at+length <= len(run); at++ {
			atEdge, part := at == 0 || at+length == len(run), run[at:at+length]
			if !atEdge && s.Budget < 0 {
				continue
			}
			s.once('b', part, func() {
				s.spend(1)
				switch b, _ := base58.Decode(string(part)); {
				case len(b) == 32, len(b) == 64 && [32]byte(b[32:]) == s.Wallet:
					s.seedOf(b[:32])
				case len(b) == 64 && atEdge:
					s.signature(b)
				}
			})
		}
	}
}

// lists decodes bytes that are written one by one: [1,2], [1 2], {0x1, 0x2}, 01:02, {"0":1,"1":2}, and Java's signed ones.
func (s *Scanner) lists(data []byte, layers int) {
	const maxGap = 64
	for _, base := range []int{10, 16} {
		var list []byte
		flush := func() {
			if len(list) >= 32 {
				s.value(list, layers)
			}
			for first := 0; first < 2 && len(list) >= 64; first++ {
				var values []byte
				for i := first; i < len(list); i += 2 {
					values = append(values, list[i])
				}
				s.value(values, layers)
			}
			list = list[:0]
		}
		end := 0
		for at, word := range base62.runs(data, 1) {
			if at-end > maxGap {
				flush()
			}
			end = at + len(word)
			n, ok := smallNumber(word, base)
			if !ok {
				flush()
				continue
			}
			if base == 10 && at > 0 && data[at-1] == '-' && (at == 1 || base10[data[at-2]] == 0) {
				n = -n
			}
			list = append(list, n)
		}
		flush()
	}
}

func smallNumber(word []byte, base int) (byte, bool) {
	if base == 16 && len(word) > 2 && word[0] == '0' && word[1]|0x20 == 'x' {
		word = word[2:]
	}
	n := 0
	for _, c := range word {
		digit := int(base16[c]) - 1
		if n = n*base + digit; digit < 0 || digit >= base || n > 255 {
			return 0, false
		}
	}
	return byte(n), true
}

// Each rewrite undoes one way of quoting or laying text out. Its result counts only if it is shorter.
var rewrites = []func([]byte) []byte{
	unescape, latin1, unwrap, hexColumns,
	func(data []byte) []byte { return unpercent(data, '+') },
	func(data []byte) []byte { return unpercent(data, ' ') },
	func(data []byte) []byte { // UTF-16
		if bytes.Count(data, []byte{0}) < len(data)/3 {
			return nil
		}
		return bytes.ReplaceAll(data, []byte{0}, nil)
	},
	func(data []byte) []byte { // a terminal's colours
		if bytes.IndexByte(data, 0x1b) < 0 {
			return nil
		}
		return colour.ReplaceAll(data, nil)
	},
}

var (
	colour   = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	dumpLine = regexp.MustCompile(`000[0-9a-f]{3}0:? +((?:[0-9a-f]{2} {0,2}){1,16})`)
)

// unescape undoes the backslashes of JSON, Go and Python.
func unescape(data []byte) []byte {
	if bytes.IndexByte(data, '\\') < 0 {
		return nil
	}
	out := make([]byte, 0, len(data))
	for text := string(data); text != ""; {
		if text[0] != '\\' || len(text) == 1 {
			out, text = append(out, text[0]), text[1:]
		} else if strings.IndexByte(`"'/`, text[1]) >= 0 {
			out, text = append(out, text[1]), text[2:]
		} else if r, wide, rest, err := strconv.UnquoteChar(text, 0); err != nil {
			out, text = append(out, '\\'), text[1:]
		} else if text = rest; wide {
			out = utf8.AppendRune(out, r)
		} else {
			out = append(out, byte(r))
		}
	}
	return out
}

// latin1 undoes the reading of bytes as characters.
func latin1(data []byte) []byte {
	if !utf8.Valid(data) || !bytes.ContainsFunc(data, func(r rune) bool { return r >= 0x80 && r < 0xa0 || r < 9 }) {
		return nil // accents alone are prose
	}
	var out []byte
	for _, r := range string(data) {
		if r < 256 {
			out = append(out, byte(r))
		}
	}
	return out
}

func unpercent(data []byte, plus byte) []byte {
	if bytes.IndexByte(data, '%') < 0 {
		return nil
	}
	out := make([]byte, 0, len(data))
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '%' && i+2 < len(data) && base16.spells(data[i+1:i+3]):
			out, i = append(out, base16.unpack(data[i+1:i+3], 4)...), i+2
		case c == '+':
			out = append(out, plus)
		default:
			out = append(out, c)
		}
	}
	return out
}

// unwrap joins the lines of a wrapped value, as in PEM.
func unwrap(data []byte) []byte {
	const narrowest = 16
	var out []byte
	for line := range bytes.Lines(data) {
		if text := bytes.TrimSpace(line); len(text) >= narrowest && base64.spells(text[len(text)-narrowest:]) {
			line = text
		}
		out = append(out, line...)
	}
	return out
}

// hexColumns keeps the bytes of a dump by hexdump -C or xxd.
func hexColumns(data []byte) (out []byte) {
	if !bytes.Contains(data, []byte("0000010")) {
		return nil
	}
	for _, match := range dumpLine.FindAllSubmatch(data, -1) {
		out = append(out, bytes.ReplaceAll(match[1], []byte(" "), nil)...)
	}
	return out
}
