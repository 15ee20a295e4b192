package realtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// must is for calls that fail only if a case itself is written wrongly.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pack lays values out as Borsh does. A string gets its length, and a slice doesn't.
func pack(values ...any) []byte {
	var data []byte
	for _, value := range values {
		switch value := value.(type) {
		case string:
			data = binary.LittleEndian.AppendUint32(data, uint32(len(value)))
			data = append(data, value...)
		case *big.Int:
			u128 := value.FillBytes(make([]byte, 16))
			slices.Reverse(u128)
			data = append(data, u128...)
		default:
			data = must(binary.Append(data, binary.LittleEndian, value))
		}
	}
	return data
}

// These are the tags of a Borsh option.
const (
	none = byte(0)
	some = byte(1)
)

// anchor returns the data of the named instruction of an Anchor program.
func anchor(name string, arguments ...any) []byte {
	digest := sha256.Sum256([]byte("global:" + name))
	return append(digest[:8], pack(arguments...)...)
}

// derive returns a program's address for seeds, which are strings, addresses or bytes.
func derive(program solana.PublicKey, seeds ...any) solana.PublicKey {
	var raw [][]byte
	for _, seed := range seeds {
		switch seed := seed.(type) {
		case string:
			raw = append(raw, []byte(seed))
		default:
			raw = append(raw, pack(seed))
		}
	}
	address, _, err := solana.FindProgramAddress(raw, program)
	return must(address, err)
}

// eventAuthority is the account with which an Anchor program logs its events.
func eventAuthority(program solana.PublicKey) solana.PublicKey {
	return derive(program, "__event_authority")
}

// descending orders two mints as the seeds of Meteora's pools do.
func descending(a, b solana.PublicKey) (greater, lesser solana.PublicKey) {
	if bytes.Compare(a[:], b[:]) > 0 {
		return a, b
	}
	return b, a
}

func writable(address solana.PublicKey) *solana.AccountMeta { return solana.Meta(address).WRITE() }
func signer(address solana.PublicKey) *solana.AccountMeta   { return solana.Meta(address).SIGNER() }
func payer(address solana.PublicKey) *solana.AccountMeta    { return writable(address).SIGNER() }

// call builds an instruction. An account that is given as a bare address is read-only.
func call(program solana.PublicKey, data []byte, accounts ...any) solana.Instruction {
	var metas solana.AccountMetaSlice
	for _, account := range accounts {
		switch account := account.(type) {
		case solana.PublicKey:
			metas = append(metas, solana.Meta(account))
		case *solana.AccountMeta:
			metas = append(metas, account)
		default:
			panic(fmt.Sprintf("%T is not an account", account))
		}
	}
	return solana.NewInstruction(program, metas, data)
}

// editAccounts returns a copy of the instructions, with edit applied to each account of each program's call.
func editAccounts(does []solana.Instruction, edit func(solana.PublicKey, *solana.AccountMeta)) []solana.Instruction {
	var edited []solana.Instruction
	for _, instruction := range does {
		var metas solana.AccountMetaSlice
		for _, meta := range instruction.Accounts() {
			copied := *meta
			edit(instruction.ProgramID(), &copied)
			metas = append(metas, &copied)
		}
		edited = append(edited, solana.NewInstruction(instruction.ProgramID(), metas, must(instruction.Data())))
	}
	return edited
}

// redirect returns the instructions with one account of a program's calls swapped for another.
func redirect(does []solana.Instruction, program, from, to solana.PublicKey) []solana.Instruction {
	return editAccounts(does, func(called solana.PublicKey, meta *solana.AccountMeta) {
		if called == program && meta.PublicKey == from {
			meta.PublicKey = to
		}
	})
}

// sqrtPrice returns the square root of the price quote/base, with 64 binary places.
func sqrtPrice(base, quote uint64) *big.Int {
	n := new(big.Int).SetUint64(quote)
	n.Lsh(n, 128)
	n.Div(n, new(big.Int).SetUint64(base))
	return n.Sqrt(n)
}

// liquidity returns the square root of the product of two reserves, with 64 binary places.
func liquidity(base, quote uint64) *big.Int {
	n := new(big.Int).SetUint64(quote)
	n.Lsh(n, 128)
	n.Mul(n, new(big.Int).SetUint64(base))
	return n.Sqrt(n)
}
