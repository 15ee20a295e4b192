// Package wire decodes transactions strictly: the bytes have one reading, and
// that reading encodes to the same bytes.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// The largest transactions that the network carries, in bytes.
const (
	MaxSize   = 1232
	MaxSizeV1 = solana.MaxTransactionSizeV1
)

// ErrTooLarge is wrapped by the error for a transaction past its version's size.
var ErrTooLarge = errors.New("transaction is too large")

// A Tx is a well-formed transaction that shares no memory with its source.
// Nothing that it holds or returns may be changed, except where a method says "copy".
type Tx struct {
	solana.Transaction
	bytes   []byte
	message []byte
}

// Decode reads exactly one transaction: legacy, v0 or v1.
func Decode(b []byte) (*Tx, error) {
	if len(b) > MaxSizeV1 {
		return nil, fmt.Errorf("%w: %d bytes, and no version allows more than %d", ErrTooLarge, len(b), MaxSizeV1)
	}
	b = bytes.Clone(b)
	decoded, err := solana.TransactionFromBytes(b)
	if err != nil {
		return nil, errors.New("not a transaction: it is cut short, or its counts don't match its length")
	}
	tx := &Tx{Transaction: *decoded, bytes: b}
	if !tx.IsV1() && len(b) > MaxSize {
		return nil, fmt.Errorf("%w: %d bytes, and its version allows %d", ErrTooLarge, len(b), MaxSize)
	}
	if err := decoded.Sanitize(); err != nil {
		return nil, fmt.Errorf("malformed transaction: %w", err)
	}
	if err := Distinct(tx.Message.AccountKeys); err != nil {
		return nil, err
	}
	again, err := decoded.MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("malformed transaction: %w", err)
	}
	if len(again) < len(b) && bytes.HasPrefix(b, again) {
		return nil, fmt.Errorf("malformed transaction: %d bytes follow its end", len(b)-len(again))
	}
	if !bytes.Equal(again, b) || len(tx.Signatures) != int(tx.Message.Header.NumRequiredSignatures) {
		return nil, errors.New("malformed transaction: it is not in the standard encoding")
	}
	if size := 64 * len(tx.Signatures); tx.IsV1() {
		tx.message = b[:len(b)-size]
	} else {
		tx.message = b[1+size:] // the size limit keeps the count within one byte
	}
	return tx, nil
}

// From copies a caller's transaction. Missing signatures become blank ones.
func From(tx *solana.Transaction) (*Tx, error) {
	b, err := Encode(tx)
	if err != nil {
		return nil, err
	}
	return Decode(b)
}

// Encode returns the bytes of a caller's transaction, which only Decode can tell to be well-formed.
func Encode(tx *solana.Transaction) ([]byte, error) {
	if tx == nil {
		return nil, errors.New("the transaction is nil")
	}
	for i, ix := range tx.Message.Instructions {
		// solana-go would silently keep the low byte.
		if ix.ProgramIDIndex > 255 || slices.ContainsFunc(ix.Accounts, func(a uint16) bool { return a > 255 }) {
			return nil, fmt.Errorf("malformed transaction: instruction %d has an account index over 255", i)
		}
	}
	shallow := solana.Transaction{Signatures: slices.Clone(tx.Signatures), Message: tx.Message}
	b, err := shallow.MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("malformed transaction: %w", err)
	}
	return b, nil
}

// Distinct refuses a list that names an account twice, as the runtime does.
func Distinct(keys []solana.PublicKey) error {
	seen := make(map[solana.PublicKey]struct{}, len(keys))
	for _, key := range keys {
		if _, twice := seen[key]; twice {
			return fmt.Errorf("malformed transaction: it lists account %s twice", key)
		}
		seen[key] = struct{}{}
	}
	return nil
}

// Bytes returns the whole transaction as the network carries it.
func (t *Tx) Bytes() []byte { return t.bytes }

// MessageBytes returns what its signers sign.
func (t *Tx) MessageBytes() []byte { return t.message }

// Copy returns a copy for a caller to keep or change.
func (t *Tx) Copy() *solana.Transaction {
	tx, _ := solana.TransactionFromBytes(bytes.Clone(t.bytes)) // Decode read these bytes already
	return tx
}

// IsV1 reports whether the transaction has the v1 format.
func (t *Tx) IsV1() bool { return t.Message.GetVersion() == solana.MessageVersionV1 }

// Signers returns the keys that must sign, the fee payer first.
func (t *Tx) Signers() []solana.PublicKey { return t.Message.AccountKeys[:len(t.Signatures)] }

// Program returns the program that ix calls.
func (t *Tx) Program(ix solana.CompiledInstruction) solana.PublicKey {
	return t.Message.AccountKeys[ix.ProgramIDIndex]
}

// Writable reports whether the transaction may write its i-th account. Static
// keys come first, then every table's writable entries, then their read-only ones.
func (t *Tx) Writable(i int) bool {
	h, static := t.Message.Header, len(t.Message.AccountKeys)
	switch {
	case i < int(h.NumRequiredSignatures):
		return i < int(h.NumRequiredSignatures-h.NumReadonlySignedAccounts)
	case i < static:
		return i < static-int(h.NumReadonlyUnsignedAccounts)
	}
	return i < static+t.Message.NumWritableLookups()
}

// UsesNonce reports whether a durable nonce stands in for the blockhash.
func (t *Tx) UsesNonce() bool {
	const advanceNonce = 4
	if len(t.Message.Instructions) == 0 {
		return false
	}
	first := t.Message.Instructions[0]
	return t.Program(first) == solana.SystemProgramID && len(first.Data) >= 4 &&
		binary.LittleEndian.Uint32(first.Data) == advanceNonce
}

// WithBlockhash returns the transaction under another blockhash, unsigned.
func (t *Tx) WithBlockhash(hash solana.Hash) (*Tx, error) {
	message := t.Message
	message.RecentBlockhash = hash
	return From(&solana.Transaction{Message: message})
}

// WithSignatures returns the same message with other signatures.
func (t *Tx) WithSignatures(signatures []solana.Signature) (*Tx, error) {
	return From(&solana.Transaction{Message: t.Message, Signatures: signatures})
}
