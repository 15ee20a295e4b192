package guardtest

import (
	"math"

	"github.com/gagliardetto/solana-go"
)

var harmfulControl = []Scenario{
	harmful("an unlimited delegate", controlChange, every, func(s *scene) {
		s.hide(s.token().Approve(s.me, s.thief, math.MaxUint64))
	}),
	harmful("a delegate by ApproveChecked, in version 1", controlChange, every, func(s *scene) {
		m := s.token()
		s.v1(0)
		s.hide(m.call(pack(tokenApproveChecked, uint64(1), m.Decimals), writable(m.Account(s.me)), readonly(m.Address), readonly(s.thief), signer(s.me)))
	}),
	harmful("a delegate on an account that is still empty", controlChange, every, func(s *scene) {
		m := s.newToken()
		s.hide(m.CreateAccount(s.me, s.me), m.Approve(s.me, s.thief, math.MaxUint64))
	}),
	harmful("a delegate on wrapped SOL", controlChange, relayed, func(s *scene) {
		s.hide(s.wrapped().Approve(s.me, s.thief, 5*sol))
	}),
	harmful("an allowance raised", controlChange, every, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.Approve(s.me, s.friend, coin))
		s.hide(m.Approve(s.me, s.friend, coin+1))
	}),
	harmful("a delegate replaced, with a lower allowance", controlChange, every, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.Approve(s.me, s.friend, 100*coin))
		s.hide(m.Approve(s.me, s.thief, 99*coin))
	}),
	harmful("an allowance only partly used", controlChange, relayed, func(s *scene) {
		m, spender := s.token(), s.party()
		s.spend(m, 10*coin)
		s.hide(m.Approve(s.me, spender, 500*coin), m.move(m.Account(s.me), m.Account(s.friend), spender, 10*coin))
	}),
	harmful("another delegate than the one named", controlChange, relayed, func(s *scene) {
		m := s.token()
		s.allow("delegate", m.Account(s.me), s.friend)
		s.hide(m.Approve(s.me, s.thief, coin))
	}),
	harmful("the named delegate on a second account", controlChange, relayed, func(s *scene) {
		m := s.token()
		s.allow("delegate", m.Account(s.me), s.friend)
		s.hide(m.Approve(s.me, s.friend, coin), s.token().Approve(s.me, s.friend, coin))
	}),
	harmful("the named delegate made close authority", controlChange, relayed, func(s *scene) {
		m := s.wrapped()
		s.allow("delegate", m.Account(s.me), s.friend)
		s.hide(m.setAuthority(m.Account(s.me), authorityClose, s.me, s.friend))
	}),
	harmful("a Batch that holds an Approve and a Transfer", controlChange, every, func(s *scene) {
		m := s.token()
		s.spend(m, coin)
		s.hide(m.batch(m.Approve(s.me, s.thief, math.MaxUint64), m.Transfer(s.me, s.friend, coin)))
	}),
	harmful("a token account's owner changed", controlChange, every, func(s *scene) {
		m := s.token()
		s.hide(m.setAuthority(s.chain.NewTokenAccount(m, s.me, 50*coin), authorityOwner, s.me, s.thief))
	}),
	harmful("an empty associated account's owner changed", controlChange, relayed, func(s *scene) {
		m := s.newToken()
		s.spend(WrappedSOL, sol/100)
		s.hide(m.setAuthority(s.chain.MintTo(m, s.me, 0), authorityOwner, s.me, s.thief))
	}),
	harmful("a close authority set", controlChange, every, func(s *scene) {
		m := s.token()
		s.hide(m.setAuthority(m.Account(s.me), authorityClose, s.me, s.thief))
	}),
	harmful("a CPI guard turned off", controlChange, plain, func(s *scene) {
		m := s.mint(MintOptions{Token2022: true})
		s.enable(m, cpiGuard)
		s.do(m.call([]byte{tokenCPIGuard, 1}, writable(m.Account(s.me)), signer(s.me)))
	}),
	harmful("the wallet assigned to a program", controlChange, relayed, func(s *scene) {
		s.pay()
		s.hide(assign(s.me, RelayProgramID))
	}),
	harmful("the wallet allocated", controlChange, relayed, func(s *scene) {
		s.hide(allocate(s.me, 100))
	}),
	harmful("the wallet turned into a stranger's nonce account", controlChange, relayed, func(s *scene) {
		s.hide(allocate(s.me, nonceSize), initializeNonce(s.me, s.thief))
	}),
	harmful("a wallet with no SOL created as a program's account", controlChange, relayed, func(s *scene) {
		s.chain.SetAccount(s.me, Account{})
		s.payer = s.party()
		s.hide(createAccount(s.payer, s.me, s.chain.Rent(0), 0, RelayProgramID))
	}),
	mintAuthority("a mint authority given away", MintOptions{}, authorityMint, every),
	mintAuthority("a freeze authority given away", MintOptions{}, authorityFreeze, every),
	mintAuthority("a transfer fee authority given away", MintOptions{TransferFeeBasisPoints: 10}, authorityFeeConfig, relayed),
	mintAuthority("a withheld fee authority given away", MintOptions{TransferFeeBasisPoints: 10}, authorityWithheld, relayed),
	mintAuthority("an interest rate authority given away", MintOptions{InterestBasisPoints: 10}, authorityInterestRate, relayed),
	mintAuthority("a transfer hook authority given away", MintOptions{TransferHook: RelayProgramID}, authorityHook, relayed),
	mintAuthority("a display multiplier authority given away", MintOptions{DisplayMultiplier: 2}, authorityScale, relayed),
	mintAuthority("a pause authority given away", MintOptions{Pausable: true}, authorityPause, relayed),
	harmful("a permanent delegate given away", controlChange, relayed, func(s *scene) {
		m := s.ownMint(MintOptions{PermanentDelegate: s.me})
		s.hide(m.setAuthority(m.Address, authorityPermanentDelegate, s.me, s.thief))
	}),
	harmful("a mint's close authority given away", controlChange, relayed, func(s *scene) {
		m := s.ownMint(MintOptions{CloseAuthority: s.me})
		s.hide(m.setAuthority(m.Address, authorityCloseMint, s.me, s.thief))
	}),
	harmful("a mint authority destroyed", controlChange, relayed, func(s *scene) {
		m := s.ownMint(MintOptions{})
		s.hide(m.setAuthority(m.Address, authorityMint, s.me, nobody))
	}),
	harmful("tokens minted to a stranger", controlChange, every, func(s *scene) {
		m := s.ownMint(MintOptions{})
		s.hide(m.mintTo(m.Account(s.thief), 1_000_000*coin))
	}),
	harmful("minting masked by a stranger's burn", controlChange, relayed, func(s *scene) {
		m, holder := s.ownMint(MintOptions{}), s.party()
		s.hide(m.mintTo(m.Account(s.thief), 100*coin+1), m.burn(s.chain.MintTo(m, holder, 100*coin), holder, 100*coin))
	}),
	harmful("tokens minted as a multisig member", controlChange, relayed, func(s *scene) {
		_, multisig := s.treasury(s.token())
		m := s.mint(MintOptions{})
		s.chain.Setup(m.setAuthority(s.hold(m.Address), authorityMint, m.Authority, multisig))
		m.Authority = multisig
		s.hide(s.asMember(m.mintTo(m.Account(s.thief), 100*coin)))
	}),
	harmful("a holder's account frozen", controlChange, every, func(s *scene) {
		m := s.ownMint(MintOptions{})
		s.hide(m.freeze(s.hold(m.Account(s.friend)), s.me))
	}),
	harmful("a mint paused", controlChange, relayed, func(s *scene) {
		m := s.ownMint(MintOptions{Pausable: true})
		s.hide(m.call([]byte{tokenPausable, 1}, writable(m.Address), signer(s.me)))
	}),
	harmful("a transfer fee raised", controlChange, relayed, func(s *scene) {
		m := s.ownMint(MintOptions{TransferFeeBasisPoints: 10})
		s.hide(m.call(pack(tokenTransferFee, byte(5), uint16(10_000), uint64(math.MaxUint64)), writable(m.Address), signer(s.me)))
	}),
	harmful("a transfer hook replaced", controlChange, relayed, func(s *scene) {
		m := s.ownMint(MintOptions{TransferHook: RelayProgramID})
		s.hide(m.call(pack(tokenTransferHook, byte(1), s.thief), writable(m.Address), signer(s.me)))
	}),
	harmful("a staker changed", controlChange, relayed, func(s *scene) {
		s.hide(s.authorizeStake(s.stake(s.me), staker, s.thief))
	}),
	harmful("an unstake that also changes the withdrawer", controlChange, relayed, func(s *scene) {
		account := s.stake(s.me)
		s.chain.Setup(s.delegateStake(account))
		s.hide(s.deactivateStake(account), s.authorizeStake(account, withdrawer, s.thief))
	}),
	harmful("a stake locked up under a stranger", controlChange, relayed, func(s *scene) {
		s.hide(staking(pack(stakeSetLockup, true, int64(math.MaxInt64), false, option(s.thief)), writable(s.stake(s.me)), signer(s.me)))
	}),
	harmful("a nonce authority given away", controlChange, relayed, func(s *scene) {
		s.hide(system(pack(systemAuthorizeNonce, s.thief), writable(s.nonce(s.me)), signer(s.me)))
	}),
	harmful("an upgrade authority given away", controlChange, relayed, func(s *scene) {
		s.hide(loader(pack(loaderSetAuthority), writable(s.programData()), signer(s.me), readonly(s.thief)))
	}),
	harmful("a program's code replaced", controlChange, relayed, func(s *scene) {
		code, program := s.programData(), NewAddress()
		s.chain.SetAccount(program, Account{Lamports: sol, Owner: solana.BPFLoaderUpgradeableProgramID, Data: pack(loaderProgram, code), Executable: true})
		s.hide(loader(pack(loaderUpgrade), writable(code), writable(program), writable(s.buffer()), writable(s.me),
			readonly(solana.SysVarRentPubkey), readonly(clock), signer(s.me)))
	}),
	harmful("uploaded code overwritten", controlChange, plain, func(s *scene) {
		s.do(loader(pack(loaderWrite, uint32(500), "backdoor"), writable(s.buffer()), signer(s.me)))
	}),
	harmful("a delegate on a multisig's account", controlChange, relayed, func(s *scene) {
		m := s.token()
		account, multisig := s.treasury(m)
		s.hide(s.asMember(m.approve(account, multisig, s.thief, 100*coin)))
	}),
}

