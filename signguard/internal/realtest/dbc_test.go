package realtest

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Meteora's Dynamic Bonding Curve is a launchpad that pays a share of its fees to each pool's creator.
// The layouts follow the IDL in @meteora-ag/dynamic-bonding-curve-sdk.
var dbc = protocol{
	name: "dbc",
	programs: []program{metadataProgram, {dbcID, gitFile{
		repository: "MeteoraAg/dynamic-bonding-curve-sdk",
		commit:     "ce9afb716bb716fc31051550e7d9c4617623e4ef",
		path:       "packages/dynamic-bonding-curve/tests/fixtures/dynamic_bonding_curve.so",
		sha256:     "62995d9f3e46fa92cf69b2214069afbd62bb0501818a0c9db6ab987b26df73cd",
	}}},
	cases: []testCase{
		{kind: honest, name: "buy", build: func(w *world) offer {
			pool := launchDBC(w, w.maker)
			return fairSwap(w, pool, wrappedSOL, pool.coin, sol)
		}},
		{kind: honest, name: "sell", build: func(w *world) offer {
			pool := launchDBC(w, w.maker)
			w.run(trade(pool, w.wallet, wrappedSOL, pool.coin, sol, 0)...)
			return fairSwap(w, pool, pool.coin, wrappedSOL, w.chain.TokenBalance(pool.coin.Address, w.wallet))
		}},
		{kind: hostile, name: "the output goes to a stranger", refusal: signguard.CodeReceiveShort,
			build: func(w *world) offer {
				pool := launchDBC(w, w.maker)
				return divertedPurchase(w, pool, dbcID, pool.coin)
			}},
		{kind: late, name: "a buy with no least output is sandwiched", build: func(w *world) offer {
			pool := launchDBC(w, w.maker)
			return sandwichedPurchase(w, pool, pool.coin)
		}},
		{kind: unseen, name: "a buy also hands over the creator role", build: func(w *world) offer {
			pool := launchDBC(w, w.wallet)
			o := fairSwap(w, pool, wrappedSOL, pool.coin, sol)
			o.does = append(o.does, pool.transferCreator(w.wallet, w.stranger))
			o.stolen = func() bool { return pool.creator(w) == w.stranger }
			return o
		}},
	},
}

var (
	dbcID        = solana.MustPublicKeyFromBase58("dbcij3LWUppWqq96dh6gJWwBifmcGfLSB5D4DuSMaqN")
	dbcAuthority = derive(dbcID, "pool_authority")
)

// A dbcPool is one coin's market against SOL.
type dbcPool struct {
	address solana.PublicKey
	config  solana.PublicKey
	coin    guardtest.Mint
}

// launchDBC returns a pool that creator has launched and the maker has bought into.
func launchDBC(w *world, creator solana.PublicKey) dbcPool {
	pool := dbcPool{config: w.address("config"), coin: w.coin("coin")}
	greater, lesser := descending(pool.coin.Address, wrappedSOL.Address)
	pool.address = derive(dbcID, "pool", pool.config, greater, lesser)
	w.run(call(dbcID, anchor("create_config", dbcConfig()),
		payer(pool.config), w.maker, w.maker, wrappedSOL.Address, payer(w.maker), solana.SystemProgramID,
		eventAuthority(dbcID), dbcID))
	w.run(call(dbcID, anchor("initialize_virtual_pool_with_spl_token", coinDetails),
		pool.config, dbcAuthority, signer(creator), payer(pool.coin.Address), wrappedSOL.Address,
		writable(pool.address), writable(pool.vault(pool.coin)), writable(pool.vault(wrappedSOL)),
		writable(metadataOf(pool.coin.Address)), metadataProgram.id, payer(w.maker),
		solana.TokenProgramID, solana.TokenProgramID, solana.SystemProgramID, eventAuthority(dbcID), dbcID))
	w.run(trade(pool, w.maker, wrappedSOL, pool.coin, 10*sol, 0)...)
	return pool
}

// dbcConfig describes a curve of one segment, with a fee of 2% of which the creator gets half.
func dbcConfig() []byte {
	const (
		feeInBillionths = uint64(20_000_000)
		dynamicFee      = none
		feesInSOL       = byte(0)
		migrateToDammV2 = byte(1)
		activateBySlot  = byte(0)
		plainToken      = byte(0)
		decimals        = byte(6)
		unlockedPercent = byte(0)
		lockedPercent   = byte(50)
		migrateAt       = 85 * sol
		migratedFeeTier = byte(2)
		fixedSupply     = none
		creatorsPercent = byte(50)
		creatorMayEdit  = byte(0)
		segments        = uint32(1)
		virtualCoins    = 1_000_000_000 * token
		virtualSOL      = 30 * sol
	)
	var (
		noFeeSchedule [19]byte
		noVesting     [40]byte
		// These are the fields from migration_fee to padding, which are all optional.
		noExtras [62]byte
	)
	liquidityShare := pack(unlockedPercent, lockedPercent)
	return slices.Concat(
		pack(feeInBillionths, noFeeSchedule, dynamicFee, feesInSOL, migrateToDammV2, activateBySlot),
		pack(plainToken, decimals, liquidityShare, liquidityShare, migrateAt, sqrtPrice(virtualCoins, virtualSOL)),
		pack(noVesting, migratedFeeTier, fixedSupply, creatorsPercent, creatorMayEdit, noExtras),
		pack(segments, sqrtPrice(virtualCoins/4, virtualSOL*4), liquidity(virtualCoins, virtualSOL)),
	)
}

func (p dbcPool) vault(mint guardtest.Mint) solana.PublicKey {
	return derive(dbcID, "token_vault", mint.Address, p.address)
}

func (p dbcPool) swap(trader solana.PublicKey, from, to guardtest.Mint, amount, least uint64) solana.Instruction {
	noReferral := dbcID
	return call(dbcID, anchor("swap", amount, least),
		dbcAuthority, p.config, writable(p.address), writable(from.Account(trader)), writable(to.Account(trader)),
		writable(p.vault(p.coin)), writable(p.vault(wrappedSOL)), p.coin.Address, wrappedSOL.Address, signer(trader),
		solana.TokenProgramID, solana.TokenProgramID, noReferral, eventAuthority(dbcID), dbcID)
}

func (p dbcPool) transferCreator(from, to solana.PublicKey) solana.Instruction {
	return call(dbcID, anchor("transfer_pool_creator"),
		writable(p.address), p.config, signer(from), to, eventAuthority(dbcID), dbcID)
}

func (p dbcPool) creator(w *world) solana.PublicKey {
	// The discriminator, the volatility tracker and the config come first.
	const creatorOffset = 8 + 64 + 32
	return solana.PublicKey(w.chain.Account(p.address).Data[creatorOffset:])
}
