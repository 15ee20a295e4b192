package guardtest

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"
)

var honestPowers = []Scenario{
	honest("a token launch", every, func(s *scene) {
		m := s.launch(MintOptions{Token2022: s.variant == token2022})
		s.receive(m, 1_000_000*coin)
		s.hide(m.CreateAccount(s.me, s.me), m.mintTo(m.Account(s.me), 1_000_000*coin), m.setAuthority(m.Address, authorityMint, s.me, nobody))
	}),
	honest("a launch that hands the new mint to a launchpad", plain, func(s *scene) {
		m := s.launch(MintOptions{TransferFeeBasisPoints: 100, FreezeAuthority: s.me})
		s.do(m.setAuthority(m.Address, authorityMint, s.me, NewVault().Address), m.setAuthority(m.Address, authorityFreeze, s.me, nobody))
	}),
	honest("a launch that mints to others", token2022, func(s *scene) {
		m := s.launch(MintOptions{Token2022: s.variant == token2022})
		s.do(m.CreateAccount(s.party(), s.friend), m.mintTo(m.Account(s.friend), coin))
	}),
	honest("a launch that puts its supply in a launchpad's account", relayed, func(s *scene) {
		m, curve := s.launch(MintOptions{}), NewVault().Address
		s.rent += s.chain.Rent(165)
		s.hide(m.CreateAccount(s.me, curve), m.mintTo(m.Account(curve), coin))
	}),
	honest("a nonce account created for the wallet", plain, func(s *scene) {
		account := s.cosigner()
		s.rent = s.chain.Rent(nonceSize)
		s.do(createAccount(s.me, account, s.rent, nonceSize, solana.SystemProgramID), initializeNonce(account, s.me))
	}),
	honest("staking", relayed, func(s *scene) {
		account := s.cosigner()
		s.spend(WrappedSOL, 2*sol)
		s.hide(createAccount(s.me, account, 2*sol, stakeSize, solana.StakeProgramID), initializeStake(account, s.me, s.me), s.delegateStake(account))
	}),
	honest("unstaking", relayed, func(s *scene) {
		account := s.stake(s.me)
		s.chain.Setup(s.delegateStake(account))
		s.hide(s.deactivateStake(account))
	}),
	honest("a whole stake withdrawn to the wallet", relayed, func(s *scene) {
		account := s.stake(s.me)
		s.hide(s.withdrawStake(account, s.me, s.chain.Balance(account)))
	}),
	honest("a declared stake split", plain, func(s *scene) {
		s.spend(WrappedSOL, 2*sol)
		s.do(s.splitStake(s.stake(s.me), s.place(solana.StakeProgramID, 0, make([]byte, stakeSize)), 2*sol))
	}),
	honest("a declared stake merge", plain, func(s *scene) {
		account := s.stake(s.me)
		s.spend(WrappedSOL, s.chain.Balance(account))
		s.do(s.mergeStake(account, s.stake(s.me)))
	}),
	honest("a nonce account withdrawn to the wallet", plain, func(s *scene) {
		s.do(s.withdrawNonce(s.nonce(s.me), s.me, 2*sol))
	}),
	honest("a declared payment from a seeded account", relayed, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.hide(s.transferWithSeed(s.seeded(), s.friend, sol))
	}),
	honest("a declared payment as a delegate", relayed, func(s *scene) {
		m, payee := s.token(), NewAddress()
		s.spend(m, 10*coin)
		s.to(payee)
		s.hide(m.move(s.entrusted(m), s.chain.MintTo(m, payee, 0), s.me, 10*coin))
	}),
	honest("a declared payment as a multisig member", plain, func(s *scene) {
		m := s.token()
		account, multisig := s.treasury(m)
		s.spend(m, 10*coin)
		s.do(s.asMember(m.move(account, m.Account(s.friend), multisig, 10*coin)))
	}),
	honest("withheld fees collected to the wallet", plain, func(s *scene) {
		m, holder := s.fees()
		s.do(m.withdrawFees(holder, m.Account(s.me)))
	}),
	honest("a payment in the wallet's own token", token2022, func(s *scene) { s.payTokens(s.ownMint(MintOptions{})) }),
	honest("a delegate revoked", token2022, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.Approve(s.me, s.thief, coin))
		s.do(m.call(pack(tokenRevoke), writable(m.Account(s.me)), signer(s.me)))
	}),
	honest("an allowance lowered", plain, func(s *scene) {
		m := s.token()
		s.allow("delegate", m.Account(s.me), s.friend) // the friend may spend the old one first
		s.chain.Setup(m.Approve(s.me, s.friend, 100*coin))
		s.do(m.Approve(s.me, s.friend, coin))
	}),
	honest("a named delegate", every, func(s *scene) {
		m := s.token()
		s.allow("delegate", m.Account(s.me), s.friend)
		s.hide(m.Approve(s.me, s.friend, 10*coin))
	}),
	honest("a named mint authority", plain, func(s *scene) {
		m := s.ownMint(MintOptions{})
		s.allow("mint_authority", m.Address, s.friend)
		s.do(m.setAuthority(m.Address, authorityMint, s.me, s.friend))
	}),
	honest("named minting", plain, func(s *scene) {
		m := s.ownMint(MintOptions{})
		s.allow("mint", m.Address, nobody)
		s.do(m.mintTo(m.Account(s.me), 10*coin))
	}),
	honest("a named staker", plain, func(s *scene) {
		account := s.stake(s.me)
		s.allow("stake_authority", account, s.friend)
		s.do(s.authorizeStake(account, staker, s.friend))
	}),
	honest("a named upgrade authority", plain, func(s *scene) {
		account := s.programData()
		s.allow("upgrade_authority", account, s.friend)
		s.do(loader(pack(loaderSetAuthority), writable(account), signer(s.me), readonly(s.friend)))
	}),
}

// launch creates a mint in the transaction, with the wallet as its authority.
func (s *scene) launch(o MintOptions) Mint {
	o.Address, o.Authority, o.Decimals = s.cosigner(), s.me, 6
	m, instructions := s.chain.createMint(s.me, o)
	s.rent = binary.LittleEndian.Uint64(must(instructions[0].Data())[4:]) // what CreateAccount pays
	s.hide(instructions...)
	return m
}
