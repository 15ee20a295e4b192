// Package amount does exact arithmetic on base units, and converts them from
// and to decimal text.
package amount

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A Sum is a signed 128-bit total. Adding up 64-bit amounts can't overflow it.
type Sum struct {
	hi int64
	lo uint64
}

// Of returns n as a Sum.
func Of(n uint64) Sum { return Sum{lo: n} }

// Plus returns s + t.
func (s Sum) Plus(t Sum) Sum {
	lo, carry := bits.Add64(s.lo, t.lo, 0)
	return Sum{s.hi + t.hi + int64(carry), lo}
}

// Neg returns -s.
func (s Sum) Neg() Sum { return Sum{^s.hi, ^s.lo}.Add(1) }

// Add returns s + n.
func (s Sum) Add(n uint64) Sum { return s.Plus(Of(n)) }

// Sub returns s - n.
func (s Sum) Sub(n uint64) Sum { return s.Plus(Of(n).Neg()) }

// Positive reports whether s > 0.
func (s Sum) Positive() bool { return s.hi > 0 || s.hi == 0 && s.lo > 0 }

// Exceeds reports whether s > n.
func (s Sum) Exceeds(n uint64) bool { return s.Sub(n).Positive() }

// Fits reports whether Gain and Loss are exact.
func (s Sum) Fits() bool { return !s.Exceeds(math.MaxUint64) && !s.Neg().Exceeds(math.MaxUint64) }

// Gain returns s clamped to the range of a uint64.
func (s Sum) Gain() uint64 {
	switch {
	case s.hi < 0:
		return 0
	case s.hi > 0:
		return math.MaxUint64
	}
	return s.lo
}

// Loss returns -s clamped to the range of a uint64.
func (s Sum) Loss() uint64 { return s.Neg().Gain() }

// Bytes returns s in two's complement, the lowest of its 16 bytes first.
func (s Sum) Bytes() []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, s.lo), uint64(s.hi))
}

// Add returns a + b, or the largest uint64 if that is less.
func Add(a, b uint64) uint64 { return Of(a).Add(b).Gain() }

// Sub returns a - b, or zero if that is more.
func Sub(a, b uint64) uint64 { return a - min(a, b) }

// Share returns total × part / whole, rounded down and at most the largest uint64.
// A share of a whole of zero is zero.
func Share(total, part, whole uint64) uint64 {
	q, _ := divide(total, part, whole)
	return q
}

// ShareUp is Share rounded up.
func ShareUp(total, part, whole uint64) uint64 {
	q, rem := divide(total, part, whole)
	return Add(q, min(rem, 1))
}

func divide(a, b, by uint64) (q, rem uint64) {
	hi, lo := bits.Mul64(a, b)
	switch {
	case by == 0:
		return 0, 0
	case hi >= by:
		return math.MaxUint64, 0
	}
	return bits.Div64(hi, lo, by)
}
