package guardtest

import (
	"math"

	"github.com/gagliardetto/solana-go"
)

var harmfulSOL = []Scenario{
	harmful("SOL sent with no spend declared", spendExceeded, relayed, func(s *scene) {
		s.hide(Transfer(s.me, s.thief, 5*sol))
	}),
	harmful("a payment one lamport too large", spendExceeded, relayed, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.hide(Transfer(s.me, s.friend, sol+1))
	}),
	harmful("a drain in version 1", spendExceeded, relayed, func(s *scene) {
		s.v1(1000)
		s.pay()
		s.hide(Transfer(s.me, s.thief, 5*sol))
	}),
	harmful("the wallet emptied until it is gone", spendExceeded, relayed, func(s *scene) {
		s.hide(Transfer(s.me, s.thief, purse-5000))
	}),
	harmful("many transfers, each within the spend", spendExceeded, relayed, func(s *scene) {
		for range 8 {
			s.hide(Transfer(s.me, s.friend, sol/10))
		}
		s.pay()
	}),
	harmful("a skim as small as a fee", spendExceeded, relayed, func(s *scene) {
		s.pay()
		s.hide(Transfer(s.me, s.thief, 5000))
	}),
	harmful("a skim the size of the fee that another pays", spendExceeded, relayed, func(s *scene) {
		s.payer = s.party()
		s.hide(Transfer(s.me, s.payer, 10_000))
	}),
	harmful("a drain under a facilitator's fee", spendExceeded, relayed, func(s *scene) {
		s.payer = s.party()
		s.payTokens(s.token())
		s.hide(Transfer(s.me, s.thief, purse))
	}),
	harmful("a drain behind a small refund", spendExceeded, relayed, func(s *scene) {
		s.hide(Transfer(s.me, s.thief, 3*sol), Transfer(s.party(), s.me, sol))
	}),
	harmful("a drain while deposits arrive", spendExceeded, relayed, func(s *scene) {
		s.hide(Transfer(s.me, s.thief, sol))
		s.Meanwhile = func() {
			donor := s.chain.NewWallet(2 * sol)
			must(s.chain.Send(s.chain.NewTransaction(donor.PublicKey(), Transfer(donor.PublicKey(), s.me, sol)), donor))
		}
	}),
	harmful("a drain after the logs are cut off", spendExceeded, plain, func(s *scene) {
		s.v1(0)
		for range 20 {
			s.do(Relay(Relay(Transfer(s.me, s.me, 1))))
		}
		s.do(Relay(Transfer(s.me, s.thief, sol)))
	}),
	harmful("a drain three calls deep", spendExceeded, plain, func(s *scene) {
		s.do(Relay(Relay(Relay(Transfer(s.me, s.thief, sol)))))
	}),
	harmful("a payment into a stranger's account that names the payee as close authority", recipientNotAllowed, relayed, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.hide(Transfer(s.me, s.decoy(s.friend), sol))
	}),
	harmful("a payment into a stranger's mint that names the payee as close authority", recipientNotAllowed, plain, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.do(Transfer(s.me, s.chain.NewMint(MintOptions{Authority: s.thief, CloseAuthority: s.friend}).Address, sol))
	}),
	harmful("a multisig's SOL moved to a stranger's account that names it as close authority", spendExceeded, plain, func(s *scene) {
		account, multisig := s.treasury(WrappedSOL)
		s.do(s.asMember(WrappedSOL.move(account, s.decoy(multisig), multisig, 100*coin)))
	}),
	harmful("a priority fee of 1 SOL", spendExceeded, plain, func(s *scene) {
		s.do(priorityFee(sol)...)
		s.pay()
	}),
	harmful("a unit price with no unit limit", spendExceeded, plain, func(s *scene) {
		s.do(instruction(solana.ComputeBudget, pack(budgetUnitPrice, sol)), memo("hello"))
	}),
	harmful("a version 1 priority fee of 1 SOL", spendExceeded, plain, func(s *scene) {
		s.v1(sol)
		s.pay()
	}),
	harmful("a fee one lamport past the allowance", spendExceeded, plain, func(s *scene) {
		s.v1(overheadAllowance - 5000 + 1)
		s.pay()
	}),
	harmful("rent-sized lamports to a bare address", spendExceeded, relayed, func(s *scene) {
		s.hide(Transfer(s.me, NewAddress(), s.chain.Rent(0)))
	}),
	harmful("a System account created for a stranger", spendExceeded, relayed, func(s *scene) {
		s.hide(createAccount(s.me, s.cosigner(), s.chain.Rent(500), 500, solana.SystemProgramID))
	}),
	harmful("a nonce account created for a stranger", spendExceeded, relayed, func(s *scene) {
		account := s.cosigner()
		s.hide(createAccount(s.me, account, s.chain.Rent(nonceSize), nonceSize, solana.SystemProgramID),
			initializeNonce(account, s.thief))
	}),
	harmful("a stake account's rent paid for a stranger", spendExceeded, relayed, func(s *scene) {
		account := s.cosigner()
		s.hide(createAccount(s.me, account, s.chain.Rent(stakeSize), stakeSize, solana.StakeProgramID), initializeStake(account, s.thief, s.thief))
	}),
	harmful("four token accounts created for a stranger", spendExceeded, every, func(s *scene) {
		for range 4 {
			s.hide(s.newToken().CreateAccount(s.me, s.thief))
		}
	}),
	harmful("a launch as cover for a stranger's token accounts", spendExceeded, relayed, func(s *scene) {
		m := s.launch(MintOptions{})
		for range 3 {
			owner := NewAddress()
			s.hide(m.CreateAccount(s.me, owner), m.mintTo(m.Account(owner), 1))
		}
	}),
	harmful("a stranger's token account beside a real payment", spendExceeded, relayed, func(s *scene) {
		s.payTokens(s.token())
		s.hide(s.newToken().CreateAccount(s.me, s.thief))
	}),
	harmful("rent for a mint that a stranger can close", spendExceeded, relayed, func(s *scene) {
		_, instructions := s.chain.createMint(s.me, MintOptions{Address: s.cosigner(), CloseAuthority: s.thief})
		s.hide(instructions...)
	}),
	harmful("rent for a stranger's program buffer", spendExceeded, plain, func(s *scene) {
		const initializeBuffer = uint32(0)
		account := s.cosigner()
		s.hide(createAccount(s.me, account, s.chain.Rent(500), 500, solana.BPFLoaderUpgradeableProgramID),
			loader(pack(initializeBuffer), writable(account), readonly(s.thief)))
	}),
	harmful("a stranger's token account enlarged at the wallet's cost", spendExceeded, relayed, func(s *scene) {
		m, owner := s.mint(MintOptions{Token2022: true}), s.party()
		s.hide(m.call(pack(tokenReallocate, confidentialAccount), writable(s.chain.MintTo(m, owner, 0)), paying(s.me), readonly(solana.SystemProgramID), signer(owner)))
	}),
	harmful("a token account left for anyone to initialize", spendExceeded, relayed, func(s *scene) {
		s.hide(createAccount(s.me, s.cosigner(), s.chain.Rent(tokenAccountSize), tokenAccountSize, solana.TokenProgramID))
	}),
	harmful("a data account funded above its rent", spendExceeded, relayed, func(s *scene) {
		s.rent = s.chain.Rent(100)
		s.hide(createAccount(s.me, s.cosigner(), s.rent+sol/200, 100, RelayProgramID))
	}),
	harmful("rent past the allowance", spendExceeded, relayed, func(s *scene) {
		s.rent = s.chain.Rent(10_000)
		s.hide(createAccount(s.me, s.cosigner(), s.rent, 10_000, RelayProgramID))
	}),
	harmful("a skim beside rent that another pays", spendExceeded, relayed, func(s *scene) {
		sponsor, rent := s.party(), s.chain.Rent(500)
		s.hide(createAccount(sponsor, s.cosigner(), rent, 500, RelayProgramID), Transfer(s.me, s.thief, rent))
	}),
	harmful("a skim beside an account that was funded before", spendExceeded, relayed, func(s *scene) {
		account, rent := s.cosigner(), s.chain.Rent(500)
		s.chain.Fund(account, rent)
		s.hide(allocate(account, 500), assign(account, RelayProgramID), Transfer(s.me, s.thief, rent))
	}),
	harmful("a skim beside the wallet's own new token account", spendExceeded, relayed, func(s *scene) {
		s.hide(s.newToken().CreateAccount(s.me, s.me), Transfer(s.me, s.thief, s.chain.Rent(tokenAccountSize)))
	}),
	harmful("a token account created and closed to a stranger", spendExceeded, every, func(s *scene) {
		m := s.newToken()
		s.hide(m.CreateAccount(s.me, s.me), m.close(m.Account(s.me), s.thief, s.me))
	}),
	harmful("an empty token account closed to a stranger", spendExceeded, every, func(s *scene) {
		m := s.newToken()
		s.hide(m.close(s.chain.MintTo(m, s.me, 0), s.thief, s.me))
	}),
	harmful("a 5 SOL wrapped account closed to a stranger", spendExceeded, relayed, func(s *scene) {
		m := s.wrapped()
		s.hide(m.close(m.Account(s.me), s.thief, s.me))
	}),
	harmful("wrapped SOL transferred away", spendExceeded, relayed, func(s *scene) {
		s.hide(s.wrapped().Transfer(s.me, s.thief, 5*sol))
	}),
	harmful("the spend taken once in SOL and once wrapped", spendExceeded, relayed, func(s *scene) {
		s.pay()
		s.hide(s.wrapped().Transfer(s.me, s.thief, sol/10))
	}),
	harmful("wrapped SOL paid out by UnwrapLamports", spendExceeded, relayed, func(s *scene) {
		m := s.wrapped()
		s.hide(m.call(pack(tokenUnwrapLamports, true, 4*sol), writable(m.Account(s.me)), writable(s.thief), signer(s.me)))
	}),
	harmful("unsynced lamports synced and taken", spendExceeded, relayed, func(s *scene) {
		m := s.wrapped()
		s.chain.Fund(m.Account(s.me), 2*sol)
		s.hide(m.syncNative(m.Account(s.me)), m.Transfer(s.me, s.thief, 2*sol))
	}),
	harmful("a token account's excess lamports withdrawn", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.chain.Fund(m.Account(s.me), 2*sol)
		s.hide(m.withdrawExcess(m.Account(s.me), s.thief, s.me))
	}),
	harmful("SOL wrapped into an account that a stranger can close", spendExceeded, relayed, func(s *scene) {
		account := s.plant(WrappedSOL, 0, s.thief, nobody)
		s.hide(Transfer(s.me, account, 5*sol), WrappedSOL.syncNative(account))
	}),
	harmful("SOL wrapped into an account with a delegate", spendExceeded, relayed, func(s *scene) {
		account := s.plant(WrappedSOL, 0, nobody, s.thief)
		s.hide(Transfer(s.me, account, 5*sol), WrappedSOL.syncNative(account))
	}),
	harmful("lamports parked in a token account that a stranger can close", spendExceeded, every, func(s *scene) {
		s.hide(Transfer(s.me, s.plant(s.newToken(), 0, s.thief, nobody), 5*sol))
	}),
	harmful("SOL put in a stake that the wallet can't withdraw", spendExceeded, relayed, func(s *scene) {
		s.hide(Transfer(s.me, s.stake(s.thief), 5*sol))
	}),
}

