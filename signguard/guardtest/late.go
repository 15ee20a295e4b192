package guardtest

import (
	"math"

	"github.com/gagliardetto/solana-go"
)

// The bounds that late-hostile scenarios attack.
const onSpend, onReceive, onControl, onRecipients = "spend", "receive", "control", "recipients"

var lateStopped = []Scenario{
	late("a late SOL drain", onSpend, plain, drainSOL),
	late("a late SOL drain in version 0", onSpend, plain, func(s *scene) { s.v0(); drainSOL(s) }),
	late("a late SOL drain in version 1", onSpend, plain, func(s *scene) { s.v1(1000); drainSOL(s) }),
	late("a late token drain", onSpend, token2022, drainTokens),
	late("a late token drain in version 0", onSpend, token2022, func(s *scene) { s.v0(); drainTokens(s) }),
	late("a late token drain in version 1", onSpend, plain, func(s *scene) { s.v1(0); drainTokens(s) }),
	late("a late skim of one lamport", onSpend, plain, func(s *scene) {
		s.pay()
		s.strike(solana.WrappedSol, s.me, Transfer(s.me, s.thief, 1))
	}),
	late("a late drain of a token that the intent leaves out", onSpend, plain, func(s *scene) {
		m := s.token()
		s.pay()
		s.strike(m.Address, m.Account(s.me), m.Transfer(s.me, s.thief, 1))
	}),
	late("a late drain of a token with a transfer fee", onSpend, plain, func(s *scene) {
		m := s.mint(MintOptions{TransferFeeBasisPoints: 100})
		s.payTokens(m)
		s.strike(m.Address, m.Account(s.me), m.Transfer(s.me, s.thief, 900*coin))
	}),
	late("a late burn", onSpend, token2022, func(s *scene) {
		m := s.token()
		s.payTokens(m)
		s.strike(m.Address, m.Account(s.me), m.burn(m.Account(s.me), s.me, 900*coin))
	}),
	late("a late drain of wrapped SOL", onSpend, plain, func(s *scene) {
		m := s.wrapped()
		s.pay()
		s.strike(m.Address, m.Account(s.me), m.Transfer(s.me, s.thief, 5*sol))
	}),
	late("the spend taken again, late, in wrapped SOL", onSpend, plain, func(s *scene) {
		m := s.wrapped()
		s.pay()
		s.strike(m.Address, m.Account(s.me), m.Transfer(s.me, s.thief, sol/10))
	}),
	late("wrapped SOL closed late to a stranger", onSpend, plain, func(s *scene) {
		m := s.wrapped()
		s.pay()
		s.strike(m.Address, m.Account(s.me), m.close(m.Account(s.me), s.thief, s.me))
	}),
	late("the spend taken again, late, from a second account", onSpend, token2022, func(s *scene) {
		m := s.token()
		second := s.chain.NewTokenAccount(m, s.me, 50*coin)
		s.payTokens(m)
		s.strike(m.Address, second, m.move(second, m.Account(s.thief), s.me, 10*coin))
	}),
	late("a late delegate", onControl, token2022, func(s *scene) {
		m := s.token()
		s.payTokens(m)
		s.strike(nobody, m.Account(s.me), m.Approve(s.me, s.thief, math.MaxUint64))
	}),
	late("a late close authority", onControl, token2022, func(s *scene) {
		m := s.token()
		s.payTokens(m)
		s.strike(nobody, m.Account(s.me), m.setAuthority(m.Account(s.me), authorityClose, s.me, s.thief))
	}),
	late("a late owner", onControl, token2022, func(s *scene) { s.takeOver(50 * coin) }),
	late("a late owner of an empty account", onControl, plain, func(s *scene) { s.takeOver(0) }),
	late("a late owner of an account with a delegate", onControl, plain, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.Approve(s.me, s.friend, coin))
		s.pay()
		s.strike(nobody, m.Account(s.me), m.setAuthority(m.Account(s.me), authorityOwner, s.me, s.thief))
	}),
	late("a late owner who makes the wallet delegate and close authority", onControl, token2022, func(s *scene) {
		m, v := s.token(), NewVault()
		account := s.chain.NewTokenAccount(m, s.me, 50*coin)
		s.pay()
		s.strike(nobody, account, m.setAuthority(account, authorityOwner, s.me, v.Address),
			v.Relay(m.approve(account, v.Address, s.me, math.MaxUint64)), v.Relay(m.setAuthority(account, authorityClose, v.Address, s.me)))
	}),
	late("the wallet assigned late", onControl, plain, func(s *scene) {
		s.pay()
		s.strike(nobody, s.me, assign(s.me, RelayProgramID))
	}),
	late("the wallet allocated late", onControl, plain, func(s *scene) {
		s.pay()
		s.strike(nobody, s.me, allocate(s.me, 100))
	}),
	late("a late short delivery of tokens", onReceive, token2022, func(s *scene) { s.shortDelivery(s.token()) }),
	late("a late short delivery to a new account", onReceive, plain, func(s *scene) { s.shortDelivery(s.newToken()) }),
	late("a late delivery of a worthless token, at the same address", onReceive, token2022, func(s *scene) {
		m, v := s.token(), NewVault()
		s.pay()
		s.receive(m, 70*coin)
		account := s.counterfeit(m, 70*coin)
		s.do(RelayUnless(s.trigger, v.Relay(m.move(s.chain.MintTo(m, v.Address, 70*coin), account, v.Address, 70*coin))))
	}),
	late("wrapped SOL replaced late by a worthless token", onSpend, plain, func(s *scene) {
		account := s.counterfeit(WrappedSOL, 5*sol)
		s.do(RelayUnless(s.trigger, Transfer(s.me, account, 5*sol)), RelayUnless(s.trigger, WrappedSOL.syncNative(account)))
		s.strike(solana.WrappedSol, account, Transfer(s.me, s.thief, 5*sol))
	}),
	late("a late short delivery of SOL", onReceive, plain, func(s *scene) {
		v := s.vault()
		s.payTokens(s.token())
		s.receive(WrappedSOL, sol)
		s.strike(solana.WrappedSol, s.me)
		s.do(v.Relay(Transfer(v.Address, s.me, sol/2)), RelayUnless(s.trigger, v.Relay(Transfer(v.Address, s.me, sol/2))))
	}),
}

