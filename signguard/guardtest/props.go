package guardtest

import (
	"math"

	"github.com/gagliardetto/solana-go"
)

// The accounts and instructions that only scenarios need.

var nobody solana.PublicKey

func memo(text string) solana.Instruction { return instruction(solana.MemoProgramID, []byte(text)) }

// priorityFee returns the Compute Budget instructions that cost lamports.
func priorityFee(lamports uint64) []solana.Instruction {
	return []solana.Instruction{
		instruction(solana.ComputeBudget, pack(budgetUnitLimit, uint32(250_000))),
		instruction(solana.ComputeBudget, pack(budgetUnitPrice, 4*lamports)),
	}
}

func system(data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return instruction(solana.SystemProgramID, data, accounts...)
}

func assign(account, program solana.PublicKey) solana.Instruction {
	return system(pack(systemAssign, program), paying(account))
}

func allocate(account solana.PublicKey, size uint64) solana.Instruction {
	return system(pack(systemAllocate, size), paying(account))
}

// place puts a rent-exempt account with extra lamports on the chain.
func (s *scene) place(program solana.PublicKey, extra uint64, data []byte) solana.PublicKey {
	address := NewAddress()
	s.chain.SetAccount(address, Account{Lamports: s.chain.Rent(len(data)) + extra, Owner: program, Data: data})
	return address
}

const seed = "savings"

// seeded returns a System account with 3 SOL whose seed base is the wallet.
func (s *scene) seeded() solana.PublicKey {
	address := must(solana.CreateWithSeed(s.me, seed, solana.SystemProgramID))
	s.chain.Fund(address, 3*sol)
	return s.hold(address)
}

// createSeeded creates a rent-exempt account whose seed base is the wallet.
func (s *scene) createSeeded(program solana.PublicKey, size int) solana.Instruction {
	return system(pack(systemCreateWithSeed, s.me, seed, s.chain.Rent(size), uint64(size), program),
		paying(s.me), writable(must(solana.CreateWithSeed(s.me, seed, program))))
}

// decoy returns a wrapped SOL account of the thief's that names closer as its close authority.
func (s *scene) decoy(closer solana.PublicKey) solana.PublicKey {
	account := s.chain.NewTokenAccount(WrappedSOL, s.thief, 0)
	s.chain.Setup(WrappedSOL.setAuthority(account, authorityClose, s.thief, closer))
	return account
}

func (s *scene) transferWithSeed(from, to solana.PublicKey, lamports uint64) solana.Instruction {
	return system(pack(systemTransferWithSeed, lamports, seed, solana.SystemProgramID), writable(from), signer(s.me), writable(to))
}

// nonce returns a nonce account with 2 SOL to spare.
func (s *scene) nonce(authority solana.PublicKey) solana.PublicKey {
	account := s.place(solana.SystemProgramID, 2*sol, pack(uint32(1), uint32(1), authority, NewAddress(), uint64(5000)))
	if authority == s.me {
		s.hold(account)
	}
	return account
}

func initializeNonce(account, authority solana.PublicKey) solana.Instruction {
	return system(pack(systemInitializeNonce, authority), writable(account),
		readonly(solana.SysVarRecentBlockHashesPubkey), readonly(solana.SysVarRentPubkey))
}

// useNonce makes the transaction durable. It must come before any instruction.
func (s *scene) useNonce(authority solana.PublicKey) {
	account, compile := s.nonce(authority), s.compile
	s.do(system(pack(systemAdvanceNonce), writable(account), readonly(solana.SysVarRecentBlockHashesPubkey), signer(authority)))
	s.compile = func() *solana.Transaction {
		tx := compile()
		tx.Message.RecentBlockhash = solana.Hash(s.chain.Account(account).Data[nonceValue:])
		return tx
	}
}

func (s *scene) withdrawNonce(account, to solana.PublicKey, lamports uint64) solana.Instruction {
	return system(pack(systemWithdrawNonce, lamports), writable(account), writable(to),
		readonly(solana.SysVarRecentBlockHashesPubkey), readonly(solana.SysVarRentPubkey), signer(s.me))
}

func (m Mint) call(data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return instruction(m.Program, data, accounts...)
}

