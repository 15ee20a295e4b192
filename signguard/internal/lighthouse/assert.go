package lighthouse

import (
	"encoding/binary"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
)

// The instructions.
const (
	memoryWrite       = 0
	memoryClose       = 1
	assertData        = 2
	assertChange      = 4
	assertAccountMany = 6
	assertTokenMany   = 10
)

// The comparisons.
const (
	equal   = 0
	atLeast = 4
	atMost  = 5
)

// The types of a value.
const (
	valueU64 = 7
	valueKey = 12
)

// silent is the log level under which an assertion calls no other program.
const silent = 0

// The fields of a token account.
const (
	tokenMint           = 0
	tokenOwner          = 1
	tokenAmount         = 2
	tokenDelegate       = 3
	tokenState          = 4
	tokenCloseAuthority = 7
	tokenIsAssociated   = 8
)

func call(data []byte, accounts ...solana.PublicKey) wire.Instruction {
	return wire.Instruction{Program: ID, Accounts: accounts, Data: data}
}

// AssertBare fails unless an account is the System program's, and has no data.
func AssertBare(account solana.PublicKey) wire.Instruction {
	const dataLength, knownOwner, system = 1, 3, 0
	hasNoData := append(binary.LittleEndian.AppendUint64([]byte{dataLength}, 0), equal)
	return assertAll(assertAccountMany, account, []Fact{{knownOwner, system, equal}, hasNoData})
}

// AssertKey fails unless an account's data holds a key at an offset.
func AssertKey(account solana.PublicKey, offset int, key solana.PublicKey) wire.Instruction {
	data := binary.AppendUvarint([]byte{assertData, silent}, uint64(offset))
	return call(slices.Concat(data, []byte{valueKey}, key[:], []byte{equal}), account)
}

// AssertToken fails unless an account is a token program's, and all the facts hold.
func AssertToken(account solana.PublicKey, facts ...Fact) wire.Instruction {
	return assertAll(assertTokenMany, account, facts)
}

func assertAll(instruction byte, account solana.PublicKey, facts []Fact) wire.Instruction {
	data := binary.AppendUvarint([]byte{instruction, silent}, uint64(len(facts)))
	for _, fact := range facts {
		data = append(data, fact...)
	}
	return call(data, account)
}

// A Fact is an encoded claim about an account.
type Fact []byte

// IsAssociated says that the address derives from the account's owner and mint, which proves both.
func IsAssociated() Fact { return Fact{tokenIsAssociated} }

// IsThawed says that the account is set up, and not frozen.
func IsThawed() Fact {
	const initialized = 1
	return Fact{tokenState, initialized, equal}
}

// HasMint names the account's mint.
func HasMint(mint solana.PublicKey) Fact { return equals(tokenMint, mint[:]) }

// HasOwner names the account's owner.
func HasOwner(owner solana.PublicKey) Fact { return equals(tokenOwner, owner[:]) }

// HasDelegate names the account's delegate. The zero key is nobody.
func HasDelegate(delegate solana.PublicKey) Fact { return equals(tokenDelegate, optional(delegate)) }

// HasCloser names the account's close authority. The zero key is nobody.
func HasCloser(closer solana.PublicKey) Fact { return equals(tokenCloseAuthority, optional(closer)) }

// HoldsAtMost bounds the account's amount.
func HoldsAtMost(n uint64) Fact {
	return append(binary.LittleEndian.AppendUint64([]byte{tokenAmount}, n), atMost)
}

func equals(field byte, value []byte) Fact { return slices.Concat([]byte{field}, value, []byte{equal}) }

func optional(key solana.PublicKey) []byte {
	if key.IsZero() {
		return []byte{0}
	}
	return append([]byte{1}, key[:]...)
}
