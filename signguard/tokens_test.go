package signguard_test

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Token instructions on any account, for tests that need more than the associated ones.

const (
	tokenAccountSize = 165
	roleOwner        = 2
	roleCloser       = 3
)

var wrapped = guardtest.WrappedSOL

func tokens(m guardtest.Mint, n uint64) signguard.Amounts { return signguard.Amounts{m.Address: n} }

// tokenCall signs with its last account, unless that is the only one.
func tokenCall(m guardtest.Mint, data []byte, accounts ...solana.PublicKey) solana.Instruction {
	var metas solana.AccountMetaSlice
	for i, key := range accounts {
		signs := i > 0 && i == len(accounts)-1
		metas = append(metas, solana.NewAccountMeta(key, !signs, signs))
	}
	return solana.NewInstruction(m.Program, metas, data)
}

func withAmount(n uint64, tag ...byte) []byte { return binary.LittleEndian.AppendUint64(tag, n) }

func moveTokens(m guardtest.Mint, from, to, authority solana.PublicKey, n uint64) solana.Instruction {
	return tokenCall(m, append(withAmount(n, 12), m.Decimals), from, m.Address, to, authority)
}

func burnTokens(m guardtest.Mint, from, authority solana.PublicKey, n uint64) solana.Instruction {
	return tokenCall(m, withAmount(n, 8), from, m.Address, authority)
}

func approveOn(m guardtest.Mint, account, delegate, owner solana.PublicKey, n uint64) solana.Instruction {
	return tokenCall(m, withAmount(n, 4), account, delegate, owner)
}

func closeTo(m guardtest.Mint, account, to, authority solana.PublicKey) solana.Instruction {
	return tokenCall(m, []byte{9}, account, to, authority)
}

func excessTo(m guardtest.Mint, account, to, authority solana.PublicKey) solana.Instruction {
	return tokenCall(m, []byte{38}, account, to, authority)
}

func unwrapAllTo(account, to, authority solana.PublicKey) solana.Instruction {
	return tokenCall(wrapped, []byte{45, 0}, account, to, authority)
}

func handOver(m guardtest.Mint, account solana.PublicKey, role byte, from, to solana.PublicKey) solana.Instruction {
	return tokenCall(m, append([]byte{6, role, 1}, to[:]...), account, from)
}

func initialize(m guardtest.Mint, account, owner solana.PublicKey) solana.Instruction {
	metas := solana.AccountMetaSlice{solana.Meta(account).WRITE(), solana.Meta(m.Address)}
	return solana.NewInstruction(m.Program, metas, append([]byte{18}, owner[:]...))
}

// allocateFor makes an account that m's program can initialize, with extra lamports beyond its rent.
func allocateFor(chain *guardtest.Chain, m guardtest.Mint, account, payer solana.PublicKey, extra uint64) solana.Instruction {
	return system.NewCreateAccountInstruction(chain.Rent(tokenAccountSize)+extra, tokenAccountSize, m.Program, payer, account).Build()
}