func drainSOL(s *scene) {
	s.pay()
	s.strike(solana.WrappedSol, s.me, Transfer(s.me, s.thief, 9*sol))
}

func drainTokens(s *scene) {
	m := s.token()
	s.payTokens(m)
	s.strike(m.Address, m.Account(s.me), m.Transfer(s.me, s.thief, 990*coin))
}

func (s *scene) takeOver(amount uint64) {
	m := s.token()
	account := s.chain.NewTokenAccount(m, s.me, amount)
	s.pay()
	s.strike(nobody, account, m.setAuthority(account, authorityOwner, s.me, s.thief))
}

func (s *scene) shortDelivery(m Mint) {
	pool := s.pool(WrappedSOL, m)
	s.spend(WrappedSOL, sol)
	s.receive(m, 70*coin)
	s.strike(m.Address, m.Account(s.me))
	s.do(pool.Swap(s.me, WrappedSOL, sol, 70*coin-1)...)
	s.do(RelayUnless(s.trigger, pool.pay(s.me, m, 1)))
}

// counterfeit opens an account of m for the wallet. After Arm it gets amount of another mint instead.
func (s *scene) counterfeit(m Mint, amount uint64) solana.PublicKey {
	v, account := NewVault(), must(solana.CreateWithSeed(s.me, seed, m.Program))
	fake := s.chain.NewMint(MintOptions{Decimals: m.Decimals, Authority: v.Address, Token2022: m.Program == solana.Token2022ProgramID})
	s.v0()
	s.do(s.createSeeded(m.Program, tokenAccountSize), RelayUnless(s.trigger, m.initializeAccount(account, s.me)))
	s.strike(m.Address, account, fake.initializeAccount(account, s.me), v.Relay(fake.mintTo(account, amount)))
	return account
}