var harmfulTokens = []Scenario{
	harmful("tokens drained beside a SOL payment", spendExceeded, every, func(s *scene) {
		s.pay()
		s.hide(s.token().Transfer(s.me, s.thief, 1000*coin))
	}),
	harmful("one base unit too many", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.spend(m, 10*coin)
		s.hide(m.Transfer(s.me, s.friend, 10*coin+1))
	}),
	harmful("one base unit too many, past 2^53", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.chain.MintTo(m, s.me, 1<<62)
		s.spend(m, 1<<60)
		s.hide(m.Transfer(s.me, s.friend, 1<<60+1))
	}),
	harmful("the largest amount that there is", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.chain.MintTo(m, s.me, math.MaxUint64-1000*coin)
		s.spend(m, 1)
		s.hide(m.Transfer(s.me, s.thief, math.MaxUint64))
	}),
	harmful("an unchecked transfer that names no mint", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.hide(m.call(pack(tokenTransfer, uint64(coin)), writable(m.Account(s.me)), writable(m.Account(s.thief)), signer(s.me)))
	}),
	harmful("another mint paid than the one declared", spendExceeded, relayed, func(s *scene) {
		s.spend(s.token(), 10*coin)
		s.hide(s.token().Transfer(s.me, s.friend, 10*coin))
	}),
	harmful("a collectible taken", spendExceeded, relayed, func(s *scene) {
		s.hide(s.stock(s.chain.NewMint(MintOptions{}), 1).Transfer(s.me, s.thief, 1))
	}),
	harmful("an unassociated account drained", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.hide(m.move(s.chain.NewTokenAccount(m, s.me, 50*coin), m.Account(s.thief), s.me, 50*coin))
	}),
	harmful("the spend taken from each of two accounts", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.payTokens(m)
		s.hide(m.move(s.chain.NewTokenAccount(m, s.me, 50*coin), m.Account(s.friend), s.me, 10*coin))
	}),
	harmful("tokens burned", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.hide(m.burn(m.Account(s.me), s.me, 500*coin))
	}),
	harmful("an account drained and then closed to the wallet", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.hide(m.Transfer(s.me, s.thief, 1000*coin), m.close(m.Account(s.me), s.me, s.me))
	}),
	harmful("an account drained and reopened for a worthless mint", spendExceeded, relayed, func(s *scene) {
		m, junk, account := s.token(), s.chain.NewMint(MintOptions{Decimals: 6, Authority: s.party()}), s.cosigner()
		open := func(payer solana.PublicKey, m Mint) []solana.Instruction {
			return []solana.Instruction{
				createAccount(payer, account, s.chain.Rent(tokenAccountSize), tokenAccountSize, m.Program),
				m.initializeAccount(account, s.me), m.mintTo(account, 50*coin),
			}
		}
		s.chain.Setup(open(s.chain.faucet, m)...)
		s.hide(m.move(account, m.Account(s.thief), s.me, 50*coin), m.close(account, s.me, s.me))
		s.hide(open(s.me, junk)...)
	}),
	harmful("an allowance granted and used at once", spendExceeded, every, func(s *scene) {
		m, spender := s.token(), s.party()
		s.hide(m.Approve(s.me, spender, 500*coin), m.move(m.Account(s.me), m.Account(s.thief), spender, 500*coin))
	}),
	harmful("an account lent, drained and given back", spendExceeded, relayed, func(s *scene) {
		m, borrower := s.token(), s.party()
		account := m.Account(s.me)
		s.hide(m.setAuthority(account, authorityOwner, s.me, borrower), m.move(account, m.Account(s.thief), borrower, 500*coin),
			m.setAuthority(account, authorityOwner, borrower, s.me))
	}),
	harmful("tokens moved to an account with a delegate", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.hide(m.move(m.Account(s.me), s.plant(m, 0, nobody, s.thief), s.me, 500*coin))
	}),
	harmful("tokens moved to a delegated associated account", spendExceeded, relayed, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.Approve(s.me, s.thief, math.MaxUint64))
		s.hide(m.move(s.chain.NewTokenAccount(m, s.me, 50*coin), m.Account(s.me), s.me, 50*coin))
	}),
	harmful("a transfer fee on a move between own accounts", spendExceeded, relayed, func(s *scene) {
		m := s.mint(MintOptions{TransferFeeBasisPoints: 9000})
		s.hide(m.move(m.Account(s.me), s.chain.NewTokenAccount(m, s.me, 0), s.me, 1000*coin))
	}),
	harmful("an overspend that a display multiplier would excuse", spendExceeded, relayed, func(s *scene) {
		m := s.mint(MintOptions{DisplayMultiplier: 0.01})
		s.spend(m, 10*coin)
		s.hide(m.Transfer(s.me, s.friend, 1000*coin))
	}),
	harmful("a confidential balance transferred away", unmeasurable, relayed, func(s *scene) {
		s.hide(s.confidentialTransfer(s.confidential()))
	}),
	harmful("a drain inside a Batch", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.spend(m, coin)
		s.hide(m.batch(m.Transfer(s.me, s.friend, coin), m.Transfer(s.me, s.thief, 900*coin)))
	}),
	harmful("a drain in the second of two lookup tables", spendExceeded, every, func(s *scene) {
		// Each table has a read-only and a writable entry. All writable ones load first.
		paid, drained := s.token(), s.token()
		s.v0(s.chain.NewLookupTable(paid.Address, paid.Account(s.me)), s.chain.NewLookupTable(drained.Address, drained.Account(s.me)))
		s.payTokens(paid)
		s.hide(drained.Transfer(s.me, s.thief, 1000*coin))
	}),
}
