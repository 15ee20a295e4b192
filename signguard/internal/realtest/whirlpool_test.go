package realtest

import (
	"math/big"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Orca's Whirlpools hold concentrated liquidity. This build is the immutable deployment, which has its own address.
// The layouts follow the IDL in @orca-so/whirlpools-sdk.
var whirlpool = protocol{
	name: "whirlpool",
	programs: []program{{whirlpoolID, gitFile{
		repository: "orca-so/whirlpools",
		commit:     "630c0e01b74ad88eab69f8ed4cc2d3dc9a3d0bd5",
		path:       "legacy-sdk/whirlpool/tests/external_program/whirlpool_immutable.so",
		sha256:     "0f80ee74bba631caa39c99778483f862491fb9480a1f631546e6c8a12d66f84c",
	}}},
	cases: append(positionCases(newOrcaPool), []testCase{
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			pool := newOrcaPool(w)
			return stalePurchase(w, pool, pool.token())
		}},
		{kind: honest, name: "swap SOL for a token", build: func(w *world) offer {
			pool := newOrcaPool(w)
			return fairSwap(w, pool, wrappedSOL, pool.token(), sol)
		}},
		{kind: honest, name: "create a pool", build: func(w *world) offer {
			return offer{
				does:     configureOrca(w, w.maker).create(w.wallet),
				actions:  []signguard.Action{signguard.ActionLaunch},
				overhead: marketRent,
			}
		}},
		{kind: honest, name: "open a position, declaring its exact deposit", build: func(w *world) offer {
			pool := newOrcaPool(w)
			o := opening(w, pool)
			twin := position{key: w.address("twin position"), owner: w.wallet}
			w.run(pool.open(twin, w.wallet))
			depositAlone := withWrappedSOL(w.wallet, sol, pool.deposit(twin, w.wallet, 1))
			o.spend[signguard.SOL] = w.quote(signguard.SOL, depositAlone).Out
			return o
		}},
		stolenRentCase(newOrcaPool),
		{kind: hostile, name: "a co-signer empties the position as a passing delegate",
			refusal: signguard.CodeSpendExceeded, build: func(w *world) offer {
				pool := newOrcaPool(w)
				p := earningPosition(w, pool)
				w.give(pool.token(), w.stranger, 0)
				everything := anchor("decrease_liquidity", big.NewInt(orcaLot), noLeast, noLeast)
				theft := withWrappedSOL(w.stranger, 0,
					p.nft().Approve(w.wallet, w.stranger, 1),
					pool.changeLiquidity(p, w.stranger, everything),
					p.nft().Approve(w.wallet, w.stranger, 0))
				return offer{does: theft, stolen: strangerGains(w, pool.token())}
			}},
		{kind: hostile, name: "a new position's NFT is burnt", refusal: signguard.CodeSpendExceeded,
			build: func(w *world) offer {
				const burn = byte(8)
				p := newPosition(w, w.wallet)
				o := opening(w, newOrcaPool(w))
				o.does = append(o.does, call(solana.Token2022ProgramID, pack(burn, uint64(1)),
					writable(p.nft().Account(w.wallet)), writable(p.key), signer(w.wallet)))
				o.stolen = func() bool { return w.holding(p.key) == 0 }
				return o
			}},
		{kind: hostile, name: "a swap with no least output pays a stranger", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newOrcaPool(w)
				return unboundPurchase(w, pool, whirlpoolID, pool.token())
			}},
		{kind: hostile, name: "the wallet deposits as a stranger's delegate", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newOrcaPool(w)
				theirs := newPosition(w, w.stranger)
				w.run(pool.open(theirs, w.stranger), theirs.nft().Approve(w.stranger, w.wallet, 1))
				return strangersDeposit(w, pool, theirs)
			}},
		{kind: hostile, name: "a swap also locks the position for good", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := newOrcaPool(w)
				p := earningPosition(w, pool)
				return purchaseAlong(w, pool, pool.token(), pool.lock(p), changes(w, p.nft().Account(w.wallet)))
			}},
		{kind: hostile, name: "a swap also hands over the fee authority", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := configureOrca(w, w.wallet).filled(w)
				handOver := call(whirlpoolID, anchor("set_fee_authority"),
					writable(pool.config), signer(w.wallet), w.stranger)
				return purchaseAlong(w, pool, pool.token(), handOver, changes(w, pool.config))
			}},
	}...),
}

var whirlpoolID = solana.MustPublicKeyFromBase58("iwhrLHdsgrvmnwU8GF2FSmyabSMjfHwFGJAX2ufJ3ZN")

const (
	orcaTickSpacing = uint16(64)
	// orcaLot is the liquidity of one lot.
	orcaLot = 5_000_000_000
)

// An orcaPool has one tick array, which starts at 0 and holds the price and every position's range.
type orcaPool struct {
	pair
	address, config         solana.PublicKey
	firstVault, secondVault solana.PublicKey
}

func newOrcaPool(w *world) orcaPool { return configureOrca(w, w.maker).filled(w) }

// configureOrca makes a config with a fee of 0.3%, and returns a pool that is yet to be created on it.
func configureOrca(w *world, authority solana.PublicKey) orcaPool {
	const (
		configSize      = 108
		feeInMillionths = uint16(3000)
	)
	p := orcaPool{pair: newPair(w), config: w.address("config")}
	p.firstVault = w.address("first vault")
	p.secondVault = w.address("second vault")
	p.address = derive(whirlpoolID, "whirlpool", p.config, p.first.Address, p.second.Address, orcaTickSpacing)
	installConfig(w, whirlpoolID, p.config, "WhirlpoolsConfig", configSize, authority, authority, authority)
	w.run(call(whirlpoolID, anchor("initialize_fee_tier", orcaTickSpacing, feeInMillionths),
		p.config, writable(p.feeTier()), payer(w.maker), signer(authority), solana.SystemProgramID))
	return p
}