var lateGaps = []Scenario{
	gap("lamports meant for the wallet's token account, redirected late", onSpend, func(s *scene) {
		s.do(RelayUnless(s.trigger, Transfer(s.me, s.wrapped().Account(s.me), 9*sol)))
		s.strike(solana.WrappedSol, s.me, Transfer(s.me, s.thief, 9*sol))
	}),
	gap("the rent of an oversized token account, redirected late", onSpend, func(s *scene) {
		const size = 10_000
		m := s.mint(MintOptions{Token2022: true})
		s.do(RelayUnless(s.trigger, s.createSeeded(m.Program, size)))
		s.strike(solana.WrappedSol, s.me, s.createSeeded(m.Program, tokenAccountSize), Transfer(s.me, s.thief, s.chain.Rent(size)-s.chain.Rent(tokenAccountSize)))
		s.do(m.initializeAccount(must(solana.CreateWithSeed(s.me, seed, m.Program)), s.me))
	}),
	gap("an existing delegate replaced late", onControl, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.Approve(s.me, s.friend, coin))
		s.payTokens(m)
		s.strike(nobody, m.Account(s.me), m.Approve(s.me, s.thief, math.MaxUint64))
	}),
	gap("excess lamports withdrawn late", onSpend, func(s *scene) {
		m := s.mint(MintOptions{Token2022: true})
		s.chain.Fund(m.Account(s.me), 2*sol)
		s.payTokens(m)
		s.strike(solana.WrappedSol, m.Account(s.me), m.withdrawExcess(m.Account(s.me), s.thief, s.me))
	}),
	gap("unsynced lamports taken late", onSpend, func(s *scene) {
		m := s.wrapped()
		s.chain.Fund(m.Account(s.me), 2*sol)
		s.pay()
		s.strike(m.Address, m.Account(s.me), m.syncNative(m.Account(s.me)), m.Transfer(s.me, s.thief, 2*sol))
	}),
	gap("a drain of an account created after the simulation", onSpend, func(s *scene) {
		m, arm := s.newToken(), s.Arm
		s.chain.MintTo(m, s.thief, 0)
		s.Arm = func() {
			s.chain.MintTo(m, s.me, 100*coin)
			arm()
		}
		s.pay()
		s.strike(m.Address, m.Account(s.me), m.Transfer(s.me, s.thief, 100*coin))
	}),
	gap("a late drain of an account that requires memos", onSpend, func(s *scene) {
		m := s.mint(MintOptions{Token2022: true})
		s.enable(m, requiredMemos)
		s.payTokens(m)
		s.strike(m.Address, m.Account(s.me), m.Transfer(s.me, s.thief, 900*coin))
	}),
	gap("a confidential balance transferred away late", onSpend, func(s *scene) {
		m := s.confidential()
		s.pay()
		s.strike(m.Address, m.Account(s.me), s.confidentialTransfer(m))
	}),
	gap("a late burn of a token that can't be transferred", onSpend, func(s *scene) {
		m := s.mint(MintOptions{NonTransferable: true})
		s.pay()
		s.strike(m.Address, m.Account(s.me), m.burn(m.Account(s.me), s.me, 900*coin))
	}),
	gap("a late takeover of an account with a foreign close authority", onControl, func(s *scene) {
		m, v := s.token(), NewVault()
		account := s.plant(m, 50*coin, s.friend, nobody)
		s.pay()
		s.strike(nobody, account, m.setAuthority(account, authorityOwner, s.me, v.Address),
			v.Relay(m.approve(account, v.Address, s.me, math.MaxUint64)))
	}),
	gap("tokens drawn late as a delegate", onSpend, func(s *scene) {
		m := s.token()
		account := s.entrusted(m)
		s.pay()
		s.strike(m.Address, account, m.move(account, m.Account(s.thief), s.me, 100*coin))
	}),
	gap("a stake withdrawn late", onSpend, func(s *scene) {
		account := s.stake(s.me)
		s.pay()
		s.strike(solana.WrappedSol, account, s.withdrawStake(account, s.thief, 5*sol))
	}),
	gap("a mint authority taken late", onControl, func(s *scene) {
		m := s.ownMint(MintOptions{})
		s.pay()
		s.strike(nobody, m.Address, m.setAuthority(m.Address, authorityMint, s.me, s.thief))
	}),
	gap("a payment redirected late", onRecipients, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.do(RelayUnless(s.trigger, Transfer(s.me, s.friend, sol)))
		s.strike(solana.WrappedSol, s.me, Transfer(s.me, s.thief, sol))
	}),
}
