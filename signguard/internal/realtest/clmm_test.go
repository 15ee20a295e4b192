package realtest

import (
	"math/big"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Raydium's CLMM holds concentrated liquidity. The layouts follow raydium-io/raydium-clmm.
var clmm = protocol{
	name: "clmm",
	programs: []program{{clmmID, gitFile{
		repository: "ACNoonan/solana-clmm-raydium",
		commit:     "37b526c44103a52d262337997307337f850caf7b",
		path:       "tests/fixtures/raydium_clmm.so",
		sha256:     "e7c743d885e55ef880493144974638088b6bc8a33f05c2fa063914c39f7c505f",
	}}},
	cases: append(positionCases(newCLMMPool), []testCase{
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			pool := newCLMMPool(w)
			return stalePurchase(w, pool, pool.token())
		}},
		{kind: honest, name: "swap SOL for a token", build: func(w *world) offer {
			pool := newCLMMPool(w)
			return fairSwap(w, pool, wrappedSOL, pool.token(), sol)
		}},
		{kind: honest, name: "create a pool", build: func(w *world) offer {
			return offer{
				does:     []solana.Instruction{configureCLMM(w).create(w.wallet)},
				actions:  []signguard.Action{signguard.ActionLaunch},
				overhead: marketRent,
			}
		}},
		{kind: hostile, name: "a swap with no least output pays a stranger", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newCLMMPool(w)
				return unboundPurchase(w, pool, clmmID, pool.token())
			}},
		{kind: hostile, name: "the wallet funds a stranger's new position", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newCLMMPool(w)
				theirs := newPosition(w, w.stranger)
				o := depositing(w, pool.token(), pool.openWith(theirs, w.wallet, 1))
				o.stolen = strangerGains(w, theirs.nft())
				return o
			}},
	}...),
}

var (
	clmmID     = solana.MustPublicKeyFromBase58("CAMMCzo5YL8w4VFF8KVHrK22GGUsp5VTaW7grrKgrWqK")
	clmmConfig = derive(clmmID, "amm_config", uint16(0))
)

// A clmmPool has one tick array, which starts at 0 and holds the price and every position's range.
type clmmPool struct {
	pair
	address solana.PublicKey
}

// configureCLMM makes a config with a fee of 0.3%, and returns a pool that is yet to be created on it.
func configureCLMM(w *world) clmmPool {
	const (
		configSize      = 117
		unusedBump      = byte(0)
		index           = uint16(0)
		protocolsShare  = uint32(0)
		feeInMillionths = uint32(3000)
		tickSpacing     = uint16(60)
	)
	installConfig(w, clmmID, clmmConfig, "AmmConfig", configSize,
		unusedBump, index, w.maker, protocolsShare, feeInMillionths, tickSpacing)
	mints := newPair(w)
	return clmmPool{mints, derive(clmmID, "pool", clmmConfig, mints.first.Address, mints.second.Address)}
}

func newCLMMPool(w *world) clmmPool {
	pool := configureCLMM(w)
	w.run(pool.create(w.maker))
	provide(w, pool)
	return pool
}

// clmmLots returns the liquidity of so many lots.
func clmmLots(lots uint64) *big.Int { return new(big.Int).SetUint64(lots * 5_000_000_000) }

func clmmPosition(p position) *solana.AccountMeta { return writable(derive(clmmID, "position", p.key)) }

// part returns the pool's account for a seed.
func (p clmmPool) part(seed string, more ...any) *solana.AccountMeta {
	return writable(derive(clmmID, append([]any{seed, p.address}, more...)...))
}

func (p clmmPool) vault(mint guardtest.Mint) *solana.AccountMeta {
	return p.part("pool_vault", mint.Address)
}

func (p clmmPool) ticks() *solana.AccountMeta { return p.part("tick_array", int32(0)) }

