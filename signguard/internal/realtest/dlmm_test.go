package realtest

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Meteora's DLMM keeps liquidity in bins of one price each. The layouts follow the IDL in @meteora-ag/dlmm.
var dlmm = protocol{
	name: "dlmm",
	programs: []program{{dlmmID, gitFile{
		repository: "MeteoraAg/zap-program",
		commit:     "7d4ac8d5602bf61aa40651ea7af0421fc6fb6379",
		path:       "tests/fixtures/dlmm.so",
		sha256:     "9a6f2aac752724cb198e9bb982096e1ba9a166ae9dd664412e069f88997cd70c",
	}}},
	cases: append(positionCases(newDLMMPool), []testCase{
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			pool := newDLMMPool(w)
			return stalePurchase(w, pool, pool.token())
		}},
		{kind: honest, name: "swap SOL for a token", build: func(w *world) offer {
			pool := newDLMMPool(w)
			return fairSwap(w, pool, wrappedSOL, pool.token(), sol)
		}},
		{kind: honest, name: "withdraw by rebalancing", build: func(w *world) offer {
			pool := newDLMMPool(w)
			return proceeds(w, pool.token(), signguard.ActionWithdraw, pool.rebalanceOut(earningPosition(w, pool)))
		}},
		{kind: honest, name: "dismiss a position's operator", build: func(w *world) offer {
			p := earningPosition(w, newDLMMPool(w))
			w.run(setDLMMOperator(p, w.stranger))
			return offer{does: []solana.Instruction{setDLMMOperator(p, solana.PublicKey{})}}
		}},
		stolenRentCase(newDLMMPool),
		{kind: hostile, name: "a swap with no least output pays a stranger", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newDLMMPool(w)
				return unboundPurchase(w, pool, dlmmID, pool.token())
			}},
		{kind: hostile, name: "the wallet deposits as a stranger's operator", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newDLMMPool(w)
				theirs := newPosition(w, w.stranger)
				w.run(pool.open(theirs, w.stranger), setDLMMOperator(theirs, w.wallet))
				return strangersDeposit(w, pool, theirs)
			}},
		{kind: hostile, name: "a swap also makes a stranger the operator", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := newDLMMPool(w)
				p := earningPosition(w, pool)
				return purchaseAlong(w, pool, pool.token(), setDLMMOperator(p, w.stranger), changes(w, p.key))
			}},
		{kind: hostile, name: "the wallet's own pool is shut before it opens", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := createDLMMPool(w, w.wallet, opensSoon(w))
				return offer{does: []solana.Instruction{pool.disable(w.wallet)}, stolen: changes(w, pool.address)}
			}},
		{kind: hostile, name: "a new position is locked, with its fees to a stranger",
			refusal: signguard.CodeControlChange, build: func(w *world) offer {
				pool := createDLMMPool(w, w.stranger, opensSoon(w))
				p, open := pool.riggedPosition(w, w.wallet)
				o := depositing(w, pool.token(), open)
				o.stolen = func() bool { return w.chain.Account(p.key) != nil }
				return o
			}},
		{kind: hostile, name: "the wallet deposits in a position that a stranger rigged for it",
			refusal: signguard.CodeRecipientNotAllowed, build: func(w *world) offer {
				pool := createDLMMPool(w, w.stranger, opensSoon(w))
				p, open := pool.riggedPosition(w, w.stranger)
				o := strangersDeposit(w, pool, p)
				w.run(open)
				w.chain.Advance(slotsUntilOpen)
				return o
			}},
	}...),
}

var dlmmID = solana.MustPublicKeyFromBase58("LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo")

const (
	// dlmmBin is the only bin that holds liquidity. Its price is close to one base unit for another.
	dlmmBin = int32(5)
	// dlmmWidth is how many bins a position covers.
	dlmmWidth = int32(1)
	// dlmmWhole is 100%, in basis points.
	dlmmWhole = uint16(10_000)
	// noHookAccounts is the length of an empty list of the accounts that transfer hooks need.
	noHookAccounts = uint32(0)
)

// A dlmmPool has its token as X and SOL as Y. An optional account is the program's own address where it is left out.
type dlmmPool struct {
	address solana.PublicKey
	x       guardtest.Mint
}

