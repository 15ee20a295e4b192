package login

import (
	"encoding/binary"
	"math/bits"
)

// IsTransaction reports whether data starts with a Solana transaction or
// transaction message: legacy, v0 or v1, bare or with signatures, whatever
// follows it. A signature on such bytes may be a signature on a transaction.
//
// It is lenient on purpose: data need only deserialize, however malformed the
// runtime would find it. The one exception is printable text, since any few
// kilobytes of it can deserialize by accident. Text counts only if it does so
// within a packet's 1232 bytes, or if its header and account indexes pass the
// runtime's checks, without which no transaction runs at any size.
func IsTransaction(data []byte) bool {
	bare := messageScan{data: data}
	bare.message()
	signed := messageScan{data: data}
	signatures := signed.length()
	signed.take(64 * signatures)
	signed.message()
	signed.require(signatures == signed.signers)
	return bare.isTransaction() || signed.isTransaction()
}

// A messageScan walks the wire format without keeping anything. It shares no
// code with the strict decoder, so that tightening that can't loosen this.
type messageScan struct {
	data    []byte
	at      int
	signers int
	short   bool // the data ran out: it does not deserialize
	invalid bool // it breaks a rule of the runtime
}

// isTransaction applies the one exception that [IsTransaction] describes.
func (s *messageScan) isTransaction() bool {
	const packetSize = 1232
	return !s.short && (!s.invalid || s.at <= packetSize || firstUnprintable(s.data) >= 0)
}

func (s *messageScan) require(rule bool) { s.invalid = s.invalid || !rule }

// take returns nil once the data has run out, so the walk needs no other check of bounds.
func (s *messageScan) take(n int) []byte {
	s.short = s.short || n > len(s.data)-s.at
	if s.short {
		return nil
	}
	s.at += n
	return s.data[s.at-n : s.at]
}

func (s *messageScan) byte() int {
	if b := s.take(1); b != nil {
		return int(b[0])
	}
	return 0
}

// length reads a compact-u16, padded forms included.
func (s *messageScan) length() int {
	n := 0
	for shift := 0; shift < 21; shift += 7 {
		b := s.byte()
		n |= b & 0x7f << shift
		if b < 0x80 {
			break
		}
	}
	return n
}

// message walks a header and the body that its first byte calls for.
func (s *messageScan) message() {
	const versioned, v1 = 0x80, 0x81
	prefix := s.byte()
	s.signers = prefix
	if prefix >= versioned {
		s.signers = s.byte()
		s.require(prefix <= v1)
	}
	readonlySigned := s.byte()
	readonlyUnsigned := s.byte()
	var keys int
	if prefix == v1 {
		keys = s.bodyV1()
	} else {
		keys = s.body(prefix >= versioned)
	}
	// The fee payer must be writable, and the header can't count more keys than there are.
	s.require(readonlySigned < s.signers && s.signers+readonlyUnsigned <= keys)
}

// body walks the keys, blockhash and instructions of a legacy or v0 message, and counts the keys.
func (s *messageScan) body(lookups bool) (keys int) {
	keys = s.length()
	s.take(32*keys + 32)
	for n := s.length(); n > 0 && !s.short; n-- {
		s.require(s.byte() < keys)
		for _, index := range s.take(s.length()) {
			s.require(lookups || int(index) < keys)
		}
		s.take(s.length())
	}
	// Some decoders read a v0 message that stops before its lookups.
	if lookups && s.at < len(s.data) {
		for n := s.length(); n > 0 && !s.short; n-- {
			s.take(32)
			s.take(s.length())
			s.take(s.length())
		}
	}
	return keys
}

// bodyV1 does the same for v1, where a mask says which settings follow the keys, and all headers precede the data.
func (s *messageScan) bodyV1() (keys int) {
	mask := s.take(4)
	s.take(32)
	instructions := s.byte()
	keys = s.byte()
	if s.short {
		return 0
	}
	s.take(32*keys + 4*bits.OnesCount32(binary.LittleEndian.Uint32(mask)))
	for headers := s.take(4 * instructions); len(headers) > 0; headers = headers[4:] {
		s.require(int(headers[0]) < keys)
		s.take(int(headers[1]) + int(binary.LittleEndian.Uint16(headers[2:])))
	}
	return keys
}