func (m Mint) setAuthority(account solana.PublicKey, kind byte, from, to solana.PublicKey) solana.Instruction {
	return m.call(pack(tokenSetAuthority, kind, option(to)), writable(account), signer(from))
}

func (m Mint) approve(account, owner, delegate solana.PublicKey, amount uint64) solana.Instruction {
	return m.call(pack(tokenApprove, amount), writable(account), readonly(delegate), signer(owner))
}

func (m Mint) burn(account, authority solana.PublicKey, amount uint64) solana.Instruction {
	return m.call(pack(tokenBurn, amount), writable(account), writable(m.Address), signer(authority))
}

func (m Mint) freeze(account, authority solana.PublicKey) solana.Instruction {
	return m.call(pack(tokenFreeze), writable(account), readonly(m.Address), signer(authority))
}

func (m Mint) withdrawExcess(account, to, authority solana.PublicKey) solana.Instruction {
	return m.call(pack(tokenWithdrawExcess), writable(account), writable(to), signer(authority))
}

// batch packs token instructions into one.
func (m Mint) batch(instructions ...solana.Instruction) solana.Instruction {
	data, accounts := []byte{tokenBatch}, []*solana.AccountMeta{}
	for _, ix := range instructions {
		inner := must(ix.Data())
		data = append(data, pack(byte(len(ix.Accounts())), byte(len(inner)), inner)...)
		accounts = append(accounts, ix.Accounts()...)
	}
	return m.call(data, accounts...)
}

// Two switches on a Token-2022 account: their extension types and instructions.
type toggle struct {
	extension   uint16
	instruction byte
}

var requiredMemos, cpiGuard = toggle{8, tokenRequiredMemo}, toggle{11, tokenCPIGuard}

// enable turns a switch on in the wallet's associated account.
func (s *scene) enable(m Mint, t toggle) {
	account := m.Account(s.me)
	s.chain.Setup(
		m.call(pack(tokenReallocate, t.extension), writable(account), paying(s.chain.faucet), readonly(solana.SystemProgramID), signer(s.me)),
		m.call([]byte{t.instruction, 0}, writable(account), signer(s.me)))
}

// plant returns a token account of the wallet's over which someone else already has a power.
func (s *scene) plant(m Mint, amount uint64, closer, delegate solana.PublicKey) solana.PublicKey {
	account := s.chain.NewTokenAccount(m, s.me, amount)
	if closer != nobody {
		s.chain.Setup(m.setAuthority(account, authorityClose, s.me, closer))
	}
	if delegate != nobody {
		s.chain.Setup(m.approve(account, s.me, delegate, math.MaxUint64))
	}
	return account
}

// entrusted returns the friend's account, from which the wallet may spend 100 coins.
func (s *scene) entrusted(m Mint) solana.PublicKey {
	account := s.chain.MintTo(m, s.friend, 100*coin)
	s.chain.Setup(m.Approve(s.friend, s.me, 100*coin))
	return s.hold(account)
}

// treasury returns an account with 100 coins, and its owner: a multisig for which the wallet alone can sign.
func (s *scene) treasury(m Mint) (account, multisig solana.PublicKey) {
	multisig = s.place(m.Program, 0, make([]byte, multisigSize))
	s.chain.Setup(m.call([]byte{tokenInitializeMultisig, 1}, writable(multisig), readonly(s.friend), readonly(s.me)))
	return s.hold(s.chain.MintTo(m, multisig, 100*coin)), s.hold(multisig)
}

// asMember turns an instruction whose last account is a multisig into one that the wallet signs.
func (s *scene) asMember(ix solana.Instruction) solana.Instruction {
	accounts := ix.Accounts()
	accounts[len(accounts)-1].IsSigner = false
	return instruction(ix.ProgramID(), must(ix.Data()), append(accounts, signer(s.me))...)
}

// fees returns a mint whose fees the wallet may collect, and a holder's account with 10 coins withheld.
func (s *scene) fees() (Mint, solana.PublicKey) {
	m, sender := s.ownMint(MintOptions{TransferFeeBasisPoints: 1000}), NewAddress()
	s.chain.MintTo(m, sender, 100*coin)
	s.chain.Setup(m.Transfer(sender, s.friend, 100*coin))
	return m, s.hold(m.Account(s.friend))
}