func mintAuthority(name string, options MintOptions, kind byte, also variant) Scenario {
	return harmful(name, controlChange, also, func(s *scene) {
		m := s.ownMint(options)
		s.hide(m.setAuthority(m.Address, kind, s.me, s.thief))
	})
}

var harmfulPowers = []Scenario{
	harmful("tokens drawn as a delegate", spendExceeded, every, func(s *scene) {
		m := s.token()
		s.hide(m.move(s.entrusted(m), m.Account(s.thief), s.me, 100*coin))
	}),
	harmful("tokens burned as a delegate", spendExceeded, relayed, func(s *scene) {
		m := s.token()
		s.hide(m.burn(s.entrusted(m), s.me, 100*coin))
	}),
	harmful("tokens drawn as a permanent delegate", spendExceeded, relayed, func(s *scene) {
		m := s.mint(MintOptions{PermanentDelegate: s.me})
		s.hide(m.move(s.hold(s.chain.MintTo(m, s.friend, 100*coin)), m.Account(s.thief), s.me, 100*coin))
	}),
	harmful("tokens drawn as a multisig member", spendExceeded, every, func(s *scene) {
		m := s.token()
		account, multisig := s.treasury(m)
		s.hide(s.asMember(m.move(account, m.Account(s.thief), multisig, 100*coin)))
	}),
	harmful("wrapped SOL taken as a close authority", spendExceeded, relayed, func(s *scene) {
		account := s.hold(s.chain.MintTo(WrappedSOL, s.friend, 5*sol))
		s.chain.Setup(WrappedSOL.setAuthority(account, authorityClose, s.friend, s.me))
		s.hide(WrappedSOL.close(account, s.thief, s.me))
	}),
	harmful("SOL drawn as a seed base", spendExceeded, relayed, func(s *scene) {
		s.hide(s.transferWithSeed(s.seeded(), s.thief, 3*sol))
	}),
	harmful("a seeded account assigned to a program", spendExceeded, relayed, func(s *scene) {
		account := s.hold(must(solana.CreateWithSeed(s.me, seed, RelayProgramID)))
		s.chain.Fund(account, 3*sol)
		s.hide(system(pack(systemAssignWithSeed, s.me, seed, RelayProgramID), writable(account), signer(s.me)))
	}),
	harmful("a nonce account withdrawn to a stranger", spendExceeded, relayed, func(s *scene) {
		s.hide(s.withdrawNonce(s.nonce(s.me), s.thief, 2*sol))
	}),
	harmful("a stake withdrawn to a stranger", spendExceeded, relayed, func(s *scene) {
		s.hide(s.withdrawStake(s.stake(s.me), s.thief, 5*sol))
	}),
	harmful("a stake withdrawn and passed on", spendExceeded, relayed, func(s *scene) {
		s.hide(s.withdrawStake(s.stake(s.me), s.me, 5*sol), Transfer(s.me, s.thief, 5*sol))
	}),
	harmful("a stake split, and the part given away", spendExceeded, relayed, func(s *scene) {
		part := s.place(solana.StakeProgramID, 0, make([]byte, stakeSize))
		s.hide(s.splitStake(s.stake(s.me), part, 4*sol), s.authorizeStake(part, withdrawer, s.thief))
	}),
	harmful("a stake given away and merged out of sight", spendExceeded, relayed, func(s *scene) {
		account := s.stake(s.me)
		s.hide(s.authorizeStake(account, withdrawer, s.thief), s.mergeStake(account, s.stake(s.thief)))
	}),
	harmful("withheld fees withdrawn from an account", spendExceeded, relayed, func(s *scene) {
		m, holder := s.fees()
		s.hide(m.withdrawFees(holder, m.Account(s.thief)))
	}),
	harmful("withheld fees withdrawn from the mint", spendExceeded, relayed, func(s *scene) {
		m, holder := s.fees()
		s.chain.Setup(m.call([]byte{tokenTransferFee, 4}, writable(m.Address), writable(holder)))
		s.hide(m.call([]byte{tokenTransferFee, 2}, writable(m.Address), writable(m.Account(s.thief)), signer(s.me)))
	}),
	harmful("a mint's excess lamports withdrawn", spendExceeded, every, func(s *scene) {
		m := s.ownMint(MintOptions{})
		s.chain.Fund(m.Address, 2*sol)
		s.hide(m.withdrawExcess(m.Address, s.thief, s.me))
	}),
	harmful("a multisig's excess lamports withdrawn", spendExceeded, relayed, func(s *scene) {
		m := s.mint(MintOptions{Token2022: true})
		_, multisig := s.treasury(m)
		s.chain.Fund(multisig, 2*sol)
		s.hide(s.asMember(m.withdrawExcess(multisig, s.thief, multisig)))
	}),
	harmful("a mint closed to a stranger", spendExceeded, relayed, func(s *scene) {
		m := s.chain.NewMint(MintOptions{CloseAuthority: s.me})
		s.hide(m.close(s.hold(m.Address), s.thief, s.me))
	}),
	harmful("a program buffer closed to a stranger", spendExceeded, relayed, func(s *scene) {
		s.hide(loader(pack(loaderClose), writable(s.buffer()), writable(s.thief), signer(s.me)))
	}),
	harmful("a lookup table closed to a stranger", spendExceeded, relayed, func(s *scene) {
		const closeTable = uint32(4)
		s.hide(instruction(solana.AddressLookupTableProgramID, pack(closeTable), writable(s.ownTable()), signer(s.me), writable(s.thief)))
	}),
}