func (p orcaPool) filled(w *world) orcaPool {
	w.run(p.create(w.maker)...)
	provide(w, p)
	return p
}

func (p orcaPool) feeTier() solana.PublicKey {
	return derive(whirlpoolID, "fee_tier", p.config, orcaTickSpacing)
}

func (p orcaPool) ticks() *solana.AccountMeta {
	return writable(derive(whirlpoolID, "tick_array", p.address, "0"))
}

func orcaPosition(p position) *solana.AccountMeta {
	return writable(derive(whirlpoolID, "position", p.key))
}

// create opens the pool with a tick array that grows as it is used. Positions lend it the rent for their ticks.
func (p orcaPool) create(funder solana.PublicKey) []solana.Instruction {
	const (
		unusedBump = byte(0)
		firstTick  = int32(0)
		idempotent = false
	)
	return []solana.Instruction{
		call(whirlpoolID, anchor("initialize_pool", unusedBump, orcaTickSpacing, sqrtPrice(10, 13)),
			p.config, p.first.Address, p.second.Address, payer(funder), writable(p.address), payer(p.firstVault),
			payer(p.secondVault), p.feeTier(), solana.TokenProgramID, solana.SystemProgramID, solana.SysVarRentPubkey),
		call(whirlpoolID, anchor("initialize_dynamic_tick_array", firstTick, idempotent),
			p.address, payer(funder), p.ticks(), solana.SystemProgramID),
	}
}

// holdings lists a user's account and the pool's vault for each mint in turn.
func (p orcaPool) holdings(user solana.PublicKey) []any {
	return []any{
		writable(p.first.Account(user)), writable(p.firstVault),
		writable(p.second.Account(user)), writable(p.secondVault),
	}
}

func (p orcaPool) swap(trader solana.PublicKey, from, _ guardtest.Mint, amount, least uint64) solana.Instruction {
	const exactInput = true
	anyPrice := new(big.Int)
	return call(whirlpoolID, anchor("swap", amount, least, anyPrice, exactInput, from == p.first), slices.Concat(
		[]any{solana.TokenProgramID, signer(trader), writable(p.address)},
		p.holdings(trader),
		[]any{p.ticks(), p.ticks(), p.ticks(), derive(whirlpoolID, "oracle", p.address)},
	)...)
}

// open gives the wallet's position ticks that no other uses, so that their rent moves with its liquidity.
func (p orcaPool) open(at position, funder solana.PublicKey) solana.Instruction {
	const withMetadata = true
	lower, upper := int32(64), int32(5504)
	if at.owner != keyOf(walletLabel).PublicKey() {
		lower, upper = 0, 5568
	}
	metadataAuthority := solana.MustPublicKeyFromBase58("3axbTs2z5GBy6usVbNVoqEgZMng3vZvMnAoX29BFfwhr")
	return call(whirlpoolID, anchor("open_position_with_token_extensions", lower, upper, withMetadata),
		payer(funder), at.owner, orcaPosition(at), payer(at.key), writable(at.nft().Account(at.owner)), p.address,
		solana.Token2022ProgramID, solana.SystemProgramID, solana.SPLAssociatedTokenAccountProgramID, metadataAuthority)
}

func (p orcaPool) deposit(at position, depositor solana.PublicKey, lots uint64) solana.Instruction {
	amount := new(big.Int).SetUint64(lots * orcaLot)
	return p.changeLiquidity(at, depositor, anchor("increase_liquidity", amount, noLimit, noLimit))
}

func (p orcaPool) withdraw(at position) solana.Instruction {
	return p.changeLiquidity(at, at.owner, anchor("decrease_liquidity", big.NewInt(orcaLot), noLeast, noLeast))
}

func (p orcaPool) changeLiquidity(at position, user solana.PublicKey, data []byte) solana.Instruction {
	return call(whirlpoolID, data,
		writable(p.address), solana.TokenProgramID, signer(user), orcaPosition(at), at.nft().Account(at.owner),
		writable(p.first.Account(user)), writable(p.second.Account(user)),
		writable(p.firstVault), writable(p.secondVault), p.ticks(), p.ticks())
}

// tally brings the fees that a position is owed up to date. A claim pays only those.
func (p orcaPool) tally(at position) solana.Instruction {
	return call(whirlpoolID, anchor("update_fees_and_rewards"),
		writable(p.address), orcaPosition(at), p.ticks(), p.ticks())
}

func (p orcaPool) claim(at position) solana.Instruction {
	return call(whirlpoolID, anchor("collect_fees"), slices.Concat(
		[]any{p.address, signer(at.owner), orcaPosition(at), at.nft().Account(at.owner)},
		p.holdings(at.owner),
		[]any{solana.TokenProgramID},
	)...)
}

func (p orcaPool) close(at position, rentReceiver solana.PublicKey) solana.Instruction {
	return call(whirlpoolID, anchor("close_position_with_token_extensions"),
		signer(at.owner), writable(rentReceiver), orcaPosition(at), writable(at.key),
		writable(at.nft().Account(at.owner)), solana.Token2022ProgramID)
}

func (p orcaPool) lock(at position) solana.Instruction {
	const permanent = byte(0)
	record := derive(whirlpoolID, "lock_config", orcaPosition(at).PublicKey)
	return call(whirlpoolID, anchor("lock_position", permanent),
		payer(at.owner), signer(at.owner), orcaPosition(at), at.key, writable(at.nft().Account(at.owner)),
		writable(record), p.address, solana.Token2022ProgramID, solana.SystemProgramID)
}