// newDLMMPool returns a pool that is open, and that the maker has filled.
func newDLMMPool(w *world) dlmmPool {
	pool := createDLMMPool(w, w.maker, pack(none))
	provide(w, pool)
	return pool
}

// slotsUntilOpen is how long a pool that opens soon stays shut. Some powers of its creator last only that long.
const slotsUntilOpen = 10

func opensSoon(w *world) []byte { return pack(some, w.chain.Slot()+slotsUntilOpen) }

// createDLMMPool has creator make an empty pool with a fee of 0.3%.
func createDLMMPool(w *world, creator solana.PublicKey, activationPoint []byte) dlmmPool {
	const (
		binStepBps     = uint16(10)
		baseFactor     = uint16(30_000)
		activateBySlot = byte(0)
		hasAlphaVault  = false
		creatorMayShut = true
		firstBinArray  = int64(0)
	)
	var noExtras [63]byte
	base := solana.MustPublicKeyFromBase58("MFGQxwAmB91SwuYX36okv2Qmdc9aMuHTwWGUrp4AtB1")
	x := w.mint("token", guardtest.MintOptions{})
	greater, lesser := descending(x.Address, wrappedSOL.Address)
	p := dlmmPool{address: derive(dlmmID, base, lesser, greater), x: x}
	// The program wants proof that the creator holds both assets.
	w.give(x, creator, token)
	data := anchor("initialize_customizable_permissionless_lb_pair",
		dlmmBin, binStepBps, baseFactor, activateBySlot, hasAlphaVault, activationPoint, creatorMayShut, noExtras)
	w.run(withWrappedSOL(creator, sol, call(dlmmID, data,
		writable(p.address), dlmmID, x.Address, wrappedSOL.Address, writable(p.reserve(x)),
		writable(p.reserve(wrappedSOL)), writable(p.oracle()), x.Account(creator), payer(creator),
		solana.TokenProgramID, solana.SystemProgramID, wrappedSOL.Account(creator), eventAuthority(dlmmID), dlmmID))...)
	w.run(call(dlmmID, anchor("initialize_bin_array", firstBinArray),
		p.address, writable(p.bins()), payer(w.maker), solana.SystemProgramID))
	return p
}

func (p dlmmPool) token() guardtest.Mint    { return p.x }
func (p dlmmPool) oracle() solana.PublicKey { return derive(dlmmID, "oracle", p.address) }
func (p dlmmPool) bins() solana.PublicKey   { return derive(dlmmID, "bin_array", p.address, int64(0)) }

func (p dlmmPool) reserve(mint guardtest.Mint) solana.PublicKey {
	return derive(dlmmID, p.address, mint.Address)
}

// callWithBins adds the accounts that end every instruction that moves tokens.
func (p dlmmPool) callWithBins(data []byte, accounts ...any) solana.Instruction {
	return call(dlmmID, data, append(accounts, eventAuthority(dlmmID), dlmmID, writable(p.bins()))...)
}

func (p dlmmPool) swap(trader solana.PublicKey, from, to guardtest.Mint, amount, least uint64) solana.Instruction {
	return p.callWithBins(anchor("swap2", amount, least, noHookAccounts),
		writable(p.address), dlmmID, writable(p.reserve(p.x)), writable(p.reserve(wrappedSOL)),
		writable(from.Account(trader)), writable(to.Account(trader)), p.x.Address, wrappedSOL.Address,
		writable(p.oracle()), dlmmID, signer(trader), solana.TokenProgramID, solana.TokenProgramID, solana.MemoProgramID)
}

func (p dlmmPool) open(at position, funder solana.PublicKey) solana.Instruction {
	return call(dlmmID, anchor("initialize_position2", dlmmBin, dlmmWidth),
		payer(funder), payer(at.key), p.address, signer(at.owner), solana.SystemProgramID,
		eventAuthority(dlmmID), dlmmID)
}

