package transfer

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// This file reads a hook's ExtraAccountMetaList, in the format of the crate spl-tlv-account-resolution.
// The list is an untrusted party's data.

// executeTag starts the data of a hook's call, and names the record that lists its accounts.
var executeTag = func() []byte {
	sum := sha256.Sum256([]byte("spl-transfer-hook-interface:execute"))
	return sum[:8]
}()

// maxEntries bounds the work and the requests that a list can cause. A transaction has room for fewer new accounts.
const maxEntries = 32

const (
	errBadList = Unpayable("the token's transfer hook has a list of accounts that can't be read or followed; " +
		"only the token's issuer can mend it")
	errLongList = Unpayable("the token's transfer hook needs more accounts than fit in one transaction")
)

// An entry says how to find one account. Its wish for a signature is never read.
type entry struct {
	Kind     uint8
	Config   [32]byte
	_        bool
	Writable bool
}

// The kinds of entry.
const (
	kindFixed            = 0
	kindDerived          = 1   // from seeds, under the hook
	kindStored           = 2   // in the call's data or an account's
	kindDerivedElsewhere = 128 // plus the index of the program that it is derived under
)

// The kinds of seed.
const (
	seedEnd = iota
	seedLiteral
	seedCallData
	seedAccountKey
	seedAccountData
)

// The places of a stored address.
const (
	storedInCall    = 1
	storedInAccount = 2
)

// parseList finds the entries among an account's records, each of which has a tag, a length and a value.
func parseList(data []byte) ([]entry, error) {
	const tagSize, headerSize, countSize = 8, 12, 4
	le := binary.LittleEndian
	for len(data) >= headerSize {
		tag, rest := data[:tagSize], data[headerSize:]
		size := min(uint64(le.Uint32(data[tagSize:])), uint64(len(rest))) // only a prefix may have been read
		value := rest[:size]
		data = rest[size:]
		if !bytes.Equal(tag, executeTag) || len(value) < countSize {
			continue
		}
		count := le.Uint32(value)
		if count > maxEntries {
			return nil, errLongList
		}
		entries := make([]entry, count)
		if _, err := binary.Decode(value[countSize:], le, entries); err != nil {
			return nil, errBadList
		}
		return entries, nil
	}
	return nil, errBadList
}

// A call is the instruction that Token-2022 gives a hook. An entry can refer to its data, and to earlier accounts.
type call struct {
	program  solana.PublicKey
	data     []byte
	accounts solana.AccountMetaSlice
	read     func(solana.PublicKey) ([]byte, error)
}

// resolve returns the entries' accounts. None is a signer, and one that the call has as read-only stays so.
func (c call) resolve(entries []entry) (solana.AccountMetaSlice, error) {
	given := len(c.accounts)
	for _, e := range entries {
		address, err := c.address(e)
		if err != nil {
			return nil, err
		}
		isReadOnly := func(m *solana.AccountMeta) bool { return m.PublicKey == address && !m.IsWritable }
		isWritable := func(m *solana.AccountMeta) bool { return m.PublicKey == address && m.IsWritable }
		staysReadOnly := slices.ContainsFunc(c.accounts, isReadOnly) && !slices.ContainsFunc(c.accounts, isWritable)
		meta := &solana.AccountMeta{PublicKey: address, IsWritable: e.Writable && !staysReadOnly}
		c.accounts = append(c.accounts, meta)
	}
	return c.accounts[given:], nil
}

func (c call) address(e entry) (solana.PublicKey, error) {
	switch {
	case e.Kind == kindFixed:
		return e.Config, nil
	case e.Kind == kindStored:
		return c.stored(e.Config)
	case e.Kind == kindDerived:
		return c.derived(c.program, e.Config)
	case e.Kind >= kindDerivedElsewhere:
		program, err := c.key(e.Kind - kindDerivedElsewhere)
		if err != nil {
			return program, err
		}
		return c.derived(program, e.Config)
	}
	return solana.PublicKey{}, errBadList
}

func (c call) stored(config [32]byte) (address solana.PublicKey, err error) {
	var found []byte
	switch config[0] {
	case storedInCall:
		found, err = part(c.data, config[1], solana.PublicKeyLength)
	case storedInAccount:
		found, err = c.accountData(config[1], config[2], solana.PublicKeyLength)
	default:
		err = errBadList
	}
	copy(address[:], found)
	return address, err
}

func (c call) derived(program solana.PublicKey, config [32]byte) (solana.PublicKey, error) {
	var seeds [][]byte
	for rest := config[:]; len(rest) > 0 && rest[0] != seedEnd; {
		seed, size, err := c.seed(rest)
		if err != nil {
			return solana.PublicKey{}, err
		}
		seeds = append(seeds, seed)
		rest = rest[size:]
	}
	address, _, err := solana.FindProgramAddress(seeds, program)
	if err != nil { // a seed is too long, or there are too many
		return address, errBadList
	}
	return address, nil
}

// seed returns the seed that config starts with, and how many bytes describe it.
func (c call) seed(config []byte) (seed []byte, size int, err error) {
	kind, arguments := config[0], config[1:]
	switch {
	case kind == seedLiteral && len(arguments) >= 1:
		seed, err = part(arguments, 1, arguments[0])
		return seed, 2 + len(seed), err
	case kind == seedCallData && len(arguments) >= 2:
		seed, err = part(c.data, arguments[0], arguments[1])
		return seed, 3, err
	case kind == seedAccountKey && len(arguments) >= 1:
		address, err := c.key(arguments[0])
		return address[:], 2, err
	case kind == seedAccountData && len(arguments) >= 3:
		seed, err = c.accountData(arguments[0], arguments[1], arguments[2])
		return seed, 4, err
	}
	return nil, 0, errBadList
}

func (c call) key(index uint8) (solana.PublicKey, error) {
	if int(index) >= len(c.accounts) {
		return solana.PublicKey{}, errBadList
	}
	return c.accounts[index].PublicKey, nil
}

func (c call) accountData(index, offset, length uint8) ([]byte, error) {
	address, err := c.key(index)
	if err != nil {
		return nil, err
	}
	data, err := c.read(address)
	if err != nil {
		return nil, err
	}
	return part(data, offset, length)
}

func part(data []byte, offset, length uint8) ([]byte, error) {
	end := int(offset) + int(length)
	if end > len(data) {
		return nil, errBadList
	}
	return data[offset:end], nil
}
