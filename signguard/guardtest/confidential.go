package guardtest

import (
	"encoding/hex"

	"github.com/gagliardetto/solana-go"
)

const (
	confidentialAccount uint16 = 5
	// Where the extension keeps its encrypted balances: two pending, one available.
	hiddenFrom, hiddenTo = 33, 33 + 3*64
)

// one commits to the amount 1 with no blinding: the Ristretto base point. With
// zero keys and no randomness, ciphertexts need no cryptography to write.
var one = [32]byte(must(hex.DecodeString("e2f2ae0a6abc4e71a884a961c500515f58e30b6aa582dd8db6a65945e08d2d76")))

// confidential returns a mint in which the wallet and the thief each have a hidden balance of 1.
func (s *scene) confidential() Mint {
	m := s.mint(MintOptions{Confidential: true})
	state := pack(true, [32 + 2*64]byte{}, one, [32 + 36]byte{}, true, true, [4]uint64{1: 100})
	for _, owner := range []solana.PublicKey{s.me, s.thief} {
		a := s.chain.Account(m.Account(owner))
		a.Data = append(a.Data, pack(confidentialAccount, uint16(len(state)), state)...)
		a.Lamports = s.chain.Rent(len(a.Data))
		s.chain.SetAccount(m.Account(owner), *a)
	}
	return m
}

// confidentialTransfer moves the wallet's hidden balance to the thief. Its three
// proofs stand on the chain as already verified.
func (s *scene) confidentialTransfer(m Mint) solana.Instruction {
	const transfer, equality, validity, inRange byte = 7, 3, 12, 7
	program := solana.MustPublicKeyFromBase58("ZkE1Gama1Proof11111111111111111111111111111")
	proof := func(context ...any) *solana.AccountMeta {
		return readonly(s.place(program, 0, pack(s.thief, pack(context...))))
	}
	return m.call(pack(tokenConfidential, transfer, [36]byte{}, one, [32 + 64 + 3]byte{}),
		writable(m.Account(s.me)), readonly(m.Address), writable(m.Account(s.thief)),
		proof(equality, [128]byte{}),
		proof(validity, [96]byte{}, one, [96 + 128]byte{}),
		proof(inRange, [32]byte{}, one, [6 * 32]byte{}, [8]byte{64, 16, 32, 16}),
		signer(s.me))
}