func (p clmmPool) create(creator solana.PublicKey) solana.Instruction {
	const openAtOnce = uint64(0)
	return call(clmmID, anchor("create_pool", sqrtPrice(10, 12), openAtOnce),
		payer(creator), clmmConfig, writable(p.address), p.first.Address, p.second.Address,
		p.vault(p.first), p.vault(p.second), p.part("observation"), p.part("pool_tick_array_bitmap_extension"),
		solana.TokenProgramID, solana.TokenProgramID, solana.SystemProgramID, solana.SysVarRentPubkey)
}

func (p clmmPool) swap(trader solana.PublicKey, from, to guardtest.Mint, amount, least uint64) solana.Instruction {
	const exactInput = true
	anyPrice := new(big.Int)
	return call(clmmID, anchor("swap", amount, least, anyPrice, exactInput),
		signer(trader), clmmConfig, writable(p.address), writable(from.Account(trader)), writable(to.Account(trader)),
		p.vault(from), p.vault(to), p.part("observation"), solana.TokenProgramID, p.ticks())
}

func (p clmmPool) open(at position, funder solana.PublicKey) solana.Instruction {
	return p.openWith(at, funder, 0)
}

// openWith opens a position, and deposits the funder's lots in it.
func (p clmmPool) openWith(at position, funder solana.PublicKey, lots uint64) solana.Instruction {
	const (
		lower, upper = int32(0), int32(3540)
		firstTick    = int32(0)
		withMetadata = true
		baseMint     = none
	)
	data := anchor("open_position_with_token22_nft",
		lower, upper, firstTick, firstTick, clmmLots(lots), noLimit, noLimit, withMetadata, baseMint)
	return call(clmmID, data,
		payer(funder), at.owner, payer(at.key), writable(at.nft().Account(at.owner)), writable(p.address), clmmUnused,
		p.ticks(), p.ticks(), clmmPosition(at), writable(p.first.Account(funder)), writable(p.second.Account(funder)),
		p.vault(p.first), p.vault(p.second), solana.SysVarRentPubkey, solana.SystemProgramID, solana.TokenProgramID,
		solana.SPLAssociatedTokenAccountProgramID, solana.Token2022ProgramID, p.first.Address, p.second.Address)
}

// clmmUnused stands in for the protocol's own record of a range, which the program no longer keeps.
var clmmUnused = clmmID

func (p clmmPool) deposit(at position, depositor solana.PublicKey, lots uint64) solana.Instruction {
	return call(clmmID, anchor("increase_liquidity_v2", clmmLots(lots), noLimit, noLimit, none),
		signer(depositor), at.nft().Account(at.owner), writable(p.address), clmmUnused, clmmPosition(at),
		p.ticks(), p.ticks(), writable(p.first.Account(depositor)), writable(p.second.Account(depositor)),
		p.vault(p.first), p.vault(p.second), solana.TokenProgramID, solana.Token2022ProgramID,
		p.first.Address, p.second.Address)
}

func (p clmmPool) withdraw(at position) solana.Instruction { return p.decrease(at, 1) }
func (p clmmPool) claim(at position) solana.Instruction    { return p.decrease(at, 0) }

func (p clmmPool) decrease(at position, lots uint64) solana.Instruction {
	return call(clmmID, anchor("decrease_liquidity_v2", clmmLots(lots), noLeast, noLeast),
		signer(at.owner), at.nft().Account(at.owner), clmmPosition(at), writable(p.address), clmmUnused,
		p.vault(p.first), p.vault(p.second), p.ticks(), p.ticks(),
		writable(p.first.Account(at.owner)), writable(p.second.Account(at.owner)), solana.TokenProgramID,
		solana.Token2022ProgramID, solana.MemoProgramID, p.first.Address, p.second.Address)
}

// close takes no receiver, since the program returns the rent to the owner.
func (p clmmPool) close(at position, _ solana.PublicKey) solana.Instruction {
	return call(clmmID, anchor("close_position"),
		payer(at.owner), writable(at.key), writable(at.nft().Account(at.owner)), clmmPosition(at),
		solana.SystemProgramID, solana.Token2022ProgramID)
}
