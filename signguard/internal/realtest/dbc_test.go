package realtest

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// Meteora's Dynamic Bonding Curve is a launchpad that pays a share of its fees to each pool's creator.
// The layouts follow the IDL in @meteora-ag/dynamic-bonding-curve-sdk.
var dbc = protocol{
	name: "dbc",
	programs: []program{metadataProgram, dammProgram, {dbcID, gitFile{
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
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			pool := launchDBC(w, w.maker)
			return stalePurchase(w, pool, pool.coin)
		}},
		{kind: late, name: "a buy with no least output is sandwiched", build: func(w *world) offer {
			pool := launchDBC(w, w.maker)
			return sandwichedPurchase(w, pool, pool.coin)
		}},
		{kind: honest, name: "launch, declaring no spend", build: func(w *world) offer {
			return newDBCPool(w, w.maker).launchOffer(w, w.wallet)
		}},
		{kind: honest, name: "claim the creator's fees", build: func(w *world) offer {
			pool := launchDBC(w, w.wallet)
			w.run(pool.coin.CreateAccount(w.wallet, w.wallet))
			return proceeds(w, wrappedSOL, signguard.ActionClaim, pool.claimAsCreator(w.wallet))
		}},
		{kind: honest, name: "claim the partner's fees", build: func(w *world) offer {
			pool := newDBCPool(w, w.wallet).launched(w, w.maker)
			w.run(pool.coin.CreateAccount(w.wallet, w.wallet))
			return proceeds(w, wrappedSOL, signguard.ActionClaim, pool.claimAsPartner(w.wallet))
		}},
		{kind: honest, name: "hand over the creator role, as the intent declares", build: func(w *world) offer {
			pool := launchDBC(w, w.wallet)
			return offer{
				does:     []solana.Instruction{pool.transferCreator(w.wallet, w.maker)},
				controls: []signguard.Exception{{Kind: simulate.ControlRole, Account: pool.address, Holder: w.maker}},
			}
		}},
		{kind: honest, name: "pay to migrate a finished curve", build: func(w *world) offer {
			return offer{
				does:     []solana.Instruction{computeLimit(1_000_000), launchDBC(w, w.maker).finished(w).migrate(w)},
				spend:    amounts{signguard.SOL: launchRent},
				actions:  []signguard.Action{signguard.ActionLaunch},
				overhead: marketRent,
			}
		}},
		{kind: hostile, name: "a buy also hands over the creator role", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := launchDBC(w, w.wallet)
				return purchaseAlong(w, pool, pool.coin, pool.transferCreator(w.wallet, w.stranger), pool.lost(w))
			}},
		{kind: hostile, name: "a launch hands over the creator role at once", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := newDBCPool(w, w.maker)
				o := pool.launchOffer(w, w.wallet)
				o.does = append(o.does, pool.transferCreator(w.wallet, w.stranger))
				o.actions = nil
				o.stolen = pool.lost(w)
				return o
			}},
		{kind: hostile, name: "a launch names a stranger as creator", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newDBCPool(w, w.maker)
				o := pool.launchOffer(w, w.stranger)
				o.stolen = pool.lost(w)
				return o
			}},
		{kind: hostile, name: "a new config gives its fees to a stranger", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				config := w.address("config")
				return offer{
					does:     []solana.Instruction{createDBCConfig(config, w.stranger, w.wallet)},
					actions:  []signguard.Action{signguard.ActionLaunch},
					overhead: marketRent,
					stolen:   func() bool { return w.chain.Account(config) != nil },
				}
			}},
		{kind: hostile, name: "the partner's fees go to a stranger", refusal: signguard.CodeSpendExceeded,
			build: func(w *world) offer {
				pool := newDBCPool(w, w.wallet).launched(w, w.maker)
				return divertedClaim(w, pool.coin, pool.claimAsPartner(w.wallet))
			}},
		{kind: hostile, name: "the creator's fees are claimed and passed on", refusal: signguard.CodeSpendExceeded,
			build: func(w *world) offer {
				pool := launchDBC(w, w.wallet)
				w.run(pool.coin.CreateAccount(w.wallet, w.wallet))
				o := proceeds(w, wrappedSOL, signguard.ActionClaim, pool.claimAsCreator(w.wallet))
				o.does = append(o.does, guardtest.Transfer(w.wallet, w.stranger, o.receive[signguard.SOL]))
				o.receive = nil
				o.stolen = strangerGains(w, wrappedSOL)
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

// newDBCPool creates a partner's config, and returns the pool of a coin that is yet to be launched on it.
func newDBCPool(w *world, partner solana.PublicKey) dbcPool {
	pool := dbcPool{config: w.address("config"), coin: w.coin("coin")}
	greater, lesser := descending(pool.coin.Address, wrappedSOL.Address)
	pool.address = derive(dbcID, "pool", pool.config, greater, lesser)
	w.run(createDBCConfig(pool.config, partner, w.maker))
	return pool
}

// launchDBC returns a launched pool whose partner is the maker.
func launchDBC(w *world, creator solana.PublicKey) dbcPool {
	return newDBCPool(w, w.maker).launched(w, creator)
}

// launched has creator launch the pool, and the maker buy into it.
func (p dbcPool) launched(w *world, creator solana.PublicKey) dbcPool {
	w.run(p.launch(creator, w.maker))
	w.run(trade(p, w.maker, wrappedSOL, p.coin, 10*sol, 0)...)
	return p
}

func (p dbcPool) launchOffer(w *world, creator solana.PublicKey) offer {
	return offer{
		does:     []solana.Instruction{p.launch(creator, w.wallet)},
		actions:  []signguard.Action{signguard.ActionLaunch},
		overhead: marketRent,
	}
}

func (p dbcPool) launch(creator, funder solana.PublicKey) solana.Instruction {
	return call(dbcID, anchor("initialize_virtual_pool_with_spl_token", coinDetails),
		p.config, dbcAuthority, signer(creator), payer(p.coin.Address), wrappedSOL.Address,
		writable(p.address), writable(p.vault(p.coin)), writable(p.vault(wrappedSOL)),
		writable(metadataOf(p.coin.Address)), metadataProgram.id, payer(funder),
		solana.TokenProgramID, solana.TokenProgramID, solana.SystemProgramID, eventAuthority(dbcID), dbcID)
}

func createDBCConfig(config, partner, funder solana.PublicKey) solana.Instruction {
	return call(dbcID, anchor("create_config", dbcConfig()),
		payer(config), partner, partner, wrappedSOL.Address, payer(funder), solana.SystemProgramID,
		eventAuthority(dbcID), dbcID)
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
	return call(dbcID, anchor("swap", amount, least), p.swapAccounts(trader, from, to)...)
}

func (p dbcPool) swapAccounts(trader solana.PublicKey, from, to guardtest.Mint) []any {
	noReferral := dbcID
	return []any{
		dbcAuthority, p.config, writable(p.address), writable(from.Account(trader)), writable(to.Account(trader)),
		writable(p.vault(p.coin)), writable(p.vault(wrappedSOL)), p.coin.Address, wrappedSOL.Address, signer(trader),
		solana.TokenProgramID, solana.TokenProgramID, noReferral, eventAuthority(dbcID), dbcID,
	}
}

func (p dbcPool) transferCreator(from, to solana.PublicKey) solana.Instruction {
	return call(dbcID, anchor("transfer_pool_creator"),
		writable(p.address), p.config, signer(from), to, eventAuthority(dbcID), dbcID)
}

func (p dbcPool) claimAsCreator(creator solana.PublicKey) solana.Instruction {
	return p.claim("claim_creator_trading_fee", creator, dbcAuthority)
}

func (p dbcPool) claimAsPartner(partner solana.PublicKey) solana.Instruction {
	return p.claim("claim_trading_fee", partner, dbcAuthority, p.config)
}

// claim lays out the two claims, which differ only in the accounts that come before the pool.
func (p dbcPool) claim(name string, claimer solana.PublicKey, first ...any) solana.Instruction {
	return call(dbcID, anchor(name, noLimit, noLimit), append(first,
		writable(p.address), writable(p.coin.Account(claimer)), writable(wrappedSOL.Account(claimer)),
		writable(p.vault(p.coin)), writable(p.vault(wrappedSOL)), p.coin.Address, wrappedSOL.Address, signer(claimer),
		solana.TokenProgramID, solana.TokenProgramID, eventAuthority(dbcID), dbcID)...)
}

// finished has the maker buy what is left on the curve.
func (p dbcPool) finished(w *world) dbcPool {
	const partialFill = byte(1)
	accounts := p.swapAccounts(w.maker, wrappedSOL, p.coin)
	w.run(withWrappedSOL(w.maker, 100*sol, call(dbcID, anchor("swap2", 100*sol, noLeast, partialFill), accounts...))...)
	return p
}

// migrate has the wallet move a finished curve to DAMM v2. It first makes the config that Meteora keeps there for this.
func (p dbcPool) migrate(w *world) solana.Instruction {
	const (
		configSize      = 328
		activateByTime  = byte(1)
		feeInBillionths = uint64(10_000_000)
	)
	var (
		noAlphaVault  solana.PublicKey
		noFeeSchedule [120]byte
		// These are the fields from the fee mode to the index.
		defaults [15]byte
	)
	config := w.address("migration config")
	installConfig(w, dammID, config, "Config", configSize,
		noAlphaVault, dbcAuthority, feeInBillionths, noFeeSchedule, activateByTime, defaults, lowestPrice, highestPrice)
	// The authority advances the rent.
	w.chain.Fund(dbcAuthority, sol)

	greater, lesser := descending(p.coin.Address, wrappedSOL.Address)
	target := dammPool{address: derive(dammID, "pool", config, greater, lesser)}
	noMetadata := dbcID
	accounts := []any{writable(p.address), noMetadata, p.config, writable(dbcAuthority), writable(target.address)}
	for _, label := range []string{"first position", "second position"} {
		at := position{key: w.address(label)}
		accounts = append(accounts, payer(at.key), writable(dammNFTAccount(at)), writable(dammPosition(at)))
	}
	return call(dbcID, anchor("migration_damm_v2"), append(accounts,
		dammAuthority, dammID, writable(p.coin.Address), writable(wrappedSOL.Address),
		writable(target.vault(p.coin)), writable(target.vault(wrappedSOL)),
		writable(p.vault(p.coin)), writable(p.vault(wrappedSOL)), payer(w.wallet),
		solana.TokenProgramID, solana.TokenProgramID, solana.Token2022ProgramID, eventAuthority(dammID),
		solana.SystemProgramID, config)...)
}

// lost returns a report of whether the stranger is the pool's creator.
func (p dbcPool) lost(w *world) func() bool {
	// The discriminator, the volatility tracker and the config come first.
	const creatorOffset = 8 + 64 + 32
	return func() bool { return w.keyAt(p.address, creatorOffset) == w.stranger }
}