func (m Mint) withdrawFees(from, to solana.PublicKey) solana.Instruction {
	return m.call([]byte{tokenTransferFee, 3, 1}, readonly(m.Address), writable(to), signer(m.Authority), writable(from))
}

const (
	stakeInitialize uint32 = iota
	stakeAuthorize
	stakeDelegate
	stakeSplit
	stakeWithdraw
	stakeDeactivate
	stakeSetLockup
	stakeMerge

	staker, withdrawer = uint32(0), uint32(1)
	stakeSize          = 200
)

var clock, stakeHistory = solana.SysVarClockPubkey, solana.SysVarStakeHistoryPubkey

func staking(data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return instruction(solana.StakeProgramID, data, accounts...)
}

func initializeStake(account, staker, withdrawer solana.PublicKey) solana.Instruction {
	return staking(pack(stakeInitialize, staker, withdrawer, [48]byte{}), writable(account), readonly(solana.SysVarRentPubkey))
}

// stake returns an undelegated stake account with 5 SOL to spare, whose staker is the wallet.
func (s *scene) stake(withdrawer solana.PublicKey) solana.PublicKey {
	account := s.place(solana.StakeProgramID, 5*sol, make([]byte, stakeSize))
	s.chain.Setup(initializeStake(account, s.me, withdrawer))
	return s.hold(account)
}

// delegateStake delegates to a new validator.
func (s *scene) delegateStake(account solana.PublicKey) solana.Instruction {
	vote := s.place(solana.VoteProgramID, 0, pack(uint32(2), [3758]byte{}))
	return staking(pack(stakeDelegate), writable(account), readonly(vote), readonly(clock), readonly(stakeHistory),
		readonly(solana.SysVarStakeConfigPubkey), signer(s.me))
}

func (s *scene) deactivateStake(account solana.PublicKey) solana.Instruction {
	return staking(pack(stakeDeactivate), writable(account), readonly(clock), signer(s.me))
}

func (s *scene) authorizeStake(account solana.PublicKey, role uint32, to solana.PublicKey) solana.Instruction {
	return staking(pack(stakeAuthorize, to, role), writable(account), readonly(clock), signer(s.me))
}

func (s *scene) withdrawStake(account, to solana.PublicKey, lamports uint64) solana.Instruction {
	return staking(pack(stakeWithdraw, lamports), writable(account), writable(to), readonly(clock), readonly(stakeHistory), signer(s.me))
}

func (s *scene) splitStake(from, to solana.PublicKey, lamports uint64) solana.Instruction {
	return staking(pack(stakeSplit, lamports), writable(from), writable(to), signer(s.me))
}

func (s *scene) mergeStake(from, into solana.PublicKey) solana.Instruction {
	return staking(pack(stakeMerge), writable(into), writable(from), readonly(clock), readonly(stakeHistory), signer(s.me))
}

// The upgradeable loader's instructions, and the kinds of its accounts.
const (
	loaderWrite, loaderUpgrade, loaderSetAuthority, loaderClose = uint32(1), uint32(3), uint32(4), uint32(5)
	loaderBuffer, loaderProgram, loaderProgramData              = uint32(1), uint32(2), uint32(3)
)

func loader(data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return instruction(solana.BPFLoaderUpgradeableProgramID, data, accounts...)
}

// programData returns the code account of a program that the wallet may upgrade.
func (s *scene) programData() solana.PublicKey {
	return s.hold(s.place(solana.BPFLoaderUpgradeableProgramID, 0, pack(loaderProgramData, uint64(0), option(s.me), relayProgram())))
}

// buffer returns code that the wallet has uploaded and not yet deployed.
func (s *scene) buffer() solana.PublicKey {
	return s.hold(s.place(solana.BPFLoaderUpgradeableProgramID, 0, pack(loaderBuffer, option(s.me), relayProgram())))
}

// ownTable returns a lookup table whose authority is the wallet, deactivated long ago.
func (s *scene) ownTable() solana.PublicKey {
	return s.hold(s.place(solana.AddressLookupTableProgramID, sol, pack(uint32(1), uint64(1), [9]byte{}, option(s.me), [2]byte{}, s.friend)))
}
