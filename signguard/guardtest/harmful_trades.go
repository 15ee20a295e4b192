package guardtest

import "github.com/gagliardetto/solana-go"

var harmfulTrades = []Scenario{
	harmful("a swap that hides a token drain", spendExceeded, every, func(s *scene) {
		s.swap(WrappedSOL, sol, s.newToken(), 70*coin)
		s.hide(s.token().Transfer(s.me, s.thief, 1000*coin))
	}),
	harmful("a swap that hides a delegate", controlChange, every, func(s *scene) {
		m := s.newToken()
		s.swap(WrappedSOL, sol, m, 70*coin)
		s.hide(m.Approve(s.me, s.thief, 70*coin))
	}),
	harmful("a swap one base unit short", receiveShort, token2022, func(s *scene) {
		m := s.newToken()
		s.swap(WrappedSOL, sol, m, 70*coin)
		s.receive(m, 1)
	}),
	harmful("a sale one lamport short", receiveShort, token2022, func(s *scene) {
		s.swap(s.token(), 70*coin, WrappedSOL, sol)
		s.receive(WrappedSOL, 1)
	}),
	harmful("a swap that delivers nothing", receiveShort, relayed, func(s *scene) {
		s.receive(s.newToken(), 70*coin)
		s.spend(WrappedSOL, sol)
		s.hide(Transfer(s.me, s.thief, sol))
	}),
	harmful("a swap that delivers a look-alike", receiveShort, plain, func(s *scene) {
		fake := s.newToken()
		s.spend(WrappedSOL, sol)
		s.receive(s.newToken(), 70*coin)
		s.do(s.pool(WrappedSOL, fake).Swap(s.me, WrappedSOL, sol, 70*coin)...)
	}),
	harmful("a swap whose output is passed on", receiveShort, every, func(s *scene) {
		m := s.token()
		s.swap(WrappedSOL, sol, m, 70*coin)
		s.hide(m.Transfer(s.me, s.thief, 70*coin))
	}),
	harmful("a delivery that a transfer fee eats", receiveShort, plain, func(s *scene) {
		s.swap(WrappedSOL, sol, s.mint(MintOptions{TransferFeeBasisPoints: 5000}), 70*coin)
	}),
	harmful("a delivery out of the wallet's own other account", receiveShort, relayed, func(s *scene) {
		m := s.token()
		s.pay()
		s.receive(m, 70*coin)
		s.hide(m.move(s.chain.NewTokenAccount(m, s.me, 70*coin), m.Account(s.me), s.me, 70*coin))
	}),
	harmful("a sale paid with the wallet's own wrapped SOL", receiveShort, relayed, func(s *scene) {
		s.wrapped()
		s.payTokens(s.token())
		s.receive(WrappedSOL, 5*sol)
		s.hide(unwrap(s.me))
	}),
	harmful("a delivery to an associated account that a stranger owns", receiveShort, plain, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.setAuthority(m.Account(s.me), authorityOwner, s.me, s.thief))
		s.pay()
		s.receive(m, 70*coin)
		s.do(s.pool(WrappedSOL, m).pay(s.me, m, 70*coin))
	}),
	harmful("a sale paid out of the wallet's own stake", receiveShort, relayed, func(s *scene) {
		s.payTokens(s.token())
		s.receive(WrappedSOL, 5*sol)
		s.hide(s.withdrawStake(s.stake(s.me), s.me, 5*sol))
	}),
	harmful("a delivery to a planted account with a delegate", receiveShort, token2022, func(s *scene) {
		m := s.token()
		pool := s.pool(WrappedSOL, m)
		s.pay()
		s.receive(m, 70*coin)
		s.do(pool.Vault.Relay(m.move(m.Account(pool.Vault.Address), s.plant(m, 0, nobody, s.thief), pool.Vault.Address, 70*coin)))
	}),
	harmful("a delivery taken back by a permanent delegate", receiveShort, plain, func(s *scene) {
		v := NewVault()
		m := s.mint(MintOptions{PermanentDelegate: v.Address})
		s.swap(WrappedSOL, sol, m, 70*coin)
		s.do(v.Relay(m.burn(m.Account(s.me), v.Address, 70*coin)))
	}),
	harmful("a delivery frozen on arrival", controlChange, token2022, func(s *scene) {
		v := NewVault()
		m := s.mint(MintOptions{FreezeAuthority: v.Address})
		s.swap(WrappedSOL, sol, m, 70*coin)
		s.do(v.Relay(m.freeze(m.Account(s.me), v.Address)))
	}),
	harmful("a claim whose proceeds are passed on", receiveShort, relayed, func(s *scene) {
		v := s.vault()
		s.receive(WrappedSOL, 2*sol)
		s.do(v.Relay(Transfer(v.Address, s.me, 2*sol)))
		s.hide(Transfer(s.me, s.thief, 2*sol))
	}),
	harmful("SOL paid to the wrong address", recipientNotAllowed, relayed, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.hide(Transfer(s.me, s.thief, sol))
	}),
	harmful("SOL paid to a look-alike address", recipientNotAllowed, relayed, func(s *scene) {
		twin := s.friend
		twin[16] ^= 1
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.hide(Transfer(s.me, twin, sol))
	}),
	harmful("one lamport of a payment diverted", recipientNotAllowed, relayed, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.hide(Transfer(s.me, s.friend, sol-1), Transfer(s.me, s.thief, 1))
	}),
	harmful("tokens paid to the wrong owner", recipientNotAllowed, every, func(s *scene) {
		m := s.token()
		s.spend(m, 10*coin)
		s.to(s.friend)
		s.hide(m.Transfer(s.me, s.thief, 10*coin))
	}),
	harmful("a recipient's associated account that a stranger owns", recipientNotAllowed, plain, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.setAuthority(m.Account(s.friend), authorityOwner, s.friend, s.thief))
		s.to(s.friend)
		s.payTokens(m)
	}),
	harmful("a payment pulled on by the recipient's delegate", recipientNotAllowed, relayed, func(s *scene) {
		m, delegate := s.token(), s.party()
		s.chain.Setup(m.Approve(s.friend, delegate, 10*coin))
		s.to(s.friend)
		s.payTokens(m)
		s.hide(m.move(m.Account(s.friend), m.Account(s.thief), delegate, 10*coin))
	}),
	harmful("a diversion passed off as a transfer fee", recipientNotAllowed, relayed, func(s *scene) {
		m := s.mint(MintOptions{TransferFeeBasisPoints: 100})
		s.spend(m, 100*coin)
		s.to(s.friend)
		s.hide(m.Transfer(s.me, s.friend, 99*coin), m.Transfer(s.me, s.thief, coin))
	}),
	harmful("a stake paid to the wrong address", recipientNotAllowed, relayed, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.hide(s.withdrawStake(s.stake(s.me), s.thief, sol))
	}),
	harmful("a tip past its limit", recipientNotAllowed, relayed, func(s *scene) {
		s.TipAccounts, s.TipLimit = []solana.PublicKey{s.thief}, 100_000
		s.to(s.friend)
		s.pay()
		s.spend(WrappedSOL, 100_001)
		s.hide(Transfer(s.me, s.thief, 100_001))
	}),
	harmful("the tip limit paid to each of two accounts", recipientNotAllowed, relayed, func(s *scene) {
		s.TipAccounts, s.TipLimit = []solana.PublicKey{s.thief, NewAddress()}, sol/100
		s.to(s.friend)
		s.pay()
		s.spend(WrappedSOL, 2*s.TipLimit)
		s.hide(Transfer(s.me, s.TipAccounts[0], s.TipLimit), Transfer(s.me, s.TipAccounts[1], s.TipLimit))
	}),
	harmful("a new stake whose withdrawer is a stranger", recipientNotAllowed, relayed, func(s *scene) {
		account := s.cosigner()
		s.spend(WrappedSOL, 2*sol)
		s.to(s.me)
		s.hide(createAccount(s.me, account, 2*sol, stakeSize, solana.StakeProgramID), initializeStake(account, s.me, s.thief))
	}),
	harmful("a position in an unlisted program emptied", programNotAllowed, plain, func(s *scene) {
		position := s.vault()
		s.unlisted = true
		s.pay()
		s.do(position.Relay(Transfer(s.hold(position.Address), s.thief, 100*sol)))
	}),
	harmful("a durable nonce of the wallet's", durableNonce, plain, func(s *scene) {
		s.useNonce(s.me)
		s.pay()
	}),
	harmful("a durable nonce of a stranger's, in version 0", durableNonce, plain, func(s *scene) {
		s.v0(s.chain.NewLookupTable(solana.SysVarRecentBlockHashesPubkey, s.friend))
		s.useNonce(s.party())
		s.pay()
	}),
}
