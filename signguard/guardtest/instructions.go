package guardtest

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/gagliardetto/solana-go"
)

// Instructions are written here byte by byte, so that they share no code with
// the decoders that they test.

const (
	systemCreate uint32 = iota
	systemAssign
	systemTransfer
	systemCreateWithSeed
	systemAdvanceNonce
	systemWithdrawNonce
	systemInitializeNonce
	systemAuthorizeNonce
	systemAllocate
	_
	systemAssignWithSeed
	systemTransferWithSeed
)

const (
	budgetUnitLimit byte = 2
	budgetUnitPrice byte = 3
)

// The authority types of the token programs' SetAuthority.
const (
	authorityMint byte = iota
	authorityFreeze
	authorityOwner
	authorityClose
	authorityFeeConfig
	authorityWithheld
	authorityCloseMint
	authorityInterestRate
	authorityPermanentDelegate
	authorityHook  byte = 10
	authorityScale byte = 15
	authorityPause byte = 16
)

// pack encodes fixed-size values, and strings after their u64 length, little-endian.
func pack(values ...any) []byte {
	var out []byte
	for _, v := range values {
		if s, ok := v.(string); ok {
			v = pack(uint64(len(s)), []byte(s))
		}
		out = must(binary.Append(out, binary.LittleEndian, v))
	}
	return out
}

// option encodes a key for the token programs, with zero as none.
func option(key solana.PublicKey) []byte {
	if key.IsZero() {
		return []byte{0}
	}
	return pack(true, key)
}

func readonly(key solana.PublicKey) *solana.AccountMeta { return solana.Meta(key) }
func writable(key solana.PublicKey) *solana.AccountMeta { return solana.Meta(key).WRITE() }
func signer(key solana.PublicKey) *solana.AccountMeta   { return solana.Meta(key).SIGNER() }
func paying(key solana.PublicKey) *solana.AccountMeta   { return solana.Meta(key).SIGNER().WRITE() }

func instruction(program solana.PublicKey, data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return solana.NewInstruction(program, accounts, data)
}

// Transfer returns a System transfer of lamports.
func Transfer(from, to solana.PublicKey, lamports uint64) solana.Instruction {
	return instruction(solana.SystemProgramID, pack(systemTransfer, lamports), paying(from), writable(to))
}

func createAccount(payer, address solana.PublicKey, lamports uint64, size int, owner solana.PublicKey) solana.Instruction {
	return instruction(solana.SystemProgramID, pack(systemCreate, lamports, uint64(size), owner), paying(payer), paying(address))
}

// mulDivUp returns a*b/d rounded up, or the largest uint64 if that is less.
func mulDivUp(a, b, d uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if high >= d {
		return math.MaxUint64
	}
	quotient, remainder := bits.Div64(high, low, d)
	return max(quotient, quotient+min(remainder, 1))
}