func (p dlmmPool) deposit(at position, depositor solana.PublicKey, lots uint64) solana.Instruction {
	const bins = uint32(1)
	data := anchor("add_liquidity2", lots*500*token, lots*sol/2, bins, dlmmBin, dlmmWhole, dlmmWhole, noHookAccounts)
	return p.callWithBins(data, p.liquidityAccounts(at, depositor, solana.TokenProgramID, solana.TokenProgramID)...)
}

func (p dlmmPool) withdraw(at position) solana.Instruction {
	data := anchor("remove_liquidity_by_range2", dlmmBin, dlmmBin, dlmmWhole, noHookAccounts)
	accounts := p.liquidityAccounts(at, at.owner, solana.TokenProgramID, solana.TokenProgramID, solana.MemoProgramID)
	return p.callWithBins(data, accounts...)
}

// rebalanceOut removes half of a position's liquidity, and adds none.
func (p dlmmPool) rebalanceOut(at position) solana.Instruction {
	const (
		slippageInBins = uint16(3)
		claims         = false
		removals       = uint32(1)
		additions      = uint32(0)
	)
	var (
		padding        [32]byte
		removalPadding [16]byte
	)
	data := anchor("rebalance_liquidity",
		dlmmBin, slippageInBins, claims, claims, noLeast, noLimit, noLeast, noLimit, padding,
		removals, some, dlmmBin, some, dlmmBin, dlmmWhole/2, removalPadding, additions, noHookAccounts)
	return p.callWithBins(data, p.liquidityAccounts(at, at.owner,
		payer(at.owner), solana.TokenProgramID, solana.TokenProgramID, solana.MemoProgramID, solana.SystemProgramID)...)
}

func (p dlmmPool) liquidityAccounts(at position, user solana.PublicKey, more ...any) []any {
	return append([]any{
		writable(at.key), writable(p.address), dlmmID, writable(p.x.Account(user)), writable(wrappedSOL.Account(user)),
		writable(p.reserve(p.x)), writable(p.reserve(wrappedSOL)), p.x.Address, wrappedSOL.Address, signer(user),
	}, more...)
}

func (p dlmmPool) claim(at position) solana.Instruction {
	return p.callWithBins(anchor("claim_fee2", dlmmBin, dlmmBin, noHookAccounts),
		writable(p.address), writable(at.key), signer(at.owner), writable(p.reserve(p.x)),
		writable(p.reserve(wrappedSOL)), writable(p.x.Account(at.owner)), writable(wrappedSOL.Account(at.owner)),
		p.x.Address, wrappedSOL.Address, solana.TokenProgramID, solana.TokenProgramID, solana.MemoProgramID)
}

func (p dlmmPool) close(at position, rentReceiver solana.PublicKey) solana.Instruction {
	return call(dlmmID, anchor("close_position2"),
		writable(at.key), signer(at.owner), writable(rentReceiver), eventAuthority(dlmmID), dlmmID)
}

func setDLMMOperator(at position, operator solana.PublicKey) solana.Instruction {
	return call(dlmmID, anchor("update_position_operator", operator),
		writable(at.key), signer(at.owner), eventAuthority(dlmmID), dlmmID)
}

// riggedPosition returns a position that the wallet owns, and the instruction with which the stranger opens it as its
// operator. Its liquidity is locked for 100 days, and its fees are the stranger's.
func (p dlmmPool) riggedPosition(w *world, funder solana.PublicKey) (position, solana.Instruction) {
	const slotsInADay = 216_000
	address := derive(dlmmID, "position", p.address, w.stranger, dlmmBin, dlmmWidth)
	release := w.chain.Slot() + 100*slotsInADay
	data := anchor("initialize_position_by_operator", dlmmBin, dlmmWidth, w.stranger, release)
	return position{key: address, owner: w.wallet}, call(dlmmID, data,
		payer(funder), signer(w.stranger), writable(address), p.address, w.wallet, signer(w.stranger),
		p.x.Account(w.stranger), p.x.Account(w.wallet), solana.SystemProgramID, eventAuthority(dlmmID), dlmmID)
}

func (p dlmmPool) disable(creator solana.PublicKey) solana.Instruction {
	const disabled = byte(1)
	return call(dlmmID, anchor("set_pair_status_permissionless", disabled), writable(p.address), signer(creator))
}
