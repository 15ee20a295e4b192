package leak

import (
	"bytes"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha512"
	"encoding/binary"
)

var letters = newAlphabet(lower)

// phrases tests each 12 or 24 words that could be a BIP-39 recovery phrase with no passphrase.
func (s *Scanner) phrases(data []byte) {
	const cost, maxGap = 100, 3 // the gap of a JSON list
	var words [][]byte
	end := 0
	for at, word := range letters.runs(data, 1) {
		fits := len(word) >= 3 && len(word) <= 8
		if gap := data[end:at]; !fits || len(gap) > maxGap || len(bytes.Trim(gap, ` ,"'`)) > 0 {
			words = words[:0]
		}
		if end = at + len(word); fits {
			words = append(words[max(0, len(words)-23):], word)
		}
		for _, n := range []int{12, 24} {
			if len(words) >= n && s.Budget >= 0 {
				phrase := bytes.Join(words[len(words)-n:], []byte(" "))
				s.once('p', phrase, func() { s.spend(cost); s.phrase(phrase) })
			}
		}
	}
}

// phrase tests the key that solana-keygen derives, and those along the wallets' path m/44'/501'/0'/0'.
func (s *Scanner) phrase(phrase []byte) {
	seed, _ := pbkdf2.Key(sha512.New, string(phrase), []byte("mnemonic"), 2048, 64) // the length is valid
	s.seedOf(seed[:32])
	derive := func(key, data []byte) []byte {
		mac := hmac.New(sha512.New, key)
		mac.Write(data)
		return mac.Sum(nil)
	}
	node := derive([]byte("ed25519 seed"), seed)
	for _, index := range []uint32{44, 501, 0, 0} {
		node = derive(node[32:], binary.BigEndian.AppendUint32(append([]byte{0}, node[:32]...), 1<<31|index))
		s.seedOf(node[:32])
	}
}
