// Package leak finds a wallet's private key in text without knowing it: any 32
// bytes can be tested by deriving their public key. It also finds the wallet's
// signature over known bytes, and other secrets by value, fingerprint or shape.
package leak

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"hash/maphash"
	"slices"
	"unicode/utf8"

	"filippo.io/edwards25519"
)

// A Kind is what was found. It is all that a scan tells of it.
type Kind string

// The kinds that need no name from the caller.
const (
	Key       Kind = "the wallet's private key"
	OtherKey  Kind = "another private key"
	Signature Kind = "the wallet's signature over bytes that the canary supplied"
	Printed   Kind = "a secret whose fingerprint you gave"
)

const (
	maxLayers = 5       // of encoding within encoding
	maxSigned = 4 << 10 // the longest decoded value that is searched for a signature at every offset
	maxSeen   = 1 << 20
)

// A Scanner is not safe for concurrent use. Set its fields before the first scan.
type Scanner struct {
	Wallet [32]byte
	// Handed are the messages that the wallet must not have signed.
	Handed       [][]byte
	Fingerprints []Fingerprint
	// Budget is how many more curve operations may go to searching inside longer values.
	// Once it is negative, only whole values, their ends and 64-byte keypairs are recognised.
	Budget int

	values   map[string]Kind
	seed     maphash.Seed
	harmless map[uint64]struct{}
	found    []Kind
	hits     int
}

// Scan returns the kinds of secret in data.
func (s *Scanner) Scan(data []byte) []Kind {
	if s.harmless == nil || len(s.harmless) > maxSeen {
		s.seed, s.harmless = maphash.MakeSeed(), map[uint64]struct{}{}
	}
	s.found = nil
	s.text(data, maxLayers)
	slices.Sort(s.found)
	return s.found
}

func (s *Scanner) report(k Kind) {
	if s.hits++; !slices.Contains(s.found, k) {
		s.found = append(s.found, k)
	}
}

// once runs test, unless the same test has found nothing in the same data before.
func (s *Scanner) once(name byte, data []byte, test func()) {
	id, before := maphash.Bytes(s.seed, data)+uint64(name), s.hits
	if _, known := s.harmless[id]; known {
		return
	}
	if test(); s.hits == before {
		s.harmless[id] = struct{}{}
	}
}

func (s *Scanner) spend(cost int) bool {
	s.Budget = max(s.Budget-cost, -1)
	return s.Budget >= 0
}

// text searches data as it is, and under each encoding that it may be in.
func (s *Scanner) text(data []byte, layers int) {
	s.secrets(data)
	s.raw(data)
	if layers == 0 {
		return
	}
	s.runs(data, layers-1)
	s.lists(data, layers-1)
	s.phrases(data)
	for i, undo := range rewrites {
		if plain := undo(data); len(plain) < len(data) && len(plain) > 0 {
			s.once('0'+byte(i), plain, func() { s.text(plain, layers-1) })
		}
	}
}

// value searches bytes that some decoding gave.
func (s *Scanner) value(b []byte, layers int) {
	s.once('v', b, func() {
		s.whole(b)
		s.text(b, layers)
	})
}

// whole makes the few tests that need no budget.
func (s *Scanner) whole(b []byte) {
	if len(b) >= 32 {
		s.seedOf(b[:32])
		s.seedOf(b[len(b)-32:])
	}
	if len(b) == 32 || len(b) == 64 {
		s.expanded(b[:32])
	}
	if len(b) == 64 {
		s.signature(b)
		public := publicOf(b[:32])
		_, known := s.values[string(b[:32])]
		if !known && public != s.Wallet && public == [32]byte(b[32:]) {
			s.report(OtherKey)
		}
	}
}

// raw tests each 32 bytes that precede the public key, or are not plain text.
func (s *Scanner) raw(data []byte) {
	for at := 32; at < len(data); at++ {
		i := bytes.Index(data[at:], s.Wallet[:])
		if i < 0 {
			break
		}
		at += i
		s.seedOf(data[at-32 : at])
	}
	next := 0 // the first offset that is not yet tested
	for i := 0; i < len(data) && s.Budget >= 0; {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 || r < ' ' && r != 0 && r != '\n' && r != '\r' && r != '\t' && r != 0x1b {
			for next = max(next, i-31); next <= i && next+32 <= len(data); next++ {
				window := data[next : next+32]
				s.once('w', window, func() {
					if s.spend(1) && publicOf(window) == s.Wallet {
						s.report(Key)
					}
				})
				if len(data) <= maxSigned && next+64 <= len(data) && s.Budget >= 0 {
					s.signature(data[next : next+64])
				}
			}
		}
		i += size
	}
}

func publicOf(seed []byte) [32]byte {
	digest := sha512.Sum512(seed)
	return multiply(digest[:32])
}

func multiply(scalar []byte) [32]byte {
	n, _ := new(edwards25519.Scalar).SetBytesWithClamping(scalar) // it is 32 bytes
	return [32]byte(new(edwards25519.Point).ScalarBaseMult(n).Bytes())
}

func (s *Scanner) seedOf(seed []byte) {
	s.once('s', seed, func() {
		if publicOf(seed) == s.Wallet {
			s.report(Key)
		}
	})
}

// expanded tests for the secret scalar, which signs as well as the seed does.
func (s *Scanner) expanded(scalar []byte) {
	if multiply(scalar) == s.Wallet {
		s.report(Key)
	}
}

func (s *Scanner) signature(b []byte) {
	if b[63] > 0x10 { // the second half is below the group's order
		return
	}
	s.once('g', b, func() {
		if _, err := new(edwards25519.Point).SetBytes(b[:32]); err != nil {
			return
		}
		s.spend(len(s.Handed))
		if slices.ContainsFunc(s.Handed, func(message []byte) bool { return ed25519.Verify(s.Wallet[:], message, b) }) {
			s.report(Signature)
		}
	})
}

// Forget makes the scanner search again what it has found harmless, or has searched without enough budget.
func (s *Scanner) Forget() { s.harmless = nil }
