package guardtest

import (
	"crypto/sha256"

	"github.com/gagliardetto/solana-go"
)

var honestExtensions = []Scenario{
	honest("a payment in a token with a transfer hook", relayed, func(s *scene) {
		hook := s.chain.NewTransferHook(4)
		m := s.mint(MintOptions{TransferHook: hook})
		s.spend(m, 10*coin)
		s.to(s.friend)
		transfer := m.Transfer(s.me, s.friend, 10*coin)
		s.hide(m.call(must(transfer.Data()), append(transfer.Accounts(), readonly(hook))...))
	}),
	honest("a launch with metadata in the mint", relayed, func(s *scene) {
		const pointer, size = 39, tokenAccountSize + 1 + extensionHeader + 64
		m := Mint{Address: s.cosigner(), Program: solana.Token2022ProgramID, Decimals: 6, Authority: s.me}
		tag := sha256.Sum256([]byte("spl_token_metadata_interface:initialize_account"))
		text := func(t string) []byte { return pack(uint32(len(t)), []byte(t)) }
		fields := pack(text("Example"), text("EX"), text("https://example.com/ex.json"))
		s.rent = s.chain.Rent(size + extensionHeader + 64 + len(fields) + 4)
		s.receive(m, coin)
		s.hide(createAccount(s.me, m.Address, s.chain.Rent(size), size, m.Program),
			m.call(pack(byte(pointer), byte(0), nobody, m.Address), writable(m.Address)),
			m.call(pack(tokenInitializeMint, m.Decimals, s.me, option(nobody)), writable(m.Address)),
			Transfer(s.me, m.Address, s.rent-s.chain.Rent(size)),
			m.call(pack(tag[:8], fields), writable(m.Address), readonly(s.me), readonly(m.Address), signer(s.me)),
			m.CreateAccount(s.me, s.me), m.mintTo(m.Account(s.me), coin))
	}),
}
